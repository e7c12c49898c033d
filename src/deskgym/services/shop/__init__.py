"""An online shop with one customer's account."""

from deskgym.services.pages import dollars
from deskgym.services.shop.goods import Address, Line, Order, Product
from deskgym.services.shop.site import Shop

__all__ = ["Address", "Line", "Order", "Product", "Shop", "dollars"]
