from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import equal
from deskgym.authoring.slides import Box, Deck, Slide, add_text, hide, keep, remove, restyle
from deskgym.suite._material import FIRMS
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS, TOWNS
from deskgym.suite.impress._decks import SAVE, home_of, house_deck, menu, turn_to

PATH, STAMP, SHOW = "Documents/sales-pitch.pptx", "INTERNAL ONLY", "the right slides are hidden"
GENERAL = ("Our range", "Best sellers", "New this year", "Stock levels", "Seasonal lines")


def build(rng: Random) -> Scenario:
    visitor, last, other = rng.sample(FIRMS, 3)
    own, previous = ([f"{firm}: {part}" for part in ("orders", "our offer")] for firm in (visitor, last))
    history, third = f"{visitor}: account history", f"{other}: orders"
    titles = rng.sample([*own, history, *previous, third, *GENERAL], 11)
    secret, stale, *_ = rng.sample(GENERAL, 5)
    number = {title: index for index, title in enumerate(titles, 2)}
    pages = [
        (title, [f"{item}: {rng.randint(20, 900)} units, from {rng.choice(TOWNS)}" for item in rng.sample(PRODUCTS, 3)])
        for title in titles
    ]
    before, after = {*own, history, third, stale}, {*previous, history, third, secret}
    edits = [hide(number[title]) for title in titles if title in before]
    for title in (secret, history):
        edits += [add_text(number[title], STAMP, Box(25, 14.5, 7, 1.2)), restyle(number[title], STAMP, colour="C00000")]
    deck = Deck(PATH, house_deck("Who we are", "Northgate: office supplies, delivered", pages, *edits))
    home = home_of(rng, deck)

    def skipped(slides: list[Slide]) -> Verdict:
        hidden = sorted(slide.title for slide in slides if slide.hidden)
        return equal("The list of hidden slides", hidden, sorted(after))

    changes, at = [], 1
    for title in (title for title in titles if (title in before) != (title in after)):
        changes += [
            *turn_to(number[title], title, at=at),
            *menu("Slide", "Hide Slide" if title in after else "Show Slide"),
        ]
        at = number[title]

    return Scenario(
        instruction=f"sales-pitch.pptx is still set up for the last customer's visit, and {visitor} is coming next. "
        f"Hide every slide that is about another customer or is stamped {STAMP}, and make sure that all the others "
        "appear in the slide show. Don't delete, move or edit any slide. Save the file.",
        setup=[home.write, opened(PATH)],
        checks=[
            deck.check(SHOW, skipped),
            deck.unchanged({n: ["visibility"] for n in range(1, 13)}),
            home.untouched,
        ],
        solution=[*changes, *SAVE],
        alternatives=[Alternative("by another program", deck.redone(*(hide(number[t], t in after) for t in titles)))],
        near_misses=[
            NearMiss("the last customer's offer shows", SHOW, deck.edited(hide(number[previous[1]], False))),
            NearMiss("a stamped slide shows", SHOW, deck.edited(hide(number[secret], False))),
            NearMiss("the visitor's stamped slide shows", SHOW, deck.edited(hide(number[history], False))),
            NearMiss("the visitor's offer stays hidden", SHOW, deck.edited(hide(number[own[1]]))),
            NearMiss("a general slide stays hidden", SHOW, deck.edited(hide(number[stale]))),
            NearMiss(
                "deleted, not hidden",
                [SHOW, "rest unchanged"],
                deck.edited(keep(n for n in range(1, 13) if n != number[secret])),
            ),
            NearMiss("a stamp is removed", "rest unchanged", deck.edited(remove(number[secret], STAMP))),
            NearMiss("slides are moved", "rest unchanged", deck.edited(keep([1, *range(3, 13), 2]))),
        ],
    )


TASK = Task(
    id="impress/customer-show",
    domain="impress",
    build=build,
    version=2,
    max_steps=60,
    tags=tags("medium", "organising"),
)
