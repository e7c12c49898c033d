"""What holds for every built-in task without a desktop."""

import json
import re
from collections import Counter
from functools import cache
from types import SimpleNamespace

import pytest
from helpers import cli
from task_versions import RECORD, fingerprint

from deskgym import Wait, load_tasks
from deskgym.agents.scripted import reference_steps
from deskgym.env.parsing import parse

TASKS = {task.id: task for task in load_tasks("core")}
SEEDS = range(20)
DOMAINS = {"calc": 14, "writer": 10, "impress": 10, "chromium": 12, "gimp": 9, "vlc": 6, "thunderbird": 9}
DOMAINS |= {"vscode": 9, "system": 11, "multi": 30}


def outline(scenario):
    """All that the tests need, without the start files."""
    brought = [miss for check in scenario.checks for miss in check.near_misses]
    return SimpleNamespace(
        feasible=scenario.feasible,
        instruction=scenario.instruction,
        solution=scenario.solution,
        checks=[check.name for check in scenario.checks],
        misses=[miss.broken for miss in (*scenario.near_misses, *brought)],
        alternatives=len(scenario.alternatives),
    )


@cache
def outlines(name):
    return [outline(TASKS[name].scenario(seed)) for seed in SEEDS]


def feasible(name):
    return [each for each in outlines(name) if each.feasible]


def test_the_domains_have_their_shares_and_smoke_one_task_of_each():
    assert Counter(task["domain"] for task in json.loads(cli("tasks", "core", "--json").stdout)) == DOMAINS
    smoke = load_tasks("smoke")
    assert sorted(task.domain for task in smoke) == sorted(DOMAINS)
    assert all(task.id in TASKS for task in smoke)


@pytest.mark.fault("unchecked-requirement")
@pytest.mark.parametrize("name", TASKS)
def test_a_task_generates_on_every_seed_with_a_whole_proof(name):
    task = TASKS[name]
    assert outline(task.scenario(3)) == outlines(name)[3]
    assert len({(each.instruction, *map(str, each.solution)) for each in feasible(name)}) > 1
    assert (len(feasible(name)) < len(SEEDS)) == ("twin" in task.tags)
    assert len(task.tags & {"easy", "medium", "hard"}) == 1
    assert any(tag.startswith("skill:") for tag in task.tags)
    for each in feasible(name):
        actions = [action for turn in each.solution for action in parse(turn)]
        assert "code" not in {action.type for action in actions}
        assert all(action.element or action.window for action in actions if isinstance(action, Wait))
        assert len(each.solution) < task.max_steps
        assert len(set(each.checks)) == len(each.checks)
        assert [check for check in each.checks if {check} not in each.misses] == []
        assert each.alternatives


@pytest.mark.fault("giving-up-pays")
@pytest.mark.parametrize("name", [name for name, task in TASKS.items() if "twin" in task.tags])
def test_no_word_of_an_instruction_tells_a_task_from_its_infeasible_twin(name):
    sides = [
        [set(re.findall(r"\b[a-z]+\b", each.instruction)) for each in outlines(name) if each.feasible == side]
        for side in (True, False)
    ]
    for one, other in (sides, sides[::-1]):
        assert set.intersection(*one) <= set.union(*other)


@pytest.mark.fault("date-or-live-site")
def test_instructions_do_not_count_from_an_unstated_day_and_name_only_local_sites():
    for name, task in TASKS.items():
        assert task.needs - {"gnome"} == {"linux"}
        for each in outlines(name):
            assert not re.search(r"(?i)\b(today|tomorrow|yesterday|(last|this|next) (week|month))\b", each.instruction)
            hosts = re.findall(r"(?:https?://|\w@|\b(?=www\.))([\w.-]+\.\w+)", f"{each.instruction} {each.solution}")
            assert [host for host in hosts if not re.search(r"(\.example|example\.com)$", host)] == [], name


def test_a_third_are_long_a_fifth_at_most_suit_the_terminal_and_ten_have_a_twin():
    assert sum(all(reference_steps(each.solution) >= 15 for each in feasible(name)) for name in TASKS) >= 40
    assert sum("terminal" in task.tags for task in TASKS.values()) <= 24
    assert sum("twin" in task.tags for task in TASKS.values()) == 10


def test_no_scoring_has_changed_unnoticed():
    """If it has, raise the task's version. Either way, then run `python tests/task_versions.py`."""
    assert {task.id: fingerprint(task) for task in load_tasks("core", "long")} == json.loads(RECORD.read_text())
