"""The business directory."""

from collections.abc import Sequence
from dataclasses import dataclass

from flask import Flask, abort, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from deskgym.services.pages import Field, Form, choice, email_field, found, number, overlap, paged, phone_field, slug

MAX_RECEIVED = 500
"""Of each kind of form."""
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_NAME = Field("name", "Your name")
_FORMS = {
    "contact": (
        "enquiries",
        "Send enquiry",
        [
            _NAME,
            email_field("Your email"),
            phone_field("Your phone", required=False),
            Field("message", "Message", "area"),
        ],
    ),
    "review": (
        "reviews",
        "Post review",
        [_NAME, choice("stars", "Stars", "54321"), Field("text", "Your review", "area")],
    ),
    "edit": (
        "edits",
        "Send suggestion",
        [
            choice("field", "What is wrong?", ["Name", "Street", "Phone", "Email", "Hours"]),
            Field("value", "Correct value"),
        ],
    ),
}


@dataclass(frozen=True)
class Review:
    name: str
    stars: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Business:
    """No two of a directory have the same name and town. Lists leave out `services`, `days`, `phone` and `email`."""

    name: str
    category: str
    town: str
    street: str
    phone: str
    email: str
    about: str = ""
    services: Sequence[str] = ()
    days: Sequence[str] = DAYS[:5]
    hours: str = "9:00 to 17:00"
    reviews: Sequence[Review] = ()

    @property
    def id(self) -> str:
        """Its page is `/business/{id}`."""
        return slug(f"{self.name} {self.town}")

    @property
    def rating(self) -> float:
        """The mean of its stars, as it is shown. Reviews that a visitor posts await moderation, and do not count."""
        return round(sum(review.stars for review in self.reviews) / max(1, len(self.reviews)), 1)


class Directory:
    def __init__(self, app: Flask, businesses: Sequence[Business]) -> None:
        self._businesses = {business.id: business for business in businesses}
        if len(self._businesses) < len(businesses):
            raise ValueError("two businesses have the same name and town")
        self.received: dict[str, list[dict[str, str]]] = {key: [] for key, _, _ in _FORMS.values()}
        app.jinja_env.globals.update(
            categories=sorted({it.category for it in businesses}),
            towns=sorted({it.town for it in businesses}),
            days=DAYS,
        )
        app.get("/directory")(self.listing)
        app.get("/business/<key>")(self.detail)
        app.route("/business/<key>/<kind>", methods=["GET", "POST"])(self.submit)

    def listing(self) -> str:
        asked = request.args
        matches = [
            it
            for it in sorted(self._businesses.values(), key=lambda it: it.id)
            if asked.get("category", "") in ("", it.category)
            and asked.get("town", "") in ("", it.town)
            and asked.get("day", "") in ("", *it.days)
            and it.rating >= (number(asked.get("rating")) or 0)
            and overlap(asked.get("name", ""), f"{it.name} {it.category} {it.town}") == 1
        ]
        if asked.get("sort") == "rating":
            matches.sort(key=lambda it: -it.rating)
        return render_template("directory.html", page=paged(matches, 8))

    def detail(self, key: str) -> str:
        pending = [review for review in self.received["reviews"] if review["business"] == key]
        return render_template("business.html", business=found(self._businesses.get(key)), pending=pending)

    def submit(self, key: str, kind: str) -> ResponseReturnValue:
        business, (box, button, fields) = found(self._businesses.get(key)), found(_FORMS.get(kind))
        form, back = Form(fields), f"/business/{key}"
        if not form.accepted:
            intro = f"{business.name}, {business.street}, {business.town}"
            return form.page(title=f"{button}: {business.name}", intro=intro, submit=button, back=back)
        if len(self.received[box]) >= MAX_RECEIVED:
            abort(429)
        self.received[box].append({"business": key, **form.values})
        flash(f"Thank you. Your {button.split()[1]} has been sent.")
        return redirect(back, 303)
