from random import Random
from typing import Any

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring import setup
from deskgym.authoring.compare import equal
from deskgym.authoring.slides import Box, Deck, Edit, Slide, add_text, plain, set_notes
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import people
from deskgym.suite.impress._decks import SAVE, TOPICS, bullets, home_of, house_deck, menu

PATH, POINTS, NOTES = "Documents/town-hall.pptx", "Documents/talking-points.txt", "speaker notes"
CUES = (
    "Thank {name} for the {n} extra shifts.", "Mention that {name} has the full figures.",
    "Ask who has used the {n} new desks.", "Allow {n} minutes for questions here.",
    "Point out that we are {n} days ahead of plan.", "Send anyone with doubts to {name}.",
    "Recall the {n} complaints we had last spring.", "Promise an update within {n} days.",
)  # fmt: skip


def loosened(number: int) -> Edit:
    """Turns the notes of a slide into a mere text box on its notes page."""

    def edit(deck: Any) -> None:
        for mark in deck.slides[number - 1].notes_slide.element.xpath(".//p:ph[@type='body']"):
            mark.getparent().remove(mark)

    return edit


def build(rng: Random) -> Scenario:
    topics, colleagues = rng.sample(TOPICS, 8), people(rng, 4)
    cues = [cue.format(name=rng.choice(colleagues[2:]).given, n=rng.randint(3, 15)) for cue in rng.sample(CUES, 8)]
    points = dict(zip(topics, cues, strict=True))
    mine = rng.sample(topics, 4)
    theirs = [topic for topic in topics if topic not in mine]
    old = {topic: f"Figures checked by {rng.choice(colleagues).name}." for topic in (mine[0], theirs[0])}
    number = {topic: index for index, topic in enumerate(topics, 2)}
    speakers = {topic: "Sam" if topic in mine else rng.choice(colleagues[:2]).given for topic in sorted(topics)}
    script = "Town hall: talking points\n\n" + "".join(
        f"Slide: {topic}    Speaker: {speaker}\n{points[topic]}\n\n" for topic, speaker in speakers.items()
    )
    notes = [set_notes(number[topic], text) for topic, text in old.items()]
    deck = Deck(PATH, house_deck("Town hall", "Northgate", [(topic, bullets(rng)) for topic in topics], *notes))
    home = home_of(rng, deck, {POINTS: script})
    wanted = {plain(topic): plain(f"{old.get(topic, '')} {points[topic]}") for topic in mine}

    def noted(slide: Slide) -> Verdict:
        return equal(f"The note for {slide.title!r}", plain(" ".join(slide.notes)), wanted[plain(slide.title)])

    typing, at = [], 1
    for topic in sorted(mine, key=topics.index):
        text = "\n" * (topic in old) + points[topic]
        typing += [f"press('pagedown', count={number[topic] - at})", f"wait('PageShape: {topic} (Notes)')"]
        typing += ["press('tab', count=2)", "press('f2')", f"type({text!r})", "press('esc', count=2)"]
        at = number[topic]
    first, second = mine[:2]

    return Scenario(
        instruction="I'm Sam, and I present part of town-hall.pptx. Copy each of my talking points from "
        "Documents/talking-points.txt, word for word and without its heading line, into the speaker notes of its "
        "slide, after any notes that are there already. The other speakers will do their own. Save the presentation.",
        setup=[home.write, opened(PATH), setup.start("gedit", home.path(POINTS), window="talking-points.txt")],
        checks=[deck.on(NOTES, mine, noted), deck.unchanged({number[t]: ["notes"] for t in mine}), home.untouched],
        solution=[
            "hotkey('ctrl', 'q')",
            "wait(window='talking-points.txt', gone=True)",
            *menu("View", "Notes"),
            "wait('PageShape: Town hall (Notes)')",
            *typing,
            *SAVE,
        ],
        alternatives=[
            Alternative("on the same line", deck.edited(set_notes(number[first], f"{old[first]} {points[first]}"))),
            Alternative("with empty lines", deck.edited(set_notes(number[second], f"\n{points[second]}\n"))),
        ],
        near_misses=[
            NearMiss("one is left out", NOTES, deck.edited(set_notes(number[second], ""))),
            NearMiss("in a loose text box", NOTES, deck.edited(loosened(number[second]))),
            NearMiss("another slide's point", NOTES, deck.edited(set_notes(number[second], points[first]))),
            NearMiss("the old note is replaced", NOTES, deck.edited(set_notes(number[first], points[first]))),
            NearMiss(
                "before the old note", NOTES, deck.edited(set_notes(number[first], f"{points[first]}\n{old[first]}"))
            ),
            NearMiss("with its heading", NOTES, deck.edited(set_notes(number[second], f"{second}\n{points[second]}"))),
            NearMiss(
                "a colleague's too", "rest unchanged", deck.edited(set_notes(number[theirs[1]], points[theirs[1]]))
            ),
            NearMiss(
                "also on the slide itself",
                "rest unchanged",
                deck.edited(add_text(number[second], points[second], Box(2, 12, 20, 2))),
            ),
        ],
    )


TASK = Task(
    id="impress/speaker-notes",
    domain="impress",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("medium", "editing", "transfer"),
)
