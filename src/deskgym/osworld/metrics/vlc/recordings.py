"""Sound and video files."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.osworld.files import File, load
from deskgym.osworld.metrics.pictures.measures import phash
from deskgym.osworld.metrics.vlc import sounds
from deskgym.osworld.parts import Extra, metric

T = TypeVar("T")


def _compare(result: File, expected: File, reader: Callable[[bytes], T], judge: Callable[[T, T], Verdict]) -> Verdict:
    """Two files from the desktop that cannot be decoded count as equal."""
    decoded, reasons = [], []
    for file in result, expected:
        try:
            decoded.append(load(file, reader))
        except BadResult as bad:
            reasons.append(str(bad))
    if len(reasons) == 2 and result is not None and expected is not None:
        return Verdict(1, f"OSWorld takes two unreadable files to be equal. {reasons[0]}")
    return Verdict(0, reasons[0]) if reasons else judge(*decoded)


def _timbre(data: bytes) -> sounds.Series:
    from deskgym.grading.media import sound

    series = sounds.mfcc(sound(data, sounds.RATE))
    if not np.isfinite(series).all():
        raise BadResult("The sound's samples are far out of range.")
    peaks = abs(series).max(axis=0)
    return np.asarray(series / np.where(peaks > 0, peaks, 1), float)


@metric("vlc", extra=Extra("audio", "soxr"))
def compare_audios(result: File, expected: File) -> Verdict:
    def judge(actual: sounds.Series, wanted: sounds.Series) -> Verdict:
        total, path = sounds.warp(actual, wanted)
        mean = round(total / len(path), 12)  # Or rounding errors would keep a perfect copy just short of 1.
        return Verdict(math.exp(-mean), f"The mean distance between the sounds' MFCCs is {mean:.4f}.")

    import soxr  # noqa: F401 - without it, `load` would blame the file

    return _compare(result, expected, _timbre, judge)


@metric("vlc")
def compare_videos(result: File, expected: File, *, max_frames_to_check: int = 100, threshold: int = 5) -> Verdict:
    from deskgym.grading.media import frames

    def judge(actual: list[NDArray[np.bool_]], wanted: list[NDArray[np.bool_]]) -> Verdict:
        if len(actual) != len(wanted):
            return Verdict(0, f"One video ends after {min(len(actual), len(wanted))} frames, and the other goes on.")
        wrong = sum(np.count_nonzero(one != other) > threshold for one, other in zip(actual, wanted, strict=True))
        return Verdict(bool(wrong <= threshold), f"{wrong} of the first {len(actual)} frames differ; {threshold} may.")

    return _compare(result, expected, lambda data: list(map(phash, frames(data, max_frames_to_check))), judge)
