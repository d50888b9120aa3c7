"""Deals a text out in short pieces, so that every worker sees all of its topics and languages."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from morphlm.models._core import MAX_ORDER
from morphlm.training.network.network import Network

_PIECE = 512  # tokens. In a shard, each piece follows a copy of the MAX_ORDER before it, for its first histories.

Shard = tuple[NDArray[np.int32], NDArray[np.int32] | None]  # the tokens, and the pair before each


def shard_of(network: Network, worker: int, workers: int) -> Shard:
    starts = np.arange(worker * _PIECE, len(network.tokens) + workers * _PIECE, workers * _PIECE)
    places = (starts[:, None] + np.arange(-MAX_ORDER, _PIECE)).ravel()
    pairs = network.pairs.at.take(places, mode="wrap") if network.pairs else None
    return network.tokens.take(places, mode="wrap"), pairs


def locate(places: NDArray[np.uint32], workers: int) -> tuple[NDArray[Any], NDArray[np.uint32]]:
    """For places of the whole text: whose each is, and where in that worker's shard."""
    piece, within = np.divmod(places, _PIECE)
    number, owner = np.divmod(piece, workers)
    return owner, (number * (MAX_ORDER + _PIECE) + MAX_ORDER + within).astype(np.uint32)


def without_text(network: Network) -> Network:
    """What all workers share."""
    bare = copy.copy(network)
    del bare.corpus, bare.tokens
    bare.pairs = network.pairs and replace(network.pairs, at=network.pairs.at[:0])
    bare.token_losses = None if network.token_losses is None else network.token_losses[:0]
    bare.weights = {}
    return bare


def with_text(bare: Network, shard: Shard) -> Network:
    network = copy.copy(bare)
    network.tokens, at = shard
    if bare.pairs and at is not None:
        network.pairs = replace(bare.pairs, at=at)
    if bare.token_losses is not None:
        network.token_losses = np.zeros(len(network.tokens), np.uint8)
    return network
