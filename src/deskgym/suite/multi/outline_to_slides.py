from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.slides import Deck, add_slide, keep, plain, rewrite, set_lines
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import paragraph
from deskgym.suite.impress._decks import (
    SAVE,
    TOPICS,
    bullets,
    home_of,
    house_deck,
    lists,
    menu,
    switch_to,
    turn_to,
    write_slide,
)
from deskgym.suite.writer._papers import paper

DECK, OUTLINE, TITLES, POINTS = "Documents/induction.pptx", "Documents/induction-outline.docx", "slides", "bullets"


def build(rng: Random) -> Scenario:
    topics, lines = rng.sample(TOPICS, 5), iter(bullets(rng, 15))
    sections = {topic: [next(lines) for _ in range(rng.randint(2, 3))] for topic in topics}
    done, cut = topics[0], rng.choice(topics[1:4])
    new = [topic for topic in topics if topic not in (done, cut)]
    asides = {topic: f"Background: {paragraph(rng, 2)}" for topic in rng.sample(new, 2)}
    blocks = ["% Induction day: outline"]
    for topic, points in sections.items():
        blocks += [f"# {topic}", *(["//Dropped: there is no time for this section.//"] if topic == cut else [])]
        blocks += [*(f"- {point}" for point in points), *([asides[topic]] if topic in asides else [])]
    pages = [(done, sections[done]), ("Questions", ["Ask us anything"])]
    deck = Deck(DECK, house_deck("Induction day", "Northgate", pages))
    home = home_of(rng, deck, {OUTLINE: paper(blocks)})
    wanted = {plain(topic): sections[topic] for topic in new}
    added = [add_slide(topic, sections[topic]) for topic in new]
    first, aside = sections[new[0]], next(iter(asides))

    return Scenario(
        instruction="I began to turn induction-outline.docx into slides in induction.pptx, but got only as far as the "
        "first section. Please do the rest, except for any section that was dropped: one slide for each, with the "
        "heading as its title and the section's bullet points, and nothing else, as its bullets. Keep the outline's "
        "order and wording, keep Questions as the last slide, and save the deck.",
        setup=[home.write, opened(DECK), opened(OUTLINE)],
        checks=[
            deck.titles(TITLES, ["Induction day", done, *new, "Questions"]),
            deck.on(POINTS, new, lambda slide: lists(slide, wanted[plain(slide.title)])),
            deck.unchanged(order=False),
            home.untouched,
        ],
        solution=[
            "hotkey('ctrl', 'end')",
            *switch_to("Impress"),
            *turn_to(2, done),
            *(turn for topic in new for turn in (*menu("Slide", "New Slide"), *write_slide(topic, sections[topic]))),
            *SAVE,
        ],
        alternatives=[
            Alternative("by another program", deck.redone(*added, keep([1, 2, 4, 5, 6, 3]))),
            Alternative("pasted a level down", deck.edited(set_lines(3, first[0], [f"\t{it}" for it in first]))),
            Alternative("an empty last line", deck.edited(set_lines(3, first[0], [*first, ""]))),
        ],
        near_misses=[
            NearMiss("after Questions", TITLES, deck.redone(*added)),
            NearMiss("out of order", TITLES, deck.edited(keep([1, 2, 4, 3, 5, 6]))),
            NearMiss(
                "the dropped section too",
                TITLES,
                deck.edited(add_slide(cut, sections[cut]), keep([1, 2, 3, 4, 5, 7, 6])),
            ),
            NearMiss("a section is missing", [TITLES, POINTS], deck.edited(keep([1, 2, 3, 4, 6]))),
            NearMiss("a point is missing", POINTS, deck.edited(set_lines(3, first[0], first[:-1]))),
            NearMiss("a doubled bullet sign", POINTS, deck.edited(rewrite(3, first[0], f"• {first[0]}"))),
            NearMiss("points are swapped", POINTS, deck.edited(set_lines(3, first[0], first[::-1]))),
            NearMiss(
                "the background text too",
                POINTS,
                deck.edited(set_lines(new.index(aside) + 3, sections[aside][0], [*sections[aside], asides[aside]])),
            ),
            NearMiss("the first section is edited", "rest unchanged", deck.edited(rewrite(2, sections[done][0], ""))),
        ],
    )


TASK = Task(
    id="multi/outline-to-slides",
    domain="multi",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("medium", "transfer", "editing"),
)
