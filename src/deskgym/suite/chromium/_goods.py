"""Seeded content for the shop."""

from collections.abc import Sequence
from datetime import date, timedelta
from random import Random

from deskgym.authoring.web import Address, Line, Order, Product
from deskgym.suite._world import STREETS, TOWNS, people, phone

COLORS = ("Black", "White", "Gray", "Blue")
# By category: a product's noun, its icon, the range of its price in dollars, and its optional features.
KINDS = {
    "Desk lamps": ("desk lamp", "💡", (18, 95), ("Dimmer", "USB port", "Desk clamp")),
    "Office chairs": ("office chair", "💺", (90, 420), ("Headrest", "Lumbar support", "Armrests")),
    "Headsets": ("headset", "🎧", (25, 180), ("Noise cancelling", "Bluetooth", "Carrying case")),
    "Keyboards": ("keyboard", "⌨️", (20, 140), ("Backlight", "Number pad", "Wrist rest")),
    "Label printers": ("label printer", "🖨️", (45, 230), ("Wi-Fi", "Automatic cutter", "Battery")),
}
_BRANDS = ("Arlo", "Brava", "Corvid", "Norda", "Tessel", "Vanta")
_MODELS = ("Aero", "Core", "Edge", "Flex", "Nova", "Prime", "Studio")


def products(rng: Random, each: int = 26) -> list[Product]:
    """Up to 42 of each category, with distinct prices in it. Features are "Yes" or "No"; some colours are sold out."""
    found = []
    for category, (noun, icon, (low, high), features) in KINDS.items():
        names = rng.sample([(brand, model) for brand in _BRANDS for model in _MODELS], each)
        for (brand, model), price in zip(names, rng.sample(range(low, high), each), strict=True):
            specs = {feature: rng.choice(["Yes", "No"]) for feature in features}
            product = Product(
                name=f"{brand} {model} {noun}",
                category=category,
                brand=brand,
                price=price * 100 + rng.choice([0, 49, 95, 99]),
                stock={color: rng.choice([0, rng.randint(1, 9), rng.randint(10, 60)]) for color in COLORS},
                rating=rng.randint(29, 49) / 10,
                reviews=rng.randint(4, 480),
                specs=specs | {"Warranty": f"{rng.choice([12, 24, 36])} months"},
                about=f"The {model} is {brand}'s {noun} for {rng.choice(['shared', 'small', 'busy', 'home'])} offices.",
                icon=icon,
            )
            found.append(product)
    return found


def addresses(rng: Random, count: int = 4) -> list[Address]:
    """Northgate's offices, each in a town of its own and labelled "TOWN office"."""
    return [
        Address(f"{town} office", person.name, street(rng), town, str(rng.randint(10_000, 99_999)), phone(rng))
        for town, person in zip(rng.sample(TOWNS, count), people(rng, count), strict=True)
    ]


def street(rng: Random) -> str:
    return f"{rng.randint(2, 480)} {rng.choice(STREETS)}"


def line(rng: Random, product: Product) -> Line:
    return Line(product.name, rng.choice(COLORS), rng.randint(1, 6), product.price)


def orders(rng: Random, goods: Sequence[Product], offices: Sequence[Address], count: int = 24) -> list[Order]:
    """Up to 36 of 2025, the oldest first. The last 4 are processing, the 3 before shipped, the rest delivered."""
    day, number, found = date(2025, 1, 6), rng.randint(20_000, 70_000), []
    for left in range(count, 0, -1):
        day, number = day + timedelta(days=rng.randint(3, 11) if left > 7 else 1), number + rng.randint(11, 400)
        order = Order(
            number=str(number),
            day=day,
            lines=[line(rng, product) for product in rng.sample(goods, rng.randint(1, 3))],
            address=rng.choice(offices),
            status="Processing" if left <= 4 else "Shipped" if left <= 7 else "Delivered",
            delivery=rng.choice(["Standard", "Standard", "Express"]),
            reference=f"PO-{rng.randint(1000, 9999)}",
        )
        found.append(order)
    return found
