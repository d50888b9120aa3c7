"""ARPA and KenLM binary files, queried through the `kenlm` package."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import ModelError
from morphlm.models._engines import Engine, KenlmEngine
from morphlm.models.backend import Backend, Ngram, TokenScores
from morphlm.models.backoff import BackoffBackend
from morphlm.models.kenlm_api import Config
from morphlm.models.kenlm_file import kenlm_package, load_binary
from morphlm.text.sentences import encode
from morphlm.text.settings import TextSettings

_NO_SUCH_WORD = b"\xff\x1f"  # stands for a word that KenLM would split or cut, and so cannot know


def open_binary(path: str, config: Config) -> Backend:
    if not (kenlm := kenlm_package()):
        remedy = "Give the ARPA file that it was built from, or run `pip install kenlm` on Python 3.12 or older."
        raise ModelError(f"{path}: is a KenLM binary, which only the kenlm package reads. {remedy}")
    model, words = load_binary(kenlm, path, config)
    return KenlmBackend(kenlm, model, path, TextSettings(), words)


def _whole(sentence: bytes) -> bytes:
    """KenLM would stop reading at a NUL byte."""
    return sentence.replace(b"\0", _NO_SUCH_WORD)


class KenlmBackend(BackoffBackend):
    """`words` are separated by NUL."""

    def __init__(self, kenlm: Any, model: Any, path: str, settings: TextSettings, words: bytes | None) -> None:
        self._model, self._path, self._words = model, path, words
        self.order, self.settings = model.order, settings
        self._kenlm = kenlm

    def engine(self) -> Engine:
        return KenlmEngine(self, self._kenlm, self._model)

    def legible(self, word: str | bytes) -> str:
        """As the package's BaseScore takes a word."""
        return _whole(encode(word)).decode("utf-8", "replace")

    @property
    def listable(self) -> bool:
        return self._words is not None

    def spellings(self) -> list[bytes]:
        if self._words is None:
            raise ModelError(f"{self._path}: was built without its vocabulary, so its words cannot be listed")
        return self._words.split(b"\0")

    def score(self, sentence: str | bytes, bos: bool, eos: bool) -> float:
        log10: float = self._model.score(_whole(self.prepare(sentence)), bos, eos)
        return log10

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
