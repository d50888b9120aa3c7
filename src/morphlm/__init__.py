"""A fast neural n-gram language model for languages with many word forms.

The names in `__all__` are the stable interface. Each is imported when first used, so that the command line starts
quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from morphlm.client.pull import pull
    from morphlm.errors import MorphlmError
    from morphlm.evaluation.comparison.compare import compare
    from morphlm.filtering.selection import filter_text
    from morphlm.integrations.plugins import build_plugin
    from morphlm.models.kenlm_api import ARPALoadComplain, Config, FullScoreReturn, LoadMethod, State
    from morphlm.models.model import LanguageModel, Model, load
    from morphlm.models.perplexity import Evaluation
    from morphlm.models.prefixes.pieces import PieceModel
    from morphlm.models.preparing import tokenize
    from morphlm.shipping.exporting.export import export
    from morphlm.shipping.shrinking.shrink import shrink
    from morphlm.training.adapting.adapt import adapt
    from morphlm.training.mixing import mix
    from morphlm.training.ngrams.train_kn import train_kn
    from morphlm.training.train import train

_HOMES = {
    "errors": ["MorphlmError"],
    "integrations.plugins": ["build_plugin"],
    "filtering.selection": ["filter_text"],
    "evaluation.comparison.compare": ["compare"],
    "models.perplexity": ["Evaluation"],
    "models.kenlm_api": ["ARPALoadComplain", "Config", "FullScoreReturn", "LoadMethod", "State"],
    "models.model": ["LanguageModel", "Model", "load"],
    "shipping.exporting.export": ["export"],
    "shipping.shrinking.shrink": ["shrink"],
    "models.prefixes.pieces": ["PieceModel"],
    "models.preparing": ["tokenize"],
    "training.adapting.adapt": ["adapt"],
    "training.train": ["train"],
    "training.ngrams.train_kn": ["train_kn"],
    "training.mixing": ["mix"],
    "client.pull": ["pull"],
}

__all__ = [
    "ARPALoadComplain",
    "Config",
    "Evaluation",
    "FullScoreReturn",
    "LanguageModel",
    "LoadMethod",
    "Model",
    "MorphlmError",
    "PieceModel",
    "State",
    "adapt",
    "build_plugin",
    "compare",
    "export",
    "filter_text",
    "load",
    "mix",
    "pull",
    "shrink",
    "tokenize",
    "train",
    "train_kn",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    for home, names in _HOMES.items():
        if name in names:
            return globals().setdefault(name, getattr(import_module(f"{__name__}.{home}"), name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
