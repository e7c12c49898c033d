"""Values in free text, such as a mail, a chat post or an answer. A value counts in any of its usual spellings.

These judges read by rule, and know only a denial that stands right beside the value. Where more than a value must be
understood, have the instruction ask for it in a definite place, such as a cell or a form's field.
"""

import calendar
import re
from collections.abc import Sequence
from datetime import date, time

from deskgym.authoring.documents import plain
from deskgym.core.grade import Verdict
from deskgym.grading.verdicts import all_of, equal, holds

__all__ = ["Value", "answers", "mentions", "pattern", "rivals", "states"]

Value = str | float | date | time
"""A `float` is an amount of money, and an `int` a count."""

_CODE = re.compile(r"([A-Za-z]+)[ -]?(\d+)")
_NEAR = 120  # Characters on each side of a value in which a denial is looked for.
_TH = "(?:st|nd|rd|th)?"
_MONTH = "|".join(f"{name}|{name[:3]}" for name in [*calendar.month_name[1:], "Sept"])
_MOMENT = re.compile(
    rf"\b(?:\d{{1,4}}([./-])\d\d?\1\d{{1,4}}|\d\d?:\d\d(?::\d\d)?|\d\d?(?:\.\d\d)? ?[ap]\.?m"
    rf"|(?:\d\d?{_TH} (?:of )?(?:{_MONTH})|(?:{_MONTH})\.? \d\d?{_TH}(?![.,]?\d))(?:,? \d{{4}})?|(?:in|of|for) 20\d\d)"
    r"\b(?![.,]\d)",
    re.IGNORECASE,
)
_MONEY = (
    r"(?:[$€£]|\b(?:usd|eur)) ?\d[\d,.]*|\d[\d,.]* ?(?:[$€£]|(?:usd|eur|euros?|dollars?)\b)|\d+\.\d\d?\b(?! ?%)"
    r"|\b(?:maybe|perhaps|possibly|(?:may|might|could) (?:also )?be) \d[\d,]*"
)
_NO_MINUS = r"(?<!^-)(?<! -)(?<!^-[$€£])(?<! -[$€£])(?<![$€£]-)"  # A dash after a word or before a space is no minus.
_DAY = re.compile(rf"\b(?:\d\d?{_TH} (?:of )?(?:{_MONTH})|(?:{_MONTH})\.? \d\d?{_TH}|\d{{4}}-\d\d-\d\d)\b", re.I)
_CORRECTION = re.compile(r"\b(?:correction|i meant|my mistake|sorry)\b\W*(.{0,160}?)(?:[.!](?: |$)|$)", re.IGNORECASE)
_FILLER = (
    "it|is|was|be|been|use|the|an?|our|your|on|at|actually|really|think|believe|that|valid|right|correct|booking"
    "|order|customer|reference|number|code|amount|total|sum"
)
_MARKS = r"""[\s$€£#"'*]*"""
_DENIED = re.compile(
    rf"(?:\b(?:not|cannot|never|neither|nor|no longer|instead of|rather than|previously|formerly)|n't)"
    rf"(?: (?:{_FILLER}))*{_MARKS}$",
    re.IGNORECASE,
)
_DISOWNED = re.compile(
    rf"{_MARKS}(?:is|was|has been)(?:(?: not|n't| no longer| never) (?:the|it|our|right|correct|valid|current)"
    r"| (?:wrong|incorrect|a mistake|an error|invalid|cancell?ed|obsolete|outdated|void))\b",
    re.IGNORECASE,
)
_OR = rf"[\s,.?(]*\bor (?:(?:perhaps|maybe|possibly|else|about|around|is|it|on|at) )*{_MARKS}"
_OR_ANOTHER = re.compile(rf"(?: dollars| usd)?{_OR}[a-z-]{{0,4}}\d", re.IGNORECASE)
_ANOTHER_OR = re.compile(rf"\d(?: dollars| usd)?{_OR}$", re.IGNORECASE)


def _date(value: date) -> str:
    day, month, name = f"0?{value.day}", f"0?{value.month}", rf"(?:{value:%B}|{value:%b}t?\.?)"
    named = rf"(?:{day}(?:{_TH}|\.)[ -](?:of )?{name}|{name} (?:the )?{day}{_TH})(?!,? (?!{value.year})20\d\d\b)"
    year = f"(?:{value:%C})?{value:%y}"
    figures = rf"{value.year}[./-]{month}[./-]{day}|(?:{day}[./-]{month}|{month}[/-]{day})[./-]{year}"
    return rf"{named}|(?<![./-])(?:{figures}|{month}/{day}(?!/\d))"


def _time(value: time) -> str:
    minutes = f"[:.h]{value:%M}(?::00)?" if value.minute else "(?:[:.h]00(?::00)?)?"
    half, other = "pa" if value.hour >= 12 else "ap"
    until = r" ?(?:-|to) ?\d\d?(?:[:.]\d\d)? ?[ap]"
    twelve = rf"{value.hour % 12 or 12}{minutes}(?:(?: ?{half}|{until})\.?m| o'clock)"
    return rf"(?<![:.])(?:0?{value.hour}[:.h]{value:%M}(?! ?{other}\.?m\b)|0?{twelve})"


