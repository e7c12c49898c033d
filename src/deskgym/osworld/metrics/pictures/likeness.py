"""Whether a picture looks like its reference."""

from PIL import Image, ImageChops

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading import readers
from deskgym.grading.verdicts import equal
from deskgym.osworld.files import BadTask, File
from deskgym.osworld.metrics.pairs import above, load_pair
from deskgym.osworld.metrics.pictures.measures import SSIM_WINDOW, ssim
from deskgym.osworld.parts import metric

LANCZOS = Image.Resampling.LANCZOS
_MAX_COMPARED_PIXELS = 16_000_000
"""Unless the reference has more. SSIM takes over 100 bytes for each."""


def pictures(result: File, expected: File) -> tuple[Image.Image, Image.Image]:
    return load_pair(result, expected, readers.picture)


def _at_least(threshold: float, similarity: float, what: str) -> Verdict:
    return Verdict(similarity >= threshold, f"The SSIM of {what} is {similarity:.4f}, and must reach {threshold}.")


def _require_window(size: tuple[int, int]) -> None:
    if min(size) < SSIM_WINDOW:
        raise BadResult(f"The picture has a side of under {SSIM_WINDOW} pixels.")


def similar(actual: Image.Image, wanted: Image.Image, threshold: float = 0.9, what: str = "the picture") -> Verdict:
    if actual.size != wanted.size:
        return equal("The picture's size", actual.size, wanted.size)
    _require_window(actual.size)
    return _at_least(threshold, ssim(actual, wanted), what)


def visible_box(image: Image.Image) -> tuple[int, int, int, int] | None:
    return image.convert("RGBA").getchannel("A").getbbox()


@metric("vlc")
def compare_images(result: File, expected: File, *, reference_base_result: float | None = None, **_: object) -> Verdict:
    actual, wanted = pictures(result, expected)
    size = min(actual.size, wanted.size)
    _require_window(size)
    if size[0] * size[1] > max(_MAX_COMPARED_PIXELS, wanted.width * wanted.height):
        raise BadResult(f"The picture is narrower than the reference, yet has over {_MAX_COMPARED_PIXELS} pixels.")
    score = ssim(actual.convert("L").resize(size, LANCZOS), wanted.convert("L").resize(size, LANCZOS))
    reason = f"The SSIM of the picture in grey is {score:.4f}"
    if reference_base_result is None:
        return Verdict(score, f"{reason}.")
    return Verdict(above(reference_base_result, score), f"{reason}, and credit starts at {reference_base_result}.")


@metric("gimp")
def compare_image_list(result: File | list[File], expected: File | list[File]) -> Verdict:
    if result is not None and expected is not None and isinstance(result, list) != isinstance(expected, list):
        raise BadTask("A list of pictures cannot be compared with a single one.")
    sides = (side if isinstance(side, list) else [side] for side in (result, expected))
    for number, files in enumerate(zip(*sides, strict=False), 1):
        actual, wanted = pictures(*files)
        # Where there is alpha, the box is that of the alpha channel alone.
        if box := ImageChops.difference(actual.resize(wanted.size, LANCZOS).convert(wanted.mode), wanted).getbbox():
            return Verdict(0, f"Picture {number} differs from its reference within {box}.")
    return Verdict(1, "No picture differs from its reference.")


@metric("gimp")
@metric("gimp", name="check_file_exists_and_structure_sim")
def check_structure_sim(result: File, expected: File) -> Verdict:
    return similar(*pictures(result, expected))


@metric("gimp")
def check_palette_and_structure_sim(result: File, expected: File) -> Verdict:
    actual, wanted = pictures(result, expected)
    return similar(actual, wanted) if actual.mode == "P" else Verdict(0, f"The picture is {actual.mode}, not indexed.")


@metric("gimp")
def check_image_mirror(result: File, expected: File) -> Verdict:
    actual, wanted = pictures(result, expected)
    return similar(actual.transpose(Image.Transpose.FLIP_LEFT_RIGHT), wanted, 0.99, "the picture flipped back")


@metric("gimp")
def check_structure_sim_resized(result: File, expected: File) -> Verdict:
    actual, wanted = pictures(result, expected)
    if actual.mode in ("RGBA", "LA") or "transparency" in actual.info:
        if not (box := visible_box(actual)):
            return Verdict(0, "The picture is wholly transparent.")
        actual = actual.crop(box).convert("RGB")
    return similar(actual.resize(wanted.size, Image.Resampling.BICUBIC), wanted)


@metric("gimp")
def check_structure_sim_with_threshold(
    result: File, expected: File, *, ssim_threshold: float = 0.85, **_: object
) -> Verdict:
    actual, wanted = pictures(result, expected)
    window = min(SSIM_WINDOW, (min(wanted.size) - 1) // 2 * 2 + 1)
    if window < 3:
        return Verdict(0, "The reference has a side of under 3 pixels.")
    return _at_least(ssim_threshold, ssim(actual.resize(wanted.size, LANCZOS), wanted, window), "the picture")
