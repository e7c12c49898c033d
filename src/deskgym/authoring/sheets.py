"""Spreadsheets: making an xlsx file, checking what became of it, and editing it for near misses.

A cell's address is written `Orders!B2`. An area is a sheet's name, or a range such as `Orders!D:D` or `Orders!A2:C9`.
"""

import io
import zipfile
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from typing import Any

import openpyxl
from lxml import etree
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel
from openpyxl.workbook import Workbook

from deskgym.authoring._conversion import converted
from deskgym.authoring._sheet_changes import contents, hidden, legible, same_looks
from deskgym.authoring._workbook_file import stored
from deskgym.core.desktop import Desktop
from deskgym.core.grade import Change, Check, Evidence, NearMiss, Probe, Verdict
from deskgym.grading.book_looks import Aspect
from deskgym.grading.books import Book, place, read, stored_cells, within
from deskgym.grading.probes import digest, file
from deskgym.grading.readers import parsing
from deskgym.grading.verdicts import all_of, equal, holds, same_items

__all__ = ["CENT", "Aspect", "Book", "Spreadsheet", "block", "read", "same_cells", "same_rows", "within", "xlsx"]

CENT = 0.00501
"""The tolerance that accepts an amount whether or not it was rounded to cents."""
_EXACT = 1e-6
_REST = "rest unchanged"
Rows = Sequence[Sequence[object]]


def block(corner: str, rows: Iterable[Iterable[object]]) -> dict[str, Any]:
    """The cells of a table by address, given that of its top left cell."""
    title, top, left = place(corner)
    return {
        f"{title}!{get_column_letter(column)}{number}": value
        for number, row in enumerate(rows, top)
        for column, value in enumerate(row, left)
    }


def xlsx(
    sheets: Mapping[str, Rows],
    formats: Mapping[str, str] | None = None,
    finish: Callable[[Workbook], object] | None = None,
) -> bytes:
    """A workbook whose sheets have a styled first row and fitted columns. Text that starts with `=` is a formula.

    `formats` are number formats by range, such as `Orders!C2:C40`. `finish` can do anything else to it.
    """
    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
        for number, values in enumerate(sheet.iter_cols(values_only=True), 1):
            longest = max((len(str(value)) for value in values if not str(value).startswith("=")), default=0)
            sheet.column_dimensions[get_column_letter(number)].width = min(max(longest + 4, 13), 48)
            sheet.cell(1, number).font = Font(name="Calibri", size=11, bold=True)
            sheet.cell(1, number).fill = PatternFill("solid", fgColor="FFDDE6F0")
    for area, code in (formats or {}).items():
        title, _, reference = area.partition("!")
        for cells in book[title][reference if ":" in reference else f"{reference}:{reference}"]:
            for cell in cells:
                cell.number_format = code
    if finish:
        finish(book)
    return stored(book)


def _same(found: object, wanted: object, tolerance: float) -> bool:
    if isinstance(found, bool) or isinstance(wanted, bool):
        return found is wanted
    if isinstance(found, int | float) and isinstance(wanted, int | float):
        return wanted - tolerance <= found <= wanted + tolerance
    return found == wanted


def same_cells(found: Mapping[str, Any], wanted: Mapping[str, object], tolerance: float = _EXACT) -> Verdict:
    """The wanted cells hold these values, and are empty where None is wanted. Text never equals a number."""
    near = {at: value if _same(found.get(at), value, tolerance) else found.get(at) for at, value in wanted.items()}
    return same_items("The cells", {at: _Shown(near[at]) for at in near}, {at: _Shown(wanted[at]) for at in near})


