"""Mouse and keyboard, judged by what real applications receive."""

import json
import time
from dataclasses import replace

import pytest
from helpers import TASK, do, shell
from hypothesis import given
from hypothesis import strategies as st

import deskgym
from deskgym import Code, Task, Type
from deskgym.core.errors import ActionError
from deskgym.core.keys import KEYSYMS
from deskgym.desktop import setup
from deskgym.desktop.waiting import wait_for
from deskgym.env import acting
from deskgym.env.parsing import parse
from deskgym.guest import script_actions

ASCII = "".join(map(chr, range(32, 127)))
# Far more different characters than there are spare keys.
WIDE = "Grüße ÉéÀà ¿ñ? ßẞ İı Привет Ωω שלום مرحبا 한국어 ✓€ 😀👍🏽 e\u0301 " + "".join(map(chr, range(0x4E00, 0x4E80)))

RECORDER = """
import json, tkinter
root = tkinter.Tk(); root.title("recorder"); root.geometry("900x700")
def note(event):
    fields = [event.type.name, event.num, event.keysym, event.x_root, event.y_root, event.state]
    with open("events", "a") as file:
        print(json.dumps(fields), file=file)
for name in ("ButtonPress", "ButtonRelease", "KeyPress", "KeyRelease", "B1-Motion"):
    root.bind(f"<{name}>", note)
root.mainloop()
"""


@pytest.fixture
def editor(kept_desktop):
    """Returns the function that reads what has been typed."""
    setup.start("gedit", window="gedit")(kept_desktop)
    yield lambda: next(e.text for e in kept_desktop.elements() if e.role == "text" and "editable" in e.states)
    shell(kept_desktop, "pkill -9 gedit")
    wait_for(lambda: not kept_desktop.windows(), "gedit to go")


@pytest.fixture
def events(kept_desktop):
    """Returns the function that does actions, and gives the events that a window received."""
    setup.start("python3", "-c", RECORDER, window="recorder")(kept_desktop)

    def received(*turns):
        kept_desktop.write_file("events", b"")
        do(kept_desktop, *turns)
        return [json.loads(line) for line in kept_desktop.read_file("events").splitlines()]

    yield received
    shell(kept_desktop, "pkill -f tkinter")
    wait_for(lambda: not kept_desktop.windows(), "the recorder to go")


@pytest.mark.fault("text-garbled")
def test_any_text_is_typed_exactly(kept_desktop, editor):
    text = f"{WIDE}\n{ASCII}\t{ASCII * 11}"
    do(kept_desktop, Type(text=text))
    assert editor() == text


def test_caps_lock_does_not_change_typed_text(kept_desktop, editor):
    do(kept_desktop, "press('capslock')", "type('Mixed é')", "press('a')", "press('capslock')")
    assert editor() == "Mixed éA"


@pytest.mark.fault("text-garbled")
def test_pyautogui_types_exactly_too(kept_desktop, editor):
    source = "pyautogui.write('<a> é世')\nfor key in '<!': pyautogui.press(key)\npyautogui.typewrite('<b', 0.01)"
    do(kept_desktop, source)
    assert editor() == "<a> é世<!<b"


def test_a_browser_receives_the_same_text(desktop):
    desktop.write_file("page.html", b"<title>page</title><textarea autofocus aria-label=Box></textarea>")
    setup.start("chromium", "/home/user/page.html", window="page", element="Box")(desktop)
    do(desktop, Type(text=ASCII + WIDE))
    wait_for(lambda: any(each.text == ASCII + WIDE for each in desktop.elements()), "the text to arrive", 10)


def test_a_browser_counts_the_clicks_of_a_double_and_a_triple_click(desktop):
    page = b"<title>page</title><button onmouseup='document.title = `${event.detail} clicks`'>Count</button>"
    desktop.write_file("page.html", page)
    setup.start("chromium", "/home/user/page.html", window="page", element="Count")(desktop)
    do(desktop, "click('Count', count=3)", "wait(window='3 clicks')")
    do(desktop, "click(900, 600)", "click('Count', count=2)", "wait(window='2 clicks')")


def test_a_terminal_receives_the_same_text(desktop):
    setup.start("gnome-terminal", window="user@")(desktop)
    do(desktop, Type(text=f"cat > typed\n{WIDE}\n"), "hotkey('ctrl', 'd')", "type('echo $((6 * 7))\\n')")
    assert desktop.read_file("typed").decode() == WIDE + "\n"
    wait_for(lambda: "\n42\n" in desktop.terminal_text(), "the terminal's text", 10)


