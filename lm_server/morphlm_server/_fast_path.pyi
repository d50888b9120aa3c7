from collections.abc import Sequence

from morphlm.engine._language_model import LanguageModel

class Answers:
    """One version of a neural model. It keeps the model in memory."""

    def __init__(self, model: LanguageModel, version: str, cores: int) -> None: ...

class FastPath:
    """Answers the usual scoring requests of neural models without the GIL, and keeps the times of all answers."""

    address: int  # of the `FastPathInterface`, valid as long as this object

    def __init__(self, only: str, latency_bounds: Sequence[float]) -> None: ...
    def offer(self, name: str, current: Answers | None, retired: Answers | None) -> None: ...
    def answer(self, method: str, request: bytes) -> bytes | None:
        """None if `service` has to answer."""

    def record_latency(self, method: str, model: str, seconds: float) -> None: ...
    def latencies(self) -> list[tuple[str, str, list[int], float]]:
        """For each method and model: the answers between each two bounds and above all, and their seconds."""

    @property
    def hits(self) -> int: ...
    @property
    def misses(self) -> int: ...
