"""Failures that are the user's to fix. The command line prints each as one line."""

import os
import re
from collections.abc import Collection, Iterable


class MorphlmError(Exception):
    """Bad input, a bad option or an unreachable server."""


class ModelError(MorphlmError, OSError):
    """A model that cannot be loaded. It is an OSError because kenlm's is."""


class InputError(MorphlmError):
    """A fault in a file, at a line if one is to blame."""

    def __init__(self, path: str | os.PathLike[str], line: int | None, reason: str) -> None:
        super().__init__(path, line, reason)

    def __str__(self) -> str:
        path, line, reason = self.args
        name = name_of(path)
        return f"{name}: {reason}" if line is None else f"{name}, line {line}: {reason}"

    def advising(self, advice: str) -> "InputError":
        """The same fault, with one more sentence."""
        path, line, reason = self.args
        return InputError(path, line, f"{reason.rstrip('.')}. {advice}")


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise MorphlmError(f"{name} is {value!r}, and must be one of {', '.join(choices)}")


def check_range(name: str, value: int | None, least: int, most: int) -> None:
    if value is not None and not least <= value <= most:
        raise MorphlmError(f"{name} is {value}, and must be from {least} to {most}")


def name_of(path: str | os.PathLike[str]) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def summarise(faults: Iterable[InputError]) -> str:
    """Several faults of one file on one line, without their advice."""
    causes = ((line, re.sub(r"\. [A-Z][^'\"]*\.$", "", reason)) for _, line, reason in (f.args for f in faults))
    return "; ".join(cause if line is None else f"line {line}: {cause}" for line, cause in causes)


def quote(text: str, limit: int = 40) -> str:
    """A piece of the user's input, short and printable enough for an error message."""
    return repr(text if len(text) <= limit else text[:limit] + "…")
