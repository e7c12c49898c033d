"""The getters of files, commands and settings, on a real desktop."""

import base64
import io
import json
import socket
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pytest
from getter_cases import Handler, Holds, Such, each, finds, get, misses, new_context, serving
from helpers import shell

from deskgym.core.errors import BadResult, UsageError
from deskgym.desktop.waiting import find_window, focus, wait_for
from deskgym.osworld import guest_http
from deskgym.osworld.files import BadTask
from deskgym.osworld.forward import Forward
from deskgym.osworld.getters import applications, system
from deskgym.osworld.machine import Machine

CHROME = "~/.config/google-chrome"
PREFERENCES, STATE = f"{CHROME}/Default/Preferences", f"{CHROME}/Local State"
BOOKMARKS, HISTORY, COOKIES = (f"{CHROME}/Default/{name}" for name in ("Bookmarks", "History", "Cookies"))
FONTS = {"default_font_size": 16, "default_fixed_font_size": 13}
VLCRC, GIMPRC, MIME = "~/.config/vlc/vlcrc", "~/.config/GIMP/2.10/it's rc", "~/.config/mimeapps.list"
SLIDE = {"ppt_file_path": "~/a.pptx", "slide_index": "1", "dest": "linked"}
SHEET = {"path": "~/a.xlsx", "file_type": "xlsx", "file_content": "last_row"}
PICTURE = "gsettings set org.gnome.desktop.background picture-uri"
BACKGROUND = '<s xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">{}</s>'


def prefs(dotted, value, file=PREFERENCES):
    for key in reversed(dotted.split(".")):
        value = {key: value}
    return {file: json.dumps(value)}


def database(script):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()


