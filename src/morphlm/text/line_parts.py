"""Training text in parts of bounded size, so that a corpus may be one line of any length."""

import re
from collections.abc import Iterator
from itertools import chain

from morphlm.errors import InputError
from morphlm.text.detection.training_text import LINES_JUDGED, refuse_table
from morphlm.text.files import MAX_LINE_BYTES, StrPath, decode_line, open_input
from morphlm.text.line_layout import Layout
from morphlm.text.sentences import WHITE_SPACE, as_sentence, read_corpus, refuse_model

PART_BYTES = 1 << 18

# Where the next part may start. Not after a full stop, as the tokeniser looks past one.
_LAST_SPACE = re.compile(rb"(?s).*[^.\s](?=[ \t]\S)|.+(?=[ \t])")
_LAST_CHARACTER = re.compile(rb"(?s).+(?=[^\x80-\xbf])|.")


def read_line_parts(path: StrPath, layout: Layout, whole_words: bool = True) -> Iterator[tuple[str, bool]]:
    """The sentences of `read_texts` in parts, each with whether it ends its sentence.

    A part ends before a space, or, where there is none and `whole_words` is false, between any two characters.
    A text of no words is refused, and so are JSON and tables, unless the layout insists.
    """
    if layout.field is not None:
        return ((sentence, True) for sentence in read_corpus(path, layout=layout))
    parts = _parts_of_lines(path, whole_words)
    head = _head(parts)
    if not layout.as_is:
        lines = "".join(text + "\n" * is_last for text, is_last in head).split("\n")
        layout.refuse_json(path, lines)
        refuse_table(path, lines)
    return _split(chain(head, parts), layout) if layout.splitting else chain(head, parts)


def _head(parts: Iterator[tuple[str, bool]]) -> list[tuple[str, bool]]:
    head, length = [], 0
    for part in parts:
        head.append(part)
        length += len(part[0])
        if (len(head) >= LINES_JUDGED or length > PART_BYTES) and (part[1] or length > MAX_LINE_BYTES):
            break
    return head


def _split(parts: Iterator[tuple[str, bool]], layout: Layout) -> Iterator[tuple[str, bool]]:
    for text, is_last in parts:
        *whole, last = layout.split(text) or [""]
        space = " " * text.startswith((" ", "\t"))
        for sentence in whole:
            yield space + sentence, True
            space = ""
        yield space + last, is_last


def _parts_of_lines(path: StrPath, whole_words: bool) -> Iterator[tuple[str, bool]]:
    started, continued = False, False
    for number, raw, is_last in _raw_parts(path, whole_words):
        text = decode_line(path, number, raw)
        if not started and text.strip(WHITE_SPACE):
            started = True
            refuse_model(path, text)
        space = " " * (continued and text.startswith((" ", "\t")))  # which as_sentence may drop
        yield space + as_sentence(path, number, text), is_last
        continued = not is_last
    if not started:
        raise InputError(path, None, "is empty")


def _raw_parts(path: StrPath, whole_words: bool) -> Iterator[tuple[int, bytes, bool]]:
    number, rest = 1, b""
    with open_input(path) as stream:
        while True:
            more = stream.readline(PART_BYTES)
            raw = rest + more
            if not raw:
                return
            is_last = len(more) < PART_BYTES or more.endswith(b"\n")
            end = len(raw) if is_last else _end_of_part(raw, whole_words)
            if end:
                yield number, raw[:end], is_last
            elif len(raw) > MAX_LINE_BYTES:
                reason = f"has no space in {MAX_LINE_BYTES >> 20} MiB. If it is text, train with --units characters."
                raise InputError(path, number, reason)
            number, rest = number + is_last, raw[end:]


def _end_of_part(raw: bytes, whole_words: bool) -> int:
    """0 if a part may end nowhere."""
    part = _LAST_SPACE.match(raw)
    if not part and not whole_words:
        part = _LAST_CHARACTER.match(raw)
    return part.end() if part else 0
