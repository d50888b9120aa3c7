"""Checks of the options that the training commands have in common."""

from morphlm.cores import usable_cores
from morphlm.errors import MorphlmError

MOST_DEFAULT_THREADS = 8  # each thread's updates go stale while the others' land


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise MorphlmError(f"{name} is {value!r}, and must be one of {', '.join(choices)}")


def check_range(name: str, value: int | None, least: int, most: int) -> None:
    if value is not None and not least <= value <= most:
        raise MorphlmError(f"{name} is {value}, and must be from {least} to {most}")


def thread_count(threads: int | None) -> int:
    check_range("threads", threads, 1, 256)
    return threads or min(usable_cores(), MOST_DEFAULT_THREADS)
