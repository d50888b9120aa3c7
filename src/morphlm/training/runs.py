"""What each stage of `train` hands to the next: trained networks, with the texts that they have and have not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morphlm.models.clbl_file import Sections
from morphlm.text.corpus import Corpus
from morphlm.training.counts.phrase_list import PhraseList


@dataclass(frozen=True)
class Run:
    sections: Sections  # of a closed model
    learnt: Corpus  # what the network was trained on
    counted: Corpus  # the same, with any copies of lines that the network was spared
    held: Sequence[str] = ()  # sentences that it was not trained on
    token_losses: NDArray[np.uint8] | None = None  # of `counted`, if training recorded them
    ngrams: int = 0  # in the sections


@dataclass(frozen=True)
class Runs:
    each: list[Run]  # the last has learnt all of the text
    epochs: int
    is_small: bool
    phrases: PhraseList | None = None  # if the counts were made to keep a list's lines likely

    @property
    def final(self) -> Run:
        return self.each[-1]

    @property
    def trials(self) -> list[Run]:
        """The runs that can be measured. With a validation text, that is the final one."""
        return [run for run in self.each if run.held]
