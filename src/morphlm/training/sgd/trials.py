"""Trains a network on all of a text, and on the way the trials that show how it does on text that it has not seen."""

import logging
import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, replace

import numpy as np

from morphlm.models.clbl_file import Sections, sections_of
from morphlm.text.corpus import Corpus
from morphlm.text.segmentation import Segmentation, find_morphs
from morphlm.training.cluster.connection import Connection
from morphlm.training.data.held_out import is_phrase_list, is_small, trials_of, without_most_repeats
from morphlm.training.data.line_index import LineIndex, Mask
from morphlm.training.data.text import TrainingText
from morphlm.training.network.composition import choose_factors
from morphlm.training.network.network import Network, Weights
from morphlm.training.network.output_layer import choose_output_layer
from morphlm.training.plan import Plan
from morphlm.training.runs import Run, Runs
from morphlm.training.sgd.checkpoint import Checkpoint, RunState
from morphlm.training.sgd.early_stopping import train_with_early_stopping
from morphlm.training.sgd.held_out_pass import learn_held_out
from morphlm.training.sgd.threads import Threads
from morphlm.training.sgd.trainer import Trainer, Workers
from morphlm.training.validation import MOST_WITHOUT_CLASSES, Validation
from morphlm.training.workspace import Workspace

log = logging.getLogger(__name__)

_FEWEST_BATCHES = 24
# The held-out tokens that it takes to justify so many batches again. A little prose has one topic, which its held-out
# lines share and new text will not.
_TOKENS_OF_LIST, _TOKENS_OF_PROSE = 12, 100
_MOST_PLAIN_AGAIN = 500_000  # tokens. The plain method classes rare words by their contexts, so it needs them all.


def train_network(
    text: TrainingText, plan: Plan, workspace: Workspace, checkpoint: Checkpoint, cluster: Connection | None
) -> Runs:
    morphs = text.morphs  # None stands for affixes
    if morphs is None and plan.recipe.morfessor and plan.recipe.morphology != "none":
        workspace.progress("finding morphs", 0, "Morfessor takes minutes")
        morphs = find_morphs(sorted(text.corpus.words), workspace.seed)
    runner = _Runner(text.lines, plan, morphs, workspace, checkpoint, cluster)
    return runner.with_validation(text.usable_valid) if text.usable_valid else runner.without_validation()


