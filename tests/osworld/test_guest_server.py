"""OSWorld's routes and accessibility XML, served for a real desktop."""

import io
import json
import os
import socket
import subprocess
import time
from pathlib import Path

import av
import httpx
import pytest
from helpers import do
from lxml import etree
from PIL import Image

from deskgym.core.desktop import Accessible
from deskgym.core.observation import Box
from deskgym.desktop import setup
from deskgym.desktop.waiting import find_window, wait_for
from deskgym.osworld.forward import Forward
from deskgym.osworld.machine import Machine
from deskgym.osworld.protocol import tree
from deskgym.osworld.protocol.server import GuestServer
from deskgym.suite._material import workbook

NS = {
    prefix: f"https://accessibility.ubuntu.example.org/ns/{suffix}"
    for prefix, suffix in {
        "st": "state",
        "attr": "attributes",
        "cp": "component",
        "val": "value",
        "act": "action",
    }.items()
}
USABLE = "[@st:showing='true' and @st:visible='true' and @st:enabled='true']"
PREFIX = "import pyautogui; import time; pyautogui.FAILSAFE = False; "


@pytest.fixture(scope="module")
def guest(kept_desktop):
    with (
        GuestServer(Machine(kept_desktop)) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{server.port}", timeout=150, trust_env=False) as client,
    ):
        yield client


def post(guest, route, **fields):
    return guest.post(route, json=fields)


def find(guest, xpath):
    return etree.fromstring(guest.get("/accessibility").json()["AT"]).xpath(xpath, namespaces=NS)


def centre(node):
    (x, y), (width, height) = (
        map(int, node.get(f"{{{NS['cp']}}}{key}").strip("()").split(", ")) for key in ("screencoord", "size")
    )
    return x + width // 2, y + height // 2


@pytest.mark.parametrize(
    ("command", "shell", "output"),
    [
        (["echo", "~/a", "$HOME"], False, "/home/user/a $HOME\n"),
        ("echo 'a  b' ~/c", False, "a  b /home/user/c\n"),
        ("printf 'a\\r\\n'; pwd", "true", "a\n/home/user\n"),
        (["echo $0 $1", "x", "y"], True, "x y\n"),
        ("sleep 200 & echo left", True, "left\n"),
    ],
)
def test_a_command_takes_each_form(guest, command, shell, output):
    reply = post(guest, "/setup/execute", command=command, shell=shell).json()
    assert reply == {"status": "success", "output": output, "error": "", "returncode": 0}


def test_scripts_give_their_output_and_run_once(guest):
    assert post(guest, "/run_python", code="print(__name__); exit(3)").json() == {
        "status": "error",
        "message": "__main__\n",
        "need_more": False,
        "output": "__main__\n",
        "error": "The exit code was 3.",
        "return_code": 3,
    }
    reply = post(guest, "/run_bash_script", script="echo $PWD >>log; [[ -e log ]] && cat log >&2", working_dir="/tmp")
    assert reply.json() == {"status": "success", "output": "/tmp\n", "error": "", "returncode": 0}
    late = post(guest, "/run_bash_script", script="sleep 100", timeout=0.1)
    assert (late.status_code, late.json()["returncode"]) == (500, -1)


def test_verification_waits_for_its_checks(guest):
    route, command = "/execute_with_verification", "(sleep 0.2; touch made) &"
    passed = post(guest, route, command=command, shell=True, verification={"command_success": "test -e made"})
    assert passed.json()["verification"] == "passed"
    failed = post(guest, route, command=["true"], verification={"window_exists": "nowhere"}, max_wait_time=0)
    assert (failed.status_code, failed.json()["status"]) == (500, "verification_failed")


@pytest.mark.parametrize(
    ("route", "request_", "status"),
    [
        ("/", {}, 404),
        ("/screenshot", {}, 405),
        ("/execute", {"content": "{}"}, 415),
        ("/execute", {"content": "{", "headers": {"Content-Type": "application/json"}}, 400),
        ("/execute", {"json": []}, 400),
        ("/execute", {"json": {"command": "echo 'open"}}, 500),
        ("/execute", {"json": {"command": ["no-such-program"]}}, 500),
        ("/execute", {"json": {"command": "echo" + " " * 200_000}}, 500),
        ("/setup/launch", {"json": {"command": []}}, 500),
        ("/run_python", {"json": {}}, 400),
        ("/run_bash_script", {"json": {"script": "true", "working_dir": "/nowhere"}}, 400),
        ("/run_bash_script", {"json": {"script": "true", "timeout": "soon"}}, 400),
        ("/window_size", {}, 400),
        ("/window_size", {"data": {"app_class_name": "nothing"}}, 500),
        ("/file", {}, 400),
        ("/file", {"data": {"file_path": "/nowhere"}}, 404),
        ("/file", {"data": {"file_path": "/tmp"}}, 500),
        ("/setup/upload", {"data": {"file_path": "a"}}, 400),
        ("/setup/upload", {"data": {"file_path": "/etc/a"}, "files": {"file_data": b"a"}}, 500),
        ("/list_directory", {"json": {"path": "/etc/passwd"}}, 400),
        ("/setup/download_file", {"json": {"path": "a"}}, 400),
        ("/setup/open_file", {"json": {"path": "/nowhere"}}, 404),
        ("/setup/activate_window", {"json": {}}, 400),
        ("/setup/close_window", {"json": {"window_name": "nothing"}}, 200),
        ("/setup/change_wallpaper", {"json": {"path": "/nowhere"}}, 404),
        ("/end_recording", {}, 400),
    ],
)
def test_a_bad_request_gets_osworlds_status(guest, route, request_, status):
    assert guest.post(route, **request_).status_code == status


