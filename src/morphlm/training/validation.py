"""Measures a model in the making as a file, exactly as users will score it."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Floats, Sections, write_sections
from morphlm.models.perplexity import perplexity_of
from morphlm.text.corpus import Corpus
from morphlm.text.sentences import END, encode, split_words
from morphlm.training.data.line_index import LineIndex

MOST_WITHOUT_CLASSES = 400  # sentences, as each token then costs a pass over the vocabulary


class _Loaded(Sections):
    """Sections whose tables lie in the memory of `model`."""

    model: ClblBackend


class Validation:
    """Held-out sentences. Only words seen in training count, as in the headline perplexity."""

    def __init__(self, sentences: Sequence[str], corpus: Corpus, scratch: Path) -> None:
        seen = {word for word, count in zip(corpus.words, corpus.counts, strict=True) if count}
        self._sentences, self._scratch = [encode(sentence) for sentence in sentences], scratch
        self._seen = np.array([word in seen for sentence in sentences for word in (*split_words(sentence), END)], bool)

    def open(self, sections: Sections, normalise: bool = True) -> ClblBackend:
        return opened(sections, self._scratch, normalise)

    def loaded(self, sections: Sections) -> Sections:
        """Moves the tables out of `sections` and into a model, so that they are in memory once, also when open."""
        path, names = _written(sections, self._scratch), list(sections)
        kinds = {name: sections.pop(name).dtype for name in names if isinstance(sections[name], np.ndarray)}
        loaded = _Loaded()
        loaded.model = ClblBackend(path)
        for name in names:
            loaded[name] = (
                np.frombuffer(loaded.model.core.section(name), kinds[name]) if name in kinds else sections[name]
            )
        return loaded

    def perplexity(self, sections: Sections) -> float:
        return perplexity_of_all([self.scores(self.open(sections))])

    def scores(self, model: ClblBackend) -> Floats:
        return np.asarray(model.score_sentences(self._sentences).log10[self._seen])

    def log_z(self, sections: Sections) -> dict[str, float]:
        """How far a self-normalised model's scores are from probabilities when the normalisers are skipped."""
        exact, skipped = (self.open(sections, flag).score_sentences(self._sentences).log10 for flag in (True, False))
        gaps = (skipped - exact)[self._seen]
        return {"mean": float(gaps.mean()), "deviation": float(gaps.std())}


def opened(sections: Sections, scratch: Path, normalise: bool = True) -> ClblBackend:
    if isinstance(sections, _Loaded) and normalise:
        return sections.model
    return ClblBackend(_written(sections, scratch), None, normalise)


def figures_of(runs: Sequence[tuple[Sections, Corpus, Sequence[str]]], scratch: Path) -> dict[str, float | None]:
    """The perplexity of models, each with its training text, on their held-out sentences.

    Those that are also in the training text flatter a model, so they count only in a second figure.
    """
    new: list[Floats] = []
    repeats: list[Floats] = []
    for sections, corpus, held in runs:
        model = opened(sections, scratch)
        held = held[:MOST_WITHOUT_CLASSES] if model.shape["classes"] == 1 else held
        is_repeat = LineIndex.of(corpus).has(held)
        for scores, chosen in ((new, ~is_repeat), (repeats, is_repeat)):
            if chosen.any():
                scores.append(Validation(list(compress(held, chosen)), corpus, scratch).scores(model))
    figures = {"validation_perplexity": perplexity_of_all(new) if new else None}
    if repeats:
        figures["validation_perplexity_with_repeats"] = perplexity_of_all(new + repeats)
    return figures


def perplexity_of_all(scores: Sequence[Floats]) -> float:
    log10 = np.concatenate(scores)
    return perplexity_of(float(log10.sum(dtype=np.float64)), len(log10))


def _written(sections: Sections, scratch: Path) -> Path:
    scratch.unlink(missing_ok=True)  # under MORPHLM_MAP=1, an earlier model may still read it
    with scratch.open("wb") as stream:
        write_sections(stream, sections)
    return scratch
