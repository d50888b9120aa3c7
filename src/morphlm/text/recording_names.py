"""The names of recordings: which files are such, and which ids mean the same one."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

_AUDIO = "3gp aac ac3 aif aifc aiff amr au caf flac m4a m4b mka mp2 mp3 oga ogg opus sph w64 wav wave weba wma wv"
_VIDEO = "avi flv m4v mkv mov mp4 mpeg mpg mts ogv webm wmv"
RECORDING_ENDINGS = frozenset(f".{ending}" for ending in f"{_AUDIO} {_VIDEO}".split())


class RecordingName(NamedTuple):
    folders: tuple[str, ...]
    stem: str
    ending: str  # or none

    @classmethod
    def of(cls, id: str) -> "RecordingName":
        *folders, file = re.split(r"[/\\]", normalize("NFC", id))
        stem, dot, ending = file.rpartition(".")
        kept = tuple(folder for folder in folders if folder not in ("", ".", ".."))
        if stem and (dot + ending).lower() in RECORDING_ENDINGS:
            return cls(kept, stem, ending.lower())
        return cls(kept, file, "")

    def may_be(self, other: "RecordingName") -> bool:
        """Either may leave out its ending, and its outer folders."""
        folders = zip(reversed(self.folders), reversed(other.folders), strict=False)
        endings_agree = self.ending == other.ending or not (self.ending and other.ending)
        return self.stem == other.stem and endings_agree and all(ours == theirs for ours, theirs in folders)


def files_in(folder: Path, endings: Iterable[str]) -> list[Path]:
    """At any depth, in the order of their names, and without hidden ones."""
    wanted = frozenset(endings)
    found = (path for path in folder.rglob("*") if path.suffix.lower() in wanted and not path.is_dir())
    return sorted(path for path in found if not any(part[0] == "." for part in path.relative_to(folder).parts))
