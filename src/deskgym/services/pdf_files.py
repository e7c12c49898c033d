"""The frame of a PDF file."""

from collections.abc import Sequence


def assembled(objects: Sequence[str]) -> bytes:
    """The objects are ASCII, and are numbered from 1. The first is the catalogue."""
    body, size = "%PDF-1.4\n", len(objects) + 1
    index = f"xref\n0 {size}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{index}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n".encode()
