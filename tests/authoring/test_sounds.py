"""The checks of sound and video, against files that FFmpeg writes and reads."""

import io
import struct
from functools import cache
from random import Random

import av
import numpy as np
import pytest
import soundfile
from PIL import Image

from deskgym.authoring.media import is_mp3, retagged, sounds_like
from deskgym.authoring.videos import Streams, sound_track, streams
from deskgym.core.errors import BadResult
from deskgym.grading import sound_files
from deskgym.suite.vlc._clips import clip, sound, track, tune

NOTES = tune(Random(0), 5)
WANTED = sound(NOTES, "WAV")
CLIP = clip([Image.new("RGB", (48, 27), "teal")], NOTES, 5)


@cache
def converted(container, codec, rate=44100, **options):
    with av.open(output := io.BytesIO(), "w", container, options=options) as file, av.open(io.BytesIO(WANTED)) as wav:
        stream = file.add_stream(codec, rate, options, layout="stereo", bit_rate=96_000)
        for frame in (*wav.decode(audio=0), None):
            file.mux(stream.encode(frame))
    return output.getvalue()


@pytest.mark.parametrize(
    ("made", "mp3"),
    [
        (lambda: retagged({"title": "A"})(sound(NOTES)), True),
        (lambda: converted("mp3", "libmp3lame"), True),
        (lambda: converted("mp3", "libmp3lame", 22050), True),
        (lambda: converted("mp3", "libmp3lame", abr="1", write_xing="0"), True),
        (lambda: converted("mp2", "mp2"), False),
        (lambda: converted("wav", "libmp3lame"), False),
        (lambda: converted("flac", "flac"), False),
        (lambda: converted("ogg", "libopus", 48000), False),
        (lambda: sound_track(converted("mp4", "aac")), False),
        (lambda: sound_track(CLIP), False),
    ],
)
def test_a_sound_is_known_in_any_codec_and_only_mp3_is_mp3(made, mp3):
    assert sounds_like("It", made(), WANTED).score == 1
    assert sounds_like("It", made(), sound(NOTES[::-1])).score == 0
    assert is_mp3("It", made()).score == mp3


def test_an_mp3_file_is_read_past_the_length_that_it_states():
    assert "lasts 10." in sounds_like("It", converted("mp3", "libmp3lame") * 2, WANTED).reason


def test_a_video_is_no_mp3_file_and_neither_is_one_with_a_picture():
    for video in (CLIP, converted("mp4", "libmp3lame"), retagged({})(CLIP)):
        with pytest.raises(BadResult, match="not a readable MP3"):
            is_mp3("It", video)
    cover = b"\0image/png\0\3\0\x89PNG"
    frame = b"APIC" + struct.pack(">IH", len(cover), 0) + cover
    assert is_mp3("It", b"ID3\3\0\0" + struct.pack(">I", len(frame)) + frame + sound(NOTES)).score == 0


def test_ffmpeg_reads_the_clips_and_tracks_of_the_tasks():
    assert streams(CLIP) == Streams("avi", video=("mjpeg",), audio=("pcm_s16le",))
    assert streams(clip([Image.new("RGB", (48, 27))])).audio == ()
    for data, seconds in ((CLIP, 5), (track(Random(0), 61, {}), 61)):
        with av.open(io.BytesIO(data)) as file:
            assert file.duration // av.time_base == seconds


def test_a_sound_that_is_too_long_or_not_made_of_numbers_is_refused(monkeypatch):
    for samples, rate, said in ((np.full(9000, np.nan), 8000, "not numbers"), (np.zeros(9), 1, "1 samples a second")):
        soundfile.write(file := io.BytesIO(), samples, rate, "FLOAT", format="WAV")
        with pytest.raises(BadResult, match=said):
            sounds_like("It", file.getvalue(), WANTED)
    monkeypatch.setattr(sound_files, "MAX_SECONDS", 4)
    with pytest.raises(BadResult, match="longer than 4 s"):
        sounds_like("It", sound(NOTES), WANTED)