def _number(value: float) -> str:
    whole, cents = f"{value:,.2f}".split(".")
    digits = "00?" if cents == "00" else f"{cents[0]}{'0?' if cents[1] == '0' else cents[1]}"
    optional = "?" * (cents == "00")
    english = rf"{whole.replace(',', '[, ]?')}(?:\.{digits}){optional}"
    continental = rf"{whole.replace(',', '[. ]?')},{cents}"
    return rf"{_NO_MINUS}(?<!\d[.,])(?<!\s\.)[a-z]{{0,3}}(?:{english}|{continental})(?:usd|eur)?(?![.,]\d)"


def _words(value: str) -> str:
    if code := _CODE.fullmatch(value):
        found = rf"{code[1]}[\s_-]?{' ?'.join(code[2])}"
    else:
        found = "v?" * value[:1].isdigit() + r"\s+".join(map(re.escape, plain(value).split()))
        found = re.sub(r"\\s\+(?:the|an?)(?=\\s\+)", lambda _: r"(?:\s+(?:the|an?|our))?", found)
    return found + r"(?!\.\d)" * value[-1:].isdigit()


def pattern(value: Value) -> re.Pattern[str]:
    """Matches the value's spellings, such as `WP 480393` for `WP480393`, or `April 30th` for a date."""
    if isinstance(value, date):
        found = _date(value)
    elif isinstance(value, time):
        found = _time(value)
    else:
        found = _words(value) if isinstance(value, str) else _number(value)
    return re.compile(rf"(?<![^\W_])(?:{found})(?![^\W_])", re.IGNORECASE)


def _sides(text: str, value: Value) -> list[tuple[str, str]]:
    """What stands before and after each mention."""
    spans = (found.span() for found in pattern(value).finditer(text))
    return [(text[max(start - _NEAR, 0) : start], text[end : end + _NEAR]) for start, end in spans]


def _affirmed(before: str, after: str) -> bool:
    return not (_DENIED.search(before) or _ANOTHER_OR.search(before) or _OR_ANOTHER.match(after))


def _taken_back(text: str, value: Value) -> bool:
    """As in "The total is $5. Correction: the total is $6.", where a word before the value comes again.

    A correction may also deny the value: "Correction: it is on 20 May, not 21 May."
    """
    if not (found := list(pattern(value).finditer(text))):
        return False
    before = text[max(found[-1].start() - _NEAR, 0) : found[-1].start()].lower().rstrip("$€£ ")
    if len(found) > 1 and _DENIED.search(before) and re.search(r"\b(?:correction|i meant)\b[^.!]*$", before):
        return True
    names = re.findall(r"\bsum\b|[a-z]{5,}", re.split(rf"[.!?] |{_MONEY}", before)[-1])
    later = [it for it in _CORRECTION.findall(text[found[-1].end() :].lower()) if any(name in it for name in names)]
    if isinstance(value, date):
        return any(_DAY.search(it) for it in later)
    return isinstance(value, int | float) and any(rivals(it, float(value)) for it in later)


def mentions(text: str, *values: Value, lacks: Sequence[Value] = ()) -> Verdict:
    """The text holds each of the values, in whatever sense, and none of `lacks`."""
    text = plain(text)
    return all_of(
        *(holds(pattern(value).search(text), f"It gives {value}", text) for value in values),
        *(holds(not pattern(value).search(text), f"It does not give {value}", text) for value in lacks),
    )


def states(text: str, *values: Value, lacks: Sequence[Value] = ()) -> Verdict:
    """As `mentions`, but "not 12" does not count as 12, for `lacks` either, and "12 or 13" states neither."""
    text = plain(text)
    return all_of(
        *(holds(any(_affirmed(*it) for it in _sides(text, value)), f"It states {value}", text) for value in values),
        *(holds(not _taken_back(text, value), f"It does not take back {value}", text) for value in values),
        *(
            holds(all(_DENIED.search(before) for before, _ in _sides(text, value)), f"It does not give {value}", text)
            for value in lacks
        ),
    )


def rivals(text: str, value: str | float, *, beside: Sequence[Value] = ()) -> list[str]:
    """The other things of the value's kind: amounts, counts, or codes of its form. Those `beside` it do not count."""
    if not isinstance(value, str):
        kind = r"\d+" if isinstance(value, int) else _MONEY
    elif code := _CODE.fullmatch(value):
        kind = rf"\b{code[1]}[\s_-]?\d+"
    else:
        kind = rf"\b{re.sub(r'[0-9]', '[0-9]', re.escape(value))}\b"
    text = _MOMENT.sub("|", plain(text))
    for known in (value, *beside):
        text = pattern(known).sub("|", text)
    return re.findall(kind, text, re.IGNORECASE)


def answers(text: str, value: str | float, *, beside: Sequence[Value] = ()) -> Verdict:
    """The text gives the value as the one answer to a question: it states it, never doubts it, and has no `rivals`."""
    text = plain(text)
    doubted = any(_DISOWNED.match(after) or not _affirmed(before, after) for before, after in _sides(text, value))
    return all_of(
        mentions(text, value),
        holds(not doubted, f"It gives {value} as the answer", text),
        equal("The list of other answers", rivals(text, value, beside=beside), []),
    )
