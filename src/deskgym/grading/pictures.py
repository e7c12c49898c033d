"""Measures of how alike two pictures are."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image


def phash(image: Image.Image) -> NDArray[np.bool_]:
    """The 8 by 8 bits of ImageHash's perceptual hash."""
    # A plain picture's bits are decided by rounding, so the transform must be the one that ImageHash uses.
    from scipy.fft import dct

    pixels = np.asarray(image.convert("L").resize((32, 32), Image.Resampling.LANCZOS))
    low = dct(dct(pixels, axis=0), axis=1)[:8, :8]
    return np.asarray(low > np.median(low))
