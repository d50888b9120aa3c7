from typing import Any

from morphlm.engine._language_model import LanguageModel

def calling(backend: Any, settings: bytes, only_scores: bool) -> LanguageModel:
    """A model that asks a `Backend`, and keeps it alive. See CallbackModel in src/core/engine/callbacks.h."""

def called_by(binding: LanguageModel) -> Any:
    """The backend that was given to `calling`, or None for a model of the core's own."""
