"""Speech with its transcripts: real, from folders that the user names, or synthesised."""

import re
import sys
import wave
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import soundfile
from measuring import data, made, peer
from scipy.signal import resample_poly

from morphlm.text.sentences import read_corpus

RATE = 16_000
_VOICES = ("en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", "en/en_US/john/medium/en_US-john-medium.onnx")

Item = TypeVar("Item")


class Recording(NamedTuple):
    path: Path
    text: str

    def audio(self) -> np.ndarray:
        samples, rate = soundfile.read(self.path, dtype="float32", always_2d=True)
        return resample_poly(samples.mean(1), RATE, rate).astype(np.float32)


def evenly(items: Sequence[Item], count: int) -> list[Item]:
    return [items[place] for place in np.linspace(0, len(items) - 1, count).astype(int)]


def speechocean(part: str, count: int) -> list[Recording]:
    """From speechocean762's `train` or `test`, whose speakers differ. MORPHLM_SPEECHOCEAN names its folder."""
    root = peer("MORPHLM_SPEECHOCEAN") or sys.exit(1)
    texts, paths = (
        dict(line.split(None, 1) for line in (root / part / name).read_text("utf-8").splitlines())
        for name in ("text", "wav.scp")
    )
    return evenly([Recording(root / paths[key], text) for key, text in texts.items()], count)


@cache
def fillets(part: str) -> list[Recording]:
    """The Czech lines of Fish Fillets NG. Of every 10 levels by name, two test and one validates.

    MORPHLM_FILLETS names the folder with script/ and sound/, as in Debian's fillets-ng-data and fillets-ng-data-cs.
    """
    root = peer("MORPHLM_FILLETS") or sys.exit(1)

    def lines(script: Path) -> Iterator[Recording]:
        string = r'"((?:[^"\\]|\\.)*)"'
        for name, text in re.findall(rf"dialogId\({string}[^\n]*\s*dialogStr\({string}", script.read_text("utf-8")):
            path = root / "sound" / script.parent.name / "cs" / f"{name}.ogg"
            if path.exists() and re.search(r"[^\W\d]", text) and soundfile.info(path).duration <= 30:
                yield Recording(path, " ".join(re.sub(r"\\n|\\(.)", lambda found: found[1] or " ", text).split()))

    scripts = sorted(root.glob("script/*/dialogs_cs.lua"))
    chosen = [path for n, path in enumerate(scripts) if {0: "test", 5: "test", 2: "valid"}.get(n % 10, "train") == part]
    return [recording for script in chosen for recording in lines(script)]


def festvox(part: str) -> list[Recording]:
    """Sentences of Russian prose. The first 204 validate, and the other 416 test.

    MORPHLM_FESTVOX names the folder with etc/ and wav/, as in Debian's festvox-ru.
    """
    root = peer("MORPHLM_FESTVOX") or sys.exit(1)
    found = re.findall(r'\( (\S+) "(.*)" \)', (root / "etc" / "txt.done.data").read_text("utf-8"))
    recordings = [Recording(root / "wav" / f"{name}.wav", text.replace("+", "")) for name, text in found]  # + is stress
    return recordings[:204] if part == "valid" else recordings[204:]


def librispeech_lines(part: str) -> list[str]:
    return list(read_corpus(data(f"speech/{'dev' if part == 'valid' else part}.ref.xz")))


def synthesised(part: str, count: int) -> list[Recording]:
    """Clean English: LibriSpeech's transcripts of 8 to 16 words."""
    return spoken(evenly([line for line in librispeech_lines(part) if 8 <= len(line.split()) <= 16], count))


def spoken(lines: Sequence[str]) -> list[Recording]:
    """Read by two of Piper's voices in turn."""

    def recording(line: str, voice: str) -> Recording:
        def speak(path: Path) -> None:
            with wave.open(str(path), "wb") as stream:
                _voice(voice).synthesize_wav(f"{line.capitalize()}.", stream)

        return Recording(made(f"piper-{zlib.crc32(f'{voice} {line}'.encode()):08x}.wav", speak), line)

    return [recording(line, _VOICES[number % 2]) for number, line in enumerate(lines)]


@cache
def _voice(name: str) -> Any:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", file) for file in (name, f"{name}.json")))
