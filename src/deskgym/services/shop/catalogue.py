"""Finding products."""

import re
from collections.abc import Callable

from flask import Flask, render_template, request

from deskgym.services.pages import found, number, overlap, paged, slug
from deskgym.services.shop.goods import Product, Store

_SORTS: dict[str, tuple[str, Callable[[Product], float]]] = {
    "": ("Featured", lambda _: 0),
    "cheap": ("Lowest price", lambda it: it.price),
    "dear": ("Highest price", lambda it: -it.price),
    "rating": ("Best rating", lambda it: -it.rating),
}


class Catalogue:
    def __init__(self, app: Flask, store: Store) -> None:
        self._store = store
        self._categories = {slug(it.category): it for it in store.products.values()}
        app.get("/")(self.home)
        app.get("/search")(self.search)
        app.get("/category/<key>")(self.category)
        app.get("/product/<key>")(self.product)

    def home(self) -> str:
        popular = sorted(self._store.products.values(), key=lambda it: -it.reviews)[:5]
        return render_template("home.html", categories=sorted(self._categories.items()), popular=popular)

    def search(self) -> str:
        query = request.args.get("q", "").strip()[:200]
        products = [it for it in self._store.products.values() if overlap(query, f"{it.name} {it.category}") == 1]
        return self._listing(f"Results for “{query}”" if query else "All products", products, query)

    def category(self, key: str) -> str:
        name = found(self._categories.get(key)).category
        return self._listing(name, [it for it in self._store.products.values() if it.category == name])

    def _listing(self, heading: str, products: list[Product], query: str = "") -> str:
        asked = request.args
        price = re.fullmatch(r" *\$?([0-9]{1,7}(\.[0-9]{1,2})?) *", asked.get("max", ""))
        matches = [
            it
            for it in products
            if it.brand in (asked.getlist("brand") or [it.brand])
            and it.rating >= (number(asked.get("rating")) or 0)
            and (not price or it.price <= round(float(price[1]) * 100))
            and (not asked.get("stock") or self._store.available(it))
        ]
        matches.sort(key=_SORTS.get(asked.get("sort", ""), _SORTS[""])[1])
        return render_template(
            "listing.html",
            heading=heading,
            query=query,
            page=paged(matches, 12),
            brands=sorted({it.brand for it in products}),
            sorts=[(key, label) for key, (label, _) in _SORTS.items()],
        )

    def product(self, key: str) -> str:
        return render_template("product.html", product=found(self._store.products.get(key)))
