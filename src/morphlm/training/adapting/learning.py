"""Teaches a grown model a text: first the frequencies, then the network, then the counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from morphlm.models.clbl_file import Sections, sections_of
from morphlm.progress import Progress
from morphlm.text.corpus import Corpus
from morphlm.training.adapting.network import ContinuedNetwork, Rehearser
from morphlm.training.adapting.ngrams import Ngrams
from morphlm.training.adapting.recipe import recipe_for, rehearsed_tokens
from morphlm.training.adapting.rehearsal import draw_text
from morphlm.training.adapting.stored import Stored
from morphlm.training.adapting.unigram import share_of_text, with_frequencies
from morphlm.training.adapting.vocabulary import Grown
from morphlm.training.checkpoint import Run
from morphlm.training.counts.table import fit_counts
from morphlm.training.fitting import fit
from morphlm.training.recipe import Recipe
from morphlm.training.validation import Validation

_EPOCHS_UNWATCHED = 4


@dataclass(frozen=True)
class Learnt:
    sections: Sections  # without counts
    unigram: NDArray[np.float64]
    epochs: int = 0
    share: float = 0  # the new text's, of the unigram distribution
    ngrams: Ngrams | None = None  # the new text's


@dataclass(frozen=True)
class Learner:
    """Each method starts from the stored model. A corpus has the words of `grown`."""

    stored: Stored
    grown: Grown
    listed: NDArray[np.bool_]
    tokens: int  # of the whole new text
    epochs: int | None
    threads: int
    seed: int
    progress: Progress

    def list_only(self) -> Learnt:
        start = with_frequencies(self.grown, np.zeros(len(self.listed), np.int64), self.listed, 0)
        return Learnt(sections_of(start.tables), start.unigram)

    def watched(self, corpus: Corpus, held: Sequence[str], scratch: Path) -> Learnt:
        """Stops by the sentences `held`, and weighs the counts on them if the model has counts."""
        known = self.known(corpus)
        found = corpus.numbered(held)
        share = share_of_text(self.grown, corpus.counts, found[(found >= 0) & known[found]])
        start, network, trainer = self._set_up(corpus, share)
        run, validation = Run(""), self.validation(corpus, held, scratch)
        fit(network, trainer, validation, run, start.tables.metadata, lambda: None, self.progress)
        del network, trainer
        ngrams = None
        if self.stored.ngrams:
            table = fit_counts(validation.open(run.best), corpus, held, self.progress, known)
            ngrams = Ngrams.of(table.section, len(corpus.words) + 1)
        return Learnt(run.best, start.unigram, int(np.argmin(run.perplexities)) + 1, share, ngrams)

    def unwatched(self, corpus: Corpus, trial: Learnt | None = None) -> Learnt:
        """With the epochs, the share and the counts of a `trial` on most of the text, if there was one."""
        epochs = trial.epochs if trial else self.epochs or _EPOCHS_UNWATCHED
        share = trial.share if trial else share_of_text(self.grown, corpus.counts, corpus.tokens[:0])
        start, network, trainer = self._set_up(corpus, share)
        for epoch in range(1, epochs + 1):
            weights = trainer.run_epoch(epoch, partial(self._report, epoch, len(network.tokens)))
        sections = sections_of(network.tables(weights, start.tables.metadata))
        return Learnt(sections, start.unigram, epochs, share, trial.ngrams if trial else None)

    def counts(self, learnt: Learnt) -> Ngrams | None:
        """The stored counts and the new ones, each trusted as far as a history's words are typical of its text."""
        if not self.stored.ngrams:
            return None
        old = np.append(np.minimum(self.grown.unigram / learnt.unigram, 1 / (1 - learnt.share)), 1) * (1 - learnt.share)
        ngrams = self.stored.ngrams.renumbered(self.grown.numbers)
        ngrams = ngrams.weakened(old) if learnt.share else ngrams
        return ngrams.under(learnt.ngrams.weakened(np.maximum(1 - old, 0))) if learnt.ngrams else ngrams

    def known(self, corpus: Corpus) -> NDArray[np.bool_]:
        """The words that either text has. Only those are validated, as in training."""
        return np.asarray(self.grown.tables.counts + corpus.counts > 0)

    def validation(self, corpus: Corpus, held: Sequence[str], scratch: Path) -> Validation:
        return Validation(held, Corpus(corpus.words, np.flatnonzero(self.known(corpus)).astype(np.int32)), scratch)

    def _set_up(self, corpus: Corpus, share: float) -> tuple[Grown, ContinuedNetwork, Rehearser]:
        start = with_frequencies(self.grown, corpus.counts, self.listed, share)
        network = ContinuedNetwork(start, corpus, self._recipe, rehearsed_tokens(self.stored.tables, self.tokens))
        return start, network, Rehearser(network, self._drawn, self.threads, self.seed)

    def _report(self, epoch: int, tokens: int, done: int) -> None:
        self.progress(f"epoch {epoch}", done / tokens, "")

    @cached_property
    def _recipe(self) -> Recipe:
        recipe = recipe_for(self.stored.tables, self.tokens)
        return replace(recipe, epochs=self.epochs or recipe.epochs)

    @cached_property
    def _drawn(self) -> NDArray[np.int32]:
        self.progress("drawing text to rehearse", 0, "")
        wanted = self._recipe.epochs * rehearsed_tokens(self.stored.tables, self.tokens)
        text = draw_text(self.stored.tables, wanted, np.random.default_rng(self.seed))
        return self.grown.numbers.astype(np.int32)[text]
