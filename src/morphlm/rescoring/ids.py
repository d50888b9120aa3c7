"""Sentence ids, which are numbers or names, and files of `id text` lines."""

import re
from collections.abc import Collection, Iterable

from morphlm.errors import InputError, name_of, quote
from morphlm.text.files import StrPath
from morphlm.text.sentences import WHITE_SPACE

MAX_SENTENCES = 10_000_000

Keyed = dict[str, tuple[int, str]]  # for each id, the number of its line and the rest of it

_SPACE = re.compile(f"[{WHITE_SPACE}]+")


def is_number(id: str) -> bool:
    return id.isdecimal() and len(id) < 20 and int(id) < MAX_SENTENCES


def check_name(id: str) -> str:
    """Raises ValueError unless `id` can start a line of output or of a list."""
    if not id or re.search(r"\s|\|\|\||^-\d+$", id):
        raise ValueError(
            f"expected a sentence id, which is a number from 0 or a name without spaces, found {quote(id)}"
        )
    return id


def labelled(name: str | None, text: str) -> str:
    """A line of output: Kaldi's `id words` if the sentence has a name."""
    return " ".join(filter(None, (name, text)))


def split_id(line: str) -> tuple[str, str]:
    id, *rest = _SPACE.split(line.strip(WHITE_SPACE), maxsplit=1)
    return id, "".join(rest)


def by_id(path: StrPath, lines: Iterable[tuple[int, str]]) -> Keyed:
    """Blank lines are skipped."""
    found: Keyed = {}
    for number, line in lines:
        id, rest = split_id(line)
        if id in found:
            raise InputError(path, number, f"repeats the id {quote(id)} of line {found[id][0]}")
        if id:
            found[id] = number, rest
    return found


def require_ids(path: StrPath, found: Collection[str], wanted: Iterable[str], source: StrPath) -> None:
    if missing := [id for id in wanted if id not in found]:
        others = f", nor for {len(missing) - 1:,} more" if len(missing) > 1 else ""
        raise InputError(path, None, f"has no line for the id {quote(missing[0], 200)} of {name_of(source)}{others}")
