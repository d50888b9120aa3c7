"""Looking at the start of a stream, to tell its format, without losing it."""

from collections.abc import Iterator
from itertools import chain, islice

from morphlm.errors import InputError
from morphlm.text.files import StrPath, read_lines

NumberedLines = Iterator[tuple[int, str]]


def first_line(path: StrPath, comment: str | tuple[()] = ()) -> tuple[str, NumberedLines]:
    """The first line that is neither blank nor a comment, and all the lines."""
    lines, head = read_lines(path), []
    try:
        for number, line in lines:
            head.append((number, line))
            if line.strip() and not line.lstrip().startswith(comment):
                return line, chain(head, lines)
    except InputError as error:
        if "binary" in error.args[2]:
            raise error.advising("Kaldi's programs write text when given ark,t: for their output.") from None
        raise
    raise InputError(path, None, "is empty")


def peek(lines: NumberedLines, count: int) -> tuple[list[str], NumberedLines]:
    """The first lines that are not blank, among `count`, and all the lines."""
    head = list(islice(lines, count))
    return [line for _, line in head if line.strip()], chain(head, lines)
