"""A training text as numbers: four bytes a token, and a vocabulary."""

import logging
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import InputError, MorphlmError
from morphlm.progress import Progress, silent
from morphlm.text.files import StrPath
from morphlm.text.json_lines import LINES_SAMPLED, advice_on_json
from morphlm.text.sentences import BEGIN, END, UNKNOWN, WHITE_SPACE, batches, split_words
from morphlm.text.settings import TextSettings
from morphlm.text.spacing import HOW_TO_CUT, is_unspaced
from morphlm.text.stretches import read_stretches
from morphlm.text.units import CUT_TWICE, SPACE, are_characters

log = logging.getLogger(__name__)

MAX_TOKENS = 2**32 - 1
MAX_WORDS = 5_000_000
CHUNK = 1 << 21  # tokens handled at once where NumPy would otherwise make 8-byte copies of them all
_SAMPLE = 20_000  # characters


@dataclass(frozen=True)
class Corpus:
    words: list[str]  # with `</s>` and `<unk>`, and without `<s>`
    tokens: NDArray[np.int32]  # `</s>` ends each sentence

    @classmethod
    def read(cls, paths: Sequence[StrPath], settings: TextSettings, progress: Progress = silent) -> "Corpus":
        numbers = defaultdict[bytes, int](count().__next__)
        _ = numbers[END.encode()], numbers[UNKNOWN.encode()]
        tokens = array("i")
        for batch in batches(chain.from_iterable(_prepared(path, settings) for path in paths)):
            for text in batch:
                tokens.extend(map(numbers.__getitem__, text.split()))
            if len(tokens) > MAX_TOKENS or len(numbers) > MAX_WORDS:
                raise MorphlmError(f"the text is past the limit of {MAX_TOKENS:,} tokens or {MAX_WORDS:,} word types")
            progress("reading", 0, f"{len(tokens):,} tokens")
        if not tokens:
            raise MorphlmError("the text has no tokens")
        if BEGIN.encode() in numbers:
            raise MorphlmError(f"lower-casing turns a word of the text into {BEGIN}, which is reserved")
        return cls([word.decode() for word in numbers], np.frombuffer(tokens, np.int32))

    @cached_property
    def end(self) -> int:
        return self.words.index(END)

    @cached_property
    def unknown(self) -> int:
        return self.words.index(UNKNOWN)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        total = np.zeros(len(self.words), np.int64)
        for chunk in self._chunks():
            total += np.bincount(chunk, minlength=len(self.words))
        return total

    def keep(self, kept: NDArray[np.intp]) -> "Corpus":
        """Number these words in this order, and turn all others into `<unk>`. Takes over the memory of the tokens."""
        words = [self.words[number] for number in kept]
        renumbered = np.full(len(self.words), words.index(UNKNOWN), np.int32)
        renumbered[kept] = np.arange(len(kept))
        for chunk in self._chunks():
            chunk[:] = renumbered[chunk]
        return Corpus(words, self.tokens)

    def prune(self, dropped: NDArray[np.bool_]) -> "Corpus":
        """Turn the marked words into `<unk>`."""
        kept = ~dropped
        kept[[self.end, self.unknown]] = True
        return self.keep(np.flatnonzero(kept))

    def hold_out(self, size: int, pieces: int) -> tuple["Corpus", list[str]]:
        """The text without about `size` tokens, and their sentences. The vocabulary stays whole.

        They are taken in runs, from the ends of equal parts of the text: single lines would share their topic with
        the training lines beside them, and so reward learning by heart.
        """
        run = size // pieces
        stops = np.linspace(0, len(self.tokens), pieces + 1)[1:].astype(np.int64).tolist()
        parts = np.split(self.tokens, [self._cut_near(at, run // 2) for stop in stops for at in (stop - run, stop)])
        return Corpus(self.words, self._joined(parts[::2])), self.sentences(self._joined(parts[1::2]))

    def _cut_near(self, place: int, reach: int) -> int:
        """The next start of a sentence, or else `place`: a text on one line is held out by tokens."""
        start = max(place - 1, 0)
        ends = np.flatnonzero(self.tokens[start : place + reach] == self.end)
        return start + int(ends[0]) + 1 if len(ends) else place

    def _joined(self, parts: Sequence[NDArray[np.int32]]) -> NDArray[np.int32]:
        """Each part ends a sentence, even if it was cut from inside one."""
        end = np.array([self.end], np.int32)
        closed = (run for part in parts if len(part) for run in ([part] if part[-1] == self.end else [part, end]))
        return np.concatenate([end[:0], *closed])

    def sentences(self, tokens: NDArray[np.int32]) -> list[str]:
        text = " ".join("\n" if token == self.end else self.words[token] for token in tokens)
        return text.removesuffix("\n").split("\n") if text else []

    def numbered(self, sentences: Sequence[str]) -> NDArray[np.int32]:
        """The tokens of other sentences, with -1 for a word that is not in the vocabulary."""
        numbers = {word: number for number, word in enumerate(self.words)}
        return np.array([numbers.get(word, -1) for text in sentences for word in (*split_words(text), END)], np.int32)

    def with_beginnings(self, tokens: NDArray[np.int32]) -> NDArray[np.int32]:
        """`tokens` with `<s>`, whose number follows the last word's, before each sentence."""
        return np.insert(tokens, np.append(0, np.flatnonzero(tokens[:-1] == self.end) + 1), len(self.words))

    def _chunks(self) -> Iterator[NDArray[np.int32]]:
        return (self.tokens[start : start + CHUNK] for start in range(0, len(self.tokens), CHUNK))


def _prepared(path: StrPath, settings: TextSettings) -> Iterator[bytes]:
    """The tokens of a text, a stretch at a time, with `</s>` after each sentence. Blank lines are skipped."""
    of_words = settings.units == "words"
    inside, sample, unsampled = False, Counter[str](), _SAMPLE if of_words else 0
    stretches = read_stretches(path, whole_words=of_words)
    head = list(islice(stretches, LINES_SAMPLED))
    if advice := advice_on_json([raw for raw, _ in head]):
        log.warning("%s", InputError(path, None, advice))
    if settings.units == "characters" and are_characters(split_words(" ".join(raw[:_SAMPLE] for raw, _ in head))):
        log.warning("%s", InputError(path, None, CUT_TWICE))
    for raw, is_last in chain(head, stretches):
        text = settings.apply(raw) if settings else raw
        if unsampled > 0:
            sample.update(split_words(text[:unsampled]))
            if (unsampled := unsampled - len(text)) <= 0:
                _check_spacing(path, sample)
        if text.strip(WHITE_SPACE):
            if inside and settings.units == "characters" and raw[0] == " ":
                text = f"{SPACE} {text}"
            inside = True
        if is_last and inside:
            text, inside = f"{text} {END}", False
        yield text.encode()
    if unsampled > 0:
        _check_spacing(path, sample)


def _check_spacing(path: StrPath, sample: Counter[str]) -> None:
    if is_unspaced(sample):
        log.warning("%s", InputError(path, None, HOW_TO_CUT))
