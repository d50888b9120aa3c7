"""What `transcribe` needs of a recogniser."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from morphlm.text.subtitles import Segment
from morphlm.transcribing.clips import Clip


class Weights(NamedTuple):
    weight: float
    word_bonus: float


class Recogniser(Protocol):
    longest: float  # clip, in seconds
    batch_size: int  # in clips
    weights: Weights | None  # the default ones of its language model, if it has one

    def hear(self, clips: Sequence[Clip]) -> Any:
        """The part of the work that no language model changes. The clips of a recording come in their order."""

    def write(self, heard: Any, weights: Weights | None) -> list[list[Segment]]:
        """For each clip. Without weights, neither the language model nor its terms are used."""
