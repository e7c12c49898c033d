"""Values that the task file itself gives."""

from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from deskgym.core.errors import GuestError
from deskgym.osworld.context import Context
from deskgym.osworld.evaluation import as_rules
from deskgym.osworld.getters._dates import with_dates
from deskgym.osworld.parts import getter

_CLOCK = "%Y-%m-%dT%H:%M:%S"


@getter("misc")
def rule(context: Context, *, rules: Any, **_: object) -> Any:
    return as_rules(rules)


@getter("misc")
def time_diff_range(context: Context, *, diff_range_in_minutes: Any = None, **_: object) -> Any:
    return as_rules(diff_range_in_minutes)


def _today(context: Context, zone: str | None) -> date:
    """The day on which the episode began, so that one that crosses midnight keeps its "tomorrow"."""
    if zone:
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            return context.started.astimezone(ZoneInfo(zone)).date()
    else:
        command = ["date", f"+{_CLOCK}"]
        if context.machine.platform == "Windows":
            command = ["python", "-c", f"import time; print(time.strftime({_CLOCK!r}))"]
        with suppress(GuestError, ValueError, OverflowError):
            now = datetime.strptime(context.machine.execute(command).stdout.strip(), _CLOCK)
            return (now - (datetime.now(UTC) - context.started)).date()
    return context.started.astimezone(UTC).date()


@getter("misc", prepare=lambda _, config: with_dates(config["rules"], date.today()))
def rule_relativeTime(context: Context, *, rules: dict[str, Any], **_: object) -> Any:
    return with_dates(rules, _today(context, rules.get("timezone")))
