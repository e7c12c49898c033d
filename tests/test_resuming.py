"""Resuming and regrading notice a changed task, and get past damaged files."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from commands import report
from helpers import HERE, cli, environment
from stand_ins import run, write

import deskgym

FILES = {
    "tasks/task.py": """
        from pathlib import Path
        import deskgym
        from lib import world
        from lib.marks import FULL

        HERE = Path(__file__).parent

        def build(rng):
            town, wanted = rng.choice(world.TOWNS), (HERE / "wanted.txt").read_text()

            def set_up(desktop):
                desktop.files = {"town": town, "letter": (HERE / "data" / "letter.txt").read_text()}

            def judge(evidence):
                return deskgym.Verdict(FULL * (evidence.ending == wanted), "judged")

            check = deskgym.Check("ended", [], judge)
            return deskgym.Scenario(instruction="Go.", setup=[set_up], checks=[check], combine=lambda it: it[0].score)

        TASK = deskgym.Task(id="a/b", domain="a", build=build)
    """,
    "tasks/wanted.txt": "done",
    "tasks/data/letter.txt": "Dear Ann",
    "lib/__init__.py": "",
    "lib/world.py": "from .towns import *",
    "lib/towns.py": "TOWNS = ['Oslo']",
    "lib/marks.py": "FULL = 1",
}
OF_CONTENT = [{"lib/towns.py": "TOWNS = ['Bergen']"}, {"tasks/data/letter.txt": "Dear Bob"}]
OF_GRADING = [({"lib/marks.py": "FULL = 0.5"}, 0.5), ({"tasks/wanted.txt": "gave-up"}, 0)]
RESULT = "run/episodes/a.b/seed-0/result.json"


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.setattr("helpers.environment", lambda **more: environment(**more) | {"PYTHONPATH": "."})


def resumed(folder, repeats=3):
    return run(folder, "--repeats", repeats, task="tasks/task.py")


def regraded(folder, *flags):
    return cli("regrade", "run", "--tasks", "tasks/task.py", *flags, cwd=folder, PYTHONDONTWRITEBYTECODE="1")


def rows(folder):
    return [(episode["score"], episode["attempt"]) for episode in report(folder / "run")["episodes"]]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    write(folder := tmp_path_factory.mktemp("original"), FILES)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    """A copy, so every test also shows that a task may be moved."""
    if not (original / "run").exists():
        assert resumed(original, 2).returncode == 0
    return shutil.copytree(original, tmp_path / "copy")


@pytest.mark.fault("irreproducible-score")
@pytest.mark.parametrize("change", OF_CONTENT, ids=str)
def test_other_content_is_neither_resumed_nor_regraded(folder, change):
    write(folder, change)
    done = regraded(folder)
    assert (done.returncode, done.stdout.count("The task's content has changed")) == (1, 2)
    done = resumed(folder)
    assert (done.returncode, "of the task a/b" in done.stderr, "another with --out" in done.stderr) == (2, True, True)
    assert rows(folder) == [(1, 1)] * 2


@pytest.mark.parametrize(("change", "score"), OF_GRADING, ids=str)
def test_other_grading_is_resumed_only_after_regrading(folder, change, score):
    write(folder, change)
    done = resumed(folder)
    assert (done.returncode, "run `deskgym regrade` on this folder first" in done.stderr) == (2, True)
    assert f"1 -> {score}. The scoring has changed, but the task's version has not" in regraded(folder).stdout
    assert resumed(folder).returncode == 0
    assert rows(folder) == [(score, 1)] * 3


def test_regrading_names_a_task_whose_code_has_changed_even_if_no_score_has(folder):
    assert "not as before" not in regraded(folder).stdout
    write(folder, {"lib/marks.py": "FULL = 3 - 2"})
    assert "Tasks whose code or data is not as before: a/b." in regraded(folder).stdout


def test_a_task_that_is_different_each_time_can_still_be_resumed(tmp_path):
    write(
        tmp_path, FILES | {"tasks/task.py": FILES["tasks/task.py"].replace("rng.choice(world.TOWNS)", "world.town()")}
    )
    write(tmp_path, {"lib/world.py": "from secrets import token_hex as town"})
    assert [resumed(tmp_path, repeats).returncode for repeats in (1, 2)] == [0, 0]


DAMAGES = {
    "the index": ({"run/index.json": '{"results": [{"ta'}, 1),
    "a result that the index has": ({RESULT: ""}, 1),
    "the usage": ({"run/usage.json": "\0\0"}, 1),
    "a result and the index": ({RESULT: "{", "run/index.json": "[]"}, 2),
    "a result without a score": (
        {RESULT: '{"task": "a/b", "domain": "a", "seed": 0, "status": "scored"}', "run/index.json": "{}"},
        2,
    ),
    "a failure too": ({RESULT: "", "run/index.json": "", "run/episodes/a.b/seed-0/attempt-1/failure.json": "{"}, 2),
}


@pytest.mark.parametrize("name", DAMAGES)
def test_a_damaged_file_costs_at_most_its_own_episode(folder, name):
    damage, attempt = DAMAGES[name]
    write(folder, damage)
    done = resumed(folder)
    assert (done.returncode, "is damaged" in done.stderr) == (0, True), done.stderr
    assert rows(folder) == [(1, attempt), (1, 1), (1, 1)]
    result = json.loads((folder / RESULT).read_text())
    assert [failure["phase"] for failure in result["failures"]] == ["record"] * (attempt - 1)
    assert not report(folder / "run")["runs"][0]["notices"]


def test_regrading_goes_on_past_a_damaged_result(folder):
    write(folder, {RESULT: "{", "run/index.json": "{"} | OF_GRADING[0][0])
    first, second = json.loads(regraded(folder, "--json").stdout)["episodes"]
    assert (first["outcome"], "Resume the run" in first["reason"], second["after"]) == ("error", True, 0.5)
    assert resumed(folder, 2).returncode == 0
    assert rows(folder) == [(0.5, 2), (0.5, 1)]


HASHES = """
import json, task_versions
from deskgym.core.python_tasks import task_of
from deskgym.runs.fingerprints import fingerprints
from deskgym.suite.calc import clean_contacts

task = task_of(clean_contacts)
found = {"digest": task.digest, "record": task_versions.fingerprint(task)}
print(json.dumps(found | {"content": fingerprints(task, task.scenario(0)).content}))
"""


def test_an_edit_of_the_library_moves_a_built_in_tasks_hashes(tmp_path):
    copy = shutil.copytree(Path(deskgym.__file__).parent, tmp_path / "deskgym", ignore=lambda *_: ["__pycache__"])

    def hashes(**variables):
        variables = os.environ | {"PYTHONPATH": str(HERE)} | variables
        done = subprocess.run([sys.executable, "-Bc", HASHES], cwd=tmp_path, env=variables, capture_output=True)
        assert not done.returncode, done.stderr.decode()
        return json.loads(done.stdout)

    def moved(name, addition):
        (copy / name).write_text((copy / name).read_text() + addition)
        before = dict(known)
        known.update(hashes())
        return {key for key in known if known[key] != before[key]}

    known = hashes(PYTHONSAFEPATH="1")  # These are of the original.
    assert moved("reports/terminal.py", "WIDTH = 1\n") == set()
    assert moved("core/checkpoints.py", "GATE_FACTOR = 0.4\n") == {"digest", "record"}
    assert moved("suite/_world.py", "TOWNS = TOWNS[::-1]\n") == {"digest", "record", "content"}