def test_buttons_and_the_wheel(events):
    def presses(*turns):
        return [(button, x, y) for kind, button, _, x, y, _ in events(*turns) if kind == "ButtonPress"]

    assert presses("click(900, 500)", "right_click(901, 502)") == [(1, 900, 500), (3, 901, 502)]
    assert presses("click(910, 500, count=3, button='middle')") == [(2, 910, 500)] * 3
    assert presses("scroll(2)", "scroll(-1, (920, 510))") == [(4, 910, 500)] * 2 + [(5, 920, 510)]
    assert presses("pyautogui.click(930, 520)") == [(1, 930, 520)]
    control = 4
    assert [each[5] for each in events("click(modifiers='ctrl')") if each[0] == "ButtonPress"] == [control]


def test_a_drag_passes_through_points_on_its_way(events):
    press, *moves, release = events("drag((800, 400), (1100, 700))")
    assert (press[0], press[3:5], release[0], release[3:5]) == ("ButtonPress", [800, 400], "ButtonRelease", [1100, 700])
    assert len(moves) > 2


def test_a_shortcut_is_released_in_reverse(events):
    assert [(each[0], each[2]) for each in events("hotkey('ctrl', 'shift', 'f5')")] == [
        *(("KeyPress", key) for key in ("Control_L", "Shift_L", "F5")),
        *(("KeyRelease", key) for key in ("F5", "Shift_L", "Control_L")),
    ]


def test_every_key_that_x_knows_has_a_symbol(kept_desktop):
    check = "from deskgym.guest.keyboard import _keysym as k; print(*(n for n in input().split() if k(n) == 0xFFFFFF))"
    assert kept_desktop.run(["python3", "-c", check], stdin=" ".join(KEYSYMS).encode()).stdout == b"accept final fn\n"


def test_failing_code_is_reported_and_keeps_no_variables(kept_desktop):
    kept_desktop.run_pyautogui("kept = 1; pyautogui.kept = 1")
    with pytest.raises(ActionError, match="NameError: name 'kept'"):
        kept_desktop.run_pyautogui("kept")
    with pytest.raises(ActionError, match="AttributeError"):
        kept_desktop.run_pyautogui("pyautogui.kept")
    with pytest.raises(ActionError, match="did not run to its end"):
        kept_desktop.run_pyautogui("import os; os._exit(3)")
    kept_desktop.run_pyautogui("import sys; sys.exit()")


@pytest.mark.fault("action-applied-twice")
def test_code_that_overruns_is_stopped_and_its_keys_released(kept_desktop, editor):
    kept_desktop.run_pyautogui("pass")
    with pytest.raises(ActionError, match="stopped after 1 s"):
        kept_desktop.run_pyautogui("time.sleep(100)", timeout=1)
    with pytest.raises(ActionError, match=r"stopped after 5 s and \d+ actions"):
        kept_desktop.run_pyautogui("pyautogui.keyDown('shift')\nwhile True: pyautogui.press('x')", timeout=1)
    kept_desktop.settle()
    before = editor()
    do(kept_desktop, "wait(0.5)", "pyautogui.press('y')")
    assert (set(before), editor()) == ({"X"}, before + "y")


def pressed(received):
    """The keys that went down, and whether Shift was down for each."""
    return [(keysym, bool(state & 1)) for kind, _, keysym, *_, state in received if kind == "KeyPress"]


@pytest.mark.fault("right-action-lost")
def test_a_script_presses_the_keys_that_it_means(events):
    calls = {
        "press('Page_Down')": ["Next"],
        "press(['ArrowLeft', 'KP_Enter', 'Backspace'])": ["Left", "Return", "BackSpace"],
        "hotkey('ctrl+a')": ["Control_L", "a"],
        "hotkey('Ctrl', 'A')": ["Control_L", "a"],
        "hotkey(['control', 'plus'])": ["Control_L", "Shift_L", "plus"],
        "hotkey('super', 'F9')": ["F9"],  # GNOME Shell keeps the Super key itself.
        "press('tab', presses=2, interval=0.1)": ["Tab", "Tab"],
        "typewrite(['b', 'esc'])": ["b", "Escape"],
    }
    for call, keys in calls.items():
        assert [key for key, _ in pressed(events(f"pyautogui.{call}")) if key != "Super_L"] == keys, call
    assert pressed(events("with pyautogui.hold('Control_L'): pyautogui.press('S')")) == [
        ("Control_L", False),
        ("s", False),
    ]


@pytest.mark.parametrize(
    ("call", "told"),
    [
        ("press('pagedwn')", "unknown key 'pagedwn'. The nearest match is 'pagedown'"),
        ("hotkey('ctrl', 'fn')", "no key 'fn'"),
        ("click(2500, 300)", r"\(2500, 300\) is off the screen, which is 1920x1080"),
        ("moveTo(-5, 300)", "off the screen"),
        ("click(5, 5, button='back')", "the button cannot be 'back'"),
        ("write('a\\x07')", "no key types U\\+0007"),
        ("click(5, 5, buton='left')", "TypeError: .*'buton'"),
    ],
)
def test_a_script_is_told_what_cannot_be_done(kept_desktop, call, told):
    with pytest.raises(ActionError, match=told):
        kept_desktop.run_pyautogui(f"pyautogui.{call}")


