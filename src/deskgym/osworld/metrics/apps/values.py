"""Metrics on plain values: a command's output, a list, an object."""

import json
from typing import Any

from deskgym.core.grade import Verdict
from deskgym.grading.readers import parsing
from deskgym.grading.verdicts import equal
from deskgym.osworld.faults import both
from deskgym.osworld.files import BadTask
from deskgym.osworld.metrics.apps.common import faultless, fuzzy_ratio, kind, lacking, present
from deskgym.osworld.parts import Object, metric

_ANY_ORDER = "ignore_list_order"


@metric("general")
def exact_match(result: Any, rules: Object) -> Verdict:
    return equal("The result", result, rules["expected"])


@metric("general")
def check_include_exclude(result: str | None, rules: Object) -> Verdict:
    whole = present(result)
    faults = lacking(rules.get("include", ()), whole)
    faults += [f"holds {part!r}" for part in rules.get("exclude", ()) if part in whole]
    return faultless("The result", faults, str(whole))


@metric("general")
def is_in_list(result: Any, rules: Object) -> Verdict:
    return faultless("The result", lacking([rules["expected"]], present(result)), str(result))


@metric("general")
def match_in_list(result: Any, rules: Object) -> Verdict:
    listed = result in rules["expected"]
    return Verdict(listed, f"The result {result!r:.200} is {'' if listed else 'not '}in {rules['expected']!r:.200}.")


@metric("general")
def fuzzy_match(result: str | None, rules: Object) -> Verdict:
    score = fuzzy_ratio(present(result), rules["expected"])
    return Verdict(score, f"The result {result!r:.200} is {score:.1%} like {rules['expected']!r:.200}.")


@metric("general")
def literal_match(result: Any, expected: Any, *, type: str = "str", ignore_case: bool = False, **_: Any) -> Verdict:
    def form(value: Any) -> str:
        return str(value).lower() if ignore_case else str(value)

    if type == "str":
        return equal("The result", form(result), form(expected))
    if type != "list":
        raise BadTask(f"The option type is {type!r}, not str or list.")
    if not (isinstance(result, list | tuple) and isinstance(expected, list | tuple)):
        return Verdict(0, f"{result!r:.200} and {expected!r:.200} are not both lists.")
    return equal("The result", [*map(form, result)], [*map(form, expected)])


def _same(actual: Any, wanted: Any, any_order: bool) -> bool:
    if any_order and isinstance(actual, list) and isinstance(wanted, list):
        return len(actual) == len(wanted) and all(actual.count(item) == wanted.count(item) for item in wanted)
    return bool(actual == wanted)


def _includes(actual: Any, wanted: Any) -> bool:
    if isinstance(wanted, list):
        return any(
            item in actual if isinstance(actual, list) else isinstance(actual, str) and item == actual
            for item in wanted
        )
    return isinstance(wanted, str) and isinstance(actual, str | list | dict) and wanted in actual


@metric("general")
def check_direct_json_object(result: Any, rules: Object | None) -> Verdict:
    """OSWorld overlooks `ignore_list_order` beside `expected`, and never passes with it inside."""
    if isinstance(result, str):
        with parsing("JSON object"):
            result = json.loads(result.strip().replace("'", '"'))
    present(result)
    expected = (rules or {}).get("expected")
    if rules is None or not isinstance(expected, dict) or "__EVALUATION_FAILED__" in expected.values():
        return Verdict(0, "The expected values could not be had.")
    if expected and not isinstance(result, dict):
        return Verdict(0, f"The result {result!r:.200} is not an object.")
    within = rules.get("expect_in_result", False)

    def judge(corrected: bool) -> Verdict:
        if expected.get(_ANY_ORDER) and not corrected and not within:
            return Verdict(0, f"OSWorld passes nothing with {_ANY_ORDER} among the expected values.")
        any_order = corrected and bool(rules.get(_ANY_ORDER) or expected.get(_ANY_ORDER))
        faults = [
            f"has {result.get(key)!r:.200} for {key}, {'without' if within else 'not'} {wanted!r:.200}"
            for key, wanted in expected.items()
            if not (corrected and key == _ANY_ORDER)
            and not (_includes(result.get(key), wanted) if within else _same(result.get(key), wanted, any_order))
        ]
        return faultless("The result", faults)

    return both(judge)


@metric("vscode")
def compare_answer(result: str | None, rules: Object, **_: Any) -> Verdict:
    return equal("The answer", present(result or None, "answer"), rules["expected"])


@metric("vscode")
def is_extension_installed(result: str | None, rules: Object, **_: Any) -> Verdict:
    side = "include" if kind(rules, "contain", "not_contain") == "contain" else "exclude"
    return check_include_exclude(result, {side: [rules["expected"]]})
