"""Metrics on PDF files."""

from pathlib import Path
from typing import Any

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading import pdfs
from deskgym.grading.verdicts import equal
from deskgym.osworld.faults import both
from deskgym.osworld.files import BadTask, File, load
from deskgym.osworld.metrics.apps.common import faultless, fuzzy_ratio, json_object, lacking, present
from deskgym.osworld.metrics.pictures.measures import phash
from deskgym.osworld.parts import Extra, metric

_KIND = "PDF file"


def _text(file: File) -> str:
    """A missing file counts as one without text."""
    return "" if file is None else load(file, pdfs.mupdf_text, _KIND).strip()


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
    return load(file, lambda data: pdfs.pictures(data, phash), _KIND)


@metric("chrome", extra=Extra("pdf", "pymupdf"))
def compare_pdf_images(result: File, expected: File, **_: Any) -> Verdict:
    """OSWorld copies both files into one folder, so with equal names it compares a file with itself."""
    wanted = _hashes(expected)

    def judge(corrected: bool) -> Verdict:
        if not corrected:
            return Verdict(1, "The files have the same name.")
        if len(actual := _hashes(result)) != len(wanted) or not wanted:
            return equal("The number of pictures", len(actual), len(wanted))
        alike = sum(int((one != other).sum() <= 5) for one, other in zip(actual, wanted, strict=True))
        return Verdict(alike / len(wanted), f"{alike} of {len(wanted)} pictures are like the reference's.")

    same_name = result and Path(result).is_file() and Path(result).name == Path(str(expected)).name
    return both(judge) if same_name else judge(True)


@metric("general", extra=Extra("pdf", "pdfplumber"))
def is_gold_text_included_in_pdf(result: File, expected: File) -> Verdict:
    wanted = json_object(expected).values()
    return faultless("The text", lacking(wanted, load(result, pdfs.pdfplumber_text, _KIND)))
