"""Amounts as people type them: 10M n-grams, 2.5MB."""

import re
from decimal import Decimal

from morphlm.errors import MorphlmError, quote

_COUNTS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_BYTES = _COUNTS | {f"{unit}b": size for unit, size in _COUNTS.items()} | {"kib": 2**10, "mib": 2**20, "gib": 2**30}


def count_of(name: str, amount: int | str) -> int:
    return _amount(name, amount, _COUNTS, "2500000 or 2.5M")


def bytes_of(name: str, amount: int | str) -> int:
    return _amount(name, amount, _BYTES, "10MB, 512KiB or 2000000")


def _amount(name: str, amount: int | str, units: dict[str, int], examples: str) -> int:
    """A comma is refused unless it parts thousands, as 2,5M means different things to different people."""
    found = re.fullmatch(r"([\d_]{0,18}\d(?:\.\d+)?(?:e\d\d?)?|\d{1,3}(?:,\d{3}){1,5}$) ?([a-z]*)", str(amount).lower())
    if not found or found[2] not in units:
        raise MorphlmError(f"{name} is {quote(str(amount))}, and must be an amount such as {examples}")
    return int(Decimal(re.sub("[,_]", "", found[1])) * units[found[2]])
