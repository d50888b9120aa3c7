"""A training text as numbers: four bytes a token, and a vocabulary."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import MorphlmError
from morphlm.progress import Progress, silent
from morphlm.text.files import StrPath
from morphlm.text.sentences import BEGIN, END, UNKNOWN, batches, read_corpus
from morphlm.text.settings import TextSettings

MAX_TOKENS = 2**32 - 1
MAX_WORDS = 5_000_000
CHUNK = 1 << 21  # tokens handled at once where NumPy would otherwise make 8-byte copies of them all


@dataclass(frozen=True)
class Corpus:
    words: list[str]  # with `</s>` and `<unk>`, and without `<s>`
    tokens: NDArray[np.int32]  # `</s>` ends each sentence

    @classmethod
    def read(cls, paths: Sequence[StrPath], settings: TextSettings, progress: Progress = silent) -> "Corpus":
        numbers = defaultdict[bytes, int](count().__next__)
        end, _ = numbers[END.encode()], numbers[UNKNOWN.encode()]
        tokens = array("i")
        for batch in batches(map(settings.apply, read_corpus(*paths))):
            for sentence in batch:
                tokens.extend(map(numbers.__getitem__, sentence.encode().split()))
                tokens.append(end)
            if len(tokens) > MAX_TOKENS or len(numbers) > MAX_WORDS:
                raise MorphlmError(f"the text is past the limit of {MAX_TOKENS:,} tokens or {MAX_WORDS:,} word types")
            progress("reading", 0, f"{len(tokens):,} tokens")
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
        ends = np.flatnonzero(self.tokens == self.end) + 1
        stops = np.linspace(0, len(self.tokens), pieces + 1)[1:]
        cuts = ends[np.searchsorted(ends, np.column_stack([stops - size // pieces, stops]).ravel())]
        parts = np.split(self.tokens, cuts)
        return Corpus(self.words, np.concatenate(parts[::2])), self.sentences(np.concatenate(parts[1::2]))

    def sentences(self, tokens: NDArray[np.int32]) -> list[str]:
        text = " ".join("\n" if token == self.end else self.words[token] for token in tokens)
        return text.removesuffix("\n").split("\n") if text else []

    def _chunks(self) -> Iterator[NDArray[np.int32]]:
        return (self.tokens[start : start + CHUNK] for start in range(0, len(self.tokens), CHUNK))
