"""What the providers that run our image in containers share."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from deskgym.core.desktop import DesktopSpec, Finding, Footprint
from deskgym.core.disks import ImageExtension
from deskgym.desktop import clock, states
from deskgym.desktop.client import DaemonDesktop, SessionHung
from deskgym.image import archives, recipe
from deskgym.image.building import Builder
from deskgym.image.recipe import Contents, Layer

Started = TypeVar("Started")


def replacing_hung(start: Callable[[], Started]) -> Started:
    try:
        return start()
    except SessionHung as error:
        logging.getLogger("deskgym.sandbox").warning("Starting another desktop: %s", error)
        return start()


class ContainerProvider(ABC):
    capabilities = frozenset({"linux", "root", "network", "light-session"})

    def __init__(self, *, extension: ImageExtension | None = None, state: Path | None = None) -> None:
        self._extension, self._state = extension, state
        self._adapted: dict[tuple[ImageExtension | None, Path | None], Self] = {}
        self._contents: Contents | None = None
        self._preparing = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy finds the image again and holds it by its own locks."""
        return partial(type(self), extension=self._extension, state=self._state), ()

    def adapted(self, extension: ImageExtension | None, state: Path | None) -> Self:
        if (key := (extension, state)) not in self._adapted:
            self._adapted.setdefault(key, type(self)(extension=extension, state=state))  # Another thread may be first.
        return self._adapted[key]

    @abstractmethod
    def diagnose(self) -> list[Finding]: ...

    @abstractmethod
    def clean(self, *, images: bool = False, dry_run: bool = False) -> list[str]: ...

    @abstractmethod
    def _builder(self, layers: Sequence[Layer]) -> Builder: ...

    def builder(self, *, machine: bool = False) -> Builder:
        """Of this provider's image. With `machine` it can be made a bootable disk."""
        return self._builder(recipe.layers(self._extension, machine=machine))

    @abstractmethod
    def _prepare(self) -> Contents: ...

    def _prepared(self) -> Contents:
        with self._preparing:
            if self._contents is None:
                self._contents = self._prepare()
            return self._contents

    def prepare(self) -> str:
        return self._prepared().id

    def packages(self) -> dict[str, str]:
        return self._prepared().packages

    def has_image(self, image: str) -> bool:
        return bool((contents := self.builder().contents()) and contents.id == image)

    def packed_image(self, scratch: Path) -> Path:
        archives.export(self.builder(), scratch / "image.tar")
        return scratch / "image.tar"

    def take_image(self, file: Path, image: str, packages: dict[str, str]) -> None:
        self.builder().adopt(file)

    def footprint(self, spec: DesktopSpec) -> Footprint:
        """A desktop with a browser or an office program and a service takes under 1 GiB, and mostly waits."""
        return Footprint(cpus=0.5, memory_mib=min(spec.memory_mib, 1024))

    def start(self, spec: DesktopSpec) -> DaemonDesktop:
        """A desktop with its session up, whose clock can still be set."""
        return replacing_hung(lambda: self._begin(spec, clock.prepare, finish=True))

    def begin(self, spec: DesktopSpec, *, at: datetime | None = None) -> DaemonDesktop:
        """A desktop that can be set up while its session is still starting. Any request may raise `SessionHung`.

        Its clock is set to `at`. Without that it keeps the real clock for good.
        """
        return self._begin(spec, lambda desktop: clock.set_clock(desktop, at) if at else None, finish=False)

    def _begin(self, spec: DesktopSpec, first: Callable[[DaemonDesktop], None], *, finish: bool) -> DaemonDesktop:
        desktop = self.start_bare(spec)
        try:
            first(desktop)
            if self._state:
                states.restore(desktop, self._state.read_bytes())
            desktop.begin_session(spec.session)
            if finish:
                desktop.finish_session()
        except BaseException:
            desktop.close()
            raise
        return desktop

    @abstractmethod
    def start_bare(self, spec: DesktopSpec) -> DaemonDesktop:
        """Without a graphical session: it has files, programs and ports."""
