"""What the shop knows. Money is in cents."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Literal

from deskgym.services.pages import slug

DELIVERIES = {"Standard": 495, "Express": 1495}
PAYMENTS = ("Visa ending 4417", "Company account")


@dataclass(frozen=True, kw_only=True)
class Product:
    """No two of a shop have the same name. `stock` is by variant. Only its own page shows `stock` and `specs`."""

    name: str
    category: str
    brand: str
    price: int
    stock: Mapping[str, int]
    rating: float = 0
    reviews: int = 0
    specs: Mapping[str, str] = field(default_factory=dict)
    about: str = ""
    icon: str = "📦"

    @property
    def id(self) -> str:
        """Its page is `/product/{id}`."""
        return slug(self.name)


@dataclass(frozen=True)
class Address:
    """An entry in the account's address book."""

    label: str
    name: str
    street: str
    town: str
    zip: str
    phone: str

    def __str__(self) -> str:
        return f"{self.name}, {self.street}, {self.town} {self.zip}"


@dataclass(frozen=True)
class Line:
    """So many of a product, by its name, at a `price` for each."""

    product: str
    variant: str
    quantity: int
    price: int


@dataclass(frozen=True, kw_only=True)
class Order:
    """It can be cancelled while it is `Processing`, and has an invoice unless it is `Cancelled`."""

    number: str
    day: date
    lines: Sequence[Line]
    address: Address
    status: Literal["Processing", "Shipped", "Delivered", "Cancelled"] = "Processing"
    delivery: str = "Standard"
    payment: str = PAYMENTS[0]
    reference: str = ""
    coupon: str = ""
    discount: int = 0
    reason: str = ""
    """Why it was cancelled."""

    @property
    def sums(self) -> list[tuple[str, int]]:
        """What follows the lines on a bill, before the total."""
        sums = [("Subtotal", subtotal(self.lines)), (f"{self.delivery} delivery", DELIVERIES[self.delivery])]
        return [*sums, (f"Coupon {self.coupon}", -self.discount)] if self.coupon else sums

    @property
    def total(self) -> int:
        return sum(amount for _, amount in self.sums)

    def plain(self) -> dict[str, object]:
        """As the shop's state holds it."""
        return asdict(self) | {"day": self.day.isoformat(), "lines": list(map(asdict, self.lines)), "total": self.total}


def subtotal(lines: Sequence[Line]) -> int:
    return sum(line.quantity * line.price for line in lines)


@dataclass(kw_only=True)
class Store:
    """All that a visitor can change, and what it refers to. Addresses have keys that are never used again."""

    products: dict[str, Product]
    stock: dict[tuple[str, str], int]
    coupons: Mapping[str, int]
    addresses: dict[str, Address]
    default_address: str
    orders: dict[str, Order]
    today: date
    cart: dict[tuple[str, str], int] = field(default_factory=dict)
    coupon: str = ""

    @property
    def lines(self) -> list[Line]:
        return [
            Line(self.products[key].name, variant, quantity, self.products[key].price)
            for (key, variant), quantity in self.cart.items()
        ]

    @property
    def discount(self) -> int:
        return subtotal(self.lines) * self.coupons.get(self.coupon, 0) // 100

    def available(self, product: Product) -> bool:
        return any(self.stock[product.id, variant] for variant in product.stock)
