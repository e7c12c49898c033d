"""A moment of an episode, from which others can go on, and the test that a replay has reached it again."""

import io
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from PIL import Image, ImageChops

from deskgym.core.actions import Action
from deskgym.core.desktop import Desktop
from deskgym.core.errors import HarnessError
from deskgym.core.grade import Evidence, Missing
from deskgym.core.history import Question
from deskgym.core.observation import TOP_BAR_ROWS, Observation
from deskgym.core.task import Scenario
from deskgym.grading import engine

_CATCH_UP_SECONDS, _MATCH_SECONDS, _PAUSE_SECONDS = 2, 10, 0.05


class Diverged(HarnessError):
    """A replay did not lead to the snapshot's state."""

    phase = "restore"
    screenshots: tuple[bytes, bytes] | None = None
    """The snapshot's and the replay's, as PNG, if it is they that differ."""


class Memory(Protocol):
    """A machine's memory and disk."""

    def resume(self) -> Desktop: ...

    def close(self) -> None: ...


@runtime_checkable
class Remembering(Protocol):
    """A provider that has snapshots of memory."""

    def remember(self, desktop: Desktop) -> Memory: ...


@dataclass(frozen=True)
class Logged:
    """A turn as it was carried out."""

    actions: tuple[Action, ...]
    error: str
    question: Question | None
    before: int | None
    """The fingerprint of the screen that it was done on."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """From `Environment.snapshot`. It lasts until `close`, or as long as the process."""

    task: str
    seed: int
    steps: int
    _settings: object = field(repr=False)
    _log: tuple[Logged, ...] = field(repr=False)
    _observation: Observation = field(repr=False)
    _screen: bytes = field(repr=False)
    _facts: Mapping[str, object] = field(repr=False)
    _memory: tuple[Memory, Any] | None = field(default=None, repr=False)

    @property
    def method(self) -> str:
        """`memory` or `replay`."""
        return "memory" if self._memory else "replay"

    def close(self) -> None:
        """Free the disk that a snapshot of memory takes."""
        if self._memory:
            self._memory[0].close()


def verdicts(scenario: Scenario, desktop: Desktop) -> dict[str, object]:
    """The score of each check that can be read without touching the desktop. They read the services too."""
    checks = [check for check in scenario.checks if not any(probe.intrusive for probe in check.probes)]
    probes = {probe.key: probe for check in checks for probe in check.probes}
    items: dict[str, bytes | Missing] = {
        key: engine.take(probe.glance or probe.collect, desktop) for key, probe in probes.items()
    }
    return {f"the check {it.name!r}": engine.result_of(Evidence(items, "unfinished"), it).score for it in checks}


def catch_up(desktop: Desktop, turn: Logged) -> None:
    """The agent took its time, in which a page may have loaded. Only the last screen has to match."""
    deadline = time.monotonic() + _CATCH_UP_SECONDS
    while turn.before is not None and desktop.fingerprint() != turn.before and time.monotonic() < deadline:
        time.sleep(_PAUSE_SECONDS)


def _unlike(one: bytes, other: bytes) -> Image.Image:
    """White where the two differ, below the bar that has the clock."""
    first, second = (Image.open(io.BytesIO(each), formats=["PNG"]).convert("RGB") for each in (one, other))
    red, green, blue = ImageChops.difference(first, second).split()
    mask = ImageChops.lighter(ImageChops.lighter(red, green), blue).point(lambda value: 255 * bool(value))
    mask.paste(0, (0, 0, mask.width, TOP_BAR_ROWS))
    return mask


def require_screen(snapshot: Snapshot, desktop: Desktop, tolerance: int) -> None:
    deadline = time.monotonic() + _MATCH_SECONDS
    while True:
        mask = _unlike(snapshot._screen, screen := desktop.screenshot(cursor=False))
        if (count := mask.histogram()[255]) <= tolerance:
            return
        if time.monotonic() > deadline:
            left, top, right, bottom = mask.getbbox() or (0, 0, 0, 0)
            error = Diverged(
                f"The replay of {snapshot.steps} steps of {snapshot.task} led to another screen: {count:,} pixels "
                f"differ between ({left}, {top}) and ({right}, {bottom})."
            )
            error.screenshots = snapshot._screen, screen
            raise error
        time.sleep(4 * _PAUSE_SECONDS)


def require_facts(snapshot: Snapshot, facts: Mapping[str, object]) -> None:
    for name, wanted in snapshot._facts.items():
        if facts.get(name) != wanted:
            raise Diverged(
                f"The replay of {snapshot.steps} steps of {snapshot.task} led to another state: "
                f"{name} was {wanted}, and is {facts.get(name)}."
            )
