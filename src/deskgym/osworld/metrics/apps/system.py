"""Metrics on the system's state."""

import ast
from collections.abc import Sequence
from typing import Any

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading.readers import parsing
from deskgym.osworld.files import BadTask
from deskgym.osworld.metrics.apps.common import faultless, fuzzy_ratio, lacking, present
from deskgym.osworld.parts import Object, metric
from deskgym.osworld.protocol.tree import PREFIXES, namespace

_MAX_LITERAL = 100_000
_OWN_PREFIXES = {"ubuntu": {}, "windows": {"class": "class"}, "macos": {"role": "role"}}


def _same_names(what: str, actual: Sequence[str], expected: Sequence[str]) -> Verdict:
    faults = lacking(expected, actual) + [f"should not hold {name!r:.200}" for name in actual if name not in expected]
    if not faults and len(actual) != len(expected):
        faults = [f"has {len(actual)} entries, not {len(expected)}"]
    return faultless(what, faults)


@metric("basic_os")
def check_gnome_favorite_apps(result: str | None, rules: Object) -> Verdict:
    if len(output := present(result)) > _MAX_LITERAL:
        raise BadResult(f"The list of favourites has more than {_MAX_LITERAL} characters.")
    try:
        favourites = list(ast.literal_eval(output.strip()))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError) as error:
        raise BadResult(f"The favourites are {output!r:.200}, which is not a list of names.") from error
    return _same_names("The list of favourites", favourites, rules["expected"])


@metric("basic_os")
def check_moved_jpgs(result: Object | None, rules: Object) -> Verdict:
    names = [child["name"] for child in present(result, "folder")["children"]]
    return _same_names("The folder", names, rules["expected"])


@metric("basic_os")
def is_utc_0(result: str | None) -> Verdict:
    line = "".join(present(result).split("\n")[3:4])
    return Verdict(line.endswith("+0000)"), f"The line of the time zone is {line.strip()!r:.200}.")


@metric("basic_os")
def check_text_enlarged(result: str | None) -> Verdict:
    with parsing("number"):
        factor = float(present(result))
    return Verdict(factor > 1, f"The text scaling factor is {factor:g}, and must be above 1.")


@metric("basic_os")
def is_in_vm_clickboard(rules: Object, clipboard: str | None) -> Verdict:
    """The rule comes first."""
    parts = rules["expected"] if isinstance(rules["expected"], list) else [rules["expected"]]
    return faultless("The clipboard", lacking(parts, present(clipboard, "clipboard text")), clipboard)


def _select(root: Any, item: Object, namespaces: dict[str, str]) -> Any:
    from cssselect import SelectorError
    from lxml import etree
    from lxml.cssselect import CSSSelector

    try:
        if "xpath" not in item:
            return CSSSelector(", ".join(item["selectors"]), namespaces=namespaces)(root)
        if isinstance(selected := root.xpath(item["xpath"], namespaces=namespaces), bool | float):
            raise BadTask(f"The path {item['xpath']!r} does not select elements.")
        return selected
    except (etree.XPathError, SelectorError) as error:
        raise BadTask(f"The rule {item} cannot be used: {error}") from error


@metric("general")
def check_accessibility_tree(result: str | None, items: list[Object], *, osname: str = "ubuntu") -> Verdict:
    from lxml import etree

    if osname not in _OWN_PREFIXES:
        raise BadTask(f"The option osname is {osname!r}, not one of {', '.join(_OWN_PREFIXES)}.")
    namespaces = {prefix: namespace(osname, name) for prefix, name in (PREFIXES | _OWN_PREFIXES[osname]).items()}
    with parsing("accessibility tree"):
        root = etree.fromstring(present(result, "accessibility tree").encode(), etree.XMLParser(resolve_entities=False))
    score, faults = 1.0, []
    for item in items:
        if not (elements := _select(root, item, namespaces)):
            return Verdict(0, f"No element matches {item.get('xpath') or item['selectors']}.")
        if "text" in item:
            texts = [element.text for element in elements]
            best = item["text"] in texts if item["exact"] else max(fuzzy_ratio(item["text"], it) for it in texts)
            score *= best
            faults += [f"has {texts!r:.200} in place of {item['text']!r}"] if best < 1 else []
    return Verdict(score, faultless("The accessibility tree", faults).reason)
