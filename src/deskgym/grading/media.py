"""Readers for sound and video from a desktop."""

import io
from collections.abc import Iterator
from itertools import islice

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray
from PIL import Image

from deskgym.core.errors import BadResult
from deskgym.grading.readers import MAX_PIXELS, parsing

MAX_SOUND_SECONDS = 1800
MAX_SAMPLES = 400_000_000
"""Over all channels, as they are stored."""
# No playlists, manifests or concat scripts, which name other files.
_FORMATS = "aac,ac3,aiff,asf,au,avi,caf,flac,flv,gif,matroska,mov,mp3,mpeg,mpegts,ogg,w64,wav,wv,xwd_pipe"
_SEALED = {"format_whitelist": _FORMATS, "protocol_whitelist": "none"}


def sealed(data: bytes) -> InputContainer:
    """A container that can reach nothing but its own bytes. Use it under `parsing`."""
    return av.open(io.BytesIO(data), "r", container_options=_SEALED, metadata_errors="replace")


def frames(data: bytes, limit: int) -> Iterator[Image.Image]:
    """The first frames of a video."""
    with parsing("video"), sealed(data) as container:
        if not container.streams.video:
            raise BadResult("The file holds no video.")
        stream = container.streams.video[0]
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        for frame in islice(container.decode(stream), limit):
            yield Image.fromarray(frame.to_ndarray(format="rgb24"))


def sound(data: bytes, rate: int) -> NDArray[np.float32]:
    """The mean of the channels, at `rate` samples a second. Needs the `audio` extra."""
    import soxr

    with parsing("sound file"), sealed(data) as container:
        if not container.streams.audio:
            raise BadResult("The file holds no sound.")
        stream = container.streams.audio[0]
        as_floats, pieces, length = av.AudioResampler("fltp", rate=stream.rate), [], 0
        for packet in container.demux(stream):
            try:
                decoded = packet.decode()
            except av.InvalidDataError:
                continue  # As players do: tags and padding are common among an MP3's frames.
            for frame in (converted for stored in decoded for converted in as_floats.resample(stored)):
                length += frame.samples
                if length > MAX_SOUND_SECONDS * stream.rate or length * frame.layout.nb_channels > MAX_SAMPLES:
                    raise BadResult(f"The sound is longer than {MAX_SOUND_SECONDS} s or {MAX_SAMPLES} samples.")
                pieces.append(frame.to_ndarray().mean(axis=0))
        if not length:
            raise BadResult("The sound has no samples.")
        samples: NDArray[np.float32] = np.concatenate(pieces)
        if not np.isfinite(samples).all():
            raise BadResult("The sound has samples that are not numbers.")
        if stream.rate == rate:
            return samples
        samples = soxr.resample(samples, stream.rate, rate, "HQ")
        return np.pad(samples, (0, max(0, -(-length * rate // stream.rate) - len(samples))))
