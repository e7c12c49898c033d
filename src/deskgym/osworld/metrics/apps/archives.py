"""Metrics on archives and e-books."""

import inspect
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading.archives import tar_members, unpack, zip_members
from deskgym.grading.pdfs import pypdf_text
from deskgym.grading.verdicts import equal
from deskgym.osworld.assets import Assets
from deskgym.osworld.evaluation import verdict
from deskgym.osworld.faults import CORRECTED, corrected_score
from deskgym.osworld.files import BadTask, File, Reference, load, plain_name, reading
from deskgym.osworld.metrics.apps.common import decode, diff_ratio, faultless
from deskgym.osworld.parts import METRICS, Extra, Object, Part, metric

_TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
_COMPARISONS = {"text": "text_file", "pdf": "pdfs", "docx": "docx_files", "ppt": "pptx_files", "image": "images"}
_COMPARISONS |= {"csv": "csv", "table": "table", "audio": "audios", "video": "videos"}
_ALL_OR_NOTHING = ("text", "ppt", "image")
"""On these types, one file that cannot be read ends OSWorld's whole comparison."""
_VARYING = {"toc.ncx": "navPoint", "content.opf": "dc:identifier"}


def _entries(file: File, folder: Path, inner: str) -> dict[str, str]:
    """Unpacks the archive, and gives the paths in its folder `inner`, which keep the archive's origin."""
    with reading(file, "archive") as data:
        if str(file).endswith(".zip"):
            members = {name: it for name, it in zip_members(data).items() if name[:1] != "/" and ".." not in name}
        elif str(file).endswith(_TARS):
            members = tar_members(data)
        else:
            raise BadResult("The file's name is not that of a zip or tar archive.")
        unpack(members, folder)
        if not (folder / inner).is_dir():
            raise BadResult(f"The archive has no folder {inner}.")
    origin = Reference if isinstance(file, Reference) else str
    return {path.name: (origin if path.is_file() else str)(path) for path in sorted((folder / inner).iterdir())}


def _comparison(file_type: str = "text", file_path: str = "", **options: Any) -> tuple[Part, str]:
    """The metric for each pair of files, and the folder that they are in."""
    if not isinstance(file_path, str):
        raise BadTask(f"The option file_path is {file_path!r:.80}, which is not text.")
    if str(file_type) not in _COMPARISONS:
        raise BadTask(f"The option file_type is {file_type!r}, not one of {', '.join(_COMPARISONS)}.")
    part = METRICS[f"compare_{_COMPARISONS[file_type]}"]
    try:
        inspect.signature(part.function).bind(None, None, **options)
    except TypeError as error:
        raise BadTask(f"The options do not suit {part.name}: {error}") from error
    if part.extra:
        part.extra.require(f"compare_archive with the file_type {file_type}")
    return part, plain_name(file_path) if Path(file_path).parts else ""


def _check_options(_: Assets, options: Object) -> None:
    _comparison(**options)


@metric("chrome", prepare=_check_options)
def compare_archive(
    result: File, expected: File, *, file_path: str = "", file_type: str = "text", **options: Any
) -> Verdict:
    part, inner = _comparison(file_type, file_path, **options)

    def compare(*pair: str) -> Verdict:
        if file_type in _ALL_OR_NOTHING and part.group:
            return part.function(*pair, **options)  # type: ignore[no-any-return]
        return verdict(part.function, pair, options)

    with TemporaryDirectory() as scratch:
        wanted = _entries(expected, Path(scratch, "expected"), inner)
        actual = _entries(result, Path(scratch, "result"), inner)
        if list(actual) != list(wanted):
            return equal("The list of files", list(actual), list(wanted))
        if not wanted:
            raise BadTask("The reference archive is empty.")
        pairs = {name: compare(actual[name], wanted[name]) for name in wanted}
    score, corrected = fmean(it.score for it in pairs.values()), fmean(map(corrected_score, pairs.values()))
    worst = min(pairs, key=lambda name: pairs[name].score)
    reason = f"Of {len(pairs)} files, {worst} scores lowest: {pairs[worst].reason}"
    return Verdict(score, reason, extra_scores={CORRECTED: corrected} if corrected != score else {})


def _contents(data: bytes) -> dict[str, bytes | str]:
    """A PDF file stands for its text."""
    return {name: pypdf_text(it) if name.lower().endswith(".pdf") else it for name, it in zip_members(data).items()}


@metric("vscode", extra=Extra("pdf", "pypdf"))
def compare_zip_files(result: File, expected: File, **_: Any) -> Verdict:
    listed, found = (sorted(load(file, zip_members, "zip archive")) for file in (expected, result))
    if found != listed:  # First, since each PDF file takes a process to read.
        return equal("The list of files", found, listed)
    wanted, actual = load(expected, _contents, "zip archive"), load(result, _contents, "zip archive")

    def alike(one: bytes | str, other: bytes | str) -> bool:
        return one == other or (isinstance(one, str) and isinstance(other, str) and diff_ratio(one, other) >= 0.95)

    return faultless("The archive", [f"has another {name}" for name in wanted if not alike(actual[name], wanted[name])])


def _book(data: bytes) -> list[list[str]]:
    """The lines of each member that counts."""
    from lxml import html

    parts = []
    for name, content in sorted(zip_members(data).items()):
        if name in _VARYING:
            parts.append([line for line in decode(content).splitlines() if _VARYING[name] not in line])
        elif name.endswith(".html"):
            if "/" in name:
                raise BadResult(f"OSWorld cannot read a chapter in a folder: {name!r:.200}.")
            tree = html.fromstring(decode(content).replace("\n", "").encode())
            parts.append(html.tostring(tree, pretty_print=True, encoding="unicode").splitlines())
    return parts


@metric("others")
def compare_epub(result: File, expected: File) -> Verdict:
    wanted, actual = load(expected, _book, "e-book"), load(result, _book, "e-book")
    score = sum(map(diff_ratio, actual, wanted)) / len(actual) if actual else 0
    return Verdict(score, f"The book's {len(actual)} parts are {score:.1%} like the reference's {len(wanted)}.")
