"""Set-up steps, on a real desktop."""

import pytest
from helpers import shell

from deskgym import HarnessError
from deskgym.osworld import playing
from deskgym.osworld.assets import Assets
from deskgym.osworld.context import Context
from deskgym.osworld.machine import Machine
from deskgym.osworld.schema import Step

WAIT_THEN = "(sleep 0.5; touch {}) >/dev/null 2>&1 &"


@pytest.fixture
def run(kept_desktop, tmp_path):
    context = Context(Machine(kept_desktop), tmp_path / "files", Assets("task", home=tmp_path), password="it's")
    return lambda kind, **parameters: playing.set_up(context, [Step(type=kind, parameters=parameters)])


def titles(desktop):
    return [window.title for window in desktop.windows()]


@pytest.mark.parametrize(
    ("command", "through_shell", "printed"),
    [
        (["echo", "~/a", "$HOME", "{SCREEN_HEIGHT_HALF}"], False, "/home/user/a $HOME 540"),
        ("echo 'a  b' | wc", False, "a  b | wc"),
        ("echo {CLIENT_PASSWORD} {other} | cat; exit 3", "true", "it's {other}"),
    ],
)
def test_commands_take_each_form(run, tmp_path, command, through_shell, printed):
    run("command", command=command, shell=through_shell, stdout="out")
    assert (tmp_path / "files" / "out").read_text() == printed + "\n"


def test_a_command_is_repeated_until_its_condition_holds(run, kept_desktop):
    run("execute", command="echo >> tries; wc -l < tries", shell=True, until={"stdout": "3"})
    assert kept_desktop.read_file("~/tries") == b"\n" * 3


def test_a_verification_is_waited_for(run, kept_desktop):
    checks = {"command_success": "test -e late"}
    run("execute_with_verification", command=WAIT_THEN.format("late"), shell=True, verification=checks)
    assert kept_desktop.read_file("~/late") == b""
    with pytest.raises(HarnessError, match=r"step 1 \(execute_with_verification\)"):
        run("execute_with_verification", command="true", verification={"window_exists": "absent"}, max_wait_time=0.2)


def test_a_document_is_uploaded_opened_saved_and_closed(run, kept_desktop, tmp_path):
    (tmp_path / "start.txt").write_text("text\n")
    run("upload_file", files=[{"local_path": "start.txt", "path": "$HOME/new/letter.txt"}])
    run("open", path="~/new/letter.txt")
    run("launch", command="gnome-terminal")
    run("activate_window", window_name="letter.txt (~/new) - gedit", strict=True)
    keys = "import pyautogui, time; pyautogui.write('new '); time.sleep(0.1); pyautogui.hotkey(['ctrl', 's'])"
    run("execute", command=["python", "-c", keys])
    assert b"new " in kept_desktop.read_file("~/new/letter.txt")
    run("close_window", window_name="GEDIT", strict=True)
    assert any("gedit" in title for title in titles(kept_desktop))
    run("close_window", window_name="gedit.Gedit", by_class=True)
    assert not any("gedit" in title for title in titles(kept_desktop))


def test_a_launch_waits_for_its_window_and_a_kill_for_the_end(run, kept_desktop):
    run("launch", command="VLC_VERBOSE=-1 vlc --no-audio", shell=True)
    assert "VLC media player" in titles(kept_desktop)
    run("launch", command=["pkill", "vlc"])
    assert not shell(kept_desktop, "pgrep --runstates R,S,D vlc")


def test_the_wallpaper_is_changed(run, kept_desktop):
    kept_desktop.write_file("~/paper.png", picture := kept_desktop.screenshot())
    run("change_wallpaper", path="~/paper.png")
    assert Machine(kept_desktop).wallpaper() == picture


def test_a_step_that_osworld_lacks_too_is_an_error(run):
    with pytest.raises(HarnessError, match="no meaning in OSWorld"):
        run("replay", trajectory="x")
