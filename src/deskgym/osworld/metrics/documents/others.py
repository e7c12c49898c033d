"""Writer's default font, and the length of a PDF."""

import operator

from deskgym.core.grade import Verdict
from deskgym.grading import pdfs, readers
from deskgym.grading.verdicts import equal
from deskgym.osworld.files import BadTask, File, load
from deskgym.osworld.metrics.rules import RELATIONS
from deskgym.osworld.parts import Object, metric

_DEFAULT_FONT = ".//item[@oor:path='/org.openoffice.Office.Writer/DefaultFont']//prop[@oor:name='Standard']/value"


@metric("docs")
def find_default_font(result: File, rules: Object) -> Verdict:
    wanted = rules["font_name"]
    settings = load(result, readers.xml, "XML file")
    values = settings.findall(_DEFAULT_FONT, {"oor": "http://openoffice.org/2001/registry"})
    return equal("Writer's default font", values[-1].text if values else None, wanted)


@metric("pdf")
def check_pdf_pages(result: File, rules: Object) -> Verdict:
    relation, value = rules["relation"], rules["ref_value"]
    if relation.strip("_") not in RELATIONS or not hasattr(operator, relation):
        raise BadTask(f"The relation {relation!r} is none of {', '.join(RELATIONS)}.")
    if relation.strip("_") not in ("eq", "ne") and not isinstance(value, int | float):
        raise BadTask(f"The ref_value {value!r} is not a number.")
    pages = load(result, pdfs.page_count, "PDF")
    return Verdict(getattr(operator, relation)(pages, value), f"The page count is {pages}; wanted: {relation} {value}.")
