"""Reading the charts of a workbook."""

from typing import Any

from deskgym.authoring.files import parsing
from deskgym.authoring.sheets import Book, within
from deskgym.core.errors import BadResult


def charts(book: Book) -> list[Any]:
    return [chart for sheet in book.workbook for chart in vars(sheet)["_charts"]] + [
        chart for sheet in book.workbook.chartsheets for chart in vars(sheet)["_charts"]
    ]


def chart(book: Book) -> Any:
    if not (found := charts(book)):
        raise BadResult("The workbook has no chart.")
    return found[0]


def source(book: Book, data: Any) -> list[Any]:
    """The values of the cells that a part of a series refers to, or the text that was typed in their place."""
    reference = getattr(data, "strRef", None) or getattr(data, "numRef", None) or getattr(data, "multiLvlStrRef", None)
    with parsing("spreadsheet"):
        area = str(reference.f if reference else "").replace("'", "").replace("$", "")
        if area.startswith('"'):
            return [area.strip('"')]
        return [value for at, value in book.values.items() if within(at, area)]


def words(title: Any) -> str:
    paragraphs = title.tx.rich.p if title and title.tx and title.tx.rich else []
    return " ".join("".join(run.t or "" for run in paragraph.r or []) for paragraph in paragraphs).strip()
