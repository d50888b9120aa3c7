"""The stage of `train` that gives each run's network its counts."""

import logging
from dataclasses import replace

from morphlm.memory_limit import one_blas_thread
from morphlm.training.counts.frequent_lines import FEWEST_COPIES, FrequentLines
from morphlm.training.counts.phrase_list import PhraseList
from morphlm.training.counts.table import CountsTable, fit_counts, held_out_text, statistics_of, weighted_table
from morphlm.training.counts.weighting import HeldOut, Objective, Weighting, fitted
from morphlm.training.runs import Run, Runs
from morphlm.training.validation import Validation, perplexity_of_all
from morphlm.training.workspace import Workspace

log = logging.getLogger(__name__)

_LEAST_GAIN = 0.01  # in validation perplexity
_COPIES_ON_PURPOSE = 10  # with fewer, it is for a validation text to say what a repeated line is worth
_STEPS_OF_SMALL = 100
_PRIOR_OF_SMALL = 10.0  # which keeps the weights near Kneser-Ney's, as a few held-out lines would lead them astray


def add_counts(runs: Runs, workspace: Workspace, always: bool) -> Runs:
    """Unchanged if the counts do not pay."""
    tables, phrases = _small_tables(runs, workspace) if runs.is_small else (_pruned_tables(runs, workspace), None)
    counted = replace(runs, each=list(map(_with_table, runs.each, tables)), phrases=phrases)
    if always or phrases or tables[-1].has_frequent_lines or not runs.trials:
        return counted
    if _perplexity(counted, workspace) > (1 - _LEAST_GAIN) * _perplexity(runs, workspace):
        log.info(f"counts would lower validation perplexity by under {_LEAST_GAIN:.0%}, and are left out")
        return runs
    return counted


def _pruned_tables(runs: Runs, workspace: Workspace) -> list[CountsTable]:
    """The first run's is fitted on its held-out text, and any other follows it."""
    copies, tables = _COPIES_ON_PURPOSE if len(runs.each) == 1 else FEWEST_COPIES, list[CountsTable]()
    for run in runs.each:
        model, like = workspace.open(run.sections), tables[0] if tables else None
        tables.append(fit_counts(model, Validation(run.held, run.counted), workspace, like, run.token_losses, copies))
    return tables


def _small_tables(runs: Runs, workspace: Workspace) -> tuple[list[CountsTable], PhraseList | None]:
    """All n-grams of a small text stay, and all its runs are weighted by one set of parameters."""
    weightings, objectives, tokens = list[Weighting](), list[Objective](), 0
    for run in runs.each:
        model = workspace.open(run.sections)
        stats = statistics_of(model, run.counted, workspace)
        weightings.append(Weighting(stats, is_small=True))
        if run.held:
            held_out = HeldOut.of(stats, stats.everything(), *held_out_text(model, Validation(run.held, run.counted)))
            objectives.append(weightings[-1].loss_of(held_out))
            tokens += len(held_out.network)
    phrases = PhraseList.of(runs.final.counted, model.order)  # `model` and `stats` are now those of the final run
    if phrases:
        text = held_out_text(model, Validation(phrases.sentences, runs.final.counted))
        own = replace(HeldOut.of(stats, stats.everything(), *text), times=phrases.times)
        objectives.append(phrases.penalty(weightings[-1].loss_of(own), stats, tokens))
    tables = []
    with one_blas_thread():
        parameters = fitted(weightings[-1].parameters, objectives, _STEPS_OF_SMALL, _PRIOR_OF_SMALL)
        for run, weighting in zip(runs.each, weightings, strict=True):
            weighting.parameters, stats = parameters, weighting.stats
            tables.append(weighted_table(weighting, stats.everything(), FrequentLines(stats, run.counted)))
    return tables, phrases


def _with_table(run: Run, table: CountsTable) -> Run:
    return replace(run, sections=table.added_to(run.sections), token_losses=None, ngrams=table.ngrams)


def _perplexity(runs: Runs, workspace: Workspace) -> float:
    scores = [Validation(run.held, run.counted).scores(workspace.open(run.sections)) for run in runs.trials]
    return perplexity_of_all(scores)
