"""What OSWorld's tasks assume of the machine, tried with the commands that they run."""

import io
import json
import re
import zipfile

import pytest
from helpers import do, shell
from openpyxl import Workbook
from PIL import Image

from deskgym.desktop import setup
from deskgym.desktop.waiting import find_window, wait_for

CSV = "csv:Text - txt - csv (StarCalc):44,34,UTF-8,,,,false,true,true,false,false,1"
SUDO = "echo password | sudo -S -p ''"
PROFILES = """[Profile1]
Name=default
IsRelative=1
Path=unused.default
Default=1

[Install0123456789ABCDEF]
Default=mine.default-release

[Profile0]
Name=default-release
IsRelative=1
Path=mine.default-release
"""


@pytest.fixture
def machine(kept_desktop):
    """The module's desktop, whose windows are closed after each test."""
    yield kept_desktop
    for window in kept_desktop.windows():
        kept_desktop.close_window(window)
    wait_for(lambda: not kept_desktop.windows(), "the windows to close")


def prints(desktop, script, text):
    wait_for(lambda: text in shell(desktop, script), f"{script} to print {text}")


def titles(desktop):
    return [window.title for window in desktop.windows()]


def applications(desktop):
    return {each.name for each in desktop.elements() if each.role == "application"}


def test_no_setting_starts_as_a_task_wants_it(machine):
    for key, value in [
        ("settings-daemon.plugins.power idle-dim", "true"),
        ("desktop.a11y.applications screen-magnifier-enabled", "false"),
        ("desktop.interface text-scaling-factor", "1.0"),
        ("desktop.notifications show-banners", "true"),
    ]:
        assert shell(machine, f"gsettings get org.gnome.{key}").strip() == value
    assert re.search(r"Volume:.* 60%", shell(machine, "pulseaudio --start; pactl list sinks"))
    players = shell(machine, "for kind in mp4 webm x-matroska; do xdg-mime query default video/$kind; done")
    assert players.split() == ["vlc.desktop", "ffplay.desktop", "ffplay.desktop"]
    assert json.loads(machine.read_file(".config/Code/User/settings.json")) == {}


def test_the_user_can_change_the_time_zone(machine):
    assert "America/New_York" in shell(machine, "timedatectl status").splitlines()[3]
    changed = shell(machine, "timedatectl set-timezone Atlantic/Reykjavik && timedatectl status && date +%z")
    assert changed.splitlines()[3].endswith("Time zone: Atlantic/Reykjavik (GMT, +0000)")
    assert changed.endswith("\n+0000\n")


def test_what_set_up_steps_install_succeeds_without_a_network(machine):
    script = f"""set -e
    {SUDO} apt-get update -y
    {SUDO} apt-get install jq unzip sysstat xsel expect tinyproxy
    pip install pygame pysrt PyMuPDF cssselect
    python -c 'import pygame, pysrt, fitz, lxml.cssselect, requests'"""
    result = machine.run(["bash", "-c", script])
    assert result.returncode == 0, result.stderr
    assert "tinyproxy" not in {each.name for each in machine.processes()}


def test_the_desktop_shows_its_files_and_wallpaper_and_has_a_trash(machine):
    def icons():
        return [each.name for each in machine.elements() if each.role == "icon" and each.name.endswith(".txt")]

    def middle():
        return Image.open(io.BytesIO(machine.screenshot())).convert("RGB").getpixel((900, 500))

    Image.new("RGB", (64, 36), (200, 0, 0)).save(picture := io.BytesIO(), "PNG")
    setup.write_files({"red.png": picture.getvalue(), "Desktop/note.txt": "text"})(machine)
    shell(machine, "gsettings set org.gnome.desktop.background picture-uri file:///home/user/red.png")
    wait_for(lambda: middle() == (200, 0, 0), "the wallpaper")
    wait_for(lambda: icons() == ["note.txt"], "the icon")
    assert shell(machine, "gio trash Desktop/note.txt") == ""
    wait_for(lambda: not icons(), "the icon to go")
    assert shell(machine, "gio trash --restore trash:///note.txt; cat Desktop/note.txt") == "text"
    wait_for(icons, "the icon to return")
    do(machine, "double_click(138, 70)")
    wait_for(lambda: titles(machine) == ["note.txt (~/Desktop) - gedit"], "the editor")


