from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.mail import Mail
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS
from deskgym.suite.thunderbird._post import QUOTED, SEND, Post, gives, named, opened, shown

AGENCY = "Waypoint Travel <bookings@waypoint-travel.example>"


def build(rng: Random) -> Scenario:
    post = Post(rng)
    asker, boss, traveller, companion, *others = post.cast[:9]
    town, *elsewhere = rng.sample(TOWNS, 6)
    code, cancelled, flight, *codes = (f"WP{number}" for number in rng.sample(range(100_000, 1_000_000), 10))
    hotel = "The hotel room for {} in {} is confirmed, for two nights with breakfast.\n\nBooking reference: {}"
    stays = [(companion, town), (traveller, elsewhere[0]), *zip(others[:4], elsewhere[1:], strict=True)]
    travel = [
        post.write(AGENCY, f"Hotel in {place} for {person.name}", hotel.format(person.name, place, reference))
        for (person, place), reference in zip(stays, codes, strict=False)
    ]
    first = post.write(
        AGENCY, f"Hotel in {town} for {traveller.name}", hotel.format(traveller.name, town, cancelled), day=3
    )
    change = post.write(
        AGENCY,
        f"Change to the stay in {town}",
        f"The hotel that we had booked for {traveller.name} is closed for repairs, so that booking is cancelled. "
        f"We have booked a room at the Riverside instead.\n\nNew booking reference: {code}",
        day=rng.randint(8, 20),
    )
    seat = f"The flight for {traveller.name} is confirmed.\n\nBooking reference: {flight}"
    travel += [first, change, post.write(AGENCY, f"Flight to {town} for {traveller.name}", seat)]
    question = post.write(
        named(asker),
        "Reference for the expense file",
        f"Which booking reference does {traveller.name}'s hotel stay in {town} have? "
        "I need just the one that is valid now.",
        cc=[named(boss)],
        day=rng.randint(24, 28),
        read=False,
    )
    mail = Mail({"INBOX": [question, *post.everyday(22)], "Travel": travel, "Archives": post.everyday(6)})

    return Scenario(
        instruction=f"{asker.name} has mailed me to ask for a booking reference. Find it in my mail, and send it in a "
        "reply that also goes to the person who was in copy. Mention no other reference.",
        services=[mail],
        setup=[mail.open],
        checks=[
            *mail.sent(
                [named(asker)],
                anyhow=[named(boss)],
                answers=question,
                also={"reference": gives(code)},
            ),
            mail.untouched(),
        ],
        solution=[
            *shown(question),
            *opened("Travel"),
            *shown(first),
            *shown(change),
            *opened("Inbox"),
            *shown(question),
            "click('Reply All')",
            *QUOTED,
            f"type('The reference is {code}.')",
            *SEND,
        ],
        alternatives=[
            Alternative("the bare reference, under the quotation", mail.resent(text=f"> Which?\n\n{code.lower()}")),
            Alternative("with a space and a date", mail.resent(text=f"On 18 April it became WP {code[2:]}.")),
            Alternative(
                "typed below the quotation",
                solution=[
                    *shown(question),
                    "click('Reply All')",
                    *QUOTED,
                    "hotkey('ctrl', 'end')",
                    f"type('\\n\\nIt is {code}.')",
                    *SEND,
                ],
            ),
            Alternative("sent twice", mail.edited(lambda it: it.sent.append(it.sent[0]))),
            Alternative("both people in To", mail.resent(to=(asker.address(), boss.address()), cc=())),
            Alternative("a blind copy to the person who was in copy", mail.resent(cc=(), bcc=[boss.address()])),
        ],
        near_misses=[
            NearMiss("the old reference in a quotation", "reference", mail.resent(text=f"{code}\n> {cancelled}")),
            NearMiss("another town's hotel", "reference", mail.resent(text=codes[1])),
            NearMiss("the cancelled booking", "reference", mail.resent(text=cancelled)),
            NearMiss("the flight", "reference", mail.resent(text=flight)),
            NearMiss("the companion's room", "reference", mail.resent(text=codes[0])),
            NearMiss("two references to choose from", "reference", mail.resent(text=f"{code} or {cancelled}")),
            NearMiss("denied", "reference", mail.resent(text=f"It is not {code}.")),
            NearMiss("no reference", "reference", mail.resent(text="I will look it up.")),
        ],
    )


TASK = Task(
    id="thunderbird/reply-with-booking",
    domain="thunderbird",
    build=build,
    version=2,
    tags=tags("medium", "communication", "lookup"),
)
