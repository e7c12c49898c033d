"""The phrases and placeholders of `rule_relativeTime`."""

from datetime import date, timedelta
from typing import Any

from deskgym.osworld.evaluation import as_rules
from deskgym.osworld.files import BadTask
from deskgym.osworld.parts import Object

# Not the calendar module's, which follow the host's locale.
_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_MONDAY, _FRIDAY, _SATURDAY, _SUNDAY = 0, 4, 5, 6
_SPLIT = {"next Monday split": ("puDay", "puMonth", "puYear"), "next Friday split": ("doDay", "doMonth", "doYear")}


def _after(day: date, weekday: int) -> date:
    return day + timedelta((weekday - day.weekday() - 1) % 7 + 1)


def _month(today: date, later: int, day: int = 1) -> date:
    year, month = divmod(today.year * 12 + today.month - 1 + later, 12)
    return date(year, month + 1, day)


def _phrases(today: date, start: object) -> dict[str, tuple[str, date]]:
    """Each phrase's positions and date. As `to`, some follow the phrase `start`."""
    monday = _after(today, _MONDAY)
    friday, saturday = _after(today, _FRIDAY), _after(today, _SATURDAY)
    last_friday = _after(monday, _FRIDAY) if start in ("next Monday", "next Monday split") else friday
    before_sunday = friday if start == "next Friday" else saturday if start == "next Saturday" else today
    return {
        "tomorrow": ("alone from to", today + timedelta(1)),
        "this month": ("alone", today),
        "5th next month": ("alone", _month(today, 1, 5)),
        "10th next month": ("alone from", _month(today, 1, 10)),
        "11th next month": ("to", _month(today, 1, 11)),
        "next Monday": ("alone from", monday),
        "next Monday split": ("from", monday),
        "first monday four months later": ("alone", _after(_month(today, 4) - timedelta(1), _MONDAY)),
        "first monday eight months later": ("alone", _after(_month(today, 8) - timedelta(1), _MONDAY)),
        "this Saturday": ("from", monday - timedelta(2)),
        "this Sunday": ("to", monday - timedelta(1)),
        "next Friday": ("from to", last_friday),
        "next Friday split": ("to", last_friday),
        "next Saturday": ("from", saturday),
        "next Sunday": ("to", _after(before_sunday, _SUNDAY)),
        "next week Friday": ("from", _after(monday, _FRIDAY)),
        "next week Saturday": ("from", _after(monday, _SATURDAY)),
        "next week Sunday": ("from to", _after(monday, _SUNDAY)),
    }


def _fill(template: object, day: date) -> str:
    if not isinstance(template, str):
        raise BadTask(f"The date template {template!r:.100} is not a string.")
    month = _MONTHS[day.month - 1]
    for name, value in (
        ("{DoW}", _DAYS[day.weekday()]),
        ("{Month}", month[:3]),
        ("{MonthFull}", month),
        ("{month}", month.lower()),
        ("{Year}", day.year),
        ("{MonthD}", day.month),
        ("{Month0D}", f"{day.month:02}"),
        ("{DayD}", day.day),
        ("{Day0D}", f"{day.day:02}"),
    ):
        template = template.replace(name, str(value), 1)
    return template


def with_dates(given: Object, today: date) -> Any:
    """A copy of the rules with the templates under `expected` filled in."""
    rules = as_rules(given)
    when, expected = rules["relativeTime"], rules["expected"]
    if not isinstance(when, dict) or not isinstance(expected, dict):
        raise BadTask("`relativeTime` and `expected` must be objects.")
    phrases = _phrases(today, when["from"])
    wanted = {"from": when["from"], "to": when["to"]} if "to" in when else {"alone": when["from"]}
    for position, phrase in wanted.items():
        positions, day = phrases.get(str(phrase), ("", today))
        if position not in positions.split():
            place = "without `to`" if position == "alone" else f"as `{position}` of a range"
            raise BadTask(f"relativeTime does not know the phrase {phrase!r} {place}.")
        if position == "alone":
            time = expected["time"]
            expected["time"] = [_fill(each, day) for each in time] if isinstance(time, list) else _fill(time, day)
        else:
            for key in _SPLIT.get(phrase, (position,)):
                expected[key] = _fill(expected[key], day)
    return rules
