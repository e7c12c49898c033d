"""Checkpoints that the workflows share. Each brings a near miss that loses it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date

from openpyxl.workbook import Workbook

from deskgym import Check, Checkpoint, Evidence, NearMiss, Verdict
from deskgym.authoring.calendar import Appointment, Calendar
from deskgym.authoring.compare import equal, holds
from deskgym.authoring.documents import plain
from deskgym.authoring.files import file
from deskgym.authoring.prose import pattern
from deskgym.authoring.sheets import CENT, Book, Spreadsheet, same_rows
from deskgym.core.grade import Change, Probe

Changes = dict[Probe, Change]
After = str | Sequence[str]
TODAY = "Today is Wednesday, 30 April 2025."


def point(
    check: Check,
    misses: Mapping[str, Changes] | None = None,
    *,
    after: After = (),
    weight: float = 1,
    gate: bool = False,
) -> Checkpoint:
    own = [NearMiss(f"{check.name}: {title}", check.name, changes) for title, changes in (misses or {}).items()]
    return Checkpoint.of(replace(check, near_misses=[*check.near_misses, *own]), weight=weight, after=after, gate=gate)


def guard(name: str, probe: Probe, judge: Callable[[Evidence], Verdict], misses: Mapping[str, Changes]) -> Check:
    """A check that holds at the start, and earns nothing."""
    return Check(name, [probe], judge, [NearMiss(title, name, changes) for title, changes in misses.items()])


def stored(name: str, path: str, data: bytes, other: bytes) -> Checkpoint:
    """The file has this content. `other` is what might be there by mistake."""
    probe = file(path)
    check = Check(name, [probe], lambda evidence: holds(evidence[probe] == data, f"{path} has the right content"))
    return point(check, {"absent": {probe: None}, "another file": {probe: other}})


def folded(value: object) -> object:
    """A cell as it is compared: capitals, spaces and a closing full stop do not count, and a date may be text."""
    return plain(str(value)).casefold().removesuffix(".") if isinstance(value, str | date) else value


class Table:
    """The rows of a sheet from the row `first` on, in any order. Each is known by its value in the column `key`.

    Keys that are `phrases` may be worded in other ways, and have more words around them.
    """

    def __init__(self, sheet: Spreadsheet, title: str, first: int, key: int = 0, phrases: Sequence[str] = ()) -> None:
        self.sheet, self._title, self._key, self._phrases = sheet, title, key, phrases
        self.area = f"{title}!A{first}:Z999"

    def rows(self, book: Book) -> list[list[object]]:
        rows = [[*map(folded, row), *[None] * 26] for row in book.rows(self.area).values()]
        for row in rows:
            if len(meant := [it for it in self._phrases if pattern(it).search(str(row[self._key]))]) == 1:
                row[self._key] = folded(meant[0])
        return rows

    def altered(self, key: object, column: int, value: object) -> Changes:
        def change(book: Workbook) -> None:
            (row,) = (row for row in book[self._title].iter_rows() if folded(row[self._key].value) == folded(key))
            row[column].value = value  # type: ignore[assignment]

        return self.sheet.edited(change=change)

    def has(self, name: str, values: Sequence[object]) -> Check:
        """Just one row has this key, and it has these values. None stands for any, and a pattern for a text with it."""

        def seen(cell: object, value: object) -> object:
            return value if value is None or (isinstance(value, re.Pattern) and value.search(str(cell))) else cell

        def judge(book: Book) -> Verdict:
            rows = [row for row in self.rows(book) if row[self._key] == folded(values[self._key])]
            found = [list(map(seen, row, values)) for row in rows]
            return same_rows(found, [list(map(folded, values))], CENT)

        return self.sheet.check(name, judge)

    def row(self, name: str, values: Sequence[object], column: int, wrong: object, after: After = ()) -> Checkpoint:
        """As `has`. Its near miss has the `wrong` value in that column."""
        miss = self.altered(values[self._key], column, wrong)
        return point(self.has(name, values), {f"{wrong} in its place": miss}, after=after)

    def only(self, keys: Sequence[object], surplus: Sequence[object]) -> Check:
        def judge(evidence: Evidence) -> Verdict:
            found = [row[self._key] for row in self.rows(self.sheet.read(evidence))]
            return equal("The list of surplus rows", [it for it in found if it not in map(folded, keys)], [])

        added = self.sheet.edited(change=lambda book: book[self._title].append(list(surplus)))
        return guard("no other rows", self.sheet.probe, judge, {f"a row for {surplus[self._key]}": added})


def meeting(calendar: Calendar, name: str, wanted: Appointment, *, gate: bool = False) -> list[Checkpoint]:
    """It is booked, and if it has a place, then there."""
    booked = point(calendar.booked(f"{name} booked", wanted), gate=gate)
    there = calendar.check(
        f"{name} located",
        wanted.title,
        lambda it: holds(folded(wanted.place) == folded(it.place), f"It is in {wanted.place}", it.place),
    )
    elsewhere = {"in another room": calendar.altered(wanted.title, place="Canteen")}
    return [booked, point(there, elsewhere, after=booked.name)] if wanted.place else [booked]
