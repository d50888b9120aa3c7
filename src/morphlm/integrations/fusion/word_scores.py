"""What each next piece adds to the score of a beam.

A beam's score is that of its finished words, and the probability that the next word begins as the unfinished one
does. A piece gets the difference that it makes. So over a sentence the pieces add up to the model's score of its words,
however the decoder cuts and cases them. Punctuation and the sentence's end are only history: the decoder hears them.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from morphlm.integrations.fusion.text_to_tokens import Chunk, Prefix, WordReader, has_letters, reader_for
from morphlm.models.backend import Backend, joined
from morphlm.models.clbl import ClblBackend
from morphlm.models.derived import underlying
from morphlm.models.prefixes.probabilities import COST_OF_A_BYTE, History
from morphlm.text.sentences import decode
from morphlm.text.subword_tokenisers import Tokeniser

_MOST_KEPT = 200_000
_SENTENCE_END = re.compile(r"[.?!…。？！؟।][\"'“”‘’«»)]*$")
_START = (b"<s>",)


class Place(NamedTuple):
    """Where a beam is in its sentence."""

    history: History = _START  # before the chunk
    chunk: Chunk = Chunk()

    def is_between_sentences(self) -> bool:
        return _ends_sentence(self.chunk) if self.chunk.text else self.history == _START


def _ends_sentence(chunk: Chunk) -> bool:
    return _SENTENCE_END.search(decode(chunk.text[-16:])) is not None


class _Sum(NamedTuple):
    """The terms of a score."""

    ngrams: list[History]
    prefix: Prefix | None
    words: int


class WordScores:
    """A full stop, or a boundary of the tokeniser, ends the sentence before it. Not thread-safe."""

    def __init__(self, backend: Backend, tokeniser: Tokeniser, unseen_log10: float) -> None:
        """`unseen_log10` is added for each word that a model of words lacks."""
        self.reader = reader_for(backend, tokeniser)
        self._spellings = tokeniser.spellings
        self._backend, self._memory = backend, backend.order - 1
        self.boundaries = tokeniser.boundaries
        self._looks_back = isinstance(underlying(backend), ClblBackend)  # whose whole distributions are quick
        of_words = isinstance(self.reader, WordReader)
        self._unseen_word = unseen_log10 if of_words else 0.0
        self._unseen_byte = COST_OF_A_BYTE["closed"] if of_words and not backend.is_open else 0.0
        self._ngrams: dict[History, float] = {}
        self._prefixes: dict[Prefix | None, float] = {None: 0.0}
        self._revision, self._remembered = 0, set[bytes]()

    def after(self, place: Place, piece: int) -> Place:
        return Place() if piece in self.boundaries else self._step(place, piece)[0]

    def changes(self, places: Sequence[Place], pieces: Sequence[Sequence[int]]) -> list[list[tuple[float, int]]]:
        """For each place and each of its pieces: the change in log10 probability, and in the number of words."""
        sums = [
            [self._so_far(place, [], 0), *(self._sum(place, piece) for piece in row)]
            for place, row in zip(places, pieces, strict=True)
        ]
        self._fetch([each for row in sums for each in row])
        ngrams, prefixes = self._ngrams.__getitem__, self._prefixes
        changes = []
        for now, *row in sums:
            before = sum(map(ngrams, now.ngrams)) + prefixes[now.prefix]
            changes.append(
                [(sum(map(ngrams, s.ngrams)) + prefixes[s.prefix] - before, s.words - now.words) for s in row]
            )
        return changes

    def _sum(self, place: Place, piece: int) -> _Sum:
        if piece not in self.boundaries:
            return self._so_far(*self._step(place, piece))
        ngrams: list[History] = []
        self._finish(place, ngrams)
        return _Sum(ngrams, None, has_letters(place.chunk.text))

    def _step(self, place: Place, piece: int) -> tuple[Place, list[History], int]:
        """With the n-grams and the number of the words that it finishes."""
        spelling = self._spellings[piece] if piece < len(self._spellings) else b""
        ngrams: list[History] = []
        history, (text, pieces) = place
        words = 0
        parts = spelling.replace(b"\n", b" ").replace(b"\t", b" ").split(b" ")
        ends_word = spelling.endswith(b" ") and spelling.strip()
        owner = len(parts) - (2 if ends_word else 1)  # the part that the piece counts with
        for number, part in enumerate(parts if spelling else ()):
            if number:
                history = self._finish(Place(history, Chunk(text, pieces)), ngrams)
                words += has_letters(text)
                text, pieces = b"", ()
            text += part
            if number == owner:
                pieces += (piece,)
        return Place(history, Chunk(text, pieces)), ngrams, words

    def _finish(self, place: Place, ngrams: list[History]) -> History:
        reading = self.reader.read(place.chunk, True, place.history == _START)
        history = self._append(place.history, reading.tokens, ngrams)
        return _START if _ends_sentence(place.chunk) else history

    def _so_far(self, place: Place, ngrams: list[History], words: int) -> _Sum:
        tokens, prefix, cut = self.reader.read(place.chunk, False, place.history == _START)
        history = self._append(place.history, tokens, ngrams)
        context = history if self._looks_back else ()
        return _Sum(ngrams, (context, prefix, cut) if prefix else None, words + has_letters(place.chunk.text))

    def _append(self, history: History, tokens: Sequence[bytes], ngrams: list[History]) -> History:
        for token in tokens:
            ngram = (*history, token)
            if not self.reader.is_punctuation(token):
                ngrams.append(ngram)
            history = ngram[1:] if len(ngram) > self._memory else ngram
        return history

    def _fetch(self, sums: list[_Sum]) -> None:
        """All that is not known yet, in one batch of each kind."""
        if len(self._ngrams) + len(self._prefixes) > _MOST_KEPT or self._revision != self._backend.revision:
            self._ngrams, self._prefixes = {}, {None: 0.0}
            self._revision, self._remembered = self._backend.revision, set(self._backend.unlisted_words())
        if ngrams := list({ngram for each in sums for ngram in each.ngrams} - self._ngrams.keys()):
            log10, oov, _ = self._backend.score_joined(*joined(ngrams))
            for ngram, score, unseen in zip(ngrams, log10.clip(-99).tolist(), oov.tolist(), strict=True):
                is_new = unseen and ngram[-1] not in self._remembered
                self._ngrams[ngram] = score + is_new * (self._unseen_word + self._unseen_byte * len(ngram[-1]))
        wanted = list({each.prefix for each in sums if each.prefix and each.prefix not in self._prefixes})
        if wanted and isinstance(self.reader, WordReader):
            for prefix, (known, unseen) in zip(wanted, self.reader.prefix_probabilities(wanted), strict=True):
                self._prefixes[prefix] = math.log10(known + 10**self._unseen_word * unseen + 1e-300)
