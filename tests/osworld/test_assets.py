"""Downloads, from a local server that also stands in for the Hugging Face hub."""

import hashlib
import subprocess
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import environment

from deskgym import Unavailable
from deskgym.osworld import assets
from deskgym.osworld.assets import Assets
from deskgym.osworld.files import BadTask
from deskgym.osworld.parts import STEPS

BODY = b"figures" * 1000
HUB_PATH = "/datasets/lab/files/resolve/main/calc/a%20b.xlsx"


class Files(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked[self.command, self.path] += 1
        busy = self.path == "/busy-twice" and self.server.asked["GET", self.path] < 3
        self.send_response(503 if busy else {"/absent": 404, "/moved": 302}.get(self.path, 200))
        if self.path == "/moved":
            self.send_header("Location", "/file")
        self.send_header("Content-Length", str(len(BODY)))
        self.send_header("ETag", f'"{hashlib.sha1(BODY).hexdigest()}"')
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(BODY[:100] if self.path == "/cut" else BODY)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("DESKGYM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(assets, "_PAUSES", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as running:
        running.asked, running.url = Counter(), f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()
    assets._download.cache_clear()


@pytest.mark.parametrize("path", ["/file", "/moved", "/busy-twice"])
def test_a_file_is_fetched_once(server, path):
    assert Assets("one").fetch(server.url + path, "a").read_bytes() == BODY
    asked = server.asked.total()
    assets._download.cache_clear()
    assert Assets("other").fetch(server.url + path, "b").read_bytes() == BODY
    assert server.asked.total() == asked


@pytest.mark.parametrize(("path", "tries"), [("/absent", 1), ("/cut", 3)])
def test_a_failed_download_leaves_nothing_behind(server, tmp_path, path, tries):
    with pytest.raises(Unavailable, match=f"{path} could not be downloaded.*task/a.txt"):
        Assets("task").fetch(server.url + path, "a.txt")
    assert server.asked.total() == tries
    assert not list(tmp_path.glob("cache/assets/*"))


def test_a_changed_address_is_another_file(server):
    assert Assets("task").fetch(server.url + "/old", "a") != Assets("task").fetch(server.url + "/new", "a")


def test_the_hubs_files_come_through_its_library(server, tmp_path):
    script = "import sys; from deskgym.osworld.assets import Assets; print(Assets('t').fetch(sys.argv[1], 'a'))"
    variables = environment(HF_ENDPOINT=server.url, HF_HOME=str(tmp_path / "hub"), HF_HUB_DISABLE_TELEMETRY="1")
    command = [sys.executable, "-c", script, f"https://huggingface.co{HUB_PATH}?download=true"]
    path = subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stdout.strip()
    assert (tmp_path / "hub" / path).read_bytes() == BODY
    assert path.startswith(str(tmp_path / "hub"))
    assert server.asked["GET", HUB_PATH] == 1


def test_an_osworld_cache_is_read_by_its_own_names(tmp_path):
    (tmp_path / "task").mkdir()
    (kept := tmp_path / "task" / "03fb1144-4ca2-5df0-a5fd-eabb7a9b1e57_b.xlsx").write_bytes(BODY)
    files = [{"url": "https://example.com/a.xlsx", "path": "/home/user/b.xlsx"}]
    assert STEPS["download"].prepare(Assets("task", tmp_path), {"files": files}) == [kept]


def test_a_task_uploads_only_from_the_folders_that_it_was_given(tmp_path, monkeypatch):
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    for name in ("open.txt", ".env", "../outside.txt"):
        (work / name).write_text("text")
    (work / "link.txt").symlink_to("../outside.txt")
    assert Assets("task").local("open.txt") == work / "open.txt"
    for name in (".env", "../outside.txt", "link.txt"):
        with pytest.raises(BadTask, match="DESKGYM_UPLOADS"):
            Assets("task").local(name)
    monkeypatch.setenv("DESKGYM_UPLOADS", str(tmp_path))
    assert Assets("task").local("../outside.txt") == tmp_path / "outside.txt"
