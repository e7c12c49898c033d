import re
from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring import setup
from deskgym.authoring.files import Home
from deskgym.authoring.slides import Box, Deck, add_slide, add_text, hide, keep, plain, remove, rewrite, set_lines
from deskgym.suite._material import MONTHS
from deskgym.suite._tags import tags
from deskgym.suite._world import PROJECTS, TOWNS, clutter, people
from deskgym.suite.impress._decks import SAVE, house_deck, lists, menu, write_slide

BRIEF = "Documents/kickoff-brief.txt"
GOALS = (
    "Cut delivery times by {n} percent", "Open a service desk in {town}", "Train {n} more team leads",
    "Move {n} suppliers to online ordering", "Halve the returns from {town}", "Retire {n} old printers",
    "Answer every request within {n} hours",
)  # fmt: skip
STAGES = ("Budget signed", "Supplier chosen", "Pilot starts", "Staff trained", "Launch")


def dated(line: str) -> str:
    """A milestone may have any punctuation, and the year."""
    return " ".join(word for word in re.findall(r"\w+", plain(line)) if word != "2026")


def build(rng: Random) -> Scenario:
    project, (sender, lead) = rng.choice(PROJECTS), people(rng, 2)
    goals = [goal.format(n=rng.randint(4, 30), town=rng.choice(TOWNS)) for goal in rng.sample(GOALS, 5)]
    dropped = rng.sample(goals, 2)
    agreed = [goal for goal in goals if goal not in dropped]
    dates = zip(sorted(rng.sample(range(5), 4)), sorted(rng.sample(range(10), 4)), strict=True)
    stages = [f"{STAGES[stage]}: {MONTHS[month].title()} {rng.randint(1, 28)}" for stage, month in dates]
    mixed = [stages[index] for index in rng.choice([(2, 0, 3, 1), (1, 3, 0, 2), (3, 1, 2, 0)])]
    title, path = f"Project {project} kickoff", f"Documents/{project.lower()}-kickoff.pptx"
    brief = [
        f"Sam,\n\n{lead.name} leads the project and needs exactly three slides, with no other text.\n",
        f'1. A title slide, "{title}", with just the full name of the\n   project lead as the subtitle.',
        '2. "Goals": a bullet for each goal that was agreed, without the remark in brackets.',
        '3. "Milestones": a bullet for each milestone with its date, earliest first.\n',
        "Please keep my wording.\n\nGoals that we discussed",
        *(f"    {goal} [{'dropped' if goal in dropped else 'agreed'}]" for goal in goals),
        "\nMilestones, all in 2026",
        *(f"    {stage}" for stage in mixed),
        f"\nThanks,\n{sender.name}\n",
    ]
    deck = Deck(path, house_deck(title, lead.name, [("Goals", agreed), ("Milestones", stages)]))
    home = Home({BRIEF: "\n".join(brief), **clutter(rng, "Documents")}, results=[path])

    return Scenario(
        instruction=f"{sender.given} has left me a brief for a short presentation, in Documents/kickoff-brief.txt. "
        f"Make the slides that it asks for, and save them in PowerPoint format as {path}.",
        setup=[
            home.write,
            setup.start("libreoffice", "--impress", window="Untitled 1"),
            setup.start("gedit", home.path(BRIEF), window="kickoff-brief.txt"),
        ],
        checks=[
            deck.titles("three slides", [title, "Goals", "Milestones"]),
            deck.on("subtitle", [title], lambda slide: lists(slide, [lead.name], bulleted=False)),
            deck.on("goals", ["Goals"], lambda slide: lists(slide, agreed, ordered=False)),
            deck.on("milestones", ["Milestones"], lambda slide: lists(slide, stages, key=dated)),
            home.untouched,
        ],
        solution=[
            "hotkey('ctrl', 'q')",
            "wait(window='kickoff-brief.txt', gone=True)",
            *write_slide(title, [lead.name]),
            *menu("Slide", "New Slide"),
            *write_slide("Goals", agreed),
            *menu("Slide", "New Slide"),
            *write_slide("Milestones", stages),
            "hotkey('ctrl', 's')",
            "wait(window='Save')",
            "hotkey('ctrl', 'a')",
            rf"type('{home.path(path)}\n')",
            "wait(window='-kickoff.pptx')",
            SAVE[-1],
        ],
        alternatives=[
            Alternative("on another template", deck.redone()),
            Alternative("the goals in another order", deck.edited(set_lines(2, agreed[0], agreed[::-1]))),
            Alternative("with the year", deck.edited(rewrite(3, stages[0], stages[0].replace(":", " -") + ", 2026"))),
            Alternative("a full stop after a goal", deck.edited(rewrite(2, agreed[0], f"{agreed[0]}."))),
            Alternative(
                "the subtitle is a text box", deck.edited(remove(1, lead.name), add_text(1, lead.name, Box(2, 9, 9, 2)))
            ),
        ],
        near_misses=[
            NearMiss("an empty fourth slide", "three slides", deck.edited(add_slide(""))),
            NearMiss("milestones before goals", "three slides", deck.edited(keep([1, 3, 2]))),
            NearMiss("a wrong title", ["three slides", "goals"], deck.edited(rewrite(2, "Goals", "Aims"))),
            NearMiss("the sender as the lead", "subtitle", deck.edited(rewrite(1, lead.name, sender.name))),
            NearMiss("the dropped goals too", "goals", deck.edited(set_lines(2, agreed[0], goals))),
            NearMiss("a remark is kept", "goals", deck.edited(rewrite(2, agreed[0], f"{agreed[0]} [agreed]"))),
            NearMiss(
                "no bullets",
                "goals",
                deck.edited(remove(2, agreed[0]), add_text(2, "\n".join(agreed), Box(2, 5, 20, 6))),
            ),
            NearMiss("in the brief's order", "milestones", deck.edited(set_lines(3, stages[0], mixed))),
            NearMiss("a date is missing", "milestones", deck.edited(rewrite(3, stages[0], stages[0].split(":")[0]))),
            NearMiss("all in one bullet", "goals", deck.edited(set_lines(2, agreed[0], [", ".join(agreed)]))),
            NearMiss("a line at the foot", "subtitle", deck.edited(add_text(1, sender.name, Box(2, 14.5, 9, 1)))),
            NearMiss("the last slide is hidden", "milestones", deck.edited(hide(3))),
        ],
    )


TASK = Task(
    id="impress/deck-from-brief",
    domain="impress",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("hard", "editing", "transfer"),
)
