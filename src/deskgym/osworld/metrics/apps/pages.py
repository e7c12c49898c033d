"""Metrics on HTML files."""

from itertools import zip_longest
from typing import Any

from lxml import etree

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading.packages import MAX_DEPTH
from deskgym.grading.verdicts import equal
from deskgym.osworld.faults import both
from deskgym.osworld.files import File, limited, load
from deskgym.osworld.metrics.apps.common import decode, faultless
from deskgym.osworld.parts import Object, metric

MAX_HTML_BYTES = 2 << 20
MAX_TAGS = 50_000


def _parsed(data: bytes) -> Any:
    """By lxml: Python's own parser takes time in the square of the number of unclosed tags."""
    from bs4 import BeautifulSoup

    if limited(data, MAX_HTML_BYTES).count(b"<") > MAX_TAGS:
        raise BadResult(f"The page has more than {MAX_TAGS} tags.")
    root = etree.fromstring(data, etree.HTMLParser(encoding="utf-8")) if data else None
    if root is not None and root.xpath("/*" * (MAX_DEPTH + 1)):  # Each node of a soup costs as much as it is deep.
        raise BadResult(f"The page is nested more than {MAX_DEPTH} levels deep.")
    return BeautifulSoup(decode(data), "lxml")


def _soup(file: File) -> Any:
    return load(file, _parsed, "HTML file")


@metric("chrome")
def compare_htmls(result: File, expected: File, *, ignore_sdnum: bool = False, **_: Any) -> Verdict:
    """OSWorld stops where the shorter file ends, so an empty one passes."""
    wanted, actual = _soup(expected), _soup(result)

    def form(node: Any) -> object:
        if node is None or isinstance(node, str):
            return node
        attributes = {key: value for key, value in node.attrs.items() if not (ignore_sdnum and key == "sdnum")}
        return node.name, attributes, node.get_text().strip()

    def judge(corrected: bool) -> Verdict:
        for number, (node, other) in enumerate(zip_longest(actual.descendants, wanted.descendants), start=1):
            if (node is None or other is None) and not (corrected and str(node or other or "").strip()):
                continue
            if form(node) != form(other):
                return equal(f"Node {number}", form(node), form(other))
        return Verdict(1, "No node differs from its counterpart in the reference.")

    return both(judge)


@metric("vscode")
def check_html_background_image(result: File, rules: Object) -> Verdict:
    wanted = f"background-image: url('{rules['value']}')"
    styled = any(wanted in style.text for style in _soup(result).find_all("style"))
    return faultless("The page", [] if styled else [f"has no style with {wanted}"])
