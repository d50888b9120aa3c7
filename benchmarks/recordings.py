"""Real speech with its transcripts, from folders that the user names."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from measuring import peer
from scipy.signal import resample_poly

RATE = 16_000


class Recording(NamedTuple):
    path: Path
    text: str

    def audio(self) -> np.ndarray:
        samples, rate = soundfile.read(self.path, dtype="float32", always_2d=True)
        return resample_poly(samples.mean(1), RATE, rate).astype(np.float32)


def _evenly(recordings: list[Recording], count: int) -> list[Recording]:
    return [recordings[place] for place in np.linspace(0, len(recordings) - 1, count).astype(int)]


def speechocean(part: str, count: int) -> list[Recording]:
    """From speechocean762's `train` or `test`, whose speakers differ. MORPHLM_SPEECHOCEAN names its folder."""
    root = peer("MORPHLM_SPEECHOCEAN") or sys.exit(1)
    texts, paths = (
        dict(line.split(None, 1) for line in (root / part / name).read_text("utf-8").splitlines())
        for name in ("text", "wav.scp")
    )
    return _evenly([Recording(root / paths[key], text) for key, text in texts.items()], count)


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
