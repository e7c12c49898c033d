"""The cart and the checkout."""

from flask import Flask, abort, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from deskgym.services.pages import Field, Form, choice, dollars, found, number
from deskgym.services.shop.goods import DELIVERIES, PAYMENTS, Order, Store

MAX_ORDERS = 500


class Buying:
    def __init__(self, app: Flask, store: Store) -> None:
        self._store = store
        app.post("/product/<key>")(self.add)
        app.get("/cart")(self.cart)
        app.post("/cart")(self.update)
        app.post("/cart/coupon")(self.coupon)
        app.route("/checkout", methods=["GET", "POST"])(self.checkout)

    def _fault(self, item: tuple[str, str], quantity: int | None, held: int = 0) -> str:
        if item not in self._store.stock:
            return "Choose one of the options."
        if not quantity:
            return "The quantity must be a whole number, 1 or more."
        if quantity + held > (left := self._store.stock[item]):
            return f"We have only {left} in stock." if left else "This option is out of stock."
        return ""

    def add(self, key: str) -> ResponseReturnValue:
        product, cart = found(self._store.products.get(key)), self._store.cart
        item, quantity = (key, request.form.get("variant", "")), number(request.form.get("quantity")) or 0
        if fault := self._fault(item, quantity, cart.get(item, 0)):
            return render_template("product.html", product=product, fault=fault), 422
        cart[item] = cart.get(item, 0) + quantity
        flash("Added to your cart.")
        return redirect("/cart", 303)

    def cart(self, fault: str = "") -> tuple[str, int]:
        return render_template("cart.html", fault=fault), 422 if fault else 200

    def update(self) -> ResponseReturnValue:
        item = request.form.get("product", ""), request.form.get("variant", "")
        quantity = number(request.form.get("quantity"))
        if item not in self._store.cart:
            abort(404)
        if "remove" in request.form or quantity == 0:
            del self._store.cart[item]
        elif fault := self._fault(item, quantity):
            return self.cart(fault)
        elif quantity:
            self._store.cart[item] = quantity
        flash("Your cart has been updated.")
        return redirect("/cart", 303)

    def coupon(self) -> ResponseReturnValue:
        code = "" if "remove" in request.form else request.form.get("code", "").strip().upper()
        if code not in self._store.coupons and "remove" not in request.form:
            return self.cart("This coupon code is not valid, or has expired.")
        self._store.coupon = code
        flash("The coupon has been applied." if code else "The coupon has been removed.")
        return redirect("/cart", 303)

    def checkout(self) -> ResponseReturnValue:
        store = self._store
        if not store.cart:
            return redirect("/cart", 303)
        fields = [
            Field(
                "address",
                "Deliver to",
                "radio",
                choices=[(k, f"{it.label}: {it}") for k, it in store.addresses.items()],
            ),
            Field(
                "delivery", "Delivery", "radio", choices=[(k, f"{k} ({dollars(fee)})") for k, fee in DELIVERIES.items()]
            ),
            choice("payment", "Payment", PAYMENTS),
            Field("reference", "Your reference", required=False),
            Field("terms", "I accept the terms of sale", "checkbox"),
        ]
        form = Form(fields, address=store.default_address, delivery="Standard", payment=PAYMENTS[0])
        if not form.accepted:
            return form.page("checkout.html")
        if len(store.orders) >= MAX_ORDERS:
            abort(429)
        last = max((number(key) or 0 for key in store.orders), default=0)
        order = Order(
            number=str(max(last, 10_000) + 17),
            day=store.today,
            lines=store.lines,
            address=store.addresses[form.values["address"]],
            delivery=form.values["delivery"],
            payment=form.values["payment"],
            reference=form.values["reference"],
            coupon=store.coupon,
            discount=store.discount,
        )
        for item, quantity in store.cart.items():
            store.stock[item] -= quantity
        store.orders[order.number], store.cart, store.coupon = order, {}, ""
        flash("Thank you. Your order has been placed.")
        return redirect(f"/account/orders/{order.number}", 303)
