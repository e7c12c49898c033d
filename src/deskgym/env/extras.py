"""What an agent may observe and do besides the usual, or may not do."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, Self, get_args

from deskgym.core.actions import Action, Code, SystemAction
from deskgym.core.errors import ActionError, UsageError, nearest
from deskgym.core.validation import Record
from deskgym.env.input_scripts import forbidden_part

Observed = Literal["frames", "events"]
Allowed = Literal["shell", "dbus", "uno", "code"]


def _names(given: str | Iterable[str], known: Sequence[str], what: str) -> list[str]:
    names = set(re.findall(r"[^,\s]+", (given if isinstance(given, str) else ",".join(given)).lower()))
    for name in sorted(names.difference(known)):
        raise UsageError(f"Cannot {what} {name!r}: there are {', '.join(known)}.{nearest(name, known)}")
    return [name for name in known if name in names]


class Extras(Record):
    observe: tuple[Observed, ...] = ()
    allow: tuple[Allowed, ...] = ()
    input_only: bool = False

    @classmethod
    def given(cls, observe: str | Iterable[str], allow: str | Iterable[str], input_only: bool) -> Self:
        """From the user's values, which commas may separate."""
        if (allowed := _names(allow, get_args(Allowed), "allow")) and input_only:
            raise UsageError(f"Mouse and keyboard only rules out {allowed[0]}: give one or the other.")
        observed = _names(observe, get_args(Observed), "observe")
        return cls.model_validate({"observe": observed, "allow": allowed, "input_only": input_only})

    @property
    def system_actions(self) -> list[str]:
        """The allowed kinds of action that print something, and that need a Linux desktop."""
        return [name for name in self.allow if name != "code"]

    def for_task(self, input_only: bool) -> Self:
        """Add a task's own `input_only`, which the user can lift by allowing `code`."""
        return self.model_copy(update={"input_only": self.input_only or (input_only and "code" not in self.allow)})

    def permit(self, actions: Sequence[Action]) -> None:
        """Raises `ActionError` before any of a turn is done."""
        for action in actions:
            if isinstance(action, SystemAction) and action.type not in self.allow:
                raise ActionError(f"{action.type} actions are not allowed here: use mouse and keyboard.")
            if isinstance(action, Code) and self.input_only and (part := forbidden_part(action.source)):
                raise ActionError(f"Scripts may use only mouse, keyboard and clipboard, so this is not allowed: {part}")
