"""Whether a workbook is as it was, in all that a person would see. What Calc rewrites by itself is no change."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from openpyxl.cell.cell import Cell
from openpyxl.formula.tokenizer import Token, Tokenizer

from deskgym.core.grade import Verdict
from deskgym.grading.book_looks import Aspect, alike, emphasis, features, number_format, style, widths
from deskgym.grading.books import Book, place, stored_cells, within
from deskgym.grading.colours import blends
from deskgym.grading.readers import parsing
from deskgym.grading.verdicts import all_of, equal, holds

_RANGE = re.compile(r"(?:'?(.+?)'?!)?([A-Z]{0,3}\d{0,7}:[A-Z]{0,3}\d{0,7})")
_FLAT = 4  # Points: in a row this low, nothing can be read.
_LARGE = 16  # Points.
_NO_SHARE = 10  # It would show as 1000%.
_NARROW = 0.6  # Of a column's longest text. Narrow letters need less than a digit's width each.


def _spelling(formula: str) -> str:
    """Without what LibreOffice respells when it saves."""
    parts = formula.split('"')
    parts[::2] = (re.sub(r"[\s']|(?<=TRUE)\(\)|(?<=FALSE)\(\)", "", part.upper()) for part in parts[::2])
    return '"'.join(parts)


def _ranges(formula: str, title: str) -> tuple[str, list[str]]:
    """A formula with gaps in place of its ranges, and those as areas."""
    with parsing("spreadsheet"):
        tokens = Tokenizer(formula).items
    found = [_RANGE.fullmatch(it.value.replace("$", "")) if it.subtype == Token.RANGE else None for it in tokens]
    rest = "".join(":" if area else token.value for token, area in zip(tokens, found, strict=True))
    return _spelling(rest), [f"{area[1] or title}!{area[2]}" for area in found if area]


def _only_shifted(at: str, book: Book, start: Book, but: Sequence[str]) -> bool:
    """As after rows were inserted or deleted: each range has lost no filled cell, and gained only some of `but`."""
    (form, areas), (old_form, old_areas) = (_ranges(each.formulas[at], place(at)[0]) for each in (book, start))
    return (form, len(areas)) == (old_form, len(old_areas)) and all(
        within(cell, area) == within(cell, old) or (within(cell, area) and within(cell, *but))
        for area, old in zip(areas, old_areas, strict=True)
        if area != old
        for cell in book.values
    )


def contents(book: Book, start: Book, but: Sequence[str]) -> dict[str, Any]:
    """The values and formulas outside these areas. A formula that still means the same is spelt as at the start."""
    formulas = {at: _spelling(formula) for at, formula in book.formulas.items() if not within(at, *but)}
    for at in formulas.keys() & start.formulas.keys():
        if formulas[at] != (old := _spelling(start.formulas[at])) and _only_shifted(at, book, start, but):
            formulas[at] = old
    return {at: value for at, value in book.values.items() if not within(at, *but)} | formulas


def hidden(book: Book) -> set[str]:
    """The sheets, rows and columns that hold something and are out of sight, as when a filter is left on."""
    found, filled = set(), defaultdict[str, list[tuple[int, int]]](list)
    for title, row, column in map(place, (*book.values, *book.formulas)):
        filled[title].append((row, column))
    for sheet in book.workbook.worksheets:
        rows, columns = {row for row, _ in filled[sheet.title]}, sorted(column for _, column in filled[sheet.title])
        if rows and sheet.sheet_state != "visible":
            found.add(sheet.title)
        for number, row_size in sheet.row_dimensions.items():
            if number in rows and (row_size.hidden or (row_size.height or _FLAT) < _FLAT):
                found.add(f"{sheet.title}!{number}:{number}")
        for letter, it in sheet.column_dimensions.items():
            if it.hidden and bisect_left(columns, it.min or 0) < bisect_right(columns, it.max or 0):
                found.add(f"{sheet.title}!{letter}:{letter}")
    return found


def legible(book: Book, cells: Iterable[str]) -> Verdict:
    """Whether a person who opens the file can see these cells, and read their numbers for what they are."""
    with parsing("spreadsheet"):
        looks = {at: emphasis(book._cells[at]) for at in cells}
    faint = [at for at, look in looks.items() if blends(str(look["colour"]), str(look["fill"]))]
    numbers = {at: book.values[at] for at in looks if type(book.values[at]) in (int, float)}
    misshown = [
        at
        for at, value in numbers.items()
        if abs(value) >= _NO_SHARE and "%" in re.sub(r'".*?"|\\.', "", book._cells[at].number_format)
    ]
    return all_of(
        holds(not faint, "No text has the colour of its ground", faint),
        holds(not misshown, "No amount is shown as a percentage", misshown),
    )


def _entry_faults(at: str, cell: Any, old: Any, free: Collection[Aspect]) -> Iterator[Verdict]:
    """What makes an entry look unlike its neighbours, whether it was typed or pasted."""
    has_cents = isinstance(cell.value, float) and cell.value % 1 and ".00" in old.number_format
    if has_cents and "formats" not in free and re.fullmatch("[#,0]+", cell.number_format):
        yield equal(f"The number format of {at}", cell.number_format, old.number_format)
    if "styles" not in free and (cell.font.sz or 0) > max(_LARGE, old.font.sz or 0):
        yield equal(f"The size of the text in {at}", cell.font.sz, old.font.sz)


def _cell_changes(book: Book, start: Book, but: Sequence[str], free: Collection[Aspect]) -> Iterator[Verdict]:
    now, before = (dict(stored_cells(each.workbook)) for each in (book, start))
    blank = Cell(start.workbook.worksheets[0], 1, 1)
    for at in before | now:
        title, cell, old = place(at)[0], now.get(at, blank), before.get(at, blank)
        if title in but or title not in start.workbook.sheetnames:
            continue
        if (asked := within(at, *but)) and cell.value is not None:
            yield from _entry_faults(at, cell, old, free)
        # Where the task is to write, the cells that had a look keep it roughly: what is pasted brings its own font.
        if asked and (cell.value is None or old.value is None):
            continue
        look, old_look = (emphasis(it) if asked else style(it) for it in (cell, old))
        if asked and cell.data_type == "f":  # A formula is typed, not pasted from elsewhere.
            look["alignment"], old_look["alignment"] = (style(it)["alignment"] for it in (cell, old))
        for part in () if "styles" in free else look | old_look:
            if not alike(part, look.get(part), old_look.get(part)):
                yield equal(f"In {at}, what is found for {part}", look.get(part), old_look.get(part))
        if not asked and "formats" not in free and number_format(old) not in (None, number_format(cell)):
            yield equal(f"The number format of {at}", cell.number_format, old.number_format)


def _narrowed(book: Book, start: Book, title: str) -> list[int]:
    now, before, longest = widths(book.sheet(title)), widths(start.sheet(title)), defaultdict[int, int](int)
    for at, value in start.values.items():
        if (where := place(at))[0] == title:
            longest[where[2]] = max(longest[where[2]], len(str(round(value, 2) if isinstance(value, float) else value)))
    return [column for column, length in longest.items() if now(column) < _NARROW * min(before(column), length)]


def same_looks(book: Book, start: Book, but: Sequence[str], free: Collection[Aspect]) -> Verdict:
    """Filter buttons, frozen panes, the zoom and columns made wider are ways of looking at a sheet, not changes."""

    def verdicts() -> Iterator[Verdict]:
        yield from _cell_changes(book, start, but, free)
        for title in (title for title in start.workbook.sheetnames if title not in but):
            now = features(book, title)
            for aspect, before in features(start, title).items():
                if aspect not in free:
                    yield equal(f"On {title}, what is found for {aspect}", now[aspect], before)
            if "widths" not in free:
                narrowed = _narrowed(book, start, title)
                yield holds(not narrowed, f"No column of {title} was made too narrow to read", narrowed)

    with parsing("spreadsheet"):
        return next((each for each in verdicts() if not each.score), Verdict(1, "It looks as it did."))
