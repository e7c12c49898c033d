from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal, same_items
from deskgym.authoring.slides import Box, Deck, Slide, add_table, hide, set_transition
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS
from deskgym.suite.impress._decks import SAVE, TOPICS, bullets, home_of, house_deck

PATH, EFFECT, TIMING = "Documents/lobby-screen.pptx", "transition", "timing"
TIME = "click('After:', role='spin-button', count=3)"


def build(rng: Random) -> Scenario:
    effect, old = rng.sample(["fade", "wipe", "push", "cover"], 2)
    short, long = rng.randint(6, 12), rng.choice([18, 20, 25, 30])
    offers = rng.sample(["This week", "Clearance", "Staff picks", "Just in"], 2)
    titles = rng.sample([*offers, *rng.sample(TOPICS, 5)], 7)
    priced = [number for number, title in enumerate(titles, 2) if title in offers]
    other = next(number for number in range(2, 9) if number not in priced)
    edits = [set_transition(other, old, 3)]
    for number in priced:
        rows = [("Item", "Price"), *((item, f"${rng.randint(9, 240)}") for item in rng.sample(PRODUCTS, 5))]
        edits.append(add_table(number, rows, Box(2, 4.5, 20, 9)))
    pages = [(title, [] if title in offers else bullets(rng)) for title in titles]
    deck = Deck(PATH, house_deck("Welcome to Northgate", "News and offers", pages, *edits))
    home = home_of(rng, deck)
    seconds = {number: long if number in priced else short for number in range(1, 9)}

    def effects(slides: list[Slide]) -> Verdict:
        found = {f"slide {n}": slide.transition for n, slide in enumerate(slides[:8], 1)}
        return same_items("The transitions", found, {f"slide {n}": effect for n in seconds})

    def timed(slides: list[Slide]) -> Verdict:
        found = {f"slide {n}": slide.seconds for n, slide in enumerate(slides[:8], 1)}
        slow = [n for n, slide in enumerate(slides, 1) if slide.transition_seconds >= short]
        return all_of(
            same_items("The seconds on screen", found, {f"slide {n}": time for n, time in seconds.items()}),
            equal("The list of slides whose transition takes as long again", slow, []),
        )

    longer = [
        turn
        for title in titles
        if title in offers
        for turn in (f"click({title!r}, role='panel')", f"wait('PageShape: {title}')", TIME, rf"type('{long}\t')")
    ]

    return Scenario(
        instruction="lobby-screen.pptx will run in the lobby with nobody there to click. Give every slide the "
        f"{effect.title()} transition, and have each move on by itself after {short} seconds, except that slides with "
        f"a price table need {long} seconds. Leave the content alone, and save the file.",
        setup=[home.write, opened(PATH)],
        checks=[
            deck.check(EFFECT, effects),
            deck.check(TIMING, timed),
            deck.unchanged({number: ["transition"] for number in seconds}),
            home.untouched,
        ],
        solution=[
            "click('Slide', role='menu')",
            "click('Slide Transition', role='menu-item')",
            "wait('Automatic Preview')",
            "click('Automatic Preview')",
            f"click({effect.title()!r}, role='list-item')",
            "click('After:', role='radio-button')",
            TIME,
            rf"type('{short}\t')",
            "click('Apply Transition to All Slides')",
            *longer,
            *SAVE,
        ],
        alternatives=[
            Alternative("by another program", deck.redone(*(set_transition(n, effect, seconds[n]) for n in seconds)))
        ],
        near_misses=[
            NearMiss("a slide keeps its old transition", EFFECT, deck.edited(set_transition(other, old, short))),
            NearMiss("the cover has none", EFFECT, deck.edited(set_transition(1, None, short))),
            NearMiss("the last slide waits for a click", TIMING, deck.edited(set_transition(8, effect))),
            NearMiss("a price table goes too soon", TIMING, deck.edited(set_transition(priced[1], effect, short))),
            NearMiss("another slide stays long", TIMING, deck.edited(set_transition(other, effect, long))),
            NearMiss("a slide is hidden", "rest unchanged", deck.edited(hide(other))),
        ],
    )


TASK = Task(
    id="impress/lobby-screen", domain="impress", build=build, version=2, tags=tags("medium", "settings", "media")
)
