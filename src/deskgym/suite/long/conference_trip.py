import re
from collections.abc import Iterable
from dataclasses import asdict
from datetime import date, datetime, time, timedelta
from random import Random
from typing import Any

from deskgym import Alternative, BadResult, Check, Checkpoint, Event, Evidence, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.calendar import Appointment
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.mail import Mail
from deskgym.authoring.prose import mentions, pattern
from deskgym.authoring.sheets import xlsx
from deskgym.authoring.web import Booking, Flight, Hotel, Travel
from deskgym.authoring.wiki import Wiki
from deskgym.core.desktop import Desktop
from deskgym.services.travel import BAG_CENTS
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS
from deskgym.suite.calc._calc import MONEY, SAVE, Opened, enter
from deskgym.suite.chromium._moves import fill, follow, press
from deskgym.suite.long._moves import booked, tab, ticked, to
from deskgym.suite.long._office_life import diary
from deskgym.suite.long._points import TODAY, Changes, Table, folded, guard, meeting, point
from deskgym.suite.long._texts import Letter, has_words, only_to
from deskgym.suite.multi._intranet import intranet, page
from deskgym.suite.thunderbird._post import REPLY, SEND, Post, named, shown

PATH, POLICY, SAM = "Documents/travel-log.xlsx", "office:travel", "Sam Rivers"
HOTELS = (
    "Lakeside Inn",
    "Parkview Hotel",
    "Grand Central",
    "Riverside Lodge",
    "The Foundry",
    "Station House",
    "Maple Suites",
)


def flights(
    rng: Random, origin: str, destination: str, day: date, hours: tuple[int, ...], numbers: list[int]
) -> list[Flight]:
    """By price: one at the wrong hour, one with a stop, and then the three that the policy allows."""
    fares = sorted(rng.sample(range(120, 420), 5))
    starts = (datetime.combine(day, time(hour, rng.choice([0, 15, 30]))) for hour in hours)
    return [
        Flight(
            f"NA {numbers.pop()}",
            origin,
            destination,
            day,
            start.time(),
            (start + timedelta(minutes=105 + 60 * (n == 1))).time(),
            fare * 100,
            int(n == 1),
        )
        for n, (start, fare) in enumerate(zip(starts, fares, strict=True))
    ]


def _only(item: str) -> re.Pattern[str]:
    """Matches a cell that names this flight or hotel, and no second flight."""
    return re.compile(
        rf"^(?!(?:.*\b[a-z]{{2}} ?\d{{2,4}}\b(?![-:./])){{2}}).*{pattern(item.removeprefix('The ')).pattern}", re.I
    )


def _mislabelled(text: str, references: list[str]) -> bool:
    """Whether all three references have labels, and they fit neither as read before the references nor after them."""
    kinds = ("out|outbound|outward", "back|return|inbound|home", "hotel")

    def labelled(form: str, labels: Iterable[str]) -> bool:
        pairs = zip(labels, references, strict=True)
        return all(re.search(form.format(rf"\b(?:{label})\b", code), text, re.I) for label, code in pairs)

    before, after = r"{0}(?: flight| booking| reference| is)*\W{{1,3}}{1}", r"{1}\W{{1,3}}(?:\w+ ){{0,3}}{0}"
    return labelled(before, ["|".join(kinds)] * 3) and not (labelled(before, kinds) or labelled(after, kinds))


