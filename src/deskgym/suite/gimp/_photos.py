"""Seeded pictures that pass for photos."""

import colorsys
import math
from random import Random

from PIL import Image, ImageDraw, ImageFilter, ImageFont

Colour = tuple[int, int, int]


def colour(hue: float, saturation: float, value: float) -> Colour:
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue % 1, saturation, value))
    return red, green, blue


def write(
    image: Image.Image, at: tuple[float, float], words: str, size: int, fill: str | Colour, anchor: str = "mm"
) -> None:
    ImageDraw.Draw(image).text(at, words, fill, ImageFont.load_default(size), anchor)


def landscape(rng: Random, size: tuple[int, int], hue: float | None = None) -> Image.Image:
    """Hills, trees and houses under a sky of that hue. The sun is always left of the middle, so a flip shows."""
    width, height = size
    hue = rng.uniform(0.52, 0.64) if hue is None else hue
    zenith, horizon = (Image.new("RGB", size, each) for each in (colour(hue, 0.65, 0.75), colour(hue - 0.06, 0.1, 0.9)))
    image = Image.composite(horizon, zenith, Image.linear_gradient("L").crop((0, 0, 256, 240)).resize(size))
    draw, unit = ImageDraw.Draw(image), min(size) / 100

    def blob(x: float, y: float, across: float, down: float, fill: Colour) -> None:
        draw.ellipse((x - across * unit, y - down * unit, x + across * unit, y + down * unit), fill)

    blob(width * rng.uniform(0.15, 0.38), height * rng.uniform(0.13, 0.22), 7, 7, (238, 214, 120))
    for _ in range(4):
        x, y = width * rng.uniform(0.52, 0.95), height * rng.uniform(0.06, 0.3)
        for puff in range(3):
            blob(x + puff * 5 * unit, y - puff % 2 * 2 * unit, 6, 2.6, (228, 230, 234))
    land = rng.uniform(0.17, 0.36)
    for depth in range(4):
        level, phase, pace = height * (0.44 + 0.13 * depth), rng.uniform(0, 7), rng.uniform(4, 9) / width
        ridge = [
            (x, level + unit * ((7 - depth) * math.sin(x * pace + phase) + 1.5 * math.sin(x * pace * 3.7 - phase)))
            for x in range(0, width + 8, 8)
        ]
        ground = colour(land + 0.05 * (3 - depth), 0.3 + 0.1 * depth, 0.66 - 0.07 * depth)
        draw.polygon([*ridge, (width, height), (0, height)], ground)
        for number, (x, top) in enumerate(rng.sample(ridge, 3 * depth)):
            y, tall = top + unit * rng.uniform(2, 9), unit * (1 + depth) * rng.uniform(2, 3)
            if number % 3:
                draw.polygon([(x - tall / 3, y), (x + tall / 3, y), (x, y - tall * 1.3)], colour(land + 0.1, 0.5, 0.27))
                continue
            draw.rectangle((x - tall / 2, y - tall / 2, x + tall / 2, y), colour(rng.random(), 0.25, 0.88))
            draw.polygon([(x - tall * 0.6, y - tall / 2), (x + tall * 0.6, y - tall / 2), (x, y - tall)], (150, 62, 48))
    grain = (width // 6, height // 6)
    mottle = Image.frombytes("L", grain, rng.randbytes(grain[0] * grain[1])).resize(size, Image.Resampling.BILINEAR)
    return Image.blend(image.filter(ImageFilter.BoxBlur(0.6)), mottle.convert("RGB"), 0.03)


def landscapes(rng: Random, size: tuple[int, int], count: int) -> list[Image.Image]:
    """Their skies are as far apart in hue as they can be."""
    first = rng.random()
    return [landscape(rng, size, first + number / count) for number in rng.sample(range(count), count)]


def signposted(photo: Image.Image, words: str) -> Image.Image:
    """The photo with a road sign in its foreground."""
    image, unit = photo.copy(), min(photo.size) / 100
    x, y = image.width / 2, image.height - 28 * unit
    draw = ImageDraw.Draw(image)
    draw.rectangle((x - unit, y, x + unit, y + 24 * unit), (90, 90, 95))
    draw.rounded_rectangle((x - 32 * unit, y - 9 * unit, x + 32 * unit, y + 9 * unit), 2 * unit, (235, 235, 228))
    write(image, (x, y), words, round(11 * unit), (40, 45, 60))
    return image
