"""The vocabularies of several models as one."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from morphlm.models.backend import Backend


class Union:
    def __init__(self, models: Sequence[Backend], vocabularies: Sequence[list[bytes]]) -> None:
        self._vocabularies = vocabularies
        self.words = list(dict.fromkeys(chain.from_iterable(vocabularies)))
        self.numbers = {word: number for number, word in enumerate(self.words)}
        self.places = [np.array([self.numbers[word] for word in words]) for words in vocabularies]
        self._lacking = {
            model: [self.words[number] for number in np.setdiff1d(np.arange(len(self.words)), places).tolist()]
            for model, places in zip(models, self.places, strict=True)
            if model.is_open
        }

    def is_of(self, vocabularies: Sequence[list[bytes]]) -> bool:
        """False once a served model has been replaced."""
        return list(map(id, vocabularies)) == list(map(id, self._vocabularies))

    def lacking(self, model: Backend) -> list[bytes]:
        """The words of the others that an open model has to spell."""
        return self._lacking.get(model, [])
