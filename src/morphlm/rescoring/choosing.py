"""`nbest best`: the best hypothesis of each sentence."""

import logging
from array import array
from collections.abc import Iterator, Mapping

import numpy as np

from morphlm.errors import InputError
from morphlm.rescoring.markup import Pieces
from morphlm.rescoring.nbest import Hypothesis, read_nbest
from morphlm.rescoring.table import Table, Vector, tabulate
from morphlm.rescoring.totals import TOTAL, hidden_penalties
from morphlm.rescoring.weights import Weights, by_name, check_match, read_weights
from morphlm.text.files import StrPath
from morphlm.text.sentences import batches

_BLOCK = 5000

_log = logging.getLogger(__name__)


def best(
    nbest: StrPath, weights: Weights | StrPath | None = None, *, join: Pieces | None = None, raw: bool = False
) -> Iterator[str]:
    """One line for each sentence id from 0: the hypothesis that is best under `weights`, or else by its total.

    Spans and factors are left out unless `raw`. The list may be in any order, and only the winners are held.
    """
    if not (weights is None or isinstance(weights, Mapping)):
        weights = read_weights(weights)
    texts: list[bytes | None] = []
    tops = array("d")
    names: dict[str, None] = {}
    carried: list[Hypothesis] = []  # the last sentence's winner runs again, as penalties compare only within a block
    for block in batches(read_nbest(nbest), _BLOCK):
        entries = carried + block
        table = tabulate(nbest, entries, join)
        weights = None if weights is None else by_name(weights, table.dense)
        scores = table.totals if weights is None else weighted_scores(table, weights)
        if not np.isfinite(scores).all():
            raise InputError(
                nbest,
                entries[table.order[np.isfinite(scores).argmin()]].number,
                "its score under the weights is not finite",
            )
        names |= dict.fromkeys(name for name in table.names if len(names) < 10 or name in (weights or ()))
        new = max(0, int(table.sentences[-1]) + 1 - len(texts))
        texts += [None] * new
        tops += array("d", [-np.inf]) * new
        for row in table.winners(scores):
            entry = entries[table.order[row]]
            if scores[row] > tops[entry.sentence]:
                texts[entry.sentence] = (entry.text if raw else table.texts[row]).encode()
                tops[entry.sentence] = scores[row]
            if entry.sentence == block[-1].sentence:
                carried = [entry]
    if weights is not None:
        check_match(weights, [*names, TOTAL] if TOTAL in weights else names, nbest)
    if missing := texts.count(None):
        _log.warning(
            f"{nbest} has no entry for {missing} ids, the first being {texts.index(None)}: their lines are empty"
        )
    for text in texts:
        yield (text or b"").decode()


def weighted_scores(table: Table, weights: Weights) -> Vector:
    """weights · features, plus the hidden penalty. A feature without a weight counts for nothing."""
    vector = np.array([weights.get(name, 0.0) for name in table.names], np.float64)
    penalties = hidden_penalties(table, vector)
    return np.asarray(table.features @ vector + weights.get(TOTAL, 0.0) * (table.totals - penalties) + penalties)
