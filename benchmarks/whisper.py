"""Whisper with and without an untuned model, called as users call it: no option but the language and the search.

The models are the default ones of lm/cs, lm/ru and lm/en, which are of news. The defaults of fusion were chosen on
the recordings of `--recordings valid`. Each output is kept in the work folder, so a second run does only the rest.
"""

import argparse
import hashlib
import json
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from corpora import default_model, kneser_ney
from measuring import chosen, made, print_table, save
from rapidfuzz.distance import Levenshtein
from recordings import RATE, Recording, evenly, festvox, fillets, synthesised
from transformers import AutoProcessor, WhisperForConditionalGeneration, pipeline
from transformers.modeling_outputs import BaseModelOutput

from morphlm.evaluation.metrics import make_metric
from morphlm.evaluation.significance import paired_bootstrap
from morphlm.evaluation.word_errors import plain_words
from morphlm.integrations.transformers import MorphLMLogitsProcessor

BEAMS = {"num_beams": 5}
OPENAI = BEAMS | {
    "return_timestamps": True,
    "temperature": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0),
    "compression_ratio_threshold": 1.35,  # transformers' equivalent of OpenAI's 2.4, as it compresses ids
    "logprob_threshold": -1.0,
    "no_speech_threshold": 0.6,
}
SEARCHES = {"greedy": {}, "5 beams": BEAMS, "pipeline": {}, "thresholds": OPENAI}
LINES = {"cs": 100, "ru": 50, "en": 100}
HEADER = ("Whisper", "speech", "search", "model", "word errors, %", "change", "p", "loops", "dropped sentences")


class Clip(NamedTuple):
    audio: np.ndarray
    sentences: list[str]


def joined(recordings: Sequence[Recording], pause: float = 0.4) -> Clip:
    gap = np.zeros(int(pause * RATE), np.float32)
    audio = np.concatenate([part for recording in recordings for part in (gap, recording.audio())][1:])
    return Clip(audio, [recording.text for recording in recordings])


def recordings_of(language: str, part: str) -> list[Recording]:
    return {"cs": fillets, "ru": festvox, "en": partial(synthesised, count=LINES["en"])}[language](part)


def sentences(language: str, part: str, count: int | None = None) -> list[Clip]:
    lines = evenly(recordings_of(language, part), LINES[language])
    return [joined([recording]) for recording in evenly(lines, count or len(lines))]


def clips(language: str, part: str) -> list[Clip]:
    """Of two sentences each."""
    recordings = recordings_of(language, part)
    pairs = (joined(recordings[start : start + 2]) for start in evenly(range(len(recordings) - 1), 14))
    return [clip for clip in pairs if len(clip.audio) <= 30 * RATE]


def long_recordings(language: str, part: str) -> list[Clip]:
    """Three of about a minute."""
    recordings, count = recordings_of(language, part), {"cs": 14, "ru": 6, "en": 14}[language]
    return [joined(recordings[start : start + count]) for start in evenly(range(len(recordings) - count), 3)]


def whole_set(language: str, part: str) -> list[Clip]:
    """In recordings of 62 sentences, which last about ten minutes in Russian."""
    recordings = recordings_of(language, part)
    return [joined(recordings[start : start + 62]) for start in range(0, len(recordings), 62)]


def silences(part: str) -> list[Clip]:
    """Nothing, a soft hum and soft noise."""
    white = np.random.default_rng(list(part.encode())).normal(size=20 * RATE)
    hum = np.sin(np.arange(len(white)) * 100 * np.pi / RATE)
    return [Clip((0.002 * sound).astype(np.float32), []) for sound in (0 * white, hum, white)]