def build(rng: Random) -> Scenario:
    post, (base, town), calendar = Post(rng), rng.sample(TOWNS, 2), diary(rng)
    colleague, nights, first = post.cast[0], rng.choice([2, 3]), date(2025, 5, rng.choice([12, 13, 19, 20]))
    last, numbers = first + timedelta(days=nights), rng.sample(range(100, 999), 15)
    out = flights(rng, base, town, first, (18, *rng.sample(range(9, 14), 4)), numbers)
    back = flights(rng, town, base, last, (9, *rng.sample(range(15, 20), 4)), numbers)
    early = flights(rng, base, town, first - timedelta(days=1), (18, 9, 10, 11, 12), numbers)
    rates, names = sorted(rng.sample(range(89, 230), 7)), rng.sample(HOTELS, 7)
    kinds = [(2.6, True), (0.4, False), (0.7, True), (1.8, True), (0.9, True), (0.2, True), (0.5, False)]
    hotels = [Hotel(name, town, rate * 100, *kind) for name, rate, kind in zip(names, rates, kinds, strict=True)]
    full, hotel, centre, serial = hotels[2], hotels[4], str(rng.randint(3000, 8999)), rng.randint(20_000, 80_000)
    travel = Travel([*out, *back, *early], sorted(hotels, key=lambda it: it.name), first_number=serial)
    seats = dict(zip((SAM, colleague.name), rng.sample(["Window", "Aisle"], 2), strict=True))
    wanted = [
        Booking(
            "",
            it.number,
            who,
            str(it.day),
            it.cents + BAG_CENTS * (who != SAM),
            centre,
            seat=seats[who],
            bag=who != SAM,
        )
        for it in (out[2], back[2])
        for who in seats
    ] + [Booking("", hotel.name, who, str(first), hotel.cents * nights, centre, nights) for who in seats]
    rules = [
        "Take the cheapest nonstop flight that suits the programme.",
        "Take the cheapest hotel that includes breakfast and is at most one mile from the convention centre.",
        "Each traveller has a booking and a room of their own.",
    ]
    wiki = Wiki(
        {POLICY: page("Travel policy", *(f"  - {rule}" for rule in rules)), **intranet(rng, {POLICY: "Travel policy"})}
    )
    programme = post.write(
        "Logistics Forum <team@logistics-forum.example>",
        "Your registration for two",
        f"See you at the convention centre in {town}! Fly out on {first.day} May itself, and land by 17:00 for the "
        f"opening. Fly home on {last.day} May, no earlier than 14:00.",
        day=22,
    )
    wishes = post.write(
        named(colleague),
        "Our trip to the forum",
        f"We both fly from {base}. I'd like the {seats[colleague.name].lower()} seat and a checked bag, both ways. "
        f"The cost centre is {centre}.",
        day=27,
    )
    notice = post.write(
        "Wayfare <alerts@wayfare.example>",
        f"{full.name} is full",
        f"{full.name} in {town} is overbooked in May. Any booking there has been cancelled and refunded.",
        day=30,
        read=False,
    )
    mail = Mail({"INBOX": [programme, wishes, *post.everyday(17)]}, preferences=calendar.preferences)
    header = [
        ("Reference", "Traveller", "Flight or hotel", "Paid"),
        ("WF11873", post.cast[1].name, "NA 12", 214.0),
        ("WF11886", post.cast[1].name, "Harbor Hotel", 258.0),
    ]
    sheet = Opened(rng, PATH, xlsx({"Log": header}, {"Log!D2:D30": MONEY}), year=2024)
    log, letter = Table(sheet, "Log", 4), Letter(mail, named(colleague), "colleague answered", has_words(r"\d{3}"))
    legs = {
        name: Appointment(
            f"Flight {it.number}", datetime.combine(it.day, it.leaves), datetime.combine(it.day, it.arrives)
        )
        for name, it in (("calendar: flight out", out[2]), ("calendar: flight back", back[2]))
    }
    labels = [f"{kind} for {who}" for kind in ("flight out", "flight back", "hotel") for who in seats]
    references = [f"WF{serial + 13 * place}" for place in range(6)]

    def sell_out(_: Desktop) -> None:
        travel.sell_out(full.name)
        mail.deliver(notice)

    def standing(evidence: Evidence) -> list[dict[str, Any]]:
        return [each for each in travel.read(evidence)["bookings"] if not each["cancelled"]]

    def made(evidence: Evidence, booking: Booking) -> dict[str, Any]:
        for each in standing(evidence):
            if each["item"] == booking.item and folded(each["traveller"]) == folded(booking.traveller):
                return each
        raise BadResult(f"{booking.item} is not booked for {booking.traveller}.")

    def altered(place: int, **fields: object) -> Changes:
        return travel.edited(lambda state: state["bookings"][place].update(fields))

    def reserved(place: int, booking: Booking) -> list[Checkpoint]:
        def right(evidence: Evidence) -> Verdict:
            found = made(evidence, booking)
            parts = (equal(f"Its {key}", found[key], asdict(booking)[key]) for key in ("day", "nights", "seat", "bag"))
            return all_of(*parts, mentions(found["centre"], centre))

        def logged(evidence: Evidence) -> Verdict:
            row = [made(evidence, booking)["reference"], booking.traveller, _only(booking.item), booking.cents / 100]
            return log.has("", row).judge(evidence)

        misses = {"cancelled": altered(place, cancelled=True), "another cost centre": altered(place, centre="1000")}
        if booking.nights:
            misses |= {
                "a night more": altered(place, nights=nights + 1),
                "the hotel that sold out": altered(place, item=full.name),
            }
        else:
            misses |= {
                "with a stop": altered(place, item=(out, back)[place // 2][1].number),
                "the bag is wrong": altered(place, bag=not booking.bag),
            }
        entry = Check(f"logged: {labels[place]}", [travel.probe, sheet.probe], logged)
        return [
            point(Check(labels[place], [travel.probe], right), misses, weight=2, gate=True),
            point(entry, {"another amount": log.altered(references[place], 3, 99)}, after=labels[place]),
        ]

    def at_most_six(evidence: Evidence) -> Verdict:
        return equal("The number of surplus bookings", len(standing(evidence)[6:]), 0)

    def references_given(evidence: Evidence) -> Verdict:
        text, theirs = letter.text.read(evidence), [made(evidence, it)["reference"] for it in wanted[1::2]]
        return all_of(
            mentions(text, *theirs, hotel.name.removeprefix("The ")),
            holds(not _mislabelled(text, theirs), "Each reference has the right label", text),
        )

    def flown(flight: Flight, booking: Booking) -> list[str]:
        return [
            *follow(f"Select {flight.number}", "Book flight"),
            *fill("Traveller's full name", booking.traveller),
            *ticked(booking.seat),
            *ticked("Checked bag ($35.00)", "check-box") * booking.bag,
            *fill("Cost centre", centre),
            *press("Book and pay", "Paid"),
        ]

    def searched(flight: Flight) -> list[str]:
        return [
            *follow("Flights", "Find a flight"),
            *fill("From", f"{flight.origin}\t{flight.destination}\t{flight.day}\n"),
            "wait(window='Flights to')",
        ]

    def stayed(booking: Booking) -> list[str]:
        return [
            *follow("Hotels", "Find a hotel"),
            *fill("Town", f"{town}\n"),
            *follow(f"Select {hotel.name}", f"Book {hotel.name}"),
            *fill("Traveller's full name", f"{booking.traveller}\t{first}\t{nights}\t{centre}"),
            *press("Book and pay", "Paid"),
        ]

    return Scenario(
        instruction=f"{TODAY} {colleague.name} and I, {SAM}, are going to the Logistics Forum. The details are in my "
        "mail, and our travel policy is on the wiki. Book both of us flights and a hotel on Wayfare, which is open in "
        f"the browser. I want the {seats[SAM].lower()} seat, and no bag. Enter each booking that stands in {PATH}, "
        'and save it. Put my two flights in my Thunderbird calendar, from take-off to landing, titled as in "Flight '
        f"NA 12\". Finally reply to {colleague.given} with the hotel's name and {colleague.given}'s three booking "
        "references.",
        services=[calendar, mail, wiki, travel],
        setup=[*sheet.setup, chromium(wiki.url, travel.url, window="Welcome"), mail.open],
        events=[Event("the best hotel sells out", sell_out, when=lambda _: travel.has_bookings)],
        checks=[
            *(each for place, booking in enumerate(wanted) for each in reserved(place, booking)),
            *(each for name, leg in legs.items() for each in meeting(calendar, name, leg)),
            letter.sent(answers=wishes),
            point(
                Check("references given", [mail.probe, travel.probe], references_given),
                {
                    "my own instead": letter.text.edited(lambda text: text.replace(references[1], references[0])),
                    "mixed up": letter.text.edited(
                        lambda _: "{}. Hotel {}, flight out {}, flight back {}".format(hotel.name, *references[1::2])
                    ),
                },
                after=[letter.name, *labels[1::2]],
            ),
            guard(
                "nothing else booked",
                travel.probe,
                at_most_six,
                {"booked twice": travel.edited(lambda it: it["bookings"].append(it["bookings"][0]))},
            ),
            guard(
                "no other rows",
                sheet.probe,
                lambda it: equal("The number of surplus rows", len(log.rows(sheet.read(it))[6:]), 0),
                {"a seventh row": sheet.edited({"Log!A12": "WF1"})},
            ),
            sheet.unchanged(log.area),
            only_to(mail, named(colleague)),
            calendar.untouched(*(leg.title for leg in legs.values())),
            wiki.untouched(),
            mail.untouched(notice),
            sheet.home.untouched,
        ],
        solution=[
            *shown(programme),
            *shown(wishes),
            *to("Google Chrome"),
            *follow("Travel policy", "Travel policy"),
            *tab(2, "Wayfare"),
            *(
                turn
                for place, it in enumerate((out[2], out[2], back[2], back[2]))
                for turn in (*searched(it)[3 * (not place) :], *flown(it, wanted[place]))
            ),
            *(turn for booking in wanted[4:] for turn in stayed(booking)),
            *to("LibreOffice Calc"),
            *enter(
                "A4",
                *(
                    [reference, it.traveller, it.item, it.cents // 100]
                    for reference, it in zip(references, wanted, strict=True)
                ),
            ),
            SAVE,
            *to("Thunderbird"),
            *(turn for leg in legs.values() for turn in booked(leg)),
            *REPLY,
            f"type('We stay at {hotel.name}. Your references are {', '.join(references[1::2])}.')",
            *SEND,
        ],
        alternatives=[
            Alternative(
                "after a booking that was cancelled",
                travel.edited(
                    lambda it: it["bookings"].insert(0, it["bookings"][4] | {"item": full.name, "cancelled": True})
                ),
            ),
            Alternative(
                "a flight is logged with more words", log.altered(references[0], 2, f"Flight {out[2].number} out")
            ),
            Alternative("a name in capitals", altered(0, traveller=SAM.upper())),
        ],
    )


TASK = Task(
    id="long/conference-trip",
    domain="long",
    build=build,
    version=2,
    max_steps=500,
    tags=tags("hard", "forms", "lookup", "communication"),
)
