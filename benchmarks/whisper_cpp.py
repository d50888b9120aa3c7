"""whisper.cpp with and without an untuned model, through the example program, with five beams and all else by default.

MORPHLM_WHISPER_CPP names the folder with whisper.cpp's include/ and lib/, and MORPHLM_WHISPER_GGML a file of
whisper-base. The runs of a recording go at once, on a thread each, and their times are CPU times with the start-up.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

from corpora import default_model, kneser_ney
from measuring import chosen, made, peer, print_table, save
from recordings import evenly
from whisper import Clip, compared, joined, recordings_of, silences, whole_set

import morphlm

HEADER = ("speech", "model", "word errors, %", "change", "p", "loops", "dropped sentences", "time, as a ratio")


@cache
def example() -> Path:
    whisper = peer("MORPHLM_WHISPER_CPP") or sys.exit(1)
    folder = made("whisper-library", lambda path: morphlm.build_plugin("library", path))
    flags = [f"-I{folder}", f"-I{whisper}/include", *(f"-L{p} -Wl,-rpath,{p}" for p in (folder, whisper / "lib"))]
    command = ["c++", "-O2", folder / "whisper_example.cc", *" ".join(flags).split(), "-lmorphlm", "-lwhisper", "-o"]
    return made("whisper-library/example", lambda path: subprocess.run([*command, path], check=True))


def runs(language: str, models: Sequence[Path | str], clips: Sequence[Clip]) -> list[tuple[list[str], float]]:
    """For each model: the texts, and the seconds. They are kept."""
    keys = [hashlib.sha256(clip.audio.tobytes()).hexdigest()[:16] for clip in clips]
    files = [made(f"{key}.f32", clip.audio.tofile) for key, clip in zip(keys, clips, strict=True)]
    speech = hashlib.sha256("".join(keys).encode()).hexdigest()[:16]
    names = [f"whisper-cpp-{language}-{Path(model).name}-{speech}.json" for model in models]
    start = [example(), peer("MORPHLM_WHISPER_GGML") or sys.exit(1), language]
    options = {
        "stdout": subprocess.PIPE,
        "env": os.environ | {"OMP_NUM_THREADS": "1", "LD_LIBRARY_PATH": f"{peer('MORPHLM_WHISPER_CPP')}/lib"},
    }

    def run(model: Path | str, path: Path) -> None:
        process = subprocess.Popen([*start, model, "-", *files], **options)
        texts = process.stdout.read().decode(errors="replace").split("\n")[:-1]
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0 and len(texts) == len(clips)
        save(path, [json.dumps([texts, usage.ru_utime + usage.ru_stime])])

    with ThreadPoolExecutor(len(models)) as pool:
        paths = list(pool.map(lambda model, name: made(name, partial(run, model)), models, names))
    return [json.loads(path.read_text("utf-8")) for path in paths]


def rows(language: str, speech: str, clips: Sequence[Clip]) -> Iterator[Sequence[str]]:
    models = default_model(language), kneser_ney(language)
    (plain, seconds), *fused = runs(language, ["-", *models], clips)
    for model, (texts, taken) in zip(models, fused, strict=True):
        yield f"{language}, {speech}", model.name, *compared([plain, texts], clips), f"{taken / seconds:.2f}"


def clips_of(language: str, part: str, count: int, sentences: int) -> list[Clip]:
    recordings = recordings_of(language, part)
    starts = evenly(range(len(recordings) - sentences + 1), count)
    return [joined(recordings[start : start + sentences]) for start in starts]


def czech(part: str) -> Iterator[Sequence[str]]:
    yield from rows("cs", "14 clips of 6 lines", clips_of("cs", part, 14, 6))


def russian(part: str) -> Iterator[Sequence[str]]:
    yield from rows("ru", "the whole set, in recordings of ten minutes", whole_set("ru", part))


def english(part: str) -> Iterator[Sequence[str]]:
    yield from rows("en", "10 clips of 6 sentences", clips_of("en", part, 10, 6))


def silence(part: str) -> Iterator[Sequence[str]]:
    (plain, _), (fused, _) = runs("cs", ["-", default_model("cs")], silences(part))
    yield from (
        ("cs, no speech", "cs.mlm", f"{before!r} → {after!r}") for before, after in zip(plain, fused, strict=True)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", choices=("valid", "test"), default="test")
    parts, options = chosen({part.__name__: part for part in (czech, russian, english, silence)}, parser)
    print_table(HEADER, (row for part in parts for row in part(options.recordings)))
