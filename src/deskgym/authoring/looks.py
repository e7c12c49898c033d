"""Office files as a reader sees them, for a preference."""

from collections.abc import Sequence

from deskgym.authoring._conversion import converted
from deskgym.authoring.pictures import encoded
from deskgym.core.desktop import Desktop
from deskgym.core.grade import Evidence, Preference, Probe
from deskgym.grading.pdfs import page_pictures

__all__ = ["rendered"]

MAX_PAGES, _WIDTH = 12, 1280


def rendered(name: str, path: str, rubric: Sequence[str]) -> Preference:
    """The judge sees the first 12 pages or slides of the file, as LibreOffice prints them in a box."""

    def collect(desktop: Desktop) -> bytes:
        return converted(desktop, path, desktop.read_file(path), "pdf")

    def shown(evidence: Evidence) -> list[bytes]:
        return [encoded(page) for page in page_pictures(evidence[probe], MAX_PAGES, _WIDTH)]

    probe = Probe(f"printed:{path}", collect)
    return Preference(name, rubric, [probe], shown)
