"""Words split into morphs: read from a file of Morfessor's or FlatCat's or a plain list, or found by Morfessor."""

import random
import re
from collections.abc import Sequence

from morphlm.engine._terms import names_columns
from morphlm.errors import InputError, quote
from morphlm.text.detection.column_headers import note_header
from morphlm.text.factors import PREFIX, STEM, SUFFIX, label_by_position
from morphlm.text.files import StrPath, read_lines
from morphlm.text.sentences import END, UNKNOWN, split_words

Segmentation = dict[str, list[str]]
"""The labelled morphs of each word."""

_CATEGORIES = {"PRE": PREFIX, "STM": STEM, "SUF": SUFFIX, "ZZZ": STEM}
_TAGGED = re.compile(rf"(.+?)(?:\*\d+)?/({'|'.join(_CATEGORIES)})")
_LONGEST_WORD = 40  # Morfessor's search is quadratic in a word's length


def read_segmentation(path: StrPath, encoding: str = "utf-8") -> Segmentation:
    """A word a line, as `un king ly` or `un + king + ly`. Morphs may end in `/PRE`, `/STM` or `/SUF`.

    Lines may start with a count, or with the word itself. One line can be ambiguous (`20 00`, `bon bon`), so the
    layout is that of most of the file.
    """
    lines = ((number, _first_analysis(split_words(line))) for number, line in read_lines(path, encoding))
    rows = [(number, fields) for number, fields in lines if fields and fields[0] != "#"]
    if not rows:
        raise InputError(path, None, "is empty")
    if len(rows) > 1 and names_columns(rows[0][1]):
        number, fields = rows.pop(0)
        note_header(path, number, " ".join(fields))
    named = 2 * sum(fields[0] == "".join(_morphs(fields[1:])[0]) for _, fields in rows) > len(rows)
    counted = not named and 2 * sum(fields[0].isdigit() and len(fields) > 1 for _, fields in rows) > len(rows)
    segmentation = {}
    for number, fields in rows:
        letters, labelled = _morphs(fields[named or counted :] or fields[:named])
        if counted and not (letters and fields[0].isdigit()):
            raise InputError(path, number, f"expected a count and then morphs, found {quote(' '.join(fields))}")
        segmentation[fields[0] if named else "".join(letters)] = labelled
    return segmentation


def _first_analysis(fields: list[str]) -> list[str]:
    """Morfessor's annotation files may give several, as in `unkind un kind, unk ind`."""
    at = next((at for at, field in enumerate(fields[:-1]) if field.endswith(",") and field != ","), 0)
    if at and not fields[0].isdigit() and "".join(fields[1 : at + 1]) == fields[0] + ",":
        return [*fields[:at], fields[at][:-1]]
    return fields


def _morphs(fields: list[str]) -> tuple[list[str], list[str]]:
    """Without their labels, and with them."""
    if len(fields) % 2 and set(fields[1::2]) == {"+"}:
        fields = fields[::2]
    tagged = [match for field in fields if (match := _TAGGED.fullmatch(field))]
    if len(tagged) < len(fields):
        return fields, label_by_position(fields)
    return [match[1] for match in tagged], [_CATEGORIES[match[2]] + match[1] for match in tagged]


def find_morphs(words: Sequence[str], seed: int) -> Segmentation:
    """Morfessor Baseline, trained on the word types."""
    import morfessor

    morfessor.utils.show_progress_bar = False
    known = [word for word in words if word not in (END, UNKNOWN) and len(word) <= _LONGEST_WORD]
    if not known:
        return {}
    model = morfessor.BaselineModel()
    model.load_data([(1, word) for word in known])
    callers_state = random.getstate()  # Morfessor draws from the global generator
    random.seed(seed)
    try:
        model.train_batch()
    finally:
        random.setstate(callers_state)
    return {word: label_by_position(model.segment(word)) for word in known}
