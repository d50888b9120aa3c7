"""Trains an extended model on a text: its frequencies, its network, its counts, and its odds of unseen words."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.memory_limit import one_blas_thread
from morphlm.models.clbl_file import Sections, sections_of
from morphlm.text.corpus import Corpus
from morphlm.training.adapting.network import ContinuedNetwork
from morphlm.training.adapting.recipe import recipe_for, rehearsed_tokens
from morphlm.training.adapting.rehearsal import draw_text
from morphlm.training.adapting.short_text_counts import counted_with_old_text
from morphlm.training.adapting.unigram import share_of_text, with_frequencies
from morphlm.training.adapting.vocabulary import Extended
from morphlm.training.counts.table import CountsTable, fit_counts
from morphlm.training.network.network import Weights
from morphlm.training.recipe import Recipe
from morphlm.training.sgd.checkpoint import RunState
from morphlm.training.sgd.early_stopping import train_with_early_stopping
from morphlm.training.sgd.threads import Threads
from morphlm.training.sgd.trainer import Trainer
from morphlm.training.stored.ngrams import Ngrams
from morphlm.training.stored.tables import Stored
from morphlm.training.unseen.odds import odds_weights
from morphlm.training.unseen.open_vocabulary import unseen_word_sections
from morphlm.training.validation import Validation, figures_of
from morphlm.training.workspace import Workspace

_EPOCHS_WITHOUT_VALIDATION = 4
_FAVOUR_NEW = 0.3  # a power under 1: the new counts were weighed on text of their kind, and the old were not


@dataclass(frozen=True)
class Tuned:
    sections: Sections  # of a closed model
    corpus: Corpus
    held: Sequence[str]
    epochs: int
    share: float  # the new text's, of the unigram distribution
    counts: CountsTable | None  # the new text's own


@dataclass(frozen=True)
class FineTuner:
    """Each run starts from the stored model. A corpus has the words of `extended`."""

    stored: Stored
    extended: Extended
    listed: NDArray[np.bool_]
    whole: Corpus
    epochs: int | None
    workspace: Workspace

    def list_only(self) -> Tuned:
        start = with_frequencies(self.extended, self.whole.counts, self.listed, 0)
        return self._finished(start, Tuned(sections_of(start.tables), self.whole, [], 0, 0, None))

    def with_validation(self, corpus: Corpus, held: Sequence[str]) -> Tuned:
        """Stops by the sentences `held`, and weights the counts on them if the model has counts."""
        workspace, known, found = self.workspace, self._known(corpus), corpus.numbered(held)
        share = share_of_text(self.extended, corpus.counts, found[(found >= 0) & known[found]])
        start, state, counts = with_frequencies(self.extended, corpus.counts, self.listed, share), RunState(), None
        trainer, validation = self._trainer(start, corpus), Validation(held, corpus, known)
        train_with_early_stopping(trainer, validation, partial(self._sections, trainer), workspace, state)
        del trainer
        if self.stored.ngrams:
            counts = fit_counts(workspace.open(state.best), corpus, held, workspace, known=known)
        return self._finished(start, Tuned(state.best, corpus, held, state.best_epoch, share, counts))

    def without_validation(self, trial: Tuned | None = None) -> Tuned:
        """The whole text, in the way that a `trial` on most of it found best."""
        workspace, whole = self.workspace, self.whole
        epochs = trial.epochs if trial else self.epochs or _EPOCHS_WITHOUT_VALIDATION
        share = trial.share if trial else share_of_text(self.extended, whole.counts, whole.tokens[:0])
        start, counts = with_frequencies(self.extended, whole.counts, self.listed, share), None
        trainer = self._trainer(start, whole)
        sections = self._sections(trainer, epochs, trainer.run_epochs(epochs, "training", workspace.progress))
        del trainer
        if trial and trial.counts:
            counts = fit_counts(workspace.open(sections), whole, [], workspace, like=trial.counts)
        of_short_text = None if trial else counted_with_old_text(whole, self.stored.backend, self.extended)
        return self._finished(start, Tuned(sections, whole, [], epochs, share, counts), of_short_text)

    def figures(self, tuned: Tuned, held: Sequence[str]) -> dict[str, Any]:
        validation = Validation(held, tuned.corpus, self._known(tuned.corpus))
        return figures_of([(self.workspace.open(tuned.sections), validation)] if held else [])

    def open_vocabulary(self, tuned: Tuned, trial: Tuned | None) -> Sections:
        """What makes the model open again. The odds of an unseen word change only if held-out text vouches for it."""
        model, judged = self.workspace.open(tuned.sections), trial or tuned
        with one_blas_thread():
            corpus = judged.corpus if judged.held else None
            of_judged = self.workspace.open(trial.sections) if trial else model
            odds = odds_weights(of_judged, corpus, judged.held, self.stored.backend)
        return unseen_word_sections(model, odds, self.workspace.progress)

    def _trainer(self, start: Extended, corpus: Corpus) -> Trainer:
        network = ContinuedNetwork(start, corpus, self._recipe, self._drawn, self._rehearsed)
        return Trainer(network, Threads(network, self.workspace.threads), self.workspace.seed)

    def _sections(self, trainer: Trainer, epoch: int, weights: Weights) -> Sections:
        return sections_of(trainer.network.tables(weights, self.stored.tables.metadata))

    def _finished(self, start: Extended, tuned: Tuned, of_short_text: Ngrams | None = None) -> Tuned:
        """With its unigrams, and with the counts of both texts, each trusted as far as a history is typical of it."""
        sections = tuned.sections | {"unigrams": np.log10(start.unigram).astype(np.float32)}
        metadata = self.stored.tables.metadata
        ngrams = None
        if self.stored.ngrams:
            ngrams = self.stored.ngrams.renumbered(self.extended.numbers)
            is_old = np.minimum((1 - tuned.share) * np.append(self.extended.unigram / start.unigram, 1), 1)
            if tuned.share:
                ngrams = ngrams.weakened(is_old)
            if tuned.counts:
                new = Ngrams.of(tuned.counts.section, len(is_old))
                ngrams = ngrams.under(new.weakened((1 - is_old) ** _FAVOUR_NEW))
        if of_short_text:
            ngrams = ngrams.under(of_short_text) if ngrams else of_short_text
        if ngrams:
            table = ngrams.table()
            sections["ngrams"], metadata = table.section, metadata | {"ngrams": table.ngrams}
        return replace(tuned, sections=sections | {"metadata": json.dumps(metadata).encode()})

    def _known(self, corpus: Corpus) -> NDArray[np.bool_]:
        """The words that either text has. Only those are validated, as in training."""
        return np.asarray(self.extended.tables.counts + corpus.counts > 0)

    @cached_property
    def _recipe(self) -> Recipe:
        recipe = recipe_for(self.stored.tables, len(self.whole.tokens))
        return replace(recipe, epochs=self.epochs or recipe.epochs)

    @cached_property
    def _rehearsed(self) -> int:
        return rehearsed_tokens(self.stored.tables, len(self.whole.tokens))

    @cached_property
    def _drawn(self) -> NDArray[np.int32]:
        self.workspace.progress("drawing text to rehearse", 0, "")
        rng = np.random.default_rng(self.workspace.seed)
        text = draw_text(self.stored.tables, self._recipe.epochs * self._rehearsed, rng)
        return self.extended.numbers.astype(np.int32)[text]
