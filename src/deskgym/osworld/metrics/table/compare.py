"""`compare_table` and its rules."""

from collections.abc import Callable, Sequence
from typing import Any

from deskgym.core.errors import nearest
from deskgym.core.grade import Verdict
from deskgym.grading.verdicts import equal, same_items
from deskgym.osworld.faults import both
from deskgym.osworld.files import BadTask, File
from deskgym.osworld.metrics.rules import holds
from deskgym.osworld.metrics.table import objects
from deskgym.osworld.metrics.table.book import Book, Books, NoSuchNotation, Sheet
from deskgym.osworld.metrics.table.data import sheet_data
from deskgym.osworld.metrics.table.styles import PROPERTIES, styles
from deskgym.osworld.metrics.table.text import sheet_fuzzy, sheet_print
from deskgym.osworld.parts import Object, metric

FACTS: dict[str, tuple[str, str, Callable[[Sheet, Sequence[str]], objects.Facts]]] = {
    "chart": ("The charts", "chart_props", objects.charts),
    "pivot_table": ("The pivot tables", "pivot_props", objects.pivots),
    "style": ("The styles", "props", styles),
    "row_props": ("The rows", "props", objects.rows),
    "col_props": ("The columns", "props", objects.columns),
    "filter": ("The filter", "", objects.auto_filter),
    "sparkline": ("The sparklines", "", objects.sparklines),
}
"""The rules that want two sheets to agree: on what, the key that lists the properties, and their reader."""


def _same_facts(first: Sheet, second: Sheet, rule: Object) -> Verdict:
    what, key, read = FACTS[rule["type"]]

    def facts(sheet: Sheet) -> objects.Facts:
        with sheet.reading():
            return read(sheet, rule.get(key, []))

    return same_items(what, facts(first), facts(second))


def _freeze(first: Sheet, second: Sheet, corrected: bool) -> Verdict:
    """OSWorld compares how far the panes are scrolled, and not what is frozen."""
    if first.loaded is None:
        return Verdict(0, f"There is no {first.label}.")
    panes = [sheet.required().sheet_view.pane for sheet in (first, second)]
    if not corrected:
        return equal("The first cell of the scrolling pane", *(pane and pane.topLeftCell for pane in panes))
    frozen = [
        (int(pane.ySplit or 0), int(pane.xSplit or 0)) if pane and pane.state in ("frozen", "frozenSplit") else (0, 0)
        for pane in panes
    ]
    return equal("The count of frozen rows and columns", *frozen)


def _property(sheet: Sheet, cell: Any, coordinate: str, name: str) -> Any:
    """None if it is unknown or cannot be read."""
    try:
        return sheet.raw(coordinate) if name == "value" else PROPERTIES[name](cell, None)
    except (AttributeError, LookupError, ValueError):
        return None


def _check_cell(sheet: Sheet, rule: Object) -> Verdict:
    coordinate = rule["coordinate"]
    try:
        cell = sheet.loaded[coordinate]
    except (IndexError, ValueError):
        return Verdict(0, f"There is no cell {coordinate!r}.")
    for name, test in rule["props"].items():
        if not holds(test, value := _property(sheet, cell, coordinate, name)):
            return Verdict(0, f"The {name} of {coordinate} is {value!r:.100}, not {test['method']} {test['ref']!r}.")
    return Verdict(1, f"{coordinate} is as expected.")


def _data_validation(sheet: Sheet, rule: Object) -> Verdict:
    wanted, found = rule["dv_props"], sheet.loaded.data_validations.dataValidation
    if len(found) < len(wanted):
        return Verdict(0, f"There are {len(found)} validations, not {len(wanted)}.")
    for it in found:
        if not any(all(holds(test, objects.attribute(it, name)) for name, test in one.items()) for one in wanted):
            return Verdict(0, f"The validation of {it.sqref!s:.80} by {it.type} {it.formula1!r:.80} is not expected.")
    return Verdict(1, "The validations are as expected.")


def _zoom(sheet: Sheet, rule: Object) -> Verdict:
    zoom = sheet.loaded.sheet_view.zoomScale or 100
    return Verdict(holds(rule, zoom), f"The zoom is {zoom}, and must be {rule['method']} {rule['ref']!r}.")


ONE_SHEET = {"check_cell": _check_cell, "data_validation": _data_validation, "zoom": _zoom}
TWO_SHEETS = ("sheet_data", "sheet_print", "sheet_fuzzy", "freeze", *FACTS)


def _apply(books: Books, rule: Object, position: int, corrected: bool) -> Verdict:
    kind = rule["type"]
    if kind == "sheet_name":
        return equal("The list of sheets", books.result.names, books.expected and books.expected.names)
    if kind in ONE_SHEET:
        try:
            sheet = books.sheet(rule["sheet_idx"])
        except NoSuchNotation as fault:
            if kind != "check_cell":
                raise
            return Verdict(0, str(fault))
        return ONE_SHEET[kind](sheet, rule) if sheet.loaded else Verdict(0, f"There is no {sheet.label}.")
    if kind not in TWO_SHEETS:
        raise BadTask(f"There is no rule type {kind!r}.{nearest(str(kind), ['sheet_name', *ONE_SHEET, *TWO_SHEETS])}")
    first, second = books.sheet(rule["sheet_idx0"]), books.sheet(rule["sheet_idx1"])
    match kind:
        case "sheet_data":
            return sheet_data(first, second, rule, corrected)
        case "sheet_print":
            return sheet_print(first, second, rule)
        case "sheet_fuzzy":
            return sheet_fuzzy(first, second, rule, position > 1)
        case "freeze":
            return _freeze(first, second, corrected)
    return _same_facts(first, second, rule)


def _has_fault(rule: Object) -> bool:
    return rule.get("type") == "freeze" or (rule.get("type") == "sheet_data" and bool(rule.get("ignore_case")))


@metric("table")
def compare_table(result: File, expected: File = "", *, rules: list[Object], **_: object) -> Verdict:
    def judge(corrected: bool) -> Verdict:
        # Loaded for each score, since rules add the cells that they touch.
        reference = None if expected == "" else Book(expected)
        books = Books(Book(result), reference)
        for position, rule in enumerate(rules, 1):
            if not (found := _apply(books, rule, position, corrected)).score:
                return Verdict(0, f"Rule {position}, {rule['type']}: {found.reason}", found.expected, found.actual)
        return Verdict(1, f"Every rule holds: {', '.join(rule['type'] for rule in rules) or 'there are none'}.")

    return both(judge) if any(map(_has_fault, rules)) else judge(False)
