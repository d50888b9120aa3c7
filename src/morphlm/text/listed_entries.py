"""Gives a file to one of the core's readers of lists, which the decoders use too."""

import re
from collections.abc import Callable
from typing import TypeVar

from morphlm.errors import InputError
from morphlm.text.detection.column_headers import note_header
from morphlm.text.files import StrPath, read_lines

Entries = TypeVar("Entries")


def read_list(path: StrPath, reader: Callable[[bytes], tuple[Entries, tuple[int, str]]]) -> Entries:
    contents = "\n".join(line for _, line in read_lines(path)).encode()
    try:
        entries, (header_line, header) = reader(contents)
    except ValueError as fault:
        found = re.match(r"line (\d+): ", str(fault))
        raise InputError(path, int(found[1]) if found else None, str(fault)[found.end() if found else 0 :]) from None
    if header_line:
        note_header(path, header_line, header)
    return entries
