"""The last pass of a run that held text out: it learns that text, at a fraction of the cost of starting again."""

import numpy as np

from morphlm.memory_limit import one_blas_thread
from morphlm.training.data.line_index import Mask
from morphlm.training.network.network import Network
from morphlm.training.sgd.trainer import Workers
from morphlm.training.workspace import Workspace

_STAGE = "learning the held-out text"
# These make held-out Czech lines about as likely as in a run that has them from the start.
_FEWEST_VISITS, _MOST_VISITS = 3, 6  # of each held-out token
_MOST_SCALE, _SCALE_AFTER_COOL_DOWN = 2, 0.75  # summed over those visits
_OTHERS = 4  # tokens for each visit, so that the network does not drift toward the held-out topics
_DECAY = 4  # times the usual, since those others have been learnt enough
_STRETCHES, _FEWEST_CALLS = 6, 3


def learn_held_out(network: Network, workers: Workers, is_held: Mask, epochs: int, workspace: Workspace) -> None:
    """`is_held` marks the tokens that have missed so many `epochs`. The steps fade to nothing."""
    rng, held = np.random.default_rng([workspace.seed, 0]), np.flatnonzero(is_held)
    visits = min(max(epochs, _FEWEST_VISITS), _MOST_VISITS)
    first_scale = (_SCALE_AFTER_COOL_DOWN if network.recipe.cool_down else min(epochs, _MOST_SCALE)) / visits
    others = rng.choice(len(is_held), min(_OTHERS * visits * len(held), len(is_held)), replace=False)
    places = np.concatenate([np.tile(held, visits), others[~is_held[others]]]).astype(np.uint32)
    rng.shuffle(places)
    done = 0
    with one_blas_thread():
        for stretch in np.array_split(places, _STRETCHES):
            for piece in np.array_split(stretch, max(_FEWEST_CALLS, round(len(stretch) / workers.tokens_a_call))):
                rate_scale = first_scale * (1 - (done + len(piece) / 2) / len(places))
                workers.learn(piece, rng.integers(1 << 63, size=workers.count), rate_scale)
                done += len(piece)
                workspace.progress(_STAGE, done / len(places), "")
            workers.synchronise(_DECAY * rate_scale * len(stretch) / len(is_held))
