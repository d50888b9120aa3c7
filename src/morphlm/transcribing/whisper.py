"""Whisper as a recogniser. What it skips, or loops on, it is given again."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from weakref import ref

import torch

from morphlm.errors import MorphlmError, quote
from morphlm.integrations.fusion.model_language import likeliest_language
from morphlm.integrations.fusion.whisper import is_looping
from morphlm.integrations.transformers import MorphLMLogitsProcessor
from morphlm.models.model import Model
from morphlm.text.subtitles import Segment, text_of
from morphlm.transcribing.audio import RATE
from morphlm.transcribing.clips import Clip
from morphlm.transcribing.recogniser import Weights
from morphlm.transcribing.whisper_search import WhisperSearch

_TICK = 0.02  # seconds between timestamps
_PIECES_A_SECOND, _SPARE_PIECES = 25, 20  # at most, which allows for scripts that Whisper writes byte by byte
_SKIPPED = 0.7  # seconds of speech outside all segments. Timestamps may be off by less.
_SHORTEST_HALVED = 3.0  # seconds of speech
_REPEATS = re.compile(r"(.{1,200}?)\1{3,}")
_MOST_RETRIES = 4  # within one another
_ODDS_OF_MODELS_LANGUAGE = 100
_MULTILINGUAL_PIECES = 51_865

_log = logging.getLogger(__name__)


class Heard(NamedTuple):
    clips: Sequence[Clip]
    states: torch.Tensor
    prompts: Sequence[Sequence[int]]


class WhisperRecogniser:
    batch_size = 4

    def __init__(
        self,
        network: Any,
        extractor: Any,
        tokenizer: Any,
        model: Model | None,
        language: str | None,
        lm_language: str | None,
    ) -> None:
        self._network, self._extractor, self._tokenizer, self._model = network, extractor, tokenizer, model
        self.longest = float(extractor.chunk_length)
        numbers = tokenizer.get_vocab()
        self._start, self._end, self._task, no_timestamps = (
            numbers[f"<|{name}|>"] for name in ("startoftranscript", "endoftext", "transcribe", "notimestamps")
        )
        self._tags = {name[2:-2]: tag for name, tag in numbers.items() if self._start < tag < self._task}
        self._tags.pop("translate", None)
        by_size = network.config.vocab_size >= _MULTILINGUAL_PIECES
        self._is_multilingual = getattr(network.generation_config, "is_multilingual", by_size)
        self._language = language and self._checked(language)
        self._search = WhisperSearch(network, self._start, self._end, no_timestamps)
        self._told: tuple[Any, str] = lambda: None, ""  # the audio whose language was told last, and that language
        self._fusion, self.weights, self._expected = None, None, lm_language
        if model is not None:
            self._fusion = MorphLMLogitsProcessor(model, tokenizer, language=lm_language)
            self.weights = Weights(self._fusion.weight, self._fusion.word_bonus)
            if self._fusion.weight and not (language or lm_language):  # terms alone have no weight, and no language
                self._expected = likeliest_language(model.sample(60, seed=0))

    def hear(self, clips: Sequence[Clip]) -> Heard:
        states = self._encoded(clips)
        if not self._is_multilingual:
            return Heard(clips, states, [[self._start]] * len(clips))
        languages = [self._language] * len(clips) if self._language else self._languages_of(clips, states)
        return Heard(clips, states, [[self._start, self._tags[language], self._task] for language in languages])

    def write(self, heard: Heard, weights: Weights | None, retries: int = _MOST_RETRIES) -> list[list[Segment]]:
        processors = []
        if weights and self._fusion:
            self._fusion.weight, self._fusion.word_bonus = weights
            processors.append(self._fusion)
        most = _SPARE_PIECES + math.ceil(_PIECES_A_SECOND * max(clip.end - clip.start for clip in heard.clips))
        written, again = [], []
        for number, pieces in enumerate(self._search.best(heard.states, heard.prompts, most, processors)):
            clip = heard.clips[number]
            segments, parts = _sifted(clip, list(self._segments(clip, pieces)), pieces[-1] == self._end, retries > 0)
            if weights and self._model:
                segments = [each._replace(text=self._model.with_capitals(each.text)) for each in segments]
            written.append(segments)
            again += [(number, part) for part in parts]
        for first in range(0, len(again), self.batch_size):
            numbers, clips = zip(*again[first : first + self.batch_size], strict=True)
            heard_again = Heard(clips, self._encoded(clips), [heard.prompts[number] for number in numbers])
            for number, segments in zip(numbers, self.write(heard_again, weights, retries - 1), strict=True):
                written[number] = sorted(written[number] + segments)
        return written

    def _encoded(self, clips: Sequence[Clip]) -> torch.Tensor:
        features = self._extractor([clip.audio for clip in clips], sampling_rate=RATE, return_tensors="pt")
        spectra = features.input_features.to(self._network.device, self._network.dtype)
        return torch.cat([self._network.get_encoder()(each[None]).last_hidden_state for each in spectra])

    def _checked(self, language: str) -> str:
        language = {"jv": "jw", "nb": "no"}.get(language, language)
        known = self._tags if self._is_multilingual else ["en"]
        if language not in known:
            raise MorphlmError(
                f"this Whisper does not know the language {quote(language)}, but only {', '.join(known)}"
            )
        return language

    def _languages_of(self, clips: Sequence[Clip], states: torch.Tensor) -> list[str]:
        """That of each recording's first clip. Whisper takes many a short one for a related language."""
        languages = []
        for clip, scores in zip(clips, self._search.next_scores(states, self._start).tolist(), strict=True):
            if self._told[0]() is not clip.whole:
                odds = {self._expected: math.log(_ODDS_OF_MODELS_LANGUAGE)}
                language = max((scores[tag] + odds.get(code, 0), code) for code, tag in self._tags.items())[1]
                if language != self._told[1]:
                    _log.info(f"taking the speech for the language {language!r}. If it is not, give --language.")
                self._told = ref(clip.whole), language
            languages.append(self._told[1])
        return languages

    def _segments(self, clip: Clip, pieces: Sequence[int]) -> Iterator[Segment]:
        """Text that no timestamp closes lasts to the end of the clip."""
        start, text = clip.start, list[int]()
        for piece in [*pieces, self._end]:
            if piece < self._search.first_timestamp and piece != self._end:
                text.append(piece)
                continue
            time = clip.end if piece == self._end else clip.start + _TICK * (piece - self._search.first_timestamp)
            words = " ".join(self._tokenizer.decode(text, clean_up_tokenization_spaces=False).split())
            if any(map(str.isalnum, words)) and start < clip.end:
                yield Segment(start, min(time, clip.end), words)
            start, text = time, []


def _sifted(clip: Clip, segments: list[Segment], has_ended: bool, may_retry: bool) -> tuple[list[Segment], list[Clip]]:
    """The segments to keep, and the parts of the clip to hear again."""
    is_loop = not has_ended or is_looping(text_of(segments))
    if may_retry and (is_loop or not segments) and clip.seconds_of_speech > _SHORTEST_HALVED:
        return [], _halves(clip)
    if is_loop:
        once = _REPEATS.sub(r"\1", f" {text_of(segments)}").strip()
        return [Segment(clip.start, clip.end, once)] if once else [], []
    if not (may_retry and segments):
        return segments, []
    edges = [clip.start, *(time for segment in segments for time in segment[:2]), clip.end]
    parts = []
    for gap in map(clip.part, edges[::2], edges[1::2]):
        if gap.seconds_of_speech > max(clip.seconds_of_speech / 2, _SHORTEST_HALVED):
            parts += _halves(gap)
        elif gap.seconds_of_speech >= _SKIPPED:
            parts.append(gap)
    return segments, parts


def _halves(clip: Clip) -> list[Clip]:
    third = (clip.end - clip.start) / 3
    return [half for half in clip.parted(clip.start + third, clip.end - third) if half.speech]
