"""Measures of how alike two pictures are."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SSIM_WINDOW = 7


def phash(image: Image.Image) -> NDArray[np.bool_]:
    """The 8 by 8 bits of ImageHash's perceptual hash."""
    # A plain picture's bits are decided by rounding, so the transform must be the one that ImageHash uses.
    from scipy.fft import dct

    pixels = np.asarray(image.convert("L").resize((32, 32), Image.Resampling.LANCZOS))
    low = dct(dct(pixels, axis=0), axis=1)[:8, :8]
    return np.asarray(low > np.median(low))


def ssim(first: Image.Image, second: Image.Image, window: int = SSIM_WINDOW) -> float:
    """The structural similarity, from -1 to 1, of two pictures of one size. Alpha is dropped."""
    from skimage.metrics import structural_similarity

    mode = "L" if first.mode == second.mode == "L" else "RGB"
    planes = (np.atleast_3d(np.asarray(image.convert(mode))) for image in (first, second))
    return float(structural_similarity(*planes, win_size=window, channel_axis=2))  # type: ignore[no-untyped-call]


@lru_cache(maxsize=1024)
def colour_distance(first: tuple[int, ...], second: tuple[int, ...]) -> float:
    """The CIEDE2000 distance of two 8-bit sRGB colours."""
    from skimage.color import deltaE_ciede2000, rgb2lab

    return float(deltaE_ciede2000(*rgb2lab(np.array([first, second]) / 255)))  # type: ignore[no-untyped-call]
