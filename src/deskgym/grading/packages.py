"""Limits for office files, which are archives of XML parts.

A small part can claim much: a merged range is made cell by cell, and one part can be referred to any number of
times. So each part is surveyed as a stream, before a library builds anything from it.
"""

import io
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
MAX_ELEMENTS = 6_000_000
MAX_CELLS = 2_000_000
MAX_ROWS, MAX_COLUMNS = 1 << 20, 1 << 14


def _check_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise BadResult(f"The file unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB.")


def _check_elements(count: int) -> None:
    if count > MAX_ELEMENTS:
        raise BadResult(f"The file has more than {MAX_ELEMENTS} XML elements.")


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
        self.elements = self._depth = 0
        self._entities = False

    def read(self, data: bytes) -> None:
        parser = expat.ParserCreate(namespace_separator=" ")
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler, parser.CharacterDataHandler = self._declare, self.text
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
        self._entities = True

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(" ")[2]
        # Drawing programs declare entities in pictures, where expat limits their growth and nothing else reads them.
        if self._entities and not self._depth and name != "svg":
            raise BadResult("The file declares XML entities.")
        self.elements += 1
        self._depth += 1
        _check_elements(self.elements)
        if self._depth > MAX_DEPTH:
            raise BadResult(f"The file is nested more than {MAX_DEPTH} deep.")
        self.element(name, attributes)

    def _end(self, _: str) -> None:
        self._depth -= 1

    def element(self, name: str, attributes: dict[str, str]) -> None:
        """Called at each opening tag."""

    def text(self, piece: str) -> None:
        """Called for each piece of text."""


class Package(zipfile.ZipFile):
    """An archive within the limits. Its parts count again each time that they are opened."""

    def __init__(self, data: bytes, survey: type[Survey] = Survey) -> None:
        super().__init__(io.BytesIO(data))
        self.surveys: dict[str, Any] = {}
        self._bytes = self._elements = 0
        if len(self.infolist()) > MAX_PARTS:
            raise BadResult(f"The file has more than {MAX_PARTS} parts.")
        _check_size(sum(member.file_size for member in self.infolist()))
        elements = 0
        for member in self.infolist():
            found = self.surveys[member.filename] = survey()
            found.read(self._unpack(member))
            _check_elements(elements := elements + found.elements)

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
        self.charge(member)
        return super().open(member, *arguments, **options)

    def charge(self, member: zipfile.ZipInfo) -> None:
        self._bytes += member.file_size
        self._elements += self.surveys[member.filename].elements
        # Half, since readers do open a part twice.
        _check_size(self._bytes // 2)
        _check_elements(self._elements // 2)
