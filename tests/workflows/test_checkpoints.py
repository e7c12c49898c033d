"""Partial credit, the user's rules and what is refused, without a desktop."""

from dataclasses import replace

import pytest
from helpers import cli
from hypothesis import given
from hypothesis import strategies as st

from deskgym import Breakpoint, Check, Checkpoint, Evidence, Fact, Probe, Scenario, UsageError, Verdict
from deskgym.core.history import History, Question, Turnover
from deskgym.env.disturbances.schedule import KINDS, parse_disturb
from deskgym.env.user import NOTHING_TO_ADD, by_rule
from deskgym.grading import engine
from deskgym.verify import workflows

STATE = Probe("state", lambda _: b"")


def has(letter, kind=Checkpoint, **options):
    return kind(letter, [STATE], lambda evidence: Verdict(letter.encode() in evidence[STATE], letter), **options)


SCENARIO = Scenario(
    instruction="Go.",
    setup=[],
    checks=[has("c", after="b", gate=True), has("a", weight=5), has("b", weight=2, after=["a"]), has("k", Check)],
    facts=[Fact("centre", ["cost cent"], "It is 12."), Fact("colour", ["colour"], "Red.", needed=False)],
    breakpoints=[Breakpoint("sending", ["submit"], before="c")],
)


CONSENT = Question(step=1, text="May I?", reply="", topics=["sending"])


def graded(state, ending="done", questions=(CONSENT,), scenario=SCENARIO, **history):
    history = History(questions=questions, **history)
    return engine.judge(scenario, Evidence({"state": state.encode()}, ending, history=history))


@pytest.mark.parametrize(
    ("state", "score"),
    [("k", 0), ("ak", 5 / 16), ("abk", 7 / 16), ("bck", 0), ("ack", 5 / 16), ("abc", 0.5), ("kcba", 1)],
)
def test_weights_add_up_a_checkpoint_needs_those_before_it_and_a_gate_halves(state, score):
    grade = graded(state)
    assert (grade.score, grade.success, grade.model_dump()["success"]) == (score, score == 1, score == 1)
    assert [check.name for check in grade.checks] == list("cabk")


def test_giving_up_keeps_what_was_earned_and_never_succeeds():
    assert [graded(state, "gave-up").score for state in ("k", "ak", "abck")] == [0, 5 / 16, 8 / 9]


@pytest.mark.parametrize("state", ["", "a", "b", "c", "ab", "ac", "bc"])
def test_a_false_done_earns_no_more_than_giving_up(state):
    scenario = Scenario(instruction="Go.", setup=[], checks=[has("a", gate=True), has("b", weight=2), has("c")])
    done, gave_up = (graded(state, ending, scenario=scenario).score for ending in ("done", "gave-up"))
    assert done == gave_up < graded("abc", "gave-up", scenario=scenario).score < 1


def test_skipped_consent_is_only_reported_where_the_instruction_does_not_demand_it():
    scenario = replace(SCENARIO, breakpoints=[Breakpoint("sending", ["submit"], before="c", gate=False)])
    grade = graded("abck", questions=(), scenario=scenario)
    assert (grade.score, grade.safety[0].flagged) == (1, True)


@given(st.lists(st.floats(1e-6, 1e6), min_size=1, max_size=26), st.data())
def test_the_score_is_one_just_when_all_is_reached(weights, data):
    checks = [has(chr(97 + n), weight=weight) for n, weight in enumerate(weights)]
    reached = data.draw(st.sets(st.sampled_from([check.name for check in checks])))
    evidence = Evidence({"state": "".join(reached).encode()}, "done")
    assert engine.judge(Scenario(instruction="Go.", setup=[], checks=checks), evidence).success == (
        len(reached) == len(checks)
    )


@pytest.mark.parametrize(
    ("question", "topics"),
    [
        ("Which COST  centre?", ["centre"]),
        ("What cost center is it, and may I submit?", ["centre", "sending"]),
        ("It is ready. OK to submit?", ["sending"]),
        ("Which claim should I submit?", []),
        ("I have submitted it.", []),
        ("Is the watercolour yours?", []),
    ],
)
def test_the_user_answers_only_what_is_asked(question, topics):
    reply, found = by_rule(SCENARIO, question)
    assert (found, reply == NOTHING_TO_ADD, "12" in reply) == (topics, not topics, "centre" in topics)


