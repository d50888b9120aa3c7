"""Text with a JSON object on each line."""

import json
from collections.abc import Sequence
from typing import Any

from morphlm.errors import InputError, quote
from morphlm.text.files import StrPath

LINES_SAMPLED = 20


def parse_record(line: str) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def text_in(line: str, field: str, path: StrPath, number: int) -> str:
    """The text in a field of the line's object. A blank line has none. Raises InputError."""
    if not line.strip():
        return ""
    if (record := parse_record(line)) is None:
        raise InputError(path, number, f"expected a JSON object, found {quote(line)}")
    if not isinstance(text := record.get(field), str):
        raise InputError(path, number, f"has no text in a field called {quote(field)}")
    return text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair


def advice_on_json(lines: Sequence[str]) -> str | None:
    """What to tell the user if most of these lines, the first of a text that should be plain, are JSON objects."""
    records = [record for line in lines if line.lstrip().startswith("{") and (record := parse_record(line))]
    if 2 * len(records) <= sum(bool(line.strip()) for line in lines):
        return None
    lengths = {name: len(value) if isinstance(value, str) else -1 for name, value in records[0].items()}
    field = quote(max(lengths, key=lengths.__getitem__))
    return f"is JSON, whose syntax would be taken for words. Read its text with --field {field}."
