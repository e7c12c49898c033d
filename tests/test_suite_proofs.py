"""The built-in tasks on real desktops: all of `smoke`, and a sample of the others that rotates with the commit."""

import json

import pytest
from helpers import by_commit, cli, report

from deskgym import load_tasks

SAMPLE = 4


def prove(tasks, seed):
    result = cli("verify", *tasks, "--seed", seed, "--workers", 2, "--json")
    assert result.returncode == 0, f"Seed {seed}:\n{result.stderr}"
    assert json.loads(result.stdout)["summary"]["passed"] == len(tasks)


@pytest.mark.alone
@pytest.mark.timeout(900)
def test_smoke_is_proven(provider):
    prove([task.id for task in load_tasks("smoke")], 11)


@pytest.mark.alone
@pytest.mark.timeout(900)
def test_a_sample_of_core_is_proven(provider):
    rng, smoke = by_commit(), {task.id for task in load_tasks("smoke")}
    sample = rng.sample([task.id for task in load_tasks("core") if task.id not in smoke], SAMPLE)
    prove(sample, rng.randrange(3))


@pytest.mark.alone
@pytest.mark.lengthy
@pytest.mark.timeout(900)
def test_two_workflows_are_proven(provider):
    rng = by_commit()
    prove([task.id for task in rng.sample(load_tasks("long"), 2)], rng.randrange(3))


@pytest.mark.fault("giving-up-pays")
def test_giving_up_earns_only_on_an_infeasible_twin_and_the_report_says_how_much(provider, tmp_path):
    task = next(task for task in load_tasks("core") if task.domain == "system" and "twin" in task.tags)
    seed = next(seed for seed in range(20) if task.scenario(seed).feasible and not task.scenario(seed + 1).feasible)
    result = cli("run", task.id, "--agent", "give-up", "--seed", seed, "--repeats", 2, "--out", tmp_path)
    assert "Always giving up would earn 0.500" in result.stdout, result.stderr
    assert [(each["score"], each["ending"]) for each in report(tmp_path)["episodes"]] == [
        (0, "gave-up"),
        (1, "gave-up"),
    ]
