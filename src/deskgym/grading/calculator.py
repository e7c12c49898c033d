"""Evaluates spreadsheet formulas with IronCalc, in a process that has limits."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from deskgym.grading.confinement import Worker, confined

Answer = tuple[str, Any]
"""The kind of a result (`value`, `error` or one of `KINDS`), and its value."""
Entry = tuple[int, int, str | float | bool, tuple[int, int] | bool]
"""A cell's row, column and content, and whether that is a formula. An array formula gives its width and height."""
KINDS = {"#ERROR!": "syntax", "#SPILL!": "array", "#NAME?": "unknown", "#N/IMPL": "unknown", "#N/IMPL!": "unknown"}


class Calculator(Worker):
    """For many calls in one process."""

    def evaluate(self, formulas: Sequence[str], columns: Sequence[Sequence[object]] = ()) -> list[Answer]:
        """The formulas can refer to `columns`, which are those of the sheet `Data`."""
        return self.call(f"formula {next(iter(formulas), '')!r:.80}", _answers, formulas, columns)


def _answers(formulas: Sequence[str], columns: Sequence[Sequence[object]]) -> list[Answer]:
    import ironcalc

    model = ironcalc.create("book", "en", "UTC", "en")
    model.add_sheet("Data")
    for column, values in enumerate(columns, 1):
        for row, value in enumerate(values, 1):
            if isinstance(value, str):
                model.update_cell_with_text(1, row, column, value)
            elif isinstance(value, float):
                model.update_cell_with_number(1, row, column, value)
    # Every other row, so that an array shows by spilling or by having no room to.
    rows = range(1, 2 * len(formulas), 2)
    for row, formula in zip(rows, formulas, strict=True):
        model.set_user_input(0, row, 1, f"={formula}")
    model.evaluate()

    def answer(row: int) -> Answer:
        value = model.get_cell_value(0, row, 1)
        if model.get_cell_type(0, row, 1) == ironcalc.CellType.ErrorValue:
            return KINDS.get(str(value), "error"), value
        if not model.is_empty_cell(0, row + 1, 1) or not model.is_empty_cell(0, row, 2):
            return "array", None
        return "value", value[:32_767] if isinstance(value, str) else value

    return [answer(row) for row in rows]


@confined("workbook")
def recalculate(sheets: Mapping[str, Sequence[Entry]], names: Mapping[str, str]) -> list[Any]:
    """The value of each entry of a whole workbook, in order. `names` are its defined names."""
    import ironcalc

    model = ironcalc.create("book", "en", "UTC", "en")
    model.rename_sheet(0, "(unused)")
    for title in sheets:
        model.add_sheet(title)
    for name, reference in names.items():
        with suppress(ironcalc.WorkbookError):  # A formula that uses it then gives #NAME?.
            model.new_defined_name(name, None, reference)
    entries: list[tuple[Any, ...]] = [
        (sheet, *entry) for sheet, each in enumerate(sheets.values(), 1) for entry in each
    ]
    # Array formulas come last, to take the place of the results that are stored in their ranges.
    for sheet, row, column, content, formula in sorted(entries, key=lambda entry: isinstance(entry[4], tuple)):
        if isinstance(formula, tuple):
            model.set_user_array_formula(sheet, row, column, formula[0], formula[1], content)
        elif formula:
            model.update_cell_with_formula(sheet, row, column, content)
        elif isinstance(content, str):
            model.update_cell_with_text(sheet, row, column, content)
        elif isinstance(content, bool):
            model.update_cell_with_bool(sheet, row, column, content)
        else:
            model.update_cell_with_number(sheet, row, column, content)
    model.evaluate()
    return [model.get_cell_value(*entry[:3]) for entry in entries]
