"""Standard output and error: always UTF-8, and safe to show on a terminal."""

import io
import re
import sys
from typing import Any

# All but tab and line feed; the codes that reorder a line; and bytes that are not UTF-8.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\udc80-\udcff]")


class _StandardOutput(io.FileIO):
    """Names itself when a write fails, and drops all later ones, which Python would otherwise report as it exits."""

    _failed = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self._failed else super().write(data)
        except OSError as error:
            self._failed = True
            error.filename = "standard output"
            raise


class _Terminal(io.TextIOWrapper):
    """Shows control codes as Python writes them. A model's words and a user's text may hold any."""

    def write(self, text: str) -> int:
        super().write(printable(text))
        return len(text)


def printable(text: str) -> str:
    return CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def set_up_streams() -> None:
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    old = sys.stdout
    if isinstance(old, io.TextIOWrapper) and old is sys.__stdout__:
        buffer = io.BufferedWriter(_StandardOutput(old.fileno(), "w", closefd=False), 1 << 16)
        by_line = bool(old.line_buffering or old.write_through)
        kind = _Terminal if old.isatty() else io.TextIOWrapper
        sys.stdout = kind(buffer, "utf-8", "surrogateescape", line_buffering=by_line)
