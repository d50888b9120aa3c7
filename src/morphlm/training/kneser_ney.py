"""Interpolated modified Kneser-Ney (Chen & Goodman 1998), unpruned and with the conventions of KenLM's lmplz."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import MorphlmError
from morphlm.models._core import MAX_ORDER
from morphlm.models.arpa import settings_comment
from morphlm.progress import Progress, silent
from morphlm.text.corpus import Corpus
from morphlm.text.files import Paths, StrPath, as_paths, refuse_overwrite, write_text
from morphlm.text.sentences import BEGIN
from morphlm.text.settings import text_settings

log = logging.getLogger(__name__)

KENLM_ORDER = 6  # the most that KenLM takes as it is usually built
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
_LINES_AT_ONCE = 100_000
_OTHER_FORMATS = dict.fromkeys((".bin", ".binary", ".klm", ".trie", ".probing"), "KenLM's build_binary") | {
    ".mlm": "`morphlm train`"
}

_Integers = NDArray[np.signedinteger[Any]]


@dataclass
class _Level:
    """The distinct n-grams of one length. `prefix` and `suffix` are rows of the level below."""

    place: _Integers  # where in the text one occurrence ends
    prefix: _Integers
    suffix: _Integers
    counts: _Integers


def train_kn(
    texts: Paths,
    output: StrPath,
    *,
    order: int = 4,
    tokenize: bool | str = False,
    lowercase: bool = False,
    zero_digits: bool = False,
    language: str | None = None,
    units: StrPath = "words",
    progress: Progress = silent,
) -> None:
    """Estimate a Kneser-Ney model and write it as an ARPA file. The options are those of `morphlm train-kn`."""
    if not 2 <= order <= MAX_ORDER:
        raise MorphlmError(f"the order is {order}, and must be from 2 to {MAX_ORDER}")
    paths, settings = as_paths(texts), text_settings(tokenize, lowercase, zero_digits, language=language, units=units)
    refuse_overwrite(output, *paths, units if settings.pieces else None)
    if maker := _OTHER_FORMATS.get(suffix := Path(output).suffix.lower()):
        log.warning(f"{output} will be ARPA text, despite its name. Name it .arpa: {suffix} files are made by {maker}.")
    if order > KENLM_ORDER:
        log.warning(f"morphlm reads any order, but KenLM's usual build stops at {KENLM_ORDER}")
    with write_text(output) as stream:
        corpus = Corpus.read(paths, settings, progress)
        text = corpus.with_beginnings(corpus.tokens)
        levels = _count(text, len(corpus.words), order, progress)
        stream.write(settings_comment(settings))
        _write(stream, [*corpus.words, BEGIN], text, levels, settings.units == "words", progress)


def _count(text: NDArray[np.int32], begin: int, order: int, progress: Progress) -> list[_Level]:
    """Below the highest order, an n-gram counts the different words before it, unless it starts a sentence."""
    # At high orders, each level has nearly a row a token.
    index: type[np.signedinteger[Any]] = np.int32 if len(text) < 2**31 else np.int64
    words = np.arange(begin + 1)
    levels = [_Level(words, np.zeros_like(words), np.zeros_like(words), np.bincount(text))]
    row_at = text.astype(np.int64)  # the row of the n-gram that ends at each place, or -1
    for length in range(2, order + 1):
        progress("counting", (length - 2) / (order - 1), f"{length}-grams")
        places = np.flatnonzero((row_at[:-1] >= 0) & (text[1:] != begin)) + 1
        keys = row_at[places - 1] * len(words) + text[places]
        _, first, rows, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        last = places[first]
        level = _Level(*(column.astype(index) for column in (last, row_at[last - 1], row_at[last], counts)))
        extensions = np.bincount(level.suffix, minlength=len(levels[-1].counts))
        levels[-1].counts = np.where(extensions > 0, extensions, levels[-1].counts).astype(index)
        levels.append(level)
        row_at.fill(-1)
        row_at[places] = rows
    levels[0].counts[begin] = 0
    return levels


def _discounts(counts: _Integers) -> NDArray[np.float64] | None:
    """For counts of 0, 1, 2 and more, or None if the counts of counts give no usable estimate."""
    n = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not n[:3].all():
        return None
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
    return np.append(0, discounts) if (discounts > 0).all() else None


def _estimate(levels: list[_Level], of_words: bool) -> Iterator[tuple[NDArray[np.float64], NDArray[np.float64] | None]]:
    """Each level's probabilities, with its back-off weights."""
    lower = np.array([1 / (len(levels[0].counts) - 1)])  # uniform over all words but <s>
    fixed = []
    for length, level in enumerate(levels, 1):
        if (discounts := _discounts(level.counts)) is None:
            discounts = np.array([0, *FALLBACK_DISCOUNTS])
            if length > 1 or of_words:  # an alphabet is never large enough
                fixed.append(f"{length}-grams")
        taken = discounts[np.minimum(level.counts, 3)]
        totals = np.bincount(level.prefix, level.counts, len(lower))
        backoffs = np.divide(
            np.bincount(level.prefix, taken, len(lower)), totals, np.ones(len(lower)), where=totals > 0
        )
        if length > 1:
            yield lower, backoffs
        lower = (level.counts - taken) / totals[level.prefix] + backoffs[level.prefix] * lower[level.suffix]
    yield lower, None
    if fixed:
        log.warning(
            "the text is too small or too regular to estimate discounts for %s: falling back to the fixed discounts %s",
            ", ".join(fixed),
            FALLBACK_DISCOUNTS,
        )


def _write(
    stream: TextIO, words: list[str], text: NDArray[np.int32], levels: list[_Level], of_words: bool, progress: Progress
) -> None:
    spellings = np.array(words, object)
    stream.write("\\data\\\n")
    stream.writelines(f"ngram {length}={len(level.counts)}\n" for length, level in enumerate(levels, 1))
    for length, (level, (probabilities, backoffs)) in enumerate(
        zip(levels, _estimate(levels, of_words), strict=True), 1
    ):
        stream.write(f"\n\\{length}-grams:\n")
        line = "%.7g\t" + " ".join(["%s"] * length) + ("\n" if backoffs is None else "\t%.7g\n")
        for start in range(0, len(probabilities), _LINES_AT_ONCE):
            progress("writing", (length - 1 + start / len(probabilities)) / len(levels), f"{length}-grams")
            rows = slice(start, start + _LINES_AT_ONCE)
            log10 = np.minimum(np.log10(probabilities[rows]), 0)
            if length == 1:
                columns = [np.where(spellings[rows] == BEGIN, -99, log10), spellings[rows]]
            else:
                columns = [log10, *(spellings[text[level.place[rows] - back]] for back in reversed(range(length)))]
            if backoffs is not None:
                columns.append(np.log10(backoffs[rows]))
            stream.write("".join(map(line.__mod__, zip(*(column.tolist() for column in columns), strict=True))))
    stream.write("\n\\end\\\n")
