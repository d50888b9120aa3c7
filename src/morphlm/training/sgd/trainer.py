"""One epoch: its order, the size of its steps, and the weights that it gives."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import saxpy

from morphlm.blocks import blocks
from morphlm.memory_limit import one_blas_thread
from morphlm.models.clbl_file import Floats
from morphlm.progress import Progress
from morphlm.training.network.network import Network, Weights

# An epoch is cut into stretches. After each, the weights decay and go into the average, and a checkpoint can be taken.
_FEWEST_STRETCHES, _MOST_STRETCHES = 6, 16
_TOKENS_A_STRETCH = 400_000
_MOST_FOR_BLAS = 1 << 28  # numbers in a call, as its sizes have 32 bits


class Workers(Protocol):
    """Those who take the steps: `Threads`, or a `Cluster` of machines."""

    count: int
    tokens_a_call: int

    def learn(self, places: NDArray[np.uint32], seeds: NDArray[np.int64], rate_scale: float) -> None:
        """With a seed for each worker, and steps that are `rate_scale` times the recipe's."""

    def synchronise(self, decay: float) -> None:
        """Brings the network's weights up to date, and applies this share of an epoch's decay."""


class Trainer:
    def __init__(self, network: Network, workers: Workers, seed: int, goes_on: bool = False) -> None:
        """With `goes_on`, the network will be trained further after the run."""
        self.network, self._workers, self._seed = network, workers, seed
        self.stretches = min(max(len(network.tokens) // _TOKENS_A_STRETCH, _FEWEST_STRETCHES), _MOST_STRETCHES)
        self._average = {name: np.zeros_like(v) for name, v in network.values.items() if network.recipe.averaged}
        # Plain steps learn a text by heart so quickly that the epoch after the best is no place to go on from.
        rewinds = goes_on and network.recipe.is_plain
        self._best = {name: np.zeros_like(v) for name, v in network.values.items() if rewinds}

    def state(self, within_epoch: bool) -> Weights:
        """The arrays that it takes to go on."""
        average = {f"{name}.average": v for name, v in self._average.items() if within_epoch}
        return self.network.state() | average | {f"{name}.best": v for name, v in self._best.items()}

    def note_best(self) -> None:
        """The epoch that has just ended is the best so far."""
        for name, values in self._best.items():
            values[:] = self.network.values[name]

    def finish(self) -> None:
        """After the last epoch, gives the network the weights that are best to go on from."""
        for name, values in (self._best or self._average).items():
            self.network.values[name][:] = values

    def run_epochs(self, epochs: int, stage: str, progress: Progress) -> Weights:
        """A whole run, with no validation."""

        def report(tokens: int) -> None:
            progress(stage, (epoch - 1 + tokens / len(self.network.tokens)) / epochs, "")

        for epoch in range(1, epochs + 1):
            weights = self.run_epoch(epoch, report, last=epochs)
        return weights

    def run_epoch(
        self,
        epoch: int,
        report: Callable[[int], None],
        skipped: int = 0,
        between: Callable[[int], None] = lambda stretches: None,
        last: int | None = None,
    ) -> Weights:
        """Visit every token once, but for the first `skipped` stretches. Returns the epoch's weights.

        `report` is called with the number of tokens done, and `between` with that of stretches. The run ends with
        the epoch `last`.
        """
        network, workers, recipe, tokens = self.network, self._workers, self.network.recipe, len(self.network.tokens)
        network.start_epoch(epoch)
        rng = np.random.default_rng([self._seed, epoch])
        starts = np.arange(0, tokens, recipe.shuffled_together, dtype=np.uint32)
        offsets = np.arange(recipe.shuffled_together, dtype=np.uint32)
        rng.shuffle(starts)
        stretches = self.stretches
        ages = epoch - 1 + np.arange(1, stretches + 1) / stretches  # so that the first epoch's poor start counts little
        if not skipped:
            for values in self._average.values():
                values.fill(0)
        done = 0
        with one_blas_thread():
            for number, stretch in enumerate(np.array_split(starts, stretches)):
                places: NDArray[np.uint32] = np.add.outer(stretch, offsets).ravel()
                pieces = np.array_split(places[places < tokens], max(1, round(len(places) / workers.tokens_a_call)))
                seeds = rng.integers(1 << 63, size=(len(pieces), workers.count))
                if number < skipped:
                    done += sum(map(len, pieces))
                    continue
                for piece, of_workers in zip(pieces, seeds, strict=True):
                    done += len(piece)
                    warm_up = min(1, ((epoch - 1) * tokens + done) / recipe.batch / max(recipe.warm_up, 1))
                    age = epoch - 1 + (done - len(piece) / 2) / tokens
                    workers.learn(piece, of_workers, warm_up * recipe.rate_scale(age, last))
                    report(done)
                workers.synchronise(recipe.rate_scale(ages[number], last) / stretches)
                for name, total in self._average.items():
                    _add_share(network.values[name].reshape(-1), ages[number] ** 2 / (ages**2).sum(), total.reshape(-1))
                if number + 1 < stretches:
                    between(number + 1)
        return self._average or network.values


def _add_share(values: Floats, share: float, total: Floats) -> None:
    for block in blocks(len(values), _MOST_FOR_BLAS):
        saxpy(values[block], total[block], a=share)
