"""What an agent's own faults do to its score, and what the outages of its model do not."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anthropic
import httpx
import openai
import pytest
from commands import command, report
from helpers import TASK_FILE, cli
from stand_ins import TASK, run, write

from deskgym import HarnessError, Unavailable, UsageError
from deskgym.agents.calling import call_agent
from deskgym.agents.own import EndEpisode
from deskgym.models.failures import OutOfFunds
from deskgym.runs.crashes import CrashWatch

HEAD = """
import asyncio, concurrent.futures, itertools, sqlite3, sys, threading, deskgym
episodes = itertools.count(-1)  # The run builds one agent to check it.

class Mine(deskgym.BaseAgent):
    def __init__(self):
        self.number = next(episodes)
"""


def played(folder, methods, *flags):
    write(folder, {"task.py": TASK, "mine.py": HEAD + methods})
    return run(folder, *flags, agent="mine:Mine")


def rows(folder, *keys):
    return [tuple(episode[key] for key in keys) for episode in report(folder / "run")["episodes"]]


@pytest.mark.fault("crash-earns-retry")
def test_crashes_in_three_episodes_of_four_give_a_quarter(tmp_path):
    methods = """
        assert self.number != 0, "in the constructor"
    def reset(self, instruction):
        if self.number == 1:
            sys.exit(3)
    def step(self, observation):
        return {}["key"] if self.number == 2 else "DONE"
    """
    done = played(tmp_path, methods, "--repeats", 4)
    assert (done.returncode, done.stderr.count("Traceback (most recent call last)")) == (0, 1), done.stderr
    assert rows(tmp_path, "status", "score", "ending", "attempt") == [
        *[("scored", 0, "crashed", 1)] * 3,
        ("scored", 1, "done", 1),
    ]
    traces = [trace for (trace,) in rows(tmp_path, "traceback")]
    assert ["in __init__" in traces[0], "SystemExit: 3" in traces[1], '{}["key"]' in traces[2]] == [True] * 3
    summary = report(tmp_path / "run")["summary"]
    assert (summary["mean_score"], summary["bounds"], summary["failed_attempts"]) == (0.25, None, 0)


def test_work_that_was_done_before_a_crash_counts(provider, tmp_path):
    agent = """
    import sample_agents
    class Mine(sample_agents.Writer):
        def step(self, observation):
            return 1 / 0 if (turn := super().step(observation)) == "DONE" else turn
    """
    write(tmp_path, {"mine.py": agent})
    assert cli("run", TASK_FILE, "--agent", "mine:Mine", "--out", "run", cwd=tmp_path).returncode == 0
    assert rows(tmp_path, "score", "ending", "reason") == [(1, "crashed", "ZeroDivisionError: division by zero")]


HANGS = {
    "waits": "def step(self, _): return 'DONE' if self.number else threading.Event().wait()",
    "spins": "def step(self, _): return 'DONE' if self.number else [0 for _ in itertools.count() if not self]",
    "awaits": "async def step(self, _): return 'DONE' if self.number else await asyncio.Event().wait()",
    "in a pool": "async def step(self, _): return 'DONE' if self.number else await asyncio.to_thread(threading.Event().wait)",  # noqa: E501
    "in reset": "def reset(self, _): self.number or threading.Event().wait()\n    def step(self, _): return 'DONE'",
}


@pytest.mark.parametrize("name", HANGS)
def test_the_time_limit_ends_a_hung_agent_and_the_run_goes_on(tmp_path, name):
    assert played(tmp_path, f"    {HANGS[name]}", "--repeats", 2, "--max-seconds", 3).returncode == 0
    assert rows(tmp_path, "score", "ending", "attempt") == [(0, "out-of-time", 1), (1, "done", 1)]
    assert 'mine.py", line 8' in rows(tmp_path, "traceback")[0][0]


@pytest.mark.parametrize("flags", [(), ("--max-seconds", 600)])
def test_async_methods_work_and_share_the_constructors_thread(tmp_path, flags):
    methods = """
        self.notes = sqlite3.connect(":memory:")
    async def reset(self, instruction):
        self.ready = asyncio.get_running_loop().create_task(asyncio.sleep(0, "DONE"))
    async def step(self, observation):
        self.notes.execute("select 1")
        return await self.ready
    """
    assert played(tmp_path, methods, "--repeats", 3, "--workers", 2, *flags).returncode == 0
    assert rows(tmp_path, "score") == [(1,)] * 3


@pytest.mark.parametrize(
    ("methods", "told"),
    [
        ("def step(self, observation): pass", "`step` returned None"),
        ("def step(self, observation): yield 'DONE'", "`step` returned a value of the type generator"),
        ("def step(self): return 'DONE'", "it is called as `step(observation)`"),
    ],
)
def test_an_agent_of_the_wrong_shape_stops_the_run(tmp_path, methods, told):
    done = played(tmp_path, f"    {methods}", "--repeats", 3)
    assert (done.returncode, f"The agent 'mine:Mine' has the wrong shape: {told}" in done.stderr) == (2, True)
    assert not list(tmp_path.rglob("result.json"))


def test_a_run_whose_first_episodes_all_crash_stops_with_the_traceback(tmp_path):
    done = played(tmp_path, "    def step(self, observation): return self.missing", "--repeats", 500)
    assert done.returncode == 2
    assert "crashed in each of the first 5 episodes" in done.stderr
    assert "return self.missing" in done.stderr
    assert report(tmp_path / "run")["summary"]["unfinished"] > 400


def test_quick_crashes_of_later_episodes_stop_nothing_and_errors_do_not_count():
    watch = CrashWatch("mine", range(20))
    for episode in range(1, 10):
        watch.add(episode, "crashed", "the traceback")
    with pytest.raises(UsageError, match="first 9 episodes"):
        watch.add(0, None, "")
    watch = CrashWatch("mine", range(20))
    for episode in (*range(1, 10), 0, *range(10, 19)):
        watch.add(episode, "crashed" if episode else "gave-up", "")


def test_an_outage_is_an_error_and_the_rate_shows_its_bounds(tmp_path):
    methods = """
    def step(self, observation):
        if self.number >= 3:
            raise deskgym.HarnessError("No model answers.")
        return "DONE" if self.number else "FAIL"
    """
    done = played(tmp_path, methods, "--repeats", 4)
    assert done.returncode == 1
    assert "as 0 and as 1, success is 50.0% to 75.0%, and the mean score 0.500 to 0.750." in done.stdout
    assert rows(tmp_path, "status", "phase", "attempt")[3] == ("error", "agent", 3)
    summary = report(tmp_path / "run")["summary"]
    bounds = {rate: {"low": 0.5, "high": 0.75} for rate in ("success_rate", "mean_score")}
    assert summary["bounds"] == summary["overall"]["bounds"] == summary["by"]["domain"][0]["bounds"] == bounds
    assert command("report", tmp_path / "run").count("50.0% to 75.0%") == 3


class _Service(BaseHTTPRequestHandler):
    """The first part of the path is the status. With 0, it hangs up."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        _, status, message, *_ = self.path.split("/")
        if int(status):
            body = json.dumps({"error": {"message": message}}).encode()
            self.send_response(int(status))
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Service) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _by_openai(url):
    with openai.OpenAI(base_url=url, api_key="key", max_retries=0) as client:
        client.chat.completions.create(model="m", messages=[])


