"""Web sites for tasks: any WSGI application, a search engine with a business directory, plain pages, and a shop."""

from deskgym.services.search import Article, Articles, Business, Review, SearchSite
from deskgym.services.shop import Address, Line, Order, Product, Shop, dollars
from deskgym.services.site import Site

__all__ = [
    "Address", "Article", "Articles", "Business", "Line", "Order", "Product", "Review", "SearchSite", "Shop", "Site",
    "dollars",
]  # fmt: skip
