"""Office files converted by a LibreOffice that the agent has not touched."""

from contextlib import closing
from posixpath import splitext

from deskgym.core.desktop import Desktop
from deskgym.core.errors import BadResult, GuestError
from deskgym.services import boxes

_SECONDS = 90


def converted(desktop: Desktop, path: str, data: bytes, ending: str) -> bytes:
    """`data` is a file of the kind that `path` names. It is opened in a box, and saved with that ending."""
    copy = f"work{splitext(path)[1]}"
    with boxes.our_fault("The box that converts a file"), closing(boxes.start(desktop)) as box:
        box.write_file(copy, data)
        try:
            box.run(["soffice", "--headless", "--convert-to", ending, "--outdir", "out", copy], timeout=_SECONDS)
            return box.read_file(f"out/work.{ending}")
        except GuestError as error:
            raise BadResult(f"LibreOffice cannot convert {path} within {_SECONDS} s.") from error
