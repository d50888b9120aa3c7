"""Deals a text out in short pieces, so that every worker sees all of its topics and languages."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.models._core import MAX_ORDER
from morphlm.training.network.network import Network

_PIECE = 512  # tokens. In a shard, each piece follows a copy of the MAX_ORDER before it, for its first histories.

Shard = tuple[NDArray[np.int32], NDArray[np.int32]]  # the arguments of `Network.take_tokens`


def shard_of(network: Network, worker: int, workers: int) -> Shard:
    starts = np.arange(worker * _PIECE, len(network.tokens) + workers * _PIECE, workers * _PIECE)
    places = (starts[:, None] + np.arange(-MAX_ORDER, _PIECE)).ravel()
    pair_at = network.pair_at if network.pairs is None else network.pair_at.take(places, mode="wrap")
    return network.tokens.take(places, mode="wrap"), pair_at


def locate(places: NDArray[np.uint32], workers: int) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    """For places of the whole text: whose each is, and where in that worker's shard."""
    piece, within = np.divmod(places, _PIECE)
    number, owner = np.divmod(piece, workers)
    return owner, (number * (MAX_ORDER + _PIECE) + MAX_ORDER + within).astype(np.uint32)


def without_text(network: Network) -> Network:
    """What all workers share."""
    bare = copy.copy(network)
    del bare.corpus, bare.weights
    bare.take_tokens(network.tokens[:0], network.pair_at[:0])
    return bare
