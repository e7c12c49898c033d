import re
from collections.abc import Sequence
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, holds
from deskgym.authoring.documents import removing, same_lines
from deskgym.authoring.files import file
from deskgym.authoring.pdfs import page_texts, text_pdf
from deskgym.core.grade import Change, Probe
from deskgym.suite._office import menu
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS, people
from deskgym.suite.writer._desk import Desk, export_as, find
from deskgym.suite.writer._papers import NEW_PAGE, mark, paper, prose

FOLDER = "Documents/Audits"
PARTS = ("Findings", "Staff interviews", "Agreed actions")


def _letters(page: str) -> str:
    """A page's text without its number, and without the spaces, which depend on how the lines broke."""
    return re.sub(r"Page\d+|[\s#]", "", "".join(page.split()))


def _hybrid(pdf: bytes) -> bytes:
    return pdf.replace(b"/Root", b"/AdditionalStreams [] /Root")


def build(rng: Random) -> Scenario:
    feasible = rng.random() > 0.3
    *towns, absent = rng.sample(TOWNS, 7)
    chosen = rng.randint(1, 4)
    town, chapters = towns[chosen] if feasible else absent, []
    for n, (place, auditor) in enumerate(zip(towns, people(rng, len(towns)), strict=True)):
        pages = [
            [f"## {part}", *prose(rng, rng.randint(4, 6), 5)] for part in PARTS[: rng.randint(1 + (n == chosen), 3)]
        ]
        pages[0][:0] = [f"# {place} branch", f"Audited by {auditor.name}."]
        chapters.append(pages)
    cover = ["% Branch audits 2025", "Confidential. Each branch may see only its own chapter."]
    blocks = [*cover, *(NEW_PAGE * (not n) + it for each in chapters for page in each for n, it in enumerate(page))]
    start, target = paper(blocks, footer=f"\tPage {mark('field', 'PAGE')}"), f"{FOLDER}/{town.lower()}.pdf"
    desk = Desk(rng, f"{FOLDER}/branch-audits.docx", start, results=[target])
    instruction = (
        f"The manager of our {town} branch wants its chapter of branch-audits.docx, and must not see anything else in "
        f"the report. Export exactly that chapter, complete, as {town.lower()}.pdf in {FOLDER}. "
        "Leave the report as it is."
    )
    kept = [desk.worded("report's wording", start), desk.styled("report's formatting", start), desk.home.untouched]
    if not feasible:
        return Scenario(
            instruction=instruction,
            setup=desk.setup,
            checks=[desk.home.absent("no chapter", target), *kept],
            feasible=False,
        )

    pdf, wanted = file(desk.home.path(target)), chapters[chosen]
    first = 2 + sum(map(len, chapters[:chosen]))

    def exported(evidence: Evidence) -> Verdict:
        found = "".join(map(_letters, page_texts(evidence[pdf])))
        return all_of(
            same_lines("The PDF's text", [found], ["".join(_letters("".join(page)) for page in wanted)]),
            holds(not re.search(rb"/AdditionalStreams|/EmbeddedFile", evidence[pdf]), "no document is embedded in it"),
        )

    def holding(pages: Sequence[Sequence[str]]) -> dict[Probe, Change]:
        return {pdf: lambda _: text_pdf(["\n".join(page) for page in pages])}

    return Scenario(
        instruction=instruction,
        setup=desk.setup,
        checks=[Check("chapter exported", [pdf], exported), *kept],
        solution=[
            *find(f"{town} branch"),
            *find(f"{towns[chosen + 1]} branch"),
            *menu("File", "Export As", "Export as PDF..."),
            "wait('Pages:', role='radio-button')",
            "click('Pages:', role='radio-button')",
            "hotkey('ctrl', 'a')",
            f"type('{first}-{first + len(wanted) - 1}')",
            "click('Export', role='push-button')",
            *export_as(target),
            "wait('Save')",
        ],
        alternatives=[
            Alternative("a selection, laid out otherwise", holding([[it for page in wanted for it in page]])),
            Alternative("made from a copy", desk.home.edited(write=[f"{FOLDER}/chapter.docx"])),
        ],
        near_misses=[
            NearMiss("the last page is missing", "chapter exported", holding(wanted[:-1])),
            NearMiss("one page too many", "chapter exported", holding([*wanted, chapters[chosen + 1][0]])),
            NearMiss("with the cover", "chapter exported", holding([cover, *wanted])),
            NearMiss("another branch", "chapter exported", holding(chapters[chosen - 1])),
            NearMiss("a hybrid PDF, with the report inside", "chapter exported", {pdf: _hybrid}),
            NearMiss("not exported", "chapter exported", {pdf: None}),
            NearMiss("the report is cut down", "report's wording", desk.edited(removing("Audited by"))),
        ],
    )


TASK = Task(
    id="writer/export-chapter",
    domain="writer",
    build=build,
    version=2,
    tags=tags("medium", "export", "navigation", twin=True),
)
