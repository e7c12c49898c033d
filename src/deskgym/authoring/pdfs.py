"""PDF files: reading their text, and making plain ones for a task's start."""

import textwrap
from collections.abc import Iterator, Sequence

from deskgym.grading.pdfs import pdfium_pages
from deskgym.services.pdf_files import assembled

__all__ = ["page_sizes", "page_texts", "text_pdf"]

_WIDTH, _HEIGHT, _MARGIN = 612, 792, 72
_FONTS = ("Helvetica", "Helvetica-Bold", "Courier")
_KINDS = (("# ", 1, 16, 48), ("## ", 1, 12, 66), ("    ", 2, 10, 78), ("", 0, 11, 86))  # Prefix, font, size, columns.


def page_texts(data: bytes) -> list[str]:
    """The text of each page, with every run of white space, line ends included, as one space."""
    return [" ".join(text.replace("\ufffe", "-").split()) for text, _ in pdfium_pages(data)]


def page_sizes(data: bytes) -> list[tuple[int, int]]:
    """The width and height of each page, in whole points."""
    return [(round(width), round(height)) for _, (width, height) in pdfium_pages(data)]


def _streams(page: str, page_height: int) -> Iterator[bytes]:
    top = height = page_height - _MARGIN
    stream = b""
    for line in page.splitlines():
        prefix, font, size, columns = next(kind for kind in _KINDS if line.startswith(kind[0]))
        for piece in textwrap.wrap(line.removeprefix(prefix), columns, break_on_hyphens=False) or [""]:
            if height < _MARGIN:
                yield stream
                stream, height = b"", top
            height -= size * 3 // 2
            stream += f"BT /F{font} {size} Tf {_MARGIN} {height} Td <{piece.encode('cp1252').hex()}> Tj ET\n".encode()
    yield stream


def text_pdf(pages: Sequence[str], size: tuple[int, int] = (_WIDTH, _HEIGHT)) -> bytes:
    """A PDF of US Letter pages, in the characters of Windows-1252. Long lines wrap, and long pages run on.

    A line that starts with `# ` is a title, with `## ` a heading, and with four spaces is in fixed width, for tables.
    Another `size`, in points, changes the paper but not where lines wrap.
    """
    streams = [stream for page in pages for stream in _streams(page, size[1])]
    fonts = " ".join(
        f"/F{n} << /Type /Font /Subtype /Type1 /BaseFont /{name} /Encoding /WinAnsiEncoding >>"
        for n, name in enumerate(_FONTS)
    )
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(streams)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(streams)} >>"]
    for stream in streams:
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {size[0]} {size[1]}] /Resources << /Font << {fonts} >> >> "
            f"/Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream.decode()}\nendstream",
        ]
    return assembled(objects)
