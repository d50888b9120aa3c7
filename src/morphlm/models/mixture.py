"""A mixture, which src/core/engine/mixture.h scores, and the backend for each kind of model that the engine has."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from morphlm.engine import _loading
from morphlm.engine._callbacks import called_by
from morphlm.engine._language_model import LanguageModel
from morphlm.models.backend import Backend, CoreBackend, TokenScores
from morphlm.models.backoff import ArpaBackend
from morphlm.models.clbl import ClblBackend
from morphlm.models.host import Host
from morphlm.text.settings import TextSettings


def backend_for(model: LanguageModel, name: str) -> Backend:
    kind = model.facts()[0]
    if kind == "neural":
        return ClblBackend(model, name)
    if kind == "back-off n-gram":
        return ArpaBackend(model)
    if kind == "mixture":
        return MixtureBackend(model)
    return called_by(model) or CoreBackend(model)


def mixture_of(names: Sequence[str], components: Sequence[Backend], weights: Sequence[float]) -> "MixtureBackend":
    return MixtureBackend(Host().mixture(names, [component.language_model for component in components], weights))


def shared_settings(names: Sequence[str], backends: Sequence[Backend]) -> TextSettings:
    """The text settings under which models see the same tokens. Raises ModelError if there are none."""
    return TextSettings.from_stored(Host().shared_text(names, [backend.language_model for backend in backends]))


def respelt(model: Backend, shared: TextSettings) -> Backend:
    """The model for text that the `shared` settings have prepared."""
    return backend_for(Host().respelt(model.language_model, shared.as_json()), "the model")


class MixtureBackend(CoreBackend):
    def __init__(self, language_model: LanguageModel) -> None:
        super().__init__(language_model)
        self.names, self._models, weights = zip(*_loading.components_of(language_model), strict=True)
        self.weights = np.array(weights)
        self.is_in_core = not any(called_by(part) for part, _, _ in _loading.parts_of(language_model))

    @cached_property
    def components(self) -> list[Backend]:
        return list(map(backend_for, self._models, self.names))

    def one_version(self) -> Backend:
        if self.is_in_core:
            return self
        held = mixture_of(self.names, [component.one_version() for component in self.components], self.weights.tolist())
        held.settings = self.settings
        return held

    def by_component(self, sentences: Sequence[bytes]) -> TokenScores:
        """`score_sentences` before the weights: `log10` has a row per component."""
        log10, oov, ends = _loading.by_component(self.language_model, sentences)
        return TokenScores(log10.reshape(len(self.names), -1), oov, ends)

    def info(self) -> dict[str, Any]:
        sizes = {"order": self.order, "vocabulary_size": len(self.vocabulary), "open_vocabulary": self.is_open}
        weights = dict(zip(self.names, self.weights.tolist(), strict=True))
        return {"kind": "mixture", **sizes, "text": self.settings.summary(), "weights": weights}


def flattened(model: Backend) -> list[tuple[Backend, float]]:
    """The models in `model` that are not mixtures, with their shares. One that is listed twice comes twice, as that
    counts in the spelling of unseen words; but none more often than one .mix file can list it.
    """
    if not isinstance(model, MixtureBackend):
        return [(model, 1.0)]
    parts = []
    for part, share, times in _loading.parts_of(model.language_model):
        copies = int(min(times, _loading.MAX_COMPONENTS))
        parts += [(backend_for(part, "a component"), share / copies)] * copies
    return parts
