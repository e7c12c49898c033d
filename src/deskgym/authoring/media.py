"""Sound, tags, playlists and VLC's settings."""

import posixpath
import struct
from collections.abc import Callable, Mapping
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from deskgym.core.desktop import HOME
from deskgym.core.errors import BadResult
from deskgym.core.grade import Change, Check, Evidence, Probe, Verdict
from deskgym.grading import id3, readers, sound_files
from deskgym.grading.probes import file
from deskgym.grading.verdicts import holds, same_items

__all__ = ["is_mp3", "mp3_tags", "playlist", "retagged", "sounds_like", "vlc_edited", "vlc_has"]

_VLCRC = file("~/.config/vlc/vlcrc")  # VLC writes it when its preferences are saved.
_SPECTRA_A_SECOND, _WINDOW_SECONDS = 20, 0.128
_BINS = 513  # With that window, up to 4 kHz.
_AUDIBLE = 0.02  # Of the wanted level: 34 dB less.
_SILENCE = 1e-4
_ID3_FRAMES = {"title": b"TIT2", "artist": b"TPE1", "album": b"TALB", "tracknumber": b"TRCK", "date": b"TDRC"}
_ID3_FRAMES |= {"genre": b"TCON"}
_XSPF = "{http://xspf.org/ns/0/}"


def is_mp3(what: str, data: bytes) -> Verdict:
    """Whether a file is MP3 sound and holds no picture, whatever its name."""
    if (found := sound_files.form(data)) != sound_files.MP3:
        return Verdict(0, "{} is not MP3: its container is {} and its codec {}.".format(what, *found))
    with readers.parsing("MP3 file"):
        return holds(not id3.has_picture(data), f"{what} is MP3 sound without a picture")


def _spectra(data: bytes) -> tuple[NDArray[np.float64], float]:
    """Return the spectra, each scaled to the same length, and the sound's mean level."""
    samples, rate = sound_files.samples(data)
    if len(samples) < rate:
        raise BadResult("The sound is shorter than a second.")
    window = np.hanning(round(_WINDOW_SECONDS * rate))
    starts = np.arange(0, len(samples) - len(window), rate / _SPECTRA_A_SECOND).astype(int)
    spectra = np.zeros((len(starts), _BINS))
    for row, start in zip(spectra, starts, strict=True):
        spectrum = np.fft.rfft(samples[start : start + len(window)] * window)[:_BINS]
        row[: len(spectrum)] = np.abs(spectrum)
    return np.asarray(spectra / np.maximum(np.linalg.norm(spectra, axis=1, keepdims=True), _SILENCE)), float(
        np.std(samples)
    )


def sounds_like(what: str, found: bytes, wanted: bytes, *, slack: float = 1) -> Verdict:
    """Whether two MP3, Ogg, FLAC or WAV files have the same sound, at any audible volume.

    `slack` seconds may be cut or added. It compares the spectra below 4 kHz, 20 times a second.
    `wanted` must not have long silences.
    """
    (first, level), (second, wanted_level) = _spectra(found), _spectra(wanted)
    if level < _AUDIBLE * wanted_level:
        return Verdict(0, f"{what} is too quiet to hear.")
    reach = round(slack * _SPECTRA_A_SECOND)
    if abs(len(first) - len(second)) > reach:
        lasts, should = (len(each) / _SPECTRA_A_SECOND for each in (first, second))
        return Verdict(0, f"{what} lasts {lasts:.1f} s, not {should:.1f} s.")

    def likeness(lag: int) -> float:
        one, other = first[max(lag, 0) :], second[max(-lag, 0) :]
        shared = min(len(one), len(other))
        return float((one[:shared] * other[:shared]).sum()) / max(shared, 1)

    best = max(map(likeness, range(-reach, reach + 1)))
    return Verdict(best >= 0.9, f"{what} is {best:.0%} like the one wanted; 90% is needed.")


def mp3_tags(data: bytes) -> dict[str, str]:
    """Those of title, artist, album, tracknumber, date and genre that an MP3 file has."""
    with readers.parsing("MP3 file"):
        return {name: values[0].strip() for name, values in id3.tags(data).items() if name in _ID3_FRAMES and values}


def _syncsafe(size: int) -> bytes:
    return struct.pack("4B", *(size >> shift & 127 for shift in (21, 14, 7, 0)))


def retagged(tags: Mapping[str, str]) -> Callable[[bytes], bytes]:
    """A change that gives an MP3 file these of the `mp3_tags`, and no others."""

    def change(data: bytes) -> bytes:
        texts = {_ID3_FRAMES[name]: b"\3" + value.encode() for name, value in tags.items()}
        frames = b"".join(key + _syncsafe(len(text)) + b"\0\0" + text for key, text in texts.items())
        return b"ID3\4\0\0" + _syncsafe(len(frames)) + frames + id3.untagged(data)

    return change


def playlist(data: bytes, folder: str) -> list[str]:
    """The entries of an XSPF or M3U playlist that lies in `folder`. All paths are relative to the home folder."""
    content = readers.text(data)
    if content.lstrip().startswith("<"):
        entries = [(each.text or "").strip() for each in readers.xml(data).iter(f"{_XSPF}location")]
    else:
        entries = [line for line in map(str.strip, content.splitlines()) if line and not line.startswith("#")]
    paths = (posixpath.join(HOME, folder, unquote(entry.removeprefix("file://"))) for entry in entries)
    return [posixpath.normpath(path).removeprefix(f"{HOME}/") for path in paths]


def _options(data: bytes) -> dict[str, str]:
    """VLC leaves out the options that are at their default."""
    lines = (line.partition("=") for line in readers.text(data).splitlines() if not line.startswith(("#", "[")))
    return {key: value for key, equals, value in lines if equals}


def vlc_has(name: str, wanted: Mapping[str, str | None]) -> Check:
    """These options have these values. None stands for VLC's default."""

    def judge(evidence: Evidence) -> Verdict:
        found = _options(evidence[_VLCRC])
        return same_items("VLC's options", {key: found.get(key) for key in wanted}, wanted)

    return Check(name, [_VLCRC], judge)


def vlc_edited(options: Mapping[str, str | None]) -> dict[Probe, Change]:
    """The changes of a near miss or an alternative. None puts an option back to its default."""

    def change(data: bytes) -> str:
        return "".join(f"{key}={it}\n" for key, it in {**_options(data), **options}.items() if it is not None)

    return {_VLCRC: change}
