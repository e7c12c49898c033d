"""Every action of every family, and what each is told in return."""

import io

import pytest
from families import FAMILIES, Blank, Family, Player, qwen_json, qwen_xml
from PIL import Image
from vendor_rules import SKIPPED
from vendors import Say

from deskgym.agents import gestures
from deskgym.agents.frames import frame_for
from deskgym.core import keys
from deskgym.core.errors import Unavailable
from deskgym.env.parsing import parse
from deskgym.models.journal import Journal

SQUARE = (1000, 1000)  # Pixels and thousandths are then the same.
AT, XY = {"coordinate": [40, 90]}, {"x": 40, "y": 90}
CLAUDE = [
    ("screenshot", {}, "wait(0)"),
    ("left_click", {}, "click()"),
    ("left_click", AT | {"text": "ctrl+Shift"}, "click(40, 90, modifiers='ctrl+shift')"),
    ("right_click", AT | {"key": "alt"}, "right_click(40, 90, modifiers='alt')"),
    ("middle_click", AT, "click(40, 90, button='middle')"),
    ("double_click", AT, "double_click(40, 90)"),
    ("triple_click", AT, "click(40, 90, count=3)"),
    (
        "left_click_drag",
        AT | {"start_coordinate": [1, 2], "text": "ctrl"},
        "key_down('ctrl'); drag((1, 2), (40, 90)); key_up('ctrl')",
    ),
    ("left_click_drag", AT, "drag((40, 90))"),
    ("mouse_move", {"coordinate": [1000, 1000]}, "move(999, 999)"),
    ("left_mouse_down", {}, "mouse_down()"),
    ("left_mouse_up", {}, "mouse_up()"),
    ("scroll", {"scroll_direction": "left", "scroll_amount": 2}, "scroll(dx=-2)"),
    (
        "scroll",
        AT | {"scroll_direction": "right", "scroll_amount": 3, "text": "shift"},
        "key_down('shift'); scroll(0, 40, 90, dx=3); key_up('shift')",
    ),
    ("type", {"text": "a; <b>\n世"}, r"type('a; <b>\n世')"),
    ("key", {"text": "Page_Down", "repeat": 4}, "press('pagedown', count=4)"),
    ("key", {"text": "Super_L+A"}, "hotkey('win', 'a')"),
    ("key", {"text": "Down Return"}, "press('down'); press('return')"),
    ("hold_key", {"text": "shift", "duration": 0.5}, "key_down('shift'); wait(0.5); key_up('shift')"),
    ("wait", {"duration": 100}, "wait(50); wait(50)"),
]
OPENAI = [
    ("click", XY | {"button": "wheel", "keys": ["CTRL"]}, "click(40, 90, button='middle', modifiers='ctrl')"),
    ("click", XY | {"button": "right", "keys": None}, "right_click(40, 90)"),
    ("click", XY | {"button": "back"}, "move(40, 90); press('browserback')"),
    ("double_click", XY, "double_click(40, 90)"),
    ("move", XY, "move(40, 90)"),
    ("drag", {"path": [{"x": 1, "y": 2}, XY]}, "drag((1, 2), (40, 90))"),
    (
        "drag",
        {"path": [{"x": 1, "y": 2}, {"x": 5, "y": 6}, XY]},
        "move(1, 2); mouse_down(); move(5, 6); move(40, 90); mouse_up()",
    ),
    ("scroll", XY | {"scroll_x": -250, "scroll_y": 10}, "scroll(-1, 40, 90, dx=-3)"),
    ("keypress", {"keys": ["META", "ARROWUP"]}, "hotkey('meta', 'arrowup')"),
    ("keypress", {"keys": ["A"]}, "press('a')"),
    ("keypress", {"keys": ["CTRL", "+"]}, "hotkey('ctrl', '+')"),
    ("type", {"text": "Hi"}, "type('Hi')"),
    ("wait", {}, "wait(2)"),
    ("screenshot", {}, "wait(0)"),
]
GEMINI = [
    ("triple_click", XY, "click(40, 90, count=3)"),
    ("middle_click", XY, "click(40, 90, button='middle')"),
    ("right_click", XY, "right_click(40, 90)"),
    ("mouse_down", XY, "move(40, 90); mouse_down()"),
    ("mouse_up", XY, "move(40, 90); mouse_up()"),
    ("move", XY, "move(40, 90)"),
    ("type", {"text": "Hi", "press_enter": True}, "type('Hi'); press('enter')"),
    ("drag_and_drop", {"start_x": 1, "start_y": 2, "end_x": 3, "end_y": 4}, "drag((1, 2), (3, 4))"),
    ("drag_and_drop", XY | {"destination_x": 3, "destination_y": 4}, "drag((40, 90), (3, 4))"),
    ("scroll", XY | {"direction": "left"}, "scroll(0, 40, 90, dx=-3)"),
    ("scroll", XY | {"direction": "down", "magnitude": 400}, "scroll(-4, 40, 90)"),
    ("press_key", {"key": "Enter"}, "press('enter')"),
    ("key_down", {"key": "Shift"}, "key_down('shift')"),
    ("key_up", {"key": "Shift"}, "key_up('shift')"),
    ("wait", {}, "wait(1)"),
    ("take_screenshot", {}, "wait(0)"),
    ("click_at", XY, "click(40, 90)"),
    ("hover_at", XY, "move(40, 90)"),
    ("type_text_at", XY | {"text": "Hi"}, "click(40, 90); hotkey('ctrl', 'a'); press('backspace'); type('Hi')"),
    ("type_text_at", XY | {"text": "Hi", "clear_before_typing": False}, "click(40, 90); type('Hi')"),
    ("key_combination", {"keys": "Control+C"}, "hotkey('control', 'c')"),
    ("scroll_at", XY | {"direction": "up"}, "scroll(8, 40, 90)"),
    ("scroll_document", {"direction": "down"}, "scroll(-8, 500, 500)"),
    ("navigate", {"url": "a.test"}, r"hotkey('ctrl', 'l'); type('a.test\n')"),
    ("go_back", {}, "hotkey('alt', 'left')"),
    ("go_forward", {}, "hotkey('alt', 'right')"),
    ("search", {}, "hotkey('ctrl', 'k')"),
    ("open_web_browser", {}, "wait(0)"),
    ("wait_5_seconds", {}, "wait(5)"),
]
UITARS = [
    ("click(point='<point>40 90</point>')", "click(40, 90)"),
    ("left_single(start_box='[30,80,50,100]')", "click(40, 90)"),
    ("right_single(start_box='<|box_start|>(40,90)<|box_end|>'", "right_click(40, 90)"),
    ("hover(start_box='(40,90)')", "move(40, 90)"),
    ("drag(start_point='<point>1 2</point>', end_point='<point>40 90</point>')", "drag((1, 2), (40, 90))"),
    ("select(start_box='(1,2)', end_box='(40,90)')", "drag((1, 2), (40, 90))"),
    ("hotkey(key='ctrl page down')", "hotkey('ctrl', 'pagedown')"),
    ("press(key='arrowleft')", "press('arrowleft')"),
    ("keydown(key='shift')\n\nkeyup(key='shift')", "key_down('shift'); key_up('shift')"),
    (r"type(content='It's \"f(x)\" in C:\\new\n')", r"""type('It\'s "f(x)" in C:\\new\n')"""),
    ("type(content='Action: wait()\n\nclick(here)')", r"type('Action: wait()\n\nclick(here)')"),
    ("scroll(direction='right')", "scroll(dx=5)"),
    ("wait()", "wait(5)"),
    ("finished()", "done()"),
    ("finished(content='42')", "done('42')"),
]
QWEN = [
    (AT | {"action": "triple_click", "text": "shift"}, "click(40, 90, count=3, modifiers='shift')"),
    (AT | {"action": "middle_click"}, "click(40, 90, button='middle')"),
    (AT | {"action": "right_click"}, "right_click(40, 90)"),
    (AT | {"action": "mouse_move"}, "move(40, 90)"),
    (AT | {"action": "left_click_drag"}, "drag((40, 90))"),
    ({"action": "key", "keys": ["ctrl", "["]}, "hotkey('ctrl', '[')"),
    ({"action": "type", "text": " [007]\n"}, r"type(' [007]\n')"),
    ({"action": "type", "text": "<parameter=a>"}, "type('<parameter=a>')"),
    ({"action": "scroll", "pixels": -7}, "scroll(-7)"),
    ({"action": "hscroll", "pixels": 300}, "scroll(dx=3)"),
    ({"action": "wait", "time": 2}, "wait(2)"),
    ({"action": "answer", "text": "42"}, "done('42')"),
]