def _by_anthropic(url):
    with anthropic.Anthropic(base_url=url, api_key="key", max_retries=0) as client:
        client.messages.create(model="m", messages=[], max_tokens=1)


def _wrapped(url):
    try:
        _by_openai(url)
    except openai.OpenAIError as error:
        raise RuntimeError("The model failed.") from error


@pytest.mark.parametrize(
    "call", [_by_openai, _by_anthropic, _wrapped, lambda url: httpx.post(f"{url}/", json={}).raise_for_status()]
)
@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        *[(f"{status}/no", HarnessError) for status in (0, 429, 500, 529)],
        ("400/no", EndEpisode),
        ("401/no", UsageError),
        ("402/no", OutOfFunds),
    ],
)
def test_an_sdks_errors_are_sorted_by_whose_fault_they_are(service, call, answer, kind):
    with pytest.raises(kind) as raised:
        call_agent(lambda: call(f"{service}/{answer}"))
    assert isinstance(raised.value, OutOfFunds) == (kind is OutOfFunds)


class ServerError(Exception):
    """An agent's own class, which only sounds like an outage."""


@pytest.mark.parametrize(
    "error",
    [TimeoutError(), FileNotFoundError(), ServerError(), SystemExit(503), StopIteration(), Unavailable("Hard.")],
)
def test_an_agent_cannot_have_its_own_faults_left_out(error):
    def step():
        raise error

    with pytest.raises(EndEpisode) as raised:
        call_agent(step)
    assert raised.value.ending == "crashed"


def test_a_stored_traceback_holds_no_key(monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", key := "sk-" + "7" * 20)
    with pytest.raises(EndEpisode) as raised:
        call_agent(lambda: int(key))
    assert "'***'" in raised.value.traceback
    assert key not in f"{raised.value} {raised.value.traceback}"