class _Shown:
    """A value that is written as a user knows it, and for which 1 is not TRUE."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Shown) and _same(self.value, other.value, 0)

    def __repr__(self) -> str:
        return "empty" if self.value is None else repr(self.value) if isinstance(self.value, str) else str(self.value)


def _listed(row: Sequence[object]) -> str:
    return f"{[_Shown(value) for value in row]!r:.200}"


def _split(row: Sequence[Any]) -> tuple[tuple[object, ...], list[float]]:
    """What must be equal in two rows that match, and the numbers, which need only be near."""
    filled = {column: value for column, value in enumerate(row) if value is not None}
    numbers = {column: it for column, it in filled.items() if isinstance(it, int | float) and not isinstance(it, bool)}
    return tuple((column, None if column in numbers else it) for column, it in filled.items()), [*numbers.values(), 0]


def same_rows(found: Iterable[Sequence[object]], wanted: Rows, tolerance: float = _EXACT) -> Verdict:
    """The same rows, as often each, in any order. Empty cells at the end of a row do not count."""
    left: dict[tuple[object, ...], list[tuple[list[float], int]]] = defaultdict(list)
    for index, (kind, numbers) in enumerate(map(_split, wanted)):
        insort(left[kind], (numbers, index))
    for row in found:
        kind, numbers = _split(row)
        alike = left[kind]
        # They are sorted, so only those whose first number is near have to be compared.
        first = bisect_left(alike, numbers[0], key=lambda other: other[0][0] + tolerance)
        near = range(first, bisect_right(alike, numbers[0], key=lambda other: other[0][0] - tolerance))
        matches = (n for n in near if all(_same(*it, tolerance) for it in zip(numbers, alike[n][0], strict=True)))
        if (match := next(matches, None)) is None:
            return Verdict(0, f"The row {_listed(row)} is wrong, or should not be there.")
        del alike[match]
    if missing := [index for alike in left.values() for _, index in alike]:
        return Verdict(
            0, f"Of {len(wanted)} rows, {len(missing)} are missing, such as {_listed(wanted[min(missing)])}."
        )
    return Verdict(1, f"All {len(wanted)} rows are as expected.")


def _with_results(data: bytes, titles: Sequence[str], results: Mapping[str, Any]) -> bytes:
    """Puts the results of formulas into a file that openpyxl wrote, since it stores none."""
    output, parts = io.BytesIO(), {f"xl/worksheets/sheet{n}.xml": title for n, title in enumerate(titles, 1)}
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(output, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name in parts:
                root = etree.fromstring(content)
                for cell in root.iterfind(".//{*}c"):
                    at, stored = f"{parts[name]}!{cell.get('r')}", cell.find("{*}v")
                    if at in results and stored is not None:
                        value = results[at]
                        if isinstance(value, date | time | timedelta):
                            value = to_excel(value)  # type: ignore[no-untyped-call]
                        cell.set("t", {str: "str", bool: "b"}.get(type(value), "n"))
                        stored.text = str(int(value) if isinstance(value, bool) else value)
                content = etree.tostring(root)
            target.writestr(name, content)
    return output.getvalue()


def _edited(
    data: bytes, cells: Mapping[str, Any], change: Callable[[Workbook], object] | None, *, results: bool
) -> bytes:
    old, book = read(data), openpyxl.load_workbook(io.BytesIO(data))
    if change:
        change(book)
    for at, value in cells.items():
        title, row, column = place(at)
        book[title].cell(row, column).value = value
    same = [at for at, cell in stored_cells(book) if at in old.formulas and cell.value == old.formulas[at]]
    kept = {at: old.values.get(at, "") for at in same if results}
    return _with_results(stored(book), book.sheetnames, kept)


class Spreadsheet:
    """An xlsx file that a task is to change or make. `start` is its content at the start, if it has any."""

    def __init__(self, path: str, start: bytes = b"") -> None:
        self.path, self.start, self.probe = path, start, file(path)

    def read(self, evidence: Evidence) -> Book:
        """The file as it was left."""
        return read(evidence[self.probe])

    def check(self, name: str, judge: Callable[[Book], Verdict]) -> Check:
        """A check of your own on the file."""
        return Check(name, [self.probe], lambda evidence: judge(self.read(evidence)))

    def cells(self, name: str, wanted: Mapping[str, object], tolerance: float = _EXACT) -> Check:
        """These cells show these values, by formula or not. None stands for an empty cell."""
        return self.check(name, lambda book: same_cells(book.values, wanted, tolerance))

    def rows(self, name: str, area: str, wanted: Rows, tolerance: float = _EXACT) -> Check:
        """The area holds these rows and no others, in any order. Empty rows do not count."""
        return self.check(name, lambda book: same_rows(book.rows(area).values(), wanted, tolerance))

    def follows(
        self,
        name: str,
        wanted: Mapping[str, object],
        inputs: Mapping[str, object],
        then: Mapping[str, object],
        tolerance: float = _EXACT,
    ) -> Check:
        """The cells show `wanted`, and would show `then` if other cells held `inputs`.

        IronCalc tries the inputs. Where it finds fault with formulas, LibreOffice in a box has the last word.
        """

        def by_ironcalc(book: Book) -> Verdict:
            return same_cells(book.recalculated(inputs), then, tolerance)

        def collect(desktop: Desktop) -> bytes:
            """The file's digest and the workbook with the inputs, or nothing if there is no need."""
            book = read(data := desktop.read_file(self.path))
            if not book.formulas or not same_cells(book.values, wanted, tolerance).score or by_ironcalc(book).score:
                return b""
            with parsing("spreadsheet"):
                changed = _edited(data, inputs, None, results=False)
            return digest(data).encode() + converted(desktop, self.path, changed, "xlsx")

        def judge(evidence: Evidence) -> Verdict:
            book, mark = self.read(evidence), digest(evidence[self.probe]).encode()
            if not (shown := same_cells(book.values, wanted, tolerance)).score:
                return shown
            if not (after := by_ironcalc(book)).score and evidence[second].startswith(mark):
                after = same_cells(read(evidence[second].removeprefix(mark)).values, then, tolerance)
            return holds(after.score, "The cells are right, and follow a change of their inputs", after.reason)

        second = Probe(f"recalculated:{self.path}:{name}", collect)
        return Check(name, [self.probe, second], judge)

    @property
    def readable(self) -> Check:
        """The check "readable", for a new file: nothing in it is hidden, and no amount is shown as a percentage."""

        def judge(book: Book) -> Verdict:
            unseen = sorted(hidden(book))
            return all_of(holds(not unseen, "No sheet, row or column is hidden", unseen), legible(book, book.values))

        def hide(book: Workbook) -> None:
            for sheet in book.worksheets:
                sheet.row_dimensions[sheet.max_row].hidden = True

        miss = NearMiss("a row is hidden", "readable", self.edited(change=hide))
        return replace(self.check("readable", judge), near_misses=[miss])

    def unchanged(self, *but: str, free: Collection[Aspect] = (), new_sheets: int = 0, scratch: bool = False) -> Check:
        """The check "rest unchanged": outside these areas, every value and formula is as it was, and none is new.

        The workbook looks as it did, except in the aspects that are `free`. A formula may have had its ranges shifted.
        The sheets keep their names, order, visibility and protection, and no more rows or columns are hidden. Up to
        `new_sheets` more sheets may hold something, besides those that `but` names. With `scratch`, rows and columns of
        those may be hidden.
        """
        start = Book(self.start, calculate=False)
        before = contents(start, start, but)

        def states(book: Book) -> list[tuple[str, str, str]]:
            return [
                (sheet.title, sheet.sheet_state, "protected" if sheet.protection.sheet else "unprotected")
                for sheet in book.workbook.worksheets
                if sheet.title in start.workbook.sheetnames
            ]

        def judge(book: Book) -> Verdict:
            if not (sheets := equal("The list of sheets", states(book), states(start))).score:
                return sheets
            now, old = contents(book, start, but), start.workbook.sheetnames
            new = [title for title in dict.fromkeys(place(at)[0] for at in now) if title not in old][:new_sheets]
            wanted = {at: None for at in now if place(at)[0] not in new} | before
            unseen = sorted(
                it
                for it in hidden(book) - hidden(start)
                if not (scratch and (it in new or it.rpartition("!")[0] in (*new, *but)))
            )
            return all_of(
                same_cells(now, wanted),
                holds(not unseen, "No sheet, row or column was hidden", unseen),
                same_looks(book, start, but, free),
                legible(book, (at for at in book.values if within(at, *but) and place(at)[0] not in but)),
            )

        def add_sheets(book: Workbook) -> None:
            for number in range(new_sheets + 1):
                book.create_sheet(f"Scratch {number}")["A1"] = "test"

        misses = [NearMiss("a surplus sheet", _REST, self.edited(change=add_sheets))]
        if texts := [at for at in before if isinstance(start.values.get(at), str)]:
            misses.append(NearMiss("an unrelated cell is overwritten", _REST, self.edited({texts[-1]: "x"})))
            if "styles" not in free:
                title, row, column = place(texts[-1])
                struck = self.edited(change=lambda it: setattr(it[title].cell(row, column), "font", Font(strike=True)))
                misses.append(NearMiss("an unrelated cell is struck out", _REST, struck))
        return Check(_REST, [self.probe], lambda evidence: judge(self.read(evidence)), misses)

    def edited(
        self,
        cells: Mapping[str, Any] | None = None,
        *,
        change: Callable[[Workbook], object] | None = None,
        results: bool = True,
    ) -> dict[Probe, Change]:
        """The changes of a near miss or an alternative: `change` works on the workbook, and then `cells` are set.

        Formulas that stay as they are keep their stored results, so that an edit touches nothing else. With
        `results=False` the file is as a script would save it, and all are calculated anew when it is read.
        """
        return {self.probe: lambda data: _edited(data, cells or {}, change, results=results)}
