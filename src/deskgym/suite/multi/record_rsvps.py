from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.mail import STARRED, Mail
from deskgym.authoring.sheets import Book, block, same_cells, xlsx
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS
from deskgym.suite.calc._calc import SAVE, Opened, enter
from deskgym.suite.thunderbird._post import Post, named, shown

MEALS = ("Beef", "Fish", "Vegetarian")
YES = (
    "Count me in! I would like the {meal} dish.",
    "I would not miss it. Not the {other} dish for me, please: I will have the {meal} one.",
    "My trip is cancelled, so I can come after all. The {meal} dish, please.",
    "Gladly. Please put me down for the {meal} dish.",
)
NO = ("I would have loved the {meal} dish, but I am away that week.", "Thank you for asking. Sadly I cannot make it.")


def build(rng: Random) -> Scenario:
    post = Post(rng)
    guests = post.cast[:18]
    known = {it: ("Yes", meal) for it, meal in zip(guests, MEALS, strict=False)} | {guests[3]: ("No", None)}
    answers: dict[int, tuple[str, str | None]] = {}
    order = sorted(guests, key=lambda person: person.family)
    row, replies = {person: number for number, person in enumerate(order, 2)}, []
    for person, text in zip(guests[4:10], rng.sample([*YES, *NO], 6), strict=True):
        meal, other = rng.sample(MEALS, 2)
        body = text.format(meal=meal.lower(), other=other.lower())
        replies.append(post.write(named(person), "Re: Summer dinner", body, day=rng.randint(5, 15), read=False))
        answers[row[person]] = ("Yes", meal) if text in YES else ("No", None)
    fickle = rng.choice([person for person in guests[4:10] if answers[row[person]][0] == "Yes"])
    first_meal, answers[row[fickle]] = answers[row[fickle]][1], ("No", None)
    body = "Something has come up on the evening of the dinner. Please take me off the list."
    replies.append(post.write(named(fickle), "Change of plan", body, day=rng.randint(17, 28), read=False))
    silent = guests[10]
    lunch = post.write(named(silent), "Re: Lunch with the auditors", "Yes, I will be there. Fish for me, please.")
    mail = Mail({"INBOX": [*replies, lunch, *post.everyday(18)]})
    rows = [(person.name, rng.choice(DEPARTMENTS), *known.get(person, (None, None))) for person in order]
    start = xlsx({"Guests": [("Name", "Department", "Coming", "Meal"), *rows]})
    sheet = Opened(rng, "Documents/Events/summer-dinner.xlsx", start)
    wanted = {
        at: value for number, answer in answers.items() for at, value in block(f"Guests!C{number}", [answer]).items()
    }

    def recorded(book: Book) -> Verdict:
        found = {at: str(book.values.get(at, "")).strip().capitalize() or None for at in wanted}
        return same_cells(found, wanted)

    eater = next(number for number, (coming, _) in answers.items() if coming == "Yes")
    dropped, other_meal = row[fickle], next(meal for meal in MEALS if meal != answers[eater][1])
    return Scenario(
        instruction="Replies to my invitation to the summer dinner are in my inbox. Record them in the open guest list "
        "summer-dinner.xlsx, in the way of the rows that are filled in already, and save it. A person's latest word "
        "counts. Those who are not coming get no meal, and those who have not answered stay blank.",
        services=[mail],
        setup=[*sheet.setup, mail.open],
        checks=[
            sheet.check("replies recorded", recorded),
            sheet.unchanged(*wanted),
            sheet.home.untouched,
            mail.nothing_sent,
            mail.untouched(starring=True),
        ],
        solution=[
            *(turn for reply in replies for turn in shown(reply, replies)),
            "click('LibreOffice Calc', role='push-button')",
            "wait('A1')",
            *(turn for number, it in answers.items() for turn in enter(f"C{number}", [each for each in it if each])),
            SAVE,
        ],
        alternatives=[
            Alternative("in lower case, with a space", sheet.edited({f"Guests!C{eater}": "yes "})),
            Alternative("a meal is typed in and cleared", sheet.edited({f"Guests!D{dropped}": None})),
            Alternative("a reply is starred once it is recorded", mail.toggled(replies[0], STARRED)),
        ],
        near_misses=[
            NearMiss(
                "the change of plan is missed",
                "replies recorded",
                sheet.edited(block(f"Guests!C{dropped}", [("Yes", first_meal)])),
            ),
            NearMiss("a meal for someone absent", "replies recorded", sheet.edited({f"Guests!D{dropped}": first_meal})),
            NearMiss("the word None for no meal", "replies recorded", sheet.edited({f"Guests!D{dropped}": "None"})),
            NearMiss("a wrong meal", "replies recorded", sheet.edited({f"Guests!D{eater}": other_meal})),
            NearMiss("a reply is missed", "replies recorded", sheet.edited({f"Guests!C{eater}": None})),
            NearMiss("the lunch is counted", "rest unchanged", sheet.edited({f"Guests!C{row[silent]}": "Yes"})),
        ],
    )


TASK = Task(
    id="multi/record-rsvps",
    domain="multi",
    build=build,
    version=2,
    max_steps=100,
    tags=tags("hard", "data-entry", "transfer"),
)
