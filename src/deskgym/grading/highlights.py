"""The backgrounds that a sheet's cells show, conditional formats included."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from openpyxl.formula.translate import Translator
from openpyxl.styles.colors import COLOR_INDEX

from deskgym.core.errors import BadResult
from deskgym.grading.books import Book, place
from deskgym.grading.readers import parsing

MAX_CONDITIONS = 20_000
_COMPARISONS = {
    "equal": "{0}=({1})",
    "notEqual": "{0}<>({1})",
    "lessThan": "{0}<({1})",
    "lessThanOrEqual": "{0}<=({1})",
    "greaterThan": "{0}>({1})",
    "greaterThanOrEqual": "{0}>=({1})",
    "between": "AND({0}>=MIN({1},{2}),{0}<=MAX({1},{2}))",
    "notBetween": "OR({0}<MIN({1},{2}),{0}>MAX({1},{2}))",
}


def _rgb(colour: Any) -> str | None:
    if colour is not None and colour.type == "indexed" and colour.indexed < len(COLOR_INDEX):
        return str(COLOR_INDEX[colour.indexed])[-6:]
    return str(colour.rgb)[-6:].upper() if colour is not None and colour.type == "rgb" else None


def _conditions(book: Book, addresses: Sequence[str]) -> Iterator[tuple[int, str, str, str]]:
    """The priority, cell, formula and colour of each rule that could colour one of the cells."""
    title = place(addresses[0])[0]
    for formatting in book.sheet(title).conditional_formatting:
        ranges = formatting.sqref.ranges
        origin = min(ranges, key=lambda it: (it.min_row, it.min_col)).coord.partition(":")[0]
        cells = [cell for at in addresses if (cell := at.rpartition("!")[2]) in formatting.sqref]
        for rule in formatting.rules:
            if rule.type != "expression" and rule.type != "cellIs":
                raise BadResult(f"There is a conditional format of the kind {rule.type!r}, which has no condition.")
            fill: Any = rule.dxf and rule.dxf.fill
            if rgb := fill and _rgb(fill.bgColor):
                template = _COMPARISONS[str(rule.operator)] if rule.type == "cellIs" else "{1}"
                operands = [Translator(f"={formula}", origin) for formula in rule.formula]
                for cell in cells:
                    formula = template.format(cell, *(it.translate_formula(cell)[1:] for it in operands))
                    yield rule.priority, f"{title}!{cell}", f"=IF({formula},1,0)", rgb


def backgrounds(book: Book, addresses: Sequence[str], inputs: Mapping[str, object]) -> dict[str, str]:
    """`RRGGBB` for each of these cells of one sheet that would have a background, if other cells held `inputs`."""
    found, conditions = {}, []
    with parsing("spreadsheet"):
        for at in addresses:
            title, row, column = place(at)
            cell = vars(book.sheet(title))["_cells"].get((row, column))
            if cell is not None and cell.fill.fill_type == "solid" and (rgb := _rgb(cell.fill.fgColor)):
                found[at] = rgb
        for condition in _conditions(book, addresses):
            conditions.append(condition)
            if len(conditions) > MAX_CONDITIONS:
                raise BadResult(f"The cells have more than {MAX_CONDITIONS} conditional formats.")
    # The strongest rule comes last. They are worked out in the sheet's last column, so that their references hold.
    scratch = {f"{title}!XFD{n}": it for n, it in enumerate(sorted(conditions, reverse=True), 1)}
    results = book.recalculated({**inputs, **{spare: it[2] for spare, it in scratch.items()}})
    return found | {at: rgb for spare, (_, at, _, rgb) in scratch.items() if results.get(spare) == 1}
