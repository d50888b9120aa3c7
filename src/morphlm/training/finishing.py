"""From trained networks to a whole model: its counts, its odds of unseen words, and its validation figures."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Sections
from morphlm.progress import Progress
from morphlm.training.counts.frequent_lines import FEWEST_COPIES
from morphlm.training.counts.phrase_list import PhraseList
from morphlm.training.counts.small_texts import fit_small_counts
from morphlm.training.counts.table import CountsTable, fit_counts
from morphlm.training.taught import Outcome, Taught
from morphlm.training.unseen.odds import odds_from_trials
from morphlm.training.unseen.open_vocabulary import opening_sections, opening_with
from morphlm.training.validation import Validation, figures_of, opened, perplexity_of_all

log = logging.getLogger(__name__)

_LEAST_GAIN_OF_COUNTS = 0.01  # in validation perplexity
_COPIES_ON_PURPOSE = 10  # with fewer, it is for a validation text to say what a repeated line is worth


@dataclass(frozen=True)
class Finisher:
    scratch: Path
    threads: int
    progress: Progress

    def with_counts(self, outcome: Outcome, always: bool) -> Outcome:
        """Unchanged if the counts do not pay."""
        runs, own = outcome.runs, None
        if outcome.is_small:
            own = PhraseList.of(outcome.final.counted, self._open(outcome.final).order)
            tables = fit_small_counts([self._open(run) for run in runs], runs, own)
        else:
            tables = [self._table(runs[0], None, _COPIES_ON_PURPOSE if len(runs) == 1 else FEWEST_COPIES)]
            tables += [self._table(run, tables[0], FEWEST_COPIES) for run in runs[1:]]
        counted = replace(outcome, runs=list(map(_with_table, runs, tables)), own=own)
        if always or own or tables[-1].has_frequent_lines or not outcome.trials:
            return counted
        if self._perplexity(counted) > (1 - _LEAST_GAIN_OF_COUNTS) * self._perplexity(outcome):
            log.info(f"counts would lower validation perplexity by under {_LEAST_GAIN_OF_COUNTS:.0%}, and are left out")
            return outcome
        return counted

    def opening(self, outcome: Outcome) -> Sections:
        final, model = outcome.final, self._open(outcome.final)
        if len(outcome.runs) == 1 and not outcome.is_small:
            return opening_sections(model, final.learnt, final.held, progress=self.progress)
        trials = ((self._open(run), run.learnt, run.held) for run in outcome.trials)
        return opening_with(model, partial(odds_from_trials, model, final.learnt, trials, outcome.own), self.progress)

    def figures(self, outcome: Outcome, valid: Sequence[str]) -> dict[str, Any]:
        """Of the final model on the sentences `valid`; or with none, of each trial on those that it held out."""
        runs = [replace(outcome.final, held=valid)] if valid else outcome.trials
        figures: dict[str, Any] = figures_of([(run.sections, run.counted, run.held) for run in runs], self.scratch)
        if runs and self._open(runs[0]).shape["self_normalised"]:
            figures["log10_z"] = Validation(runs[0].held, runs[0].counted, self.scratch).log_z(runs[0].sections)
        return figures

    def _perplexity(self, outcome: Outcome) -> float:
        scores = [Validation(run.held, run.counted, self.scratch).scores(self._open(run)) for run in outcome.trials]
        return perplexity_of_all(scores)

    def _table(self, run: Taught, like: CountsTable | None, fewest_copies: int) -> CountsTable:
        return fit_counts(
            self._open(run),
            run.counted,
            run.held,
            self.progress,
            like=like,
            threads=self.threads,
            token_losses=run.token_losses,
            fewest_copies=fewest_copies,
        )

    def _open(self, run: Taught) -> ClblBackend:
        return opened(run.sections, self.scratch)


def _with_table(run: Taught, table: CountsTable) -> Taught:
    metadata = json.loads(bytes(run.sections["metadata"])) | {"ngrams": table.ngrams}
    sections = run.sections | {"ngrams": table.section, "metadata": json.dumps(metadata).encode()}
    return replace(run, sections=sections, token_losses=None, ngrams=table.ngrams)
