"""Readers for PDF files from a desktop. Only pdfium's need no `pdf` extra.

Each library extracts other text from the same file, so there is a reader for each one that scores depend on.
"""

import io
from collections.abc import Callable, Iterator, Sized
from contextlib import closing, contextmanager, suppress
from itertools import islice
from typing import Any, TypeVar

from PIL import Image, UnidentifiedImageError

from deskgym.core.errors import BadResult
from deskgym.grading.confinement import confined
from deskgym.grading.parsing import MAX_PIXELS

T = TypeVar("T")
MAX_PAGES = 5_000
MAX_PIXELS_IN_ALL = 16 * MAX_PIXELS
MAX_CHARACTERS = 5_000_000
_PICTURE_FORMATS = ["PNG", "JPEG", "JPEG2000", "TIFF", "BMP", "GIF", "PPM"]


def _check(pages: Sized) -> None:
    if len(pages) > MAX_PAGES:
        raise BadResult(f"The file has more than {MAX_PAGES} pages.")


@confined("PDF")
def page_count(data: bytes) -> int:
    import pypdfium2

    with closing(pypdfium2.PdfDocument(data)) as document:
        return len(document)


@confined("PDF")
def pdfium_pages(data: bytes) -> list[tuple[str, tuple[float, float]]]:
    """Each page's text, and its width and height in points."""
    import pypdfium2

    found, characters = [], 0
    with closing(pypdfium2.PdfDocument(data)) as document:
        _check(document)
        for number in range(len(document)):
            with closing(document[number]) as page, closing(page.get_textpage()) as text:
                if (characters := characters + text.count_chars()) > MAX_CHARACTERS:
                    raise BadResult(f"The file has more than {MAX_CHARACTERS} characters.")
                found.append((text.get_text_range(), page.get_size()))
    return found


@confined("PDF")
def page_pictures(data: bytes, most: int, width: int) -> list[Image.Image]:
    """The first pages, each with its longer side `width` pixels long."""
    import pypdfium2

    found = []
    with closing(pypdfium2.PdfDocument(data)) as document:
        for number in range(min(most, len(document))):
            with closing(document[number]) as page, closing(page.render(width / max(page.get_size()))) as bitmap:
                found.append(bitmap.to_pil().copy())
    return found


@confined("PDF")
def embedded_pictures(data: bytes, most: int) -> list[Image.Image]:
    """The first pictures on its pages, as they are stored."""
    import pypdfium2

    found: list[Image.Image] = []
    with closing(pypdfium2.PdfDocument(data)) as document:
        _check(document)
        for number in range(len(document)):
            with closing(document[number]) as page:
                for each in islice(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]), most - len(found)):
                    if (size := each.get_metadata()).width * size.height > MAX_PIXELS:
                        raise BadResult(f"A picture has more than {MAX_PIXELS} pixels.")
                    found.append(each.get_bitmap().to_pil().copy())
    return found


@contextmanager
def _mupdf(data: bytes) -> Iterator[Any]:
    import pymupdf

    library: Any = pymupdf
    with library.open(stream=data, filetype="pdf") as document:
        _check(document)
        yield document


@confined("PDF")
def mupdf_text(data: bytes) -> str:
    with _mupdf(data) as document:
        return "".join(page.get_text() for page in document)


@confined("PDF")
def pypdf_text(data: bytes) -> str:
    from pypdf import PdfReader

    _check(pages := PdfReader(io.BytesIO(data)).pages)
    return "".join(page.extract_text() for page in pages)


@confined("PDF")
def pdfplumber_text(data: bytes) -> str:
    import pdfplumber

    with pdfplumber.open(io.BytesIO(data)) as document:
        _check(document.pages)
        return "".join(page.extract_text() for page in document.pages)


@confined("PDF")
def pictures(data: bytes, digest: Callable[[Image.Image], T]) -> list[T]:
    """The digest of each embedded picture as it is stored, page by page. Those that Pillow cannot open are left out."""
    found, pixels = [], 0
    with _mupdf(data) as document:
        for number, _mask, width, height, *_ in (it for page in document for it in page.get_images(full=True)):
            if width * height > MAX_PIXELS or (pixels := pixels + width * height) > MAX_PIXELS_IN_ALL:
                raise BadResult(
                    f"The pictures have more than {MAX_PIXELS} pixels in one, or {MAX_PIXELS_IN_ALL} in all."
                )
            with suppress(UnidentifiedImageError):
                image = Image.open(io.BytesIO(document.extract_image(number)["image"]), formats=_PICTURE_FORMATS)
                if image.width * image.height > max(width * height, 1 << 20):
                    raise BadResult("A picture is larger than the file states.")
                found.append(digest(image))
    return found
