"""Back-off n-gram models: what their two engines share, and the core's."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.models._backoff import Followers, Table
from morphlm.models._engines import Engine, TableEngine
from morphlm.models.backend import Backend, Ngram, TokenScores
from morphlm.text.settings import TextSettings


class BackoffBackend(Backend):
    @abstractmethod
    def spellings(self) -> list[bytes]:
        """The 1-grams, in the file's order."""

    def listed(self) -> Table | None:
        """The n-grams, if they can be had."""
        return None

    def draw(self, histories: Sequence[Ngram], seeds: Sequence[int]) -> list[bytes]:
        if self._followers is None:
            return super().draw(histories, seeds)
        return list(map(self._followers.draw, histories, seeds))

    @cached_property
    def _followers(self) -> Followers | None:
        table = self.listed()
        return None if table is None else Followers(table)

    def read_vocabulary(self) -> list[bytes]:
        special = (b"<unk>", b"</s>", b"<s>", b"<UNK>")
        return [*special[:2], *dict.fromkeys(word for word in self.spellings() if word not in special)]

    def info(self) -> dict[str, Any]:
        sizes = {"order": self.order, "vocabulary_size": len(self.vocabulary)}
        return {"kind": "back-off n-gram", **sizes, "text": self.settings.summary()}


class TableBackend(BackoffBackend):
    """An ARPA file of any order, in the core's table."""

    def __init__(self, table: Table, settings: TextSettings) -> None:
        self._table, self.order, self.settings = table, table.order, settings

    def engine(self) -> Engine:
        return TableEngine(self, self._table)

    def knows(self, word: bytes) -> bool:
        return self._table.knows(word)

    def spellings(self) -> list[bytes]:
        return self._table.spellings().split(b"\n")

    def listed(self) -> Table:
        return self._table

    def slots(self) -> bytes:
        """The block of src/core/backoff/ngram_table.h. Its words are numbered as in `spellings`."""
        return self._table.slots()

    def score_sentences(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> TokenScores:
        return TokenScores(*self._table.score_sentences(sentences, bos, eos))

    def totals(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> NDArray[np.float64]:
        return self._table.totals(sentences, bos, eos)

    def score_batch(self, sentences: Iterable[str | bytes], bos: bool, eos: bool) -> NDArray[np.float64]:
        return self._table.totals(self.prepare_all(sentences) if self.settings else sentences, bos, eos)

    def score_ngrams(self, ngrams: Sequence[Ngram]) -> TokenScores:
        return TokenScores(*self._table.score_ngrams(chain.from_iterable(ngrams), list(map(len, ngrams))))

    def score_joined(self, words: Sequence[bytes], lengths: Sequence[int]) -> TokenScores:
        return TokenScores(*self._table.score_ngrams(words, lengths))

    def full_scores(self, sentence: bytes, bos: bool, eos: bool) -> Iterator[tuple[float, int, bool]]:
        yield from self._table.full_scores(sentence, bos, eos)
