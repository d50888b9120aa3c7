"""Precision of a lexicon against a dictionary."""

import logging
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphlm.embeddings.fitting import fit
from morphlm.embeddings.lexicon import Dictionary, Lexicon, Retrieval
from morphlm.embeddings.search import Rows
from morphlm.errors import MorphlmError
from morphlm.progress import Progress, silent
from morphlm.text.files import StrPath

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Precision:
    p_at_1: float  # per cent of `words` whose first translation is a listed one
    p_at_5: float
    words: int  # source words that have a vector, and a listed translation that has one
    missing: int  # the dictionary's other source words


def evaluate_lexicon(
    lexicon: Lexicon,
    dictionary: StrPath,
    *,
    retrieval: Retrieval = "csls",
    folds: int | None = None,
    progress: Progress = silent,
) -> Precision:
    """With `folds`, cross-validate: translate each share of the source words by a map fitted anew on the others."""
    listed = Dictionary(dictionary)
    pairs = listed.rows(lexicon.source, lexicon.target)
    words = np.unique(pairs[:, 0])
    if folds is None:
        if seen := np.isin(words, lexicon.seeds[:, 0]).sum():
            log.warning(f"the map was fitted on {seen} of these {len(words)} words. For a fair figure, use --folds 10.")
        right = _right(lexicon, pairs, retrieval, progress)
    elif 2 <= folds <= len(words):
        parts = []
        for fold in range(folds):
            progress("cross-validating", fold / folds, "")
            held_out = np.isin(pairs[:, 0], words[fold::folds])
            refitted = fit(lexicon.source, lexicon.target, lexicon.recipe, pairs[~held_out], True, silent)
            parts.append(_right(refitted, pairs[held_out], retrieval, silent))
        right = np.vstack(parts)
    else:
        raise MorphlmError(f"folds is {folds}, and must be from 2 to the number of words, {len(words)}")
    spellings = {word if (row := lexicon.source.row(word)) is None else row for word, _ in listed.pairs}
    p_at_1, p_at_5 = (100 * float(right[:, :k].any(1).mean()) for k in (1, 5))
    return Precision(p_at_1, p_at_5, len(words), len(spellings) - len(words))


def _right(lexicon: Lexicon, pairs: Rows, retrieval: Retrieval, progress: Progress) -> NDArray[np.bool_]:
    """For each source word of `pairs`, which of its five best translations are listed."""
    words, size = np.unique(pairs[:, 0]), len(lexicon.target.words)
    found, _ = lexicon.search(lexicon.source.matrix[words], 5, retrieval, progress)
    return np.isin(words[:, None] * size + found, pairs[:, 0] * size + pairs[:, 1])
