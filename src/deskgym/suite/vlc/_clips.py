"""Seeded clips and tracks, small enough to make in a moment."""

import io
from collections.abc import Mapping, Sequence
from random import Random

import numpy as np
import soundfile
from numpy.typing import NDArray
from PIL import Image

from deskgym import Verdict
from deskgym.authoring.media import retagged
from deskgym.authoring.pictures import encoded, looks_like, region
from deskgym.suite.gimp._photos import landscapes, signposted
from deskgym.suite.vlc._avi import avi

SCENE_SECONDS = 10
FRAME = (480, 270)
_FRAMES_A_SECOND, _CLIP_RATE = 3, 24000
_RATE, _MP3_BITS_A_SECOND, _MP3_FRAME_BYTES = 8000, 16000, 144
# libsndfile's way to ask for that many bits. Frames so small have no room for a header that states a length.
_MP3 = {"bitrate_mode": "CONSTANT", "compression_level": 0.85}
_MOODS = ("Amber", "Quiet", "Northern", "Paper", "Silver", "Hollow", "Early", "Distant", "Winter", "Broken")
_THINGS = ("Harbour", "Lantern", "Orchard", "Signal", "River", "Window", "Engine", "Meadow", "Letter", "Bridge")


def titles(rng: Random, count: int) -> list[str]:
    return rng.sample([f"{mood} {thing}" for mood in _MOODS for thing in _THINGS], count)


def tune(rng: Random, seconds: int) -> list[int]:
    """Two notes a second, in semitones."""
    return [rng.randrange(24) for _ in range(2 * seconds)]


def _samples(notes: Sequence[int], rate: int) -> NDArray[np.int16]:
    hertz = np.repeat(220 * 2 ** (np.array(notes) / 12), rate // 2)
    return np.asarray(10_000 * np.sin(2 * np.pi * np.cumsum(hertz) / rate), "<i2")


def sound(notes: Sequence[int], form: str = "MP3") -> bytes:
    output = io.BytesIO()
    soundfile.write(output, _samples(notes, _RATE), _RATE, format=form, **(_MP3 if form == "MP3" else {}))
    return output.getvalue()


def track(rng: Random, seconds: int, tags: Mapping[str, str]) -> bytes:
    """An MP3 file that repeats a short tune. It runs a little over, so that every player shows the same length."""
    loop, size = sound(tune(rng, 3)), round((seconds + 0.25) * _MP3_BITS_A_SECOND / 8)
    return retagged(tags)((loop * (size // len(loop) + 1))[: size - size % _MP3_FRAME_BYTES])


def clip(scenes: Sequence[Image.Image], notes: Sequence[int] = (), seconds: int = SCENE_SECONDS) -> bytes:
    """An AVI file that holds each picture for `seconds`. Without notes, it has no sound track."""
    frames = [jpeg for scene in scenes for jpeg in [encoded(scene, "JPEG", quality=85)] * seconds * _FRAMES_A_SECOND]
    return avi(frames, scenes[0].size, _FRAMES_A_SECOND, _samples(notes, _CLIP_RATE).tobytes(), _CLIP_RATE)


def road_trip(rng: Random, towns: Sequence[str]) -> list[Image.Image]:
    """A scene with each town's sign."""
    return [signposted(scene, town) for scene, town in zip(landscapes(rng, FRAME, len(towns)), towns, strict=True)]


def shows(found: Image.Image, scene: Image.Image) -> Verdict:
    """The top and the bottom are not judged: VLC's messages are there, and they get into its snapshots."""
    middle = region(FRAME, [(0, FRAME[1] * 3 // 10, FRAME[0], FRAME[1] * 8 // 10)])
    return looks_like("The still", found, scene, tolerance=24, where=middle, patch=16)
