"""Trains a network on all of a text, and on the way the trials that show how it does on text that it has not seen."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from morphlm.models.clbl_file import Sections, sections_of
from morphlm.progress import Progress
from morphlm.text.corpus import Corpus
from morphlm.text.segmentation import Segmentation
from morphlm.training.cluster.connection import Connection
from morphlm.training.data.held_out import is_phrase_list, is_small, trials_of
from morphlm.training.data.line_index import LineIndex, Mask
from morphlm.training.network.composition import choose_factors
from morphlm.training.network.network import Network, Weights
from morphlm.training.network.output_layer import choose_output_layer
from morphlm.training.recipe import Recipe
from morphlm.training.repeats import without_most_repeats
from morphlm.training.sgd.checkpoint import Checkpoint, Run
from morphlm.training.sgd.early_stopping import described, fit
from morphlm.training.sgd.held_out_pass import learn_held_out
from morphlm.training.sgd.threads import Threads
from morphlm.training.sgd.trainer import Trainer, Workers
from morphlm.training.taught import Outcome, Taught
from morphlm.training.validation import MOST_WITHOUT_CLASSES, Validation

log = logging.getLogger(__name__)

_FEWEST_BATCHES = 24
# The held-out tokens that it takes to justify so many batches again. A little prose has one topic, which its held-out
# lines share and new text will not.
_TOKENS_OF_LIST, _TOKENS_OF_PROSE = 12, 100
_MOST_PLAIN_AGAIN = (
    500_000  # tokens. The plain method classes each rare word by its contexts, so it catches up less well.
)


@dataclass
class Teacher:
    recipe: Recipe
    classes: int | dict[str, str] | None
    morphs: Segmentation | None
    metadata: dict[str, Any]
    seed: int
    threads: int
    cluster: Connection | None
    checkpoint: Checkpoint
    scratch: Path
    progress: Progress
    bytes_sent: int = 0  # within the cluster

    def with_validation(self, lines: LineIndex, held: Sequence[str]) -> Outcome:
        """One run, which stops by the sentences `held`."""
        small = is_small(lines, np.ones(len(lines), np.bool_))
        network = self._network(lines.corpus)
        run = self._watched(network, held)
        taught = Taught(run.best, network.corpus, network.corpus, held, network.token_losses)
        return Outcome([taught], run.best_epoch, small)

    def without_validation(self, lines: LineIndex, learnt: Mask) -> Outcome:
        """The network is to learn the lines `learnt`, of which the others are copies."""
        small = is_small(lines, learnt)
        trials = trials_of(lines, small, self.seed)
        if trials:
            tokens = sum(int(lines.sizes[held & learnt].sum()) for held in trials)
            log.info(f"no validation text was given: {tokens:,} tokens are held out at first, and learnt afterwards")
        else:
            self.checkpoint.refuse_any()
        if small or not trials or (self.recipe.is_plain and len(lines.corpus.tokens) <= _MOST_PLAIN_AGAIN):
            return Outcome(*self._starting_again(lines, learnt, trials), is_small=small or not trials)
        return self._going_on(lines, learnt, trials[0])

    def _starting_again(self, lines: LineIndex, learnt: Mask, held_out: Sequence[Mask]) -> tuple[list[Taught], int]:
        """The first trial finds the number of epochs. Every network has only the words of its own text."""
        trials, epochs = list[Taught](), self._fewest_epochs(int(lines.sizes[learnt].sum()))
        if held_out and is_small(lines, learnt):  # a line or two would favour any number of epochs by chance
            tokens = int(lines.sizes[held_out[0] & learnt].sum())
            times = max(1, tokens / (_TOKENS_OF_LIST if is_phrase_list(lines) else _TOKENS_OF_PROSE))
            self.recipe = replace(self.recipe, epochs=min(int(times * epochs), self.recipe.epochs))
        for held in [*held_out, np.zeros(len(lines), np.bool_)]:
            corpus = lines.take(learnt & ~held)
            network = self._network(corpus.prune(corpus.counts == 0))
            sentences = _to_judge_by(lines, held & learnt, network.corpus)
            counted = lines.take(~held).renumbered(network.corpus.words)
            if sentences and not trials:
                run = self._watched(network, sentences)
                sections, epochs = run.best, run.best_epoch
            else:
                sections = self._unwatched(network, counted, epochs)
            trials.append(Taught(sections, network.corpus, counted, sentences))
        return trials, epochs

    def _going_on(self, lines: LineIndex, learnt: Mask, held: Mask) -> Outcome:
        network = self._network(lines.take(learnt & ~held))
        sentences = _to_judge_by(lines, held & learnt, network.corpus)
        run, words = self._watched(network, sentences, goes_on=True), network.corpus.words
        trial = Taught(run.best, network.corpus, network.corpus, sentences, network.token_losses)

        is_held = np.repeat(held[learnt], lines.sizes[learnt])
        whole = lines.corpus.renumbered(words) if learnt.all() else lines.take(learnt).renumbered(words)
        network.read(whole)
        with self._crew(network) as crew:
            learn_held_out(network, crew, is_held, len(run.perplexities), self.seed, self.progress)
        if learnt.all():
            counted, token_losses = whole, network.token_losses
            if token_losses is not None and trial.token_losses is not None:
                token_losses[~is_held] = trial.token_losses
        else:
            trial = replace(trial, counted=lines.take(~held).renumbered(words), token_losses=None)
            counted, token_losses = lines.corpus.renumbered(words), None
        sections = self._sections(network, network.values, counted, run.best_epoch)
        return Outcome([trial, Taught(sections, whole, counted, (), token_losses)], run.best_epoch, is_small=False)

    def _network(self, corpus: Corpus) -> Network:
        """Takes over the memory of the tokens."""
        corpus, layer = choose_output_layer(corpus, self.classes, self.recipe, self.progress, self.threads)
        factors = choose_factors(corpus.words, self.morphs, self.recipe)
        return Network(corpus, layer, factors, self.recipe, self.seed)

    def _watched(self, network: Network, held: Sequence[str], goes_on: bool = False) -> Run:
        """The run that is measured after each epoch, and that has checkpoints."""
        measured = held[:MOST_WITHOUT_CLASSES] if self.recipe.noise_samples else held
        validation = Validation(measured, network.corpus, self.scratch)
        fewest = self._fewest_epochs(len(network.tokens))
        with self._crew(network) as crew:
            trainer = Trainer(network, crew, self.seed, goes_on)
            run = self.checkpoint.start_run(network, trainer, f"{self.metadata} {held}")
            fit(network, trainer, validation, run, self.metadata, self.checkpoint.path, self.progress, fewest)
        return run

    def _fewest_epochs(self, tokens: int) -> int:
        """In an epoch of a few batches, the steps are still so small that it would seem to gain nothing."""
        return min(math.ceil(_FEWEST_BATCHES * self.recipe.batch / tokens), self.recipe.epochs)

    def _unwatched(self, network: Network, counted: Corpus, epochs: int) -> Sections:
        """Only for texts that are too short for a cluster to save time."""

        def report(epochs_done: int, tokens: int) -> None:
            self.progress("training again", (epochs_done + tokens / len(network.tokens)) / epochs, "")

        trainer = Trainer(network, Threads(network, self.threads), self.seed)
        for epoch in range(1, epochs + 1):
            weights = trainer.run_epoch(epoch, partial(report, epoch - 1), last=epochs)
        return self._sections(network, weights, counted, epochs)

    def _sections(self, network: Network, weights: Weights, counted: Corpus, epochs: int) -> Sections:
        tables = network.tables(weights, described(self.metadata, self.recipe, epochs))
        return sections_of(replace(tables, counts=counted.counts, unknown_tokens=counted.counts[counted.unknown]))

    @contextmanager
    def _crew(self, network: Network) -> Iterator[Workers]:
        if self.cluster is None:
            yield Threads(network, self.threads)
            return
        with self.cluster.crew(network) as crew:
            yield crew
            self.bytes_sent += crew.bytes_sent


def _to_judge_by(lines: LineIndex, held: Mask, rest: Corpus) -> list[str]:
    sentences = lines.sentences(held)
    return without_most_repeats(rest, sentences) or sentences
