from collections.abc import Mapping
from itertools import pairwise
from random import Random

from deskgym import Alternative, Check, NearMiss, Scenario, Task
from deskgym.authoring.documents import Document, Paragraph, adding, plain, read_document, removing, same_lines
from deskgym.suite._material import FIRMS
from deskgym.suite._office import menu
from deskgym.suite._tags import tags
from deskgym.suite._world import people
from deskgym.suite.writer._desk import SAVE, Desk
from deskgym.suite.writer._papers import mark, paper

PATH = "Documents/Contracts/service-agreement.docx"
CLAUSES = (
    ("Term", "This agreement runs for twelve months{} from the day of signing.", ", and then renews each year,"),
    ("Hours", "The Supplier answers calls on working days{} between eight and six.", " and on Saturdays"),
    ("Visits", "An engineer inspects the equipment every quarter{}.", " and leaves a written report"),
    ("Parts", "Spare parts are charged at list price{}.", " less ten percent"),
    ("Payment", "Northgate pays each{} invoice within thirty days.", " undisputed"),
    ("Travel", "Travel is billed by the mile{}.", ", together with tolls and parking"),
    ("Insurance", "The Supplier keeps liability insurance{} throughout the term.", " with a rated insurer"),
    ("Access", "The Supplier's staff sign in at reception{}.", " and are escorted on the site"),
    ("Secrecy", "Neither side discloses the other's records{}.", " unless the law requires it"),
    ("Subcontracting", "The Supplier may subcontract work{}.", " with Northgate's consent"),
    ("Warranty", "Repairs are guaranteed for ninety days{}.", ", except for normal wear"),
    ("Notice", "Either side may end the agreement on sixty days of{} notice.", " written"),
)


def _marked(paragraph: Paragraph) -> str:
    return plain(paragraph.text) + "".join(f" [{it.kind} by {it.author}: {plain(it.text)}]" for it in paragraph.marks)


def build(rng: Random) -> Scenario:
    ours, theirs, lawyer = (each.name for each in people(rng, 3))
    firm, clauses = rng.choice(FIRMS), rng.sample(CLAUSES, len(CLAUSES))
    edits = [(author, kind) for author in (ours, theirs, lawyer) for kind in ("ins", "del", rng.choice(["ins", "del"]))]
    changes = dict(zip(rng.sample(range(len(clauses)), len(edits)), edits, strict=True))
    right = {ours: True, theirs: False}

    def draft(accepted: Mapping[str, bool]) -> list[str]:
        blocks = [f"% Service agreement with {firm}", f"Between **Northgate** and **{firm}** (the Supplier)."]
        for number, (title, text, words) in enumerate(clauses):
            author, kind = changes.get(number, ("", ""))
            if author in accepted:
                words *= accepted[author] == (kind == "ins")
            elif author:
                words = mark("ins" if kind == "ins" else "del", words, author)
            blocks += [f"## {title}", text.format(words)]
        return blocks

    desk, wanted = Desk(rng, PATH, paper(draft({}))), paper(draft(right))

    def clauses_of(name: str, author: str) -> Check:
        """The author's clauses read as they should, with that author's changes pending or not as they should be."""
        titles = [clauses[number][0] for number in sorted(changes) if changes[number][0] == author]

        def state(document: Document) -> list[str]:
            after = {plain(title.text): text for title, text in pairwise(document.paragraphs)}
            return [f"{title}: {_marked(after[title])}" for title in titles if title in after]

        return desk.check(name, lambda found: same_lines("The clauses", state(found), state(read_document(wanted))))

    def rest(document: Document) -> list[str]:
        changed = {clauses[number][0] for number in changes}
        texts = [_marked(each) for each in document.all_paragraphs if each.text.strip() or each.marks]
        return [text for before, text in pairwise(["", *texts]) if before not in changed]

    def settle(author: str, button: str) -> list[str]:
        return [f"click({author!r}, index=0)", f"click({button!r}, role='push-button')"] * 3

    kept = next(clause for number, clause in enumerate(clauses) if number not in changes)
    first = next(number for number in changes if changes[number][0] == ours)
    overlooked = [*draft(right)[: 3 + 2 * first], draft({})[3 + 2 * first], *draft(right)[4 + 2 * first :]]
    again = kept[1].format(mark("del", kept[2], "Sam") + mark("ins", kept[2], "Sam"))
    retyped = [again if it == kept[1].format(kept[2]) else it for it in draft(right)]
    renamed = [it.replace(lawyer, "Sam") for it in draft(right)]
    return Scenario(
        instruction=f"Three people have tracked changes in service-agreement.docx. We agree with all of {ours}'s, so "
        f"accept those, and reject all of {theirs}'s. {lawyer}'s are still being discussed and must stay as pending "
        "tracked changes. Change nothing else, and save the file.",
        setup=desk.setup,
        checks=[
            clauses_of("changes accepted", ours),
            clauses_of("changes rejected", theirs),
            clauses_of("changes left pending", lawyer),
            desk.check("other text", lambda found: same_lines("The rest", rest(found), rest(read_document(wanted)))),
            desk.styled("formatting kept", wanted, ignore=["changes"]),
            desk.home.untouched,
        ],
        solution=[
            *menu("Edit", "Track Changes", "Manage..."),
            "wait(window='Manage Changes')",
            *settle(ours, "Accept"),
            *settle(theirs, "Reject"),
            "click('Close', role='push-button', index=-1)",
            "wait(window='Manage Changes', gone=True)",
            *SAVE,
        ],
        alternatives=[Alternative("saved by another program", desk.holding(draft(right)))],
        near_misses=[
            NearMiss("one change is overlooked", "changes accepted", desk.holding(overlooked)),
            NearMiss("both are rejected", "changes accepted", desk.holding(draft(right | {ours: False}))),
            NearMiss("both are accepted", "changes rejected", desk.holding(draft(right | {theirs: True}))),
            NearMiss("nothing is rejected", "changes rejected", desk.holding(draft({ours: True}))),
            NearMiss("the rest is accepted", "changes left pending", desk.holding(draft(right | {lawyer: True}))),
            NearMiss("the rest is rejected", "changes left pending", desk.holding(draft(right | {lawyer: False}))),
            NearMiss("the rest is under another name", "changes left pending", desk.holding(renamed)),
            NearMiss("new changes are tracked", "other text", desk.holding(retyped)),
            NearMiss("another clause is lost", "other text", desk.edited(removing(kept[1].format(kept[2])))),
            NearMiss("a surplus paragraph", "other text", desk.edited(adding("Reviewed."))),
        ],
    )


TASK = Task(id="writer/settle-changes", domain="writer", build=build, version=2, tags=tags("medium", "editing"))
