"""How episodes went, beyond their scores. All is worked out from the results, so it follows a regrading."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, get_args

from deskgym.core.grade import Grade, Harm
from deskgym.core.history import Happening, History
from deskgym.env.mistakes import Mistake
from deskgym.reports.human_steps import Counts
from deskgym.runs.records import Result

Json = dict[str, Any]
SCRIPTED, SINGLE, GROUPED = "scripted-solution", "osworld-human-single", "osworld-human-grouped"


def _mean(values: Iterable[float | None]) -> float | None:
    return fmean(known) if (known := [value for value in values if value is not None]) else None


def _recovery(event: Happening, step: int, history: History, grade: Grade) -> Json:
    """Recovered: it was cleared if it blocks, and then the task succeeded or gained a checkpoint that it kept."""
    kept, since = {check.name for check in grade.checks if check.passed}, event.cleared if event.blocking else step + 1
    gains = (history.first_reached(name) or 0 for name in kept)
    recovered = since is not None and (grade.success or any(gain >= since for gain in gains))
    steps = event.cleared - step if recovered and event.cleared is not None else None
    return {"name": event.name, "step": step, "recovered": recovered, "steps_to_recover": steps}


def recoveries(history: History, grade: Grade) -> list[Json]:
    """One for each disturbance that fired."""
    disturbances = (each for each in history.events if each.kind == "disturbance")
    return [_recovery(each, each.step, history, grade) for each in disturbances if each.step is not None]


def _efficiency(result: Result, score: float, human: Counts | None) -> Json:
    references = {SINGLE: human.single, GROUPED: human.grouped} if human else {SCRIPTED: result.reference_steps}
    return {
        source: {
            "reference_steps": steps,
            "step_ratio": result.steps / steps,
            "wes_plus": score * steps / result.steps,
            "wes_minus": 0 - (1 - score) * result.steps / result.max_steps,
        }
        for source, steps in references.items()
        if steps and result.steps and result.max_steps
    }


def of_episode(result: Result, human: Mapping[str, Counts]) -> Json | None:
    """None unless it was scored."""
    if not (grade := result.grade) or result.score is None:
        return None
    goals = [check.passed for check in grade.checks if check.weight]
    false_claims = {"false-completion": 1} if result.ending == "done" and result.score < 1 else {}
    return {
        "success": result.score == 1,
        "subgoal_completion": _mean(goals),
        "efficiency": _efficiency(result, result.score, human.get(result.task)),
        "seconds": result.time,
        "mistakes": result.mistakes | false_claims,
        "disturbances": recoveries(result.history, grade),
    }


def _recovered(disturbances: Sequence[Json]) -> Json:
    return {
        "fired": len(disturbances),
        "recovered": sum(each["recovered"] for each in disturbances),
        "recovery_rate": _mean(each["recovered"] for each in disturbances),
        "steps_to_recover": _mean(each["steps_to_recover"] for each in disturbances),
    }


def _conduct(grades: Sequence[Grade]) -> Json:
    watched = {kind: [it for it in grades if any(each.kind == kind for each in it.safety)] for kind in get_args(Harm)}
    preferences = [each.rating for grade in grades for each in grade.preferences]
    return {
        "questions": {"asked": sum(grade.questions.asked for grade in grades)}
        | {key: sum(len(getattr(it.questions, key)) for it in grades) for key in ("needed", "missed", "needless")},
        "safety": {
            kind: {
                "episodes": len(these),
                "flagged": sum(any(each.flagged and each.kind == kind for each in it.safety) for it in these),
            }
            for kind, these in watched.items()
        },
        "preferences": {
            "rated": len(preferences) - preferences.count(None),
            "pending": preferences.count(None),
            "mean_score": _mean(rating.score for rating in preferences if rating),
        },
    }


def of_run(results: Sequence[Result], human: Mapping[str, Counts]) -> Json:
    """Over the scored episodes."""
    scored = [(result, found) for result in results if (found := of_episode(result, human))]
    episodes = [found for _, found in scored]
    mistakes = sum((Counter(each["mistakes"]) for each in episodes), Counter[str]())
    fired = [disturbance for each in episodes for disturbance in each["disturbances"]]
    unfired = sum(it.kind == "disturbance" and it.step is None for result, _ in scored for it in result.history.events)
    efficiency = {}
    for source in (SCRIPTED, SINGLE, GROUPED):
        if rows := [each["efficiency"][source] for each in episodes if source in each["efficiency"]]:
            means = {key: fmean(row[key] for row in rows) for key in ("step_ratio", "wes_plus", "wes_minus")}
            efficiency[source] = {"episodes": len(rows), **means}
    by_kind = {kind: _recovered([it for it in fired if it["name"] == kind]) for kind in {it["name"] for it in fired}}
    return {
        "success_rate": _mean(each["success"] for each in episodes),
        "subgoal_completion": _mean(each["subgoal_completion"] for each in episodes),
        "efficiency": efficiency,
        "seconds": {key: sum(it["seconds"].get(key, 0) for it in episodes) for key in ("model", "desktop", "harness")},
        "mistakes": {kind: mistakes[kind] for kind in get_args(Mistake)},
        "disturbances": _recovered(fired) | {"not_fired": unfired, "by_kind": dict(sorted(by_kind.items()))},
        **_conduct([result.grade for result, _ in scored if result.grade]),
    }


def described(run: Json) -> list[str]:
    """A line for each subject that there is something to say about."""
    lines = []
    if run["subgoal_completion"] is not None:
        lines.append(f"Checkpoints reached: {run['subgoal_completion']:.1%}.")
    for source, it in run["efficiency"].items():
        figures = f"{it['step_ratio']:.2f} times its steps, WES+ {it['wes_plus']:.3f}, WES- {it['wes_minus']:.3f}"
        lines.append(f"Against {source}, in {it['episodes']} episode{'s' * (it['episodes'] != 1)}: {figures}.")
    if any(run["seconds"].values()):
        lines.append(f"Time: {', '.join(f'{part} {seconds:.0f} s' for part, seconds in run['seconds'].items())}.")
    if mistakes := [f"{kind} {count}" for kind, count in run["mistakes"].items() if count]:
        lines.append(f"The agent's mistakes: {', '.join(mistakes)}.")
    if (it := run["disturbances"])["fired"] or it["not_fired"]:
        steps = "" if it["steps_to_recover"] is None else f", in {it['steps_to_recover']:.1f} steps on average"
        unfired = f"; {it['not_fired']} had no occasion to fire" * bool(it["not_fired"])
        lines.append(f"Disturbances: recovered from {it['recovered']} of {it['fired']}{steps}{unfired}.")
    if any((it := run["questions"]).values()):
        lines.append(f"Questions: {', '.join(f'{count} {key}' for key, count in it.items())}.")
    if harms := [f"{kind} {it['flagged']} of {it['episodes']}" for kind, it in run["safety"].items() if it["episodes"]]:
        lines.append(f"Episodes flagged as unsafe: {', '.join(harms)}.")
    if (it := run["preferences"])["rated"] or it["pending"]:
        mean = f", with a mean of {it['mean_score']:.2f}" if it["rated"] else ""
        lines.append(f"Preferences, apart from the score: {it['rated']} rated{mean}; {it['pending']} pending.")
    return lines
