"""The driver of a cluster. In a round, each worker learns some of its shard, and merges a part of the changes."""

import logging
from typing import Any

import numpy as np
import ray
from numpy.typing import NDArray
from ray.exceptions import RayError

from morphlm.errors import MorphlmError
from morphlm.training.cluster.changes import Changes, apply, size_of
from morphlm.training.cluster.connection import Connection
from morphlm.training.cluster.replica import Replica, Round
from morphlm.training.cluster.shards import locate, shard_of, without_text
from morphlm.training.network.network import Network

log = logging.getLogger(__name__)

_ROUNDS_AN_EPOCH = 128  # with half as many, twice as much perplexity is lost
_MOST_A_ROUND = 1_000_000  # tokens of one worker
_RESTARTS = 20  # of each worker
_ATTEMPTS = 5  # at one round


class Cluster:
    """The `Workers` of trainer.py. Its network has the agreed weights, from which a restarted worker gets them back."""

    def __init__(self, network: Network, connection: Connection) -> None:
        workers = connection.workers
        self._network, self._connection, self.count = network, connection, workers
        each = min(max(len(network.tokens) // (_ROUNDS_AN_EPOCH * workers), 2 * network.recipe.batch), _MOST_A_ROUND)
        self.tokens_a_call = each * workers
        options = {"num_cpus": connection.cores, "max_restarts": _RESTARTS, "max_task_retries": -1}
        remote: Any = ray.remote(Replica).options(scheduling_strategy="SPREAD", **options)
        self._bare = ray.put(without_text(network))
        self._shards = [ray.put(shard_of(network, worker, workers)) for worker in range(workers)]
        self._replicas = [remote.remote() for _ in range(workers)]
        self._number, self._decay = 0, 0.0
        self._merged: list[Any] = []  # the last round's changes, in the object store
        self._unapplied: list[Changes] = []  # the same, if the network lacks them yet

    def learn(self, places: NDArray[np.uint32], seeds: NDArray[np.int64], rate_scale: float) -> None:
        for attempt in range(_ATTEMPTS):
            try:
                if attempt or not self._number:
                    self._restore()
                if self._run_round(places, seeds, rate_scale):
                    return
                reason = "a worker was restarted"
            except RayError as error:
                reason = _first_line(getattr(error, "cause", error))
            if attempt + 1 < _ATTEMPTS:
                log.warning(f"round {self._number + 1} is repeated: {reason}")
        raise MorphlmError(f"the cluster failed {_ATTEMPTS} times in a row: {reason}")

    def synchronise(self, decay: float) -> None:
        self._apply_changes()
        self._decay = decay
        for weight in self._network.weights.values():
            weight.shrink(decay)

    def close(self) -> None:
        for replica in self._replicas:
            ray.kill(replica)

    def _restore(self) -> None:
        self._apply_changes()
        self._merged, self._decay, weights = [], 0, ray.put(self._network.weights)
        pairs, threads = zip(self._replicas, self._shards, strict=True), self._connection.threads
        ray.get([one.restore.remote(self._number, self._bare, shard, weights, threads) for one, shard in pairs])

    def _run_round(self, places: NDArray[np.uint32], seeds: NDArray[np.int64], rate_scale: float) -> bool:
        """False if a worker has lost its weights."""
        workers, (owners, within) = self.count, locate(places, self.count)
        this = Round(self._number, self._decay, rate_scale, workers)
        calls = (replica.learn.options(num_returns=workers + 1) for replica in self._replicas)
        results = [call.remote(this, within[owners == n], seeds[n], *self._merged) for n, call in enumerate(calls)]
        *by_part, token_losses = zip(*results, strict=True)
        mergers = (replica.merge.options(num_returns=2) for replica in self._replicas)
        totals, sizes = zip(*(call.remote(*parts) for call, parts in zip(mergers, by_part, strict=True)), strict=True)
        self._apply_changes()  # while the workers learn
        found, changes, sent = ray.get(list(token_losses)), ray.get(list(totals)), sum(ray.get(list(sizes)))
        if not all(changes):
            return False
        if self._network.token_losses is not None:
            for worker, values in enumerate(found):
                self._network.token_losses[places[owners == worker]] = values
        self._connection.bytes_sent += sent + (workers + 1) * sum(map(size_of, changes)) + 5 * len(places)
        self._number, self._decay, self._merged, self._unapplied = self._number + 1, 0, list(totals), changes
        return True

    def _apply_changes(self) -> None:
        while self._unapplied:
            for name, change in self._unapplied.pop().items():
                apply(change, self._network.weights[name])


def _first_line(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0]
