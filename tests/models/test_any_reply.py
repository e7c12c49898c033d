"""What holds for every reply of every agent, and on every screen. The replies go round HTTP, for speed."""

import json
import re

import pytest
from families import FAMILIES, Blank, Family, Player, png
from hypothesis import given, settings
from hypothesis import strategies as st
from test_vocabularies import cases
from vendors import Say, response

from deskgym.agents.frames import Frame
from deskgym.agents.own import EndEpisode
from deskgym.core.actions import Code
from deskgym.env.parsing import parse
from deskgym.models.messages import Picture

PLANNER = Family("planner", "local", "", options={"ocr": "off", "scale": 0.7})
ADAPTERS = {name: each for name, each in FAMILIES.items() if name not in ("bedrock", "vertex")} | {"planner": PLANNER}
FORM = {"subgoals": [{"goal": "Go on", "expect": "It goes", "shows": "On"}], "findings": ["It is off"], "met": False}
FORM |= {"actions": ["click('On')"], "status": "last", "thought": "So", "infeasible": False, "point": [4, 5]}
HUGE = "0x" + "f" * 5000


class Scripted(Player):
    """Its model gives one reply to every request."""

    def __init__(self, family, monkeypatch):
        super().__init__(family, Blank((640, 480)), observation="screenshot")
        self.family, self.desktop.screenshot = family, lambda cursor=True: png((8, 8))
        wire = self.agent.model.endpoint.wire.replace("openai", "responses" if family.agent == "openai" else "chat")
        monkeypatch.setattr(self.agent.model._service, "send", lambda body: response(wire, body, self._reply))
        monkeypatch.setattr(Frame, "picture", lambda *_: Picture(png((8, 8))))
        monkeypatch.setattr("deskgym.models.model.cost", lambda *_: 0)

    def start(self, screen=(640, 480)):
        """Returns its frame."""
        self.desktop.size = screen
        self.agent.reset("Go on.")
        holder = getattr(self.agent, "_thinker", self.agent)
        return getattr(holder, "frame", None) or holder._frame

    def answered(self, reply):
        """Its actions, or None for the ending `unparsable`."""
        self._reply = reply
        try:
            return self.turn()
        except EndEpisode as end:
            assert end.ending == "unparsable"
            return None

    def clicked(self, x, y):
        planned = Say(json.dumps(FORM | {"actions": [f"click({x}, {y})"], "status": "more"}))
        (action,) = self.answered(planned if self.family is PLANNER else self.family.say(("click", x, y)))
        if not isinstance(action, Code):
            return action.target
        # A script may name the screen's far edge, where X keeps the pointer on the last pixel.
        named = zip(map(int, re.findall(r"\d+", action.source)), self.desktop.size, strict=True)
        return tuple(value - (value == side) for value, side in named)


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.text(max_size=8)
    | st.sampled_from(["up", "ctrl", "\ud800", 10**30]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("xy"), inner),
    max_leaves=5,
)
PIECES = st.sampled_from([*"'\"()[]{},=\\ \n9\ud800", "1e999", HUGE, "```", "[ASK]", "Action:", "</parameter>"])


@st.composite
def mangled(draw, value):
    """With one part changed."""
    if isinstance(value, str):
        place = draw(st.integers(0, len(value)))
        return value[:place] + "".join(draw(st.lists(PIECES, max_size=2))) + value[place + draw(st.integers(0, 9)) :]
    key = draw(st.sampled_from([*value, "text"]))
    return draw(st.sampled_from([value | {key: draw(VALUES)}, {name: value[name] for name in value if name != key}]))


def replies(name):
    """Sound replies with a fault, and any text at all."""
    if name == "planner":
        return (mangled(FORM).map(json.dumps) | mangled(json.dumps(FORM)) | st.text()).map(Say)
    family = FAMILIES[name]
    sound = [reply for each, reply, _ in cases() if each == name]
    sound += [family.say(("click", 5, 6)), family.say(("up", 5, 6)), family.end()]

    def spoiled(reply):
        if not reply.calls:
            return mangled(reply.text).map(Say)
        if isinstance(call := reply.calls[0], dict):
            return (mangled(call) | VALUES).map(lambda action: Say("", [action]))
        return mangled(call[1]).map(lambda arguments: Say("", [(call[0], arguments)]))

    return st.sampled_from(sound).flatmap(spoiled) | st.text().map(Say)


READERS = "claude openai gemini uitars-1.0 qwen qwen-3.5 prompt prompt-claude prompt-gemini planner"


@pytest.mark.parametrize("name", READERS.split())
def test_any_reply_gives_actions_or_is_unparsable(vendors, monkeypatch, name):
    player = Scripted(ADAPTERS[name], monkeypatch)

    @settings(max_examples=80)
    @given(replies(name))
    def answer(reply):
        player.start()
        for _ in range(2):  # The second turn tells the model of the first.
            if (actions := player.answered(reply)) is None:
                return
            assert parse(json.dumps([action.model_dump(mode="json") for action in actions])) == actions

    answer()


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("claude", Say("All \ud800")),
        ("claude", Say("", [("left_click", ["no", "object"])])),
        ("openai", Say("", ["click"])),
        ("prompt", Say(f"```\npyautogui.click({HUGE}, 1e999)\n```")),
        ("planner", Say(json.dumps({"subgoals": [], "infeasible": "\ud800"}))),
        ("planner", Say(json.dumps(FORM | {"element": 10**30}))),
    ],
)
def test_replies_that_are_the_models_fault_and_no_error_of_the_harness(vendors, monkeypatch, name, reply):
    assert Scripted(ADAPTERS[name], monkeypatch).answered(reply) is None


def test_geminis_flag_is_not_taken_for_a_count(vendors, monkeypatch):
    call = "type_text_at", {"x": 0, "y": 0, "text": "a", "clear_before_typing": 10**30}
    actions = Scripted(FAMILIES["gemini"], monkeypatch).answered(Say("", [call]))
    assert actions == parse("click(0, 0); hotkey('ctrl', 'a'); press('backspace'); type('a')")


@pytest.mark.parametrize("name", ADAPTERS)
def test_points_are_scaled_to_any_screen_and_back(vendors, monkeypatch, name):
    player = Scripted(ADAPTERS[name], monkeypatch)

    def within(width, height):
        return st.tuples(st.integers(0, width), st.integers(0, height))

    @settings(max_examples=20)
    @given(st.tuples(st.integers(640, 7680), st.integers(480, 4320)), st.data())
    def scale(screen, data):
        frame = player.start(screen)
        assert frame.units == ((1000, 1000) if player.family.grid else frame.size)
        x, y = data.draw(within(frame.units[0] - 1, frame.units[1] - 1))
        clicks = [player.clicked(*point) for point in ((0, 0), (x, y), (x + 1, y + 1), frame.units)]
        wanted = data.draw(within(screen[0] - 1, screen[1] - 1))
        back = player.clicked(*frame.in_units(*wanted))
        for axis, side in enumerate(screen):
            along = [click[axis] for click in clicks]
            assert along == sorted(along) and (along[0], along[-1]) == (0, side - 1)
            assert abs(back[axis] - wanted[axis]) <= side / frame.units[axis] / 2 + 0.5

    scale()
