"""How alike two sounds are. The numbers are those of librosa's and fastdtw's defaults, without their compilers."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

RATE = 22050
_WINDOW, _HOP, _BANDS, _COEFFICIENTS, _DECIBELS = 2048, 512, 128, 20, 80
_BLOCK = 2048
Series = NDArray[np.float64]
Path = list[tuple[int, int]]


def _mel_filters() -> NDArray[np.float32]:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz (15 mel) and logarithmic above."""
    step = math.log(6.4) / 27
    mels = np.linspace(0, 15 + math.log(RATE / 2000) / step, _BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))[:, None]
    low, peak, high = edges[:-2], edges[1:-1], edges[2:]
    hertz = np.fft.rfftfreq(_WINDOW, 1 / RATE)
    triangles = np.maximum(0, np.minimum((hertz - low) / (peak - low), (high - hertz) / (high - peak)))
    return np.asarray(triangles * 2 / (high - low), np.float32)


def mfcc(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """A row of mel-frequency cepstral coefficients for each frame of a sound at `RATE`."""
    from scipy.fft import dct, rfft

    frames = sliding_window_view(np.pad(samples, _WINDOW // 2), _WINDOW)[::_HOP]
    window, filters = np.hanning(_WINDOW + 1)[:-1], _mel_filters().T
    blocks = (frames[start : start + _BLOCK] for start in range(0, len(frames), _BLOCK))
    power = np.concatenate([np.abs(rfft(block * window)).astype(np.float32) ** 2 @ filters for block in blocks])
    decibels = 10 * np.log10(np.maximum(power, 1e-10))
    return np.asarray(dct(np.maximum(decibels, decibels.max() - _DECIBELS), norm="ortho")[:, :_COEFFICIENTS])


def _columns(coarse: Path, rows: int, columns: int) -> list[range]:
    """For each row, the columns within one coarse cell of a path that was found at half the resolution."""
    first, last = [columns] * (rows // 2 + 3), [0] * (rows // 2 + 3)
    for row, column in coarse:
        for near in range(max(0, row - 1), row + 2):
            first[near], last[near] = min(first[near], column - 1), max(last[near], column + 1)
    return [range(max(0, 2 * first[row // 2]), min(columns, 2 * last[row // 2] + 2)) for row in range(rows)]


def _halved(series: Series) -> Series:
    return (series[:-1:2] + series[1::2]) / 2


def _directions(series: Series) -> Series:
    return np.asarray(series / np.maximum(np.linalg.norm(series, axis=1, keepdims=True), np.finfo(float).tiny))


def warp(first: Series, second: Series) -> tuple[float, Path]:
    """The total cosine distance and the paired rows, by FastDTW (Salvador and Chan) with radius 1."""
    if min(len(first), len(second)) < 3:
        spans = [range(len(second))] * len(first)
    else:
        spans = _columns(warp(_halved(first), _halved(second))[1], len(first), len(second))
    first, second = _directions(first), _directions(second)
    totals, before = {(-1, -1): 0.0}, {}
    for row, span in enumerate(spans):
        distances = np.clip(1 - second[span.start : span.stop] @ first[row], 0, 2).tolist()
        for column, distance in zip(span, distances, strict=True):
            steps = (row - 1, column), (row, column - 1), (row - 1, column - 1)
            costs = [totals.get(step, math.inf) + distance for step in steps]
            totals[row, column] = least = min(costs)
            before[row, column] = steps[costs.index(least)]
    path = [(len(first) - 1, len(second) - 1)]
    while path[-1] != (0, 0):
        path.append(before[path[-1]])
    return totals[path[0]], path[::-1]
