"""From a person's keys and pointer to actions."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskgym.core import actions
from deskgym.env.parsing import parse
from deskgym.env.spelling import spelled
from deskgym.live.gestures import Gesture
from deskgym.live.hands import Hands
from deskgym.runs.person import _Hovers

CTRL, SHIFT, SUPER, ENTER = 0xFFE3, 0xFFE1, 0xFFEB, 0xFF0D


def tap(*keysyms):
    return [*((it, True) for it in keysyms), *((it, False) for it in reversed(keysyms))]


def click(point, buttons=1):
    return [(point, buttons), (point, 0)]


def turns(events):
    """A number among the events is a pause."""
    hands, gestures, now = Hands(), [Gesture((0, 0))], 0
    for event in events:
        now += event if isinstance(event, float) else 0.01
        if not isinstance(event, float):
            for each in hands.pointer(*event) if isinstance(event[0], tuple) else hands.key(*event):
                if not gestures[-1].takes(each, now):
                    gestures.append(Gesture(gestures[-1].point))
                gestures[-1].add(each, now)
    return ["; ".join(map(spelled, each.actions())) for each in gestures if each.actions()]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([((5, 5), 1), ((7, 6), 1), ((7, 6), 0)], ["click(5, 5)"]),
        (click((5, 5)) * 4, ["click(5, 5, count=3)", "click(5, 5)"]),
        ([*click((5, 5)), *click((6, 5)), 0.6, *click((6, 5), 4)], ["double_click(5, 5)", "right_click(6, 5)"]),
        ([*click((5, 5)), 0.6, *click((5, 5)), *click((90, 5))], ["click(5, 5)", "click(5, 5)", "click(90, 5)"]),
        ([(CTRL, True), *click((5, 5)), (CTRL, False)], ["click(5, 5, modifiers=('ctrl',))"]),
        ([((5, 5), 1), ((50, 8), 1), 2.0, ((90, 5), 0)], ["drag((5, 5), (90, 5))"]),
        ([(SHIFT, True), ((5, 5), 1), ((90, 5), 0)], ["key_down('shift'); drag((5, 5), (90, 5)); key_up('shift')"]),
        ([((5, 5), 1), ((50, 90), 1), ((5, 5), 0)], ["move(5, 5); mouse_down(); move(50, 90); move(5, 5); mouse_up()"]),
        (click((5, 5), 16) * 3, ["scroll(-3, 5, 5)"]),
        (
            [*tap(SHIFT, 72), *tap(0xE9), 0.5, *tap(0x1000416), *tap(ENTER) * 2],
            ["type('HéЖ')", "press('enter', count=2)"],
        ),
        (
            [*tap(CTRL, SHIFT, 83), *tap(SUPER), *tap(SHIFT), *tap(0x9F)],
            ["hotkey('ctrl', 'shift', 's')", "press('super')"],
        ),
    ],
)
def test_inputs_become_the_actions_that_an_agent_would_send(events, expected):
    assert turns(events) == expected


def test_a_rest_that_changed_the_screen_is_kept_since_it_may_have_opened_a_menu():
    hovers = _Hovers(iter(["plain", "plain", "lit", "opened"]).__next__, (0, 0))
    # A rest that changes nothing, a row that is only crossed, and a rest that opens something.
    for point, when in (((5, 20), 0), ((5, 50), 1), ((5, 80), 1.1), ((200, 82), 2), ((200, 120), 2.1)):
        hovers.move(point, when)
    assert list(map(spelled, hovers.actions())) == ["move(5, 80)", "wait(0.5)"]


POINTS = st.tuples(st.integers(0, 200), st.integers(0, 200))
KEYSYMS = st.sampled_from([CTRL, SHIFT, SUPER, ENTER, 97, 32, 43]) | st.integers(0, 2**32 - 1)


@given(st.lists(st.tuples(POINTS, st.integers(0, 255)) | st.tuples(KEYSYMS, st.booleans()) | st.just(0.5), max_size=30))
def test_any_input_gives_turns_that_parse(events):
    for turn in turns([*events, ((0, 0), 0)]):
        assert not any(isinstance(action, actions.Code) for action in parse(turn))


@pytest.mark.parametrize(
    "held",
    [tap(ENTER) * 1001, [((0, 0), 1), ((0, 0), 1 | 8)] * 1001, (tap(97) + tap(ENTER)) * 60],
    ids=["a key", "the wheel", "keys in turn"],
)
def test_what_goes_on_while_a_button_is_held_is_cut_into_turns(held):
    assert len([parse(turn) for turn in turns([((0, 0), 1), *held, ((0, 0), 0)])]) > 1


def test_a_modifier_that_was_held_for_a_side_button_does_not_stick():
    assert turns([(CTRL, True), *click((0, 0), 128) * 9, (CTRL, False), *click((0, 0))]) == turns(click((0, 0)))
