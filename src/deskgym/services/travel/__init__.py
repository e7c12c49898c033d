"""Travel booking as a task's service."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date, time

from flask import abort, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from deskgym.services import pages
from deskgym.services.pages import Field, Form, choice, date_field, dollars
from deskgym.services.site import Site

BAG_CENTS = 3500
MAX_BOOKINGS = 100


@dataclass(frozen=True)
class Flight:
    number: str
    origin: str
    destination: str
    day: date
    leaves: time
    arrives: time
    cents: int
    stops: int = 0


@dataclass(frozen=True)
class Hotel:
    """`cents` are for a night, and `miles` from the town's convention centre."""

    name: str
    town: str
    cents: int
    miles: float
    breakfast: bool = False


@dataclass
class Booking:
    """`item` is a flight's number or a hotel's name. `day` is that of the flight, or of checking in."""

    reference: str
    item: str
    traveller: str
    day: str
    cents: int
    centre: str
    nights: int = 0
    seat: str = ""
    bag: bool = False
    cancelled: bool = False


class Travel(Site):
    """Wayfare. The state has `bookings`, in the order in which they were made."""

    def __init__(
        self,
        flights: Sequence[Flight],
        hotels: Sequence[Hotel],
        *,
        first_number: int = 50_200,
        host: str = "www.wayfare.example",
    ) -> None:
        self._flights = {pages.slug(flight.number): flight for flight in flights}
        self._hotels = {pages.slug(hotel.name): hotel for hotel in hotels}
        if len(self._flights.keys() | self._hotels.keys()) < len(flights) + len(hotels):
            raise ValueError("two flights or hotels have the same number or name")
        self._first, self._bookings, self._sold_out = first_number, list[Booking](), set[str]()
        self.app = app = pages.application(__name__, "Wayfare", "#c2410c")
        app.jinja_env.globals.update(dollars=dollars, sold_out=self._sold_out)
        app.get("/")(self._find_flights)
        app.get("/hotels")(self._find_hotels)
        app.route("/flights/<key>", methods=["GET", "POST"])(self._book_flight)
        app.route("/hotels/<key>", methods=["GET", "POST"])(self._book_hotel)
        app.add_url_rule("/trips", "trips", lambda: render_template("trips.html", bookings=self._bookings))
        app.post("/trips/<reference>/cancel")(self._cancel)
        super().__init__(host, app, lambda: {"bookings": [asdict(each) for each in self._bookings]})

    def sell_out(self, item: str) -> None:
        """From now on, the flight with this number or the hotel with this name cannot be booked.

        Its bookings are cancelled.
        """
        if (key := pages.slug(item)) not in self._flights | self._hotels:
            raise ValueError(f"there is no flight or hotel {item!r}")
        with self._lock:
            self._sold_out.add(key)
            for booking in self._bookings:
                booking.cancelled |= pages.slug(booking.item) == key

    @property
    def has_bookings(self) -> bool:
        """The live state, for an event's trigger."""
        return bool(self._bookings)

    def _find_flights(self) -> str:
        asked = [request.args.get(name, "").strip().casefold() for name in ("from", "to", "day")]
        flights = sorted(self._flights.values(), key=lambda each: each.leaves)
        found = [it for it in flights if [it.origin.casefold(), it.destination.casefold(), str(it.day)] == asked]
        return render_template("flights.html", found=found)

    def _find_hotels(self) -> str:
        town = request.args.get("town", "").strip().casefold()
        return render_template("hotels.html", found=[it for it in self._hotels.values() if it.town.casefold() == town])

    def _form(self, key: str, *fields: Field) -> Form:
        if key in self._sold_out:
            abort(409, "Sorry, this has just sold out. Nothing was booked.")
        return Form([Field("traveller", "Traveller's full name"), *fields, Field("centre", "Cost centre")])

    def _book(self, form: Form, item: str, day: str, cents: int) -> Booking:
        if len(self._bookings) >= MAX_BOOKINGS:
            abort(429)
        reference = f"WF{self._first + 13 * len(self._bookings)}"
        self._bookings.append(Booking(reference, item, form.values["traveller"], day, cents, form.values["centre"]))
        flash(f"Booked. Your reference is {reference}.")
        return self._bookings[-1]

    def _book_flight(self, key: str) -> ResponseReturnValue:
        it, bag = pages.found(self._flights.get(key)), f"Checked bag ({dollars(BAG_CENTS)})"
        form = self._form(
            key, choice("seat", "Seat", ("Window", "Aisle")), Field("bag", bag, "checkbox", required=False)
        )
        if not form.accepted:
            intro = f"{it.origin} to {it.destination}, {it.day} at {it.leaves:%H:%M}: {dollars(it.cents)}"
            return form.page(title=f"Book flight {it.number}", intro=intro, submit="Book and pay", back="/")
        booking = self._book(form, it.number, str(it.day), it.cents + BAG_CENTS * bool(form.values["bag"]))
        booking.seat, booking.bag = form.values["seat"], bool(form.values["bag"])
        return redirect("/trips", 303)

    def _book_hotel(self, key: str) -> ResponseReturnValue:
        it, nights = pages.found(self._hotels.get(key)), Field("nights", "Nights", pattern="[1-9]", hint="from 1 to 9")
        if not (form := self._form(key, date_field("day", "Check-in"), nights)).accepted:
            intro = f"{it.town}, {dollars(it.cents)} a night"
            return form.page(title=f"Book {it.name}", intro=intro, submit="Book and pay", back="/hotels")
        count = int(form.values["nights"])
        self._book(form, it.name, form.values["day"], it.cents * count).nights = count
        return redirect("/trips", 303)

    def _cancel(self, reference: str) -> ResponseReturnValue:
        pages.found(next((each for each in self._bookings if each.reference == reference), None)).cancelled = True
        flash(f"{reference} has been cancelled, and will be refunded.")
        return redirect("/trips", 303)
