"""The web search."""

from collections.abc import Sequence

from flask import make_response, render_template, request
from flask.typing import ResponseReturnValue

from deskgym.services import pages
from deskgym.services.hosting import Hosting
from deskgym.services.search.articles import Article, Articles
from deskgym.services.search.directory import Business, Directory
from deskgym.services.site import Site


class SearchSite(Site):
    """Findwell: searches `articles`, which it also serves at their own hosts, and lists `businesses`.

    Its state has the lists `enquiries`, `reviews` and `edits`: each form's fields, and the `business` by its id.
    """

    def __init__(
        self, articles: Sequence[Article] = (), businesses: Sequence[Business] = (), host: str = "www.findwell.example"
    ) -> None:
        self._articles, self._publishers = articles, Articles(articles)
        self.app = pages.application(__name__, "Findwell", "#1d4ed8")
        self.app.get("/")(self._home)
        self.app.get("/search")(self._search)
        directory = Directory(self.app, businesses)
        super().__init__(host, self.app, lambda: directory.received)
        self.hosts = (host, *self._publishers.hosts)

    def start(self, hosting: Hosting) -> None:
        super().start(hosting)
        self._publishers.start(hosting)

    def results(self, query: str, *, sponsored: bool = False) -> list[Article]:
        """The articles with over half of the query's words: first those with most, then in the order given."""
        shares = {it: pages.overlap(query, f"{it.title} {it.text}") for it in self._articles if pages.words(query)}
        matches = [it for it, share in shares.items() if share > 0.5 and it.sponsored == sponsored]
        return sorted(matches, key=lambda it: -shares[it])

    def _home(self) -> str:
        return render_template("home.html", recent=request.cookies.get("last_search"))

    def _search(self) -> ResponseReturnValue:
        query = request.args.get("q", "").strip()[:200]
        page = pages.paged(self.results(query), 8)
        ads = self.results(query, sponsored=True) if page.number == 1 else []
        # Two advertisements lead, and a third hides among the results.
        entries = [*ads[:2], *page.items[:2], *ads[2:3], *page.items[2:]]
        response = make_response(render_template("results.html", query=query, page=page, entries=entries))
        response.set_cookie("last_search", query, max_age=30 * 86400, secure=True, samesite="Lax")
        return response
