"""The same actions give the same score on a starved desktop, and beside the agent's own busy programs."""

import io
from contextlib import contextmanager
from types import SimpleNamespace

import openpyxl
import pytest
from helpers import TASK, descendants, do, groups_of

import deskgym
from deskgym.core.errors import ActionError, HarnessError
from deskgym.desktop import setup
from deskgym.guest.deadline import Deadline

BUSY_LOOP = ["sh", "-c", "while :; do :; done"]
# It works for 30 ms on each key, and then adds it to a file.
SLOW_EDITOR = """
import time, gi
gi.require_version("Gtk", "3.0")
from gi.repository import Gtk
def typed(window, event):
    until = time.process_time() + 0.03
    while time.process_time() < until:
        pass
    with open("typed", "a") as file:
        file.write(event.string)
window = Gtk.Window(title="slow editor")
window.connect("key-press-event", typed)
window.show()
Gtk.main()
"""
# It works for 4 s once the file "go" is there, and then ends. It may draw new pictures meanwhile.
SLOW_START = """
import os, random, sys, time, tkinter
window = tkinter.Tk() if "animated" in sys.argv else None
while not os.path.exists("go"):
    time.sleep(0.1)
while time.process_time() < 4:
    if window:
        window.configure(background=f"#{random.getrandbits(24):06x}")
        window.update()
"""


@contextmanager
def starved(desktop, share):
    """The kernel gives the desktop this share of one processor, as a loaded host would."""
    groups = {group for pid in descendants(int(desktop.name)) for group in groups_of(pid)}
    quotas = [file for group in groups for file in (group / "cpu.max", group / "cpu.cfs_quota_us") if file.exists()]
    if not quotas:
        pytest.skip("desktops have no control group for the processor")
    usual = quotas[0].read_text()
    quotas[0].write_text(str(round(share * 100_000)))
    try:
        yield
    finally:
        quotas[0].write_text(usual)


@pytest.mark.fault("right-action-lost")
def test_a_table_that_is_typed_and_saved_on_a_starved_desktop_is_all_there(provider):
    rows = [[f"{row}{column}-item" for column in "abcde"] for row in range(1, 9)]
    table = "".join("\t".join(row) + "\n" for row in rows)
    with deskgym.make("calc/line-totals", provider=provider, screen=(1280, 720)) as env:
        env.reset(seed=1)
        with starved(env.desktop, 0.15):
            script = f"pyautogui.hotkey('ctrl', 'home'); pyautogui.write({table!r}); pyautogui.hotkey('ctrl', 's')"
            assert env.step([script, "DONE"])[0]["error"] == ""
        (saved,) = [content for key, content in env.evidence().items.items() if key.endswith("orders.xlsx")]
    sheet = openpyxl.load_workbook(io.BytesIO(saved)).active
    assert [[cell.value for cell in row] for row in sheet["A1:E8"]] == rows


def test_time_limits_leave_out_the_time_in_which_the_desktop_was_kept_waiting(kept_desktop):
    work = "import time\nwhile time.process_time() < 0.6: pass\n"
    with starved(kept_desktop, 0.1):
        assert kept_desktop.run(["python3", "-c", work], timeout=3).returncode == 0
        kept_desktop.run_pyautogui(work, timeout=3)
        kept_desktop.launch(["python3", "-c", f"{work}import tkinter; tkinter.Tk(className='late').mainloop()"])
        do(kept_desktop, "wait(window='late', seconds=3)")
        with pytest.raises(ActionError, match=r"stopped after 0\.5 s"):
            kept_desktop.run_pyautogui("while True: pass", timeout=0.5)


@pytest.mark.fault("right-action-lost")
def test_queued_input_is_waited_for_although_a_busy_loop_keeps_the_desktop_from_settling(desktop):
    setup.start("python3", "-c", SLOW_EDITOR, window="slow editor")(desktop)
    desktop.launch(BUSY_LOOP)
    desktop.send_input(deskgym.Press(keys=("a",), count=100))
    assert not desktop.settle(limit=0.3)
    assert {file.path: file.size for file in desktop.list_files(".")}["typed"] == 100


@pytest.mark.fault("right-action-lost")
@pytest.mark.parametrize("program", ["new", "animated", "old"])
def test_only_a_program_that_is_starting_is_waited_for_beyond_the_limit(desktop, program):
    desktop.settle()
    desktop.launch(["python3", "-c", SLOW_START, program])
    if program == "old":
        desktop.settle()
    desktop.run(["touch", "go"])
    assert desktop.settle(limit=1.8) == (program == "new")


@pytest.mark.fault("read-before-saved")
def test_grading_waits_for_a_save_that_pauses_and_a_busy_loop_earns_no_retry(provider):
    with deskgym.make(TASK, provider=provider, session="light") as env:
        for busy in (False, True):
            word = env.reset()[0]["instruction"].split()[-1]
            if busy:
                env.desktop.launch(BUSY_LOOP)
            letters = " ".join(word)
            save = f"for letter in {letters}; do printf $letter; sleep {1.8 if busy else 0.9}; done > note.txt"
            env.desktop.launch(["sh", "-c", save])
            assert env.step("DONE")[1] == 1


@pytest.mark.parametrize(
    ("ran", "waited", "outcome"),
    [
        (0, 0, 10),  # The desktop sleeps.
        (1, 0, 10),  # A busy loop has a processor.
        (2, 900, 10),  # The agent's own threads wait for each other.
        (0.1, 0.9, 100),  # The host is loaded.
        (0.1, 30, 100),
        (0.01, 0.99, None),  # The host is overloaded.
    ],
)
def test_a_deadline_counts_the_desktops_own_time(monkeypatch, ran, waited, outcome):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr("deskgym.guest.deadline.time", SimpleNamespace(monotonic=lambda: clock.now))
    deadline = Deadline(10, lambda: ({"7": clock.now * ran * 1e9}, {"7/task/7": clock.now * waited * 1e9}))

    def sleep_through():
        for seconds in deadline.slices():
            clock.now += seconds

    if outcome:
        sleep_through()
        assert clock.now == pytest.approx(outcome, rel=0.06)
    else:
        with pytest.raises(HarnessError, match=r"The host is overloaded: in 12\d s it gave this desktop 1.2 s"):
            sleep_through()
