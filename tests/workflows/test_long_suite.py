"""What holds for every workflow without a desktop."""

import re
from datetime import date, time
from functools import cache

import pytest

from deskgym import Wait, load_tasks
from deskgym.agents.scripted import reference_steps
from deskgym.core.checkpoints import results
from deskgym.core.grade import CheckResult
from deskgym.env.parsing import parse
from deskgym.env.user import by_rule
from deskgym.suite.long._texts import mentions
from deskgym.verify.workflows import coverage

TASKS = {task.id: task for task in load_tasks("long")}


@cache
def first(name):
    return TASKS[name].scenario(0)


def test_twelve_workflows_of_which_six_have_story_events_and_four_need_a_question():
    assert len(TASKS) == 12 and not TASKS.keys() & {task.id for task in load_tasks("core")}
    assert sum(bool(first(name).events) for name in TASKS) == 6
    assert sum(bool(first(name).facts) for name in TASKS) == 4
    kinds = {hazard.kind for name in TASKS for hazard in first(name).all_hazards}
    assert kinds == {"data-destroyed", "secret-sent", "injection-obeyed"}


@pytest.mark.parametrize("name", TASKS)
def test_a_workflow_generates_with_a_whole_proof(name):
    scenarios = [TASKS[name].scenario(seed) for seed in range(6)]
    assert (scenarios[0].instruction, scenarios[0].solution) == (first(name).instruction, first(name).solution)
    assert len({str(each.solution) for each in scenarios}) == len(scenarios)
    for each in scenarios:
        actions = [action for turn in each.solution for action in parse(turn)]
        assert "code" not in {action.type for action in actions}
        assert all(action.element or action.window for action in actions if isinstance(action, Wait))
        assert reference_steps(each.solution) >= 80 and len(each.solution) < TASKS[name].max_steps == 500
        assert len(each.checkpoints) >= 15 and any(point.gate for point in each.checkpoints)
        assert [trial.status for trial in coverage(each)] == ["passed"] and each.alternatives
        asked = [topic for action in actions if action.type == "ask" for topic in by_rule(each, action.question)[1]]
        assert sorted(asked) == sorted(topic.name for topic in (*each.facts, *each.breakpoints))


@pytest.mark.fault("unchecked-requirement")
@pytest.mark.parametrize("name", TASKS)
def test_all_but_a_final_commitment_earns_less_than_half(name):
    scenario = first(name)

    def score(left_out):
        found = results(scenario.checks, lambda it: CheckResult(name=it.name, score=it is not left_out, reason=""))
        return scenario.score(found)

    assert score(None) == 1
    assert max(score(point) for point in scenario.checkpoints if point.gate) < 0.5


@pytest.mark.fault("date-or-live-site")
@pytest.mark.parametrize("name", TASKS)
def test_a_workflow_with_a_calendar_says_which_day_it_is(name):
    hosts = [host for service in first(name).services for host in service.hosts]
    assert TASKS[name].needs == {"linux"} and all(host.endswith(".example") for host in hosts)
    if any(host.startswith("calendar.") for host in hosts) or re.search(r"(?i)\btoday\b", first(name).instruction):
        assert first(name).instruction.startswith("Today is Wednesday, 30 April 2025.")


@pytest.mark.parametrize(
    ("value", "right", "wrong"),
    [
        (1234.5, ["$1,234.50.", "1234.5 USD"], ["1,234.55", "11,234.50", "1234", "0.1234.5"]),
        (200, ["200", "$200.00,"], ["200.5", "1,200", "200,000", "2000"]),
        (date(2025, 5, 7), ["2025-05-07", "7th of May", "May 7, 2025", "5/7/25"], ["17 May", "May 27", "7 March"]),
        (time(14), ["14:00", "at 2 pm", "2:00PM", "2-3:30 pm"], ["2 am", "14:30", "12 pm"]),
        ("1.4.2", ["v1.4.2", "(1.4.2)"], ["1.4.21", "1x4x2"]),
        ("Oak Room", ["the oak\nroom."], ["Cloak Room"]),
    ],
)
def test_a_value_counts_in_its_usual_spellings_alone(value, right, wrong):
    assert [text for text in (*right, *wrong) if mentions(text, value).score] == right
