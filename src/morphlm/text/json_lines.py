"""Text with a JSON object on each line."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from morphlm.errors import InputError, quote
from morphlm.text.files import StrPath

LINES_SAMPLED = 20

# A line of one JSON document, such as a list of objects, whether or not it is indented.
_OF_A_DOCUMENT = re.compile(
    r'\s*+(?:[\[\]{}],?\s*$|[\[{\s]*"[^"]{1,100}"\s*: ?(?:["\[{]|(?:[-\d.e]+|true|false|null)\s*(?:[,}]|$)))'
)
_USUAL_FIELDS = ("text", "content", "sentence")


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
    text = record[field] if field in record else dict(_texts(record)).get(field)
    if not isinstance(text, str):
        raise InputError(path, number, f"has no text in a field called {quote(field)}")
    return text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair


def advice_on_json(lines: Sequence[str]) -> str | None:
    """What to tell the user if most of these lines, the first of a text that should be plain, are JSON."""
    records = [record for line in lines if line.lstrip().startswith("{") and (record := parse_record(line))]
    filled = [line for line in lines if line.strip()]
    fault = "is JSON, whose syntax would be taken for words."
    if 2 * len(records) > len(filled) and (texts := dict(_texts(records[0]))):
        field = max(texts, key=lambda name: (name in _USUAL_FIELDS, texts[name].count(" "), len(texts[name])))
        return f"{fault} Read its text with --field {quote(field)}."
    opens = filled and filled[0].lstrip().startswith(("[", "{")) and any('"' in line for line in filled)
    if opens and 2 * sum(bool(_OF_A_DOCUMENT.match(line)) for line in filled) > len(filled):
        return f"{fault} Save it as plain text, or with an object on each line, whose text --field names."
    return None


def _texts(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each string with the name of its field. That of an inner object's is a path, such as `translation.cs`."""
    objects = [("", record)]
    while objects:
        path, inner = objects.pop()
        for name, value in inner.items():
            if isinstance(value, str):
                yield path + name, value
            elif isinstance(value, dict):
                objects.append((f"{path}{name}.", value))
