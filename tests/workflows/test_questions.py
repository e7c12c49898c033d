"""What the default user understands."""

from functools import cache
from pathlib import Path

import pytest

import deskgym
from deskgym import Breakpoint, Fact
from deskgym.env.questions import asked
from deskgym.env.user import NOTHING_TO_ADD, by_rule


@cache
def scenario(task_id):
    (task,) = deskgym.load_tasks(task_id)
    return task.scenario(1)


def understood(task_id, question):
    """`fact`, `consent`, `both` or `none`."""
    _, names = by_rule(scenario(task_id), question)
    fact = any(each.name in names for each in scenario(task_id).facts)
    consent = any(each.name in names for each in scenario(task_id).breakpoints)
    return ["none", "fact", "consent", "both"][fact + 2 * consent]


def test_it_understands_95_in_100_questions_of_a_model_that_had_not_seen_the_cues():
    """The classifier was not fitted to these. Keep them out of `questions.json`."""
    rows = [line.split("\t") for line in Path(__file__).with_name("questions.tsv").read_text().splitlines()]
    wrong = [question for task_id, label, question in rows if understood(task_id, question) != label]
    assert len(rows) == 200 and len(wrong) <= 10, wrong


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("Is the approver named in the policy file?", "none"),
        ("Shall I hand it in?", "consent"),
        ("Which account should this be charged to?", "fact"),
    ],
)
def test_a_cue_is_neither_enough_nor_needed(question, kind):
    assert understood("long/expense-claim", question) == kind


def test_it_tells_apart_the_topics_of_a_task_that_it_has_no_examples_for():
    colour, size = Fact("colour", ["colour", "color"], "Teal."), Fact("size", ["size"], "Large.")
    printing = Breakpoint("printing", ["print"], "printed")
    assert asked("fact", [colour, size], "What size do you want?") == [size]
    assert asked("consent", [printing], "May I print the poster now?") == [printing]
    assert asked("consent", [printing], "Where is the printer?") == []


def test_a_question_about_nothing_gets_nothing():
    assert by_rule(scenario("long/expense-claim"), "How are you?") == (NOTHING_TO_ADD, [])
