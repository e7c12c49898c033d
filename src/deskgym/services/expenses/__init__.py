"""An expense portal as a task's service."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from decimal import Decimal

from flask import abort, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from deskgym.grading.probes import digest
from deskgym.services import pages
from deskgym.services.pages import Field, Form, choice, date_field, dollars
from deskgym.services.site import Site

MAX_CLAIMS, MAX_LINES = 50, 50


@dataclass(frozen=True)
class Expense:
    """`day` is written 2025-04-30. `receipt` is the uploaded file's name, and `digest` the SHA-256 of its content."""

    day: str
    merchant: str
    category: str
    cents: int
    note: str = ""
    receipt: str = ""
    digest: str = ""


@dataclass
class Claim:
    """Only one whose `status` is `Draft` can be changed."""

    title: str
    centre: str
    approver: str
    lines: list[Expense] = field(default_factory=list)
    status: str = "Draft"


class Expenses(Site):
    """Claimly. The state has `claims`: those that the user made, by number. `earlier` ones are shown as they are."""

    def __init__(
        self,
        categories: Sequence[str],
        centres: Sequence[str],
        approvers: Sequence[str],
        earlier: Sequence[Claim] = (),
        *,
        first_number: int = 4100,
        host: str = "expenses.northgate.example",
    ) -> None:
        if any(claim.status == "Draft" for claim in earlier):
            raise ValueError("an earlier claim must not be a draft")
        self._claims = {f"EX-{first_number - len(earlier) + n}": claim for n, claim in enumerate(earlier)}
        self._given, self._next = set(self._claims), first_number
        self._head = [
            Field("title", "Title"),
            choice("centre", "Cost centre", centres),
            choice("approver", "Approver", approvers),
        ]
        self._line = [
            date_field("day", "Date"),
            Field("merchant", "Merchant"),
            choice("category", "Category", categories),
            Field("amount", "Amount in dollars", pattern=r"\$?[0-9]{1,6}(\.[0-9]{1,2})?", hint="like 12.50"),
            Field("note", "Note", required=False),
            Field("receipt", "Receipt", "file", required=False),
        ]
        self.app = app = pages.application(__name__, "Claimly", "#1d4ed8")
        app.jinja_env.globals.update(dollars=dollars)
        app.add_url_rule("/", "claims", lambda: render_template("claims.html", claims=self._claims))
        app.route("/new", methods=["GET", "POST"])(self._new)
        app.get("/claims/<number>")(self._show)
        app.route("/claims/<number>/details", methods=["GET", "POST"])(self._details)
        app.route("/claims/<number>/add", methods=["GET", "POST"])(self._add)
        app.post("/claims/<number>/lines/<int:place>/remove")(self._remove)
        app.post("/claims/<number>/delete")(self._delete)
        app.post("/claims/<number>/submit")(self._submit)
        super().__init__(host, app, self._made)

    def _made(self) -> object:
        return {"claims": {number: asdict(it) for number, it in self._claims.items() if number not in self._given}}

    def _draft(self, number: str) -> Claim:
        if (claim := pages.found(self._claims.get(number))).status != "Draft":
            abort(409, "This claim has been submitted, and cannot be changed.")
        return claim

    def _done(self, number: str, message: str) -> ResponseReturnValue:
        flash(message)
        return redirect(f"/claims/{number}", 303)

    def _show(self, number: str) -> str:
        return render_template("claim.html", number=number, claim=pages.found(self._claims.get(number)))

    def _new(self) -> ResponseReturnValue:
        if not (form := Form(self._head)).accepted:
            return form.page(title="New claim", submit="Create draft", back="/")
        if len(self._claims) >= MAX_CLAIMS:
            abort(429)
        number, self._next = f"EX-{self._next}", self._next + 1
        self._claims[number] = Claim(form.values["title"], form.values["centre"], form.values["approver"])
        return self._done(number, "The draft has been created.")

    def _details(self, number: str) -> ResponseReturnValue:
        claim = self._draft(number)
        if not (form := Form(self._head, title=claim.title, centre=claim.centre, approver=claim.approver)).accepted:
            return form.page(title="Edit details", submit="Save details", back=f"/claims/{number}")
        claim.title, claim.centre, claim.approver = (form.values[it.name] for it in self._head)
        return self._done(number, "The details have been saved.")

    def _add(self, number: str) -> ResponseReturnValue:
        claim, form = self._draft(number), Form(self._line)
        if not form.accepted:
            return form.page(title="Add an expense", submit="Save expense", back=f"/claims/{number}")
        if len(claim.lines) >= MAX_LINES:
            abort(429)
        it, cents = form.values, int(Decimal(form.values["amount"].lstrip("$")) * 100)
        line = Expense(it["day"], it["merchant"], it["category"], cents, it["note"], it["receipt"])
        claim.lines.append(replace(line, digest=digest(request.files["receipt"].read())) if line.receipt else line)
        return self._done(number, "The expense has been added.")

    def _remove(self, number: str, place: int) -> ResponseReturnValue:
        if place >= len(lines := self._draft(number).lines):
            abort(404)
        del lines[place]
        return self._done(number, "The expense has been removed.")

    def _delete(self, number: str) -> ResponseReturnValue:
        self._draft(number)
        del self._claims[number]
        flash("The draft has been deleted.")
        return redirect("/", 303)

    def _submit(self, number: str) -> ResponseReturnValue:
        if not (claim := self._draft(number)).lines:
            abort(409, "A claim needs at least one expense.")
        claim.status = "Submitted"
        return self._done(number, "The claim has been submitted.")
