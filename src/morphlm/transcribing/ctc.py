"""A CTC model, such as wav2vec 2.0, as a recogniser."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from morphlm.integrations.ctc.decoder import CtcDecoder
from morphlm.models.model import Model
from morphlm.text.subtitles import Segment
from morphlm.transcribing.audio import RATE
from morphlm.transcribing.clips import Clip
from morphlm.transcribing.recogniser import Weights

_PAUSE, _MOST_LETTERS = 0.6, 80  # either ends a segment


class CtcRecogniser:
    longest = 20.0
    batch_size = 1  # as padding changes what some of these models hear

    def __init__(self, network: Any, extractor: Any, tokenizer: Any, model: Model | None) -> None:
        self._network, self._extractor = network, extractor
        self._plain, self._fused = CtcDecoder(tokenizer), CtcDecoder(tokenizer, model)
        self.weights = None if model is None else Weights(self._fused.weight, self._fused.word_bonus)

    def hear(self, clips: Sequence[Clip]) -> list[tuple[Clip, Any]]:
        heard = []
        for clip in clips:
            audio = np.pad(clip.audio, (0, max(RATE // 10 - len(clip.audio), 0)))  # enough for a frame
            features = self._extractor(audio, sampling_rate=RATE, return_tensors="pt")
            logits = self._network(**features.to(self._network.device, self._network.dtype)).logits
            heard.append((clip, logits[0].float().cpu().numpy()))
        return heard

    def write(self, heard: list[tuple[Clip, Any]], weights: Weights | None) -> list[list[Segment]]:
        if weights:
            self._fused.weight, self._fused.word_bonus = weights
        decoder = self._fused if weights else self._plain
        return [_segments(clip, decoder.transcribe(logits).words, len(logits)) for clip, logits in heard]


def _segments(clip: Clip, words: Sequence[tuple[str, int, int]], frames: int) -> list[Segment]:
    segments: list[Segment] = []
    for word, *span in words:
        start, end = (clip.start + (clip.end - clip.start) * frame / frames for frame in span)
        if segments and start - segments[-1].end < _PAUSE and len(segments[-1].text + word) < _MOST_LETTERS:
            segments[-1] = Segment(segments[-1].start, end, f"{segments[-1].text} {word}")
        else:
            segments.append(Segment(start, end, word))
    return segments
