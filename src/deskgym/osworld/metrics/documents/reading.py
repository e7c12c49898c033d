"""What the metrics see of docx and ODT files."""

import zipfile
from collections.abc import Callable, Iterator
from typing import TypeVar

from docx.document import Document
from docx.oxml.table import CT_Tbl
from docx.text.paragraph import Paragraph
from docx.text.run import Run
from lxml import etree

from deskgym.core.errors import BadResult
from deskgym.grading import readers
from deskgym.grading.packages import MAX_CELLS
from deskgym.osworld.files import File, load
from deskgym.osworld.metrics.pairs import load_pair

T = TypeVar("T")
KIND = "text document"
_ODF = {name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in ("office", "style", "text")}
_ODF["fo"] = "urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"


def read(file: File, view: Callable[[Document], T]) -> T:
    return load(file, lambda data: view(readers.document(data)), KIND)


def read_pair(result: File, expected: File, view: Callable[[Document], T]) -> tuple[T, T]:
    return load_pair(result, expected, lambda data: view(readers.document(data)), KIND)


def texts(document: Document) -> list[str]:
    """Of the paragraphs directly in the body."""
    return [paragraph.text for paragraph in document.paragraphs]


def lines(document: Document) -> list[str]:
    return [line for text in texts(document) if (line := text.strip())]


def runs(document: Document) -> list[Run]:
    return [run for paragraph in document.paragraphs for run in paragraph.runs]


def table_runs(document: Document) -> list[Run]:
    """Without those of nested tables, and of cells that continue the one above."""
    cells = "w:body/w:tbl/w:tr/w:tc[not(w:tcPr/w:vMerge[not(@w:val = 'restart')])]"
    return [run for found in document.element.xpath(f"{cells}/w:p") for run in Paragraph(found, document).runs]


def _grid(table: CT_Tbl) -> list[list[str]]:
    """Cells fill the grid one after another, so a short row takes cells from the next."""
    width, cells = table.col_count, list[str]()
    for cell in table.xpath("w:tr/w:tc"):
        text = "\n".join(paragraph.text for paragraph in cell.p_lst).strip()
        for _ in range(cell.grid_span):
            cells.append(cells[-width] if cell.vMerge == "continue" else text)
    if len(cells) < width * len(table.tr_lst):
        raise BadResult("A table has fewer cells than its rows and columns need.")
    return [cells[row * width : (row + 1) * width] for row in range(len(table.tr_lst))]


def tables(document: Document) -> list[list[list[str]]]:
    """The trimmed texts by table, row and column. A merged cell repeats its text."""
    found = document.element.xpath("w:body/w:tbl")
    if sum(max(1, cell.grid_span) for table in found for cell in table.iter_tcs()) > MAX_CELLS:
        raise BadResult(f"The tables have more than {MAX_CELLS} cells.")
    return [_grid(table) for table in found]


def _odt_parts(data: bytes) -> list[etree._Element]:
    """The body, then the headers and footers."""
    with zipfile.ZipFile(readers.package(data)) as archive:
        names = ["content.xml", *({"styles.xml"} & set(archive.namelist()))]
        return [readers.xml(archive.read(name)) for name in names]


def odt_texts(data: bytes) -> list[str]:
    """Of all paragraphs but headings, without nested spans, links, tabs, breaks and repeated spaces."""
    paragraphs = (found for part in _odt_parts(data) for found in part.iterfind(".//text:p", _ODF))
    return ["".join(found.xpath("text() | text:span/text()", namespaces=_ODF)) for found in paragraphs]


def _yellow_spans(part: etree._Element) -> Iterator[str]:
    styles = "office:automatic-styles/*[*/@fo:background-color = '#ffff00']/@style:name"
    yellow = set(part.xpath(styles, namespaces=_ODF))
    for span in part.iterfind(".//text:span", _ODF):
        if span.get(f"{{{_ODF['text']}}}style-name") in yellow:
            yield "".join(span.itertext())


def odt_highlights(data: bytes) -> list[str]:
    """The texts of the spans whose own style has a yellow background."""
    return [text for part in _odt_parts(data) for text in _yellow_spans(part)]
