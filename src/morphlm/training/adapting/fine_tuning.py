"""Teaches a grown model a text: first the frequencies, then the network, the counts, and the odds of unseen words."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Sections, sections_of, weight_sections
from morphlm.progress import Progress
from morphlm.text.corpus import Corpus
from morphlm.training.adapting.network import ContinuedNetwork
from morphlm.training.adapting.recipe import recipe_for, rehearsed_tokens
from morphlm.training.adapting.rehearsal import draw_text
from morphlm.training.adapting.short_text_counts import counted_with_old_text
from morphlm.training.adapting.unigram import share_of_text, with_frequencies
from morphlm.training.adapting.vocabulary import Extended
from morphlm.training.counts.table import CountsTable, fit_counts
from morphlm.training.recipe import Recipe
from morphlm.training.sgd.checkpoint import Run
from morphlm.training.sgd.early_stopping import fit
from morphlm.training.sgd.threads import Threads
from morphlm.training.sgd.trainer import Trainer
from morphlm.training.stored.ngrams import Ngrams
from morphlm.training.stored.tables import Stored
from morphlm.training.unseen.odds import odds_weights
from morphlm.training.unseen.open_vocabulary import opening_sections
from morphlm.training.validation import Validation

_EPOCHS_UNWATCHED = 4
_FAVOUR_NEW = 0.3  # a power under 1: the new counts were weighed on text of their kind, and the old were not


@dataclass(frozen=True)
class Learnt:
    sections: Sections  # of a closed model
    corpus: Corpus
    held: Sequence[str]
    epochs: int
    share: float  # the new text's, of the unigram distribution
    counts: CountsTable | None  # the new text's own


@dataclass(frozen=True)
class Learner:
    """Each way of learning starts from the stored model. A corpus has the words of `extended`."""

    stored: Stored
    extended: Extended
    listed: NDArray[np.bool_]
    whole: Corpus
    epochs: int | None
    threads: int
    seed: int
    scratch: Path
    progress: Progress

    def list_only(self) -> Learnt:
        start = with_frequencies(self.extended, self.whole.counts, self.listed, 0)
        return self._finished(start, Learnt(sections_of(start.tables), self.whole, [], 0, 0, None))

    def watched(self, corpus: Corpus, held: Sequence[str]) -> Learnt:
        """Stops by the sentences `held`, and weighs the counts on them if the model has counts."""
        known, found = self._known(corpus), corpus.numbered(held)
        share = share_of_text(self.extended, corpus.counts, found[(found >= 0) & known[found]])
        start, network, trainer = self._set_up(corpus, share)
        run = Run(identity="")
        fit(network, trainer, self._validation(corpus, held), run, start.tables.metadata, None, self.progress)
        del network, trainer
        counts = fit_counts(self._open(run.best), corpus, held, self.progress, known) if self.stored.ngrams else None
        return self._finished(
            start, Learnt(run.best, corpus, held, int(np.argmin(run.perplexities)) + 1, share, counts)
        )

    def unwatched(self, trial: Learnt | None = None) -> Learnt:
        """The whole text, in the way that a `trial` on most of it found best."""
        epochs = trial.epochs if trial else self.epochs or _EPOCHS_UNWATCHED
        share = trial.share if trial else share_of_text(self.extended, self.whole.counts, self.whole.tokens[:0])
        start, network, trainer = self._set_up(self.whole, share)
        for epoch in range(1, epochs + 1):
            weights = trainer.run_epoch(epoch, partial(self._report, epoch, len(network.tokens)))
        sections, counts = sections_of(network.tables(weights, start.tables.metadata)), None
        del network, trainer, weights
        if trial and trial.counts:
            counts = fit_counts(self._open(sections), self.whole, [], self.progress, like=trial.counts)
        few_lines = None if trial else counted_with_old_text(self.whole, self.stored.backend, self.extended)
        return self._finished(start, Learnt(sections, self.whole, [], epochs, share, counts), few_lines)

    def perplexity(self, learnt: Learnt, sentences: Sequence[str]) -> float:
        return self._validation(learnt.corpus, sentences).perplexity(learnt.sections)

    def opening(self, learnt: Learnt, trial: Learnt | None) -> Sections:
        """What makes the model open again. The odds of an unseen word change only if held-out text vouches for it."""
        earlier, corpus = self.stored.backend, learnt.corpus if learnt.held else None
        sections = opening_sections(self._open(learnt.sections), corpus, learnt.held, earlier, self.progress)
        if trial:
            sections |= weight_sections(odds_weights(self._open(trial.sections), trial.corpus, trial.held, earlier))
        return sections

    def _set_up(self, corpus: Corpus, share: float) -> tuple[Extended, ContinuedNetwork, Trainer]:
        start = with_frequencies(self.extended, corpus.counts, self.listed, share)
        network = ContinuedNetwork(start, corpus, self._recipe, self._drawn, self._rehearsed)
        return start, network, Trainer(network, Threads(network, self.threads), self.seed)

    def _finished(self, start: Extended, learnt: Learnt, few_lines: Ngrams | None = None) -> Learnt:
        """With its unigrams, and with the counts of both texts, each trusted as far as a history is typical of it."""
        sections = learnt.sections | {"unigrams": np.log10(start.unigram).astype(np.float32)}
        metadata = self.stored.tables.metadata
        ngrams = None
        if self.stored.ngrams:
            ngrams = self.stored.ngrams.renumbered(self.extended.numbers)
            is_old = np.minimum((1 - learnt.share) * np.append(self.extended.unigram / start.unigram, 1), 1)
            if learnt.share:
                ngrams = ngrams.weakened(is_old)
            if learnt.counts:
                new = Ngrams.of(learnt.counts.section, len(is_old))
                ngrams = ngrams.under(new.weakened((1 - is_old) ** _FAVOUR_NEW))
        if few_lines:
            ngrams = ngrams.under(few_lines) if ngrams else few_lines
        if ngrams:
            table = ngrams.table()
            sections["ngrams"], metadata = table.section, metadata | {"ngrams": table.ngrams}
        return replace(learnt, sections=sections | {"metadata": json.dumps(metadata).encode()})

    def _known(self, corpus: Corpus) -> NDArray[np.bool_]:
        """The words that either text has. Only those are validated, as in training."""
        return np.asarray(self.extended.tables.counts + corpus.counts > 0)

    def _validation(self, corpus: Corpus, sentences: Sequence[str]) -> Validation:
        each_once = np.flatnonzero(self._known(corpus)).astype(np.int32)
        return Validation(sentences, Corpus(corpus.words, each_once), self.scratch)

    def _open(self, sections: Sections) -> ClblBackend:
        return self._validation(self.whole, []).open(sections)

    def _report(self, epoch: int, tokens: int, done: int) -> None:
        self.progress(f"epoch {epoch}", done / tokens, "")

    @cached_property
    def _recipe(self) -> Recipe:
        recipe = recipe_for(self.stored.tables, len(self.whole.tokens))
        return replace(recipe, epochs=self.epochs or recipe.epochs)

    @cached_property
    def _rehearsed(self) -> int:
        return rehearsed_tokens(self.stored.tables, len(self.whole.tokens))

    @cached_property
    def _drawn(self) -> NDArray[np.int32]:
        self.progress("drawing text to rehearse", 0, "")
        text = draw_text(self.stored.tables, self._recipe.epochs * self._rehearsed, np.random.default_rng(self.seed))
        return self.extended.numbers.astype(np.int32)[text]
