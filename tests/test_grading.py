import pytest
from hypothesis import given
from hypothesis import strategies as st

from deskgym import BadResult, Check, Evidence, HarnessError, Scenario, Verdict
from deskgym.authoring.sheets import CENT, same_rows
from deskgym.core.grade import Missing
from deskgym.grading import probes, readers
from deskgym.grading.engine import judge
from deskgym.grading.verdicts import same_items

FILE = probes.file("a.txt")
SAYS_YES = Check("yes", [FILE], lambda evidence: Verdict(evidence[FILE] == b"yes", "compared"))


def grade(item=b"yes", ending="done", **scenario):
    scenario = Scenario(**{"instruction": "Do.", "setup": [], "checks": [SAYS_YES]} | scenario)
    return judge(scenario, Evidence({FILE.key: item}, ending))


@pytest.mark.parametrize(
    ("feasible", "ending", "score"),
    [
        (True, "done", 1),
        (True, "out-of-steps", 1),
        (True, "wrecked", 1),
        (True, "gave-up", 0),
        (False, "gave-up", 1),
        (False, "done", 0),
    ],
)
def test_giving_up_scores_only_on_an_infeasible_task(feasible, ending, score):
    assert grade(ending=ending, feasible=feasible).score == score


def test_missing_evidence_scores_0_with_its_reason():
    (check,) = grade(Missing("no such file")).checks
    assert (check.name, check.score, check.reason) == ("yes", 0, "no such file")


def test_a_broken_grader_is_an_error_and_not_a_0():
    with pytest.raises(ZeroDivisionError):
        grade(checks=[Check("broken", [], lambda _: Verdict(1 / 0, ""))])
    with pytest.raises(HarnessError, match="never collected"):
        grade(checks=[Check("other", [], lambda evidence: evidence[probes.file("b")])])
    with pytest.raises(ValueError, match="less than or equal to 1"):
        grade(checks=[Check("too high", [], lambda _: Verdict(2, ""))])


def test_a_feasible_task_without_checks_is_refused():
    with pytest.raises(ValueError, match="at least one check"):
        grade(checks=[])


@pytest.mark.parametrize(
    "reader",
    [readers.sheets, readers.document, readers.presentation, readers.picture, readers.text, readers.json_value],
)
def test_a_corrupt_file_is_a_bad_result(reader):
    with pytest.raises(BadResult, match="not a readable"):
        reader(b"PK\x03\x04\xff\xfe broken")


def test_a_reason_that_quotes_a_lone_surrogate_can_be_stored():
    quoting = Check("quote", [FILE], lambda evidence: Verdict(0, *[readers.json_value(evidence[FILE])] * 3))
    assert '"reason":"a?"' in grade(rb'"a\ud800"', checks=[quoting]).model_dump_json()


ROWS = st.lists(st.lists(st.sampled_from([None, "a", "1", 0, 1, 1.5, True]), max_size=3), max_size=4)


@given(ROWS, ROWS, st.randoms(use_true_random=False))
def test_rows_match_in_any_order_and_within_the_tolerance_alone(rows, others, rng):
    def exact(table):
        return sorted([(n, repr(it)) for n, it in enumerate(row) if it is not None] for row in table)

    def shifted(amount):
        return [[it + amount if type(it) in (int, float) else it for it in (*row, None)] for row in rows]

    assert same_rows(rng.sample(shifted(0.004), len(rows)), rows, CENT).score == 1
    assert same_rows(shifted(-0.006), rows, CENT).score == (exact(shifted(1)) == exact(rows))
    assert same_rows(others, rows).score == (exact(others) == exact(rows))


def test_a_setting_of_true_is_not_a_setting_of_one():
    assert [same_items("The settings", {"retries": value}, {"retries": 1}).score for value in (1, 1.0, True)] == [
        1,
        1,
        0,
    ]
