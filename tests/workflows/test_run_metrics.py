"""Figures worked out by hand."""

import json

import pytest

from deskgym import UsageError
from deskgym.core.grade import CheckResult, Grade
from deskgym.core.history import Happening, History, Turnover
from deskgym.reports import metrics
from deskgym.reports.human_steps import Counts, read_human_steps
from deskgym.runs.records import Result


def result(task, score, steps, **more):
    checks = [
        CheckResult(name=name, score=score >= least, reason="", weight=1) for name, least in (("a", 0.5), ("b", 1))
    ]
    grade = Grade(score=score, checks=checks)
    return Result(
        task=task, domain="d", seed=0, status="scored", score=score, steps=steps, max_steps=50, grade=grade, **more
    )


def test_efficiency_is_given_for_each_kind_of_reference_apart():
    results = [
        result("one", 1, 20, ending="done"),
        result("two", 0.5, 10, ending="done", mistakes={"loop": 2}),
        result("ours", 0, 50, reference_steps=25, ending="out-of-steps"),
        Result(task="broken", domain="d", seed=0, status="error"),
    ]
    found = metrics.of_run(results, {"one": Counts(single=10, grouped=5), "two": Counts(single=20, grouped=10)})
    assert found["efficiency"] == {
        "osworld-human-single": {"episodes": 2, "step_ratio": 1.25, "wes_plus": 0.75, "wes_minus": -0.05},
        "osworld-human-grouped": {"episodes": 2, "step_ratio": 2.5, "wes_plus": 0.375, "wes_minus": -0.05},
        "scripted-solution": {"episodes": 1, "step_ratio": 2, "wes_plus": 0, "wes_minus": -1},
    }
    assert (found["success_rate"], found["subgoal_completion"]) == (pytest.approx(1 / 3), 0.5)
    assert {kind: count for kind, count in found["mistakes"].items() if count} == {"loop": 2, "false-completion": 1}


@pytest.mark.parametrize(
    ("score", "blocking", "cleared", "gained", "expected"),
    [
        (1, True, 7, 2, (True, 3)),
        (1, True, None, 9, (False, None)),
        (0.5, True, 7, 9, (True, 3)),
        (0.5, True, 7, 2, (False, None)),
        (0, True, 7, 9, (False, None)),
        (0.5, False, None, 5, (True, None)),
        (0.5, False, None, 4, (False, None)),
    ],
)
def test_recovery_needs_the_way_cleared_and_progress_that_lasts(score, blocking, cleared, gained, expected):
    event = Happening(name="crash", kind="disturbance", step=4, blocking=blocking, cleared=cleared)
    history = History(events=[event], checkpoints=[Turnover(step=gained, checkpoint="a", reached=True)])
    (found,) = metrics.of_episode(result("t", score, 20, history=history), {})["disturbances"]
    assert (found["recovered"], found["steps_to_recover"]) == expected


def test_human_steps_come_from_a_checkout_or_a_file_of_counts(tmp_path):
    truth = {"single-action": ["a", "b", "c"], "grouped-action": [["a", "b"], ["c"]]}
    (tmp_path / "gimp").mkdir()
    (tmp_path / "gimp/abc.json").write_text(json.dumps({"id": "abc", "human-ground-truth": truth}))
    (counts := tmp_path / "counts.json").write_text('{"gimp/abc": {"single": 3, "grouped": 2}}', "utf-8-sig")
    assert read_human_steps(tmp_path) == read_human_steps(counts) == {"abc": Counts(single=3, grouped=2)}
    counts.write_text('{"gimp/abc": {"single": 0}}')
    for path, told in (
        (counts, "gimp/abc.single"),
        (tmp_path / "gimp", "no human steps"),
        (tmp_path / "no", "Cannot read"),
    ):
        with pytest.raises(UsageError, match=told):
            read_human_steps(path)


def test_the_published_counts_are_read_whole(osworld_data):
    path = osworld_data / "human-steps.json"
    assert len(read_human_steps(path)) == len(json.loads(path.read_text())) > 300
