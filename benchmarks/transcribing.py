"""`transcribe` and faster-whisper, with whisper-base, without a model and with an untuned one.

The models are the default ones of lm/cs, lm/ru and lm/en, which are of news. The defaults were chosen on the validation
recordings. MORPHLM_FASTER_WHISPER names the folder of whisper-base for CTranslate2. Each output is kept in the work
folder, so a second run does only the rest. Name parts such as `transcribe-cs-long` or `faster-ru-long-kneser-ney`.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import soundfile
import torch
from corpora import default_model, kneser_ney
from measuring import chosen, made, peer, print_table, save
from recordings import RATE, evenly
from whisper import Clip, dropped, has_loop, joined, recordings_of, silences, whole_set

import morphlm
from morphlm.evaluation.word_errors import word_errors
from morphlm.integrations.faster_whisper import rescored

MODELS: dict[str, Callable[[], Path] | None] = {
    "none": None,
    **{language: partial(default_model, language) for language in ("cs", "ru", "en")},
    **{f"{language}-kneser-ney": partial(kneser_ney, language) for language in ("cs", "ru", "en")},
}
HEADER = "program", "speech", "words", "model", "word errors, %", "change", "loops", "dropped sentences", "CPU seconds"


def long_recording(language: str, minutes: int) -> list[Clip]:
    """The first lines of the test set, with a pause after each."""
    lines, seconds = [], 0.0
    for line in recordings_of(language, "test"):
        if seconds < 60 * minutes:
            lines.append(line)
            seconds += soundfile.info(line.path).duration + 0.4
    return [joined(lines)]


def short_files(language: str, count: int) -> list[Clip]:
    """From the other half of the test set."""
    lines = recordings_of(language, "test")
    return [joined([line]) for line in evenly(lines[len(lines) // 2 :], count)]


SPEECH = {
    "cs-long": partial(long_recording, "cs", 10),
    "ru-long": partial(long_recording, "ru", 10),
    "en-long": partial(long_recording, "en", 3),
    "cs-short": partial(short_files, "cs", 24),
    "ru-mixed": lambda: [joined(evenly(recordings_of("ru", "test"), 62))],
    "ru-all": partial(whole_set, "ru", "test"),
    "cs-silence": partial(silences, "test"),
}


def by_transcribe(files: list[Path], language: str, model: Path | None) -> list[str]:
    output = made("transcripts", Path.mkdir)
    result = morphlm.transcribe(files, output, recogniser="openai/whisper-base", lm=model, language=language)
    return list(result.texts.values())


@cache
def faster_whisper() -> Any:
    import ctranslate2
    from faster_whisper import WhisperModel

    ctranslate2.set_random_seed(0)
    return WhisperModel(str(peer("MORPHLM_FASTER_WHISPER") or sys.exit(1)), compute_type="int8", cpu_threads=1)


def by_faster_whisper(files: list[Path], language: str, model: Path | None, **options: int) -> list[str]:
    whisper = rescored(faster_whisper(), model, **options) if model else faster_whisper()
    return ["".join(each.text for each in whisper.transcribe(str(file), language=language)[0]) for file in files]


PROGRAMS = {"transcribe": by_transcribe, "faster": by_faster_whisper, "no-draws": partial(by_faster_whisper, draws=0)}


def outputs(program: str, speech: str, model: str, clips: Sequence[Clip]) -> tuple[list[str], float]:
    def run(path: Path) -> None:
        files = [
            made(f"{speech}-{number}.wav", partial(soundfile.write, data=clip.audio, samplerate=RATE, subtype="FLOAT"))
            for number, clip in enumerate(clips)
        ]
        lm = (find := MODELS[model]) and find()
        start = time.process_time()
        texts = PROGRAMS[program](files, speech[:2], lm)
        save(path, [json.dumps([texts, time.process_time() - start])])

    return json.loads(made(f"{program}-{speech}-{model}.json", run).read_text("utf-8"))


def rows(program: str, speech: str, model: str) -> list[Sequence[object]]:
    """On silence, the word errors are the words that were invented."""
    clips, table = SPEECH[speech](), []
    for name in ("none", model):
        texts, seconds = outputs(program, speech, name, clips)
        errors = word_errors(texts, [" ".join(clip.sentences) for clip in clips])
        if name == "none":
            before = max(errors["errors"], 1)
        figures = (
            (f"{errors['wer']:.1f}", f"{errors['errors'] / before - 1:+.1%}")
            if errors["words"]
            else (errors["errors"], "")
        )
        faults = (sum(map(fault, texts, clips)) for fault in (has_loop, dropped))
        table.append((program, speech, errors["words"], name, *figures, *faults, f"{seconds:.0f}"))
    return table


if __name__ == "__main__":
    torch.set_num_threads(1)
    parts = {f"{program}-{speech}": (program, speech, speech[:2]) for program in PROGRAMS for speech in SPEECH}
    parts |= {f"{name}-kneser-ney": (*part[:2], f"{part[2]}-kneser-ney") for name, part in parts.items()}
    wanted, _ = chosen(parts, argparse.ArgumentParser(description=__doc__))
    print_table(HEADER, (row for part in wanted for row in rows(*part)))
