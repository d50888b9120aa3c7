"""The lines that `filter` is given: plain text or JSON objects, of which some may be bad."""

import logging
from collections.abc import Iterable, Iterator

from morphlm.errors import InputError, summarise
from morphlm.text.files import BOM, StrPath, lines_or_faults
from morphlm.text.json_lines import text_in

Line = str | InputError

_FAULTS_SHOWN = 3

_log = logging.getLogger(__name__)


def read_records(path: StrPath) -> Iterator[Line]:
    return (line.removeprefix(BOM) if isinstance(line, str) else line for _, line in lines_or_faults(path))


def text_of(line: Line, field: str | None, path: StrPath, number: int) -> Line:
    """What there is to measure in a line, or why there is nothing."""
    if field is None or isinstance(line, InputError):
        return line
    try:
        return text_in(line, field, path, number)
    except InputError as fault:
        return fault


class BadLines:
    """Stops at the first bad line or, with `skip`, counts them."""

    def __init__(self, skip: bool) -> None:
        self._skip, self._count = skip, 0
        self._first: list[InputError] = []

    def add(self, faults: Iterable[InputError]) -> None:
        for fault in faults:
            if not self._skip:
                raise fault.advising("To go on without such lines, use --skip-bad.")
            self._count += 1
            self._first = [*self._first, fault][:_FAULTS_SHOWN]

    def report(self, lines: int, any_measured: bool) -> None:
        """A file with nothing but bad lines is the wrong file, or has the wrong --field."""
        if self._count and not any_measured:
            raise self._first[0].advising("No line is usable.")
        if self._count:
            _log.warning(f"skipped {self._count:,} bad line(s) of {lines:,}: {summarise(self._first)}")