@pytest.mark.parametrize(
    "headers", [{"Host": "rebound.example"}, {"Origin": "http://page.example"}, {"Sec-Fetch-Site": "cross-site"}]
)
def test_what_a_web_page_could_send_is_refused(guest, headers):
    reply = guest.post("/setup/upload", data={"file_path": "forged"}, files={"file_data": b"a"}, headers=headers)
    assert reply.status_code == 403
    assert guest.post("/file", data={"file_path": "forged"}).status_code == 404


def test_an_oversized_body_is_refused_unread(guest):
    with socket.create_connection(("127.0.0.1", guest.base_url.port)) as connection:
        connection.sendall(
            b"POST /execute HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: 99999999\r\n\r\n"
        )
        assert b" 413 " in connection.recv(100)


def test_files_go_in_and_out(guest):
    content = bytes(range(256)) * 4000
    sent = guest.post("/setup/upload", data={"file_path": "$HOME/tree/é/a.bin"}, files={"file_data": content})
    assert sent.text == f"File Uploaded: {len(content)} bytes"
    assert guest.post("/file", data={"file_path": "tree/é/a.bin"}).content == content
    inner = {"type": "directory", "name": "é", "children": [{"type": "file", "name": "a.bin"}]}
    assert post(guest, "/list_directory", path="/home/user/tree").json()["directory_tree"]["children"] == [inner]
    assert post(guest, "/setup/change_wallpaper", path="~/tree/é/a.bin").status_code == 200
    assert guest.post("/wallpaper").content == content
    assert guest.post("/desktop_path").json() == {"desktop_path": "/home/user/Desktop"}


def test_a_download_is_made_by_the_desktop_and_not_the_host(guest, kept_desktop):
    kept_desktop.write_file("served/a.txt", b"inside")
    post(guest, "/setup/launch", command="python3 -m http.server 8123 --bind 127.0.0.1 --directory served")
    wait_for(lambda: not post(guest, "/execute", command="curl -s 127.0.0.1:8123").json()["returncode"], "the server")
    assert post(guest, "/setup/download_file", url="http://127.0.0.1:8123/a.txt", path="~/got/a").text.endswith(
        "6 bytes"
    )
    assert kept_desktop.read_file("got/a") == b"inside"
    assert post(guest, "/setup/download_file", url=f"{guest.base_url}/platform", path="~/got/a").status_code == 500
    assert kept_desktop.list_files("got") == []


def test_pyautogui_types_into_a_terminal_that_is_recorded(guest, kept_desktop):
    assert guest.get("/terminal").json() == {"output": None, "status": "success"}
    before = time.monotonic()
    assert [guest.post("/start_recording").status_code for _ in range(2)] == [200, 400]
    began = time.monotonic()
    setup.start("gnome-terminal", window="user@")(kept_desktop)
    source = "pyautogui.moveTo(700, 500); pyautogui.write('<a,>'); pyautogui.press('<'); print('done')"
    assert post(guest, "/execute", command=["python", "-c", PREFIX + source]).json()["output"] == "done\n"
    wait_for(lambda: guest.get("/terminal").json()["output"].endswith("$ <a,><"), "the typed text", 20)
    assert guest.get("/cursor_position").json() == [700, 500]
    assert "<a,><" in find(guest, "//application[@name='gnome-terminal-server']//terminal[@st:focused]")[0].text
    assert guest.post("/window_size", data={"app_class_name": "GNOME-terminal"}).json()["width"] > 100
    shortest = time.monotonic() - began
    with av.open(io.BytesIO(guest.post("/end_recording").content)) as video:
        frames = list(video.decode(video=0))
        assert video.streams.video[0].codec_context.name == "h264"
    assert shortest - 0.01 <= frames[-1].time <= time.monotonic() - before
    assert frames[0].to_image() != frames[-1].to_image()
    assert frames[0].to_image().size == Image.open(io.BytesIO(guest.get("/screenshot").content)).size
    post(guest, "/setup/close_window", window_name="gnome-terminal-server.Gnome-terminal", strict=True, by_class=True)
    wait_for(lambda: not kept_desktop.windows(), "the terminal to close", 20)


