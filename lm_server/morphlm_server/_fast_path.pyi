from collections.abc import Sequence

from morphlm_server.snapshot import Snapshot

class FastPath:
    """Answers the usual scoring requests without the GIL. lm_server/fast_path/fast_path.h has the contracts."""

    address: int  # of the `FastPathInterface`, valid as long as this object

    def __init__(self, cores: int, max_batch: int, latency_bounds: Sequence[float]) -> None: ...
    def offer(self, current: Snapshot, retired: Snapshot) -> None: ...
    def answer(self, method: str, request: bytes) -> bytes | None:
        """None if `service` has to answer."""

    def record_latency(self, method: str, model: str, seconds: float) -> None: ...
    def latencies(self) -> list[tuple[str, str, list[int], float]]:
        """For each method and model: the answers between each two bounds and above all, and their seconds."""
