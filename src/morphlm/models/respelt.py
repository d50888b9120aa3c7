"""A model that does not clean text, among models that do. decoder_feature/same_text.cc makes the same swaps."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.models._engines import is_surely_clean
from morphlm.models.backend import UNKNOWN, Backend, Ngram, TokenScores
from morphlm.text.cleaning import clean_word
from morphlm.text.sentences import decode, encode
from morphlm.text.settings import TextSettings

Swaps = dict[bytes, bytes]


def swaps_for(model: Backend, shared: TextSettings) -> Swaps:
    """Pairs a clean word, both ways, with the model's likeliest spelling of it, where that is another."""
    if not shared.cleans or model.settings.cleans or not model.listable:
        return {}
    spellings: dict[bytes, list[bytes]] = {}
    for word in model.vocabulary:
        clean = word if is_surely_clean(word) else encode(clean_word(decode(word)))
        if clean not in (word, b"<s>", b"</s>", UNKNOWN):
            spellings.setdefault(clean, [clean]).append(word)
    if not (words := [word for group in spellings.values() for word in group]):
        return {}
    scores = model.score_joined(words, [1] * len(words))
    log10 = dict(zip(words, np.where(scores.oov, -np.inf, scores.log10).tolist(), strict=True))
    own = {clean: max(group, key=log10.__getitem__) for clean, group in spellings.items()}
    return {one: other for pair in own.items() for one, other in (pair, pair[::-1]) if one != other}


def respelt(model: Backend, shared: TextSettings) -> Backend:
    """The model for text that the `shared` settings have prepared."""
    swaps = swaps_for(model, shared)
    return _Respelt(model, swaps) if swaps else model


class _Respelt(Backend):
    """Words only change places, so the model's scores still sum to 1."""

    def __init__(self, model: Backend, swaps: Swaps) -> None:
        self._model, self._swaps = model, swaps
        self.order, self.settings, self.is_open = model.order, model.settings, model.is_open
        self._listed: tuple[list[bytes], list[bytes]] = [], []

    def _swapped(self, words: Iterable[bytes]) -> list[bytes]:
        return [self._swaps.get(word, word) for word in words]

    def _swapped_vocabulary(self, words: list[bytes]) -> list[bytes]:
        """The same list for as long as the model's is the same."""
        if (listed := self._listed)[0] is not words:
            listed = self._listed = words, self._swapped(words)
        return listed[1]

    @property
    def vocabulary(self) -> list[bytes]:
        return self.read_vocabulary()

    def read_vocabulary(self) -> list[bytes]:
        return self._swapped_vocabulary(self._model.vocabulary)

    def score_sentences(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> TokenScores:
        return self._model.score_sentences([b" ".join(self._swapped(each.split())) for each in sentences], bos, eos)

    def score_ngrams(self, ngrams: Sequence[Ngram]) -> TokenScores:
        return self._model.score_ngrams(list(map(self._swapped, ngrams)))

    def score_joined(self, words: Sequence[bytes], lengths: Sequence[int]) -> TokenScores:
        return self._model.score_joined(self._swapped(words), lengths)

    def novelty(self, histories: Sequence[Ngram], besides: Ngram = ()) -> NDArray[np.float32]:
        return self._model.novelty(list(map(self._swapped, histories)), self._swapped(besides))

    def distributions(self, histories: Sequence[Ngram]) -> tuple[list[bytes], NDArray[np.float32]]:
        words, log10 = self._model.distributions(list(map(self._swapped, histories)))
        return self._swapped_vocabulary(words), log10

    def draw(self, histories: Sequence[Ngram], seeds: Sequence[int]) -> list[bytes]:
        return self._swapped(self._model.draw(list(map(self._swapped, histories)), seeds))

    def draw_unseen(self, history: Ngram, seed: int) -> bytes | None:
        word = self._model.draw_unseen(self._swapped(history), seed)
        return word and self._swaps.get(word, word)

    def info(self) -> dict[str, Any]:
        return self._model.info()
