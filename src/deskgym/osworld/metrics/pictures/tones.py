"""Changes of brightness, saturation, contrast and sharpness."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageStat

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.osworld.files import File
from deskgym.osworld.metrics.pictures.likeness import LANCZOS, pictures, similar
from deskgym.osworld.parts import metric

Measure = Callable[[Image.Image], float]


def _brightness(image: Image.Image) -> float:
    return ImageStat.Stat(image.convert("L")).mean[0]


def _saturation(image: Image.Image) -> float:
    return ImageStat.Stat(image.convert("HSV")).mean[1]


def _contrast(image: Image.Image) -> float:
    """Over the samples as they are stored, so alpha and a palette's indices count."""
    return float(np.asarray(image, np.float32).std())


def _sharpness(image: Image.Image) -> float:
    from scipy.ndimage import laplace

    return float(laplace(np.asarray(image.convert("L"), float), mode="mirror").var())


def _changed(measure: Measure, actual: Image.Image, original: Image.Image, *, up: bool) -> Verdict:
    new, old = measure(actual), measure(original)
    reason = f"The {measure.__name__[1:]} is {new:.3f}, and must be {'above' if up else 'below'} {old:.3f}."
    return Verdict(new > old if up else new < old, reason)


def _at_mid_grey(image: Image.Image) -> Image.Image:
    if not (brightness := _brightness(image)):
        raise BadResult("The picture is all black.")
    factor = 128 / brightness
    return image.point(lambda sample: min(255, int(sample * factor)))


@metric("gimp")
def check_brightness_decrease_and_structure_sim(result: File, expected: File, *, threshold: float = 0.03) -> Verdict:
    actual, original = pictures(result, expected)
    if not (darker := _changed(_brightness, actual, original, up=False)).score:
        return darker
    sides = _at_mid_grey(actual).resize(original.size, LANCZOS), _at_mid_grey(original)
    first, second = (np.asarray(image.convert("RGB"), np.float32) / 255 for image in sides)
    error = float(np.mean((first - second) ** 2))
    reason = f"At equal brightness the mean squared error is {error:.4f}, and must be under {threshold}."
    return Verdict(error < threshold, reason)


@metric("gimp")
def check_saturation_increase_and_structure_sim(result: File, expected: File) -> Verdict:
    actual, original = (image.convert("HSV") for image in pictures(result, expected))
    verdict = _changed(_saturation, actual, original, up=True)
    for channel, what in ("H", "the hues"), ("V", "the values"):
        if verdict.score:
            verdict = similar(actual.getchannel(channel), original.getchannel(channel), what=what)
    return verdict


@metric("gimp")
def check_contrast_increase_and_structure_sim(result: File, expected: File) -> Verdict:
    actual, original = pictures(result, expected)
    higher = _changed(_contrast, actual, original, up=True)
    return similar(actual, original, 0.65) if higher.score else higher


@metric("gimp")
def increase_saturation(original: File, edited: File) -> Verdict:
    return _changed(_saturation, *pictures(edited, original), up=True)


@metric("gimp")
def decrease_brightness(original: File, edited: File) -> Verdict:
    return _changed(_brightness, *pictures(edited, original), up=False)


@metric("gimp")
def check_sharper(result: File, expected: File) -> Verdict:
    return _changed(_sharpness, *pictures(result, expected), up=True)
