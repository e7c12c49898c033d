"""Run by a Python that has desktop-env 1.0.2, with the server's and Chrome's ports. Prints the methods left unused."""

import functools
import json
import sqlite3
import sys
import threading
import time
from contextlib import closing
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from desktop_env.controllers.python import PythonController
from desktop_env.controllers.setup import SetupController

unused = set()


def watch(kind, name, method):
    @functools.wraps(method)
    def watched(*values, **options):
        unused.discard(name)
        return method(*values, **options)

    unused.add(name)
    setattr(kind, name, watched)


for kind in (PythonController, SetupController):
    for name, method in list(vars(kind).items()):
        if callable(method) and not isinstance(method, staticmethod):
            watch(kind, name, method)

port, chrome_port = map(int, sys.argv[1:])
control = PythonController("127.0.0.1", port)
setup = SetupController("127.0.0.1", port, chrome_port, client_password="password")
cache = Path("cache").absolute()
cache.mkdir()
setup.reset_cache_dir(str(cache))


def step(kind, **parameters):
    assert setup.setup([{"type": kind, "parameters": parameters}])


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def titles():
    return control.run_bash_script("wmctrl -l")["output"]


control.start_recording()
assert control.get_screenshot().startswith(b"\x89PNG")
assert control.get_vm_platform() == "Linux"
assert control.get_vm_screen_size() == {"width": 1920, "height": 1080}
assert control.get_vm_desktop_path() == "/home/user/Desktop"
assert control.run_python_script("print(6 * 7)")["output"] == "42\n"
assert control.run_bash_script("pwd", working_dir="/etc")["output"] == "/etc\n"

Path("note.txt").write_text("from the host")
files = HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler)
threading.Thread(target=files.serve_forever, daemon=True).start()
step("download", files=[{"url": f"http://127.0.0.1:{files.server_port}/note.txt", "path": "peer/fetched.txt"}])
step("upload_file", files=[{"local_path": "note.txt", "path": "~/peer/sent.txt"}])
assert control.get_file("~/peer/fetched.txt") == control.get_file("/home/user/peer/sent.txt") == b"from the host"
assert [each["name"] for each in control.get_vm_directory_tree("/home/user/peer")["children"]] == [
    "fetched.txt",
    "sent.txt",
]
step("change_wallpaper", path="/home/user/peer/sent.txt")
assert control.get_vm_wallpaper() == b"from the host"

step("execute", command="echo {CLIENT_PASSWORD} | sudo -S id -u", shell=True, stdout="id.txt")
assert (cache / "id.txt").read_text() == "0\n"
step("command", command=["touch", "peer/touched"])
step("sleep", seconds=0)
step("execute_with_verification", command=["gnome-terminal"], verification={"window_exists": "user@"})
step("open", path="/home/user/peer/sent.txt")
assert "from the host" in control.get_accessibility_tree()
assert control.get_vm_window_size("gedit")["width"] > 100
step("activate_window", window_name="Gnome-terminal", by_class=True)
until(lambda: (control.get_terminal_output() or "").endswith("$"))
control.execute_action({"action_type": "TYPING", "parameters": {"text": "wc -c < peer/sent.txt"}})
control.execute_action({"action_type": "PRESS", "parameters": {"key": "enter"}})
until(lambda: "\n13\n" in control.get_terminal_output())
control.execute_action({"action_type": "CLICK", "parameters": {"x": 900, "y": 10}})
assert control.execute_python_command("print(*pyautogui.position())")["output"] == "900 10\n"
control.execute_action({"action_type": "HOTKEY", "parameters": {"keys": ["esc"]}})
step("close_window", window_name="sent.txt")
until(lambda: "sent.txt" not in titles())
control.end_recording("video.mp4")
assert Path("video.mp4").read_bytes()[4:8] == b"ftyp"


def tabs():
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{chrome_port}/json") as reply:
        return [tab["url"] for tab in json.load(reply) if tab["type"] == "page"]


pages = ["file:///home/user/peer/sent.txt", "file:///home/user/peer/fetched.txt"]
step("launch", command=["google-chrome", "--remote-debugging-port=1337"])
step("launch", command=["socat", "tcp-listen:9222,fork", "tcp:localhost:1337"])
step("chrome_open_tabs", urls_to_open=pages)
step("chrome_close_tabs", urls_to_close=pages[:1])
until(lambda: tabs() == pages[1:])
until(lambda: "peer/fetched.txt</entry>" in control.get_accessibility_tree())

step("execute", command=["pkill", "-9", "chrom"])
with closing(sqlite3.connect(cache / "history_new.sqlite")) as database:  # So that it is not downloaded.
    database.executescript(
        "CREATE TABLE urls (id INTEGER PRIMARY KEY, url, title, visit_count, typed_count, last_visit_time, hidden);"
        "CREATE TABLE visits (url, visit_time, from_visit, transition, segment_id, visit_duration);"
    )
visit = {"url": "https://visited.example/", "title": "Visited", "visit_time_from_now_in_seconds": 60}
step("update_browse_history", history=[visit])
assert b"visited.example" in control.get_file("~/.config/google-chrome/Default/History")

print(json.dumps(sorted(unused)))
