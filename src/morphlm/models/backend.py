"""A model as the package's own code asks it: the engine's LanguageModel, with the text settings that Python applies."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from morphlm.engine._callbacks import calling
from morphlm.engine._language_model import LanguageModel, cleaned, is_surely_clean
from morphlm.errors import MorphlmError
from morphlm.models._calls import WordScorer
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


class Backend(ABC):
    """Takes text as bytes, with `settings` already applied. Safe to call from several threads.

    src/core/engine/language_model.h says what each answer is.
    """

    order: int
    settings: TextSettings  # whoever opens the model may add options to them, before the first call of `word_scorer`
    is_open = False
    listable = True
    fingerprint = 0
    is_in_core = False  # whether it is scored without Python
    _index: PrefixIndex | None = None

    @property
    @abstractmethod
    def language_model(self) -> LanguageModel: ...

    @property
    def units(self) -> str:
        """What the tokens are. A model of text that came already cut has no setting that says so."""
        return self.settings.units

    @property
    def vocabulary(self) -> list[bytes]:
        return self.language_model.vocabulary()

    def info(self) -> dict[str, Any]:
        """Facts for `morphlm info`, fit for JSON, starting with `kind`, `order` and `vocabulary_size`."""
        sizes = {"order": self.order, "vocabulary_size": len(self.vocabulary)}
        return {"kind": self.language_model.facts()[0], **sizes, "text": self.settings.summary()}

    def one_version(self) -> "Backend":
        """For one job: the same model, with whatever is served held to its present version."""
        return self

    @property
    def revision(self) -> int:
        """It changes when a memory does, and kept scores are then out of date."""
        return 0

    def remember(self, sentence: bytes) -> None:
        raise MorphlmError("the model has no memory. Make one with `document = model.with_memory()`.")

    def unlisted_words(self) -> list[bytes]:
        """Words outside the vocabulary that are worth predicting."""
        return []

    def word_scorer(self) -> WordScorer:
        return WordScorer(self)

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

    def knows(self, word: bytes) -> bool:
        return self.language_model.knows(word)

    def score_sentences(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> TokenScores:
        return TokenScores(*self.language_model.score_sentences(sentences, bos, eos))

    def totals(self, sentences: Sequence[bytes], bos: bool = True, eos: bool = True) -> NDArray[np.float64]:
        return self.language_model.totals(sentences, bos, eos)

    def score_batch(self, sentences: Iterable[str | bytes], bos: bool, eos: bool) -> NDArray[np.float64]:
        """`totals` of sentences as the user gave them."""
        return self.language_model.totals(self.prepare_all(sentences) if self.settings else sentences, bos, eos)

    def full_scores(self, sentence: bytes, bos: bool, eos: bool) -> Iterator[tuple[float, int, bool]]:
        yield from self.language_model.full_scores(sentence, bos, eos)

    def score_ngrams(self, ngrams: Sequence[Ngram]) -> TokenScores:
        return self.score_joined(*joined(ngrams))

    def score_joined(self, words: Sequence[bytes], lengths: Sequence[int]) -> TokenScores:
        """`score_ngrams` of n-grams that are laid end to end, as in a request to a server."""
        return TokenScores(*self.language_model.score_ngrams(words, lengths))

    def score_shares(self, words: Sequence[bytes], lengths: Sequence[int], besides: Ngram = ()) -> TokenScores:
        """`score_joined`, in which `<unk>` gets `novelty`. So the words of the vocabulary share all probability."""
        scores = self.score_joined(words, lengths)
        if self.is_open and UNKNOWN in words:
            bounds = list(pairwise(accumulate(lengths, initial=0)))
            places = [place for place, (_, stop) in enumerate(bounds) if words[stop - 1] == UNKNOWN]
            scores.log10[places] = self.novelty([words[bounds[i][0] : bounds[i][1] - 1] for i in places], besides)
        return scores

    def novelty(self, histories: Sequence[Ngram], besides: Ngram = ()) -> NDArray[np.float32]:
        return self.language_model.novelty(*joined(histories), besides)

    def distributions(self, histories: Sequence[Ngram]) -> tuple[list[bytes], NDArray[np.float32]]:
        """`vocabulary`, and a row of its scores for each history. If a served model is replaced, both are of one."""
        return self.language_model.distributions(*joined(histories))

    def draw(self, histories: Sequence[Ngram], seeds: Sequence[int]) -> list[bytes]:
        return self.language_model.draw(*joined(histories), seeds)

    def draw_unseen(self, history: Ngram, seed: int) -> bytes | None:
        return self.language_model.draw_unseen(history, seed) or None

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


class CoreBackend(Backend):
    """Any model that the core has opened. A subclass adds what is particular to one kind."""

    is_in_core = True

    def __init__(self, language_model: LanguageModel) -> None:
        self._language_model = language_model
        self.order = language_model.order
        _, self.is_open, self.listable, settings, self.fingerprint = language_model.facts()
        self.settings = TextSettings.from_stored(settings)

    @property
    def language_model(self) -> LanguageModel:
        return self._language_model


class PythonBackend(Backend):
    """A model that only Python can reach. The core asks it by callbacks, so it must answer them without the core:
    `vocabulary`, `score_sentences`, `totals` and `score_ngrams`, and unless it has `only_scores`, also `novelty`,
    `distributions`, `draw` and `draw_unseen`.
    """

    only_scores: ClassVar[bool] = False

    @property
    def language_model(self) -> LanguageModel:
        """It is not kept, as it keeps this alive in a way that the garbage collector cannot see."""
        return calling(self, self.settings.as_json(), self.only_scores)

    @abstractmethod
    def score_ngrams(self, ngrams: Sequence[Ngram]) -> TokenScores: ...

    def score_joined(self, words: Sequence[bytes], lengths: Sequence[int]) -> TokenScores:
        return self.score_ngrams([words[start:stop] for start, stop in pairwise(accumulate(lengths, initial=0))])

    def knows(self, word: bytes) -> bool:
        return not self.score_ngrams([[word]]).oov[0]

    def score_batch(self, sentences: Iterable[str | bytes], bos: bool, eos: bool) -> NDArray[np.float64]:
        return self.totals(self.prepare_all(sentences), bos, eos)
