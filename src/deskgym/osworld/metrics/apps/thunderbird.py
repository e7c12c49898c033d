"""Metrics on Thunderbird's preferences, filters and mail folders."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading.readers import parsing
from deskgym.osworld.faults import both
from deskgym.osworld.files import File
from deskgym.osworld.metrics.apps.common import faultless, lines, match_records, present, text
from deskgym.osworld.metrics.rules import holds
from deskgym.osworld.parts import Object, metric

_PREFERENCE = re.compile(r'user_pref\("((?:\\"|[^"])++)", (.+)\);')
_FIELDS = ("name", "enabled", "type", "action", "actionValue", "condition")
_TERM = re.compile(r"""\b(?:AND|OR) \([\w ]+,[\w ']+,(?:".+"|[^)]+)\)|\bALL\b""")
MAX_CONDITIONS = 50_000  # Characters in all: finding the terms can take time in the square of their length.
_SEPARATOR = re.compile(r"^From (?:- .*|\S+ +\w{3} \w{3} .*)?$", re.MULTILINE)
_DELETED = re.compile(r"^X-Mozilla-Status: 000[89]", re.MULTILINE)
_STATUS = re.compile(r"^X-Mozilla-Status2?:.*\n?", re.MULTILINE)
_KEYS = re.compile(r"^X-Mozilla-Keys:.*\n(?=MIME-Version)", re.MULTILINE)


@metric("thunderbird")
def check_thunderbird_prefs(result: File, rules: Object) -> Verdict:
    expect, unexpect = rules.get("expect", {}), rules.get("unexpect", {})
    matches = [match for line in lines(result) if (match := _PREFERENCE.fullmatch(line.strip()))]
    with parsing("file of preferences"):
        settings = [(match[1], json.loads(match[2])) for match in matches]
    last = dict(settings)
    faults = [
        f"sets {name} to {last[name]!r:.200}, which fails {rule}" if name in last else f"does not set {name}"
        for name, rule in expect.items()
        if name not in last or not holds(rule, last[name])
    ]
    faults += [
        f"should not set {name} to {value!r:.200}"
        for name, value in settings
        if name in unexpect and name not in expect and holds(unexpect[name], value)
    ]
    return faultless("The file of preferences", faults)


@metric("thunderbird")
def check_thunderbird_filter(result: File, rules: Object) -> Verdict:
    filters: list[Object] = []
    characters = 0
    for line in lines(result):
        field, equals, rest = line.partition("=")
        if not equals or field not in _FIELDS:
            continue
        if field == "name":
            filters.append({})
        elif not filters:
            raise BadResult(f"The file has the field {field} before any filter's name.")
        value = rest[1:-2].replace('\\"', '"').replace("\\\\", "\\")
        if field == "condition" and (characters := characters + len(value)) > MAX_CONDITIONS:
            raise BadResult(f"The filters' conditions have more than {MAX_CONDITIONS} characters.")
        filters[-1][field] = _TERM.findall(value) if field == "condition" else value
    return match_records("The list of filters", [it for it in filters if "condition" in it], rules)


@metric("thunderbird")
def check_thunderbird_folder(
    result: Any,
    expected: Any,
    *,
    remove_deleted: bool = True,
    remove_duplicate: bool = True,
    ignore_status: bool = False,
    ignore_keys: bool = False,
    **_: Any,
) -> Verdict:
    """OSWorld keeps only a mailbox's blank pieces, so any mail equals any other. The corrected score reads it."""
    results, references = (present(result), expected) if isinstance(expected, list) else ([result], [expected])
    wanted = [text(file) for file in references]
    actual = [text(file) for file, _reference in zip(results, references, strict=False)]

    def messages(mailbox: str, corrected: bool) -> Counter[str]:
        if corrected:
            pieces = [it for it in _SEPARATOR.split(mailbox) if not (remove_deleted and _DELETED.search(it))]
            pieces = [_STATUS.sub("", it) if ignore_status else it for it in pieces]
            pieces = [(_KEYS.sub("", it) if ignore_keys else it).strip() for it in pieces if it.strip()]
        else:
            pieces = ["" for it in mailbox.strip().split("FROM - ") if not it.strip()]
        return Counter(set(pieces) if remove_duplicate else pieces)

    def judge(corrected: bool) -> Verdict:
        for file, mailbox, reference in zip(results, actual, wanted, strict=False):
            has, needs = messages(mailbox, corrected), messages(reference, corrected)
            if has != needs:
                counts = f"lacks {(needs - has).total()} messages and has {(has - needs).total()} too many"
                return Verdict(0, f"{Path(file).name} {counts if corrected else 'or its reference is empty'}.")
        return Verdict(1, "The mail is as expected." if corrected else "Each folder has mail if its reference has.")

    return both(judge)
