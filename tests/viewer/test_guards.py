"""What the viewer's server refuses."""

import itertools
import re
import socket

import httpx
import pytest
from commands import client_of
from made_runs import MARKUP, result, write_run
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from deskgym.core.errors import UsageError
from deskgym.viewer.server import Viewer

EPISODE = {"run": "run", "task": "calc/a", "seed": 0}
PLACE = "episodes/calc.a/seed-0/attempt-1"


@pytest.fixture
def viewer(tmp_path):
    write_run(tmp_path / "runs/run", [result(), result("calc/b", None)], steps=True)
    write_run(tmp_path / "outside", [result()])
    with Viewer(tmp_path / "runs") as started:
        yield started


@pytest.fixture
def client(viewer):
    with client_of(viewer) as opened:
        yield opened


@pytest.fixture
def stranger(viewer):
    with httpx.Client(base_url=f"http://127.0.0.1:{viewer.port}", trust_env=False) as opened:
        yield opened


def test_it_listens_on_the_loopback_and_names_a_busy_port(viewer):
    assert viewer._server.socket.getsockname()[0] == "127.0.0.1"
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(UsageError, match="already in use"):
        Viewer(None, busy.getsockname()[1])


def test_other_hosts_and_sites_are_refused(client):
    for headers in (
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ):
        assert client.get("/", headers=headers).status_code == 403, headers
    for headers in ({"Host": "localhost:9"}, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}):
        assert client.get("/", headers=headers).status_code == 200, headers


def test_no_route_answers_without_the_token(viewer, stranger):
    rules = viewer._server.app.url_map.iter_rules()
    paths = {re.sub("<[^>]*>", "page", rule.rule) for rule in rules if "GET" in rule.methods}
    assert paths >= {"/", "/episode", "/file", "/live", "/vnc", "/report"}
    query = EPISODE | {"name": "manifest.json"}
    for path, root in itertools.product(paths, ("", viewer.site.cookie_path)):
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": "deskgym="}):
            reply = stranger.get(root + path, params=query, headers=headers)
            assert reply.status_code == 403 and "calc/a" not in reply.text, path
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{viewer.port}/vnc?desktop=x", proxy=None)
    assert stranger.post("/admission").status_code == 403


def test_the_cookie_only_reads(viewer, stranger):
    root = stranger.post("/admission", headers={"Authorization": f"Bearer {viewer.site.token}"}).text
    assert "calc/a" in stranger.get(f"{root}/run?run=run").text
    assert stranger.post(f"{root}/review", params=EPISODE, data={"note": "x"}).status_code == 403
    assert stranger.get(f"{root}/run?run=run&control=").status_code == 403


def test_the_file_that_opens_the_browser_ends_with_the_viewer():
    with Viewer(None) as viewer:
        assert (launcher := viewer._launcher("/")).exists()
    assert not launcher.exists()


def test_writing_and_control_need_the_token(viewer, stranger, tmp_path):
    for path in ("/review", "/answer", "/control", "/play/act", "/play/grade", "/play/save"):
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert stranger.post(path, params=EPISODE, data={"note": "x"}, headers=headers).status_code == 403
    for query, origin in (
        ("control=", None),
        ("control=é", None),
        (f"control={viewer.site.token}", "http://a.example"),
    ):
        with pytest.raises(InvalidStatus, match="403"):
            connect(f"ws://127.0.0.1:{viewer.port}/vnc?desktop=x&{query}", origin=origin, proxy=None)
    assert not (tmp_path / "runs/run/reviews").exists()


def test_a_faulty_review_is_refused_with_its_cause(client, tmp_path):
    def post(data, **episode):
        return client.post("/review", params=EPISODE | episode, data=data)

    for data, cause in (
        ({}, "Write a note"),
        ({"score": "1"}, "why the score changes"),
        ({"score": "7", "note": "x"}, "less than or equal to 1"),
        ({"score": "nan", "note": "x"}, "score"),
        ({"cause": "luck"}, "cause"),
        ({"note": "x" * 10_001}, "10000 characters"),
    ):
        assert (reply := post(data)).status_code == 422 and cause in reply.text
    assert "has none" in post({"score": "1", "note": "x"}, task="calc/b").text
    assert post({"note": "x" * (1 << 21)}).status_code == 413
    (tmp_path / "runs/run/reviews").symlink_to(tmp_path / "outside")
    assert "outside itself" in post({"note": "x"}).text and not list((tmp_path / "outside").glob("calc*"))


def test_nothing_outside_a_run_is_served(client, tmp_path):
    (tmp_path / "runs/run/link").symlink_to(tmp_path / "outside")
    (tmp_path / "runs/linked").symlink_to(tmp_path / "outside")
    for run, name in (
        ("run", "../../outside/manifest.json"),
        ("run", str(tmp_path / "outside/manifest.json")),
        ("run", "link/manifest.json"),
        ("run", "manifest.json\0"),
        ("run", "x" * 5000),
        ("run", "episodes"),
        ("../outside", "manifest.json"),
        ("linked", "manifest.json"),
    ):
        for path in ("/file", "/thumbnail"):
            assert client.get(path, params={"run": run, "name": name}).status_code == 404, (run, name)
    for path in ("/static/..%2fserver.py", "/novnc/..%2f..%2fdeskgym/x.js"):
        assert client.get(path).status_code == 404


def test_evidence_is_only_ever_a_download(client):
    reply = client.get("/file", params={"run": "run", "name": f"{PLACE}/evidence/page.html", "as": 'a"\r\nX: y.html'})
    assert reply.text == MARKUP and reply.headers["content-type"] == "application/octet-stream"
    assert reply.headers["content-disposition"].startswith("attachment") and "x" not in reply.headers
    assert "sandbox" in reply.headers["content-security-policy"]


@pytest.mark.parametrize("odd", ["", "-1", "²", "9" * 30, MARKUP])
def test_odd_parameters_break_no_page(client, odd):
    for path in ("/", "/run", "/episode", "/frame", "/compare", "/queue", "/report", "/live", "/solution"):
        for name in ("run", "seed", "attempt", "step", "tab", "page", "sort", "place", "format", "side", "task2", "q"):
            reply = client.get(path, params=EPISODE | {name: odd})
            assert reply.status_code in (200, 404), (path, name)
            assert path == "/solution" or "<img src=x" not in reply.text
