"""Mouse and keyboard, judged by what real applications receive."""

import json

import pytest
from helpers import do, shell

from deskgym import Type
from deskgym.core.errors import ActionError
from deskgym.core.keys import KEYSYMS
from deskgym.desktop import setup
from deskgym.desktop.waiting import wait_for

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
