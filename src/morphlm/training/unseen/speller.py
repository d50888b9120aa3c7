"""A vocabulary's speller. src/core/neural/unseen/speller_estimate.h estimates it, once the alphabet is chosen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphlm.models import _core
from morphlm.models.clbl_file import SPELLER_NODE
from morphlm.text.sentences import encode

_MOST_LETTERS = 60_000


@dataclass(frozen=True)
class Automaton:
    nodes: NDArray[np.void]
    alphabet: NDArray[np.uint32]  # as src/core/neural/unseen/speller.h has it
    endings: int


def estimate_speller(words: Sequence[str]) -> Automaton:
    counts = Counter("".join(word for word in words if len(word) <= _core.LONGEST_SPELT) or "a")
    letters = sorted(letter for letter, _ in counts.most_common(_MOST_LETTERS))
    alphabet = np.array([2 * ord(letter) for letter in letters], np.uint32)
    nodes, endings = _core.speller_nodes(sorted(map(encode, words)), alphabet)
    return Automaton(nodes.view(SPELLER_NODE), alphabet, endings)
