from random import Random

import pptx

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.files import Home
from deskgym.authoring.slides import Deck, add_slide, hide, keep, rewrite
from deskgym.suite._material import FIRMS, saved
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter

PATH = "Documents/suppliers.pptx"


def build(rng: Random) -> Scenario:
    slides = [
        (firm, [f"Orders this year: {rng.randint(20, 400)}", f"Delivered on time: {rng.randint(70, 99)}%"])
        for firm in rng.sample(FIRMS, rng.randint(5, 7))
    ]
    dropped = rng.randrange(1, len(slides))
    start = pptx.Presentation()
    for firm, lines in slides:
        add_slide(firm, lines)(start)
    deck = Deck(PATH, saved(start.save))
    home = Home({PATH: deck.start, **clutter(rng, "Documents", 2)}, results=[PATH])
    kept = [number for number in range(1, len(slides) + 1) if number != dropped + 1]

    return Scenario(
        instruction=f"We no longer buy from {slides[dropped][0]}. Delete its slide from suppliers.pptx, keep the "
        "others as they are, and save the file.",
        setup=[home.write, opened(PATH)],
        checks=[
            deck.titles("slide deleted", [slides[number - 1][0] for number in kept]),
            deck.unchanged(order=False),
            home.untouched,
        ],
        solution=[
            f"press('pagedown', count={dropped})",
            "click('Slide', role='menu')",
            "click('Delete Slide')",
            "hotkey('ctrl', 's')",
        ],
        alternatives=[
            Alternative("deleted by another program", deck.redone(keep(kept))),
            Alternative(
                "cut in the slide pane",
                solution=[f"click({slides[dropped][0]!r}, role='panel')", "hotkey('ctrl', 'x')", "hotkey('ctrl', 's')"],
            ),
        ],
        near_misses=[
            NearMiss("hidden, not deleted", ["slide deleted", "rest unchanged"], deck.redone(hide(dropped + 1))),
            NearMiss("another slide is deleted", "slide deleted", deck.redone(keep(range(2, len(slides) + 1)))),
            NearMiss("two slides are deleted", "slide deleted", deck.redone(keep(kept[:-1]))),
            NearMiss("the others are reordered", "slide deleted", deck.redone(keep(kept[::-1]))),
            NearMiss("a figure is changed", "rest unchanged", deck.edited(rewrite(1, "year: ", "year: 1"))),
        ],
    )


TASK = Task(id="impress/drop-slide", domain="impress", build=build, version=2, tags=tags("easy", "editing"))
