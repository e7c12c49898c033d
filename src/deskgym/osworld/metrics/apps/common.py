"""What these metrics share: OSWorld's way to read text, and its small comparisons."""

import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.osworld.files import BadTask, File, blaming, limited, load
from deskgym.osworld.parts import Object


def decode(data: bytes) -> str:
    """Unlike `readers.text`, it keeps a byte order mark, as OSWorld does."""
    return io.TextIOWrapper(io.BytesIO(limited(data)), "utf-8").read()


def text(file: File) -> str:
    return load(file, decode, "UTF-8 text")


def lines(file: File) -> list[str]:
    """Each with its line feed."""
    return io.StringIO(text(file)).readlines()


def strict_json(file: File) -> Any:
    return load(file, lambda data: json.loads(decode(data)), "JSON document")


def json_object(file: File) -> Object:
    document = strict_json(file)
    with blaming(file):
        if not isinstance(document, dict):
            raise BadResult("The JSON document is not an object.")
    return document


def present(value: Any, what: str = "result") -> Any:
    if value is None:
        raise BadResult(f"The desktop gave no {what}.")
    return value


def kind(rules: Object, *known: str) -> str:
    """The rule's `type`."""
    if rules["type"] not in known:
        raise BadTask(f"The rule's type is {rules['type']!r}, not one of {', '.join(known)}.")
    return str(rules["type"])


def found(pattern: str, within: str) -> bool:
    try:
        return re.search(pattern, within) is not None
    except re.error as error:
        raise BadTask(f"The pattern {pattern!r} is not a regular expression: {error}") from error


def faultless(what: str, faults: Sequence[str], actual: str | None = None) -> Verdict:
    """Each fault is a predicate of the subject `what`."""
    more = f", and {len(faults) - 3} more" if len(faults) > 3 else ""
    return Verdict(not faults, f"{what} {' and '.join(faults[:3]) or 'is as expected'}{more}.", actual=actual)


def lacking(parts: Iterable[Any], whole: Any) -> list[str]:
    return [f"lacks {part!r:.200}" for part in parts if part not in whole]


def match_records(what: str, records: Sequence[Mapping[str, Any]], rules: Object) -> Verdict:
    """Every `expect` pattern is part of some record, and no `unexpect` pattern is."""

    def seen(pattern: Object) -> bool:
        return any(all(key in record and record[key] == value for key, value in pattern.items()) for record in records)

    faults = [f"lacks {pattern}" for pattern in rules.get("expect", ()) if not seen(pattern)]
    return faultless(what, faults + [f"holds {pattern}" for pattern in rules.get("unexpect", ()) if seen(pattern)])


def fuzzy_ratio(first: str | None, second: str | None) -> float:
    from rapidfuzz import fuzz

    return 0 if first is None or second is None else fuzz.ratio(first, second) / 100


def diff_ratio(result: Sequence[str], reference: Sequence[str]) -> float:
    """The order of the arguments matters."""
    return SequenceMatcher(None, result, reference).ratio()
