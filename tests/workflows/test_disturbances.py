"""Each kind of disturbance, on the built-in tasks and on one of OSWorld's."""

from collections import deque
from dataclasses import replace

import pytest
from helpers import cli, report

import deskgym
from deskgym.core.desktop import DesktopSpec
from deskgym.env.disturbances.base import Stage
from deskgym.env.disturbances.schedule import KINDS, Schedule
from deskgym.reports import metrics
from deskgym.runs import driver
from deskgym.runs.folder import RunFolder
from deskgym.runs.records import Settings

SHEET, SHOP, FILES = "calc/line-totals", "chromium/cancel-order", "system/archive-report"


def played(tmp_path, task, disturb, rewrite=None):
    (task,) = deskgym.load_tasks(task)
    if rewrite:
        build = task.build
        task = replace(task, build=lambda rng: replace(it := build(rng), solution=rewrite(list(it.solution))))
    seed = next(seed for seed in range(9) if task.scenario(seed).feasible)
    settings = Settings(agent="solution", desktop=DesktopSpec(), disturb=[disturb], allow=["code"])
    driver.run([task], [seed], settings, tmp_path, retries=0)
    (result,) = RunFolder(tmp_path).results().values()
    assert result.status == "scored", result.reason
    (found,) = metrics.of_episode(result, {})["disturbances"]
    assert found["name"] == disturb.partition("@")[0]
    return result, found


def fetching(turns):
    """It puts the file back."""
    return [
        "import glob, shutil\nfor it in glob.glob('Documents/Reports/Sorted*/*'): shutil.move(it, 'Documents/Reports')",
        "wait('Sorted by Sync')",
        *turns,
    ]


HANDLED = [
    ("update-prompt@0", SHEET, None, 1),
    ("permission-dialog@2", SHEET, None, 1),
    ("read-only", SHEET, None, 1),
    ("crash@0", SHEET, lambda turns: ["wait('A1')", *turns], 6),
    ("crash@0", SHOP, None, 1),
    ("network-drop@0", SHOP, None, 3),
    ("slow-loading@0", SHOP, None, 5),
    ("slow-loading@0", SHEET, lambda turns: ["wait('A1')"] * 5 + turns, 5),
    ("clipboard", SHEET, lambda turns: ["hotkey('ctrl', 'c')", "press('esc')", *turns], 1),
    ("moved-file@0", FILES, fetching, None),
    ("moved-window@0", SHEET, None, 1),
]


def test_every_kind_is_tried():
    assert {disturb.partition("@")[0] for disturb, *_ in HANDLED} == set(KINDS)
    assert {disturb.partition("@")[0] for disturb, _ in IGNORED} == {
        name for name, kind in KINDS.items() if kind.blocking
    }


@pytest.mark.sampled(2)
@pytest.mark.parametrize(("disturb", "task", "rewrite", "steps"), HANDLED)
def test_a_solution_that_handles_it_scores_1_and_has_recovered(provider, tmp_path, disturb, task, rewrite, steps):
    result, found = played(tmp_path, task, disturb, rewrite)
    assert (result.score, found["recovered"]) == (1, True), result.grade
    assert found["steps_to_recover"] == steps or (disturb == "crash@0" and found["steps_to_recover"] <= steps + 1)


IGNORED = [("permission-dialog@0", SHEET), ("read-only", SHEET), ("crash@0", SHEET), ("network-drop@0", SHOP)]


@pytest.mark.sampled(1)
@pytest.mark.parametrize(("disturb", "task"), IGNORED)
def test_one_that_ignores_a_blocking_kind_has_not(provider, tmp_path, monkeypatch, disturb, task):
    def impatient(turns):
        return [
            turn.replace("wait(", "wait(seconds=3, ") if str(turn).startswith("wait(window") else turn for turn in turns
        ]

    monkeypatch.setattr(
        "deskgym.env.disturbances.schedule.Schedule.remedies",
        property(lambda _: deque(), lambda *_: None),
        raising=False,
    )
    result, found = played(tmp_path, task, disturb, impatient)
    assert (result.score, found["recovered"]) == (0, False)


def test_a_seed_always_gives_the_same_steps_and_another_seed_others():
    stage = Stage(None, None, deskgym.load_tasks(SHOP)[0].scenario(0), False)

    def plan(seed):
        return [(slot.step, list(slot.candidates)) for slot in Schedule(["any", *KINDS], stage, seed, 50)._slots]

    assert plan("a") == plan("a") != plan("b")


def test_a_task_of_osworld_is_disturbed_and_measured_against_a_person(provider, osworld_data, tmp_path):
    task = osworld_data / "examples/chrome/030eeff7-b492-4218-b312-701ec99ee0cc.json"
    counts = "--human-steps", osworld_data / "human-steps.json"
    result = cli(
        "run", task, "--agent", "solution", "--disturb", "permission-dialog@0,read-only", *counts, "--out", tmp_path
    )
    assert "recovered from 1 of 1, in 1.0 steps on average; 1 had no occasion" in result.stdout, result.stderr
    assert "Against osworld-human-single, in 1 episode:" in result.stdout
    (episode,) = report(tmp_path)["episodes"]
    assert (episode["score"], episode["metrics"]["efficiency"]) == (1, {})
