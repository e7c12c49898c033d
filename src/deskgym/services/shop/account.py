"""The customer's addresses and orders."""

from dataclasses import asdict, replace
from itertools import count

from flask import Flask, Response, abort, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from deskgym.services.pages import Field, Form, choice, found, overlap, paged, phone_field, slug
from deskgym.services.shop.goods import Address, Store
from deskgym.services.shop.invoices import invoice

MAX_ADDRESSES = 100
_REASONS = ("Ordered by mistake", "Found a better price", "Delivery takes too long", "No longer needed")
_BOOK = "/account/addresses"
_ADDRESS = (
    Field("label", "Label"),
    Field("name", "Recipient"),
    Field("street", "Street"),
    Field("town", "Town"),
    Field("zip", "ZIP code", pattern="[0-9]{5}", hint="five digits"),
    phone_field("Phone"),
)


class Account:
    def __init__(self, app: Flask, store: Store) -> None:
        self._store, self._keys = store, map(str, count(len(store.addresses) + 1))
        app.get(_BOOK)(self.addresses)
        app.route(f"{_BOOK}/<key>", methods=["GET", "POST"])(self.edit_address)
        app.route(f"{_BOOK}/<key>/delete", methods=["GET", "POST"])(self.delete_address)
        app.post(f"{_BOOK}/<key>/default")(self.make_default)
        app.get("/account/orders")(self.orders)
        app.get("/account/orders/<key>")(self.order)
        app.get("/account/orders/<key>/invoice")(self.download)
        app.route("/account/orders/<key>/cancel", methods=["GET", "POST"])(self.cancel)

    def addresses(self) -> str:
        return render_template("addresses.html")

    def edit_address(self, key: str) -> ResponseReturnValue:
        store, new = self._store, key == "new"
        form = Form(_ADDRESS, **({} if new else asdict(found(store.addresses.get(key)))))
        if not form.accepted:
            return form.page(title="New address" if new else "Edit address", submit="Save address", back=_BOOK)
        if new and len(store.addresses) >= MAX_ADDRESSES:
            abort(429)
        key = next(self._keys) if new else key
        store.addresses[key] = Address(**form.values)
        store.default_address = store.default_address or key
        flash("The address has been saved.")
        return redirect(_BOOK, 303)

    def delete_address(self, key: str) -> ResponseReturnValue:
        address, form = found(self._store.addresses.get(key)), Form([])
        if key == self._store.default_address:
            abort(409, "The default address cannot be deleted. Make another one the default first.")
        if not form.accepted:
            intro = f"{address.label}: {address}"
            return form.page(title="Delete this address?", intro=intro, submit="Delete address", back=_BOOK)
        del self._store.addresses[key]
        flash("The address has been deleted.")
        return redirect(_BOOK, 303)

    def make_default(self, key: str) -> ResponseReturnValue:
        found(self._store.addresses.get(key))
        self._store.default_address = key
        flash("Your default address has been changed.")
        return redirect(_BOOK, 303)

    def orders(self) -> str:
        query, status = request.args.get("find", ""), request.args.get("status", "")
        matches = [
            it
            for it in sorted(self._store.orders.values(), key=lambda it: (it.day, it.number), reverse=True)
            if status in ("", it.status)
            and overlap(query, " ".join([it.number, it.reference, *(line.product for line in it.lines)])) == 1
        ]
        return render_template("orders.html", page=paged(matches, 10))

    def order(self, key: str) -> str:
        return render_template("order.html", order=found(self._store.orders.get(key)))

    def download(self, key: str) -> Response:
        if (order := found(self._store.orders.get(key))).status == "Cancelled":
            abort(404, "A cancelled order has no invoice.")
        headers = {"Content-Disposition": f"attachment; filename=invoice-{slug(key)}.pdf"}
        return Response(invoice(order), mimetype="application/pdf", headers=headers)

    def cancel(self, key: str) -> ResponseReturnValue:
        store, back = self._store, f"/account/orders/{key}"
        order, form = found(store.orders.get(key)), Form([choice("reason", "Reason", _REASONS)])
        if order.status != "Processing":
            abort(409, f"This order has been {order.status.lower()}, and can no longer be cancelled.")
        if not form.accepted:
            intro = "The whole order will be cancelled. This cannot be undone."
            return form.page(title=f"Cancel order {key}", intro=intro, submit="Confirm cancellation", back=back)
        store.orders[key] = replace(order, status="Cancelled", reason=form.values["reason"])
        for line in order.lines:
            if (item := (slug(line.product), line.variant)) in store.stock:
                store.stock[item] += line.quantity
        flash("Your order has been cancelled.")
        return redirect(back, 303)