def workbook(*rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(buffer)
    return {"~/a.xlsx": buffer.getvalue()}


def deck(kind, target, slide=""):
    links = f'<Relationship Id="1" Type="x/image" Target="../media/other"/><Relationship Id="2" Type="x/{kind}" '
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("ppt/slides/_rels/slide2.xml.rels", f'<R xmlns="rels">{links} Target="{target}"/></R>')
        archive.writestr("ppt/slides/slide2.xml", BACKGROUND.format(slide))
        for name in ("ppt/media/wanted", "ppt/media/other", "../escaped", "gold"):
            archive.writestr(name, name)
    return {"~/a.pptx": buffer.getvalue()}


def players(**subtypes):
    entries = {f"~/.local/share/applications/{name}.desktop": "[Desktop Entry]\nType=Application\nExec=true\n"
               for name in subtypes}  # fmt: skip
    lines = [f"video/{subtype}={name}.desktop\n" for name, each in subtypes.items() for subtype in each]
    return entries | {MIME: "[Default Applications]\n" + "".join(lines)}


def named(name, data):
    return Such(lambda path: Path(path).name == name and Holds(data) == path)


ALL_VIDEO = system._VIDEO.split()
CASES = [
    finds("vm_file", named("b", b""), {"~/a": ""}, path="$HOME/a", dest="b", unknown=1),
    finds("vm_file", [Holds(b"1"), None], {"~/a": "1", "~/b": "2"}, path=["~/a", "~/b", "~/c", "~/a"],
          dest=["a", "b", "c"], multi="true", gives=[2, 0, 0]),
    finds("vm_file", Such(lambda path: Holds(b"2") == str(Path(path).with_name("b"))), {"~/a": "1", "~/b": "2"},
          path=["~/a", "~/b"], dest=["a", "b"], multi=True),
    finds("vm_file", named("b_%.csv", b"1"), {"~/a": "1"}, path="~/a", dest="b.csv", time_suffix=True,
          time_format="%%"),
    misses("vm_file", None, path="/home/user", dest="b"),
    misses("vm_file", BadTask, path=["~/a"], dest=["b"]),
    misses("vm_file", UsageError, path="~/a", dest="../b"),
    finds("vm_command_line", "a\nb\n", command=r"printf 'a\r\nb\n'; exit 3", shell="true"),
    finds("vm_command_line", "/home/user/a | $HOME\n", command=["echo", "~/a", "|", "$HOME"]),
    finds("vm_command_line", "a  b\n", command="echo 'a  b'"),
    misses("vm_command_line", None, command=["no-such-program"]),
    misses("vm_command_line", None, command=["printf", r"ok\377"]),
    misses("vm_command_line", BadTask, command="echo 'a"),
    finds("vm_command_error", "bad\n", command="echo good; echo bad >&2", shell=True),
    misses("vm_command_error", None, command="no-such-program"),
    finds("bookmarks", {"other": {}}, prefs("roots.other", {}, BOOKMARKS)),
    misses("bookmarks", {}, {BOOKMARKS: "{}"}),
    misses("bookmarks", []),
    misses("bookmarks", BadResult, {BOOKMARKS: "{"}),
    finds("find_unpacked_extension_path", ["/b", "/a"], prefs("extensions.settings", {2: {"path": "/b"},
                                                                                      1: {"path": "/a"}})),
    misses("find_unpacked_extension_path", "Google", prefs("extensions.settings", {2: {"path": "/b"}, 1: {}})),
    finds("find_installed_extension_name", ["Zoom"], prefs("extensions.settings.id.manifest.name", "Zoom")),
    misses("find_installed_extension_name", "Google", prefs("extensions.settings.id.path", "/a")),
    finds("enable_do_not_track", "true", prefs("enable_do_not_track", True)),
    misses("enable_do_not_track", "false", {PREFERENCES: "[" * 100_000}),
    finds("profile_name", "Zoë", prefs("profile.name", "Zoë")),
    misses("profile_name", None, prefs("profile", [])),
    finds("new_startup_page", "true", {PREFERENCES: "{}"}),
    finds("new_startup_page", "true", prefs("session.restore_on_startup", 5)),
    misses("new_startup_page", "false", prefs("session", {})),
    misses("new_startup_page", "Google"),
    finds("enable_safe_browsing", "true", prefs("safebrowsing.enabled", True)),
    finds("enable_safe_browsing", "true", prefs("safebrowsing.enhanced", True)),
    misses("enable_safe_browsing", "false", {PREFERENCES: "{}"}),
    finds("enable_enhanced_safety_browsing", "true", prefs("safebrowsing.enhanced", True)),
    misses("enable_enhanced_safety_browsing", "false", prefs("safebrowsing.enabled", True)),
    misses("enable_enhanced_safety_browsing", "Google"),
    finds("data_delete_automacally", "true", prefs("profile.default_content_setting_values", {})),
    misses("data_delete_automacally", "false", prefs("profile", {})),
    misses("data_delete_automacally", "false", prefs("profile.default_content_setting_values.has_migrated_x", True)),
    misses("data_delete_automacally", "Google", {PREFERENCES: "{}"}),
    finds("chrome_font_size", {"default_font_size": 24}, prefs("webkit.webprefs.default_font_size", 24)),
    misses("chrome_font_size", FONTS | {"minimum_font_size": 13}, {PREFERENCES: "{}"}),
    misses("chrome_font_size", FONTS),
    finds("default_search_engine", "Bing", prefs("default_search_provider_data.template_url_data.short_name", "Bing")),
    misses("default_search_engine", "Google", {PREFERENCES: "{}"}),
    finds("enabled_experiments", ["flag@1"], prefs("browser.enabled_labs_experiments", ["flag@1"], STATE)),
    misses("enabled_experiments", []),
    finds("chrome_language", "de", prefs("intl.app_locale", "de", STATE)),
    misses("chrome_language", "en-US", prefs("intl.app_locale", "de")),
    finds("chrome_color_scheme", "dark", prefs("browser.theme", {"color_scheme": 1, "color_scheme2": " 2 "})),
    finds("chrome_color_scheme", "light", prefs("extensions.theme.system_theme", False)),
    finds("chrome_color_scheme", "dark",
          {PREFERENCES: "{"} | prefs("browser.theme.color_scheme", "Dark", f"{CHROME}/Profile 1/Preferences")),
    misses("chrome_color_scheme", "system", prefs("browser.theme", {"color_scheme": 1, "color_scheme2": 0})),
    finds("history", [("u", "t", 5)], {HISTORY: database(
        "CREATE TABLE urls (id, url, title, last_visit_time); INSERT INTO urls VALUES (1, 'u', 't', 5)")}, dest="h?"),
    misses("history", None, {HISTORY: "no database"}, dest="h"),
    misses("history", None, dest="h"),
    finds("cookie_data", [(1, ".a.com", b"\0")], {COOKIES: database(
        "CREATE TABLE cookies (a, host_key, b); INSERT INTO cookies VALUES (1, '.a.com', x'00')")}, dest="c"),
    misses("cookie_data", None, {COOKIES: database(
        "CREATE VIEW cookies AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n")},
        dest="c"),
    finds("vlc_config", Holds(b"a=1"), {VLCRC: "a=1"}, dest="vlcrc"),
    misses("vlc_config", BadResult, {VLCRC: None}, dest="vlcrc"),
    finds("gimp_config_file", Holds(b"(a 1)"), {GIMPRC: "(a 1)"}, file_name="it's rc", dest="rc"),
    misses("gimp_config_file", None, {GIMPRC: ""}, file_name="it's rc", dest="rc"),
    finds("audio_in_slide", named("wanted", b"ppt/media/wanted"), deck("audio", "../media/wanted"), **SLIDE),
    finds("audio_in_slide", named("linked", b"1"), deck("audio", "file:///home/user/a") | {"~/a": "1"}, **SLIDE),
    misses("audio_in_slide", None, deck("video", "../media/wanted"), **SLIDE),
    misses("audio_in_slide", None, deck("audio", "../media/absent"), **SLIDE),
    misses("audio_in_slide", None, deck("audio", "../media/wanted"), **SLIDE | {"slide_index": 0}),
    misses("audio_in_slide", BadResult, deck("audio", "../../../escaped"), **SLIDE),
    misses("audio_in_slide", BadResult, deck("audio", "../../gold"), **SLIDE),
    misses("audio_in_slide", BadResult, deck("audio", "NULL"), **SLIDE),
    misses("audio_in_slide", BadResult, {"~/a.pptx": "no archive"}, **SLIDE),
    finds("background_image_in_slide", Holds(b"ppt/media/wanted"),
          deck("image", "../media/wanted", '<blip r:embed="1"/><bgPr><f><blip r:embed="2"/></f></bgPr>'), **SLIDE),
    misses("background_image_in_slide", None, deck("image", "../media/wanted", '<blip r:embed="2"/>'), **SLIDE),
    misses("background_image_in_slide", BadResult, **SLIDE),
    finds("content_from_vm_file", ["Ann", "147", "147.0", "nan"],
          workbook([*"abcd"], ["Bo", 1, 0.5, "x"], ["Ann", 147, 147, None]), **SHEET),
    misses("content_from_vm_file", BadResult, workbook([*"abcd"]), **SHEET),
    misses("content_from_vm_file", None, workbook([*"abcd"]), **SHEET | {"file_content": "first_row"}),
    misses("content_from_vm_file", UsageError, **SHEET | {"file_type": "csv"}),
    finds("vm_wallpaper", Holds(b"png"), {"~/a.png": "png", "sh": f"{PICTURE} file://$HOME/a.png"}, dest="w"),
    misses("vm_wallpaper", Holds(b""), {"~/a b.png": "png", "sh": f"{PICTURE} file://$HOME/a%20b.png"}, dest="w"),
    finds("shortcuts_on_desktop", {"it's.desktop": "é"},
          {"~/Desktop/it's.desktop": "é", "~/Desktop/a.txt": "", "~/Desktop/in/b.desktop": ""}),
    misses("shortcuts_on_desktop", BadResult, {"~/Desktop/a.desktop": b"\xff"}),
    misses("shortcuts_on_desktop", BadResult, {"sh": "rm -r ~/Desktop"}),
    finds("default_video_player", "b.desktop\n", players(a=ALL_VIDEO[:21], b=ALL_VIDEO[21:])),
    misses("default_video_player", "b.desktop\n", players(a=["mp4"], b=set(ALL_VIDEO) - {"mp4"})),
    finds("list_directory", {"type": "directory", "name": "d", "children": [
        {"type": "directory", "name": "e", "children": [{"type": "file", "name": ".f"}]}]},
          {"~/d/e/.f": ""}, path="/home/user/d"),
    misses("list_directory", None, {"~/a": ""}, path="/home/user/a"),
    finds("vm_screen_size", {"width": 1920, "height": 1080}),
    misses("vm_window_size", None, app_class_name="vlc"),
    misses("vm_terminal_output", None),
    finds("accessibility_tree", Such(lambda tree: tree.startswith("<desktop-frame") and "<application " in tree)),
    misses("vlc_playing_info", BadResult, dest="status.xml"),
    misses("replay", UsageError, trajectory=[{"type": "system", "param": "id"}]),
]  # fmt: skip

KEYS = [
    {"type": "typewrite", "param": "wrong"},
    {"type": "hotkey", "param": ["ctrl", "u"]},
    {"type": "typewrite", "param": "echo 'a'b\\\\ >~/typed; echo typed$((6*7))"},
    {"type": "press", "param": "enter"},
]
IN_TERMINAL = [
    finds("replay", None, trajectory=KEYS),
    finds("vm_terminal_output", Such(lambda text: "\ntyped42\n" in text and text.endswith("$"))),
    finds("vm_window_size", Such(lambda size: 300 < size["height"] < size["width"]), app_class_name="GNOME-terminal"),
    # The shell stands for the editor and its extension. To it, the palette's keys recall the last command.
    finds("vscode_config", Holds(b"it's\n"), vscode_extension_command='\necho "it\'s" >out', path="~/out", dest="o"),
    misses("vscode_config", None, vscode_extension_command="true", path="~/never", dest="o"),
]
WITH_VLC = [
    finds("vlc_playing_info", Holds(b"<root/>"), "password", dest="status.xml"),
    misses("vlc_playing_info", None, "another", dest="status.xml"),
]
ALL = CASES + IN_TERMINAL + WITH_VLC


@pytest.fixture
def context(kept_desktop, tmp_path):
    return new_context(Machine(kept_desktop), tmp_path)


@pytest.fixture(scope="module", autouse=True)
def _no_profile(kept_desktop):
    shell(kept_desktop, f"rm -rf {CHROME}")


@each(CASES)
def test_getter(case, context):
    files = dict(case.given or {})
    script = files.pop("sh", "")
    paths = [context.machine.expand(path) for path in files]
    for path, data in zip(paths, files.values(), strict=True):
        if data is None:
            context.machine.execute(["rm", "-f", path])
        else:
            context.machine.write_file(path, data.encode() if isinstance(data, str) else data)
    assert not script or shell(context.desktop, script) == ""
    try:
        case.check(context)
    finally:
        context.machine.execute(["rm", "-f", *paths])


def test_getters_that_use_the_focused_window(context, monkeypatch):
    monkeypatch.setattr(applications, "EXTENSION_SECONDS", 1)
    context.machine.launch(["gnome-terminal"])
    focus(context.desktop, wait_for(lambda: find_window(context.desktop, "user@"), "a terminal"))
    wait_for(lambda: context.desktop.terminal_text().rstrip().endswith("$"), "the prompt")
    IN_TERMINAL[0].check(context)
    wait_for(lambda: "typed42" in context.desktop.terminal_text(), "the command to end")
    assert context.machine.read_file("~/typed") == b"ab\\\n"
    for case in IN_TERMINAL[1:]:
        case.check(context)


def test_a_failed_fetch_leaves_no_earlier_file(context):
    path = get(context, "vm_file", path="/etc/passwd", dest="a")
    assert get(context, "vm_file", path="/absent", dest="a") is None
    assert not Path(path).exists()


def test_today_is_the_first_day_in_the_desktops_zone(context):
    rules = {"relativeTime": {"from": "this month"}, "expected": {"time": "{Year}-{Month0D}-{Day0D}"}}
    days = set()
    for hour in (0, 23):
        context.started = datetime.now(UTC).replace(hour=hour, minute=15)
        day = shell(context.desktop, f"date -d @{context.started.timestamp():.0f} +%F").strip()
        assert get(context, "rule_relativeTime", rules=rules)["expected"]["time"] == day
        days.add(day)
    assert len(days) == 2


class Player(Handler):
    def do_GET(self):
        wanted = f"Basic {base64.b64encode(f':{self.server.password}'.encode()).decode()}"
        allowed = self.headers["Authorization"] == wanted and self.path == "/requests/status.xml"
        self.reply(200 if allowed else 401, "<root/>")


def test_vlcs_status_needs_the_password_and_has_a_limit(context, monkeypatch):
    monkeypatch.setattr(applications, "VLC_PORT", 8081)
    with serving(Player) as server:
        context.desktop.listen(8081, server.connect)
        for case in WITH_VLC:
            server.password = case.given
            case.check(context)
        monkeypatch.setattr(guest_http, "MAX_BYTES", 3)
        with pytest.raises(BadResult, match="more than"):
            get(context, "vlc_playing_info", dest="status.xml")


def test_a_forwarded_port_carries_both_ways_until_it_is_closed(kept_desktop):
    def call(forward):
        return socket.create_connection(("127.0.0.1", forward.port), timeout=60)

    def echo():
        with call(forward) as client:
            client.sendall(b"hello")
            client.shutdown(socket.SHUT_WR)
            try:
                return client.makefile("rb").read()
            except ConnectionResetError:
                return b""

    with Forward(kept_desktop, 7007) as forward:
        assert echo() == b""
        kept_desktop.launch(["socat", "-t60", "tcp-listen:7007,fork,bind=127.0.0.1", "exec:cat"])
        assert wait_for(echo, "the echo") == b"hello"
        held = call(forward)
        held.sendall(b"a")
        assert held.recv(1) == b"a"
    with held:
        assert held.recv(1) == b""
    assert forward._acceptor._listener.fileno() == -1
