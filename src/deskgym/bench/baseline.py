"""OSWorld's way of doing things, written from its documented behaviour. This file runs inside a desktop.

It prints the seconds that each repeat took. Like OSWorld's server it has its libraries loaded already; unlike
that, it is not charged for sending anything to the host.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any
from xml.etree import ElementTree

import pyatspi
import pyautogui
from gi.repository import GLib

PAUSE_SECONDS = 2
COLUMNS = 16384
_LACKING = NotImplementedError, GLib.Error  # How pyatspi says that a node lacks an interface, or a part of one.


def click(x: int, y: int) -> None:
    source = f"import pyautogui; import time; pyautogui.FAILSAFE = False; pyautogui.click({x}, {y})"
    subprocess.run(["python", "-c", source], check=True, capture_output=True)


def screenshot(*_: int) -> None:
    pyautogui.screenshot().save("/tmp/screenshot.png")


def step(x: int, y: int) -> None:
    click(x, y)
    time.sleep(PAUSE_SECONDS)
    screenshot()


def _showing_cells(table: Any) -> Iterator[Any]:
    for row in count():
        for column in count():
            cell = table[row * COLUMNS + column]
            if not cell.getState().contains(pyatspi.STATE_SHOWING):
                break
            yield cell
        if column == 0:
            return


def _describe(node: Any, depth: int = 0) -> ElementTree.Element:
    """Every node, hidden ones too, with its states, attributes, place, text, value and actions."""
    states, role = node.getState(), node.getRoleName()
    element = ElementTree.Element(role.replace(" ", "-") or "unknown", name=node.name or "")
    element.attrib |= {f"state{int(state)}": "true" for state in states.getStates()} | node.get_attributes()
    if states.contains(pyatspi.STATE_SHOWING):
        with suppress(*_LACKING):
            element.set("box", str(node.queryComponent().getExtents(pyatspi.XY_SCREEN)))
    with suppress(*_LACKING):
        text = node.queryText()
        element.text = text.getText(0, text.characterCount)
    with suppress(*_LACKING):
        value = node.queryValue()
        element.set("value", str((value.currentValue, value.minimumValue, value.maximumValue)))
    with suppress(*_LACKING):
        actions = node.queryAction()
        for index in range(actions.nActions):
            element.set(actions.getName(index), actions.getDescription(index) + actions.getKeyBinding(index))
    if role == "table" and node.parent.getRoleName() == "document spreadsheet":
        children = _showing_cells(node)
    else:
        children = (node[index] for index in range(min(node.childCount, 1024) if depth < 50 else 0))
    element.extend([_describe(child, depth + 1) for child in children if child is not None])
    return element


def tree(sign: str, *_: int) -> None:
    root = _describe(pyatspi.Registry.getDesktop(0))
    ElementTree.tostring(root)
    if not root.findall(f".//{sign}"):
        sys.exit(f"the walk found no {sign}")


def main(name: str, points: str, sign: str) -> None:
    operations: dict[str, Callable[..., None]] = {"click": click, "screenshot": screenshot, "step": step}
    operations["tree"] = partial(tree, sign)
    seconds = []
    for point in json.loads(points):
        began = time.perf_counter()
        operations[name](*point)
        seconds.append(time.perf_counter() - began)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