@dataclass
class _Runner:
    lines: LineIndex
    plan: Plan
    morphs: Segmentation | None
    workspace: Workspace
    checkpoint: Checkpoint
    cluster: Connection | None

    def with_validation(self, held: Sequence[str]) -> Runs:
        """One run, which stops by the sentences `held`."""
        network = self._network(self.lines.corpus)
        state = self._stop_early(network, held)
        run = Run(state.best, network.corpus, network.corpus, held, network.token_losses)
        return Runs([run], state.best_epoch, is_small(self.lines, self.plan.learnt))

    def without_validation(self) -> Runs:
        lines, small = self.lines, is_small(self.lines, self.plan.learnt)
        trials = trials_of(lines, small, self.workspace.seed)
        if not trials:
            self.checkpoint.refuse_any()
            return self._retrain([], small=True)
        tokens = sum(self._tokens_of(held) for held in trials)
        log.info(f"no validation text was given: {tokens:,} tokens are held out at first, and learnt afterwards")
        if small or (self.plan.recipe.is_plain and len(lines.corpus.tokens) <= _MOST_PLAIN_AGAIN):
            return self._retrain(trials, small)
        return self._continue(trials[0])

    def _retrain(self, held_out: Sequence[Mask], small: bool) -> Runs:
        """A new network for each trial and for the whole text. The first finds the number of epochs."""
        lines, runs = self.lines, list[Run]()
        epochs = self._fewest_epochs(self._tokens_of(self.plan.learnt))
        if held_out and small:  # a line or two would favour any number of epochs by chance
            enough = _TOKENS_OF_LIST if is_phrase_list(lines) else _TOKENS_OF_PROSE
            times = max(1, self._tokens_of(held_out[0]) / enough)
            most = min(int(times * epochs), self.plan.recipe.epochs)
            self.plan = replace(self.plan, recipe=replace(self.plan.recipe, epochs=most))
        for held in [*held_out, np.zeros(len(lines), np.bool_)]:
            corpus = lines.take(self.plan.learnt & ~held)
            network = self._network(corpus.prune(corpus.counts == 0))
            sentences = self._to_judge_by(held, network.corpus)
            counted = lines.take(~held).renumbered(network.corpus.words)
            if sentences and not runs:
                state = self._stop_early(network, sentences)
                sections, epochs = state.best, state.best_epoch
            else:  # on texts that are too short for a cluster to save time
                trainer = Trainer(network, Threads(network, self.workspace.threads), self.workspace.seed)
                weights = trainer.run_epochs(epochs, "training again", self.workspace.progress)
                sections = self._sections(network, weights, counted)
            runs.append(Run(sections, network.corpus, counted, sentences))
        return Runs(runs, epochs, small)

    def _continue(self, held: Mask) -> Runs:
        """One trial, whose network then learns the `held` lines too."""
        lines, learnt = self.lines, self.plan.learnt
        network = self._network(lines.take(learnt & ~held))
        sentences, words = self._to_judge_by(held, network.corpus), network.corpus.words
        state = self._stop_early(network, sentences, goes_on=True)
        trial = Run(state.best, network.corpus, network.corpus, sentences, network.token_losses)

        is_held = np.repeat(held[learnt], lines.sizes[learnt])
        whole = lines.corpus.renumbered(words) if learnt.all() else lines.take(learnt).renumbered(words)
        network.read(whole)
        with self._workers(network) as workers:
            learn_held_out(network, workers, is_held, len(state.perplexities), self.workspace)
        if learnt.all():
            counted, losses = whole, network.token_losses
            if losses is not None and trial.token_losses is not None:
                losses[~is_held] = trial.token_losses
        else:
            trial = replace(trial, counted=lines.take(~held).renumbered(words), token_losses=None)
            counted, losses = lines.corpus.renumbered(words), None
        sections = self._sections(network, network.values, counted)
        return Runs([trial, Run(sections, whole, counted, (), losses)], state.best_epoch, is_small=False)

    def _network(self, corpus: Corpus) -> Network:
        """Takes over the memory of the tokens."""
        workspace, recipe = self.workspace, self.plan.recipe
        corpus, layer = choose_output_layer(corpus, self.plan.classes, recipe, workspace.progress, workspace.threads)
        return Network(corpus, layer, choose_factors(corpus.words, self.morphs, recipe), recipe, workspace.seed)

    def _stop_early(self, network: Network, held: Sequence[str], goes_on: bool = False) -> RunState:
        """The run that is measured after each epoch, and that has checkpoints."""
        validation = Validation(held[:MOST_WITHOUT_CLASSES] if self.plan.recipe.noise_samples else held, network.corpus)
        fewest = self._fewest_epochs(len(network.tokens))
        with self._workers(network) as workers:
            trainer = Trainer(network, workers, self.workspace.seed, goes_on)
            state = self.checkpoint.start_run(trainer, f"{self.plan.metadata} {held}")
            train_with_early_stopping(trainer, validation, self.plan.metadata, self.workspace, state, fewest)
        return state

    def _sections(self, network: Network, weights: Weights, counted: Corpus) -> Sections:
        tables = network.tables(weights, self.plan.metadata)
        return sections_of(replace(tables, counts=counted.counts, unknown_tokens=counted.counts[counted.unknown]))

    def _workers(self, network: Network) -> AbstractContextManager[Workers]:
        if self.cluster:
            from morphlm.training.cluster.rounds import Cluster  # which needs Ray

            return closing(Cluster(network, self.cluster))
        return nullcontext(Threads(network, self.workspace.threads))

    def _fewest_epochs(self, tokens: int) -> int:
        """In an epoch of a few batches, the steps are still so small that it would seem to gain nothing."""
        return min(math.ceil(_FEWEST_BATCHES * self.plan.recipe.batch / tokens), self.plan.recipe.epochs)

    def _tokens_of(self, chosen: Mask) -> int:
        return int(self.lines.sizes[chosen & self.plan.learnt].sum())

    def _to_judge_by(self, held: Mask, rest: Corpus) -> list[str]:
        sentences = self.lines.sentences(held & self.plan.learnt)
        return without_most_repeats(rest, sentences) or sentences
