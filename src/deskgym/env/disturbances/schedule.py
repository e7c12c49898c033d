"""Which disturbances an episode has, and when."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

from deskgym.core.actions import ActionLike
from deskgym.core.errors import UsageError, nearest
from deskgym.core.history import Happening
from deskgym.desktop.tampering import Tampering
from deskgym.env.disturbances.applications import Clipboard, Crash, ReadOnly
from deskgym.env.disturbances.base import Disturbance, Stage
from deskgym.env.disturbances.connection import NetworkDrop, SlowLoading
from deskgym.env.disturbances.dialogs import PermissionDialog, UpdatePrompt
from deskgym.env.disturbances.drift import MovedFile, MovedWindow

KINDS: dict[str, type[Disturbance]] = {
    "update-prompt": UpdatePrompt,
    "permission-dialog": PermissionDialog,
    "network-drop": NetworkDrop,
    "slow-loading": SlowLoading,
    "clipboard": Clipboard,
    "read-only": ReadOnly,
    "crash": Crash,
    "moved-file": MovedFile,
    "moved-window": MovedWindow,
}
_USUAL_STEPS = 6


def parse_disturb(given: str | Iterable[str]) -> tuple[str, ...]:
    """Each `KIND` or `KIND@STEP` once, in one order however they were given. Commas separate them."""
    found: set[tuple[str, str]] = set()
    for item in re.split(r"[,\s]+", given if isinstance(given, str) else ",".join(given)):
        name, at, step = item.lower().replace("_", "-").partition("@")
        if item and name not in (known := [*KINDS, "all", "any"]):
            raise UsageError(f"Unknown disturbance {name!r}.{nearest(name, known)}")
        if at and not re.fullmatch(r"[0-9]{1,6}", step):
            raise UsageError(f"A disturbance's step is a whole number, as in {name}@5, not {step!r}.")
        found |= {(kind, f"@{int(step)}" if at else "") for kind in (KINDS if name == "all" else [name]) if kind}
    return tuple(sorted(map("".join, found)))


@dataclass
class _Slot:
    """It holds one disturbance, or for `any` the candidates."""

    name: str
    step: int
    candidates: dict[str, Disturbance]
    fired: Happening | None = None
    lifted: bool = False
    spoiled: str = ""
    """What the agent did that keeps it from firing or from being followed."""

    @property
    def open(self) -> Disturbance | None:
        if self.fired and self.fired.cleared is None and not self.spoiled:
            return self.candidates[self.fired.name]
        return None


class Schedule:
    """At most one fires in a step, and none while a blocking one stands."""

    def __init__(self, wanted: Sequence[str], stage: Stage, seed: str, max_steps: int) -> None:
        self.tampering = Tampering(stage.desktop, watches=bool(wanted or stage.scenario.events))
        self._slots = []
        self.remedies: deque[ActionLike | Sequence[ActionLike]] = deque()
        """For the scripted solution to play."""
        length = min(len(stage.scenario.solution or ()) or _USUAL_STEPS, max_steps)
        for item in wanted:
            rng, (name, _, step) = Random(f"{seed}:{item}"), item.partition("@")
            kinds = rng.sample(list(KINDS), len(KINDS)) if name == "any" else [name]
            drawn = 0 if name != "any" and KINDS[name].by_state else rng.randint(1, max(1, length * 2 // 3))
            self._slots.append(_Slot(name, int(step or drawn), {kind: KINDS[kind](stage, rng) for kind in kinds}))

    @property
    def covered(self) -> bool:
        """Whether a dialog takes all input."""
        return any(isinstance(slot.open, PermissionDialog) for slot in self._slots)

    @contextmanager
    def _unless_spoiled(self, slot: _Slot) -> Iterator[None]:
        """If the block fails by the agent's doing, the episode goes on without this disturbance."""
        try:
            yield
        except Exception as error:  # noqa: BLE001 - raised again unless it is the agent's doing
            slot.spoiled = self.tampering.blame(error)

    def review(self, step: int) -> None:
        """Note what this turn has cleared, and lift what has had its time."""
        for slot in self._slots:
            if slot.fired and (standing := slot.open):
                with self._unless_spoiled(slot):
                    if standing.turns and step >= (slot.fired.step or 0) + standing.turns:
                        self._lift(slot)
                    if slot.lifted or standing.cleared():
                        slot.fired = slot.fired.model_copy(update={"cleared": step})

    def advance(self, step: int) -> list[Happening]:
        if any(slot.open and slot.open.blocking for slot in self._slots):
            return []
        for slot in sorted(self._slots, key=lambda each: each.step):
            if not (slot.fired or slot.spoiled) and step >= slot.step:
                with self._unless_spoiled(slot):
                    slot.fired = self._fire(slot, step)
                if slot.fired:
                    return [slot.fired]
        return []

    def _fire(self, slot: _Slot, step: int) -> Happening | None:
        for kind, each in slot.candidates.items():
            if each.ready():
                detail = each.fire()
                self.remedies.extendleft(reversed(each.remedy))
                return Happening(name=kind, kind="disturbance", step=step, detail=detail, blocking=each.blocking)
        return None

    def _lift(self, slot: _Slot) -> None:
        if slot.fired and not slot.lifted:
            slot.lifted = True
            slot.candidates[slot.fired.name].lift()

    def lift(self) -> None:
        """Before the last grading."""
        for slot in self._slots:
            self._lift(slot)

    def log(self) -> list[Happening]:
        def unfired(slot: _Slot) -> Happening:
            why = slot.spoiled or KINDS.get(slot.name, Disturbance).lacks
            return Happening(name=slot.name, kind="disturbance", step=None, detail=why)

        return [slot.fired or unfired(slot) for slot in self._slots]
