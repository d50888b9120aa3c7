"""A fast neural n-gram language model for languages with many word forms.

The names in `__all__` are the stable interface. `__init__.pyi` lists them, and each is imported when first used, so
that the command line starts quickly.
"""

from importlib import import_module
from typing import Any

import lazy_loader

_import_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    return _import_name(name)
