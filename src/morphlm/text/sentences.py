"""Sentences and words: one sentence a line, and words split on ASCII white space only."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from morphlm.errors import InputError
from morphlm.text.files import StrPath, read_lines

BEGIN, END, UNKNOWN = "<s>", "</s>", "<unk>"
WHITE_SPACE = " \t\n\r\v\f"

_WORD = re.compile(f"[^{WHITE_SPACE}]+")
_BATCH_CHARACTERS = 1 << 20
T = TypeVar("T")


def split_words(sentence: str) -> list[str]:
    """Unlike `str.split`, this keeps a no-break space inside its word, as the core and KenLM do."""
    return _WORD.findall(sentence)


def without_markers(words: list[str]) -> list[str]:
    """A sentence without the `<s>` and `</s>` that some tools put around it."""
    return words[words[:1] == [BEGIN] : len(words) - (words[-1:] == [END])]


def encode(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else str.encode(text, "utf-8", "surrogateescape")


def decode(text: str | bytes) -> str:
    return text if isinstance(text, str) else text.decode("utf-8", "surrogateescape")


def read_sentences(path: StrPath) -> Iterator[str]:
    """Every line of a text, blank ones too. `<s>` and `</s>` around a line, as IRSTLM wants them, are dropped."""
    started = False
    for number, line in read_lines(path):
        if not started and (started := bool(line.strip(WHITE_SPACE))):
            refuse_model(path, line)
        yield as_sentence(path, number, line)


def refuse_model(path: StrPath, first_line: str) -> None:
    first = first_line.strip(WHITE_SPACE)
    if first == "\\data\\" or first.startswith("# morphlm "):
        raise InputError(path, None, "is a language model, not text")


def as_sentence(path: StrPath, number: int, line: str) -> str:
    if "s>" not in line:
        return line
    words = without_markers(split_words(line))
    if BEGIN in words or END in words:
        raise InputError(path, number, f"has {BEGIN} or {END} inside a sentence. Put one sentence on each line.")
    return " ".join(words)


def read_corpus(*paths: StrPath) -> Iterator[str]:
    """The sentences of texts to train on or to measure: blank lines are skipped, and a text of nothing else refused."""
    for path in paths:
        sentences = (sentence for sentence in read_sentences(path) if sentence.strip(WHITE_SPACE))
        if (first := next(sentences, None)) is None:
            raise InputError(path, None, "is empty")
        yield first
        yield from sentences


def batches(items: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Lists of up to `size` items: enough sentences to fill the scorer's blocks, and few enough to stream.

    A list of strings also ends once it is long, so that a text of huge lines takes no more memory.
    """
    batch: list[T] = []
    length = 0
    for item in items:
        batch.append(item)
        length += len(item) if isinstance(item, str | bytes) else 0
        if len(batch) == size or length > _BATCH_CHARACTERS:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch
