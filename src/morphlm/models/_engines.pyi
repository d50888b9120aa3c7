from collections.abc import Callable, Iterable
from typing import Any

from morphlm.models._backoff import Table
from morphlm.models._core import CoreModel
from morphlm.models.backend import Backend
from morphlm.models.kenlm_backend import KenlmBackend

def is_surely_clean(text: bytes) -> bool:
    """True only if `morphlm.text.cleaning.clean` would change nothing."""

def cleaned(texts: Iterable[str | bytes], prepare: Callable[[str | bytes], bytes]) -> list[bytes]:
    """The bytes of each text that is surely clean, and what `prepare` makes of the others."""

class Engine:
    """Answers `Calls` by asking any backend. The subclasses give the same answers with no Python frame."""

    def __init__(self, backend: Backend) -> None: ...

class NeuralEngine(Engine):
    def __init__(self, backend: Backend, core: CoreModel) -> None: ...

class TableEngine(Engine):
    def __init__(self, backend: Backend, table: Table) -> None: ...

class KenlmEngine(Engine):
    def __init__(self, backend: KenlmBackend, kenlm: Any, model: Any) -> None: ...
