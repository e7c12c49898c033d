import colorsys
from collections.abc import Mapping
from random import Random

from openpyxl.formatting.formatting import ConditionalFormattingList
from openpyxl.formatting.rule import Rule
from openpyxl.styles import Font, PatternFill
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.workbook import Workbook

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.compare import same_items
from deskgym.authoring.sheets import Book, xlsx
from deskgym.core.grade import Change, Probe, Verdict
from deskgym.grading.highlights import backgrounds
from deskgym.suite._office import menu
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS, TOWNS
from deskgym.suite.calc._calc import SAVE, Opened, confirm, go, typed

RED, YELLOW, BLUE = (PatternFill("solid", fgColor=it, bgColor=it) for it in ("FFFF0000", "FFFFFF00", "FF729FCF"))


def colour(rgb: str) -> str | None:
    """By hue, so that any shade counts. None for white, and for the header's own fill."""
    hue, saturation, _ = colorsys.rgb_to_hsv(*bytes.fromhex(rgb))
    if saturation < 0.08:
        return None if rgb in ("FFFFFF", "DDE6F0") else "grey"
    return "red" if not 20 < hue * 360 < 335 else "yellow" if 40 <= hue * 360 <= 70 else f"#{rgb}"


def build(rng: Random) -> Scenario:
    critical = rng.randint(2, 8)
    places = [(product, town) for town in rng.sample(TOWNS, 4) for product in rng.sample(PRODUCTS, rng.randint(14, 20))]
    stock = {n: (rng.randint(0, 90), rng.randrange(15, 55, 5)) for n in range(2, len(places) + 2)}
    rows = [(f"SK-{5000 + 7 * n}", *place, *stock[n]) for n, place in enumerate(places, 2)]
    start = xlsx({"Stock": [("SKU", "Item", "Warehouse", "On hand", "Reorder level"), *rows]})
    sheet, last = Opened(rng, "Documents/stock.xlsx", start), len(rows) + 1
    watched = [f"Stock!{column}{n}" for column in "ABCDEFG" for n in range(1, last + 4)]
    # Each row is also tried on both sides of both limits, with another reorder level.
    edges = {n: (critical, critical + 1, 19 + n, 20 + n, 0) for n in stock}
    trials = [stock, *({n: (edges[n][edge], 20 + n) for n in stock} for edge in range(5))]

    def colours(book: Book, figures: Mapping[int, tuple[int, int]]) -> Verdict:
        inputs = {f"Stock!{at}{n}": it for n in figures for at, it in zip("DE", figures[n], strict=True)}
        found = {at: name for at, rgb in backgrounds(book, watched, inputs).items() if (name := colour(rgb))}
        wanted = {
            f"Stock!D{n}": "red" if has <= critical else "yellow" for n, (has, level) in figures.items() if has < level
        }
        return same_items("The coloured cells" + ("" if figures is stock else ", with other figures"), found, wanted)

    def judge(book: Book) -> Verdict:
        failed = (verdict for figures in trials if not (verdict := colours(book, figures)).score)
        return next(failed, Verdict(1, "The colours are right, and follow the figures."))

    def ruled(*rules: Rule, area: str = f"D2:D{last}") -> dict[Probe, Change]:
        def change(book: Workbook) -> None:
            book["Stock"].conditional_formatting = ConditionalFormattingList()
            for priority, rule in enumerate(rules, 1):
                rule.priority = priority
                book["Stock"].conditional_formatting.add(area, rule)

        return sheet.edited(change=change)

    def painted(book: Workbook) -> None:
        book["Stock"].conditional_formatting = ConditionalFormattingList()
        for n, (has, level) in stock.items():
            book["Stock"][f"D{n}"].fill = RED if has <= critical else YELLOW if has < level else PatternFill()

    def when(formula: str, fill: PatternFill) -> Rule:
        return Rule("expression", formula=[formula], dxf=DifferentialStyle(fill=fill))

    red, yellow = when(f"$D2<={critical}", RED), when("$D2<$E2", YELLOW)
    red_font = Rule("expression", formula=red.formula, dxf=DifferentialStyle(font=Font(color="FFFF0000")))
    between = Rule("cellIs", operator="between", formula=[str(critical + 1), "E2-1"], dxf=yellow.dxf)
    return Scenario(
        instruction="Make shortages stand out in stock.xlsx. Each item's On hand cell should get a red background when "
        f"{critical} or fewer are left, and otherwise a yellow one when it is below that item's reorder level. Any "
        "shade will do, but the colours must keep up by themselves as the figures change. Colour no other cells, leave "
        "the data as it is, and save.",
        setup=sheet.setup,
        checks=[sheet.check("colours", judge), sheet.unchanged(free=["highlights"]), sheet.home.untouched],
        solution=[
            *go(f"D2:D{last}"),
            *menu("Format", "Conditional", "Condition..."),
            "wait(window='Conditional Formatting')",
            "press('tab')",
            "press('down', count=3)",
            typed(f"\t{critical}\tB"),
            "click('Add')",
            "wait('Condition 2')",
            *["hotkey('shift', 'tab')"] * 4,
            "press('down')",
            typed("\tE2\t"),
            "press('space')",
            "wait('Neutral')",
            "click('Neutral')",
            *confirm("Conditional Formatting"),
            SAVE,
        ],
        alternatives=[
            Alternative("formulas and strong colours", ruled(red, yellow)),
            Alternative("rules that exclude each other", ruled(between, red)),
            Alternative(
                "room for more items", ruled(when(f'AND(D2<>"",D2<{critical + 1})', RED), yellow, area="D2:D1000")
            ),
        ],
        near_misses=[
            NearMiss("painted once", ["colours", "rest unchanged"], sheet.edited(change=painted)),
            NearMiss("yellow hides red", "colours", ruled(yellow, red)),
            NearMiss("only the font is red", "colours", ruled(red_font, yellow)),
            NearMiss("blue for enough stock", "colours", ruled(red, yellow, when("D2>=E2", BLUE))),
            NearMiss("no yellow", "colours", ruled(red)),
            NearMiss("blue for red", "colours", ruled(when(f"D2<={critical}", BLUE), yellow)),
            NearMiss("the limit itself is not red", "colours", ruled(when(f"D2<{critical}", RED), yellow)),
            NearMiss("yellow at the reorder level", "colours", ruled(red, when("D2<=E2", YELLOW))),
            NearMiss("the first item's level for all", "colours", ruled(red, when("D2<$E$2", YELLOW))),
            NearMiss("the last item is left out", "colours", ruled(red, yellow, area=f"D2:D{last - 1}")),
            NearMiss(
                "the header is yellow",
                "colours",
                ruled(when(f"D1<={critical}", RED), when("D1<E1", YELLOW), area=f"D1:D{last}"),
            ),
            NearMiss("whole rows", "colours", ruled(red, yellow, area=f"A2:E{last}")),
            NearMiss("empty cells below are red", "colours", ruled(red, yellow, area="D2:D1000")),
            NearMiss("a trial figure is left", "rest unchanged", sheet.edited({"Stock!D2": 500})),
        ],
    )


TASK = Task(
    id="calc/flag-low-stock", domain="calc", build=build, version=2, max_steps=60, tags=tags("hard", "formatting")
)
