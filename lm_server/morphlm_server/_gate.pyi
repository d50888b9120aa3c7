from grpc import ServicerContext, StatusCode

class Gate:
    """The token and the limit of calls at once. lm_server/gate/gate.h has the contracts."""

    address: int  # of the `GateInterface`, valid as long as this object
    places: int  # of all lanes together

    def __init__(self, token: str, limit: int) -> None: ...
    def admit(self, call: ServicerContext, method: str, authorization: str) -> None:
        """Raises Refusal. The gate holds no reference to `call`, so the caller keeps one until `release`."""

    def set_waiting(self, call: ServicerContext, for_client: bool) -> None: ...
    def release(self, call: ServicerContext, code: StatusCode) -> None: ...
    def overdue(self, seconds: float) -> list[ServicerContext]:
        """Only for a gate whose calls all came through `admit` here, and none through `address`."""

    def close_to_streams(self) -> None: ...
    def admitted(self) -> list[int]: ...
    def failures(self) -> dict[tuple[str, str], int]: ...
