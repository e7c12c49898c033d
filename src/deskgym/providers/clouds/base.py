"""The one life cycle of a rented machine. Each desktop is a new one.

It is tagged when it is made, with its owner and its expiry. Only machines with those tags are ever destroyed.
"""

import logging
import os
import time
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from importlib import import_module
from typing import Literal

from deskgym.core import leases
from deskgym.core.desktop import Desktop, DesktopSpec
from deskgym.core.errors import DeskgymError, DesktopLost, HarnessError, HostError, NotSetUp, Reclaimed
from deskgym.core.optional import needing
from deskgym.image.recipe import Contents
from deskgym.providers.machines.base import OWN, Machine, MachineProvider, number, switch, until

NAME_TAG, EXPIRY_TAG = "deskgym-machine", "deskgym-expires"
IMAGE_SECONDS = 3600
State = Literal["starting", "running", "stopped", "gone"]
_PASSING = ("throttl", "requestlimit", "ratelimit", "capacity", "stock", "exhausted", "incorrect", "conflict")
logger = logging.getLogger("deskgym.clouds")


@dataclass(frozen=True)
class Instance:
    """One that is stopping counts as stopped, and one that is being destroyed as gone."""

    id: str
    state: State
    tags: Mapping[str, str] = field(default_factory=dict)
    private: str = ""
    public: str = ""

    @property
    def name(self) -> str:
        """Empty unless deskgym made it."""
        return name if leases.is_ours(name := self.tags.get(NAME_TAG, "")) else ""

    @property
    def expired(self) -> bool:
        return (expiry := self.tags.get(EXPIRY_TAG, "")).isdecimal() and int(expiry) < time.time()


@dataclass(frozen=True)
class Order:
    """A machine to make."""

    name: str
    image: str
    expires: int | None
    """In seconds since 1970."""
    public: bool
    """Whether it gets a public address."""

    @property
    def tags(self) -> dict[str, str]:
        return {NAME_TAG: self.name} | ({EXPIRY_TAG: str(self.expires)} if self.expires else {})


