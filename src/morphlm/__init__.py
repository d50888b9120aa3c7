"""A fast neural n-gram language model for languages with many word forms.

The names in `__all__` are the stable interface. Each is imported when first used, so that the command line starts
quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from morphlm.client.pull import pull as pull
    from morphlm.errors import MorphlmError as MorphlmError
    from morphlm.evaluation.comparison.compare import compare as compare
    from morphlm.filtering.selection import filter_text as filter_text
    from morphlm.integrations.plugins import build_plugin as build_plugin
    from morphlm.models.kenlm_api import ARPALoadComplain as ARPALoadComplain
    from morphlm.models.kenlm_api import Config as Config
    from morphlm.models.kenlm_api import FullScoreReturn as FullScoreReturn
    from morphlm.models.kenlm_api import LoadMethod as LoadMethod
    from morphlm.models.kenlm_api import State as State
    from morphlm.models.model import LanguageModel as LanguageModel
    from morphlm.models.model import Model as Model
    from morphlm.models.model import load as load
    from morphlm.models.perplexity import Evaluation as Evaluation
    from morphlm.models.prefixes.pieces import PieceModel as PieceModel
    from morphlm.models.preparing import tokenize as tokenize
    from morphlm.shipping.exporting.export import export as export
    from morphlm.shipping.shrinking.shrink import shrink as shrink
    from morphlm.training.adapting.adapt import adapt as adapt
    from morphlm.training.mixing import mix as mix
    from morphlm.training.ngrams.train_kn import train_kn as train_kn
    from morphlm.training.train import train as train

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

__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
