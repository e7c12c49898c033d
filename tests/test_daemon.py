"""The guest daemon's screen, files, programs and ports, on a real desktop."""

import hashlib
import io
import os
import socket
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import do, shell
from PIL import Image, ImageChops

from deskgym.core.desktop import DesktopSpec
from deskgym.core.errors import GuestError
from deskgym.desktop import setup
from deskgym.desktop.waiting import find_window, focus, wait_for


def picture(png):
    return Image.open(io.BytesIO(png)).convert("RGB")


def test_the_screenshot_is_what_the_x_server_shows_plus_the_pointer(kept_desktop):
    do(kept_desktop, "move(900, 595)")
    grab = "import sys; from PIL import ImageGrab; ImageGrab.grab(xdisplay=':0').save(sys.stdout.buffer, 'PNG')"
    below_clock = (0, 40, 1920, 1080)
    theirs = picture(kept_desktop.run(["python3", "-c", grab]).stdout).crop(below_clock)
    bare, pointed = (picture(kept_desktop.screenshot(cursor=each)).crop(below_clock) for each in (False, True))
    assert ImageChops.difference(bare, theirs).getbbox() is None
    left, top, right, bottom = ImageChops.difference(bare, pointed).getbbox()
    assert 890 < left <= 900 < right < 930
    assert 545 < top <= 555 < bottom < 590


def test_a_screenshot_follows_small_changes_and_is_a_valid_file(kept_desktop):
    """Parts that have not changed are reused. Pillow overlooks a wrong checksum, and zlib does not."""
    for point in ((960, 39), (40, 1079), (40, 80)):
        do(kept_desktop, f"move{point}")
        png = kept_desktop.screenshot()
        assert len(zlib.decompress(png[41:-16])) == 1080 * (1 + 1920 * 3)
    do(kept_desktop, "move(1500, 900)")
    kept_desktop.settle(strict=True)
    shell(kept_desktop, "python3 -c 'from PIL import ImageGrab; ImageGrab.grab().save(\"/tmp/x.bmp\")'")
    ours, theirs = kept_desktop.screenshot(cursor=False), kept_desktop.read_file("/tmp/x.bmp")
    below_clock = [Image.open(io.BytesIO(each)).convert("RGB").crop((0, 32, 1920, 1080)) for each in (ours, theirs)]
    assert below_clock[0].tobytes() == below_clock[1].tobytes()


def test_the_screen_has_the_size_asked_for(provider):
    with provider.start(DesktopSpec(width=1023, height=701)) as desktop:
        assert picture(desktop.screenshot()).size == (1023, 701)
        setup.start("libreoffice", "--calc", window="Calc")(desktop)
        x, y, width, height = desktop.windows()[-1].box
        assert (x + width, y + height) == (1023, 701)


def test_files_go_in_and_out(kept_desktop):
    data = os.urandom(5 << 20)
    kept_desktop.write_file("~/new földer/deep/a b.bin", data, mode=0o600)
    assert kept_desktop.read_file("/home/user/new földer/deep/a b.bin") == data
    assert shell(kept_desktop, "stat -c '%U %a' new*/deep/*") == "user 600\n"
    listed = kept_desktop.list_files("new földer", recursive=True)
    assert [(each.path, each.kind) for each in listed] == [("deep", "folder"), ("deep/a b.bin", "file")]


@pytest.mark.parametrize(
    ("making", "told"),
    [
        ("true", "No such file"),
        ("mkfifo odd", "not a regular file"),
        ("ln -s /dev/zero odd", "not a regular file"),
        ("ln -s odd odd", "Too many levels"),
        ("truncate -s 300M odd", "larger than 256 MiB"),
    ],
)
def test_what_is_no_ordinary_file_is_refused_at_once(kept_desktop, making, told):
    shell(kept_desktop, f"rm -f odd; {making}")
    with pytest.raises(GuestError, match=told):
        kept_desktop.read_file("odd")


def test_a_link_leads_to_the_desktops_file_and_not_the_daemons(kept_desktop):
    shell(kept_desktop, "echo mine > /tmp/target; ln -s ../../../../../tmp/target link")
    assert kept_desktop.read_file("link") == b"mine\n"


def test_programs_run_in_the_users_session(kept_desktop):
    result = kept_desktop.run(["sh", "-c", "cat; id -un; pwd; echo $DISPLAY >&2; sleep 999 & exit 3"], stdin=b"in\n")
    assert (result.returncode, result.stdout, result.stderr) == (3, b"in\nuser\n/home/user\n", b":0\n")
    assert shell(kept_desktop, "echo password | sudo -S -p '' id -u") == "0\n"
    with pytest.raises(GuestError, match="Cannot start nonesuch: No such file"):
        kept_desktop.launch(["nonesuch"])