class Refusal(HarnessError):
    """The cloud's answer to a call."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.status, self.code = status, code


class CloudProvider(MachineProvider):
    """Its settings are the variables that start with its name, such as `AWS_IMAGE_ID`."""

    sdk: str
    """A module that its extra installs."""
    required: tuple[str, ...]
    """The settings that even listing machines takes, without their prefix."""
    for_launch: tuple[str, ...] = ()
    minutes = 180
    password = ""
    """That of OSWorld's published image."""

    def __init__(self, image: str = "", region: str | None = None) -> None:
        super().__init__(image or self.setting("IMAGE_ID"))
        if not self.image and self.kind != OWN and not self.setting("IMAGE_ID").startswith(f"{OWN}:"):
            self.image = self.setting("IMAGE_ID").rpartition(":")[2]
        self._region = region
        self.spot = switch("DESKGYM_SPOT", False)
        self.public = switch("DESKGYM_PUBLIC_IP", False)
        self.endpoint = os.environ.get("DESKGYM_CLOUD_ENDPOINT", "").strip()
        self._ids: dict[str, str] = {}
        self._reclaimed: set[str] = set()

    def __reduce__(self) -> tuple[type["CloudProvider"], tuple[str, str | None]]:
        return type(self), (self._argument, self._region)

    def setting(self, name: str, default: str = "") -> str:
        variable = f"{self.name.upper()}_{name}"
        return (os.environ.get(f"OSWORLD_{variable}") or os.environ.get(variable) or default).strip()

    @property
    def region(self) -> str:
        return self._region or self.setting("REGION")

    def _require(self, names: tuple[str, ...]) -> None:
        if missing := [it for it in names if not (self.region if it == "REGION" else self.setting(it))]:
            variables = ", ".join(f"{self.name.upper()}_{name}" for name in missing)
            raise NotSetUp(f"The provider {self.name} needs the variable{'s' * (len(missing) > 1)} {variables}.")

    @abstractmethod
    def _refusal(self, error: Exception) -> DeskgymError | None:
        """Ours for one of the SDK's exceptions."""

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Calls to the SDK. What no retry can mend is a `HostError`, which ends the run."""
        self._require(self.required)
        with needing(f"The provider {self.name}", f"'deskgym[{self.name}]'"):
            import_module(self.sdk)
        try:
            yield
        except DeskgymError:
            raise
        except Exception as error:
            if not (ours := self._refusal(error)):
                raise
            if not isinstance(ours, Refusal):
                raise ours from error
            lasting = ours.status in (400, 401, 403, 404) and not any(it in ours.code.lower() for it in _PASSING)
            kind = HostError if lasting or "quota" in ours.code.lower() else HarnessError
            raise kind(f"{self.name} refused: {ours}") from error

    @contextmanager
    def _unless(self, *codes: str) -> Iterator[None]:
        """Passes over the refusals whose code holds one of these."""
        try:
            yield
        except Exception as error:
            if not (isinstance(ours := self._refusal(error), Refusal) and any(it in ours.code for it in codes)):
                raise

    @abstractmethod
    def _try(self, order: Order) -> None:
        """Raises if the order would be refused, and makes nothing."""

    @abstractmethod
    def _room(self) -> int | None:
        """How many more machines the quota allows, if the cloud tells."""

    @abstractmethod
    def _create(self, order: Order) -> str:
        """Returns the instance's id."""

    @abstractmethod
    def _instances(self, name: str = "") -> list[Instance]:
        """Those that have our tag, with this name or any."""

    @abstractmethod
    def _describe(self, instance: str) -> Instance | None: ...

    @abstractmethod
    def _terminate(self, instance: str) -> None:
        """With its disk and its address."""

    @abstractmethod
    def _power(self, instance: str, on: bool) -> None: ...

    @abstractmethod
    def _save(self, instance: str, name: str) -> str:
        """An image of it, once that can be booted."""

    def _published(self) -> Contents | None:
        return self.guest.cloud_image(self.name, self.region)

    @cached_property
    def _chosen(self) -> Contents:
        """Its id ends with a colon and the cloud's own."""
        if self.image:
            known = self.guest.cloud_image(self.name, self.region)
            return (
                known
                if known and known.id.endswith(f":{self.image}")
                else Contents(f"{self.name}-{self.kind}:{self.image}", {})
            )
        if not (published := self._published()):
            raise HostError(
                f"The provider {self.name} has no image of {self.kind} in {self.region}. Name one, as {self.name}@ID "
                f"for OSWorld's Ubuntu or {self.name}@deskgym:ID for ours"
                + (", run `deskgym image publish`, or give aws@osworld." if self.name == "aws" else ".")
            )
        return published

    def _order(self, name: str, *, network: bool) -> Order:
        minutes = number("DEFAULT_TTL_MINUTES", self.minutes)
        expires = int(time.time()) + 60 * minutes if switch("ENABLE_TTL", True) else None
        return Order(name, self._chosen.id.partition(":")[2], expires, network or self.public)

    def _check(self) -> str:
        self._require((*self.required, *self.for_launch))
        if self.on_node:  # Each of a thousand workers would list all the others' machines.
            return "checked by the driver"
        with self.calling():
            self._try(order := self._order(leases.new_name(), network=False))
        if (room := self.capacity()) == 0:
            raise HostError(f"The quota of processors on {self.name} in {self.region} allows no further machine.")
        quota = "the quota is not known" if room is None else f"the quota allows {room} more machines"
        return f"{order.image} in {self.region}; {quota}" + ("" if order.expires else "; machines never expire")

    def capacity(self) -> int | None:
        with self.calling():
            room = self._room()
        return None if room is None else max(0, room)

    def _prepare(self) -> Contents:
        for leftover in () if self.on_node else self.clean():
            logger.warning("Removed %s, which an earlier run had left.", leftover)
        with self.calling():
            return self._chosen

    def describe(self, instance: str) -> Instance:
        with self.calling():
            return self._describe(instance) or Instance(instance, "gone")

    def power(self, instance: str, *, on: bool) -> None:
        if (state := self.describe(instance).state) == "gone":
            raise HostError(f"{self.name} has no instance {instance} in {self.region}.")
        if on == (state == "stopped"):
            with self.calling():
                self._power(instance, on)
        if on:
            until(lambda: self.describe(instance).state == "running", f"{instance} to run", pause=2)

    def save(self, instance: str, name: str) -> str:
        with self.calling():
            return self._save(instance, name)

    def address(self, found: Instance) -> str:
        return found.public if self.public else found.private

    def machine(self, instance: str, name: str = "") -> Machine:
        """Waits until it runs. A new one may be unknown at first."""
        seen = False

        def host() -> str:
            nonlocal seen
            with self.calling():
                found = self._describe(instance)
            if (found and found.state == "gone") or (seen and not found):
                raise DesktopLost(f"The instance {instance} ended while it was starting.")
            seen = found is not None
            return self.address(found) if found and found.state == "running" else ""

        def fate() -> str:
            state = self.describe(instance).state
            return "" if state in ("starting", "running") else f"The instance {instance} is {state}."

        address = until(host, f"the instance {instance} to run and have an address", pause=2)
        ports = {port: port for port in self.guest.ports}
        return Machine(name, address, ports, partial(self.release, name), fate, password=self.password)

    def create(self, name: str, *, network: bool) -> str:
        with self.calling():
            self._ids[name] = self._create(self._order(name, network=network))
        return self._ids[name]

    def _launch(self, name: str, spec: DesktopSpec) -> Machine:
        return self.machine(self.create(name, network=spec.network), name)

    def start(self, spec: DesktopSpec) -> Desktop:
        self.prepare()
        name = self.lease()
        try:
            with self.leasing(name):
                return self.guest.reach(self._launch(name, spec), spec)
        except DesktopLost as error:
            raise Reclaimed(str(error)) if self.was_reclaimed(name) else error from None

    def was_reclaimed(self, name: str) -> bool:
        """Whether the cloud had taken that spot machine back when its desktop was closed."""
        return name in self._reclaimed

    def is_running(self, name: str) -> bool:
        with self.calling():
            return any(each.state != "gone" for each in self._instances(name))

    def _destroy(self, name: str) -> None:
        with self.calling():
            if known := self._ids.get(name):
                found = self._describe(known) if self.spot else None
                if self.spot and (not found or (found.state in ("stopped", "gone") and not found.expired)):
                    self._reclaimed.add(name)
            # The reply to a call that made one may have been lost.
            for instance in [known] if known else [it.id for it in self._instances(name) if it.name == name]:
                self._terminate(instance)
        self._ids.pop(name, None)

    def _leftovers(self) -> list[str]:
        with self.calling():
            ours = [each for each in self._instances() if each.name and each.state != "gone"]
        return sorted({each.name for each in ours if each.expired or leases.is_orphan(each.name)})
