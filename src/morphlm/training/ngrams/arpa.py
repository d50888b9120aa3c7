"""Writes the text of an ARPA file."""

import logging
from collections.abc import Iterable, Sequence
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from morphlm.progress import Progress
from morphlm.training.ngrams.counting import Links, Numbers

log = logging.getLogger(__name__)

Estimates = Iterable[tuple[NDArray[np.float64], NDArray[np.float64] | None]]
"""For each length, the probabilities and the back-off weights. The highest order has no weights."""

KENLM_ORDER = 6  # the most that KenLM takes as it is usually built
_NEVER = 1e-99
_LINES_AT_ONCE = 100_000


def warn_of_high_order(order: int) -> None:
    if order > KENLM_ORDER:
        log.warning(f"morphlm reads any order, but KenLM's usual build stops at {KENLM_ORDER}")


def write_arpa(
    stream: TextIO, words: Sequence[str], levels: Sequence[Links], estimates: Estimates, progress: Progress
) -> None:
    """`<s>` is the last of the `words`."""
    spellings, done, total = np.array(words, object), 0, sum(len(level.last) for level in levels)
    stream.write("\\data\\\n")
    stream.writelines(f"ngram {length}={len(level.last)}\n" for length, level in enumerate(levels, 1))
    for length, (probabilities, backoffs) in enumerate(estimates, 1):
        stream.write(f"\n\\{length}-grams:\n")
        line = "%.7g\t" + " ".join(["%s"] * length) + ("\n" if backoffs is None else "\t%.7g\n")
        for start in range(0, len(probabilities), _LINES_AT_ONCE):
            progress("writing", done / total, f"{length}-grams")
            rows = np.arange(start, min(start + _LINES_AT_ONCE, len(probabilities)))
            ngrams, log10 = _words_of(levels[:length], rows), np.log10(np.clip(probabilities[rows], _NEVER, 1))
            columns = [np.where(ngrams[-1] == len(words) - 1, -99, log10), *(spellings[column] for column in ngrams)]
            if backoffs is not None:
                columns.append(np.log10(backoffs[rows]))
            stream.write("".join(map(line.__mod__, zip(*(column.tolist() for column in columns), strict=True))))
            done += len(rows)
    stream.write("\n\\end\\\n")


def _words_of(levels: Sequence[Links], rows: NDArray[np.integer]) -> list[Numbers]:
    """A column for each word of these rows of the last level."""
    return [*_words_of(levels[:-1], levels[-1].history[rows]), levels[-1].last[rows]] if levels else []
