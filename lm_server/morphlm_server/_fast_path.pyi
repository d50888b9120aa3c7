from collections.abc import Sequence

from morphlm.models._core import CoreModel

class Answers:
    """One version of a neural model. It keeps the model in memory."""

    def __init__(self, model: CoreModel, version: str, changes_text: bool, revision: int, cores: int) -> None: ...

class FastPath:
    """Answers the usual scoring requests of neural models without the GIL, and keeps the times of all answers."""

    def __init__(self, bounds: Sequence[float], only: str) -> None: ...
    def route(self, name: str, current: Answers | None, retired: Answers | None) -> None: ...
    def answer(self, method: str, request: bytes) -> bytes | None:
        """None if `service` has to answer."""

    @property
    def shortcut(self) -> int:
        """The address of a `Shortcut` to `answer`, valid as long as this object."""

    def count(self, method: str, model: str, seconds: float) -> None: ...
    def times(self) -> list[tuple[str, str, list[int], float]]:
        """For each method and model: the answers between each two bounds and above all, and their seconds."""

    @property
    def hits(self) -> int: ...
    @property
    def misses(self) -> int: ...
