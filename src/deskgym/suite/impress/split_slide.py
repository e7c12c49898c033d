from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import equal
from deskgym.authoring.slides import Box, Deck, Slide, add_slide, keep, place, read, restyle, rewrite, set_lines
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS
from deskgym.suite.impress._decks import SAVE, TOPICS, bullets, home_of, house_deck, lists, menu, turn_to

PATH, FIRST, SECOND, LOOK = "Documents/operations-review.pptx", "first part", "second part", "same look"


def looks(slide: Slide) -> object:
    """Carlito is the font that stands in for Calibri."""
    found = {
        (shape.role == "title", each.level, look._replace(font=look.font.replace("Carlito", "Calibri")))
        for shape in slide.having("title", "body", "text")
        for each in shape.paragraphs
        for look in each.looks
    }
    return sorted(found)


def build(rng: Random) -> Scenario:
    pages = [(topic, bullets(rng)) for topic in rng.sample(TOPICS, 6)]
    number, points = rng.randint(3, 6), iter(bullets(rng, 16))
    groups = [
        [team, *(f"\t{next(points)}" for _ in range(count))]
        for team, count in zip(rng.sample(DEPARTMENTS, 4), rng.sample([2, 3, 4, 4], 4), strict=True)
    ]
    title, first, second = pages[number - 2][0], groups[0] + groups[1], groups[2] + groups[3]
    pages[number - 2], sequel = (title, first + second), f"{title} (continued)"
    deck = Deck(PATH, house_deck("Operations review", "Northgate", pages))
    home, titles = home_of(rng, deck), ["Operations review", *(heading for heading, _ in pages)]
    titles.insert(number, sequel)
    cut, copy = first[1].strip(), second[1].strip()
    anew = [set_lines(number, cut, first), add_slide(sequel, second)]

    def alike(slide: Slide) -> Verdict:
        return equal(f"The formatting of {slide.title!r}", looks(slide), looks(read(deck.start)[number - 1]))

    return Scenario(
        instruction="One slide in operations-review.pptx has so much text that it runs off the bottom. Split it: the "
        "first two teams stay, and the other two move with their points to a new slide right after it, which has the "
        'same title followed by " (continued)". Both slides should keep the wording, indentation and text formatting '
        "of the original. Save the file.",
        setup=[home.write, opened(PATH)],
        checks=[
            deck.titles("new slide", titles),
            deck.on(FIRST, [title], lambda slide: lists(slide, first)),
            deck.on(SECOND, [sequel], lambda slide: lists(slide, second)),
            deck.on(LOOK, [title, sequel], alike),
            deck.unchanged({number: ["text", "formatting", "positions"]}, order=False),
            home.untouched,
        ],
        solution=[
            *turn_to(number, title),
            *menu("Slide", "Duplicate Slide"),
            "press('tab')",
            "press('f2')",
            "type(' (continued)')",
            "hotkey('ctrl', 'enter')",
            "hotkey('ctrl', 'home')",
            f"press('down', count={len(first)})",
            "hotkey('ctrl', 'shift', 'home')",
            "press('delete')",
            "press('esc', count=2)",
            *turn_to(number, title, at=number + 1),
            "press('tab', count=2)",
            "press('f2')",
            "hotkey('ctrl', 'home')",
            f"press('down', count={len(first) - 1})",
            "press('end')",
            "hotkey('ctrl', 'shift', 'end')",
            "press('delete')",
            "press('esc', count=2)",
            *SAVE,
        ],
        alternatives=[
            Alternative("a new slide", deck.redone(*anew, keep([*range(1, number + 1), 8, *range(number + 1, 8)]))),
            Alternative("an empty line is left", deck.edited(set_lines(number, cut, [*first, ""]))),
        ],
        near_misses=[
            NearMiss("the new slide is last", "new slide", deck.redone(*anew)),
            NearMiss(
                "the title is only repeated",
                ["new slide", SECOND, LOOK],
                deck.edited(rewrite(number + 1, sequel, title)),
            ),
            NearMiss("copied, not moved", FIRST, deck.edited(set_lines(number, cut, first + second))),
            NearMiss(
                "a team is apart from its points",
                [FIRST, SECOND],
                deck.edited(set_lines(number, cut, first + second[:1]), set_lines(number + 1, copy, second[1:])),
            ),
            NearMiss("it still runs off the bottom", SECOND, deck.edited(place(number + 1, Box(2, 16, 28, 9), copy))),
            NearMiss("the text is shrunk", LOOK, deck.edited(restyle(number, cut, size=12))),
            NearMiss("a point is lost", SECOND, deck.edited(rewrite(number + 1, copy, ""))),
            NearMiss(
                "the indentation is lost",
                [SECOND, LOOK],
                deck.edited(set_lines(number + 1, copy, [line.strip() for line in second])),
            ),
            NearMiss("a small title", LOOK, deck.edited(restyle(number + 1, sequel, size=18))),
            NearMiss("another slide is edited", "rest unchanged", deck.edited(rewrite(2, pages[0][1][0], ""))),
        ],
    )


TASK = Task(
    id="impress/split-slide",
    domain="impress",
    build=build,
    version=2,
    max_steps=60,
    tags=tags("medium", "editing", "layout"),
)
