"""The transcript of one recording, as a file of text, subtitles or JSON."""

import html
import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from morphlm.errors import InputError
from morphlm.text.files import StrPath, read_lines

Format = Literal["txt", "srt", "vtt", "json"]
TRANSCRIPT_ENDINGS = tuple(f".{name}" for name in get_args(Format))

_ROW = 42  # letters, as broadcasters have it
_PARAGRAPH = 30  # seconds
_TIMES = re.compile(r"\s*[\d:.,]+\s*-->\s*[\d:.,]+")
_MARKUP = re.compile(r"</?[a-zA-Z\d][^<>]*>|\{\\[^{}]*\}")


class Segment(NamedTuple):
    start: float  # in seconds
    end: float
    text: str


def text_of(segments: Sequence[Segment]) -> str:
    return " ".join(segment.text for segment in segments)


def formatted(segments: Sequence[Segment], format: Format) -> str:
    if format == "json":
        listed = [{"start": round(start, 2), "end": round(end, 2), "text": text} for start, end, text in segments]
        return json.dumps({"text": text_of(segments), "segments": listed}, ensure_ascii=False, indent=1) + "\n"
    if format == "txt":
        return "\n".join(map(text_of, _paragraphs(segments))) + "\n"
    blocks = ["WEBVTT\n"] if format == "vtt" else []
    for number, (start, end, text) in enumerate((cue for segment in segments for cue in _cues(segment)), 1):
        if format == "vtt":
            blocks.append(f"{_clock(start, '.')} --> {_clock(end, '.')}\n{html.escape(text, quote=False)}\n")
        else:  # which has no escapes
            blocks.append(f"{number}\n{_clock(start, ',')} --> {_clock(end, ',')}\n{text.replace('-->', '->')}\n")
    return "\n".join(blocks)


def read_transcript(path: StrPath) -> str:
    """The words of a file in any of the formats, by the ending of its name."""
    lines, ending = [line for _, line in read_lines(path)], Path(path).suffix.lower()
    if ending == ".json":
        try:
            return str.strip(json.loads("\n".join(lines))["text"])
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(path, None, 'is not a JSON object with a "text"') from None
    if ending not in (".srt", ".vtt"):
        return " ".join(lines)
    shown, is_in_cue = [], False
    for line in lines:
        if is_in_cue and line.strip():
            shown.append(html.unescape(_MARKUP.sub("", line)))
        else:
            is_in_cue = bool(_TIMES.match(line))
    if ending == ".srt" and not shown and not any(map(_TIMES.match, lines)) and any(map(str.strip, lines)):
        raise InputError(path, None, "has no times, so it is not a file of subtitles")
    return " ".join(shown)


def _paragraphs(segments: Sequence[Segment]) -> list[list[Segment]]:
    """A short recording has one."""
    paragraphs: list[list[Segment]] = []
    for segment in segments:
        if not paragraphs or segment.end - paragraphs[-1][0].start > _PARAGRAPH:
            paragraphs.append([])
        paragraphs[-1].append(segment)
    return paragraphs


def _cues(segment: Segment) -> Iterator[Segment]:
    """Of two rows at most. A longer segment shares its time out by letters."""
    start, end, text = segment
    fewest = len(textwrap.wrap(text, _ROW, break_on_hyphens=False))
    longest_word = min(max(map(len, text.split()), default=1), _ROW)
    layouts = (textwrap.wrap(text, width, break_on_hyphens=False) for width in range(longest_word, _ROW + 1))
    rows = next(layout for layout in layouts if len(layout) <= fewest)  # the most even one
    per_letter = (end - start) / max(sum(map(len, rows)), 1)
    for first in range(0, len(rows), 2):
        pair = rows[first : first + 2]
        end = start + per_letter * sum(map(len, pair))
        yield Segment(start, end, "\n".join(pair))
        start = end


def _clock(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(1000 * seconds), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"