def test_the_tree_of_a_sheet_has_cells_hidden_menus_and_true_places(guest, kept_desktop):
    kept_desktop.write_file("tree.xlsx", workbook("Sheet", [("a <b>", 1.5)]))
    assert post(guest, "/setup/open_file", path="~/tree.xlsx").status_code == 200
    kept_desktop.settle()
    (cell,) = wait_for(lambda: find(guest, f"//table-cell[@name='C7']{USABLE}"), "cells")
    do(kept_desktop, f"click{centre(cell)}")
    root = find(guest, "/desktop-frame")[0]
    for xpath in [
        "//document-spreadsheet/table/table-cell[@name='A1' and text()='a <b>']",
        "//table-cell[@name='B1' and @val:value='1.5']",
        "//table-cell[@name='C7' and @st:focused]",
        "//menu[@name='File']/menu-item[@name='Save' and not(@st:showing) and not(@cp:size) and @act:click_kb!='']",
        "application[@name='soffice']/frame[@st:active='true' and @attr:toolkit='gtk']",
        "//scroll-bar[@val:min and @val:max and @val:step]",
    ]:
        assert root.xpath(xpath, namespaces=NS), xpath
    assert 'name="Save As..."' not in Machine(kept_desktop).accessibility_tree(hidden=False)
    assert root.xpath("//menu-item[@name='Save As...']")
    post(guest, "/setup/close_window", window_name="tree.xlsx")


def test_a_gtk_4_node_passes_agents_filters_and_is_where_it_says(guest, kept_desktop):
    kept_desktop.write_file("Outer/Inner/file", b"")
    setup.start("nautilus", "Outer", window="Outer", element="Inner")(kept_desktop)
    label = find(guest, f"//label[@name='Inner']{USABLE}")[0]
    do(kept_desktop, f"double_click{centre(label)}")
    kept_desktop.close_window(wait_for(lambda: find_window(kept_desktop, "Inner"), "the folder", 20))


def test_names_and_text_that_xml_forbids_cost_no_node():
    odd = Accessible(
        0,
        "push-button",
        'a\x00"\n',
        "<\ufffc\x1b",
        ("multi-line", "showing", "visible"),
        Box(-1, 2, 3, 4),
        {"1 a:b": "&", "": "dropped"},
        ["Image"],
        {"increment": 1.0},
        [["go on", "", "<Alt>g"]],
    )
    (node,) = etree.fromstring(tree.write([Accessible(None, "application", "", "", (), None), odd]))[0]
    assert node.text == "<"
    assert {etree.QName(key).localname: value for key, value in node.items()} == {
        "name": 'a"\n',
        **dict.fromkeys(["multi_line", "showing", "visible", "image"], "true"),
        "_1-a-b": "&",
        "screencoord": "(-1, 2)",
        "size": "(3, 4)",
        "step": "1.0",
        "go-on_desc": "",
        "go-on_kb": "<Alt>g",
    }


def test_the_tree_keeps_osworlds_depth_and_width():
    deep = [Accessible(at - 1 if at else None, "panel", "", "", (), None) for at in range(60)]
    root = etree.fromstring(tree.write(deep + [Accessible(0, "label", "", "", (), None)] * 2000))
    assert (len(root.xpath("//panel")), len(root[0])) == (50, 1024)


@pytest.mark.skipif("OSWORLD_PEER" not in os.environ, reason="OSWORLD_PEER does not name a Python that has desktop-env")
def test_osworlds_own_controllers_drive_the_desktop(guest, kept_desktop, tmp_path):
    with Forward(kept_desktop, 9222) as chrome:
        script = Path(__file__).with_name("peer_controllers.py")
        command = [os.environ["OSWORLD_PEER"], script, str(guest.base_url.port), str(chrome.port)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    # These need an account or the internet, or are not implemented there.
    unused = ["_act", "_googledrive", "_login", "_proxy", "_replay", "_tidy_desktop"]
    assert json.loads(done.stdout.splitlines()[-1]) == [f"{name}_setup" for name in unused]


def test_a_lost_desktop_is_never_a_missing_file(guest, kept_desktop):
    kept_desktop.close()
    assert guest.post("/file", data={"file_path": "/nowhere"}).status_code == 503
    assert guest.get("/screenshot").status_code == 503
