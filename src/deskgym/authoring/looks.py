"""Office files as a reader sees them, for a preference."""

from collections.abc import Sequence
from contextlib import closing
from posixpath import splitext

from deskgym.authoring.pictures import encoded
from deskgym.core.desktop import Desktop
from deskgym.core.errors import BadResult, GuestError
from deskgym.core.grade import Evidence, Preference, Probe
from deskgym.grading.pdfs import page_pictures
from deskgym.services import boxes

__all__ = ["rendered"]

MAX_PAGES, _WIDTH, _SECONDS = 12, 1280, 90


def rendered(name: str, path: str, rubric: Sequence[str]) -> Preference:
    """The judge sees the first 12 pages or slides of the file, as LibreOffice prints them in a box."""

    def collect(desktop: Desktop) -> bytes:
        data, copy = desktop.read_file(path), f"work{splitext(path)[1]}"
        with boxes.our_fault("The box that renders a file"), closing(boxes.start(desktop)) as box:
            box.write_file(copy, data)
            try:
                box.run(["soffice", "--headless", "--convert-to", "pdf", "--outdir", "out", copy], timeout=_SECONDS)
                return box.read_file("out/work.pdf")
            except GuestError as error:
                raise BadResult(f"LibreOffice cannot print {path} within {_SECONDS} s.") from error

    def shown(evidence: Evidence) -> list[bytes]:
        return [encoded(page) for page in page_pictures(evidence[probe], MAX_PAGES, _WIDTH)]

    probe = Probe(f"printed:{path}", collect)
    return Preference(name, rubric, [probe], shown)
