import re
from dataclasses import replace
from random import Random

from docx.document import Document as Editable

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import holds, same_items
from deskgym.authoring.documents import (
    Contents,
    Document,
    adding,
    lines,
    paragraph_with,
    plain,
    read_document,
    removing,
    replacing,
    restyling,
    same_lines,
)
from deskgym.suite._office import menu
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS
from deskgym.suite.writer._desk import SAVE, Desk, find
from deskgym.suite.writer._papers import paper, prose

PATH, PLACE = "Documents/Manuals/site-manual.docx", "[Table of contents goes here]"
TOPICS = {
    "Receiving goods": ("Booking a dock", "Damaged pallets", "Checking the count"),
    "Storage areas": ("Cold room", "Bulk racks", "Locked cage"),
    "Dispatching orders": ("Picking lists", "Courier labels", "Late collections"),
    "Site security": ("Visitor badges", "Alarm codes", "Lost keys"),
    "Vehicle care": ("Forklift charging", "Daily walkaround", "Fuel cards"),
    "Waste handling": ("Cardboard baler", "Used batteries", "Spill kits"),
}
WARNINGS = ("Never work alone after closing time.", "Report every injury on the same day.", "Keep the exits clear.")


def build(rng: Random) -> Scenario:
    headings: dict[str, int] = {}
    for chapter, count in zip(rng.sample(list(TOPICS), 3), rng.sample([0, 2, 2], 3), strict=True):
        headings |= {chapter: 1} | dict.fromkeys(rng.sample(TOPICS[chapter], count), 2)
    warned = dict(zip(rng.sample(list(headings), 2), rng.sample(WARNINGS, 2), strict=True))
    opening, body = (
        [f"% {rng.choice(TOWNS)} warehouse manual", "This manual is for everyone who works on the site."],
        [],
    )
    for title, level in headings.items():
        body += [f"{'!!' if level == 1 else '!'} {title}", *prose(rng, 2)]
        body += [f"**{warned[title]}**"] if title in warned else []
    desk, wanted = Desk(rng, PATH, paper([*opening, PLACE, *body])), paper([*opening, *body])
    chapter, section, warning = next(iter(headings)), max(headings, key=headings.__getitem__), min(warned.values())

    def styled(found: Document) -> Verdict:
        styles = {plain(each.text): each.style for each in found.paragraphs if each.level and not _is_title(each.text)}
        return same_items("The headings", styles, {title: f"heading {level}" for title, level in headings.items()})

    def listed(found: Document) -> Verdict:
        tables = [block for block in found.blocks if isinstance(block, Contents)]
        if len(tables) != 1:
            return Verdict(0, f"The document has {len(tables)} generated tables of contents, not one.")
        entries = [plain(each.text) for each in tables[0].paragraphs if re.fullmatch(r"(toc|contents) \d", each.style)]
        return same_lines("The entries", [it.rstrip("0123456789 ") for it in entries if it], list(headings))

    def placed(found: Document) -> Verdict:
        at = next((n for n, block in enumerate(found.blocks) if isinstance(block, Contents)), len(opening))
        above = [line for line in lines(replace(found, blocks=found.blocks[:at])) if not _is_title(line)]
        return holds(len(above) == len(opening), "the table of contents stands where the placeholder was", above[-1:])

    def worded(found: Document) -> Verdict:
        return same_lines("The text", [it for it in lines(found) if not _is_title(it)], lines(read_document(wanted)))

    def moved(document: Editable) -> None:
        paragraph_with(document, warning)._p.addnext(document.element.xpath("//w:sdt")[0])

    def unbolded(document: Editable) -> None:
        paragraph_with(document, warning).text = warning

    typed = [*opening, *headings, *(re.sub("^!+", lambda it: "#" * (3 - len(it[0])), block) for block in body)]
    return Scenario(
        instruction="The titles in site-manual.docx were only made to look like headings. Give the chapter titles (the "
        "larger ones) the style Heading 1 and the section titles under them Heading 2. Then replace the placeholder "
        "with an automatically generated table of contents that lists them all. Leave the rest as it is, and save.",
        setup=desk.setup,
        checks=[
            desk.check("heading styles", styled),
            desk.check("contents complete", listed),
            desk.check("contents in place", placed),
            desk.check("wording kept", worded),
            desk.styled("formatting kept", wanted, ignore=["contents", "breaks"], but=list(headings)),
            desk.home.untouched,
        ],
        solution=[
            *(turn for title, level in headings.items() for turn in (*find(title), f"hotkey('ctrl', '{level}')")),
            "hotkey('ctrl', 'home')",
            *find(PLACE),
            "press('delete')",
            *menu("Insert", "Table of Contents and Index", "Table of Contents, Index or Bibliography..."),
            "wait('OK')",
            "click('OK')",
            "wait(window='Table of Contents', gone=True)",
            *SAVE,
        ],
        alternatives=[
            Alternative("the table has no title", desk.edited(removing("Table of Contents"))),
            Alternative("the table has another title", desk.edited(replacing("Table of Contents", "Overview"))),
        ],
        near_misses=[
            NearMiss("a section is a chapter", "heading styles", desk.edited(restyling(section, "Heading 1"))),
            NearMiss("a chapter is overlooked", "heading styles", desk.edited(restyling(chapter, "Normal"))),
            NearMiss(
                "a warning is a heading",
                ["heading styles", "formatting kept"],
                desk.edited(restyling(warning, "Heading 2")),
            ),
            NearMiss("an entry is missing", "contents complete", desk.edited(removing(section))),
            NearMiss("the list is typed", ["contents complete", "wording kept"], desk.holding(typed)),
            NearMiss("the table is further down", "contents in place", desk.edited(moved)),
            NearMiss("the placeholder stays", "wording kept", desk.edited(adding(PLACE, before=body[1]))),
            NearMiss("a warning is no longer bold", "formatting kept", desk.edited(unbolded)),
            NearMiss("a warning is lost", "wording kept", desk.edited(removing(warning))),
        ],
    )


def _is_title(text: str) -> bool:
    return plain(text).lower() in ("contents", "table of contents")


TASK = Task(
    id="writer/outline-manual",
    domain="writer",
    build=build,
    version=2,
    max_steps=110,
    tags=tags("hard", "formatting", "layout"),
)
