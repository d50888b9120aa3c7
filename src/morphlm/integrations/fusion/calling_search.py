"""The search that calls a logits processor.

`generate()` shows a processor only ids and scores, and those cannot tell beams from a batch, or silence from speech.
But each of its decoding methods has the parameters `input_ids`, `generation_config` and `logits_processor`, which a
`custom_generate` must have too, so the last two are read from the call stack.
"""

import inspect
from collections.abc import Iterable
from typing import Any, NamedTuple

from transformers.generation.logits_process import WhisperNoSpeechDetection


class Search(NamedTuple):
    width: int  # the rows that each input has
    silent: frozenset[int] = frozenset()  # the inputs that Whisper may skip


def calling_search() -> Search | None:
    """None if the caller is not `generate()`."""
    frame = inspect.currentframe()
    while frame is not None:
        if {"input_ids", "generation_config", "logits_processor"} <= set(inspect.getargs(frame.f_code).args):
            config, processors = frame.f_locals["generation_config"], frame.f_locals["logits_processor"]
            return Search(config.num_beams or 1, _silent_inputs(config, processors))
        frame = frame.f_back
    return None


def _silent_inputs(config: Any, processors: Iterable[Any]) -> frozenset[int]:
    """Whisper's detector comes before the user's processors, so it has judged this window."""
    for processor in processors:
        if isinstance(processor, WhisperNoSpeechDetection):
            chances = enumerate(processor.no_speech_prob)
            return frozenset(number for number, chance in chances if chance > config.no_speech_threshold)
    return frozenset()
