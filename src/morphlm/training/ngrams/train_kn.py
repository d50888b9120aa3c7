"""`train-kn`: from text files to an ARPA file."""

import logging
from collections.abc import Sequence
from itertools import pairwise

from morphlm.errors import MorphlmError
from morphlm.models._core import MAX_ORDER
from morphlm.models.arpa import settings_comment
from morphlm.progress import Progress, silent
from morphlm.text.auto_units import choose_units
from morphlm.text.corpus import Corpus
from morphlm.text.detection.training_text import advise_on_raw_text
from morphlm.text.files import Paths, StrPath, as_paths
from morphlm.text.line_layout import text_layout
from morphlm.text.numbering import MAX_TOKENS
from morphlm.text.outputs import ARPA, write_text
from morphlm.text.sentences import BEGIN
from morphlm.text.settings import named_language, text_settings
from morphlm.training.ngrams.arpa import warn_of_high_order, write_arpa
from morphlm.training.ngrams.counting import NgramCounter
from morphlm.training.ngrams.kneser_ney import FALLBACK_DISCOUNTS, count_ngrams, estimate
from morphlm.training.options import thread_count

log = logging.getLogger(__name__)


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
    units: StrPath = "auto",
    keep_bytes: bool = False,
    sentences: bool = False,
    field: str | None = None,
    as_is: bool = False,
    progress: Progress = silent,
) -> None:
    """Estimate a Kneser-Ney model and write it as an ARPA file. The options are those of `morphlm train-kn`."""
    if not 2 <= order <= MAX_ORDER:
        raise MorphlmError(f"the order is {order}, and must be from 2 to {MAX_ORDER}")
    thresholds, threads = _thresholds(prune, order), thread_count(threads)
    paths = as_paths(texts)
    layout = text_layout(field, sentences, named_language(tokenize, language), as_is)
    units = choose_units(units, paths, layout, tokenize, language)
    settings = text_settings(tokenize, lowercase, zero_digits, language=language, units=units, keep_bytes=keep_bytes)
    with write_text(output, inputs=[*paths, units if settings.pieces else None], kind=ARPA) as stream:
        warn_of_high_order(order)
        corpus = Corpus.read(paths, settings, progress, threads, layout)
        if not as_is:
            advise_on_raw_text(corpus.words, corpus.tokens, settings)
        words, markers = [*corpus.words, BEGIN], [corpus.end, corpus.unknown, len(corpus.words)]
        counter = NgramCounter(corpus.with_beginnings(corpus.tokens), len(words), threads)
        del corpus
        levels = count_ngrams(counter, thresholds, markers, progress)
        del counter
        stream.write(settings_comment(settings))
        write_arpa(stream, words, levels, estimate(levels), progress)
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
