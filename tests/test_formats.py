"""What users have stored opens whole. The files in `formats/` were written by deskgym, and are never changed.

A new format number adds its own files there, and keeps these.
"""

import json
import shutil
from dataclasses import replace

import pytest
from commands import client_of, command, report
from helpers import HERE

import deskgym
from deskgym.agents.planner import skills
from deskgym.core.disks import STATE_FORMAT
from deskgym.runs import records
from deskgym.runs.stored import StoredRun
from deskgym.training import curriculum
from deskgym.viewer.server import Viewer

FORMATS = HERE / "formats"
TASK = "formats/two-notes"
KINDS = {
    "manifest.json": records.Manifest,
    "index.json": records.Index,
    "reviews/*.json": records.Review,
    "episodes/*/*/result.json": records.Result,
    "episodes/*/*/*/step-*.json": records.Step,
    "episodes/*/*/*/evidence.json": records.StoredEvidence,
    "episodes/*/*/*/failure.json": records.Failure,
}


def numbered(pattern, latest):
    """A missing one fails the test that opens it."""
    return [FORMATS / pattern.format(number) for number in range(1, latest + 1)]


@pytest.fixture(params=numbered("run-{}", records.FORMAT), ids=lambda path: path.name)
def run(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "run")


def within(stored, read):
    if isinstance(stored, dict):
        return all(key in read and within(value, read[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(read) and all(map(within, stored, read))
    return stored == read


@pytest.mark.parametrize("pattern", KINDS)
def test_no_field_of_a_record_is_lost(run, pattern):
    files = list(run.glob(pattern))
    assert files
    for file in files:
        record = StoredRun(run).read(file.relative_to(run).as_posix(), KINDS[pattern])
        assert within(json.loads(file.read_bytes()), record.model_dump(mode="json")), file


def test_a_run_is_reported_regraded_exported_and_viewed(run, tmp_path):
    found = report(run)
    rows = [(it["task"], it["seed"], it["status"], it["score"], it["steps"]) for it in found["episodes"]]
    assert rows == [(TASK, 0, "scored", 1, 3), (TASK, 1, "scored", 0.5, 2)]
    summary = found["summary"]
    assert (summary["failed_attempts"], summary["usage"]["calls"], summary["causes"]["planning"]) == (1, 5, 1)
    regraded = json.loads(command("regrade", run, "--tasks", FORMATS / "task.yaml", "--json"))
    assert [each["outcome"] for each in regraded["episodes"]] == ["same", "same"]
    command("export", run, "--out", tmp_path / "chat.jsonl")
    assert "I will copy it." in (tmp_path / "chat.jsonl").read_text()
    with Viewer(run) as viewer, client_of(viewer) as client:
        assert "I will copy it." in client.get("/episode", params={"task": TASK, "seed": 0, "step": 1}).text
        assert "It stopped after the first note." in client.get("/episode", params={"task": TASK, "seed": 1}).text


@pytest.mark.parametrize("state", numbered("state-{}.tar.gz", STATE_FORMAT), ids=lambda path: path.name)
def test_a_task_starts_from_its_saved_state(provider, state):
    task = replace(deskgym.load_tasks(FORMATS / "task.yaml")[0], initial_state=state)
    with deskgym.make(task, provider=provider, session="light") as env:
        env.reset()
        assert env.step([*env.scenario.solution, "DONE"])[1] == 1


def test_skills_and_a_curriculums_state_are_read():
    for file in numbered("skills-{}.json", skills.FORMAT):
        assert within(json.loads(file.read_bytes()), skills.Library.read(file).model_dump(mode="json"))
    for file in numbered("curriculum-{}.json", curriculum._FORMAT):
        (resumed := deskgym.Curriculum(["smoke"], seed=9)).load_state_dict(stored := json.loads(file.read_bytes()))
        assert within(stored, resumed.state_dict())
