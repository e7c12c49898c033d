"""Parts of documents: a slide's media, a sheet's last row, a table's column."""

import csv
import io
import posixpath
import zipfile
from pathlib import Path
from typing import Literal

from lxml import etree

from deskgym.core.errors import BadResult
from deskgym.grading import readers
from deskgym.osworld.context import Context
from deskgym.osworld.files import MAX_NAME_BYTES, BadTask, limited, plain_name, reading
from deskgym.osworld.getters.files import base_name, copy
from deskgym.osworld.parts import getter

_EMBED = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}embed"


def _fetch(context: Context, path: str) -> str:
    if (saved := copy(context, path, base_name(path))) is None:
        raise BadResult(f"There is no file {path}.")
    return saved


def _part(archive: zipfile.ZipFile, name: str) -> etree._Element:
    """A missing part is read as an empty one."""
    data = archive.read(name) if name in archive.namelist() else b"<none/>"
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))


def _target(archive: zipfile.ZipFile, slide: str, kind: str) -> str | None:
    links = _part(archive, f"ppt/slides/_rels/{slide}.rels").iterfind("{*}Relationship")
    found = [link for link in links if kind in link.get("Type", "")]
    if kind == "image":
        blips = _part(archive, f"ppt/slides/{slide}").iterfind(".//{*}bgPr//{*}blip")
        wanted = next((blip.get(_EMBED) for blip in blips if _EMBED in blip.attrib), None)
        found = [link for link in found if wanted and link.get("Id") == wanted]
    return found[0].attrib["Target"] if found else None


def _media(context: Context, path: str, index: int | str, dest: str, kind: str) -> str | None:
    try:
        slide = f"slide{int(index) + 1}.xml"
    except ValueError as error:
        raise BadTask(f"slide_index {index!r} is not a number.") from error
    with reading(_fetch(context, path), "presentation") as data, zipfile.ZipFile(readers.package(data)) as archive:
        if (target := _target(archive, slide, kind)) is None:
            return None
        name = posixpath.normpath(f"ppt/slides/{target}")
        media = archive.read(name) if target.startswith("..") and name in archive.namelist() else None
    if target.startswith("file://"):
        return copy(context, target.removeprefix("file://"), dest)
    # The agent chose the name. Within ppt/ it cannot take the place of another file of the episode.
    if not target.startswith("..") or not name.startswith("ppt/") or len(name.encode()) > MAX_NAME_BYTES:
        raise BadResult(f"The slide's {kind} is at {target!r:.100}, which is neither embedded nor a local file.")
    return context.save(name, media)


@getter("impress")
def audio_in_slide(
    context: Context, *, ppt_file_path: str, slide_index: int | str, dest: str, **_: object
) -> str | None:
    return _media(context, ppt_file_path, slide_index, dest, "audio")


@getter("impress")
def background_image_in_slide(
    context: Context, *, ppt_file_path: str, slide_index: int | str, dest: str, **_: object
) -> str | None:
    return _media(context, ppt_file_path, slide_index, dest, "image")


@getter("file")
def content_from_vm_file(
    context: Context, *, path: str, file_type: Literal["xlsx"], file_content: str, **_: object
) -> list[str] | None:
    """The last row, as pandas renders its values."""
    import pandas

    if file_type != "xlsx":
        raise BadTask(f"content_from_vm_file cannot read the file_type {file_type!r}.")
    file = _fetch(context, path)
    if file_content != "last_row":
        return None
    with reading(file, "spreadsheet") as data:
        readers.sheets(data)  # For its limits, which pandas lacks.
        table = pandas.read_excel(io.BytesIO(data), engine="openpyxl")
        if table.empty:
            raise BadResult(f"{base_name(path)} has no row under its header.")
        return list(table.iloc[-1].astype(str))


@getter("calc")
def conference_city_in_order(context: Context, *, csv_path: str, **_: object) -> list[str]:
    """The third column of a file that a step or getter has put in the episode's folder."""
    path = Path(csv_path)
    name = str(path.relative_to(context.folder)) if path.is_relative_to(context.folder) else csv_path
    with reading(context.folder / plain_name(name), "table of three columns") as data:
        return [row[2] for row in list(csv.reader(io.StringIO(readers.text(limited(data)))))[1:]]
