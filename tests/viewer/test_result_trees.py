"""The layouts of OSWorld's result trees and of its forks'."""

import pytest
from commands import client_of, report

from deskgym.core.errors import UsageError
from deskgym.viewer.server import Viewer

UUID = "00000000-0000-0000-0000-000000000001"


def write(model, scores):
    for place, score in scores.items():
        (model / place).mkdir(parents=True, exist_ok=True)
        (model / place / "traj.jsonl").write_text(f'{{"step_num": 1, "action": "WAIT", "response": "In {place}"}}\n')
        if score is not None:
            (model / place / "result.txt").write_text(f"{score}\n")


def episodes(folder):
    return [(it["domain"], it["task"], it["seed"], it["score"]) for it in report(folder)["episodes"]]


@pytest.mark.parametrize("start", [".", "pyautogui/screenshot", "pyautogui/screenshot/org/model"])
@pytest.mark.parametrize(
    ("domain", "task", "rollouts", "seeds"),
    [
        ("os", "a", ("0", "1"), (0, 1)),
        ("os", "a", ("2", "10"), (2, 10)),
        ("blender", "a", ("0", "1"), (0, 1)),
        ("blender", "a", ("run_1", "run_2"), (1, 2)),
        ("os", "a", ("20250101_0900", "20250101_1000"), (0, 1)),
        ("blender", UUID, ("first", "second"), (0, 1)),
    ],
)
def test_rollouts_are_the_seeds_of_their_task(tmp_path, start, domain, task, rollouts, seeds):
    write(tmp_path / "pyautogui/screenshot/org/model", {f"{domain}/{task}/{it}": n for n, it in enumerate(rollouts)})
    assert episodes(tmp_path / start) == [(domain, task, seed, score) for score, seed in enumerate(seeds)]


def test_a_tree_may_mix_layouts_and_unfinished_rollouts_count(tmp_path):
    write(tmp_path, {"os/a/0": 1, "os/a/1": 0, "os/a/2": None, "os/b": 1, "os/b/backup": 0, "vlc/c/0": None})
    (tmp_path / "os/a/0/llm_io").mkdir()
    assert episodes(tmp_path) == [("os", "a", 0, 1), ("os", "a", 1, 0), ("os", "b", 0, 1)]
    summary = report(tmp_path)["summary"]
    assert (summary["episodes"], summary["unfinished"], summary["repeats"][1]["pass_at_k"]) == (5, 2, 1)
    with Viewer(tmp_path) as viewer, client_of(viewer) as client:
        assert "In os/a/1" in client.get("/episode?task=a&seed=1&step=1").text
    with pytest.raises(UsageError, match="is not a run"):
        report(tmp_path / "vlc")


@pytest.mark.parametrize(
    ("model", "domain", "has_flags"),
    [("model", "os", False), ("model", "shop", True), ("screenshot/model", "shop", False)],
)
def test_tasks_that_are_named_by_numbers_are_no_rollouts(tmp_path, model, domain, has_flags):
    write(tmp_path / model, {f"{domain}/0": 1, f"{domain}/1": 0})
    if has_flags:
        (tmp_path / model / "args.json").write_text("{}")
    assert episodes(tmp_path) == [(domain, "0", 0, 1), (domain, "1", 0, 0)]
