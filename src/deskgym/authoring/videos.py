"""Video, and sound in any codec. A task that imports this module is refused without the `media` extra."""

import io
import wave
from dataclasses import dataclass

from deskgym.core.errors import BadResult
from deskgym.core.optional import needing
from deskgym.grading.readers import parsing
from deskgym.grading.sound_files import MAX_SECONDS

with needing("Judging a video", "'deskgym[media]'"):
    import av

    from deskgym.grading.media import sealed

__all__ = ["Streams", "sound_track", "streams"]

_RATE = 16000


@dataclass(frozen=True)
class Streams:
    """What a media file holds, by FFmpeg's names: `Streams("mp3", video=(), audio=("mp3",))`."""

    container: str
    video: tuple[str, ...]
    audio: tuple[str, ...]


def streams(data: bytes) -> Streams:
    """The real format of a sound or video file, whatever its name."""
    with parsing("media file"), sealed(data) as container:
        video, audio = (
            tuple(stream.codec_context.codec.canonical_name for stream in kind)
            for kind in (container.streams.video, container.streams.audio)
        )
        return Streams(container.format.name, video, audio)


def sound_track(data: bytes) -> bytes:
    """The sound of a video or sound file, as a mono WAV file for `media.sounds_like`."""
    output, resampler = io.BytesIO(), av.AudioResampler("s16", "mono", _RATE)
    with parsing("media file"), sealed(data) as container:
        if not container.streams.audio:
            raise BadResult("The file holds no sound.")
        with wave.open(output, "wb") as file:
            file.setparams((1, 2, _RATE, 0, "NONE", ""))
            for frame in (each for stored in container.decode(audio=0) for each in resampler.resample(stored)):
                file.writeframesraw(frame.to_ndarray().tobytes())
                if file.tell() > MAX_SECONDS * _RATE:
                    raise BadResult(f"The sound is longer than {MAX_SECONDS} s.")
    return output.getvalue()
