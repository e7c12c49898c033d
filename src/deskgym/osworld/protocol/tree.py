"""Writes OSWorld's accessibility XML."""

import re
from collections.abc import Sequence
from functools import lru_cache
from xml.sax.saxutils import escape

from deskgym.core.desktop import Accessible

PREFIXES = {
    "st": "state",
    "attr": "attributes",
    "cp": "component",
    "doc": "document",
    "docattr": "document/attributes",
    "txt": "text",
    "val": "value",
    "act": "action",
}
_VALUES = {"current": "value", "minimum": "min", "maximum": "max", "increment": "step"}
_MAX_DEPTH = 50
_MAX_WIDTH = 1024
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SPECIAL = re.compile('[\x00-\x1f&<>"\ud800-\udfff\ufffe\uffff]')
_ESCAPES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}


def namespace(system: str, suffix: str) -> str:
    return f"https://accessibility.{system}.example.org/ns/{suffix}"


def _escaped(text: str) -> str:
    return escape(_NOT_XML.sub("", text), _ESCAPES) if _SPECIAL.search(text) else text


@lru_cache(maxsize=1024)
def _name(text: str) -> str:
    """Made legal in XML, where OSWorld would drop the node and its later siblings."""
    name = re.sub(r"[^A-Za-z0-9_.-]", "-", text[:200])
    return name if re.match("[A-Za-z_]", name) else f"_{name}"


@lru_cache(maxsize=1024)
def _states(states: tuple[str, ...]) -> str:
    return "".join(f' st:{_name(state.replace("-", "_"))}="true"' for state in dict.fromkeys(states))


def _opening(node: Accessible) -> str:
    more = {f"attr:{_name(key)}": value for key, value in node.attributes.items() if key}
    if node.box and "visible" in node.states and "showing" in node.states:
        more["cp:screencoord"], more["cp:size"] = str(node.box[:2]), str(node.box[2:])
    more |= {interface.lower(): "true" for interface in ("Image", "Selection") if interface in node.interfaces}
    more |= {f"val:{_VALUES[key]}": str(value) for key, value in node.values.items()}
    for name, description, keys in node.actions:
        more[f"act:{_name(name + '_desc')}"], more[f"act:{_name(name + '_kb')}"] = description, keys
    attributes = "".join(f' {key}="{_escaped(value)}"' for key, value in more.items())
    text = _escaped(node.text.replace("\ufffc", "").replace("\ufffd", ""))
    return f'<{_name(node.role)} name="{_escaped(node.name)}"{_states(node.states)}{attributes}>{text}'


def write(nodes: Sequence[Accessible]) -> str:
    """Ubuntu's form of it."""
    children: dict[int | None, list[int]] = {}
    for index, node in enumerate(nodes):
        children.setdefault(node.parent, []).append(index)
    declarations = "".join(f' xmlns:{prefix}="{namespace("ubuntu", end)}"' for prefix, end in PREFIXES.items())
    parts = [f"<desktop-frame{declarations}>"]

    def add(index: int, depth: int) -> None:
        node = nodes[index]
        parts.append(_opening(node))
        sheet = node.role == "table" and node.parent is not None and nodes[node.parent].role == "document-spreadsheet"
        if depth < _MAX_DEPTH:
            for child in children.get(index, [])[: None if sheet else _MAX_WIDTH]:
                add(child, depth + 1)
        parts.append(f"</{_name(node.role)}>")

    for application in children.get(None, []):
        add(application, 1)
    return "".join(parts) + "</desktop-frame>"
