import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskgym import Click, Code, Done, Drag, Fail, KeyDown, MouseDown, Move, Press, Scroll, Selector, Type, Wait
from deskgym.core.errors import ActionError
from deskgym.env.calls import CALLS
from deskgym.env.parsing import parse

FILE = Selector(name="File")


@pytest.mark.parametrize(
    ("turn", "action"),
    [
        ("click('File')", Click(target=FILE)),
        ("  click(name='File')\n", Click(target=FILE)),
        ("click(element_id=0)", Click(target=Selector(id=0))),
        ("click('OK', role='button', index=1)", Click(target=Selector(name="OK", role="button", index=1))),
        ("click((100, 200))", Click(target=(100, 200))),
        ("click(0, 200.6)", Click(target=(0, 201))),
        ("click(x=1, y=2, modifiers='ctrl+shift')", Click(target=(1, 2), modifiers=("ctrl", "shift"))),
        ("click()", Click()),
        ("double_click('File')", Click(target=FILE, count=2)),
        ("right_click('File')", Click(target=FILE, button="right")),
        ("move('File')", Move(target=FILE)),
        ("drag('File', (5, 6))", Drag(start=FILE, target=(5, 6))),
        ("drag((5, 6))", Drag(target=(5, 6))),
        ("scroll(-3, 'File')", Scroll(dy=-3, target=FILE)),
        ("type('Hello; 世界\\n')", Type(text="Hello; 世界\n")),
        ("press('Enter')", Press(keys=("enter",))),
        ("press('+')", Press(keys=("+",))),
        ("hotkey('ctrl', 's')", Press(keys=("ctrl", "s"))),
        ("hotkey(['ctrl', 's'])", Press(keys=("ctrl", "s"))),
        ("hotkey('ctrl++')", Press(keys=("ctrl", "+"))),
        ("wait(2)", Wait(seconds=2)),
        ("wait('File', gone=True)", Wait(seconds=30, element=FILE, gone=True)),
        ("done('42')", Done(answer="42")),
        ("WAIT", Wait()),
        ("DONE\n", Done()),
        ("FAIL", Fail()),
        ("pyautogui.click(1, 2)", Code(source="pyautogui.click(1, 2)")),
        ("\n  for _ in 'ab':\n    pass", Code(source="for _ in 'ab':\n  pass")),
        ("print('x')", Code(source="print('x')")),
        ({"command": "pyautogui.click()", "action_type": "any"}, Code(source="pyautogui.click()")),
        ({"action_type": "CLICK", "x": 1.2, "y": 2, "num_clicks": 3}, Click(target=(1, 2), count=3)),
        ({"action_type": "CLICK", "parameters": {"button": "middle"}, "x": 9, "y": 9}, Click(button="middle")),
        ({"action_type": "MOVE_TO", "x": 0, "y": 0}, Move(target=(0, 0))),
        ({"action_type": "RIGHT_CLICK"}, Click(button="right")),
        ({"action_type": "DOUBLE_CLICK", "x": 3, "y": 4}, Click(target=(3, 4), count=2)),
        ({"action_type": "MOUSE_DOWN"}, MouseDown()),
        ({"action_type": "DRAG_TO", "x": 3, "y": 4}, Drag(target=(3, 4))),
        ({"action_type": "SCROLL", "dy": -2}, Scroll(dy=-2)),
        ({"action_type": "TYPING", "text": "a'b\\"}, Type(text="a'b\\")),
        ({"action_type": "PRESS", "key": "'"}, Press(keys=("'",))),
        ({"action_type": "KEY_DOWN", "key": "shift"}, KeyDown(key="shift")),
        ({"action_type": "HOTKEY", "keys": ["ctrl", "c"]}, Press(keys=("ctrl", "c"))),
        ('{"action_type": "FAIL"}', Fail()),
    ],
)
def test_each_syntax_gives_the_typed_action_which_survives_storage(turn, action):
    assert parse(turn) == [action]
    assert parse(action) == [action]
    assert parse(json.loads(action.model_dump_json())) == [action]


def test_a_turn_can_be_a_batch():
    assert parse(["click('File'); press('a')", Done()]) == [Click(target=FILE), Press(keys=("a",)), Done()]


@pytest.mark.parametrize(
    ("turn", "told"),
    [
        ("clik('File')", "nearest match is 'click'"),
        ("click('File'", "cannot be parsed"),
        ("click(open('/etc/passwd').read())", "plain values"),
        ("click('File', colour='red')", "colour"),
        ("click('File', element_id=3)", "one way only"),
        ("click(5)", "Malformed click"),
        ("click(1e999, 2)", "Malformed click"),
        ("press('entre')", "nearest match is 'enter'"),
        ("type('\\x00')", "U\\+0000"),
        ("type()", "missing a required argument"),
        ("wait(1e9)", "seconds"),
        ("", "from 1 to"),
        (["WAIT"] * 101, "from 1 to 100"),
        (None, "not NoneType"),
        ("x" * 100_001, "longer than"),
        ("-" * 50_000 + "1", "nested too deeply"),
        ({"action_type": "CLICK", "x": 1}, "needs the parameter 'y'"),
        ({"action_type": "TYPE"}, "nearest match is 'TYPING'"),
        ({"action_type": "HOTKEY", "keys": "ctrl"}, "keys"),
        ({"type": "click", "targt": [1, 2]}, "targt"),
        ({}, "action_type"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_malformed_action_says_what_is_wrong(turn, told):
    with pytest.raises(ActionError, match=told):
        parse(turn)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=4,
)
NAMES = st.sampled_from(["x", "y", "role", "index", "key", "keys", "text", "button", "modifiers", "seconds", "dy"])
CALL = st.builds(
    lambda name, arguments, keywords: (
        f"{name}({', '.join([*map(repr, arguments), *(f'{k}={v!r}' for k, v in keywords.items())])})"
    ),
    st.sampled_from(sorted(CALLS)),
    st.lists(VALUES, max_size=3),
    st.dictionaries(NAMES, VALUES, max_size=2),
)
DICTIONARY = st.builds(
    lambda kind, rest: {"action_type": kind} | rest,
    st.sampled_from(["CLICK", "MOVE_TO", "SCROLL", "TYPING", "PRESS", "HOTKEY", "DRAG_TO"]),
    st.dictionaries(NAMES | st.just("parameters"), VALUES, max_size=3),
)


@given(VALUES | CALL | DICTIONARY)
def test_anything_parses_or_is_an_action_error(turn):
    try:
        actions = parse(turn)
    except ActionError as error:
        assert str(error)
    else:
        assert parse([action.model_dump(mode="json") for action in actions]) == actions


@given(st.text(st.characters(exclude_categories=("Cc", "Cs"))))
def test_typed_text_is_kept_exactly(text):
    assert parse(f"type({text!r})") == [Type(text=text)]
