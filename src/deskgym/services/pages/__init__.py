"""What the built-in sites share: their frame and style, paging, and forms that check their input."""

import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar
from urllib.parse import urlencode

from flask import Blueprint, Flask, abort, render_template, request
from werkzeug.exceptions import HTTPException

T = TypeVar("T")


def application(module: str, name: str, colour: str) -> Flask:
    """An application whose templates lie beside `module`, and may extend `frame.html`."""
    app = Flask(module, static_folder=None)
    app.secret_key = secrets.token_bytes()
    app.config.update(SESSION_COOKIE_SAMESITE="Lax", SESSION_COOKIE_SECURE=True)
    app.register_blueprint(Blueprint("pages", __name__, template_folder="templates"))
    app.jinja_env.globals.update(site_name=name, colour=colour, zip=zip, slug=slug, page_link=_page_link)
    app.register_error_handler(HTTPException, _error_page)
    app.before_request(_refuse_undecodable)
    return app


def _error_page(error: HTTPException) -> tuple[str, int, list[tuple[str, str]]]:
    return render_template("error.html", error=error), error.code or 500, error.get_headers()


def _refuse_undecodable() -> None:
    try:
        request.query_string.decode()
    except UnicodeDecodeError:
        request.query_string = b""  # The error page reads it too.
        abort(400)


def slug(text: str) -> str:
    return "-".join(words(text))


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def overlap(query: str, text: str) -> float:
    """The share of the query's words that the text has, whether singular or plural. 1 for a query without words."""
    asked, present = ({word.removesuffix("s") for word in words(each)} for each in (query, text))
    return len(asked & present) / len(asked) if asked else 1


def number(text: str | None) -> int | None:
    """A whole number that is not negative, or None for any other text."""
    return int(text) if text and re.fullmatch(r" *[0-9]{1,9} *", text) else None


def dollars(cents: int) -> str:
    """As the sites show an amount: `$1,234.50`."""
    return f"{'-' * (cents < 0)}${abs(cents) / 100:,.2f}"


def found(item: T | None) -> T:
    return abort(404) if item is None else item


@dataclass(frozen=True)
class Paged(Generic[T]):
    items: Sequence[T]
    number: int
    pages: int
    total: int


def paged(items: Sequence[T], size: int) -> Paged[T]:
    """The page that the request asks for, or the nearest that exists."""
    pages = max(1, -(-len(items) // size))
    page = min(number(request.args.get("page")) or 1, pages)
    return Paged(items[(page - 1) * size : page * size], page, pages, len(items))


def _page_link(page: int) -> str:
    kept = [(key, value) for key, value in request.args.items(multi=True) if key != "page"]
    return "?" + urlencode([*kept, ("page", page)])


@dataclass(frozen=True)
class Field:
    """`kind` is text, password, area, radio, checkbox or file. `hint` completes "must be" for a `pattern`."""

    name: str
    label: str
    kind: str = "text"
    required: bool = True
    pattern: str = ""
    hint: str = ""
    choices: Sequence[tuple[str, str]] = ()

    def fault(self, value: str) -> str:
        limit = 2000 if self.kind == "area" else 120
        if not value:
            return f"{self.label}: this is required." if self.required else ""
        if len(value) > limit:
            return f"{self.label}: at most {limit} characters."
        if self.kind == "radio" and value not in dict(self.choices):
            return f"{self.label}: choose one of the options."
        if self.pattern and not re.fullmatch(self.pattern, value):
            return f"{self.label} must be {self.hint}."
        return ""


def choice(name: str, label: str, options: Iterable[str]) -> Field:
    return Field(name, label, "radio", choices=[(option, option) for option in options])


def email_field(label: str) -> Field:
    return Field("email", label, pattern=r"[^@\s]+@[^@\s.]+(\.[^@\s.]+)+", hint="like name@host.example")


def date_field(name: str, label: str) -> Field:
    return Field(
        name,
        f"{label} (YYYY-MM-DD)",
        pattern=r"20[0-9]{2}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])",
        hint="like 2025-04-30",
    )


def phone_field(label: str, *, required: bool = True) -> Field:
    return Field("phone", label, required=required, pattern=r"\+?([ ().-]*[0-9]){10,11}", hint="ten digits")


class Form:
    """The values that the request sent, with their faults; for a request that sent none, the `start` values."""

    def __init__(self, fields: Sequence[Field], /, **start: str) -> None:
        self.fields, self.sent = fields, request.method == "POST"
        source = request.form if self.sent else start
        self.values = {it.name: source.get(it.name, "").replace("\r\n", "\n").strip() for it in fields}
        for name in (it.name for it in fields if it.kind == "file"):
            self.values[name] = (upload.filename or "") if (upload := request.files.get(name)) else ""
        self.faults = {it.name: fault for it in fields if self.sent and (fault := it.fault(self.values[it.name]))}

    @property
    def accepted(self) -> bool:
        return self.sent and not self.faults

    def page(self, template: str = "form.html", **context: object) -> tuple[str, int]:
        return render_template(template, form=self, **context), 422 if self.faults else 200