@cache
def recogniser(size: str) -> tuple[Any, Any]:
    """The same arithmetic is done only once: the encoder's output is kept, and the beams of a recording share the keys
    and values that they attend to. `overhead` does without this."""
    name = f"openai/whisper-{size}"
    model, recordings = WhisperForConditionalGeneration.from_pretrained(name), [1]

    def encode(plain: Callable[..., Any], input_features: torch.Tensor, **_: Any) -> BaseModelOutput:
        def states(features: torch.Tensor) -> torch.Tensor:
            key = hashlib.sha256(features.numpy().tobytes()).hexdigest()[:16]
            return torch.load(made(f"whisper-{size}-{key}.pt", lambda path: torch.save(plain(features)[0], path)))

        recordings[0] = len(input_features)
        return BaseModelOutput(torch.cat(list(map(states, input_features.split(1)))))

    def attend(plain: Callable[..., Any], hidden_states: torch.Tensor, key_value_states: Any, **options: Any) -> Any:
        queries = hidden_states.reshape(recordings[0], -1, hidden_states.shape[2])
        shared = key_value_states[:: len(key_value_states) // recordings[0]]
        return plain(queries, key_value_states=shared, **options)[0].view_as(hidden_states), None

    model.model.encoder.forward = partial(encode, model.model.encoder.forward)
    for layer in model.model.decoder.layers:
        layer.encoder_attn.forward = partial(attend, layer.encoder_attn.forward)
    model._reorder_cache = lambda cache, order: cache.self_attention_cache.reorder_cache(order) or cache
    return model, AutoProcessor.from_pretrained(name)


@cache
def fusion_of(name: str) -> MorphLMLogitsProcessor:
    language, _, kind = name.partition(", ")
    model = kneser_ney(language) if kind else default_model(language)
    return MorphLMLogitsProcessor(model, AutoProcessor.from_pretrained("openai/whisper-tiny"))


def transcribed(size: str, language: str, search: str, name: str | None, clip: Clip) -> str:
    def transcribe() -> str:
        model, processor = recogniser(size)
        options = SEARCHES[search] | {"language": language} | ({"logits_processor": [fusion_of(name)]} if name else {})
        torch.manual_seed(0)
        if search == "pipeline":
            parts = {"tokenizer": processor.tokenizer, "feature_extractor": processor.feature_extractor}
            return pipeline("automatic-speech-recognition", model, **parts)(clip.audio, generate_kwargs=options)["text"]
        whole = {"truncation": False, "padding": "longest"} if len(clip.audio) > 30 * RATE else {}
        features = processor(clip.audio, sampling_rate=RATE, return_tensors="pt", **whole)
        return processor.batch_decode(model.generate(**features, **options), skip_special_tokens=True)[0]

    key = hashlib.sha256(clip.audio.tobytes()).hexdigest()[:16]
    path = made(
        f"whisper-{size}-{language}-{search}-{name}-{key}.json", lambda to: save(to, [json.dumps(transcribe())])
    )
    return json.loads(path.read_text("utf-8"))


def words_of(text: str) -> list[str]:
    """Russian writers and Whisper are both free to leave the dots off ё."""
    return plain_words(text).replace("ё", "е").split()


def has_loop(output: str, clip: Clip) -> bool:
    """Whether some twelve letters come four times more than in the transcript."""

    def stretches(text: str) -> Counter[str]:
        letters = "".join(words_of(text))
        return Counter(letters[start : start + 12] for start in range(len(letters) - 11))

    return max((stretches(output) - stretches(" ".join(clip.sentences))).values(), default=0) >= 4


def dropped(output: str, clip: Clip) -> int:
    """The sentences of which the best alignment of letters deletes more than 60%."""
    texts = ["".join(words_of(sentence)) for sentence in clip.sentences]
    owners = np.repeat(np.arange(len(texts)), list(map(len, texts)))
    edits = Levenshtein.editops("".join(texts), "".join(words_of(output)))
    deleted = Counter(owners[edit.src_pos] for edit in edits if edit.tag == "delete")
    return sum(deleted[number] > 0.6 * len(text) for number, text in enumerate(texts))


def compared(outputs: Sequence[list[str]], given: Sequence[Clip]) -> Sequence[str]:
    """Each figure is given without the model, and then with it."""
    metric, references = make_metric("wer", "13a", True), [[" ".join(words_of(" ".join(c.sentences)))] for c in given]
    counts = [metric.count_text([" ".join(words_of(text)) for text in texts], references) for texts in outputs]
    before, after = (metric.score(each.sum(0)) for each in counts)
    faults = (" → ".join(str(sum(map(fault, texts, given))) for texts in outputs) for fault in (has_loop, dropped))
    p = f"{paired_bootstrap(metric, *counts):.3f}" if len(given) > 1 else ""
    p = "same text" if outputs[0] == outputs[1] else p
    return f"{before:.1f} → {after:.1f}", f"{after / before - 1:+.0%}", p, *faults


def row(size: str, language: str, speech: str, search: str, name: str, given: list[Clip]) -> Sequence[str]:
    outputs = [[transcribed(size, language, search, each, clip) for clip in given] for each in (None, name)]
    return size, f"{language}, {len(given)} {speech}", search, name, *compared(outputs, given)


def beams(size: str, part: str) -> Iterator[Sequence[str]]:
    for language in LINES:
        given = sentences(language, part)
        yield row(size, language, "sentences", "5 beams", language, given)
        sound = [clip for clip in given if not has_loop(transcribed(size, language, "5 beams", None, clip), clip)]
        if len(sound) < len(given):  # one loop can have more errors than all the other lines
            yield row(size, language, "sentences without a loop", "5 beams", language, sound)


def several(size: str, part: str) -> Iterator[Sequence[str]]:
    for language in ("cs", "en"):
        yield row(size, language, "clips of two", "5 beams", language, clips(language, part))
        yield row(size, language, "clips of two", "pipeline", language, clips(language, part)[::2])


def long(size: str, part: str) -> Iterator[Sequence[str]]:
    for language in LINES:
        yield row(size, language, "long recordings", "thresholds", language, long_recordings(language, part))


def unused(size: str, part: str) -> Iterator[Sequence[str]]:
    """Greedy search, and a model of another language."""
    for language, other in (("cs", "en"), ("ru", "cs"), ("en", "cs")):
        yield row(size, language, "sentences", "greedy", language, sentences(language, part, 6))
        yield row(size, language, "sentences", "5 beams", other, sentences(language, part, 6))


def counted(size: str, part: str) -> Iterator[Sequence[str]]:
    yield row(size, "cs", "sentences", "5 beams", "cs, Kneser-Ney", sentences("cs", part))


def silence(size: str, part: str) -> Iterator[Sequence[str]]:
    for language in LINES:
        given, text_of = silences(part), partial(transcribed, size, language, "thresholds")
        skipped = [clip for clip in given if not text_of(None, clip).strip()]
        still = [clip for clip in skipped if not text_of(language, clip).strip()]
        yield size, language, *(str(len(each)) for each in (given, skipped, still))


def overhead(size: str, part: str) -> Iterator[Sequence[str]]:
    """The two take turns on each recording. The processor's own time is counted too, as outputs differ in length."""
    name = f"openai/whisper-{size}"
    model, processor = WhisperForConditionalGeneration.from_pretrained(name), AutoProcessor.from_pretrained(name)
    fusion, seconds = fusion_of("cs"), Counter[str]()

    def timed(input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        start, result = time.process_time(), fusion(input_ids, scores)
        seconds["inside"] += time.process_time() - start
        return result

    for clip in sentences("cs", part, 12):
        features = processor(clip.audio, sampling_rate=RATE, return_tensors="pt")
        for system, processors in (("none", []), ("fusion", [timed])):
            start = time.process_time()
            model.generate(**features, logits_processor=processors, language="cs", **BEAMS)
            seconds[system] += time.process_time() - start
    yield size, f"{seconds['fusion'] / seconds['none']:.2f}", f"{seconds['inside'] / seconds['fusion']:.1%}"


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.basicConfig(format="warning: %(message)s")
    torch.set_num_threads(1)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", choices=("valid", "test"), default="test")
    parser.add_argument("--size", action="append", help="tiny and base by default")
    headers = dict.fromkeys((beams, several, long, unused, counted), HEADER) | {
        silence: ("Whisper", "language", "clips", "skipped without the model", "of those, skipped with it"),
        overhead: ("Whisper", "time, as a ratio to no model's", "share of it in the processor"),
    }
    parts, options = chosen({part.__name__: part for part in headers}, parser)
    for part in parts:
        rows = (row for size in options.size or ("tiny", "base") for row in part(size, options.recordings))
        print_table(headers[part], rows)