def test_files_and_the_terminal_have_ubuntus_classes_and_history_outlives_the_terminal(machine):
    setup.start("xdg-open", "Documents", window="Documents")(machine)
    assert shell(machine, "gnome-terminal --maximize --working-directory=/home/user/Music") == ""
    prints(machine, "wmctrl -lx", "~/Music")
    listing = shell(machine, "wmctrl -lx")
    assert "org.gnome.Nautilus.Org.gnome.Nautilus" in listing
    assert "gnome-terminal-server.Gnome-terminal" in listing
    assert not [each for each in machine.elements() if each.role == "icon" and each.name == "note.txt"]
    do(machine, r"type('touch typed\n')")
    prints(machine, "ls Music", "typed")
    shell(machine, "killall gnome-terminal-server")
    prints(machine, "cat .bash_history", "touch typed")


def test_chrome_has_its_names_and_port_and_saves_when_killed_and_code_is_not_chrome(machine):
    setup.write_files({"a.py": "", "b.py": "", ".config/Code/User/settings.json": '{"editor.fontSize": 15}'})(machine)
    setup.start("code", "a.py", window="a.py - Visual Studio Code")(machine)
    assert "Google Chrome" not in applications(machine)
    setup.start("gio", "launch", "/usr/share/applications/google-chrome.desktop", window=" - Google Chrome")(machine)
    assert "Google Chrome" in applications(machine)
    assert "webSocketDebuggerUrl" in shell(machine, "curl -s localhost:1337/json/version")
    do(machine, "hotkey('ctrl', 'shift', 'b')")
    shell(machine, "pkill chrome")
    prints(machine, "jq .bookmark_bar.show_on_all_tabs .config/google-chrome/Default/Preferences", "true")
    wait_for(lambda: titles(machine) == ["a.py - Visual Studio Code"], "Chrome alone to close")

    shell(machine, "code b.py")
    wait_for(lambda: titles(machine) == ["b.py - Visual Studio Code"], "the file to open in the same window")
    do(machine, "press('f1')", "type('File: Toggle Auto Save')", "press('enter')")
    prints(machine, "cat .config/Code/User/settings.json", '"files.autoSave": "afterDelay"')
    do(machine, "press('f1')", "type('workbench.action.openGlobalKeybindingsFile')", "press('enter')")
    prints(machine, "cat .config/Code/User/keybindings.json", "[")


def test_code_installs_and_lists_an_extension(machine):
    manifest = {"name": "test", "version": "0.0.1", "engines": {"vscode": "^1.80.0"}}
    with zipfile.ZipFile(package := io.BytesIO(), "w") as archive:
        archive.writestr("extension/package.json", json.dumps(manifest))
    machine.write_file("test.vsix", package.getvalue())
    assert machine.run(["code", "--install-extension", "test.vsix"]).returncode == 0
    assert b"undefined_publisher.test" in machine.run(["code", "--list-extensions", "|", "grep", "other"]).stdout


def test_thunderbird_uses_a_profile_unpacked_from_another_installation(machine):
    preferences = machine.read_file(".thunderbird/default/prefs.js").replace(b"user@example", b"unpacked@example")
    files = {"profiles.ini": PROFILES, "mine.default-release/prefs.js": preferences, "unused.default/times.json": "{}"}
    setup.write_files({f".thunderbird/{name}": content for name, content in files.items()})(machine)
    setup.start("/usr/bin/thunderbird", window="Mozilla Thunderbird")(machine)
    wait_for(lambda: any("unpacked@example.com" in each.name for each in machine.elements()), "the account")
    assert [line.split()[2] for line in shell(machine, "wmctrl -lx").splitlines()] == ["Mail.thunderbird"]


def test_vlc_reports_what_it_plays_to_those_with_the_password(machine):
    shell(machine, "ffmpeg -f lavfi -i color=size=64x64:rate=1 -t 600 clip.mp4")
    machine.launch(["xdg-open", "clip.mp4"])
    status = "localhost:8080/requests/status.xml"
    prints(machine, f"curl -s -u :password {status}", "clip.mp4")
    assert shell(machine, f"curl -s -o /dev/null -w '%{{http_code}}' -u :wrong {status}") == "401"
    wait_for(lambda: find_window(machine, "clip.mp4 - VLC media player"), "VLC's window")
    shell(machine, "pkill vlc")


def test_calc_saves_without_a_question_and_converts_while_it_is_open(machine):
    Workbook().save(book := io.BytesIO())
    machine.write_file("book.xlsx", book.getvalue())
    setup.start("xdg-open", "book.xlsx", window="book.xlsx - LibreOffice Calc")(machine)
    do(machine, r"type('42\n')", "hotkey('ctrl', 's')")
    wait_for(lambda: machine.read_file("book.xlsx") != book.getvalue(), "the save")
    machine.run(["libreoffice", "--convert-to", CSV, "--outdir", "/home/user", "/home/user/book.xlsx"])
    assert machine.read_file("book-Sheet.csv") == b"42\n"
    assert titles(machine) == ["book.xlsx - LibreOffice Calc"]
