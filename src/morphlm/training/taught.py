"""A trained network, with the texts that its counts and its odds of unseen words are made from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphlm.models.clbl_file import Sections
from morphlm.text.corpus import Corpus
from morphlm.training.counts.phrase_list import PhraseList


@dataclass(frozen=True)
class Taught:
    sections: Sections  # of a closed model
    learnt: Corpus  # what the network was trained on
    counted: Corpus  # the same, with any copies of lines that the network was spared
    held: Sequence[str] = ()  # sentences that it was not trained on
    token_losses: NDArray[np.uint8] | None = None  # of each token of `counted`, if training noted them
    ngrams: int = 0  # in the sections


@dataclass(frozen=True)
class Outcome:
    runs: list[Taught]  # the last has learnt all of the text
    epochs: int
    is_small: bool
    own: PhraseList | None = None  # if the counts were made to keep a list's lines likely

    @property
    def final(self) -> Taught:
        return self.runs[-1]

    @property
    def trials(self) -> list[Taught]:
        """The runs that can be measured. With a validation text, that is the final one."""
        return [run for run in self.runs if run.held]
