"""One worker of a cluster: a copy of the weights, a shard of the text, and threads. It knows nothing of Ray."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from morphlm.aligned_memory import aligned_zeros
from morphlm.training.cluster.changes import Changes, apply, change_of, merged, size_of
from morphlm.training.cluster.shards import Shard
from morphlm.training.network.network import Network
from morphlm.training.network.weights import Weight
from morphlm.training.sgd.threads import Threads

_WARM_UP = 25  # batches over which a new worker's steps grow, since a round has one `rate_scale` and may be long


@dataclass(frozen=True)
class Round:
    number: int
    decay: float  # applied after the last round's changes, and before this one's steps
    rate_scale: float
    parts: int  # into which the changes are cut


class Replica:
    """It starts empty, and so does one that is restarted."""

    _next: int | None = None  # the round that it has the weights for
    _batches = 0

    def restore(self, number: int, bare: Network, shard: Shard, weights: dict[str, Weight], threads: int) -> None:
        """Takes the weights that round `number` starts from."""
        self._network = bare
        self._network.take_tokens(*shard)
        self._network.weights = {name: _copy_of(weight) for name, weight in weights.items()}
        self._agreed = {name: _copy_of(weight) for name, weight in weights.items()}
        self._threads, self._next = Threads(self._network, threads), number

    def learn(self, this: Round, places: NDArray[np.uint32], seed: int, *earlier: Changes) -> list[Any]:
        """Applies the merged changes of the `earlier` round, and learns the tokens at these places.

        Returns its own changes in parts, and then the tokens' losses. All are None if it lacks the weights.
        """
        if self._next != this.number:
            return [None] * (this.parts + 1)
        self._next, own = None, self._network.weights
        for name, agreed in self._agreed.items():
            for part in earlier:
                apply(part[name], agreed)
            agreed.shrink(this.decay)
            own[name].values[:] = agreed.values
            if agreed.momentum is None:
                own[name].squares[:] = agreed.squares
        self._take_steps(places, np.random.default_rng(seed), this.rate_scale)
        self._next, token_losses = this.number + 1, self._network.token_losses
        parts = [
            {name: change_of(own[name], agreed, part, this.parts) for name, agreed in self._agreed.items()}
            for part in range(this.parts)
        ]
        return [*parts, None if token_losses is None else token_losses[places]]

    def merge(self, *parts: Changes) -> tuple[Changes | None, int]:
        """The same part from each worker, as one; and their bytes."""
        if not all(parts):
            return None, 0
        return {name: merged([part[name] for part in parts]) for name in parts[0]}, sum(map(size_of, parts))

    def _take_steps(self, places: NDArray[np.uint32], rng: np.random.Generator, rate_scale: float) -> None:
        threads, recipe = self._threads, self._network.recipe
        with threadpool_limits(1, "blas"):
            for piece in np.array_split(places, max(1, round(len(places) / threads.tokens_a_call))):
                self._batches += -(-len(piece) // recipe.batch)
                warm_up = self._batches / _WARM_UP
                threads.learn(piece, rng.integers(1 << 63, size=threads.count), min(rate_scale, warm_up))
            threads.synchronise(0)


def _copy_of(weight: Weight) -> Weight:
    """Ray's own arrays cannot be written."""
    values = aligned_zeros(weight.values.size, 1, weight.values.dtype).reshape(weight.values.shape)
    values[:] = weight.values
    momentum = None if weight.momentum is None else weight.momentum.copy()
    return replace(weight, values=values, squares=weight.squares.copy(), momentum=momentum)
