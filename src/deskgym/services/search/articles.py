"""Pages of text on any number of hosts."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from flask import Flask, render_template, request

from deskgym.services import pages
from deskgym.services.hosting import Hosting

_COLOURS = ("#8a3ffc", "#0f766e", "#b45309", "#be185d", "#334155", "#4d7c0f")


@dataclass(frozen=True)
class Article:
    """A page at an `https` address without a query. Blank lines part the paragraphs of `text`."""

    url: str
    title: str
    text: str = ""
    sponsored: bool = False
    """Whether a search engine shows it as an advertisement, and not among the results."""

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc


class Articles:
    """A service without state. A host's front page lists its articles, unless one of them has that address."""

    def __init__(self, articles: Sequence[Article]) -> None:
        self._articles = articles
        self.hosts = tuple(dict.fromkeys(article.host for article in articles))

    def start(self, hosting: Hosting) -> None:
        hosting.gateway.sites.update({host: self.application(host) for host in self.hosts})

    def application(self, host: str) -> Flask:
        own = {urlsplit(it.url).path or "/": it for it in self._articles if it.host == host}
        name = host.removeprefix("www.").removesuffix(".example").replace("-", " ").replace(".", " ").title()
        app = pages.application(__name__, name, _COLOURS[zlib.crc32(host.encode()) % len(_COLOURS)])
        app.jinja_env.globals["publisher"] = True

        @app.get("/")
        @app.get("/<path:_>")
        def article(_: str = "") -> str:
            front = Article("", "Home") if request.path == "/" else None
            return render_template("article.html", article=pages.found(own.get(request.path, front)), own=own)

        return app