@given(
    st.fixed_dictionaries(
        {"type": st.sampled_from(["click", "press", "type", "move", "key_down", "reboot"])},
        optional=dict.fromkeys(
            ("target", "keys", "count", "text", "interval", "key"),
            st.recursive(st.none() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3),
        ),
    )
)
def test_whatever_a_script_sends_is_an_action_or_the_agents_fault(message):
    try:
        action = script_actions.checked(message, (1920, 1080))
    except ActionError:
        return
    action.pop("interval", None)
    assert parse(action)[0].type == message["type"]


def test_a_script_that_fails_lets_go_of_its_keys_and_buttons(kept_desktop, events):
    with pytest.raises(ActionError, match="ZeroDivisionError"):
        kept_desktop.run_pyautogui("pyautogui.keyDown('shift'); pyautogui.mouseDown(900, 500); 1 / 0")
    kept_desktop.settle()
    assert [(kind, state) for kind, *_, state in events("press('a')")] == [("KeyPress", 0), ("KeyRelease", 0)]


def test_a_script_drags_and_scrolls_as_typed_actions_do(events):
    script = "pyautogui.moveTo(800, 400); pyautogui.drag(300, 0, duration=5); pyautogui.scroll(-2)"
    buttons = [(kind, button, x) for kind, button, _, x, *_ in events(script) if kind != "Motion"]
    assert buttons[:3] == [("ButtonPress", 1, 800), ("ButtonRelease", 1, 1100), ("ButtonPress", 5, 1100)]


@pytest.mark.fault("right-action-lost")
def test_each_paste_of_a_script_gets_its_own_clipboard(kept_desktop, editor):
    script = "import pyperclip\nfor word in 'one', 'two', 'three': pyperclip.copy(word); pyautogui.hotkey('ctrl', 'v')"
    do(kept_desktop, script)
    assert editor() == "onetwothree"


SLOW_FORM = """
import tkinter
root = tkinter.Tk(); root.title("slow"); root.attributes("-fullscreen", True)
def ask():
    root.bind("<Key>", lambda event: root.title(root.title() + event.char))
root.bind("<ButtonRelease>", lambda event: (root.unbind("<Key>"), root.after(400, ask)))
root.mainloop()
"""


@pytest.mark.fault("right-action-lost")
def test_an_action_in_the_middle_of_a_turn_waits_for_a_late_reaction_but_not_with_osworlds_timing(provider):
    task = Task(id="test/slow", domain="test", build=lambda rng: replace(TASK.build(rng), setup=[slow_form]))
    slow_form = setup.start("python3", "-c", SLOW_FORM, window="slow")
    script = "pyautogui.click(900, 500); pyautogui.write('a')"
    with deskgym.make(task, provider=provider) as env:
        env.reset()
        env.step(script)
        env.step(["click(800, 500)", "type('b')"])
        assert env.desktop.windows()[-1].title == "slowab"
        began = time.monotonic()
        acting.perform(Code(source=f"pyautogui.PAUSE = 1; {script}"), env.desktop, "osworld")
        assert time.monotonic() - began >= 2  # The library's own pause follows each call.


@pytest.mark.fault("text-garbled")
def test_text_and_shortcuts_arrive_on_any_keyboard_layout(desktop):
    setup.start("gedit", window="gedit")(desktop)
    text = f"{ASCII} ü Я"

    def content():
        return next(node.text for node in desktop.elements() if node.role == "text" and "editable" in node.states)

    def typed_over():
        do(desktop, "hotkey('ctrl', 'a')", Type(text=text))
        return content()

    def layouts(*names):
        sources = str([("xkb", name) for name in names])
        setup.run("gsettings", "set", "org.gnome.desktop.input-sources", "sources", sources)(desktop)
        wait_for(lambda: ",".join(names) in shell(desktop, "setxkbmap -query"), "the layouts to load", 30)
        desktop.settle()

    assert typed_over() == text
    layouts("de")
    assert typed_over() == text
    layouts("de", "fr", "ru")
    # With each, what the key beside Caps Lock types.
    for switch, key in (("win+space", "q"), ("win+shift+space", "ф")):
        do(desktop, f"hotkey({switch!r})")
        assert typed_over() == text
        do(desktop, "hotkey('ctrl', 'a')")
        desktop.run_pyautogui(
            "pyautogui.platformModule.keyboardMapping['a'] = 38; pyautogui.press('a')", settling=False
        )
        desktop.settle()
        assert content() == key
