"""Seeded clips and tracks, small enough to make in a moment."""

import io
from collections.abc import Mapping, Sequence
from random import Random
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from deskgym import Verdict
from deskgym.authoring.media import retagged
from deskgym.authoring.pictures import looks_like, region
from deskgym.suite.gimp._photos import landscapes, signposted

if TYPE_CHECKING:
    from av.container import OutputContainer

SCENE_SECONDS = 10
FRAME = (480, 270)
_RATE, _FRAMES_A_SECOND, _MP3_BITS_A_SECOND, _MP3_FRAME_BYTES = 8000, 3, 16000, 144
_MOODS = ("Amber", "Quiet", "Northern", "Paper", "Silver", "Hollow", "Early", "Distant", "Winter", "Broken")
_THINGS = ("Harbour", "Lantern", "Orchard", "Signal", "River", "Window", "Engine", "Meadow", "Letter", "Bridge")


def titles(rng: Random, count: int) -> list[str]:
    return rng.sample([f"{mood} {thing}" for mood in _MOODS for thing in _THINGS], count)


def tune(rng: Random, seconds: int) -> list[int]:
    """Two notes a second, in semitones."""
    return [rng.randrange(24) for _ in range(2 * seconds)]


def _add_sound(container: "OutputContainer", codec: str, notes: Sequence[int], rate: int, bits: int) -> None:
    import av

    stream = container.add_stream(codec, rate, {"reservoir": "0", "aac_coder": "fast"}, layout="mono", bit_rate=bits)
    assert isinstance(stream, av.AudioStream)
    hertz = np.repeat(220 * 2 ** (np.array(notes) / 12), rate // 2)
    wave = (0.3 * np.sin(2 * np.pi * np.cumsum(hertz) / rate)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(wave[None], "fltp", "mono")
    frame.sample_rate, frame.pts = rate, 0
    container.mux([*stream.encode(frame), *stream.encode(None)])


def sound(notes: Sequence[int], form: str = "mp3", codec: str = "libmp3lame") -> bytes:
    import av

    output, bare = io.BytesIO(), {"write_xing": "0", "id3v2_version": "0"} if form == "mp3" else {}
    with av.open(output, "w", form, options=bare) as container:
        _add_sound(container, codec, notes, _RATE, _MP3_BITS_A_SECOND)
    return output.getvalue()


def track(rng: Random, seconds: int, tags: Mapping[str, str]) -> bytes:
    """An MP3 file that repeats a short tune. It runs a little over, so that every player shows the same length."""
    loop, size = sound(tune(rng, 3)), round((seconds + 0.25) * _MP3_BITS_A_SECOND / 8)
    return retagged(tags)((loop * (size // len(loop) + 1))[: size - size % _MP3_FRAME_BYTES])


def clip(scenes: Sequence[Image.Image], notes: Sequence[int] = (), seconds: int = SCENE_SECONDS) -> bytes:
    """An MP4 file that holds each picture for `seconds`. Without notes, it has no sound track."""
    import av

    output = io.BytesIO()
    with av.open(output, "w", "mp4") as container:
        options = {"preset": "ultrafast", "crf": "20", "threads": "1", "g": str(5 * _FRAMES_A_SECOND)}
        stream = container.add_stream("libx264", _FRAMES_A_SECOND, options)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = scenes[0].size
        stream.codec_context.colorspace = 6  # BT.601, which the conversion below uses. Players would guess.
        if notes:
            _add_sound(container, "aac", notes, 16000, 24000)
        for number, scene in enumerate(scenes):
            frame = av.VideoFrame.from_ndarray(np.asarray(scene), "rgb24").reformat(format="yuv420p")
            for count in range(seconds * _FRAMES_A_SECOND):
                frame.pts = number * seconds * _FRAMES_A_SECOND + count
                container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return output.getvalue()


def road_trip(rng: Random, towns: Sequence[str]) -> list[Image.Image]:
    """A scene with each town's sign."""
    return [signposted(scene, town) for scene, town in zip(landscapes(rng, FRAME, len(towns)), towns, strict=True)]


def shows(found: Image.Image, scene: Image.Image) -> Verdict:
    """The top and the bottom are not judged: VLC's messages are there, and they get into its snapshots."""
    middle = region(FRAME, [(0, FRAME[1] * 3 // 10, FRAME[0], FRAME[1] * 8 // 10)])
    return looks_like("The still", found, scene, tolerance=24, where=middle, patch=16)
