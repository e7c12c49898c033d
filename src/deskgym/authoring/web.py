"""Web sites for tasks: any WSGI application, plain pages, search, a shop, team chat, expenses and travel."""

from deskgym.services.chat import Chat, Post
from deskgym.services.expenses import Claim, Expense, Expenses
from deskgym.services.search import Article, Articles, Business, Review, SearchSite
from deskgym.services.shop import Address, Line, Order, Product, Shop, dollars
from deskgym.services.site import Site
from deskgym.services.travel import Booking, Flight, Hotel, Travel

__all__ = [
    "Address", "Article", "Articles", "Booking", "Business", "Chat", "Claim", "Expense", "Expenses", "Flight", "Hotel",
    "Line", "Order", "Post", "Product", "Review", "SearchSite", "Shop", "Site", "Travel", "dollars",
]  # fmt: skip
