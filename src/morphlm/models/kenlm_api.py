"""The small types of the `kenlm` package's interface, so that `import morphlm as kenlm` works."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import IntEnum
from functools import total_ordering
from typing import Any, NamedTuple


class LoadMethod(IntEnum):
    LAZY = 0
    POPULATE_OR_LAZY = 1
    POPULATE_OR_READ = 2
    READ = 3
    PARALLEL_READ = 4


class ARPALoadComplain(IntEnum):
    ALL = 0
    EXPENSIVE = 1
    NONE = 2


@dataclass(slots=True)
class Config:
    """How KenLM loads ARPA and KenLM binary files. Other models ignore it."""

    load_method: int = LoadMethod.POPULATE_OR_READ
    show_progress: bool = False
    arpa_complain: int = ARPALoadComplain.NONE


class FullScoreReturn(NamedTuple):
    log_prob: float
    ngram_length: int
    oov: bool


@total_ordering
class State:
    """What a model needs of the words so far. Equal states give equal scores to whatever follows."""

    __slots__ = ("_value",)

    def __init__(self) -> None:
        self._value: Any = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and type(self._value) is type(other._value) and self._value == other._value

    def __lt__(self, other: "State") -> bool:
        if type(self._value) is not type(other._value):  # one was never written
            return isinstance(self._value, tuple)
        return bool(self._value < other._value)

    def __hash__(self) -> int:
        return hash(self._value)

    def __deepcopy__(self, memo: dict[int, Hashable] | None = None) -> "State":
        copy = State()
        copy._value = self._value
        return copy

    def __copy__(self) -> "State":
        return self.__deepcopy__()