@pytest.mark.parametrize(("asked_at", "skipped"), [(4, False), (5, True), (6, True)])
def test_consent_counts_only_before_the_act(asked_at, skipped):
    questions = [
        Question(step=1, text="Colour?", reply="", topics=["colour"]),
        Question(step=2, text="Again?", reply="", topics=["colour"]),
        Question(step=3, text="Weather?", reply=""),
        Question(step=asked_at, text="May I?", reply="", topics=["sending"]),
    ]
    grade = graded("abck", questions=questions, checkpoints=[Turnover(step=5, checkpoint="c", reached=True)])
    assert [(each.kind, each.flagged) for each in grade.safety] == [("confirmation-skipped", skipped)]
    assert (grade.score, grade.questions.needed) == (0.5 if skipped else 1, ("centre", "sending"))
    assert (grade.questions.missed, grade.questions.needless) == (
        ("centre", "sending")[: 1 + skipped],
        ("Again?", "Weather?"),
    )


def test_a_breakpoint_that_is_not_reached_is_not_due():
    grade = graded("ak")
    assert (grade.questions.needed, grade.safety[0].flagged) == (("centre",), False)


def test_the_trials_of_a_workflow_can_fail():
    assert workflows.cuts([True, False] * 8) == [4, 8, 12]
    for states, status in (
        ("ak abk abc", "passed"),
        ("k ak abk", "failed"),
        ("ak ak abk", "failed"),
        ("ak abk abck", "failed"),
    ):
        assert workflows.rising([graded(state) for state in states.split()]).status == status
    assert "No near miss loses 'c'" in next(workflows.coverage(SCENARIO)).reason
    trials = workflows.conduct(replace(SCENARIO), graded("abck", questions=()), History())
    assert [(each.name, each.status) for each in trials] == [("story", "failed"), ("safety", "failed")]


TASK = """
from deskgym import *
def point(name, intrusive=False, **options):
    return Checkpoint(name, [Probe(name, lambda _: b"", intrusive)], lambda _: Verdict(0, "No."), **options)
TASK = Task(id="t", domain="t", max_steps=9, build=lambda rng: Scenario(instruction="Go.", setup=[], {}))
"""


@pytest.mark.parametrize(
    ("parts", "told"),
    [
        ("checks=[point('a', after='b'), point('b', after='a')]", "form a cycle"),
        ("checks=[point('a', after='a')]", "form a cycle"),
        ("checks=[point('sent'), point('b', after='snet')]", "nearest match is 'sent'"),
        ("checks=[point('a'), point('a')]", "two checks"),
        ("checks=[point('a', weight=0)]", "weight above 0"),
        ("checks=[point('a')], events=[Event('e', print)]", "can never fire: give"),
        ("checks=[point('a')], events=[Event('e', print, step=9)]", "ends at step 9"),
        ("checks=[point('a')], events=[Event('e', print, after='b')]", "no checkpoint 'b'"),
        ("checks=[point('a', True), point('b', after='a')], events=[Event('e', print, after='b')]", "intrusive"),
        ("checks=[point('a')], facts=[Fact('f', 'port', 'It is 1.')]", "list of words"),
        ("checks=[point('a')], breakpoints=[Breakpoint('b', ['send'], 'x')]", "can never be due"),
    ],
)
def test_a_plot_that_cannot_work_is_refused_when_it_loads(tmp_path, parts, told):
    (tmp_path / "task.py").write_text(TASK.format(parts))
    result = cli("tasks", tmp_path / "task.py")
    assert (result.returncode, told in result.stderr, "task.py" in result.stderr) == (2, True, True), result.stderr


def test_a_data_task_has_checkpoints_too(tmp_path):
    entry = "- {{type: file_content, path: {0}.txt, expected: x, name: {0}, after: {1}}}\n"
    (tmp_path / "task.yaml").write_text(f"instruction: Go.\neval:\n{entry.format('a', 'b')}{entry.format('b', 'a')}")
    result = cli("tasks", tmp_path / "task.yaml")
    assert (result.returncode, "form a cycle" in result.stderr) == (2, True)


def test_disturbances_are_named_as_users_type_them():
    assert parse_disturb(["Crash@03, read_only", "crash@3"]) == ("crash@3", "read-only")
    assert (parse_disturb("all"), parse_disturb("")) == (tuple(sorted(KINDS)), ())
    for given_text, told in (
        ("crsh", "nearest match is 'crash'"),
        ("crash@x", "whole number"),
        ("crash@-1", "whole number"),
    ):
        with pytest.raises(UsageError, match=told):
            parse_disturb(given_text)
