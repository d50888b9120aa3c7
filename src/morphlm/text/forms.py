"""Tells a training text that is not what it is taken for: a table of counts, or raw text that nothing will prepare."""

import logging
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import InputError, quote
from morphlm.text.files import StrPath
from morphlm.text.layout import AS_IS
from morphlm.text.settings import TextSettings

log = logging.getLogger(__name__)

LINES_JUDGED = 200

_NUMBER = r"(?P<count>\d{1,18}(?:\.\d+)?)"
# A tab, or the padding of `uniq -c`, sets a column apart.
_COLUMNS = [re.compile(form) for form in (rf".*\S *\t{_NUMBER}", rf" *{_NUMBER}\t.*\S", rf" {{2,}}{_NUMBER} .*\S")]
# These may also be phrases, such as `channel 5`.
_PAIRS = [re.compile(form) for form in (rf"(?P<word>\S+?)(?: +|[,;:] ?){_NUMBER}", rf"{_NUMBER}[ ,;](?P<word>\S+)")]
_FEWEST_SORTED, _FEWEST_UNSORTED = 3, 20  # pairs that make a table

_MARKS = ".,!?;:"
_TOKENS_SAMPLED = 20_000
_RAW_SHARE = 0.03  # of the tokens. Prose has over 10% with a mark at their end, and abbreviations are under 1%.


def refuse_counts(path: StrPath, first_lines: Sequence[str]) -> None:
    """Raises InputError if the lines are words with their counts, or sentences with a column of numbers."""
    lines = [stripped for line in first_lines if (stripped := line.rstrip())]
    for form in (*_COLUMNS, *_PAIRS):
        rows = [row for line in lines if len(line) < 10_000 and (row := form.fullmatch(line))]
        is_whole = len(rows) > 1 and len(rows) >= 0.95 * (len(lines) - 1)  # the first line may be a header
        if is_whole and (form in _COLUMNS or _are_counted(rows)):
            raise InputError(
                path,
                None,
                f"seems to be words with their counts, or text with a column of numbers, as in {quote(rows[0][0])}. "
                f"The numbers would be learnt as words: remove them, and repeat a line to give it weight. {AS_IS}",
            )


def _are_counted(rows: Sequence[re.Match[str]]) -> bool:
    words, counts = {row["word"] for row in rows}, [float(row["count"]) for row in rows]
    if len(words) < len(rows) or 2 * sum(word[0].isdigit() for word in words) > len(words):
        return False
    return len(rows) >= (_FEWEST_SORTED if counts == sorted(counts, reverse=True) else _FEWEST_UNSORTED)


def advise_on_raw_text(words: Sequence[str], tokens: NDArray[np.int32], settings: TextSettings) -> None:
    """Warns if a model with no options is trained on text whose punctuation is left on its words."""
    if settings.has_options:
        return
    sample = [words[token] for token in tokens[:: 1 + len(tokens) // _TOKENS_SAMPLED].tolist()]
    marked = [word for word in sample if word[-1] in _MARKS and word[:-1].isalpha()]
    if len(marked) > max(_RAW_SHARE * len(sample), sum(word in _MARKS for word in sample)):
        log.warning(
            f"the text seems to be raw, so {quote(marked[0])} is learnt as another word than {quote(marked[0][:-1])}. "
            "For fewer unknown words, train with --tokenize --lowercase and the text's --language."
        )
