"""Reads the sound of a file, by FFmpeg's libraries."""

import logging
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from morphlm.errors import InputError

Audio = NDArray[np.float32]

RATE = 16_000
_QUIET, _MOST_GAIN = 0.1, 100  # a peak, and a factor

_log = logging.getLogger(__name__)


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
    samples, damaged = bytearray(), 0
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
                    damaged += 1
                    continue
                for frame in frames:
                    samples += b"".join(part.to_ndarray().tobytes() for part in resampler.resample(frame))
    samples += b"".join(part.to_ndarray().tobytes() for part in resampler.resample(None))
    if damaged and not samples:
        raise InputError(path, None, "is damaged throughout")
    if damaged:
        _log.warning(f"{path} is damaged, and {damaged:,} of its packets are left out")
    return samples
