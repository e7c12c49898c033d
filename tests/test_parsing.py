import functools
import json
import os
from contextlib import suppress
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deskgym import Click, Code, Done, Drag, Fail, KeyDown, MouseDown, Move, Press, Scroll, Selector, Type, Wait
from deskgym.agents.frames import Frame
from deskgym.agents.prompt.replies import read_actions
from deskgym.core import actions
from deskgym.core.errors import ActionError
from deskgym.core.keys import KEYSYMS
from deskgym.env.calls import CALLS
from deskgym.env.parsing import parse
from deskgym.env.spelling import spelled
from deskgym.reports.film import frames
from deskgym.runs.records import Step

FILE = Selector(name="File")
HUGE = "0x" + "f" * 5000  # Python refuses to print it.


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
        (f"click({HUGE}, 2)", "less than or equal to 1000000"),
        (f"click(element_id={HUGE})", "less than or equal to 1000000"),
        (f"click({HUGE} + 1j, 2)", "cannot be parsed"),
        (f"dbus('a', '/', 'b', {HUGE})", "cannot be parsed"),
        (["WAIT"] * 101 + [None], "this has more"),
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


PIECES = [*"'\"()[]{},=:;.*-\\ \n\0\ud800", "1", "1e999", "1j", HUGE, "None", "ASK:", "DONE", "f'{", "x", *CALLS]


@given(VALUES | CALL | DICTIONARY | DICTIONARY.map(json.dumps) | st.lists(st.sampled_from(PIECES)).map("".join))
def test_anything_parses_or_is_an_action_error(turn):
    try:
        parsed = parse(turn)
    except ActionError as error:
        assert str(error)
    else:
        assert parse(json.dumps([action.model_dump(mode="json") for action in parsed])) == parsed


TEXT = st.text(st.characters(exclude_categories=("Cc", "Cs")) | st.sampled_from("'\"\\\n+ "), min_size=1, max_size=20)
KEYS = st.sampled_from(sorted(KEYSYMS)) | TEXT.map(lambda text: text[0])
NUMBERS, NOTCHES = st.integers(-actions.MAX_NUMBER, actions.MAX_NUMBER), st.integers(-1000, 1000)
POINTS, BUTTONS = st.tuples(NUMBERS, NUMBERS), st.sampled_from(["left", "middle", "right"])
SELECTORS = (
    st.builds(Selector, name=TEXT, role=st.none() | TEXT, index=st.none() | NUMBERS)
    | st.builds(Selector, role=TEXT)
    | st.builds(Selector, id=NUMBERS)
)
PLACES, QUESTIONS = st.none() | POINTS | SELECTORS, TEXT.map("{}?".format)
FIELDS = {
    Click: {"target": PLACES, "button": BUTTONS, "count": st.integers(1, 3), "modifiers": st.lists(KEYS, max_size=3)},
    Move: {"target": POINTS | SELECTORS},
    Drag: {"target": POINTS | SELECTORS, "start": PLACES, "button": BUTTONS},
    MouseDown: {"button": BUTTONS},
    actions.MouseUp: {"button": BUTTONS},
    Scroll: {"dx": NOTCHES, "dy": NOTCHES, "target": PLACES},
    Type: {"text": st.just("") | TEXT},
    Press: {"keys": st.lists(KEYS, min_size=1, max_size=3), "count": st.integers(1, 3)},
    KeyDown: {"key": KEYS},
    actions.KeyUp: {"key": KEYS},
    Code: {"source": TEXT.map("pyautogui.write({!r})".format)},
    actions.Shell: {"command": TEXT},
    actions.DBus: dict.fromkeys(("destination", "path", "method"), TEXT)
    | {"arguments": st.lists(TEXT, max_size=2), "bus": st.sampled_from(["session", "system"])},
    actions.Uno: {"source": TEXT},
    Wait: {
        "seconds": st.floats(0, 60),
        "element": st.none() | SELECTORS,
        "window": st.none() | TEXT,
        "gone": st.booleans(),
    },
    actions.Ask: {"question": QUESTIONS},
    Done: {"answer": st.just("") | TEXT},
    Fail: {"reason": st.just("") | TEXT},
}


@pytest.mark.parametrize("kind", get_args(actions.Action))
@settings(max_examples=30)
@given(st.data())
def test_an_action_parses_back_from_a_call_a_dictionary_and_json(kind, data):
    assert FIELDS[kind].keys() == kind.model_fields.keys() - {"type"}
    action = kind(**data.draw(st.fixed_dictionaries(FIELDS[kind])))
    for written in (spelled(action), action.model_dump(), action.model_dump_json()):
        assert parse(written) == [action]


@settings(max_examples=50)
@given(POINTS, BUTTONS, st.integers(1, 3), NOTCHES, TEXT, KEYS, QUESTIONS)
def test_what_computer_13_can_say_parses_back(point, button, count, notches, text, key, question):
    at = {"x": point[0], "y": point[1]}
    for name, parameters, action in (
        ("CLICK", at | {"button": button, "num_clicks": count}, Click(target=point, button=button, count=count)),
        ("MOVE_TO", at, Move(target=point)),
        ("DRAG_TO", at, Drag(target=point)),
        ("MOUSE_DOWN", {"button": button}, MouseDown(button=button)),
        ("MOUSE_UP", {"button": button}, actions.MouseUp(button=button)),
        ("SCROLL", at | {"dx": count, "dy": notches}, Scroll(dx=count, dy=notches, target=point)),
        ("TYPING", {"text": text}, Type(text=text)),
        ("PRESS", {"key": key}, Press(keys=[key])),
        ("HOTKEY", {"keys": ["ctrl", key]}, Press(keys=["ctrl", key])),
        ("KEY_DOWN", {"key": key}, KeyDown(key=key)),
        ("KEY_UP", {"key": key}, actions.KeyUp(key=key)),
        ("ASK", {"question": question}, actions.Ask(question=question)),
    ):
        flat, nested = {"action_type": name} | parameters, {"action_type": name, "parameters": parameters}
        assert parse([flat, nested, json.dumps(nested)]) == [action] * 3


TRAP = "__import__('os').environ.setdefault('DESKGYM_TRAP', '1')"
AROUND = ["({}, 2)", "[{}]", "-{}", "(lambda: {})()", "x={}", "*{}", "1, y={}", "tag_1 = {}", "pyautogui.click({})"]
AROUND += [f"{name}({{}})" for name in CALLS]


@given(st.lists(st.sampled_from(AROUND), max_size=3))
def test_no_reader_of_an_agents_text_runs_it(layers):
    text = functools.reduce(lambda inner, outer: outer.format(inner), layers, TRAP)
    frames([Step(number=0), Step(number=1, actions=[{"type": "code", "source": text}])])
    with suppress(ActionError):
        parse(text)
    for space in ("pyautogui", "elements", "computer_13"):
        with suppress(ActionError):
            read_actions(f"```\n{text}\n```", space, Frame((1920, 1080), (960, 540), (960, 540)), ())
    assert "DESKGYM_TRAP" not in os.environ
