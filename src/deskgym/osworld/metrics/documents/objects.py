"""Pictures and other objects in documents."""

from hashlib import sha256

from docx.document import Document

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading import readers
from deskgym.grading.verdicts import equal
from deskgym.osworld import faults
from deskgym.osworld.files import File
from deskgym.osworld.metrics.documents.characters import paired_runs
from deskgym.osworld.metrics.documents.reading import read_pair
from deskgym.osworld.metrics.documents.text import require_same_text
from deskgym.osworld.parts import metric

_MAX_PIXELS_IN_ALL = 16 * readers.MAX_PIXELS


def _pictures(document: Document) -> list[tuple[bytes, tuple[int, int]]]:
    """The digest of each picture's pixels, and its size."""
    found, pixels = [], 0
    for link in document.part.rels.values():
        if "image" in link.reltype:
            if link.is_external:
                raise BadResult("A picture is linked, not embedded.")
            image = readers.picture(link.target_part.blob)
            if (pixels := pixels + image.width * image.height) > _MAX_PIXELS_IN_ALL:
                raise BadResult(f"The pictures have more than {_MAX_PIXELS_IN_ALL} pixels.")
            found.append((sha256(image.tobytes()).digest(), image.size))
    return found


@metric("docs")
def compare_docx_images(result: File, expected: File) -> Verdict:
    actual, wanted = read_pair(result, expected, _pictures)

    def judge(corrected: bool) -> Verdict:
        if len(actual) != len(wanted):
            return equal("The number of pictures", len(actual), len(wanted))
        for number, ((pixels, size), (wanted_pixels, wanted_size)) in enumerate(zip(actual, wanted, strict=True), 1):
            if pixels != wanted_pixels:
                return Verdict(0, f"Picture {number} has other pixels than the reference's.")
            if corrected and size != wanted_size:
                return equal(f"The size of picture {number}", size, wanted_size)
        return Verdict(1, "The pictures have the same pixels as the reference's.")

    return faults.both(judge)


@metric("docs")
def compare_contains_image(result: File, expected: File) -> Verdict:
    pairs = paired_runs(result, expected, lambda run: "graphicData" in run.element.xml)
    if (False, True) in pairs:
        return Verdict(0, "A picture is missing where the reference has one.")
    if (True, False) in pairs:
        return Verdict(0, "A picture stands where the reference has none.")
    return Verdict(1, "Pictures stand where the reference has them.")


@metric("docs")
def compare_insert_equation(result: File, expected: File) -> Verdict:
    require_same_text(result, expected)
    found = (True, True) in paired_runs(result, expected, lambda run: run.element.xpath(".//w:object"))
    return Verdict(found, f"{'An' if found else 'No'} embedded object stands where the reference has one.")
