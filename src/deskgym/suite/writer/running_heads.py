from collections.abc import Iterator, Sequence
from random import Random

from docx.document import Document as Editable
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml.ns import qn

from deskgym import Alternative, Check, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.documents import Document, Edit, Paragraph, adding, paragraph_with, plain, removing, replacing
from deskgym.suite._office import menu
from deskgym.suite._tags import tags
from deskgym.suite._world import PROJECTS, day, people
from deskgym.suite.writer._desk import SAVE, Desk
from deskgym.suite.writer._papers import NEW_PAGE, Block, paper, prose

PATH = "Documents/Quality/test-plan.docx"
CHAPTERS = ("Scope", "Equipment", "Schedule", "Risks", "Sign-off")
NUMBERS = "Page {PAGE} of {NUMPAGES}"


def _inner_pages(document: Document, kind: str) -> Iterator[Sequence[Paragraph]]:
    """The headers or footers of every kind of page after the cover, which may have a section to itself."""
    cover = document.paragraphs[0].section if document.paragraphs else 0
    rest = [each.section for each in document.paragraphs if each.level]
    for number, section in enumerate(document.sections):
        if number >= min(rest, default=0):
            yield from (shown for page, shown in getattr(section, kind).items() if number > cover or page != "first")


def _position(paragraph: Paragraph) -> str:
    """The styles of headers and footers have a centre and a right tab stop."""
    tabs = len(paragraph.coded) - len(paragraph.coded.lstrip("\t"))
    return {1: "center", 2: "right"}.get(tabs, paragraph.alignment)


def build(rng: Random) -> Scenario:
    reference, older, related = (f"QA-{number}" for number in rng.sample(range(1100, 9900), 3))
    owner, approver = people(rng, 2)
    facts = [("Reference", reference), ("Supersedes", older), ("Read with", related), ("Owner", owner.name)]
    blocks: list[Block] = [
        f"% Test plan for project {rng.choice(PROJECTS)}",
        [("Item", "Detail"), *rng.sample(facts, len(facts)), ("Approved", f"{approver.name}, {day(rng)}")],
        "//Printed copies are not controlled.//",
    ]
    for number, title in enumerate(CHAPTERS):
        blocks += [f"{NEW_PAGE * (number == 0)}# {title}", *prose(rng, rng.randint(4, 6), 5)]
    desk = Desk(rng, PATH, start := paper(blocks))

    def running(name: str, kind: str, text: str, position: str) -> Check:
        def judge(found: Document) -> Verdict:
            pages = [
                [(plain(it.coded if text == NUMBERS else it.text), _position(it)) for it in shown]
                for shown in _inner_pages(found, kind)
            ]
            return all_of(*(equal(f"The {name}", page, [(text, position)]) for page in pages or [[]]))

        return desk.check(name, judge)

    def clean_cover(found: Document) -> Verdict:
        shown = [it.coded for each in found.sections[:1] for it in (*each.headers["first"], *each.footers["first"])]
        return holds(not shown, "the cover has no header and no footer", shown)

    def paged(found: Document) -> Verdict:
        starts = {each.section for each in found.paragraphs if plain(each.text) == CHAPTERS[0]}
        right = dict.fromkeys(starts, 2) | {0: 1}
        restarts = [it.restart for n, it in enumerate(found.sections) if it.restart not in (None, right.get(n))]
        return all_of(
            holds(not restarts, "the page numbers count on from the cover", restarts),
            equal("The text after each page break", found.page_openings[1:], [CHAPTERS[0]]),
        )

    def restarted(document: Editable) -> None:
        for each in document.element.xpath("//w:pgNumType"):
            each.set(qn("w:start"), "0")

    def aligned_left(text: str, prefix: str = "") -> Edit:
        def edit(document: Editable) -> None:
            paragraph = paragraph_with(document, text, last=True)
            paragraph.alignment, paragraph.runs[0].text = WD_ALIGN_PARAGRAPH.LEFT, prefix + paragraph.runs[0].text

        return edit

    def retyped(kind: str, text: str) -> Edit:
        return lambda document: setattr(getattr(document.sections[-1], kind).paragraphs[0], "text", text)

    def run_on(document: Editable) -> None:
        for each in document.element.xpath("//w:br | //w:pageBreakBefore"):
            each.getparent().remove(each)

    def on_cover(document: Editable) -> None:
        document.sections[0].different_first_page_header_footer = False

    return Scenario(
        instruction="test-plan.docx is going to be printed, and loose pages must be traceable. On every page but the "
        "cover, put the document's own reference (just the code, as given on the cover) right-aligned in the header, "
        'and "Page X of Y" centred in the footer, with numbers that update by themselves and count the cover as '
        "page 1. The cover gets neither. Change nothing else, and save.",
        setup=desk.setup,
        checks=[
            running("header", "headers", reference, "right"),
            running("footer", "footers", NUMBERS, "center"),
            desk.check("cover", clean_cover),
            desk.check("pages", paged),
            desk.worded("wording kept", start),
            desk.styled("formatting kept", start, ignore=["headers", "footers", "margins", "breaks"]),
            desk.home.untouched,
        ],
        solution=[
            "hotkey('ctrl', 'end')",
            "hotkey('alt', 'shift', 'p')",
            "wait('Header', role='page-tab')",
            "click('Header', role='page-tab')",
            "click('Header on')",
            "click('Same content on first page')",
            "click('Footer', role='page-tab')",
            "click('Footer on')",
            "click('OK')",
            "wait(window='Page Style', gone=True)",
            "hotkey('ctrl', 'pageup')",
            "hotkey('ctrl', 'r')",
            f"type({reference!r})",
            "hotkey('ctrl', 'pageup')",
            "hotkey('ctrl', 'pagedown')",
            "hotkey('ctrl', 'e')",
            "type('Page ')",
            *menu("Insert", "Page Number"),
            "type(' of ')",
            *menu("Insert", "Field", "Page Count"),
            *SAVE,
        ],
        alternatives=[
            Alternative("placed with tabs", desk.edited(aligned_left(reference, "\t\t"), aligned_left("Page ", "\t")))
        ],
        near_misses=[
            NearMiss("the superseded reference", "header", desk.edited(retyped("header", older))),
            NearMiss("the header is on the left", "header", desk.edited(aligned_left(reference))),
            NearMiss("the numbers are typed", "footer", desk.edited(retyped("footer", "Page 2 of 4"))),
            NearMiss("the footer is worded otherwise", "footer", desk.edited(replacing("Page ", "Sheet "))),
            NearMiss("the footer is on the left", "footer", desk.edited(aligned_left("Page "))),
            NearMiss("the cover has them too", "cover", desk.edited(on_cover)),
            NearMiss("the cover is page 0", "pages", desk.edited(restarted)),
            NearMiss("a blank page at the end", "pages", desk.edited(Editable.add_page_break, adding(""))),
            NearMiss("the cover's page break is lost", "pages", desk.edited(run_on)),
            NearMiss("the reference is cut from the cover", "wording kept", desk.edited(removing(reference))),
        ],
    )


TASK = Task(
    id="writer/running-heads",
    domain="writer",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("medium", "layout", "lookup"),
)
