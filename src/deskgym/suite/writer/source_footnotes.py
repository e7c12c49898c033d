from collections.abc import Mapping
from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.documents import Document, plain, read_document, replacing, same_lines
from deskgym.suite._material import FIRMS, MONTHS
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS, paragraph, people
from deskgym.suite.writer._desk import SAVE, Desk, find
from deskgym.suite.writer._papers import mark, paper

PATH = "Documents/Research/market-study.docx"
CLAIMS = (
    "Demand for refurbished furniture rose by {} percent.",
    "Freight rates on the coast fell by {} percent.",
    "About {} percent of small firms now order online.",
    "Warehouse rents are {} percent above the state average.",
    "Nearly {} percent of buyers compare three offers.",
    "Paper use in offices is down by {} percent.",
)
WORKS = ("annual survey", "price index", "trade review", "buyer panel", "field report")
TOPICS = ("Demand", "Competitors", "Costs", "Customers", "Outlook")


def _notes(document: Document) -> list[str]:
    """Each note with the words before its sign. The sign may stand on either side of the full stop."""
    return [
        f"{each.kind} after {plain(block.text[: each.at]).rstrip('.')[-30:]}: {plain(each.text).rstrip('.')}"
        + " (emphasised)" * each.emphasised
        for block in document.paragraphs
        for each in block.marks
        if each.kind.endswith("note")
    ]


def build(rng: Random) -> Scenario:
    claims = [claim.format(rng.randint(11, 48)) for claim in rng.sample(CLAIMS, len(TOPICS))]
    sources = [
        f"{firm} {work}, {rng.choice(MONTHS).title()} {rng.randint(2021, 2024)}, page {rng.randint(3, 90)}"
        for firm, work in zip(rng.sample(FIRMS, len(TOPICS)), rng.sample(WORKS, len(TOPICS)), strict=True)
    ]
    around = [(paragraph(rng, 2), paragraph(rng, 2), paragraph(rng, 5)) for _ in TOPICS]
    aside = f"{people(rng, 1)[0].name} wrote that they [the wholesalers] expect a quiet year."
    title, first = f"% Market study for {rng.choice(TOWNS)}", 1

    def study(signs: Mapping[int, str], *, inside: bool = False) -> list[str]:
        blocks = [title]
        for n, (before, after, more) in enumerate(around):
            sign = signs.get(n, mark("footnote", sources[n]))
            cited = f"{claims[n][:-1]}{sign}." if inside else claims[n] + sign
            blocks += [f"# {TOPICS[n]}", f"{before} {cited} {after}", f"{more} {aside}" if n == first else more]
        return blocks

    brackets = {n: f" [Source: {sources[n]}]" for n in range(first, len(TOPICS))}
    desk, wanted, last = Desk(rng, PATH, paper(study(brackets))), paper(study({})), len(TOPICS) - 1

    def noted(found: Document) -> Verdict:
        notes = [note.replace(": Source: ", ": ") for note in _notes(found)]
        return same_lines("The notes", notes, _notes(read_document(wanted)))

    def convert(n: int) -> list[str]:
        return [*find(brackets[n]), "press('delete')", "click('Footnote')", f"type({sources[n]!r})", "press('pageup')"]

    labelled = {n: mark("footnote", f"Source: {sources[n]}.") for n in brackets}
    late = [it + mark("footnote", sources[last]) * (claims[last] in it) for it in study({last: ""})]
    return Scenario(
        instruction="market-study.docx still cites most of its sources in square brackets in the running text. Turn "
        "each of those citations into a real footnote at the same spot, with the source worded as it is now, like the "
        "one that is already there. The bracketed citations must then be gone from the text. Change nothing else, and "
        "save.",
        setup=desk.setup,
        checks=[
            desk.check("footnotes", noted),
            desk.worded("running text", wanted),
            desk.styled("formatting kept", wanted, ignore=["notes"]),
            desk.home.untouched,
        ],
        solution=[*(turn for n in brackets for turn in convert(n)), *SAVE],
        alternatives=[
            Alternative("the notes keep their label, and end in a full stop", desk.holding(study(labelled))),
            Alternative("the signs stand before the full stops", desk.holding(study({}, inside=True))),
        ],
        near_misses=[
            NearMiss("a citation is only deleted", "footnotes", desk.holding(study({last: ""}))),
            NearMiss("the old note is lost", "footnotes", desk.holding(study({0: ""}))),
            NearMiss("the note has brackets", "footnotes", desk.holding(study({2: mark("footnote", brackets[2])}))),
            NearMiss("at the paragraph's end", "footnotes", desk.holding(late)),
            NearMiss("another's source", "footnotes", desk.holding(study({last: mark("footnote", sources[1])}))),
            NearMiss(
                "a comment instead",
                ["footnotes", "formatting kept"],
                desk.holding(study({2: mark("comment", sources[2])})),
            ),
            NearMiss("a bracket stays", "running text", desk.holding(study({last: labelled[last] + brackets[last]}))),
            NearMiss("other brackets go too", "running text", desk.edited(replacing(" [the wholesalers]", ""))),
        ],
    )


TASK = Task(
    id="writer/source-footnotes",
    domain="writer",
    build=build,
    version=2,
    max_steps=90,
    tags=tags("medium", "editing", "formatting"),
)
