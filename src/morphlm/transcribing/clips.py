"""Finds the speech in a recording, and cuts it at pauses into clips that a recogniser can take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import torch

from morphlm.transcribing.audio import RATE, Audio

Span = tuple[float, float]  # in seconds

_MARGIN = 0.5  # seconds that a clip keeps on each side of its speech, for the soft sounds there
_LONGEST_PAUSE = 3.0  # inside a clip. A recogniser may fill a longer one with words.
_SURE, _DOUBTFUL = 0.4, 0.2  # chances of speech that start a stretch of it, and that end one
_SHORTEST_SPEECH_MS = 200


@dataclass(frozen=True)
class Clip:
    """A part of a recording's `whole` audio, with the stretches of speech in it. Times are the recording's."""

    whole: Audio
    start: float
    end: float
    speech: Sequence[Span]

    @property
    def audio(self) -> Audio:
        return self.whole[round(self.start * RATE) : round(self.end * RATE)]

    @property
    def seconds_of_speech(self) -> float:
        return sum(end - start for start, end in self.speech)

    def part(self, start: float, end: float) -> "Clip":
        """Without the silence at its ends."""
        speech = [(max(first, start), min(last, end)) for first, last in self.speech if first < end and last > start]
        if speech:
            start, end = max(start, speech[0][0] - _MARGIN), min(end, speech[-1][1] + _MARGIN)
        return Clip(self.whole, start, end, speech)

    def parted(self, earliest: float, latest: float) -> list["Clip"]:
        """In two, at the longest pause between these times. Failing that, at an earlier one, or else at `latest`."""
        pauses = [(start - end, (start + end) / 2) for (_, end), (start, _) in pairwise(self.speech)]
        ranked = [(middle >= earliest, length, middle) for length, middle in pauses if middle <= latest]
        time = max(ranked)[2] if ranked else latest
        return [self.part(self.start, time), self.part(time, self.end)]


def clips_of(audio: Audio, longest: float) -> list[Clip]:
    return cut(Clip(audio, 0, len(audio) / RATE, _speech_in(audio, longest / 2)), longest)


def cut(recording: Clip, longest: float) -> list[Clip]:
    """Together the clips hold all the speech, once."""
    runs: list[list[Span]] = []
    for start, end in recording.speech:
        if not runs or start - runs[-1][-1][1] > _LONGEST_PAUSE:
            runs.append([])
        runs[-1].append((start, end))
    clips = []
    for speech in runs:
        rest = Clip(recording.whole, recording.start, recording.end, speech).part(recording.start, recording.end)
        while rest.end - rest.start > longest:
            first, rest = rest.parted(rest.start + 2 * longest / 3, rest.start + longest)
            clips.append(first)
        clips += [rest] if rest.speech else []
    return clips


def _speech_in(audio: Audio, longest: float) -> list[Span]:
    library, detector = _silero()
    found = library.get_speech_timestamps_from_probs(
        detector.audio_forward(audio),
        threshold=_SURE,
        neg_threshold=_DOUBTFUL,
        min_speech_duration_ms=_SHORTEST_SPEECH_MS,
        max_speech_duration_s=longest,
        audio_length_samples=len(audio),
    )
    return [(stretch["start"] / RATE, stretch["end"] / RATE) for stretch in found]


@cache
def _silero() -> tuple[Any, Any]:
    threads = torch.get_num_threads()
    import silero_vad  # which sets them to 1

    torch.set_num_threads(threads)
    return silero_vad, silero_vad.load_silero_vad(sequence=True)