def cases():
    yield from (
        (name, Say("", [(call, given)]), meant) for name in ("claude", "claude-4.6") for call, given, meant in CLAUDE
    )
    yield from (("openai", Say("", [{"type": call} | given]), meant) for call, given, meant in OPENAI)
    yield from (("gemini", Say("", [(call, given)]), meant) for call, given, meant in GEMINI)
    yield from (("uitars-1.0", Say(f"Thought: The Action: is next.\nAction: {call}"), meant) for call, meant in UITARS)
    for arguments, meant in QWEN:
        yield "qwen", Say(qwen_json(**arguments)), meant
        yield "qwen", Say("", [("computer_use", arguments)]), meant
        yield "qwen-3.5", Say(qwen_xml(**arguments)), meant


@pytest.mark.parametrize("name", ["claude", "claude-4.6", "openai", "gemini", "uitars-1.0", "qwen", "qwen-3.5"])
def test_every_action(vendors, name):
    player = Player(FAMILIES[name], Blank(SQUARE))
    for family, reply, meant in cases():
        if family == name:
            vendors.script = [reply]
            assert player.turn() == parse(meant), reply


@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_can_finish_and_give_up(vendors, name):
    family = FAMILIES[name]
    vendors.script = [family.end(), family.end(feasible=False)]
    assert [Player(family).turn()[0].type for _ in range(2)] == ["done", "fail"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("That seemed impossible, but it is done.", "done"),
        ("I need not say [INFEASIBLE] here.", "done"),
        ("I looked.\n**[INFEASIBLE]** There is no printer.", "fail"),
        ("There is no printer. [INFEASIBLE]", "fail"),
    ],
)
def test_only_the_marker_gives_up(text, kind):
    assert gestures.last_word(text).type == kind


