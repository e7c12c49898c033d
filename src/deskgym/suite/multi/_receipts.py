"""Till receipts, and photographs of them."""

import io
from dataclasses import dataclass
from datetime import date
from random import Random

from PIL import Image, ImageChops, ImageDraw, ImageFont

from deskgym.suite._world import STREETS, TOWNS, phone

SHOPS = {
    "Corner Hardware": ("Wood screws", "Duct tape", "Door wedge", "Light bulbs", "Cable ties"),
    "Maple Street Deli": ("Sandwich tray", "Fruit bowl", "Soup", "Lemonade", "Cookies"),
    "Inkwell Stationers": ("Envelopes", "Marker pens", "Ring binder", "Copy paper", "Name badges"),
    "Parcel Point": ("Small box", "Bubble wrap", "Postage", "Packing tape", "Mailing tube"),
    "Tidy Supplies": ("Hand soap", "Paper towels", "Trash bags", "Sponges", "Glass cleaner"),
    "Bright Bean Coffee": ("Coffee beans", "Filters", "Oat milk", "Tea bags", "Muffins"),
    "Volt Electronics": ("HDMI cable", "Batteries", "USB stick", "Mouse pad", "Adapter"),
}
_PHOTO, _PAPER = (720, 960), (420, 760)


@dataclass(frozen=True)
class Receipt:
    """Its amounts are in cents."""

    shop: str
    day: date
    items: tuple[tuple[str, int], ...]
    cash: bool
    heading: tuple[str, ...] = ()
    """Its address, phone number and time. Without them, each photograph draws its own."""

    @property
    def subtotal(self) -> int:
        return sum(price for _, price in self.items)

    @property
    def tax(self) -> int:
        return self.subtotal * 7 // 100

    @property
    def total(self) -> int:
        return self.subtotal + self.tax


def receipt(rng: Random, shop: str, day: date) -> Receipt:
    items = tuple((item, rng.randint(249, 2899)) for item in rng.sample(SHOPS[shop], rng.randint(2, 5)))
    return Receipt(shop, day, items, cash=rng.random() < 0.4)


def _printed(rng: Random, bill: Receipt) -> Image.Image:
    paper = Image.new("L", _PAPER, 244)
    pen, middle, right = ImageDraw.Draw(paper), _PAPER[0] // 2, _PAPER[0] - 30
    small, large = ImageFont.load_default(23), ImageFont.load_default(31)
    pen.text((middle, 40), bill.shop, 30, large, "mt")
    heading = f"{rng.randint(2, 300)} {rng.choice(STREETS)}, {rng.choice(TOWNS)}", phone(rng)
    for n, line in enumerate(
        bill.heading or (*heading, f"{bill.day:%d %b %Y}   {rng.randint(8, 17)}:{rng.randrange(60):02}")
    ):
        pen.text((middle, 90 + 32 * n), line, 50, small, "ma")
    given = (bill.total // 2000 + 1) * 2000
    paid = [("Cash", given), ("Change", given - bill.total)] if bill.cash else [("Card **** 4417", bill.total)]
    top = 205
    for section in (bill.items, [("Subtotal", bill.subtotal), ("Sales tax", bill.tax), ("TOTAL", bill.total)], paid):
        for left in range(30, right, 12):
            pen.line((left, top, left + 6, top), 90, 2)
        top += 14
        for label, cents in section:
            font = large if label == "TOTAL" else small
            pen.text((30, top), label, 40, font)
            pen.text((right, top), f"{cents / 100:.2f}", 40, font, "ra")
            top += 42 if label == "TOTAL" else 33
        top += 10
    for left in range(80, right - 50, 7):
        pen.rectangle((left, top + 10, left + rng.randint(0, 4), top + 55), 50)
    pen.text((middle, top + 66), "Thank you!", 60, small, "ma")
    return paper.crop((0, 0, _PAPER[0], top + 120))


def _mottled(rng: Random, grid: tuple[int, int], darkest: int, size: tuple[int, int]) -> Image.Image:
    shades = bytes(rng.randint(darkest, 255) for _ in range(grid[0] * grid[1]))
    return Image.frombytes("L", grid, shades).resize(size, Image.Resampling.BILINEAR)


def photograph(rng: Random, bill: Receipt) -> bytes:
    """A JPEG of the creased receipt, askew on a wooden table in uneven light."""
    paper = _printed(rng, bill)
    paper = ImageChops.multiply(paper, _mottled(rng, (3, 14), 225, paper.size))
    wide, tall = (_PHOTO[0] - paper.width) / 2 - 50, (_PHOTO[1] - paper.height) / 2 - 65
    lean, taper = rng.uniform(-45, 45), rng.uniform(0, 25)
    corners = (
        *(-wide + lean - taper, -tall - lean * 0.7),
        *(-wide - lean, paper.height + tall - lean * 0.7),
        *(paper.width + wide - lean, paper.height + tall + lean * 0.7),
        *(paper.width + wide + lean + taper, -tall + lean * 0.7),
    )
    warped = paper.transform(_PHOTO, Image.Transform.QUAD, corners, Image.Resampling.BILINEAR)
    mask = Image.new("L", paper.size, 255).transform(_PHOTO, Image.Transform.QUAD, corners)
    grain, light = _mottled(rng, (90, 5), 190, _PHOTO), _mottled(rng, (2, 3), 205, _PHOTO)
    grain.paste(110, (6, 9), mask)
    bands = (grain.point([level * tint // 255 for level in range(256)]) for tint in (168, 122, 84))
    photo = Image.merge("RGB", [ImageChops.multiply(Image.composite(warped, band, mask), light) for band in bands])
    photo.save(output := io.BytesIO(), "JPEG", quality=80)
    return output.getvalue()
