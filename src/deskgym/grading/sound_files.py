"""Readers for MP3, Ogg, FLAC and WAV files from a desktop. They need no extra."""

import io

import numpy as np
from numpy.typing import NDArray
from soundfile import LibsndfileError, SoundFile

from deskgym.core.errors import BadResult
from deskgym.grading import id3
from deskgym.grading.readers import parsing

MAX_SECONDS = 600
MAX_SAMPLES = 64_000_000
"""Over all channels."""
RATES = range(4000, 384_001)
MP3 = ("MP3", "MPEG_LAYER_III")


def _opened(data: bytes) -> SoundFile:
    """Without tags, about which its MP3 decoder would write to the terminal."""
    try:
        return SoundFile(io.BytesIO(id3.untagged(data)))
    except LibsndfileError:  # Its text holds an address in memory, and a reason must be the same on a regrade.
        raise BadResult("The file is not a readable MP3, Ogg, FLAC or WAV file.") from None


def form(data: bytes) -> tuple[str, str]:
    """The container and the codec, by libsndfile's names."""
    with parsing("sound file"), _opened(data) as file:
        return file.format, file.subtype


def _to_its_end(data: bytes) -> bytes:
    """libsndfile reads an MP3 file only as far as its first frame suggests, and players read on.

    So this puts a silent frame of the lowest bit rate first, from which no length is judged too short.
    """
    with _opened(data) as file:
        if (file.format, file.subtype) != MP3 or not (frames := id3.untagged(data)).startswith(b"\xff"):
            return data
        size = (144 * 32_000 if file.samplerate >= 32_000 else 72 * 8000) // file.samplerate
    no_checksum, lowest_rate = frames[1] | 1, frames[2] & 0b1100 | 0b10000
    return bytes([0xFF, no_checksum, lowest_rate, frames[3]]).ljust(size, b"\0") + frames


def samples(data: bytes) -> tuple[NDArray[np.float32], int]:
    """The mean of the channels, and how many samples make a second."""
    with parsing("sound file"), _opened(_to_its_end(data)) as file:
        if (rate := file.samplerate) not in RATES:
            raise BadResult(f"The sound has {rate} samples a second, not from {RATES[0]} to {RATES[-1]}.")
        most = min(MAX_SECONDS * rate, MAX_SAMPLES // file.channels)
        # In one piece: soundfile seeks after each read, which disturbs the decoding of an MP3 file.
        channels = file.read(most + 1, "float32", always_2d=True)
    if len(channels) > most:
        raise BadResult(f"The sound is longer than {MAX_SECONDS} s or {MAX_SAMPLES} samples.")
    if not np.isfinite(channels).all():
        raise BadResult("The sound has samples that are not numbers.")
    return np.clip(channels, -1, 1, out=channels).mean(axis=1), rate
