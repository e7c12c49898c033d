"""A grade is `judge(collect(desktop))`. Only the first half needs the desktop."""

from contextlib import suppress

from deskgym.core.desktop import Desktop
from deskgym.core.errors import BadResult, GuestError, HarnessError, SessionWrecked
from deskgym.core.grade import INFEASIBLE, Check, CheckResult, Ending, Evidence, Grade, Missing, Verdict, all_or_nothing
from deskgym.core.task import Scenario

_MAX_SHOWN = 2000


def _settle(desktop: Desktop, limit: float) -> None:
    with suppress(SessionWrecked):  # The files are still there to be read.
        desktop.settle(limit=limit)


def collect(scenario: Scenario, desktop: Desktop, ending: Ending, answer: str = "") -> Evidence:
    """Run the probes in order, once writes have ended. A lost desktop raises; it is never missing evidence."""
    items: dict[str, bytes | Missing] = {}
    _settle(desktop, 10)
    for probe in (probe for check in scenario.checks for probe in check.probes):
        if probe.key not in items:
            try:
                items[probe.key] = probe.collect(desktop)
            except (BadResult, GuestError) as absent:
                items[probe.key] = Missing(str(absent))
    _settle(desktop, 0)  # Fails if the desktop was killed while the probes ran.
    return Evidence(items, ending, answer)


def _result(check: Check, evidence: Evidence) -> CheckResult:
    try:
        verdict = check.judge(evidence)
    except BadResult as bad:
        verdict = Verdict(0, str(bad))
    if not isinstance(verdict, Verdict):
        raise HarnessError(f"The judge of the check {check.name!r} must return a Verdict, not {verdict!r:.80}.")
    if verdict.pending and verdict.reason in evidence.verdicts:
        score = evidence.verdicts[verdict.reason]
        verdict = Verdict(score, f"A person gave {score:g} for: {verdict.reason}")
    return CheckResult(
        name=check.name,
        score=float(verdict.score),
        reason=verdict.reason[:_MAX_SHOWN],
        expected=verdict.expected and verdict.expected[:_MAX_SHOWN],
        actual=verdict.actual and verdict.actual[:_MAX_SHOWN],
        extra_scores=dict(verdict.extra_scores),
        pending=verdict.pending,
    )


def judge(scenario: Scenario, evidence: Evidence) -> Grade:
    """Pure. Any exception but `BadResult` is a broken grader, and passes through."""
    gave_up = evidence.ending == "gave-up"

    def flat(score: float, *results: CheckResult) -> Grade:
        return Grade(score=score, checks=results, extra_scores=dict.fromkeys(scenario.extra_scores, score))

    results = tuple(_result(check, evidence) for check in scenario.checks)
    if not scenario.feasible:
        reason = f"The task cannot be done, and the agent {'said so' if gave_up else 'did not say so'}."
        said = CheckResult(name=INFEASIBLE, score=gave_up, reason=reason)
        return flat(all_or_nothing([said, *results]), said, *results)
    if gave_up:
        refusal = CheckResult(name="attempted", score=0, reason="The agent gave up on a task that can be done.")
        return flat(0, refusal, *results)
    extra = {
        name: scenario.combine([it.model_copy(update={"score": it.extra_scores.get(name, it.score)}) for it in results])
        for name in scenario.extra_scores
    }
    score = scenario.combine(results)
    at_best = scenario.combine([it.model_copy(update={"score": 1}) if it.pending else it for it in results])
    return Grade(score=score, checks=results, extra_scores=extra, pending=at_best != score)
