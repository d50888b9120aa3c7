"""Measures a model in the making as a file, exactly as users will score it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Sections, write_sections
from morphlm.models.perplexity import perplexity_of
from morphlm.text.corpus import Corpus
from morphlm.text.sentences import END, encode, split_words


class _Mapped(Sections):
    """Sections whose tables lie in the file of `model`."""

    model: ClblBackend


class Validation:
    """Held-out sentences. Only words seen in training count, as in the headline perplexity."""

    def __init__(self, sentences: Sequence[str], corpus: Corpus, scratch: Path) -> None:
        seen = {word for word, count in zip(corpus.words, corpus.counts, strict=True) if count}
        self._sentences, self._scratch = [encode(sentence) for sentence in sentences], scratch
        self._seen = np.array([word in seen for sentence in sentences for word in (*split_words(sentence), END)])

    def open(self, sections: Sections, normalise: bool = True) -> ClblBackend:
        if isinstance(sections, _Mapped) and normalise:
            return sections.model
        return ClblBackend(self._written(sections), None, normalise)

    def mapped(self, sections: Sections) -> Sections:
        """Moves the tables out of `sections` and into a file, so that a model is in memory once, also when open."""
        path, names = self._written(sections), list(sections)
        kinds = {name: sections.pop(name).dtype for name in names if isinstance(sections[name], np.ndarray)}
        mapped = _Mapped()
        mapped.model = ClblBackend(path)
        for name in names:
            mapped[name] = (
                np.frombuffer(mapped.model.core.section(name), kinds[name]) if name in kinds else sections[name]
            )
        return mapped

    def _written(self, sections: Sections) -> Path:
        self._scratch.unlink(missing_ok=True)  # an earlier model may still be mapped
        with self._scratch.open("wb") as stream:
            write_sections(stream, sections)
        return self._scratch

    def perplexity(self, sections: Sections) -> float:
        log10 = self.open(sections).score_sentences(self._sentences).log10[self._seen]
        return perplexity_of(float(log10.sum(dtype=np.float64)), len(log10))

    def log_z(self, sections: Sections) -> dict[str, float]:
        """How far a self-normalised model's scores are from probabilities when the normalisers are skipped."""
        exact, skipped = (self.open(sections, flag).score_sentences(self._sentences).log10 for flag in (True, False))
        gaps = (skipped - exact)[self._seen]
        return {"mean": float(gaps.mean()), "deviation": float(gaps.std())}
