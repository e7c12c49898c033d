import re
from collections.abc import Mapping
from random import Random

from docx.document import Document as Editable

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.documents import Document, Mark, paragraph_with, plain, replacing
from deskgym.authoring.prose import answers
from deskgym.core.grade import Change, Probe
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS, people
from deskgym.suite.writer._desk import SAVE, Desk, find
from deskgym.suite.writer._papers import Block, mark, paper, prose

PATH, REMARK = "Documents/Support/quarterly-review.docx", "Could we add last year for comparison?"
CLAIMS = {
    "Calls": "{} answered {} calls.",
    "Visits": "Engineers from {} made {} visits.",
    "Repairs": "The workshop in {} finished {} repairs.",
    "Returns": "Customers sent {} a total of {} returns.",
}
_FIGURE = re.compile(r"(?<!\d)\d{3}(?!\d)")


def _gist(comment: str, claimed: str, figure: str) -> str:
    """Drop the words that mislead a rule: "It says 274 instead of 899" gives 899, and "Change 899 to 274" does not."""
    if not re.search("(?i)table|should|must", comment):
        quoted = rf"(?:says|gives|reads|shows|states) {claimed}|{claimed} (?:was|is) given"
        comment = re.sub(rf"(?i)(?:{quoted}),? (?:instead of|rather than)", "", comment)
    comment = re.sub(rf"(?i)(?:change|replace) {figure}", "", comment)
    return re.sub(rf"(?<={figure})([^()]*)\(\w+ ha[sd] \d+\)", r"\1", comment)


def build(rng: Random) -> Scenario:
    towns, colleague = sorted(rng.sample(TOWNS, 11)), people(rng, 1)[0].name
    numbers = iter(rng.sample(range(102, 990), len(towns) * len(CLAIMS)))
    table = {town: {column: next(numbers) for column in CLAIMS} for town in towns}
    quoted = list(zip(rng.sample(towns, 8), rng.sample([*CLAIMS, *CLAIMS], 8), strict=True))
    wrong = sorted(rng.sample(range(len(quoted)), 3))
    claims: list[str] = []
    right: dict[str, str] = {}
    for n, (town, column) in enumerate(quoted):
        figure = table[towns[towns.index(town) - 1] if n in wrong else town][column]
        claims.append(CLAIMS[column].format(town, figure))
        right |= {claims[-1]: str(table[town][column])} if n in wrong else {}
    filler = prose(rng, 3)

    def review(comments: Mapping[str, str], remark: str = mark("comment", REMARK, colleague)) -> list[Block]:
        bullets = [f"- {it}{mark('comment', comments[it], 'Sam Rivers') if it in comments else ''}" for it in claims]
        rows: list[list[object]] = [["Site", *CLAIMS], *([town, *row.values()] for town, row in table.items())]
        return [
            "% Support review, third quarter",
            f"# Highlights{remark}",
            *bullets,
            "# Figures",
            rows,
            "# Notes",
            *filler,
        ]

    desk = Desk(rng, PATH, start := paper(review({})))

    def comments(found: Document) -> list[tuple[str, Mark]]:
        return [(plain(it.text), each) for it in found.all_paragraphs for each in it.marks if each.kind == "comment"]

    def flagged(found: Document) -> Verdict:
        verdicts = []
        for claim, figure in right.items():
            (claimed,) = _FIGURE.findall(claim)
            said = [_gist(each.text, claimed, figure) for text, each in comments(found) if text == claim]
            given = [set(_FIGURE.findall(it)) - {claimed, str(abs(int(claimed) - int(figure)))} for it in said]
            verdicts.append(holds(given == [{figure}], f"{claim!r} has one comment, which gives {figure}", said))
            verdicts += [answers(it, int(figure), beside=[*map(int, re.findall(r"\d+", it))]) for it in said]
        return all_of(*verdicts)

    def others(found: Document) -> Verdict:
        rest = [(text, each.author, each.text) for text, each in comments(found) if text not in right]
        return equal("The list of other comments", rest, [("Highlights", colleague, REMARK)])

    def comment(claim: str) -> list[str]:
        return [*find(claim), "hotkey('ctrl', 'alt', 'c')", f"type('The table says {right[claim]}')", "press('esc')"]

    (first, second, _), sound = right, next(claim for claim in claims if claim not in right)

    def but(changed: Mapping[str, str]) -> dict[Probe, Change]:
        return desk.holding(review({**right, **changed}))

    def twice(document: Editable) -> None:
        document.add_comment(paragraph_with(document, first).runs, right[first])

    return Scenario(
        instruction="Please check the Highlights in quarterly-review.docx against the table of figures, which is "
        "correct. The text is not ours to change, so attach one comment to each highlight whose number is wrong, "
        "giving the right number in digits. Add no other comments, keep the one that is there, and save the file.",
        setup=desk.setup,
        checks=[
            desk.check("wrong figures flagged", flagged),
            desk.check("other comments", others),
            desk.worded("wording kept", start),
            desk.styled("formatting kept", start, ignore=["comments"]),
            desk.home.untouched,
        ],
        solution=[*(turn for claim in right for turn in comment(claim)), *SAVE],
        alternatives=[
            Alternative("with both", but({first: f"It says {_FIGURE.findall(first)[0]} instead of {right[first]}."})),
            Alternative("bare numbers", desk.holding(review(right))),
            Alternative(
                "the claim is quoted", desk.holding(review({it: f"Not: {it} It is {n}." for it, n in right.items()}))
            ),
        ],
        near_misses=[
            NearMiss("one is overlooked", "wrong figures flagged", desk.holding(review(dict(list(right.items())[1:])))),
            NearMiss("no number is given", "wrong figures flagged", but({first: "Wrong."})),
            NearMiss("the right number is denied", "wrong figures flagged", but({first: f"It is not {right[first]}."})),
            NearMiss("the wrong way round", "wrong figures flagged", but({first: f"Change {right[first]} to that."})),
            NearMiss("another's number", "wrong figures flagged", but({first: right[second]})),
            NearMiss("two numbers are offered", "wrong figures flagged", but({first: " or ".join(right.values())})),
            NearMiss("a comment is there twice", "wrong figures flagged", desk.edited(twice)),
            NearMiss("a right one is queried", "other comments", but({sound: "Check this."})),
            NearMiss("the old comment is lost", "other comments", desk.holding(review(right, remark=""))),
            NearMiss("the text is altered", "wording kept", desk.edited(replacing(sound, sound.upper()))),
        ],
    )


TASK = Task(
    id="writer/query-figures", domain="writer", build=build, version=2, tags=tags("medium", "lookup", "communication")
)
