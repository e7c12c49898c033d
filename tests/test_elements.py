import pytest

from deskgym import Element, Selector
from deskgym.core.errors import ActionError
from deskgym.core.observation import Box
from deskgym.desktop.elements import find, table


def tree(*rows):
    """Each row is a parent, a role, a name, and optional fields."""
    defaults = {"text": "", "value": None, "states": frozenset({"enabled"})}
    return [
        Element(number, parent, role, name, **{"box": Box(number * 10, 0, 10, 10)} | defaults | dict(*more))
        for number, (parent, role, name, *more) in enumerate(rows)
    ]


TREE = tree(
    (None, "frame", "Editor"),
    (0, "label", "Name:"),
    (0, "entry", "Name"),
    (0, "push-button", "Save As…"),
    (0, "push-button", "Close"),
    (0, "push-button", "Close"),
    (0, "push-button", "Hidden", {"covered": True}),
    (0, "table-cell", "B2", {"text": "a\tb\nc", "value": 2.5}),
    (0, "push-button", "Bold"),
    (0, "menu", "Format"),
    (9, "menu-item", "Bold"),
    (0, "push-button", "Chart"),
    (9, "menu-item", "Chart…"),
)


@pytest.mark.parametrize(
    ("selector", "number"),
    [
        ({"name": "name"}, 2),
        ({"name": "save as..."}, 3),
        ({"name": "Close", "index": -1}, 5),
        ({"name": "Bold"}, 10),
        ({"name": "Bold", "role": "button"}, 8),
        ({"name": "Chart"}, 12),
        ({"name": "a b c"}, 7),
        ({"role": "table cell"}, 7),
        ({"id": 0}, 0),
    ],
)
def test_finds_the_element_that_a_person_would_mean(selector, number):
    assert find(Selector(**selector), TREE).id == number


@pytest.mark.parametrize(
    ("selector", "told"),
    [
        ({"name": "Close"}, r"2 elements .* index=1: push-button at \(55, 5\)"),
        ({"name": "Close", "index": 2}, "there are 2 matches"),
        ({"name": "Formt"}, "nearest match is 'Format'"),
        ({"name": "Hidden"}, "No visible element"),
        ({"id": 99}, "No visible element has id=99"),
    ],
)
def test_a_missing_or_ambiguous_element_is_explained(selector, told):
    with pytest.raises(ActionError, match=told):
        find(Selector(**selector), TREE)


def test_the_table_has_one_line_for_each_visible_element():
    lines = table(TREE).splitlines()
    assert len(lines) == 1 + 12
    assert "7\ttable-cell\tB2\ta\\tb\\nc\t2.5\t\t70\t0\t10\t10" in lines
