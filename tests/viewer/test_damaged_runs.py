"""A run may come from a stranger. Whatever it holds, a command works or names the damage."""

import gzip
import itertools
import json
from dataclasses import asdict, replace
from types import SimpleNamespace

import pytest
from commands import client_of
from helpers import TASK
from made_runs import result, write_run

from deskgym.core.errors import UsageError
from deskgym.core.observation import Box, Element
from deskgym.reports import summary
from deskgym.reports.document import document
from deskgym.reports.run import read_runs
from deskgym.runs.learning import learn
from deskgym.runs.regrading import regrade
from deskgym.training.data import episodes, exporting
from deskgym.training.data.splits import Splits
from deskgym.viewer import library
from deskgym.viewer.server import Viewer

EPISODE = "episodes/calc.a/seed-0"
CALL, STEP = f"{EPISODE}/attempt-1/calls/0001.json", f"{EPISODE}/attempt-1/step-0001.json"
ANSWER = {"message": {"content": "a"}}


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path / "run", [result(score=1, max_steps=9, reference_steps=3)], steps=True).path


def spoil(file, changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def export(run, kind, out):
    exporting.export(list(episodes.chosen(read_runs([run]), 0, 1, None, None)), kind, run.parent / out, Splits())


@pytest.mark.parametrize(
    "changes",
    [{"score": None}, {"status": "error"}, {"steps": 10**400}, {"seconds": "nan"}, {"usage": {"cost": "inf"}}],
    ids=lambda changes: next(iter(changes)),
)
def test_a_result_that_cannot_be_is_an_error(run, changes):
    spoil(run / EPISODE / "result.json", changes)
    runs = read_runs([run])
    assert "error in phase record" in str(document(runs, {}))
    assert json.loads(json.dumps(summary.as_json(runs, {}), allow_nan=False))["summary"]["error"] == 1


@pytest.mark.parametrize(
    ("kind", "name", "changes"),
    [
        ("parquet", CALL, {"response": {"choices": [{"logprobs": {"content": [{}]}}]}}),
        ("parquet", CALL, {"response": {"choices": [{"token_ids": "1"}]}}),
        ("parquet", STEP, {"number": 10**30}),
        ("chat", CALL, {"response": {"choices": [{"message": "a"}]}}),
        ("chat", CALL, {"response": {"choices": [ANSWER]}, "request": {"messages": [{"content": True}]}}),
    ],
)
def test_an_export_names_the_damage(run, kind, name, changes):
    export(run, kind, "sound")
    spoil(run / name, changes)
    with pytest.raises(UsageError, match="is damaged"):
        export(run, kind, "damaged")


def test_the_viewer_shows_what_it_can(run):
    spoil(run / CALL, {"failures": None})
    with Viewer(run.parent) as viewer, client_of(viewer) as client:
        assert "Reply 1" in client.get("/episode?run=run&task=calc/a&seed=0").text
    spoil(run / "manifest.json", {"created": "0001-01-01T00:00:00+23:00"})
    with Viewer(run.parent) as viewer, client_of(viewer) as client:
        assert "manifest.json is damaged" in client.get("/").text


def test_a_run_that_is_slow_to_read_is_read_less_often(run, monkeypatch):
    now, processor = [0], itertools.count(step=0.1)
    monkeypatch.setattr(library, "time", SimpleNamespace(monotonic=lambda: now[0], thread_time=processor.__next__))
    shelf, seen = library.Library(run), []
    for now[0] in (0, 2, 6, 8):
        seen.append(shelf.run("."))
    assert [one is other for one, other in itertools.pairwise(seen)] == [False, True, False]


def test_skills_name_their_elements_and_pass_over_what_is_no_action(run):
    tree = [asdict(Element(0, None, "push-button", "OK", "", None, (), Box(0, 0, 110, 210)))]
    (run / STEP).with_name("tree.gz").write_bytes(gzip.compress(json.dumps(tree).encode()))
    for number in range(4):
        spoil((run / STEP).with_name(f"step-000{number}.json"), {"turn": None, "files": {"elements": "tree.gz"}})
    spoil((run / STEP).with_name("step-0003.json"), {"actions": [{"type": "drag", "target": 1.5}]})
    learn([run], file := run.parent / "skills.json")
    assert json.loads(file.read_text())["skills"][0]["steps"] == ["click('OK')", "drag('OK', (300, 400))"]
    (run / STEP).with_name("tree.gz").write_bytes(b"no gzip")
    with pytest.raises(UsageError, match="is damaged"):
        learn([run], file)


@pytest.mark.parametrize("named", [("calc/a", "run/own.py"), ("calc/a", "."), ("run/own.py", ""), ("run.own:f", "")])
def test_regrading_loads_no_task_from_inside_the_run(tmp_path, monkeypatch, named):
    name, source = named
    monkeypatch.chdir(tmp_path)
    folder = write_run(tmp_path / "run", [result(name)], steps=True)
    folder.write("own.py", b"open('loaded', 'w').close()")
    planned = folder.manifest().tasks[name].model_dump() | {"source": source}
    spoil(folder.path / "manifest.json", {"tasks": {name: planned}})
    (regraded,) = regrade(folder.path)
    assert "--tasks" in regraded.reason and not (tmp_path / "loaded").exists()


def test_regrading_follows_no_link_out_of_the_run(run):
    (run.parent / "private").write_text("private")
    (evidence := run / EPISODE / "attempt-1/evidence/page.html").unlink()
    evidence.symlink_to(run.parent / "private")
    (regraded,) = regrade(run, [replace(TASK, id="calc/a")])
    assert "outside itself" in regraded.reason
