"""The shop as a task's service."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import date, timedelta
from typing import Any

from flask import Response, redirect, request, session
from flask.typing import ResponseReturnValue

from deskgym.services import pages
from deskgym.services.hosting import Hosting
from deskgym.services.pages import dollars
from deskgym.services.shop.account import Account
from deskgym.services.shop.buying import Buying
from deskgym.services.shop.catalogue import Catalogue
from deskgym.services.shop.goods import Address, Order, Product, Store, subtotal
from deskgym.services.shop.invoices import invoice
from deskgym.services.site import Site


class Shop(Site):
    """Deskhaven. `coupons` are percentages by upper-case code, and the first address is the default.

    The customer is signed in, unless `login` gives an email address and a password. New orders bear the day of the
    task's clock, or without one the day after the last of `orders`. The state has `orders` (those given, by number),
    `placed` (a list of the new ones), `addresses` (a list, each with `default`) and `cart` (a list of lines).
    `initial` is that state at the start.
    """

    invoice = staticmethod(invoice)

    def __init__(
        self,
        products: Sequence[Product],
        addresses: Sequence[Address] = (),
        orders: Sequence[Order] = (),
        *,
        coupons: Mapping[str, int] | None = None,
        login: tuple[str, str] | None = None,
        host: str = "www.deskhaven.example",
    ) -> None:
        self._login, self._given = login, [order.number for order in orders]
        self._store = store = Store(
            products={it.id: it for it in products},
            stock={(it.id, variant): left for it in products for variant, left in it.stock.items()},
            coupons=coupons or {},
            addresses={str(n): address for n, address in enumerate(addresses, start=1)},
            default_address="1" if addresses else "",
            orders={order.number: order for order in orders},
            today=max((order.day for order in orders), default=date(2025, 11, 2)) + timedelta(days=1),
        )
        if len(store.products) < len(products) or len(store.orders) < len(orders):
            raise ValueError("two products have the same name, or two orders the same number")
        self.app = app = pages.application(__name__, "Deskhaven", "#0f766e")
        app.jinja_env.globals.update(store=store, dollars=dollars, subtotal=subtotal, has_login=bool(login))
        for part in (Catalogue, Buying, Account):
            part(app, store)
        app.before_request(self._guard)
        app.route("/sign-in", methods=["GET", "POST"])(self._sign_in)
        app.post("/sign-out")(self._sign_out)
        app.post("/cookies")(self._consent)
        super().__init__(host, app, self.state)
        self.initial: dict[str, Any] = json.loads(json.dumps(self.state()))

    def start(self, hosting: Hosting) -> None:
        if hosting.has_clock:
            self._store.today = hosting.now().date()
        super().start(hosting)

    def state(self) -> dict[str, Any]:
        """The live state, for an event's trigger. A judge uses `read`."""
        store = self._store
        return {
            "orders": {key: store.orders[key].plain() for key in self._given},
            "placed": [order.plain() for key, order in store.orders.items() if key not in self._given],
            "addresses": [
                asdict(it) | {"default": key == store.default_address} for key, it in store.addresses.items()
            ],
            "cart": [asdict(line) for line in store.lines],
        }

    def sell_out(self, product: str) -> None:
        """From now on, no variant of the product with this name is in stock. It leaves the cart."""
        store = self._store
        if not (items := [item for item in store.stock if store.products[item[0]].name == product]):
            raise ValueError(f"there is no product {product!r}")
        with self._lock:
            store.stock |= dict.fromkeys(items, 0)
            store.cart = {item: count for item, count in store.cart.items() if item not in items}

    def _guard(self) -> ResponseReturnValue | None:
        if self._login and not session.get("customer") and request.path.startswith(("/account", "/checkout")):
            session["next"] = "/checkout" if request.path == "/checkout" else "/account/orders"
            return redirect("/sign-in", 303)
        return None

    def _sign_in(self) -> ResponseReturnValue:
        if not self._login:
            return redirect("/account/orders", 303)
        form = pages.Form([pages.email_field("Email"), pages.Field("password", "Password", "password")])
        if form.accepted and (form.values["email"].lower(), form.values["password"]) != self._login:
            form.faults["password"] = "The email address or the password is wrong."
        if not form.accepted:
            return form.page(title="Sign in", submit="Sign in", back="/")
        session["customer"] = True
        return redirect(session.pop("next", "/account/orders"), 303)

    def _sign_out(self) -> ResponseReturnValue:
        session.clear()
        return redirect("/", 303)

    def _consent(self) -> Response:
        """The page stays as it is, and hides its banner itself."""
        response, level = Response(status=204), "all" if "all" in request.form else "necessary"
        response.set_cookie("consent", level, max_age=180 * 86400, secure=True, samesite="Lax")
        return response
