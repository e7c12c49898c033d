"""Which cells a sheet's conditional formats apply to, by OSWorld's reckoning, which is not a spreadsheet's."""

import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.utils.cell import get_column_letter

from deskgym.core.errors import BadResult
from deskgym.grading.calculator import Calculator
from deskgym.grading.packages import bounds, check_cells
from deskgym.osworld.metrics.table.book import Sheet

Test = Callable[[list[Any]], list[bool]]
"""Which of some raw values match."""

FORMULA_TYPES = {
    *("expression", "containsText", "notContainsText", "beginsWith", "endsWith"),
    *("containsErrors", "notContainsErrors"),
}
OPERATORS: dict[str, Callable[..., bool]] = {
    "equal": operator.eq,
    "notEqual": operator.ne,
    "lessThan": operator.lt,
    "lessThanOrEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterThanOrEqual": operator.ge,
    "between": lambda value, one, other: min(one, other) <= value <= max(one, other),
    "notBetween": lambda value, one, other: not min(one, other) <= value <= max(one, other),
}
ABSOLUTE = re.compile(r"\$[A-Z]{1,3}\$\d+(?::\$[A-Z]{1,3}\$\d+)?")
NUMBER = re.compile(r"-?\d+(\.\d+)?")
MAX_FORMULA = 8192
NULLS_PASSED = 50


class _Formula:
    def __init__(self, text: str) -> None:
        if len(text) > MAX_FORMULA:
            raise BadResult(f"A conditional format has a formula of more than {MAX_FORMULA} characters.")
        self.text = text
        self._tokens = [
            (token.value.replace("$", "").upper(), True) if token.subtype == Token.RANGE else (token.value, False)
            for token in Tokenizer(f"={text}").items
        ]
        self.references = sorted({value for value, is_reference in self._tokens if is_reference})

    def bound(self, places: list[str]) -> str:
        """The formula with `places` for its sorted references. In OSWorld they are values, with no row or column."""
        names = dict(zip(self.references, places, strict=True))
        pieces = [""]
        for value, is_reference in self._tokens:
            if is_reference:
                value = "#VALUE!" if pieces[-1].upper() in ("ROW(", "COLUMN(") else names[value]
            pieces.append(value)
        return "".join(pieces)


def _compares(name: str, value: Any, operands: list[Any]) -> bool:
    try:
        return name in OPERATORS and OPERATORS[name](value, *operands[: 2 if name.endswith("etween") else 1])
    except TypeError:
        return False


class Conditions:
    def __init__(self, sheet: Sheet, calculator: Calculator) -> None:
        self._sheet, self._calculator = sheet, calculator
        self._visits = 0

    def _walk(self, area: str) -> Iterator[tuple[int, int, Any]]:
        left, top, right, bottom = bounds(area)
        for row in range(top, bottom + 1):
            for column in range(left, right + 1):
                self._visits += 1
                check_cells(self._visits)
                yield row, column, self._sheet.raw(f"{get_column_letter(column)}{row}")

    def _value(self, formula: _Formula) -> tuple[str, Any]:
        if NUMBER.fullmatch(formula.text):
            return "value", float(formula.text)
        return self._calculator.evaluate([formula.bound(["Data!A1"] * len(formula.references))])[0]

    def _parse(self, texts: list[str]) -> list[_Formula] | None:
        formulas = []
        for text in texts:
            try:
                formulas.append(_Formula(text))
            except (IndexError, TokenizerError):
                return None
            if not text or self._value(formulas[-1])[0] == "syntax":
                return None
            if any(":" not in area for area in ABSOLUTE.findall(text)):
                raise BadResult(f"The conditional format {text!r:.80} refers to a single absolute cell.")
        return formulas

    def _expression(self, formula: _Formula) -> Test:
        """The cell's own value and then the absolute ranges stand for the sorted references, whatever those are."""
        lists = [[value for _, _, value in self._walk(area)] for area in ABSOLUTE.findall(formula.text)]
        letters = [get_column_letter(column) for column in range(2, len(lists) + 2)]
        places = [f"Data!{it}1:{it}{max(1, len(values))}" for it, values in zip(letters, lists, strict=True)]

        def test(values: list[Any]) -> list[bool]:
            if not values or len(formula.references) != len(lists) + 1:
                return [False] * len(values)
            check_cells(len(values) * len(formula.text) // 16)
            check_cells(sum(len(it) for column in (values, *lists) for it in column if isinstance(it, str)) // 16)
            texts = [formula.bound([f"Data!A{row}", *places]) for row in range(1, len(values) + 1)]
            answers = self._calculator.evaluate(texts, [values, *lists])
            if any(kind == "array" for kind, _ in answers):
                raise BadResult(f"The conditional format {formula.text!r:.80} gives an array.")
            return [bool(value) and kind != "unknown" for kind, value in answers]

        return test

    def _comparison(self, name: str, formulas: list[_Formula]) -> Test:
        operands = [self._value(formula)[1] for formula in formulas]
        return lambda values: [_compares(name, value, operands) for value in values]

    def _filled(self, areas: Any) -> Iterator[tuple[Any, Any]]:
        nulls = 0
        for area in areas:
            for row, column, value in self._walk(area.coord):
                cell = self._sheet.loaded.cell(row, column)  # This enlarges the sheet for later rules, as in OSWorld.
                if value is not None:
                    yield cell, value
                elif (nulls := nulls + 1) > NULLS_PASSED:
                    break

    def matches(self) -> Iterator[tuple[Any, Any]]:
        """Each matching cell with its rule's differential style. A rule of an unknown type reuses the test before."""
        test: Test | None = None
        for block in self._sheet.loaded.conditional_formatting:
            for rule in block.rules:
                if (formulas := self._parse(rule.formula)) is None:
                    continue
                if rule.type in FORMULA_TYPES:
                    test = self._expression(formulas[0])
                elif rule.type == "cellIs":
                    if any(formula.references for formula in formulas):
                        continue
                    test = self._comparison(rule.operator or "", formulas)
                cells = list(self._filled(block.cells))
                distinct = list({value: None for _, value in cells if not isinstance(value, dict)})
                passed = dict(zip(distinct, test(distinct), strict=True)) if test else {}
                for cell, value in cells:
                    if not isinstance(value, dict) and passed.get(value):
                        if not formulas:
                            raise BadResult(f"A conditional format of type {rule.type} follows one with a formula.")
                        if rule.dxf is not None:
                            yield cell, rule.dxf
