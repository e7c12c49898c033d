"""Crashes, failed set-up commands and changed tasks, in OSWorld's runner and in `deskgym run`."""

import json

import pytest
from api_tasks import WRITE, note_task, shell
from helpers import cli, report
from stand_ins import write

from deskgym.core.errors import UsageError
from deskgym.osworld.scripts import run, show_result

FAILING = [shell("echo no such table >&2; exit 3"), shell("true")]
WARNING = "The command 'echo no such table >&2; exit 3' failed: status 3. no such table"
AGENTS = f"""
import sys, deskgym

class Moody:
    async def predict(self, instruction, obs):
        if instruction == "outage":
            raise deskgym.HarnessError("No model answers.")
        return sys.exit("bored") if instruction == "exit" else ("", [{WRITE!r}, "DONE"])

class Silent(deskgym.BaseAgent):
    def step(self, observation):
        pass
"""


@pytest.fixture
def played(provider, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def play(agent, *tasks):
        files = {f"evaluation_examples/examples/os/{task['id']}.json": json.dumps(task) for task in tasks}
        index = json.dumps({"os": [task["id"] for task in tasks]})
        write(tmp_path, files | {"evaluation_examples/test_all.json": index, "moody.py": AGENTS})
        return run.main(["--agent", f"moody:{agent}", "--model", "m", "--observation_type", "screenshot"])

    return play


def test_osworlds_runner_grades_a_crash_and_notices_a_changed_task(played, tmp_path, capsys):
    tasks = [note_task("a", config=FAILING), note_task("b", instruction="exit"), note_task("c", instruction="outage")]
    assert played("Moody", *tasks) == 1
    good, crashed, lost = report(tmp_path / "results")["episodes"]
    assert (good["score"], good["warnings"], lost["status"]) == (1, [WARNING], "error")
    assert (crashed["score"], crashed["ending"], "SystemExit: bored" in crashed["traceback"]) == (0, "crashed", True)
    capsys.readouterr()
    show_result.main([])
    assert "Success Rate: 50.00% (with the errors as 0 and as 1: 33.33% to 66.67%)" in capsys.readouterr().out
    assert played("Moody", *tasks[:2]) == 0
    with pytest.raises(UsageError, match=r"has changed since the result in .*os/a: delete that folder"):
        played("Moody", note_task("a"))


def test_osworlds_runner_stops_for_a_broken_agent(played, tmp_path):
    tasks = [note_task(f"t{number}", instruction="exit") for number in range(7)]
    with pytest.raises(UsageError, match="'moody:Silent' has the wrong shape"):
        played("Silent", *tasks)
    with pytest.raises(UsageError, match=r"(?s)first 5 episodes.*SystemExit: bored"):
        played("Moody", *tasks)
    assert len(list(tmp_path.rglob("result.txt"))) == 5


@pytest.mark.fault("failed-setup-plays-on")
def test_a_failed_command_is_in_the_result_and_a_changed_upload_is_noticed(provider, tmp_path):
    upload = {"type": "upload_file", "parameters": {"files": [{"local_path": "start.txt", "path": "note.txt"}]}}
    write(tmp_path, {"note.json": json.dumps(note_task(config=[*FAILING, upload])), "start.txt": "hello"})
    command = "run", "note.json", "--agent", "noop", "--out", "run"
    assert WARNING in cli(*command, cwd=tmp_path).stdout
    (episode,) = report(tmp_path / "run")["episodes"]
    assert (episode["score"], episode["warnings"]) == (1, [WARNING])
    assert cli(*command, cwd=tmp_path).returncode == 0
    write(tmp_path, {"start.txt": "other"})
    assert "differs in the content of the task note" in cli(*command, cwd=tmp_path).stderr
    assert "The task's content has changed" in cli("regrade", "run", cwd=tmp_path).stdout
