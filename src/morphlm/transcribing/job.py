"""Takes many recordings through a recogniser, a few clips at a time."""

import logging
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from morphlm.errors import InputError
from morphlm.integrations.tuning import TRIALS, Tuning, compass_search
from morphlm.models.prefixes._word_scores import LEAST_USEFUL_WEIGHT
from morphlm.progress import Progress
from morphlm.text.sentences import batches
from morphlm.text.subtitles import Segment, text_of
from morphlm.transcribing.audio import RATE, read_audio
from morphlm.transcribing.clips import Clip, clips_of
from morphlm.transcribing.recogniser import Recogniser, Weights

_TUNING_SECONDS = 3600  # no recording is added beyond these, as all that was heard is kept in memory

_log = logging.getLogger(__name__)


@dataclass
class _Begun:
    name: str
    clips_left: int
    versions: list[list[Segment]]


class Job:
    """`failed` has the reason for each recording that could not be read."""

    def __init__(self, recogniser: Recogniser, progress: Progress) -> None:
        self._recogniser, self._progress = recogniser, progress
        self.failed: dict[str, str] = {}

    def transcripts(
        self, recordings: Mapping[str, Path], weights: Sequence[Weights | None]
    ) -> Iterator[tuple[str, list[list[Segment]]]]:
        """The name of each recording as soon as it is done, and a version of it for each of the weights."""
        begun: deque[_Begun] = deque()

        def clips() -> Iterator[tuple[_Begun, Clip, float]]:
            for number, (name, own) in enumerate(self._clips(recordings)):
                begun.append(_Begun(name, len(own), [[] for _ in weights]))
                for clip in own:
                    yield begun[-1], clip, (number + clip.start * RATE / len(clip.whole)) / len(recordings)

        for batch in batches(clips(), self._recogniser.batch_size):
            self._progress("transcribing", batch[0][2], batch[0][0].name)
            heard = self._recogniser.hear([clip for _, clip, _ in batch])
            written = [self._recogniser.write(heard, each) for each in weights]
            for (recording, _, _), *versions in zip(batch, *written, strict=True):
                recording.clips_left -= 1
                for so_far, segments in zip(recording.versions, versions, strict=True):
                    so_far += segments
            while begun and not begun[0].clips_left:
                yield begun[0].name, begun.popleft().versions
        yield from ((silent.name, silent.versions) for silent in begun)

    def tune(self, recordings: Mapping[str, Path], references: Mapping[str, str], start: Weights) -> Tuning:
        names: list[str] = []
        clips: list[tuple[str, Clip]] = []
        seconds = 0.0
        for name, own in self._clips({name: recordings[name] for name in references}):
            if seconds > _TUNING_SECONDS:
                _log.info(f"tuning on the first {len(names):,} recordings, which last over an hour")
                break
            names.append(name)
            clips += [(name, clip) for clip in own]
            seconds += len(own[0].whole) / RATE if own else 0
        groups = list(batches(clips, self._recogniser.batch_size))
        heard = []
        for number, group in enumerate(groups):
            self._progress("listening", number / len(groups), group[0][0])
            heard.append(self._recogniser.hear([clip for _, clip in group]))

        def decode(weight: float, word_bonus: float) -> list[str]:
            texts: dict[str, list[Segment]] = {name: [] for name in names}
            for number, group in enumerate(groups):
                self._progress("tuning", number / len(groups), f"weight {weight}, word bonus {word_bonus}")
                written = self._recogniser.write(heard[number], Weights(weight, word_bonus))
                for (name, _), segments in zip(group, written, strict=True):
                    texts[name] += segments
            return list(map(text_of, texts.values()))

        first = max(start.weight, LEAST_USEFUL_WEIGHT), start.word_bonus
        return compass_search(decode, len(names), [references[name] for name in names], "wer", first, TRIALS)

    def _clips(self, recordings: Mapping[str, Path]) -> Iterator[tuple[str, list[Clip]]]:
        for name, path in recordings.items():
            if name in self.failed:
                continue
            try:
                yield name, clips_of(read_audio(path), self._recogniser.longest)
            except InputError as error:
                self.failed[name] = str(error)
                _log.warning(f"{error}. It is skipped.")
