"""KenLM's binary files, queried through the `kenlm` package."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import ModelError
from morphlm.models._calls import KenlmWordScorer, WordScorer
from morphlm.models.backend import Ngram, PythonBackend, TokenScores
from morphlm.models.kenlm_api import Config
from morphlm.models.kenlm_file import kenlm_package, load_binary, sampled_checksum
from morphlm.text.sentences import encode
from morphlm.text.settings import TextSettings

_NO_SUCH_WORD = b"\xff\x1f"  # stands for a word that KenLM would split or cut, and so cannot know


def _whole(sentence: bytes) -> bytes:
    """KenLM would stop reading at a NUL byte."""
    return sentence.replace(b"\0", _NO_SUCH_WORD)


class KenlmBackend(PythonBackend):
    only_scores = True

    def __init__(self, path: str, config: Config) -> None:
        self._path, self._kenlm = path, kenlm_package()
        if not self._kenlm:
            remedy = "Give the ARPA file that it was built from, or run `pip install kenlm` on Python 3.12 or older."
            raise ModelError(f"{path}: is a KenLM binary, which only the kenlm package reads. {remedy}")
        self._model, self._words = load_binary(self._kenlm, path, config)
        self.order, self.settings = self._model.order, TextSettings()
        self.listable = self._words is not None
        self.fingerprint = sampled_checksum(path) + Path(path).stat().st_size

    def word_scorer(self) -> WordScorer:
        return KenlmWordScorer(self, self._kenlm, self._model)

    def info(self) -> dict[str, Any]:
        return super().info() | {"kind": "back-off n-gram"}

    def legible(self, word: str | bytes) -> str:
        """As the package's BaseScore takes a word."""
        return _whole(encode(word)).decode("utf-8", "replace")

    @cached_property
    def vocabulary(self) -> list[bytes]:
        if self._words is None:
            raise ModelError(f"{self._path}: was built without its vocabulary, so its words cannot be listed")
        markers = (b"<unk>", b"</s>", b"<s>", b"<UNK>")
        return [*markers[:2], *dict.fromkeys(word for word in self._words.split(b"\0") if word not in markers)]

    def knows(self, word: bytes) -> bool:
        return (word in self._model and 0 not in word) or word == b"<unk>"

    def score_sentences(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> TokenScores:
        entries: list[tuple[float, int, bool]] = []
        ends = []
        for sentence in sentences:
            start = len(entries)
            entries.extend(self._model.full_scores(_whole(sentence), bos, eos))
            if b"<unk>" in sentence:  # an ordinary token here, where KenLM flags it as unknown
                for at, word in enumerate(sentence.split(), start):
                    entries[at] = (*entries[at][:2], entries[at][2] and word != b"<unk>")
            ends.append(len(entries))
        table = np.array(entries, np.float32).reshape(-1, 3)
        return TokenScores(table[:, 0].copy(), table[:, 2].astype(np.bool_), np.array(ends, np.int64))

    def totals(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> NDArray[np.float64]:
        return np.array([self._model.score(_whole(sentence), bos, eos) for sentence in sentences], np.float64)

    def score_ngrams(self, ngrams: Sequence[Ngram]) -> TokenScores:
        log10, oov = np.empty(len(ngrams), np.float32), np.empty(len(ngrams), np.bool_)
        for i, ngram in enumerate(ngrams):
            words = (
                word if word.split() == [word] and 0 not in word else _NO_SUCH_WORD for word in ngram[-self.order :]
            )
            *_, (log10[i], _, unknown) = self._model.full_scores(b" ".join(words), False, False)
            oov[i] = unknown and ngram[-1] != b"<unk>"
        return TokenScores(log10, oov, np.arange(1, len(ngrams) + 1))

    def full_scores(self, sentence: bytes, bos: bool, eos: bool) -> Iterator[tuple[float, int, bool]]:
        yield from self._model.full_scores(_whole(sentence), bos, eos)
