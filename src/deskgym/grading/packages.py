"""Limits for office files, which are archives of XML parts.

A small part can claim much: a merged range is made cell by cell, and one part can be referred to any number of
times. So each part is surveyed as a stream, before a library builds anything from it.
"""

import io
import re
import zipfile
from copy import copy
from types import SimpleNamespace
from typing import IO, Any
from xml.parsers import expat

from lxml import etree
from openpyxl.utils.cell import range_boundaries

from deskgym.core.errors import BadResult

MAX_UNPACKED_BYTES = 128 << 20
MAX_PARTS = 10_000
MAX_DEPTH = 200
MAX_ELEMENTS = 2_000_000
"""With attributes and comments, in what a library builds a tree from."""
MAX_STREAMED_ELEMENTS = 10_000_000
"""In a whole workbook, whose cells are read as a stream."""
MAX_NAMESPACE = 300
MAX_CELLS = 2_000_000
MAX_ROWS, MAX_COLUMNS = 1 << 20, 1 << 14
_XML = re.compile(rb"[\s\0\xbb\xbf\xef\xfe\xff]*<")  # In any Unicode encoding.


def _check_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise BadResult(f"The file unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB.")


def elements_in(data: bytes) -> int:
    """An upper bound on a part's elements, attributes and comments, which needs no parser."""
    return data.count(b"<") - data.count(b"</") + data.count(b"=") if _XML.match(data) else 0


def check_elements(count: int, *, streamed: bool = False) -> None:
    if count > (most := MAX_STREAMED_ELEMENTS if streamed else MAX_ELEMENTS):
        raise BadResult(f"The file has more than {most} XML elements and attributes.")


def check_directory(archive: bytes) -> None:
    """Before zipfile reads a directory of millions of entries. Those of archives inside it are counted too."""
    if archive.count(b"PK\1\2") > 10 * MAX_PARTS:
        raise BadResult(f"The file has more than {MAX_PARTS} parts.")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise BadResult(f"The spreadsheet has more than {MAX_CELLS} cells.")


def bounds(reference: str) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of a range, whole rows and columns included."""
    left, top, right, bottom = range_boundaries(reference)
    return left or 1, top or 1, right or MAX_COLUMNS, bottom or MAX_ROWS


class Survey:
    """What one part holds."""

    def __init__(self) -> None:
        self._depth = 0

    def read(self, data: bytes) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = parser.AttlistDeclHandler = self._declare
        parser.CharacterDataHandler = self.text
        try:
            parser.Parse(data, True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            # A part that is not XML is harmless, unless the libraries' other parser does read it.
            no_tree: Any = SimpleNamespace(close=lambda: None)
            try:
                etree.fromstring(data, etree.XMLParser(resolve_entities=False, target=no_tree))
            except etree.XMLSyntaxError:
                return
            raise BadResult(f"The file has a part whose XML cannot be checked: {error}") from error

    def _declare(self, *_: object) -> None:
        raise BadResult("The file declares XML entities or default attributes.")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise BadResult(f"The file is nested more than {MAX_DEPTH} deep.")
        for key, value in attributes.items():
            if len(value) > MAX_NAMESPACE and key.startswith("xmlns"):  # Libraries copy it into every name.
                raise BadResult(f"The file has an XML namespace of more than {MAX_NAMESPACE} characters.")
        self.element(name.rpartition(":")[2], attributes)

    def _end(self, _: str) -> None:
        self._depth -= 1

    def element(self, name: str, attributes: dict[str, str]) -> None:
        """Called at each opening tag."""

    def text(self, piece: str) -> None:
        """Called for each piece of text."""


class Package(zipfile.ZipFile):
    """An archive within the limits. Its parts count again each time that they are opened."""

    def __init__(self, data: bytes, survey: type[Survey] = Survey, *, streamed: bool = False) -> None:
        self.fp = None  # Its finaliser looks at that.
        check_directory(data)
        super().__init__(io.BytesIO(data))
        self.surveys: dict[str, Any] = {}
        self._survey, self._streamed, self._counts = survey, streamed, dict[str, int]()
        self._held = self._bytes = self._elements = 0
        if len(self.infolist()) > MAX_PARTS:
            raise BadResult(f"The file has more than {MAX_PARTS} parts.")
        _check_size(sum(member.file_size for member in self.infolist()))
        for member in self.infolist():
            # Drawing programs declare entities in pictures, which is harmless unless a reader opens one.
            self._look_at(member, surveyed=not member.filename.endswith(".svg"))

    def _look_at(self, member: zipfile.ZipInfo, *, surveyed: bool) -> None:
        content = self._unpack(member)
        self._counts[member.filename] = elements_in(content)
        self._held += self._counts[member.filename]
        check_elements(self._held, streamed=self._streamed)
        if surveyed:
            self.surveys[member.filename] = self._survey()
            self.surveys[member.filename].read(content)

    def _unpack(self, member: zipfile.ZipInfo) -> bytes:
        """Asked for a whole member, zipfile inflates all of it and only then cuts it to the size that it states."""
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadResult("The file is compressed in a way that office files are not.")
        longer = copy(member)
        longer.file_size += 1
        with super().open(longer) as part:
            content = part.read(longer.file_size)
        if len(content) != member.file_size:
            raise BadResult(f"The part {member.filename!r:.80} is not of the size that it states.")
        return content

    def open(self, name: Any, *arguments: Any, **options: Any) -> IO[bytes]:
        member = name if isinstance(name, zipfile.ZipInfo) else self.getinfo(name)
        if member.filename not in self.surveys:
            self._look_at(member, surveyed=True)
        self.charge(member)
        return super().open(member, *arguments, **options)

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        """What is read whole becomes a tree."""
        check_elements(elements_in(content := super().read(name, pwd)))
        return content

    def charge(self, member: zipfile.ZipInfo) -> None:
        self._bytes += member.file_size
        self._elements += self._counts[member.filename]
        # Half, since readers do open a part twice.
        _check_size(self._bytes // 2)
        check_elements(self._elements // 2, streamed=self._streamed)
