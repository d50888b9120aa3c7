"""What every kind of model provides. `Model` builds the public interface on it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from morphlm.models._engines import Engine, cleaned, is_surely_clean
from morphlm.models.completion import PrefixIndex
from morphlm.text.cleaning import clean_word
from morphlm.text.sentences import decode, encode
from morphlm.text.settings import TextSettings

Ngram = Sequence[bytes]

UNKNOWN = b"<unk>"


class TokenScores(NamedTuple):
    """One entry per predicted token. Item i of the batch has the entries from ends[i - 1] up to ends[i]."""

    log10: NDArray[np.float32]
    oov: NDArray[np.bool_]
    ends: NDArray[np.int64]

    def sum_by_item(self, values: NDArray[Any]) -> NDArray[np.float64]:
        items = np.repeat(np.arange(len(self.ends)), np.diff(self.ends, prepend=0))
        return np.bincount(items, values, len(self.ends)).astype(np.float64, copy=False)


def histories_of(sentences: Iterable[bytes], order: int) -> Iterator[Ngram]:
    """The history of each token of the sentences, `</s>` included."""
    for sentence in sentences:
        words = (b"<s>", *sentence.split())
        yield from (words[max(stop - order + 1, 0) : stop] for stop in range(1, len(words) + 1))


def joined(ngrams: Sequence[Ngram]) -> tuple[tuple[bytes, ...], list[int]]:
    """The words end to end, and how many each n-gram has."""
    return tuple(chain.from_iterable(ngrams)), list(map(len, ngrams))


def next_seed(seed: int) -> int:
    """For a further draw, which must not depend on what `seed` drew."""
    return int.from_bytes(blake2b(seed.to_bytes(8), digest_size=8).digest())


class Backend(ABC):
    """Takes text as bytes, with `settings` already applied. Safe to call from several threads.

    An open model is a distribution over all strings. Its distributions over the vocabulary give `<unk>` the probability
    of all other strings, and so do `novelty` and `score_shares`. Elsewhere `<unk>` is a word that was seen once.
    """

    order: int
    settings: TextSettings  # whoever opens the model may add options to them, before the first call of `engine`
    is_open = False
    fingerprint = ""  # from `open_backend`: two loadings of one name agree in it unless the model has changed
    _index: PrefixIndex | None = None

    @property
    def units(self) -> str:
        """What the tokens are. A model of text that came already cut has no setting that says so."""
        return self.settings.units

    @property
    def listable(self) -> bool:
        """False if `vocabulary` fails, as for a KenLM binary that was built without its words."""
        return True

    @abstractmethod
    def score_sentences(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> TokenScores:
        """Score each word, split on ASCII white space, and then `</s>` if `eos`."""

    @abstractmethod
    def score_ngrams(self, ngrams: Sequence[Ngram]) -> TokenScores:
        """Score the last word of each n-gram. None is empty; one that starts a sentence starts with `<s>`."""

    @abstractmethod
    def read_vocabulary(self) -> list[bytes]:
        """The words that can be predicted: with `</s>` and `<unk>`, and without `<s>`."""

    @abstractmethod
    def info(self) -> dict[str, Any]:
        """Facts for `morphlm info`, fit for JSON, starting with `kind`, `order` and `vocabulary_size`."""

    @cached_property
    def vocabulary(self) -> list[bytes]:
        return self.read_vocabulary()

    def prepare(self, sentence: str | bytes) -> bytes:
        """A user's sentence as the methods here take it."""
        encoded = encode(sentence)
        if self.settings.has_options or (self.settings.cleans and not is_surely_clean(encoded)):
            return encode(self.settings.apply(decode(encoded)))
        return encoded

    def prepare_all(self, sentences: Iterable[str | bytes]) -> list[bytes]:
        if self.settings.has_options:
            return list(map(self.prepare, sentences))
        return cleaned(sentences, self.prepare) if self.settings.cleans else list(map(encode, sentences))

    def prepare_word(self, word: str | bytes) -> bytes:
        """A user's word as the methods here take it: cleaned if sentences are, and with none of the options."""
        return encode(clean_word(decode(encode(word))) if self.settings.cleans else word)

    def prepare_words(self, words: Iterable[str | bytes]) -> list[bytes]:
        return cleaned(words, self.prepare_word) if self.settings.cleans else list(map(encode, words))

    def score_joined(self, words: Sequence[bytes], lengths: Sequence[int]) -> TokenScores:
        """`score_ngrams` of n-grams that are laid end to end, as in a request to a server."""
        return self.score_ngrams([words[start:stop] for start, stop in pairwise(accumulate(lengths, initial=0))])

    def score_shares(self, words: Sequence[bytes], lengths: Sequence[int], besides: Ngram = ()) -> TokenScores:
        """`score_joined`, in which `<unk>` gets `novelty`. So the words of the vocabulary share all probability."""
        scores = self.score_joined(words, lengths)
        if self.is_open and UNKNOWN in words:
            bounds = list(pairwise(accumulate(lengths, initial=0)))
            places = [place for place, (_, stop) in enumerate(bounds) if words[stop - 1] == UNKNOWN]
            scores.log10[places] = self.novelty([words[bounds[i][0] : bounds[i][1] - 1] for i in places], besides)
        return scores

    def novelty(self, histories: Sequence[Ngram], besides: Ngram = ()) -> NDArray[np.float32]:
        """After each history, log10 ν: the probability of all words but the vocabulary's and the distinct `besides`."""
        return self.score_ngrams([(*history, UNKNOWN) for history in histories]).log10

    def draw(self, histories: Sequence[Ngram], seeds: Sequence[int]) -> list[bytes]:
        """The next word after each history, by its probability. An open model makes up words."""
        drawn = []
        for history, seed in zip(histories, seeds, strict=True):
            words, [log10] = self.distributions([history])
            running = np.exp(log10 * np.float32(np.log(10))).cumsum(dtype=np.float64)
            drawn.append(words[running[:-1].searchsorted(np.random.default_rng(seed).random() * running[-1], "right")])
        return self.spelt_out(drawn, histories, seeds)

    def spelt_out(self, drawn: Sequence[bytes], histories: Sequence[Ngram], seeds: Sequence[int]) -> list[bytes]:
        """The words that `seeds` have drawn, with a word made up for each `<unk>` if the model is open."""
        return [
            word if word != UNKNOWN else self.draw_unseen(history, next_seed(seed)) or UNKNOWN
            for word, history, seed in zip(drawn, histories, seeds, strict=True)
        ]

    def draw_unseen(self, history: Ngram, seed: int) -> bytes | None:
        """A word from outside the vocabulary, by its probability. None if the model has no such words."""
        return None

    def totals(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> NDArray[np.float64]:
        """The score of each whole sentence."""
        scores = self.score_sentences(sentences, bos, eos)
        return scores.sum_by_item(scores.log10)

    def score_batch(self, sentences: Iterable[str | bytes], bos: bool, eos: bool) -> NDArray[np.float64]:
        """`totals` of sentences as the user gave them."""
        return self.totals(self.prepare_all(sentences), bos, eos)

    def one_version(self) -> "Backend":
        """For one job: the same model, with whatever is served held to its present version."""
        return self

    def engine(self) -> Engine:
        """For calls of one sentence or word. This one asks `score`, `knows`, `start` and `advance`."""
        return Engine(self)

    def score(self, sentence: str | bytes, bos: bool, eos: bool) -> float:
        """The total of one sentence as the user gave it."""
        return float(self.totals([self.prepare(sentence)], bos, eos)[0])

    def knows(self, word: bytes) -> bool:
        return not self.score_ngrams([[word]]).oov[0]

    def distributions(self, histories: Sequence[Ngram]) -> tuple[list[bytes], NDArray[np.float32]]:
        """`vocabulary`, and a row of its scores for each history. If a served model is replaced, both are of one."""
        log10 = np.empty((len(histories), len(self.vocabulary)), np.float32)
        for row, history in zip(log10, histories, strict=True):
            last = history[max(len(history) - self.order + 1, 0) :]
            row[:] = self.score_ngrams([(*last, word) for word in self.vocabulary]).log10
        return self.vocabulary, log10

    def complete(self, history: Ngram, prefixes: Iterable[bytes], k: int) -> list[tuple[bytes, float]]:
        """The `k` likeliest words that start with one of the prefixes, of which none starts another."""
        words = self.vocabulary
        if (index := self._index) is None or index.words is not words:
            index = self._index = PrefixIndex(words)
        numbers = np.concatenate([index.starting(prefix) for prefix in prefixes])
        log10 = self.score_likeliest(history, words, numbers, k + 2)  # the two markers may be among them
        places = np.flatnonzero(log10 > -np.inf)
        places = places[np.lexsort((numbers[places], -log10[places]))[: k + 2]]
        found = zip(numbers[places].tolist(), log10[places].tolist(), strict=True)
        return [(words[number], score) for number, score in found if words[number] not in (UNKNOWN, b"</s>")][:k]

    def score_likeliest(
        self, history: Ngram, words: Sequence[bytes], numbers: NDArray[np.uint32], k: int
    ) -> NDArray[np.float32]:
        """The scores of those words of the vocabulary. One that is not among their best `k` may get -∞ instead."""
        last = history[max(len(history) - self.order + 1, 0) :]
        return self.score_ngrams([(*last, words[number]) for number in numbers.tolist()]).log10

    def full_scores(self, sentence: bytes, bos: bool, eos: bool) -> Iterator[tuple[float, int, bool]]:
        """Each token's log10 probability, the length of the n-gram that gave it, and whether it is unknown."""
        scores = self.score_sentences([sentence], bos, eos)
        for length, (log10, oov) in enumerate(zip(scores.log10.tolist(), scores.oov.tolist(), strict=True), 1 + bos):
            yield log10, min(length, self.order), oov

    def start(self, bos: bool) -> Hashable:
        """The state at the start of a sentence, or () for no context. States are immutable."""
        return (b"<s>",) if bos else ()

    def advance(self, state: Hashable, word: bytes) -> tuple[float, int, bool, Hashable]:
        """What `full_scores` gives for `word` in `state`, and the state after it."""
        ngram = (*cast(tuple[bytes, ...], state), word)
        scores = self.score_ngrams([ngram])
        return float(scores.log10[0]), len(ngram), bool(scores.oov[0]), ngram[max(len(ngram) - self.order + 1, 0) :]