def test_a_program_that_overruns_is_killed(kept_desktop):
    with pytest.raises(GuestError, match="did not end within"):
        kept_desktop.run(["sh", "-c", "sleep 777 & wait"], timeout=0.5)
    wait_for(lambda: all(each.argv != ("sleep", "777") for each in kept_desktop.processes()), "sleep to end", 10)


def test_a_waiting_call_holds_up_no_other(kept_desktop):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(shell, kept_desktop, "until [ -e go ]; do sleep 0.05; done; echo went", timeout=30)
        kept_desktop.screenshot()
        kept_desktop.write_file("go", b"")
        assert waiting.result() == "went\n"


def test_windows_are_listed_activated_and_closed(kept_desktop):
    setup.start("gedit", "naïve.txt", window="naïve.txt")(kept_desktop)
    do(kept_desktop, "hotkey('ctrl', 'alt', 't')", "wait(window='user@')")
    editor = find_window(kept_desktop, "naïve.txt")
    assert (editor.wm_class, editor.active) == ("gedit.Gedit", False)
    focus(kept_desktop, editor)
    assert kept_desktop.windows()[-1].id == editor.id
    for window in kept_desktop.windows():
        kept_desktop.close_window(window)
    wait_for(lambda: not kept_desktop.windows(), "the windows to close", 20)


def test_settling_waits_for_a_program_that_works_without_painting(kept_desktop):
    work = "import time\nwhile time.process_time() < 1: pass\nopen('worked', 'w')"
    kept_desktop.launch(["python3", "-c", work])
    assert kept_desktop.settle(limit=60)
    assert kept_desktop.read_file("worked") == b""


LATE_SHORTCUT = """
import tkinter
root = tkinter.Tk(); root.title("late"); root.attributes("-fullscreen", True)
def cut(event):
    root.unbind("<Control-x>")
    with open("cuts", "a") as file:
        file.write("x")
root.bind("<ButtonRelease>", lambda event: root.after(130, root.bind, "<Control-x>", cut))
root.mainloop()
"""


def test_a_shortcut_that_a_click_enables_on_a_timer_is_not_lost(kept_desktop):
    setup.start("python3", "-c", LATE_SHORTCUT, window="late")(kept_desktop)
    kept_desktop.write_file("cuts", b"")
    for keys in ["hotkey('ctrl', 'x')", "pyautogui.hotkey('ctrl', 'x')"] * 3:
        do(kept_desktop, "click(900, 500)", keys)
    kept_desktop.close_window(find_window(kept_desktop, "late"))
    wait_for(lambda: not find_window(kept_desktop, "late"), "the window to close")
    assert kept_desktop.read_file("cuts") == b"x" * 6


SLEEPY_DIALOG = """
import tkinter
root = tkinter.Tk(); root.title("sleepy"); root.attributes("-type", "dialog")
root.bind("<Return>", lambda event: root.after(400, root.destroy))
root.mainloop()
"""


@pytest.mark.parametrize("enter", ["press('enter')", "type('a\\n')", "pyautogui.press('Enter')"])
def test_settling_waits_for_a_dialog_that_sleeps_between_enter_and_closing(kept_desktop, enter):
    setup.start("python3", "-c", SLEEPY_DIALOG, window="sleepy")(kept_desktop)
    do(kept_desktop, enter)
    assert not find_window(kept_desktop, "sleepy")


def test_settling_gives_up_at_its_limit(kept_desktop):
    pid = kept_desktop.launch(["sh", "-c", "while :; do :; done"])
    assert not kept_desktop.settle(limit=0.3)
    kept_desktop.run(["kill", str(pid)])


def test_the_host_reaches_a_port_of_the_desktop(kept_desktop):
    with pytest.raises(GuestError, match="Cannot connect"):
        kept_desktop.connect(7001)
    kept_desktop.launch(["socat", "-t", "30", "tcp-listen:7001,fork", "exec:sha256sum"])
    wait_for(lambda: ":1B59 " in shell(kept_desktop, "cat /proc/net/tcp*"), "socat to listen", 20)
    data = os.urandom(3 << 20)
    with kept_desktop.connect(7001) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        assert connection.makefile().read().split()[0] == hashlib.sha256(data).hexdigest()


def test_the_desktop_reaches_a_service_that_the_host_offers(kept_desktop):
    def service():
        ours, theirs = socket.socketpair()
        with ours:
            ours.sendall(b"hello")
        return theirs

    kept_desktop.listen(443, service)
    assert shell(kept_desktop, "for _ in 1 2; do socat -u tcp:127.0.0.1:443 -; done") == "hellohello"