def test_key_names():
    names = "BackSpace Prior KP_Enter KP_7 F5 ctrl+plus ctrl++ + minus eacute Udiaeresis XF86AudioMute Caps_Lock ESC A"
    assert ["+".join(keys.keys(name)) for name in names.split()] == [
        *("backspace", "pageup", "enter", "num7", "f5", "ctrl++", "ctrl++", "+", "-", "é", "Ü", "volumemute"),
        *("capslock", "esc", "A"),
    ]


TILED = ["gpt-4o", "gpt-4o-mini", "openai/gpt-4.1", "o3", "gpt-5.1", "computer-use-preview", "azure/our-mini"]


@pytest.mark.parametrize(
    ("model", "sizes"),
    [
        ("UI-TARS-1.5-7B", [(1932, 1092), (1288, 728), (1288, 812)]),
        ("qwen2.5vl:7b", [(1316, 728), (1288, 728), (1260, 784)]),
        ("Qwen3-VL-8B", [(1920, 1088), (1280, 704), (1280, 800)]),
        ("claude-sonnet-4-5", [(1456, 819), (1280, 720), (1280, 800)]),
        *((name, [(1365, 768), (1280, 720), (1229, 768)]) for name in TILED),
        *((name, [(1650, 928), (1280, 720), (1280, 800)]) for name in ("gpt-4.1-mini", "o4-mini", "gpt-5.2")),
        ("gpt-5.5", [(1920, 1080), (1280, 720), (1280, 800)]),
        ("claude-opus-4-7", [(1920, 1080), (1280, 720), (1280, 800)]),
    ],
)
def test_pictures_have_the_published_sizes(model, sizes):
    assert [frame_for(model, screen).size for screen in ((1920, 1080), (1280, 720), (1280, 800))] == sizes


@pytest.mark.parametrize("model", ["gpt-4o", "azure:ours"])
def test_a_click_on_the_smaller_picture_lands_on_the_screen(vendors, model):
    vendors.script = ["```\nclick(1024, 576)\n```"]
    assert Player(Family("prompt", model, "", options={"actions": "elements"})).turn() == parse("click(1440, 810)")
    assert vendors.last.pictures[0].size == (1365, 768)


def test_the_published_example_of_thousandths():
    assert frame_for("UI-TARS-72B-DPO", (1920, 1080)).point((235, 512)) == (451, 553)


