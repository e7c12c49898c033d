"""`deskgym serve`, with the thin client, with `run` and `play`, and under schemathesis."""

import asyncio
import json
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import deskgym_client as thin
import errand
import httpx
import pytest
from commands import report
from helpers import DESKGYM, TASK, TASK_FILE, alive, cli, descendants, environment, kill_desktop

import deskgym
from deskgym.core.desktop import DesktopSpec
from deskgym.desktop.waiting import wait_for
from deskgym.providers import served
from deskgym.serve.listening import read_tokens

OURS, THEIRS = "a-token-of-one-client", "a-token-of-another-client"
LEASE = 4


@contextmanager
def serving(folder, *arguments):
    (folder / "tokens").write_text(f"# Clients\n{OURS}\n\n{THEIRS}\n")
    command = [DESKGYM, "serve", *map(str, arguments), "--port", "0", "--tokens", folder / "tokens"]
    with (
        (folder / "log").open("w+") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=environment()) as process,
    ):
        try:
            yield thin.Server(process.stdout.readline().split()[-1], OURS, wait=0)
        finally:
            processes = descendants(process.pid)
            process.terminate()
        assert process.wait(30) == 0
    assert "Traceback" not in (folder / "log").read_text(), (folder / "log").read_text()
    wait_for(lambda: not any(map(alive, processes)), "the desktops to end", 30)


@pytest.fixture(scope="module")
def started(provider, tmp_path_factory):
    with serving(
        tmp_path_factory.mktemp("serve"), TASK_FILE, "--desktops", 2, "--warm", 1, "--lease-seconds", LEASE
    ) as it:
        yield it


@pytest.fixture
def server(started):
    yield started
    wait_for(lambda: not started.status()["taken"], "all places to be free", 30)


def post(server, path, token=OURS, **more):
    return httpx.post(f"{server.url}/v1{path}", headers={"Authorization": f"Bearer {token}"}, **more)


def test_the_thin_client_has_the_interface_of_the_local_environment(server):
    options = {"observation": "screenshot_a11y_tree", "allow": "shell", "observe": "events,frames"}
    with thin.make(TASK.id, server=server, **options) as env:
        env.prepare(4)
        wait_for(lambda: server.status()["warm"], "the pool", 120)
        seen, info = env.reset(seed=4)
        assert (info["warm"], seen["instruction"]) == (True, TASK.scenario(4).instruction)
        assert seen.keys() == deskgym.make(TASK, **options).observation_space.keys()
        assert seen["screenshot"].startswith(b"\x89PNG")
        assert any(each.name == "Activities" and each.box.centre for each in seen["elements"])
        assert "cannot be parsed" in env.step("click(\ud800")[0]["error"]
        seen = env.step(deskgym.Shell(command=f"printf {seen['instruction'].split()[-1]} > note.txt"))[0]
        assert seen["system_events"][0].subject == "/home/user/note.txt"
        snapshot = env.snapshot()
        with pytest.raises(thin.UsageError, match="never room for one and 2 forks"):
            env.fork(2)
        (fork,) = env.fork()
        with fork:
            assert fork.step(["shell('rm note.txt')", "DONE"])[1:3] == (0, True)
            assert not fork.grade().checks[0].passed
        kill_desktop(info["desktop"])
        with pytest.raises(thin.DesktopLost) as lost:
            env.step("DONE")
        assert lost.value.phase == "step"
        with pytest.raises(thin.ResetNeeded):
            env.step("DONE")

        async def finish(waited):
            assert (await waited.restore(snapshot))[1]["steps"] == 2
            return (await waited.step("DONE"))[1]

        assert asyncio.run(finish(thin.AsyncEnvironment(env))) == 1


def test_a_client_that_vanishes_loses_its_desktop_and_a_quiet_one_does_not(server):
    program = f"""
import sys, deskgym_client
env = deskgym_client.make({TASK.id!r}, server=deskgym_client.Server({server.url!r}, {OURS!r}))
print(env.reset()[1]["desktop"], flush=True)
input()
"""
    # With no site-packages: the client needs nothing but the standard library.
    command, path = [sys.executable, "-S", "-c", program], {"PYTHONPATH": str(Path(thin.__file__).parents[1])}
    (quiet,) = thin.make_group(TASK.id, 1, server=server)
    with quiet, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=path) as client:
        keeper = int(client.stdout.readline())
        assert alive(keeper)
        client.kill()
        wait_for(lambda: not alive(keeper) and server.status()["taken"] == 1, "the lease to end", 30)
        with pytest.raises(thin.ResetNeeded):
            quiet.step("DONE")


def test_a_full_server_says_when_to_ask_again_and_clients_are_kept_apart(server):
    (name,) = post(server, "/environments", json={"task": TASK.id}).json()["environments"]
    full = post(server, "/environments", json={"task": TASK.id, "count": 2})
    assert (full.status_code, full.headers["Retry-After"], server.status()["taken"]) == (429, "1", 1)
    with pytest.raises(thin.ServerFull):
        thin.make_group(TASK.id, 2, server=server)
    with pytest.raises(thin.UsageError, match="never room for 3"):
        thin.make_group(TASK.id, 3, server=server)
    for verb in ("renew", "reset", "grade", "snapshots", "forks"):
        assert post(server, f"/environments/{name}/{verb}", THEIRS, json={}).status_code == 404
        assert post(server, f"/environments/{name}/{verb}", "none", json={}).status_code == 401
    assert post(server, f"/environments/{name}/renew").status_code == 204
    for waited in thin.make_group(TASK.id, 2, server=thin.Server(server.url, THEIRS)):
        waited.close()
    ended = post(server, f"/environments/{name}/renew")
    assert (ended.status_code, ended.json()["error"]) == (404, "NoSuchEnvironment")


