"""From a closed model to the sections that make it open."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from morphlm.memory_limit import one_blas_thread
from morphlm.models import _core
from morphlm.models.clbl import ClblBackend
from morphlm.models.clbl_file import Floats, Sections, weight_sections
from morphlm.progress import Progress, silent
from morphlm.text.corpus import Corpus
from morphlm.text.sentences import END, UNKNOWN, decode
from morphlm.training.unseen.endings import ending_weights
from morphlm.training.unseen.odds import odds_weights
from morphlm.training.unseen.speller import Automaton, estimate_speller
from morphlm.training.unseen.totals import total_weights

_STAGE = "learning to spell"


def opening_sections(
    model: ClblBackend,
    corpus: Corpus | None,
    held: Sequence[str],
    earlier: ClblBackend | None = None,
    progress: Progress = silent,
) -> Sections:
    """What to add to the sections of `model`, which is closed, and was last trained on `corpus` without `held`.

    `earlier` is the model that it was adapted from. Its odds stand where the texts are too short to change them.
    """
    return opening_with(model, partial(odds_weights, model, corpus, held, earlier), progress)


def opening_with(model: ClblBackend, fit_odds: Callable[[], dict[str, Floats]], progress: Progress) -> Sections:
    speller, weights = _spelling_of(model, progress)
    with one_blas_thread():
        weights |= fit_odds()
    return weight_sections(weights) | {"speller": speller.nodes, "alphabet": speller.alphabet}


def _spelling_of(model: ClblBackend, progress: Progress) -> tuple[Automaton, dict[str, Floats]]:
    """A speller of the model's words, and the weights of its endings. They need no text."""
    progress(_STAGE, 0, "")
    words = [word for word in map(decode, model.vocabulary) if word not in (END, UNKNOWN)]
    speller = estimate_speller(words)
    ln, ending_of = _core.Speller(speller.nodes, speller.alphabet, speller.endings).spell([*model.vocabulary, b""])
    progress(_STAGE, 0.2, "")
    totals = total_weights(speller) - np.bincount(ending_of, np.exp(ln), speller.endings)
    progress(_STAGE, 0.7, "")
    with one_blas_thread():
        return speller, ending_weights(model, ending_of[:-1], totals) | {"ending_totals": np.log(totals)}
