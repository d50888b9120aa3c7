"""`train-kn`: from text files to an ARPA file."""

import logging
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from morphlm.errors import MorphlmError
from morphlm.models._core import MAX_ORDER
from morphlm.models.arpa import settings_comment
from morphlm.progress import Progress, silent
from morphlm.text.corpus import Corpus
from morphlm.text.files import Paths, StrPath, as_paths, refuse_overwrite, write_text
from morphlm.text.numbering import MAX_TOKENS
from morphlm.text.sentences import BEGIN
from morphlm.text.settings import text_settings
from morphlm.training.ngrams import NgramCounter, Numbers
from morphlm.training.options import thread_count
from morphlm.training.smoothing import FALLBACK_DISCOUNTS, Level, count_ngrams, estimate

log = logging.getLogger(__name__)

KENLM_ORDER = 6  # the most that KenLM takes as it is usually built
_LINES_AT_ONCE = 100_000
_OTHER_FORMATS = dict.fromkeys((".bin", ".binary", ".klm", ".trie", ".probing"), "KenLM's build_binary") | {
    ".mlm": "`morphlm train`"
}


def train_kn(
    texts: Paths,
    output: StrPath,
    *,
    order: int = 4,
    prune: Sequence[int] = (),
    threads: int | None = None,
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
    thresholds, threads = _thresholds(prune, order), thread_count(threads)
    paths, settings = as_paths(texts), text_settings(tokenize, lowercase, zero_digits, language=language, units=units)
    refuse_overwrite(output, *paths, units if settings.pieces else None)
    if maker := _OTHER_FORMATS.get(suffix := Path(output).suffix.lower()):
        log.warning(f"{output} will be ARPA text, despite its name. Name it .arpa: {suffix} files are made by {maker}.")
    if order > KENLM_ORDER:
        log.warning(f"morphlm reads any order, but KenLM's usual build stops at {KENLM_ORDER}")
    with write_text(output) as stream:
        corpus = Corpus.read(paths, settings, progress, threads)
        words, markers = [*corpus.words, BEGIN], [corpus.end, corpus.unknown, len(corpus.words)]
        counter = NgramCounter(corpus.with_beginnings(corpus.tokens), len(words), threads)
        del corpus
        levels = count_ngrams(counter, thresholds, markers, progress)
        del counter
        stream.write(settings_comment(settings))
        _write(stream, words, levels, progress)
    first = 1 if settings.units == "words" else 2  # an alphabet is never large enough
    if fixed := [f"{n}-grams" for n in range(first, order + 1) if levels[n - 1].discounts is None]:
        log.warning(
            "the text is too small or too regular to estimate discounts for %s: falling back to the fixed discounts %s",
            ", ".join(fixed),
            FALLBACK_DISCOUNTS,
        )


def _thresholds(prune: Sequence[int], order: int) -> list[int]:
    shown = ",".join(map(str, prune))
    if len(prune) > order:
        raise MorphlmError(f"prune is {shown}: {len(prune)} thresholds, but the order is {order}")
    if any(low > high for low, high in pairwise([0, *prune])):
        raise MorphlmError(f"prune is {shown}, and its thresholds must be 0 or more and never fall, as in 0,0,1")
    return [min(count, MAX_TOKENS) for count in [*prune, *[prune[-1] if prune else 0] * order][:order]]


def _write(stream: TextIO, words: list[str], levels: list[Level], progress: Progress) -> None:
    spellings = np.array(words, object)
    stream.write("\\data\\\n")
    stream.writelines(f"ngram {length}={len(level.counts)}\n" for length, level in enumerate(levels, 1))
    for length, (probabilities, backoffs) in enumerate(estimate(levels), 1):
        stream.write(f"\n\\{length}-grams:\n")
        line = "%.7g\t" + " ".join(["%s"] * length) + ("\n" if backoffs is None else "\t%.7g\n")
        for start in range(0, len(probabilities), _LINES_AT_ONCE):
            progress("writing", (length - 1 + start / len(probabilities)) / len(levels), f"{length}-grams")
            rows = np.arange(start, min(start + _LINES_AT_ONCE, len(probabilities)))
            ngrams, log10 = _words_of(levels[:length], rows), np.minimum(np.log10(probabilities[rows]), 0)
            columns = [np.where(ngrams[-1] == len(words) - 1, -99, log10), *(spellings[column] for column in ngrams)]
            if backoffs is not None:
                columns.append(np.log10(backoffs[rows]))
            stream.write("".join(map(line.__mod__, zip(*(column.tolist() for column in columns), strict=True))))
    stream.write("\n\\end\\\n")


def _words_of(levels: list[Level], rows: NDArray[np.integer]) -> list[Numbers]:
    """A column for each word of these rows of the last level."""
    return [*_words_of(levels[:-1], levels[-1].history[rows]), levels[-1].last[rows]] if levels else []