def test_a_client_names_no_file_and_gets_no_network(server):
    for task, options, said in ((TASK_FILE, {}, "no task"), (TASK.id, {"network": True}, "options.network")):
        with pytest.raises(thin.UsageError, match=said):
            thin.make(task, server=server, **options).reset()
    ended = cli("run", TASK_FILE, "--agent", "noop", "--network", "--provider", server.url, "--out", "/dev/null/a")
    assert (ended.returncode, "set DESKGYM_TOKEN" in ended.stderr) == (2, True)


@pytest.mark.parametrize(
    ("header", "status"), [("Content-Length: 5000000000", b"413"), ("Transfer-Encoding: chunked", b"411")]
)
def test_an_oversized_request_is_refused_before_its_body_is_sent(server, header, status):
    with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=10) as connection:
        connection.sendall(
            f"POST /v1/pool HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {OURS}\r\n{header}\r\n\r\n".encode()
        )
        assert connection.recv(100).split()[1] == status


def test_run_plays_a_task_with_services_on_the_servers_desktops(server, tmp_path, monkeypatch):
    monkeypatch.setenv("DESKGYM_TOKEN", OURS)
    laptop = {"DESKGYM_CACHE": str(tmp_path / "no-image")}
    ended = cli(
        "run", errand.__file__, "--agent", "solution", "--provider", server.url, "--out", tmp_path / "run", **laptop
    )
    assert ended.returncode == 0, ended.stderr
    assert report(tmp_path / "run")["episodes"][0]["score"] == 1
    with pytest.raises(deskgym.HarnessError, match="network = False"):
        deskgym.make(TASK, provider=server.url, network=True).reset()


def test_a_borrower_waits_while_the_server_is_full_and_one_that_hangs_up_leaves_nothing(server, monkeypatch):
    monkeypatch.setenv("DESKGYM_TOKEN", OURS)
    lender, query = served.ServedProvider(server.url), urlencode({"spec": DesktopSpec().model_dump_json()})
    with ExitStack() as stack:
        for held in thin.make_group(TASK.id, 2, server=server):
            stack.enter_context(held)
        with monkeypatch.context() as patch, pytest.raises(deskgym.HarnessError, match="2 of the server's 2 desktops"):
            patch.setattr(served, "_WAIT_SECONDS", 1)
            lender._connect(query)
    with lender._connect(query):  # It leaves while its desktop starts.
        assert server.status()["taken"] == 1
    with lender.start(DesktopSpec()) as desktop:
        assert lender.is_running(desktop.name)
    wait_for(lambda: not lender.is_running(desktop.name), "the server to destroy the desktop", 30)


def test_play_works_against_the_server(server, tmp_path):
    command = [DESKGYM, "play", TASK_FILE, "--provider", server.url, "--no-browser", "--out", tmp_path]
    typed = f"{TASK.scenario(0).solution[0]}\ndone\n"
    ended = subprocess.run(command, input=typed, capture_output=True, text=True, env=environment(DESKGYM_TOKEN=OURS))
    assert "Score: 1" in ended.stdout, ended.stderr


def test_schemathesis_finds_no_server_error(server, tmp_path):
    """Its requests go to a real episode, but for those that would start or end a desktop each time."""
    with thin.make(TASK.id, server=server, max_steps=10_000) as env:
        env.reset()
        (tmp_path / "schemathesis.toml").write_text(f"""
[[operations]]
include-operation-id = ["step", "grade", "restore", "renew", "delete_snapshot"]
parameters = {{ environment = {json.dumps(env._lease.name)} }}
""")
        checks = "not_a_server_error,status_code_conformance,response_schema_conformance,ignored_auth"
        command = [Path(DESKGYM).with_name("schemathesis"), "run", f"{server.url}/openapi.json", "--checks", checks]
        command += ["--header", f"Authorization: Bearer {OURS}", "--seed", "1", "--max-examples", "5"]
        command += ["--exclude-operation-id", "close"]
        ended = subprocess.run([*command, "--phases", "examples,fuzzing"], capture_output=True, text=True, cwd=tmp_path)
        assert ended.returncode == 0, ended.stdout
        assert env.grade().checks


@pytest.mark.parametrize("content", [b"", b"short\n", b"two tokens on one long line\n", b"\xff\xfe"])
def test_a_file_without_proper_tokens_is_refused(tmp_path, content):
    (file := tmp_path / "tokens").write_bytes(content)
    with pytest.raises(deskgym.UsageError, match="tokens"):
        read_tokens(file)
    file.write_bytes(f"\ufeff {OURS} \r\n".encode())
    assert read_tokens(file) == [OURS]
