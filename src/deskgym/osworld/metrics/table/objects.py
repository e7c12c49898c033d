"""What the rules of `compare_table` see of a sheet's charts, pivot tables, filter and layout."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

from openpyxl.utils.cell import coordinate_to_tuple

from deskgym.core.errors import BadResult
from deskgym.osworld.files import BadTask
from deskgym.osworld.metrics.table.book import Sheet

Facts = dict[Any, Any]
X14 = "{http://schemas.microsoft.com/office/spreadsheetml/2009/9/main}"
XM = "{http://schemas.microsoft.com/office/excel/2006/main}"


def _follow(thing: Any, *steps: str) -> Any:
    """None if the way ends early."""
    for step in steps:
        thing = getattr(thing, step, None)
        if isinstance(thing, list | tuple):
            thing = thing[0] if thing else None
    return thing


def _title(owner: Any) -> Any:
    return _follow(owner, "title", "tx", "rich", "p", "r", "t")


def _source(data: Any) -> str:
    return _follow(_follow(data, "numRef") or _follow(data, "strRef"), "f") or ""


def _direction(chart: Any) -> Any:
    if not hasattr(chart, "barDir"):
        raise BadResult(f"A chart is a {chart.tagname}, which has no direction.")
    return chart.barDir


CHART: dict[str, Callable[[Any], Any]] = {
    "type": lambda chart: chart.tagname,
    "title": _title,
    "direction": _direction,
    "xtitle": lambda chart: _title(_follow(chart, "x_axis")),
    "ytitle": lambda chart: _title(_follow(chart, "y_axis")),
    "ztitle": lambda chart: _title(_follow(chart, "z_axis")),
    "legend": lambda chart: _follow(chart, "legend", "position"),
    "anchor": lambda chart: (chart.anchor.editAs, chart.anchor._from.col, chart.anchor.to.row, chart.anchor.to.col),
    "width": lambda chart: chart.width,
    "height": lambda chart: chart.height,
}
PIVOT_ATTRIBUTES = {
    "name": "name",
    "show_total": "visualTotals",
    "show_empty_row": "showEmptyRow",
    "show_empty_col": "showEmptyCol",
    "show_headers": "showHeaders",
}


def charts(sheet: Sheet, names: Sequence[str]) -> Facts:
    found = {}
    for chart in sheet.loaded._charts if sheet.loaded else []:
        data = ";".join(f"{_source(series.val)},{_source(series.cat)}" for series in chart.series)
        found[f"the chart of {data}"] = {name: CHART[name](chart) for name in names if name in CHART}
    return found


def _leading_empty(lists: Sequence[object]) -> int:
    return len(list(takewhile(lambda items: not items, lists)))


def _pivot(pivot: Any, names: Sequence[str]) -> tuple[str, Facts]:
    """Unused fields at either end of the source are left out, and the others are numbered from the first used one."""
    items = [[(it.h, it.x) for it in field.items if it.x is not None] for field in pivot.pivotFields]
    left = _leading_empty(items)
    right = _leading_empty(items[left:][::-1])
    source = pivot.cache.cacheSource
    (top, first), (bottom, last) = map(coordinate_to_tuple, source.worksheetSource.ref.split(":"))
    area = f"{source.worksheetSource.sheet}!R{top}C{first + left}:R{bottom}C{last - right}"
    selection = [field if "ordered" in names else set(field) for field in items[left : len(items) - right]]
    facts = {name: getattr(pivot, attribute) for name, attribute in PIVOT_ATTRIBUTES.items()} | {
        "row_fields": [field.x - left for field in pivot.rowFields],
        "col_fields": [field.x - left for field in pivot.colFields],
        "data_fields": [
            (field.fld - left, field.subtotal, field.showDataAs, *([field.name] * ("data_fields_name" in names)))
            for field in pivot.dataFields
        ],
        "selection": selection,
        "filter": ({field.fld for field in pivot.pageFields}, selection),
        "location": dict(pivot.location),
    }
    return f"the pivot table of {source.type} {area}", {name: facts[name] for name in names if name in facts}


def pivots(sheet: Sheet, names: Sequence[str]) -> Facts:
    return dict(_pivot(pivot, names) for pivot in (sheet.loaded._pivots if sheet.loaded else []))


def attribute(thing: object, name: str) -> Any:
    if not hasattr(thing, name):
        raise BadTask(f"A {type(thing).__name__} has no property {name!r}.")
    return getattr(thing, name)


def rows(sheet: Sheet, names: Sequence[str]) -> Facts:
    found = sheet.loaded.row_dimensions if sheet.loaded else {}
    return {f"row {key}": {name: attribute(row, name) for name in names} for key, row in found.items()}


def columns(sheet: Sheet, names: Sequence[str]) -> Facts:
    found = sheet.loaded.column_dimensions if sheet.loaded else {}
    return {f"column {key}": {name: attribute(column, name) for name in names} for key, column in found.items()}


def _values(thing: object, names: str) -> tuple[Any, ...]:
    return tuple(getattr(thing, name) for name in names.split())


def _criteria(column: Any) -> tuple[Any, ...]:
    listed, custom = column.filters, column.customFilters
    return (
        *_values(column, "colId hiddenButton showButton"),
        listed and (listed.blank, set(listed.filter)),
        custom and (custom._and, {(it.operator, it.val) for it in custom.customFilter}),
    )


def auto_filter(sheet: Sheet, _: Sequence[str]) -> Facts:
    if sheet.loaded is None:
        return {}
    found = sheet.loaded.auto_filter
    order = found.sortState and (
        *_values(found.sortState, "columnSort caseSensitive sortMethod ref"),
        [_values(it, "descending sortBy ref customList dxfId iconSet iconId") for it in found.sortState.sortCondition],
    )
    criteria = [_criteria(column) for column in sorted(found.filterColumn, key=lambda column: column.colId)]
    return {"the range": found.ref, "the criteria": criteria, "the order": order}


def sparklines(sheet: Sheet, _: Sequence[str]) -> Facts:
    if (part := sheet.book.part(sheet.name)) is None:
        raise BadResult(f"There is no part for the {sheet.label}.")
    found = {it.findtext(f"{XM}sqref"): it.findtext(f"{XM}f") for it in part.iter(f"{X14}sparkline")}
    if None in found or None in found.values():
        raise BadResult("A sparkline lacks its cell or its data.")
    return found
