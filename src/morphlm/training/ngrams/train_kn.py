"""`train-kn`: from text files to an ARPA file."""

import logging
from collections.abc import Sequence
from itertools import pairwise

from morphlm.errors import MorphlmError
from morphlm.text.numbering import MAX_TOKENS
from morphlm.text.outputs import ARPA, write_text
from morphlm.text.sentences import BEGIN
from morphlm.training.data.text import choose_settings, read_tokens
from morphlm.training.ngrams.arpa import warn_of_high_order, write_arpa
from morphlm.training.ngrams.counting import NgramCounter
from morphlm.training.ngrams.kneser_ney import FALLBACK_DISCOUNTS, count_ngrams, estimate
from morphlm.training.options import KneserNeyOptions, taking_fields_of

log = logging.getLogger(__name__)


@taking_fields_of(KneserNeyOptions)
def train_kn(options: KneserNeyOptions) -> None:
    """Estimate a Kneser-Ney model and write it as an ARPA file. The options are those of `morphlm train-kn`."""
    order, progress, thresholds = options.order, options.progress, _thresholds(options.prune, options.order)
    settings, layout = choose_settings(options)
    with write_text(options.output, inputs=options.inputs, kind=ARPA) as stream:
        warn_of_high_order(order)
        corpus = read_tokens(options, settings, layout)
        words, markers = [*corpus.words, BEGIN], [corpus.end, corpus.unknown, len(corpus.words)]
        counter = NgramCounter(corpus.with_beginnings(corpus.tokens), len(words), options.thread_count)
        del corpus
        levels = count_ngrams(counter, thresholds, markers, progress)
        del counter
        stream.write(settings.arpa_comment())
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
