"""Metrics on text files."""

import re
from datetime import datetime
from itertools import takewhile
from statistics import fmean
from typing import Any

from deskgym.core.grade import Verdict
from deskgym.grading import readers
from deskgym.grading.verdicts import equal
from deskgym.osworld.files import BadTask, File, load
from deskgym.osworld.metrics.apps.common import diff_ratio, faultless, found, fuzzy_ratio, lacking, lines, present, text
from deskgym.osworld.metrics.pairs import same_lines
from deskgym.osworld.parts import Object, metric

_TIME = re.compile(r"(?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)")
_PYTHON_HEADERS = ("#!", "# -*- coding:", "# coding:", "# coding=")


def _integer(value: Any) -> int:
    try:
        return int(value)
    except (TypeError, ValueError) as error:
        raise BadTask(f"The expected value {value!r} is not an integer.") from error


def _number(string: str) -> float | None:
    try:
        return float(string)
    except ValueError:
        return None


@metric("vscode")
def compare_text_file(
    result: File, expected: File, *, ignore_blanks: bool = False, ignore_case: bool = False, **_: Any
) -> Verdict:
    def normal(file: File) -> list[str]:
        content = " ".join(text(file).split()) if ignore_blanks else text(file)
        return (content.lower() if ignore_case else content).splitlines(keepends=True)

    wanted = normal(expected)
    return same_lines(normal(result), wanted)


@metric("general")
def diff_text_file(result: File, expected: File) -> Verdict:
    wanted = text(expected).splitlines()
    score = diff_ratio(text(result).splitlines(), wanted)
    return Verdict(score, f"The lines are {score:.1%} like those of the reference.")


@metric("general")
def compare_python_pure_text(result: File, expected: File) -> Verdict:
    def code(file: File) -> list[str]:
        source = text(file).splitlines()
        header = list(takewhile(lambda line: line.strip().startswith(_PYTHON_HEADERS), source[:3]))
        return [line.expandtabs(4).rstrip() for line in source[len(header) :] if line.strip()]

    wanted = code(expected)
    return same_lines(code(result), wanted)


@metric("vscode")
def compare_result_files(result: File, expected: File) -> Verdict:
    wanted, actual = text(expected).strip(), text(result).strip()
    target, number = _number(wanted), _number(actual)
    if target is not None and (wanted in actual or (number is not None and abs(number - target) < 1e-4)):
        return Verdict(1, f"The file holds the number {wanted}.")
    return equal("The text", actual, wanted)


@metric("general")
def compare_terminal_and_txt(file: File, output: str | None) -> Verdict:
    return equal("The file's text", text(file), present(output or None, "output"))


@metric("general")
def file_contains(result: File, rules: Object) -> Verdict:
    return faultless("The file", lacking(rules["expected"], text(result)))


@metric("general")
def check_list(result: File, rules: Object) -> Verdict:
    listed = lines(result)

    def seen(pattern: str) -> bool:
        return any(found(pattern, line) for line in listed)

    faults = [f"has no line that matches {it!r}" for it in rules.get("expect", ()) if not seen(it)]
    faults += [f"has a line that matches {it!r}" for it in rules.get("unexpect", ()) if seen(it)]
    return faultless("The file", faults)


@metric("general")
def check_line_number(result: File, rules: Object) -> Verdict:
    wanted = _integer(rules["expected"])
    return equal("The number of lines with a time", sum(bool(_TIME.search(line)) for line in lines(result)), wanted)


@metric("general")
def compare_time_in_speedtest_results(result: File, minutes: int | str) -> Verdict:
    """Against the host's clock, and with no regard to the date."""
    limit, now = _integer(minutes), datetime.now()
    rows = lines(result)
    with readers.parsing("table of speed tests"):
        then = datetime.strptime(rows[1].split(",")[1][-5:], "%H:%M")
    apart = abs((now.hour - then.hour) * 60 + now.minute - then.minute)
    return Verdict(apart < limit, f"The test's time is {apart} minutes from now; the limit is {limit}.")


@metric("general")
def fuzzy_place_math(result: File, rules: Object) -> Verdict:
    if not (places := rules["expected"]):
        raise BadTask("The rule lists no places.")
    words = [word for paragraph in load(result, readers.document).paragraphs for word in paragraph.text.split()]
    if len(words) != 3:
        return equal("The number of words", len(words), 3)
    score = fmean(max(fuzzy_ratio(word, place) for place in places) for word in words)
    return Verdict(score, f"The places {words!r:.200} are {score:.1%} like expected ones.")
