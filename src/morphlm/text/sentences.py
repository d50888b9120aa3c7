"""Sentences and words: one sentence a line, and words split on ASCII white space only."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from morphlm.errors import InputError
from morphlm.text.files import StrPath, read_lines
from morphlm.text.json_lines import LINES_SAMPLED
from morphlm.text.line_layout import PLAIN, Layout

BEGIN, END, UNKNOWN = "<s>", "</s>", "<unk>"
WHITE_SPACE = " \t\n\r\v\f"
# With the marks of Arabic, Urdu, Armenian, the Indic scripts and Ethiopic.
CLOSING_MARKS = ".,!?;:…\u060c\u061b\u061f\u06d4\u0589\u0964\u0965\u1362\u1363"
BATCH_SIZE = 2000

_WORD = re.compile(f"[^{WHITE_SPACE}]+")
_JOINT = re.compile(f"{END} ?{BEGIN}")
_SPHINX_ID = re.compile(rf"(?<={END})\s*\([^\s()]+\)\s*$")
_BATCH_CHARACTERS = 1 << 20
T = TypeVar("T")


def split_words(sentence: str) -> list[str]:
    """Unlike `str.split`, this keeps a no-break space inside its word, as the core and KenLM do."""
    return _WORD.findall(sentence)


def without_markers(words: list[str]) -> list[str]:
    """A sentence without the `<s>` and `</s>` that some tools put around it."""
    start = 1 if words[:1] == [BEGIN] else 0
    return words[start:-1] if words[-1:] == [END] else words[start:]


def encode(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else str.encode(text, "utf-8", "surrogateescape")


def decode(text: str | bytes) -> str:
    return text if isinstance(text, str) else text.decode("utf-8", "surrogateescape")


def read_texts(path: StrPath, layout: Layout = PLAIN, lookahead: int = LINES_SAMPLED) -> Iterator[list[str]]:
    """The sentences of each line of a file. See `texts_in`."""
    return texts_in(read_lines(path), path, layout, lookahead)


def texts_in(
    lines: Iterator[tuple[int, str]], path: StrPath, layout: Layout, lookahead: int = LINES_SAMPLED
) -> Iterator[list[str]]:
    """The sentences of each numbered line, without `<s>` and `</s>`. A blank line has one, which is blank.

    A model, and JSON that the layout does not expect, are told by the first `lookahead` lines, and refused.
    """
    head = list(islice(lines, lookahead))
    refuse_model(path, next((line for _, line in head if line.strip(WHITE_SPACE)), ""))
    layout.refuse_json(path, [line for _, line in head])
    for number, line in chain(head, lines):
        yield [as_sentence(path, number, sentence) for sentence in layout.sentences_in(line, path, number)]


def refuse_model(path: StrPath, first_line: str) -> None:
    first = first_line.strip(WHITE_SPACE)
    if first == "\\data\\" or first.startswith("# morphlm "):
        raise InputError(path, None, "is a language model, not text")


def unmarked(line: str) -> str:
    """A line without the `<s>` and `</s>` around it, with or without a space between them and its words."""
    return line.strip(WHITE_SPACE).removeprefix(BEGIN).removesuffix(END).strip(WHITE_SPACE) if "s>" in line else line


def as_sentence(path: StrPath, number: int, line: str) -> str:
    if "s>" not in line:
        return line
    sentence = unmarked(_SPHINX_ID.sub("", line))
    words = split_words(sentence)
    if BEGIN in words or END in words or _JOINT.search(sentence):
        raise InputError(path, number, f"has {BEGIN} or {END} inside a sentence. Put one sentence on each line.")
    return " ".join(words)


def read_corpus(*paths: StrPath, layout: Layout = PLAIN) -> Iterator[str]:
    """The sentences of texts to train on or to measure: blank lines are skipped, and a text of nothing else refused."""
    for path in paths:
        sentences = (sentence for text in read_texts(path, layout) for sentence in text if sentence.strip(WHITE_SPACE))
        if (first := next(sentences, None)) is None:
            raise InputError(path, None, "is empty")
        yield first
        yield from sentences


def batches(items: Iterable[T], size: int = BATCH_SIZE) -> Iterator[list[T]]:
    """Lists of up to `size` items: enough sentences to fill the scorer's blocks, and few enough to stream.

    A list of strings, or of lists of them, also ends once it is long, so that huge lines take no more memory.
    """
    batch: list[T] = []
    length = 0
    for item in items:
        batch.append(item)
        length += _characters_in(item)
        if len(batch) == size or length > _BATCH_CHARACTERS:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def _characters_in(item: object) -> int:
    if isinstance(item, str | bytes):
        return len(item)
    return sum(map(_characters_in, item)) if isinstance(item, list) else 0
