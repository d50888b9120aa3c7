"""From what a decoder writes between two spaces to a model's tokens."""

import codecs
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from morphlm.errors import MorphlmError
from morphlm.models.backend import UNKNOWN, Backend
from morphlm.models.prefixes.probabilities import History, PrefixProbabilities
from morphlm.text.sentences import decode, encode
from morphlm.text.subword_tokenisers import Tokeniser
from morphlm.text.units import SPACE, joined_units

_LETTER = regex.compile(r"[\w\udc80-\udcff]")
_RUNS = regex.compile(r"[\w\udc80-\udcff]+|.", regex.DOTALL)
_MARKS = encode(SPACE), encode("Ġ"), encode("Ġ".lower()), b"##"
_MOST_RUNS_A_WORD = 7
_CUT_OTHERWISE = 0.05  # how much a word counts if the tokeniser would not begin it with these pieces

Prefix = tuple[History, bytes, tuple[int, ...]]  # with the `prefix` and `cut` of a Reading


class Chunk(NamedTuple):
    """What stands between two spaces, so far."""

    text: bytes = b""
    pieces: tuple[int, ...] = ()


class Reading(NamedTuple):
    tokens: tuple[bytes, ...]
    prefix: bytes = b""  # of a word that has only begun
    cut: tuple[int, ...] = ()  # its pieces, if it follows a space


@lru_cache(1 << 16)
def has_letters(text: bytes) -> bool:
    return _LETTER.search(decode(text)) is not None


def reader_for(backend: Backend, tokeniser: Tokeniser) -> "Reader":
    marked = {encode(name) for name, piece in zip(tokeniser.names, tokeniser.spellings, strict=True) if piece}
    plain = {piece.strip() for piece in tokeniser.spellings}
    words = set(backend.vocabulary) - {UNKNOWN, b"</s>"}
    if len(words & marked) >= 0.9 * len(words) and len(words & marked - plain) > 1:
        return PieceReader(backend, tokeniser)
    if backend.settings.units != "words":
        return OtherUnitReader(backend)
    if backend.units != "words" or sum(word.startswith(_MARKS) for word in words) > 0.1 * len(words):
        remedy = "Train it on words, with --units, or without --lowercase on text that this tokeniser has cut."
        raise MorphlmError(f"the model's tokens are neither words nor this tokeniser's pieces. {remedy}")
    return WordReader(backend, tokeniser)


class Reader(ABC):
    """Text takes the case of a model that has only one. Punctuation that the model lacks is passed over."""

    def __init__(self, backend: Backend, spellings: Sequence[bytes] = ()) -> None:
        """`spellings` are those of the model's tokens, if they differ from them."""
        self._known = set(backend.vocabulary) - {UNKNOWN, b"</s>"}
        self._settings = backend.settings
        self._case = _case_of(decode(b"".join(spellings or self._known)))
        self.read = lru_cache(1 << 16)(self._read)
        self.is_punctuation = lru_cache(1 << 16)(self._is_punctuation)

    @abstractmethod
    def _read(self, chunk: Chunk, is_whole: bool, is_first: bool) -> Reading:
        """Unless the chunk `is_whole`, more may be written to it."""

    def spelt(self, tokens: Sequence[bytes]) -> bytes:
        """The text of some of the model's tokens."""
        return b" ".join(tokens)

    def _is_punctuation(self, token: bytes) -> bool:
        text = self.spelt([token])
        return bool(text.strip()) and not has_letters(text)

    def _folded(self, text: bytes, is_whole: bool) -> str:
        """Without the first bytes of a letter that is still to be finished."""
        letters = codecs.utf_8_decode(text, "surrogateescape", is_whole)[0]
        return self._case(self._settings.respell(letters))


def _case_of(letters: str) -> Callable[[str], str]:
    small, capital = sum(map(str.islower, letters)), sum(map(str.isupper, letters))
    if capital < 0.002 * small:
        return str.lower
    return str.upper if small < 0.002 * capital else str


class WordReader(Reader):
    """Punctuation is split off, but for what the model's own words hold, as `it's` or `e-mail` may."""

    def __init__(self, backend: Backend, tokeniser: Tokeniser) -> None:
        super().__init__(backend)
        self._prefixes = PrefixProbabilities(backend)
        self._may_begin = [tokeniser.marks_ends or piece.startswith(b" ") for piece in tokeniser.spellings]
        [self._unigram] = self._prefixes.rows([()])
        is_cased = self._case is str  # or else a decoder writes its words in small letters, or with one capital
        forms = [str] if is_cased else [str.lower, str.capitalize]
        self._trees = [self._prefixes.cut_by(tokeniser, form) for form in forms]

    def prefix_probabilities(self, prefixes: Sequence[Prefix]) -> Iterator[tuple[float, float]]:
        """The probability of each, by known and by unseen words. A decoder mostly cuts a word as its tokeniser does."""
        rows = self._prefixes.rows([history for history, _, _ in prefixes])
        for row, (_, prefix, cut) in zip(rows, prefixes, strict=True):
            known, unseen = self._prefixes.masses(row, prefix)
            as_cut = max(tree.mass(row, cut) for tree in self._trees) if cut and known else known
            yield as_cut + _CUT_OTHERWISE * (known - as_cut) + self._prefixes.remembered(prefix), unseen

    def _read(self, chunk: Chunk, is_whole: bool, is_first: bool) -> Reading:
        runs = list(map(encode, _RUNS.findall(self._folded(chunk.text, is_whole))))
        tokens: list[bytes] = []
        whole = len(runs)
        goes_on = not is_whole and bool(runs) and has_letters(runs[-1])
        while runs:
            if goes_on and (len(runs) == 1 or self._prefixes.masses(self._unigram, b"".join(runs))[0]):
                is_cut = len(runs) == whole and any(self._may_begin[piece] for piece in chunk.pieces[:1])
                return Reading(tuple(tokens), b"".join(runs), chunk.pieces if is_cut else ())
            lengths = range(min(len(runs), _MOST_RUNS_A_WORD), 1, -1)
            length = next((length for length in lengths if b"".join(runs[:length]) in self._known), 1)
            token, runs = b"".join(runs[:length]), runs[length:]
            if token in self._known or has_letters(token):
                tokens.append(token)
        return Reading(tuple(tokens))


class PieceReader(Reader):
    """The tokeniser's own. A word that has to change its case is cut anew."""

    def __init__(self, backend: Backend, tokeniser: Tokeniser) -> None:
        self._tokeniser, self._names = tokeniser, list(map(encode, tokeniser.names))
        known = set(backend.vocabulary)
        self._spelling_of = dict(zip(self._names, tokeniser.spellings, strict=True))
        super().__init__(backend, [piece for name, piece in self._spelling_of.items() if name in known])

    def spelt(self, tokens: Sequence[bytes]) -> bytes:
        return b"".join(self._spelling_of.get(token, b"") for token in tokens)

    def _read(self, chunk: Chunk, is_whole: bool, is_first: bool) -> Reading:
        folded = self._folded(chunk.text, is_whole)
        spellings = self._tokeniser.spellings
        pieces = chunk.pieces if chunk.text.startswith(encode(folded)) else self._tokeniser.cut([folded])[0]
        counted = (piece for piece in pieces if self._names[piece] in self._known or has_letters(spellings[piece]))
        return Reading(tuple(self._names[piece] for piece in counted))


class OtherUnitReader(Reader):
    """Characters, or the pieces of another tokeniser, which the model cuts for itself."""

    def spelt(self, tokens: Sequence[bytes]) -> bytes:
        return encode(joined_units(list(map(decode, tokens))))

    def _read(self, chunk: Chunk, is_whole: bool, is_first: bool) -> Reading:
        tokens = encode(self._settings.apply(self._folded(chunk.text, is_whole))).split()
        tokens = [token for token in tokens if token in self._known or has_letters(token)]
        if self._settings.units == "characters" and tokens and not is_first:
            tokens.insert(0, encode(SPACE))
        return Reading(tuple(tokens))
