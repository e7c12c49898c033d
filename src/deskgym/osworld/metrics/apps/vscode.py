"""Metrics on VS Code's settings. OSWorld reads them as strict JSON; the corrected score reads them as VS Code does."""

import json
from typing import Any

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading.data import json_with_comments
from deskgym.grading.readers import parsing
from deskgym.osworld.faults import both
from deskgym.osworld.files import BadTask, File
from deskgym.osworld.metrics.apps.common import faultless, lacking, text
from deskgym.osworld.parts import Object, metric


def _parse(source: str, corrected: bool) -> Any:
    with parsing("JSON document"):
        return json_with_comments(source) if corrected else json.loads(source)


@metric("vscode")
def check_json_settings(result: File, rules: Object, **_: Any) -> Verdict:
    expected, source = rules["expected"], text(result)

    def judge(corrected: bool) -> Verdict:
        settings = _parse(source, corrected)
        if expected and not isinstance(settings, dict):
            return Verdict(0, "The settings are not a JSON object.")
        faults = [
            f"sets {key} to {settings[key]!r:.200}, not {value!r}" if key in settings else f"does not set {key}"
            for key, value in expected.items()
            if key not in settings or settings[key] != value
        ]
        return faultless("The file", faults)

    return both(judge)


@metric("vscode")
def check_json_keybindings(result: File, rules: Object, **_: Any) -> Verdict:
    expected, source = rules["expected"], text(result)

    def judge(corrected: bool) -> Verdict:
        problem = "The key bindings are not a JSON list."
        for candidate in (source, source.partition("\n")[2]):
            try:
                if isinstance(bindings := _parse(candidate, corrected), list):
                    return faultless("The list of key bindings", lacking([expected], bindings))
            except BadResult as bad:
                problem = str(bad)
        return Verdict(0, problem)

    return both(judge)


def _subset(part: Any, whole: Any) -> bool:
    if isinstance(part, dict):
        return isinstance(whole, dict) and all(key in whole and _subset(it, whole[key]) for key, it in part.items())
    return bool(part == whole)


@metric("vscode")
def compare_config(result: File, rules: Object, *, containment_ok: bool = True, **_: Any) -> Verdict:
    expected, source = rules.get("expected"), text(result)
    if not expected:
        return Verdict(0, "The rule expects nothing, which OSWorld scores 0.")
    if not isinstance(expected, str):
        raise BadTask(f"The expected value {expected!r:.200} is not a string.")

    def judge(corrected: bool) -> Verdict:
        try:
            wanted, actual = _parse(expected, corrected), _parse(source, corrected)
        except BadResult:
            right = expected.strip() in source if containment_ok else expected == source
        else:
            right = _subset(wanted, actual) if containment_ok else expected == source or wanted == actual
        fault = f"{'lacks' if containment_ok else 'is not'} {expected!r:.200}"
        return faultless("The file", [] if right else [fault], source)

    return both(judge)
