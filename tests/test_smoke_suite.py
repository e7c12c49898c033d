import json

import pytest
from helpers import cli, report

from deskgym.core.selection import select
from deskgym.env.parsing import parse

TASKS = select(["smoke"])
DOMAINS = {"calc", "writer", "impress", "chromium", "gimp", "vlc", "thunderbird", "vscode", "system", "multi"}


def test_there_is_one_task_for_each_domain():
    listed = json.loads(cli("tasks", "smoke", "--json").stdout)
    assert sorted(task["domain"] for task in listed) == sorted(DOMAINS)


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.id)
def test_the_seed_decides_the_task_and_solutions_use_only_mouse_and_keyboard(task):
    def essence(scenario):
        return scenario.instruction, *scenario.solution

    variants = [essence(task.scenario(seed)) for seed in range(12)]
    assert essence(task.scenario(3)) == variants[3]
    assert len(set(variants)) > 3
    assert "code" not in {action.type for variant in variants for action in parse(variant[1:])}


@pytest.mark.alone
@pytest.mark.timeout(900)
@pytest.mark.parametrize(("agent", "score"), [("solution", 1), ("noop", 0)])
def test_solutions_score_1_and_doing_nothing_0(provider, tmp_path, agent, score):
    result = cli("run", "smoke", "--agent", agent, "--seed", 11, "--workers", 2, "--retries", 0, "--out", tmp_path)
    scores = {episode["task"]: episode["score"] for episode in report(tmp_path)["episodes"]}
    assert scores == {task.id: score for task in TASKS}, result.stdout
    assert result.returncode == 0


def test_giving_up_scores_0(provider, tmp_path):
    assert cli("run", "vlc/*", "--agent", "give-up", "--out", tmp_path).returncode == 0
    (episode,) = report(tmp_path)["episodes"]
    assert (episode["status"], episode["score"], episode["ending"]) == ("scored", 0, "gave-up")
