"""Reads the sound of a file, by FFmpeg's libraries."""

from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from morphlm.errors import InputError

Audio = NDArray[np.float32]

RATE = 16_000
_QUIET, _MOST_GAIN = 0.1, 100  # a peak, and a factor
_MOST_LOST = 0.1  # seconds of damaged packets, which is less than a word. Many an MP3 ends in one.


def read_audio(path: Path) -> Audio:
    """The first sound track, in one channel at `RATE`. A very quiet one is made louder."""
    try:
        audio = np.frombuffer(_decoded(path), np.float32)
    except (av.FFmpegError, OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(path, None, f"cannot be read as a recording: {reason}") from None
    peak = max(audio.max(initial=0), -audio.min(initial=0))
    if not np.isfinite(peak):
        raise InputError(path, None, "has samples that are not numbers")
    if 0 < peak < _QUIET:
        audio *= min(_QUIET / peak, _MOST_GAIN)
    return audio


def _decoded(path: Path) -> bytearray:
    samples, lost = bytearray(), 0.0
    resampler = av.AudioResampler("flt", "mono", RATE)
    no_links = {"protocol_whitelist": "none"}  # or a playlist would open other files and addresses
    with path.open("rb") as file:
        if not file.peek(1):
            raise InputError(path, None, "is empty")
        with av.open(file, "r", options=no_links, metadata_errors="ignore") as container:
            if not container.streams.audio:
                raise InputError(path, None, "has no sound")
            for packet in container.demux(container.streams.audio[0]):
                try:
                    frames = packet.decode()
                except av.InvalidDataError:
                    lost += float(packet.duration * packet.time_base) if packet.duration else _MOST_LOST
                    continue
                for frame in frames:
                    samples += b"".join(part.to_ndarray().tobytes() for part in resampler.resample(frame))
    samples += b"".join(part.to_ndarray().tobytes() for part in resampler.resample(None))
    if lost and not samples:
        raise InputError(path, None, "is damaged throughout")
    if lost > _MOST_LOST:
        raise InputError(
            path, None, f"is damaged, and {lost:.1f} seconds of it cannot be read. Convert it to keep the rest"
        )
    return samples
