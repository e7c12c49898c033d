"""A desktop that is set up for an episode, before anyone has seen it."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from deskgym.core.desktop import Desktop, DesktopSpec, Provider
from deskgym.core.errors import Unavailable, UsageError, during
from deskgym.core.observation import Protocol
from deskgym.core.task import Scenario, Task
from deskgym.desktop import clock
from deskgym.providers import provider_for
from deskgym.providers.containers import ContainerProvider, replacing_hung
from deskgym.services.hosting import Hosting

SETUP_SETTLE_SECONDS = 10
PAUSES = {"deskgym": (0, 0), "osworld": (60, 20)}
"""Seconds after set-up, and before grading."""


@dataclass
class Staged:
    scenario: Scenario
    desktop: Desktop
    hosting: Hosting = field(default_factory=Hosting)
    timings: dict[str, float] = field(default_factory=dict)

    def close(self) -> None:
        with closing(self.hosting):
            self.desktop.close()


@dataclass(frozen=True)
class Recipe:
    """All that a set-up depends on, besides the seed."""

    task: Task
    provider: Provider
    spec: DesktopSpec
    strict: bool = False
    protocol: Protocol = "deskgym"
    source: str = ""
    """The provider's name. Two that were loaded by one name give like desktops."""

    def key(self, seed: int) -> tuple[object, ...]:
        task = self.task.id, self.task.digest or id(self.task.build)
        return task, seed, self.source or id(self.provider), self.spec, self.strict, self.protocol

    def scenario(self, seed: int) -> Scenario:
        """Raises `Unavailable` if the task cannot be played here."""
        if self.spec.session == "light":
            if "light-session" not in self.provider.capabilities:
                raise UsageError("This provider has no light session: leave out --session.")
            if "gnome" in self.task.needs:
                raise Unavailable("The task needs GNOME Shell: leave out --session light.")
        if missing := self.task.needs - self.provider.capabilities - {"gnome"}:
            raise Unavailable(f"The task needs what the provider lacks: {', '.join(sorted(missing))}.")
        if "network" in self.task.needs and not self.spec.network:
            why = f" ({self.task.why['network']})" if "network" in self.task.why else ""
            raise Unavailable(f"The task needs the network{why}: allow it with --network.")
        with during("task"):
            return self.task.scenario(seed)

    def stage(self, seed: int, started: Callable[[Desktop], None] = lambda _: None) -> Staged:
        """`started` is given the desktop before its set-up."""
        return replacing_hung(lambda: self._stage(seed, started))

    def _stage(self, seed: int, started: Callable[[Desktop], None]) -> Staged:
        scenario, began = self.scenario(seed), time.perf_counter()
        with during("start"):
            provider = provider_for(self.task, self.provider)
            if isinstance(provider, ContainerProvider):
                staged = Staged(scenario, provider.begin(self.spec, at=scenario.clock))
            else:
                staged = Staged(scenario, provider.start(self.spec))
        running = time.perf_counter()
        try:
            with during("setup"):
                if scenario.clock and not clock.clock_of(staged.desktop):
                    clock.set_clock(staged.desktop, scenario.clock)
                started(staged.desktop)
                staged.hosting.start(scenario.services, staged.desktop)
                with clock.dating_start_files(staged.desktop):
                    for step in scenario.setup:
                        step(staged.desktop)
                time.sleep(PAUSES[self.protocol][0])
                staged.desktop.settle(limit=SETUP_SETTLE_SECONDS, strict=self.strict)
        except BaseException:
            staged.close()
            raise
        staged.timings = {"start": running - began, "setup": time.perf_counter() - running}
        return staged
