from collections.abc import Mapping
from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring import setup
from deskgym.authoring.documents import removing, replacing
from deskgym.authoring.pdfs import text_pdf
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import STREETS, TOWNS, paragraph, people
from deskgym.suite.writer._desk import SAVE, Desk, retype, switch_to
from deskgym.suite.writer._papers import mark, paper

PATH, NOTES = "Documents/Newsletter/newsletter.docx", "Documents/Newsletter/corrections.pdf"
STORIES = {
    "A new depot": "The doors on {} open in the spring.",
    "Long service": "We thank {} for twenty years with us.",
    "Charity run": "Our runners raised {} dollars between them.",
    "Supplier award": "This year's prize goes to {} for its reliability.",
    "Summer outing": "The coach to {} leaves at nine.",
    "Safety record": "We have now gone {} days without an accident.",
    "Blood drive": "In all, {} colleagues came to give blood.",
}


def build(rng: Random) -> Scenario:
    reader, *staff = (each.name for each in people(rng, 4))
    choices = [STREETS, staff, range(1200, 9000), FIRMS, TOWNS, range(200, 900), range(21, 99)]
    drawn = {title: [str(it) for it in rng.sample(list(each), 3)] for title, each in zip(STORIES, choices, strict=True)}
    titles = rng.sample(list(STORIES), len(STORIES))
    listed = sorted(rng.sample(titles, 5), key=titles.index)
    withdrawn, amended = rng.sample(listed, 2)
    old = {title: drawn[title][0] for title in titles}
    right = old | {title: drawn[title][2 if title == amended else 1] for title in listed if title != withdrawn}
    filler = {title: paragraph(rng, 3) for title in titles}
    twice = next(title for title in listed if title != withdrawn)
    aside = f"Answer to last month's quiz: {old[twice]}."

    def newsletter(facts: Mapping[str, str]) -> list[str]:
        stories = (it for title in titles for it in (f"## {title}", STORIES[title].format(facts[title]), filler[title]))
        return ["% Northgate News", *stories, "## Puzzle corner", aside]

    items = [f'{n}. Under "{it}": change "{old[it]}" to "{drawn[it][1]}".\n' for n, it in enumerate(listed, 1)]
    second = [
        "## Second reading\n",
        f"Ignore item {listed.index(withdrawn) + 1}: the newsletter had it right.\n",
        f'Item {listed.index(amended) + 1}: I misread my notes. It should become "{right[amended]}".',
    ]
    notes = text_pdf(
        [
            "\n".join([f"# Corrections to the newsletter\nFrom {reader}\n", *items, "Continued overleaf."]),
            "\n".join(second),
        ]
    )
    desk, wanted = Desk(rng, PATH, paper(newsletter(old)), beside={NOTES: notes}), paper(newsletter(right))
    name, tracked = "corrections made", mark("del", old[twice], "Sam") + mark("ins", right[twice], "Sam")

    def but(title: str, choice: int) -> list[str]:
        return newsletter(right | {title: drawn[title][choice]})

    def correct(title: str) -> list[str]:
        return retype(STORIES[title].format(old[title]), STORIES[title].format(right[title]))

    return Scenario(
        instruction=f"{reader} has proofread newsletter.docx and sent corrections.pdf. Make the corrections that are "
        "asked for there directly in the newsletter, without tracked changes. Change nothing else, and save it.",
        setup=[*desk.setup, setup.start("evince", desk.home.path(NOTES), window="corrections.pdf")],
        checks=[desk.worded(name, wanted), desk.styled("formatting kept", wanted), desk.home.untouched],
        solution=[
            "press('n')",
            *switch_to("LibreOffice Writer"),
            *(turn for it in listed if it != withdrawn for turn in correct(it)),
            *SAVE,
        ],
        alternatives=[Alternative("saved by another program", desk.holding(newsletter(right)))],
        near_misses=[
            NearMiss("one is overlooked", name, desk.holding(but(twice, 0))),
            NearMiss("the withdrawn one is made", name, desk.holding(but(withdrawn, 1))),
            NearMiss("the amendment is missed", name, desk.holding(but(amended, 1))),
            NearMiss(
                "replaced everywhere", name, desk.edited(replacing(aside, aside.replace(old[twice], right[twice])))
            ),
            NearMiss("one is a tracked change", "formatting kept", desk.holding(newsletter(right | {twice: tracked}))),
            NearMiss("a paragraph is lost", name, desk.edited(removing(filler[twice]))),
        ],
    )


TASK = Task(
    id="multi/apply-corrections",
    domain="multi",
    build=build,
    version=2,
    max_steps=90,
    tags=tags("medium", "editing", "transfer"),
)
