"""Metrics on PDF files. Other readers extract other text, and so would give other scores than OSWorld's."""

import io
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image, UnidentifiedImageError

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading.readers import MAX_PIXELS
from deskgym.grading.verdicts import equal
from deskgym.osworld.faults import both
from deskgym.osworld.files import BadTask, File, reading
from deskgym.osworld.metrics.apps.common import (
    faultless,
    fuzzy_ratio,
    lacking,
    present,
    strict_json,
)
from deskgym.osworld.parts import Extra, metric

MAX_PAGES = 5_000
_MUPDF = threading.Lock()  # It is not safe to use from several threads.


def _open(data: bytes) -> Any:
    import pymupdf

    document = pymupdf.open(stream=data, filetype="pdf")  # type: ignore[no-untyped-call]
    if len(document) > MAX_PAGES:
        raise BadResult(f"The file has more than {MAX_PAGES} pages.")
    return document


def _text(file: File) -> str:
    if file is None:
        return ""
    with _MUPDF, reading(file, "PDF file") as data, _open(data) as document:
        return "".join(page.get_text() for page in document).strip()


@metric("chrome", extra=Extra("pdf", "pymupdf"))
def compare_pdfs(result: Any, expected: Any) -> Verdict:
    results, references = (present(result), expected) if isinstance(expected, list) else ([result], [expected])
    if not references:
        raise BadTask("The list of references is empty.")
    total, reasons = 0.0, []
    for file, reference in zip(results, references, strict=False):
        try:
            wanted = _text(reference)
            total += (score := fuzzy_ratio(_text(file), wanted))
            names = [Path(it).name if it else "a missing file" for it in (file, reference)]
            reasons.append(f"The text of {names[0]} is {score:.1%} like that of {names[1]}.")
        except BadResult as bad:
            reasons.append(str(bad))
    return Verdict(total / len(references), " ".join(reasons) or "There are no files.")


def _hashes(file: File) -> list[Any]:
    from deskgym.grading.pictures import phash

    hashes = []
    with _MUPDF, reading(file, "PDF file") as data, _open(data) as document:
        for number, _mask, width, height, *_ in (it for page in document for it in page.get_images(full=True)):
            if width * height > MAX_PIXELS:
                raise BadResult(f"A picture has more than {MAX_PIXELS} pixels.")
            stored = io.BytesIO(document.extract_image(number)["image"])
            with suppress(UnidentifiedImageError):  # OSWorld leaves these out.
                hashes.append(phash(Image.open(stored, formats=["PNG", "JPEG", "JPEG2000", "TIFF", "BMP", "GIF"])))
    return hashes


@metric("chrome", extra=Extra("pdf", "pymupdf"))
def compare_pdf_images(result: File, expected: File, **_: Any) -> Verdict:
    """OSWorld copies both files into one folder, so with equal names it compares a file with itself."""
    wanted, actual = _hashes(expected), _hashes(result)

    def judge(corrected: bool) -> Verdict:
        if not corrected and Path(str(result)).name == Path(str(expected)).name:
            return Verdict(1, "The files have the same name.")
        if len(actual) != len(wanted) or not wanted:
            return equal("The number of pictures", len(actual), len(wanted))
        alike = sum(int((one != other).sum() <= 5) for one, other in zip(actual, wanted, strict=True))
        return Verdict(alike / len(wanted), f"{alike} of {len(wanted)} pictures are like the reference's.")

    return both(judge)


@metric("general", extra=Extra("pdf", "pdfplumber"))
def is_gold_text_included_in_pdf(result: File, expected: File) -> Verdict:
    import pdfplumber

    wanted = strict_json(expected).values()
    with reading(result, "PDF file") as data, pdfplumber.open(io.BytesIO(data)) as document:
        content = "".join(page.extract_text() for page in document.pages[:MAX_PAGES])
    return faultless("The text", lacking(wanted, content))
