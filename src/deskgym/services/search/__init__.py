"""A search engine with a business directory, and the pages that it finds."""

from deskgym.services.search.articles import Article, Articles
from deskgym.services.search.directory import Business, Review
from deskgym.services.search.engine import SearchSite

__all__ = ["Article", "Articles", "Business", "Review", "SearchSite"]
