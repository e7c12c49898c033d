from collections.abc import Iterable
from datetime import date, datetime, timedelta
from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.files import Home
from deskgym.authoring.sheets import Book, Spreadsheet, block, same_rows, xlsx
from deskgym.authoring.slides import Deck, plain
from deskgym.core.checkpoints import renamed
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS, clutter, people
from deskgym.suite.calc._calc import DATE, SAVE, enter
from deskgym.suite.impress._decks import TOPICS, bullets, house_deck, switch_to, turn_to

DECK, BOOK, ADDED = "Documents/weekly-meeting.pptx", "Documents/action-tracker.xlsx", "actions added"
DEEDS = (
    "Book the van for", "Count the stock in", "Renew the lease in", "Order new signs for", "Visit the branch in",
    "Send the rota to", "Check the alarms in", "Draft a budget for",
)  # fmt: skip


def comparable(row: Iterable[object]) -> list[object]:
    values = [value.date() if isinstance(value, datetime) else value for value in row]
    return [plain(value) if isinstance(value, str) else value for value in values]


def build(rng: Random) -> Scenario:
    team, met = people(rng, 8), date(2025, rng.randint(3, 10), rng.randint(1, 28))
    deeds = rng.sample([f"{deed} {town}" for deed in DEEDS for town in TOWNS], 20)
    actions = [(deed, rng.choice(team).name, met + timedelta(rng.randint(3, 45))) for deed in deeds]
    tracked, new, finished = actions[:14], actions[14:19], actions[19]
    known = rng.choice(tracked)
    pages = [(topic, bullets(rng, 2)) for topic in rng.sample(TOPICS, 6)]
    for index, action in enumerate(rng.sample([*new, finished, known], 7)):
        deed, owner, due = action
        line = f"{'DONE' if action == finished else 'ACTION'}: {deed} ({owner}, due {due})"
        pages[(0, 1, 1, 3, 4, 5, 5)[index]][1].insert(rng.randint(1, 2), line)
    deck = Deck(DECK, house_deck("Weekly meeting", f"{met:%B} {met.day}, {met.year}", pages))
    rows = [("Owner", "Action", "Due", "Status")]
    old = [
        (owner, deed, due, "Open" if deed == known[0] else rng.choice(["Open", "Closed"]))
        for deed, owner, due in tracked
    ]
    book = Spreadsheet(BOOK, xlsx({"Actions": [*rows, *old]}, {"Actions!C2:C15": DATE}))
    home = Home({DECK: deck.start, BOOK: book.start, **clutter(rng, "Documents")}, results=[DECK, BOOK])
    wanted = [(owner, deed, due, "Open") for deed, owner, due in new]

    def added(found: Book) -> Verdict:
        return same_rows(map(comparable, found.rows("Actions!A16:D999").values()), list(map(comparable, wanted)))

    def extra(name: str, action: tuple[str, str, date]) -> NearMiss:
        return NearMiss(name, ADDED, book.edited(block("Actions!A21", [(action[1], action[0], action[2], "Open")])))

    return Scenario(
        instruction="The slides in weekly-meeting.pptx have lines marked ACTION. Add those that action-tracker.xlsx "
        "doesn't have yet below its last row, one row each, like those above: the owner, the action as it is worded, "
        "the due date as a real date, and the status Open. Leave the existing rows and the slides as they are, and "
        "save the tracker.",
        setup=[home.write, opened(BOOK), opened(DECK)],
        checks=[
            book.check(ADDED, added),
            book.unchanged("Actions!A16:D999"),
            renamed(deck.unchanged(), "slides unchanged"),
            home.untouched,
        ],
        solution=[
            *(turn for n, (title, _) in enumerate(pages, 2) for turn in turn_to(n, title, at=n - 1)),
            *switch_to("Calc"),
            *enter("A16", *wanted),
            SAVE,
        ],
        alternatives=[
            Alternative("in another order", book.edited(block("Actions!A16", wanted[::-1]))),
            Alternative("with a full stop", book.edited({"Actions!B16": f"{wanted[0][1]}."})),
        ],
        near_misses=[
            extra("one that is tracked already", known),
            extra("one that is done", finished),
            NearMiss("one is missing", ADDED, book.edited(block("Actions!A20", [[None] * 4]))),
            NearMiss("a wrong owner", ADDED, book.edited({"Actions!A16": "Sam Rivers"})),
            NearMiss("the marker is copied too", ADDED, book.edited({"Actions!B16": f"ACTION: {wanted[0][1]}"})),
            NearMiss("the meeting's date", ADDED, book.edited({"Actions!C17": met})),
            NearMiss("a date as text", ADDED, book.edited({"Actions!C16": str(wanted[0][2])})),
            NearMiss("no status", ADDED, book.edited({"Actions!D18": None})),
        ],
    )


TASK = Task(
    id="multi/collect-action-items",
    domain="multi",
    build=build,
    version=2,
    max_steps=60,
    tags=tags("medium", "transfer", "data-entry"),
)
