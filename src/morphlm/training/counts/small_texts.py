"""The counts of a small text. All its n-grams stay, and all its trials are weighed by one set of parameters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from morphlm.memory_limit import one_blas_thread
from morphlm.models.clbl import ClblBackend
from morphlm.progress import silent
from morphlm.training.counts.frequent_lines import FrequentLines
from morphlm.training.counts.phrase_list import ListPenalty, PhraseList, least_loss
from morphlm.training.counts.statistics import Statistics
from morphlm.training.counts.table import CountsTable, evidence_of, held_out_text, weighed_table
from morphlm.training.counts.weighting import HeldOut, Objective, TextLoss, Weighting, fitted
from morphlm.training.taught import Taught

_STEPS = 100
_PRIOR = 10.0  # which keeps the weights near Kneser-Ney's, as a few held-out lines would lead them astray


def fit_small_counts(
    networks: Sequence[ClblBackend], runs: Sequence[Taught], own: PhraseList | None
) -> list[CountsTable]:
    """A table for each of the `runs`. The last has all of the text, and `own` is given if that is a list."""
    found = [evidence_of(network, run.counted, silent, 1) for network, run in zip(networks, runs, strict=True)]
    trusts, lessons, tokens = [Weighting(evidence, is_small=True) for evidence in found], list[Objective](), 0
    for network, run, evidence, trust in zip(networks, runs, found, trusts, strict=True):
        if run.held:
            held_out = _held_out(network, run, evidence, run.held)
            lessons.append(TextLoss(trust, held_out))
            tokens += len(held_out.network)
    if own:
        text = replace(_held_out(networks[-1], runs[-1], found[-1], own.sentences), times=own.times)
        lessons.append(ListPenalty(TextLoss(trusts[-1], text), least_loss(found[-1]), own.most_loss, tokens))
    with one_blas_thread():
        parameters = fitted(trusts[-1].parameters, lessons, _STEPS, _PRIOR)
        tables = []
        for run, evidence, trust in zip(runs, found, trusts, strict=True):
            trust.parameters = parameters
            tables.append(weighed_table(evidence, _all(evidence), trust, FrequentLines.of(evidence, run.counted)))
    return tables


def _held_out(network: ClblBackend, run: Taught, evidence: Statistics, sentences: Sequence[str]) -> HeldOut:
    return HeldOut.of(evidence, _all(evidence), *held_out_text(network, run.counted, sentences, run.counted.counts > 0))


def _all(evidence: Statistics) -> NDArray[np.bool_]:
    return np.ones(len(evidence.count), np.bool_)
