"""Tells a training text that is not what it is taken for: a table, or raw text that nothing will prepare."""

import logging
import re
from collections.abc import Sequence
from unicodedata import category

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import InputError, quote
from morphlm.text.files import StrPath
from morphlm.text.line_layout import AS_IS
from morphlm.text.sentences import CLOSING_MARKS
from morphlm.text.settings import TextSettings

log = logging.getLogger(__name__)

LINES_JUDGED = 200

_NUMBER = r"(?P<count>\d{1,18}(?:\.\d+)?)"
_FIGURE = r"-?\d[\d.,]*(?:[eE][-+]?\d+)?"
# A tab, the padding of `uniq -c`, or a mark with no space after it sets a column apart.
_COLUMNS = [
    re.compile(form)
    for form in (
        rf".*\S *\t{_FIGURE}(?:\t.*)?",
        rf" *{_FIGURE}\t.*\S",
        r" {2,}\d+ .*\S",
        rf".*[^\d\s][,;:|]{_NUMBER}",
    )
]
# These may also be phrases, such as `channel 5`.
_PAIRS = [re.compile(form) for form in (rf"(?P<word>.*\S)[,;:]? +{_NUMBER}", rf"{_NUMBER}[ ,;](?P<word>\S+)")]
_ID = r"(?=[\w.-]*\d)(?P<id>[a-z\d]+[-_][\w.-]+|(?:utt|id)\d+|[a-z]+\d{4,})"
_WITH_IDS = [re.compile(form, re.ASCII | re.IGNORECASE) for form in (rf"{_ID}[\s,;|].*\S", rf".*\S \({_ID}\)")]
_FEWEST_IDS = 3
_FEWEST_SORTED, _FEWEST_UNSORTED = 3, 20  # pairs that make a table. Phrases make one only if they are sorted.

_TOKENS_SAMPLED = 20_000
_RAW_SHARE = 0.03  # of the tokens. Prose has over 10% with a mark at their end, and abbreviations are under 1%.


def refuse_table(path: StrPath, first_lines: Sequence[str]) -> None:
    """Raises InputError if the lines are words with their counts, or sentences with a column of numbers or of ids."""
    lines = [stripped for line in first_lines if (stripped := line.rstrip())]
    for form in (*_COLUMNS, *_PAIRS):
        if (rows := _rows(form, lines)) and (form in _COLUMNS or _are_counted(rows)):
            raise InputError(
                path,
                None,
                f"seems to be words with their counts, or text with a column of numbers, as in {quote(rows[0][0])}. "
                f"The numbers would be learnt as words: remove them, and repeat a line to give it weight. {AS_IS}",
            )
    for form in _WITH_IDS:
        rows = _rows(form, lines)
        if len({row["id"] for row in rows}) == len(rows) >= _FEWEST_IDS:
            reason = f"seems to have an id on each line, such as {quote(rows[0]['id'])}"
            raise InputError(path, None, f"{reason}. The ids would be learnt as words: remove them. {AS_IS}")


def _rows(form: re.Pattern[str], lines: Sequence[str]) -> list[re.Match[str]]:
    """None unless next to all of the lines have the form. The first may be a header."""
    rows = [row for line in lines if len(line) < 10_000 and (row := form.fullmatch(line))]
    return rows if len(rows) > 1 and len(rows) >= 0.95 * (len(lines) - 1) else []


def _are_counted(rows: Sequence[re.Match[str]]) -> bool:
    words, counts = {row["word"] for row in rows}, [float(row["count"]) for row in rows]
    if len(words) < len(rows) or 2 * sum(word[0].isdigit() for word in words) > len(words):
        return False
    is_sorted = counts == sorted(counts, reverse=True)
    if any(" " in word for word in words):
        return is_sorted and len(rows) > _FEWEST_SORTED
    return len(rows) >= (_FEWEST_SORTED if is_sorted else _FEWEST_UNSORTED)


def advise_on_raw_text(words: Sequence[str], tokens: NDArray[np.int32], settings: TextSettings) -> None:
    """Warns if a model with no options is trained on text whose punctuation is left on its words."""
    if settings.has_options:
        return
    sample = [words[token] for token in tokens[:: 1 + len(tokens) // _TOKENS_SAMPLED].tolist()]
    marked = [word for word in sample if word[-1] in CLOSING_MARKS and _is_spelt(word[:-1])]
    if len(marked) > max(_RAW_SHARE * len(sample), sum(word in CLOSING_MARKS for word in sample)):
        log.warning(
            f"the text seems to be raw, so {quote(marked[0])} is learnt as another word than {quote(marked[0][:-1])}. "
            "For fewer unknown words, train with --tokenize --lowercase and the text's --language."
        )


def _is_spelt(word: str) -> bool:
    """Unlike `str.isalpha`, this takes the vowel signs of Indic scripts for letters."""
    return bool(word) and all(category(character)[0] in "LM" for character in word)
