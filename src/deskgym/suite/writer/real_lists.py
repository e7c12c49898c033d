from collections.abc import Callable
from random import Random

from docx.document import Document as Editable
from docx.shared import Inches

from deskgym import Alternative, Check, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, holds, same_items
from deskgym.authoring.documents import Document, paragraph_with, plain, removing, replacing
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS, paragraph
from deskgym.suite.writer._desk import SAVE, Desk, find
from deskgym.suite.writer._papers import paper
from deskgym.suite.writer._procedures import procedures

PATH = "Documents/Onboarding/first-week.docx"


def build(rng: Random) -> Scenario:
    steps, kit = procedures(rng, 2), rng.sample(PRODUCTS, rng.randint(4, 6))
    intro = paragraph(rng, 2)
    between = [f"{rng.randint(2, 9)} {it}" for it in ("minutes should be enough.", "people can show you how.")]
    lists = dict(rng.sample([*steps.items(), ("Your equipment", kit)], 3))
    first, second = (title for title in lists if title in steps)
    slip = rng.randint(2, 4)

    def guide(number: Callable[[str, int], str] = lambda _, n: f"{n}. ", bullet: str = "- ") -> list[str]:
        blocks = ["% Your first week at Northgate", intro]
        for title, items in lists.items():
            blocks += [f"## {title}"]
            blocks += [(number(title, n) if title in steps else bullet) + item for n, item in enumerate(items, 1)]
            blocks += [between[title == second]] if title in steps else []
        return blocks

    desk = Desk(rng, PATH, paper(guide(lambda title, n: f"{n + (title == second and n > slip)}) ", "* ")))
    wanted, items = paper(guide()), [item for each in lists.values() for item in each]

    def listed(name: str, expected: dict[str, str]) -> Check:
        def found(document: Document) -> dict[str, str]:
            return {
                item: "a bullet" if each.listing == "bullet" else f"{each.listing or 'plain'} {each.number}"
                for each in document.paragraphs
                for item in expected
                if plain(each.text).endswith(item)
            }

        return desk.check(name, lambda document: same_items("The items", found(document), expected))

    def tidy(document: Document) -> Verdict:
        empty = [each for each in document.all_paragraphs if each.listing and not each.text.strip()]
        indents = {each.indent for each in document.paragraphs if plain(each.text) in kit}
        return all_of(holds(not empty, "no item is empty"), holds(len(indents) < 2, "the bullets line up", indents))

    def indented(document: Editable) -> None:
        paragraph_with(document, kit[1]).paragraph_format.left_indent = Inches(1)

    def convert(title: str) -> list[str]:
        return [
            *find(title),
            "press('down')",
            "press('home')",
            "key_down('shift')",
            f"press('down', count={len(lists[title]) - 1})",
            "key_up('shift')",
            "press('f12')" if title in steps else "hotkey('shift', 'f12')",
        ]

    running_on = guide(lambda title, n: f"{n + len(steps[first]) * (title == second)}. ")
    return Scenario(
        instruction="The lists in first-week.docx were typed by hand, so the numbers go wrong whenever someone edits "
        "them. Make each of the two procedures a real, automatically numbered list that counts from 1, and the "
        "equipment a real bulleted list. The typed numbers and asterisks must go. Change nothing else, and save.",
        setup=desk.setup,
        checks=[
            listed("numbered lists", {it: f"decimal {n}" for each in steps.values() for n, it in enumerate(each, 1)}),
            listed("bulleted list", dict.fromkeys(kit, "a bullet")),
            desk.check("tidy lists", tidy),
            desk.worded("wording", wanted),
            desk.styled("formatting kept", wanted, but=items),
            desk.home.untouched,
        ],
        solution=[
            "hotkey('ctrl', 'h')",
            "wait('Regular expressions')",
            r"type('^([0-9]\\)|\\*) ')",
            "click('Regular expressions')",
            "click('Replace All')",
            "click('Close', role='push-button', index=-1)",
            "wait(window='Find and Replace', gone=True)",
            "hotkey('ctrl', 'home')",
            *(turn for title in lists for turn in convert(title)),
            *SAVE,
        ],
        alternatives=[Alternative("with other indents", desk.holding(guide()))],
        near_misses=[
            NearMiss("the second list counts on", "numbered lists", desk.holding(running_on)),
            NearMiss("the steps have bullets", "numbered lists", desk.holding(guide(lambda *_: "- "))),
            NearMiss("the equipment is no list", "bulleted list", desk.holding(guide(bullet=""))),
            NearMiss(
                "the equipment is numbered",
                "bulleted list",
                desk.holding([it.replace("- ", "1. ", 1) if it[0] == "-" else it for it in guide()]),
            ),
            NearMiss(
                "a typed number stays", "wording", desk.edited(replacing(steps[first][0], f"1) {steps[first][0]}"))
            ),
            NearMiss("an empty item", "tidy lists", desk.holding([*guide(), "- "])),
            NearMiss("a bullet is a level down", "tidy lists", desk.edited(indented)),
            NearMiss("a sentence loses its number", "wording", desk.edited(replacing(between[0], between[0][2:]))),
            NearMiss("the opening is lost", "wording", desk.edited(removing(intro))),
        ],
    )


TASK = Task(
    id="writer/real-lists", domain="writer", build=build, version=2, max_steps=90, tags=tags("medium", "formatting")
)