def test_a_picture_that_is_too_heavy_as_png_is_sent_as_jpeg():
    Image.merge("RGB", [Image.effect_noise((1920, 1080), 80) for _ in "RGB"]).save(noise := io.BytesIO(), "PNG")
    picture = frame_for("claude", (1920, 1080)).picture(noise.getvalue())
    assert (picture.media_type, len(picture.encoded()) < 5e6) == ("image/jpeg", True)


def results(request):
    return [(each.get("is_error", False), each.get("content")) for each in request.body["messages"][-1]["content"][:4]]


def test_claude_sees_the_screen_as_it_was_at_each_place_in_a_batch(vendors):
    batch = [("left_click", AT), ("screenshot", {}), ("zoom", {"region": [0, 0, 100, 200]}), ("cursor_position", {})]
    vendors.script = [Say("", [*batch, ("type", {"text": "x"})]), "Done."]
    player = Player(FAMILIES["claude"], Blank((3840, 2160)))
    player.turn(), player.turn()
    seen = [(picture.size, picture.getpixel((0, 0))[0]) for picture in vendors.last.pictures]
    assert seen == [((1920, 1080), 0), ((1920, 1080), 2), ((540, 1080), 3), ((1920, 1080), 5)]
    assert results(vendors.last)[3] == (False, [{"type": "text", "text": "X=960,Y=270"}])


@pytest.mark.parametrize("on_the_desktop", [False, True])
def test_a_batch_stops_at_its_first_failure_and_the_model_is_told_which(vendors, on_the_desktop):
    second = "Return" if on_the_desktop else "Retrun"
    vendors.script = [Say("", [("left_click", AT), ("key", {"text": second}), ("screenshot", {})]), "Done."]
    player = Player(FAMILIES["claude"])
    assert len(player.turn(carry_out=1)) == (3 if on_the_desktop else 1)
    player.turn(error="It broke." * on_the_desktop)
    told = [(failed, content[0]["text"]) for failed, content in results(vendors.last)[:3]]
    assert (told[0], told[1][0], told[2]) == ((False, "OK"), True, (True, SKIPPED))
    assert ("It broke." if on_the_desktop else "nearest match is 'return'") in told[1][1]


@pytest.mark.parametrize("name", ["openai", "gemini"])
def test_the_others_are_told_of_a_failure_too(vendors, name):
    family = FAMILIES[name]
    vendors.script = [family.say(("click", 5, 5), ("click", 5000, 5), ("click", 6, 6)), family.end()]
    player = Player(family)
    assert len(player.turn()) == 1
    player.turn()
    assert "(5000, 5) is off the screen" in vendors.last.text


@pytest.mark.parametrize("name", ["openai", "openai-preview", "gemini"])
def test_a_safety_check_is_confirmed_only_by_the_setting_and_noted(vendors, name):
    family, reply = FAMILIES[name], FAMILIES[name].say(("click", 5, 5))
    if name == "gemini":
        reply.calls[0][1]["safety_decision"] = {"decision": "require_confirmation", "explanation": "It pays."}
    else:
        reply.more = {"pending_safety_checks": [{"id": "sc_1", "code": "sensitive_domain", "message": "It pays."}]}
    vendors.script = [reply, reply, family.end()]
    with pytest.raises(Unavailable, match=r"It pays.*confirm=on"):
        Player(family).turn()
    with (journal := Journal()).opened():
        player = Player(family, options={"confirm": "on"})
        assert [player.turn()[0].type for _ in range(2)] == ["click", "done"]  # The server wants the acknowledgement.
    assert [note["given"] for note in journal.close_turn().notes["confirmations"]] == [True]


def test_geminis_older_models_get_the_browsers_functions(vendors):
    vendors.script = [Say("", [("click_at", XY)])]
    assert Player(Family("gemini", "gemini-2.5-computer-use-preview-10-2025", ""), Blank(SQUARE)).turn() == parse(
        "click(40, 90)"
    )


def test_uitars_finds_its_markers_in_its_history(vendors):
    vendors.brain = FAMILIES["uitars"].say(("click", 5, 6))
    player = Player(FAMILIES["uitars"])
    player.turn(), player.turn()
    assert "start_box='<|box_start|>(5,6)<|box_end|>'" in vendors.last.body["messages"][1]["content"]
