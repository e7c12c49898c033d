"""Our image in Docker or Podman: the same two containers as the sandbox's.

The control channel is the daemon's standard input and output, so no port is published, the engine may be on
another machine, and the desktop stops when its owner's connection does.
"""

import sys
from collections.abc import Sequence
from functools import cached_property, partial
from ipaddress import IPv4Network
from typing import Any

from deskgym.container import cgroups, network, oci
from deskgym.container.desktops import DAEMON_VARIABLES, STARVED
from deskgym.container.engine import Attachment, Engine
from deskgym.container.memory import free_bytes
from deskgym.core.desktop import DesktopSpec, Finding, Provider
from deskgym.core.errors import DesktopLost, HarnessError, HostError
from deskgym.desktop.client import DaemonDesktop
from deskgym.image import recipe
from deskgym.image.engine_store import EngineStore
from deskgym.image.recipe import Contents, Layer
from deskgym.providers.containers import ContainerProvider

_ENTRY = ("python3", "-m", "deskgym.guest.engine")
# Docker Desktop's and `podman machine`'s ways to the host, and slirp4netns's.
_TO_THE_HOST = ("192.168.65.0/24", "192.168.127.0/24", "10.0.2.0/24")


def _check(desktop: DaemonDesktop, spec: DesktopSpec) -> None:
    """Where the engine cannot limit memory, a container sees a group that is not its own, which tells nothing."""
    for files in desktop._ask("group_files", names=cgroups.MEMORY_FILES):
        limits = [files.get(name, "").strip() for name in cgroups.MEMORY_LIMITS]
        if str(spec.memory_mib << 20) in limits and cgroups.show_starving(files):
            raise DesktopLost(STARVED)


class DockerProvider(ContainerProvider):
    _name = "docker"

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._name)

    def _builder(self, layers: Sequence[Layer]) -> EngineStore:
        return EngineStore(self._engine, layers)

    def _prepare(self) -> Contents:
        if (system := self._engine.version["Os"]) != "linux":
            raise HostError(f"Docker runs {system} containers: switch it to Linux containers.")
        contents = (store := self._builder(recipe.layers(self._extension))).build()
        self._image = self._engine.image(store.tag) or store.tag  # The tag may pass to an imported image.
        return contents

    def diagnose(self) -> list[Finding]:
        try:
            version, contents = self._engine.version, self.builder().contents()
        except HarnessError as error:
            return [Finding("engine", "problem", str(error))]
        kind = "Podman" if self._engine.is_podman else "Docker"
        return [
            Finding("engine", "ok", f"{kind} {version['Version']}, for {version['Os']} on {version['Arch']}"),
            Finding("image", "ok", contents.id)
            if contents
            else Finding("image", "warning", "Not built yet: the first run builds it."),
            Finding("disk limit", "warning", "None: a desktop writes to the engine's disk."),
        ]

    def capacity(self) -> int | None:
        """On macOS and Windows, the engine's machine is smaller than the host."""
        if sys.platform == "linux":
            return None
        return max(1, (self._engine_bytes() >> 20) // self.footprint(DesktopSpec()).memory_mib)

    def free_bytes(self) -> int:
        """The memory for desktops. Of another machine, the engine tells only the total."""
        return free_bytes() if sys.platform == "linux" and self._engine.is_local else self._engine_bytes()

    def _engine_bytes(self) -> int:
        with self._engine.api() as api:
            return int(api.info()["MemTotal"])

    def start_bare(self, spec: DesktopSpec) -> DaemonDesktop:
        self._prepared()
        engine = self._engine
        memory: dict[str, Any] = dict.fromkeys(("mem_limit", "memswap_limit"), f"{spec.memory_mib}m")
        with engine.leasing() as name:
            engine.create(
                name,
                self._image,
                [*_ENTRY, "daemon", str(spec.width), str(spec.height)],
                user=oci.USER,
                variables=DAEMON_VARIABLES,
                capabilities=(),
                network_mode="default" if spec.network else "none",
                sysctls=oci.network_settings(oci.USER),
                read_only=True,
                tmpfs={"/tmp": "size=16m,mode=1777"},
                **memory,
            )
            attachment = engine.start(name)
            if spec.network:
                self._close_off(name)
            engine.create(
                f"{name}-agent",
                self._image,
                [*_ENTRY, "init"],
                beside=name,
                pids_limit=spec.processes,
                tmpfs={"/run": "exec,size=128m,mode=755"},
                **memory,
            )
            with engine.api() as api:
                api.start(f"{name}-agent")
        desktop: DaemonDesktop = DaemonDesktop(
            attachment,
            (spec.width, spec.height),
            destroy=partial(engine.release, name),
            post_mortem=partial(self._post_mortem, name, attachment),
            name=name,
            start_box=self.start_bare,
            check=lambda: _check(desktop, spec),
        )
        return desktop

    def _close_off(self, name: str) -> None:
        """A third container, which alone may, sets the firewall before the agent's exists."""
        joined = (self._engine.inspect(name)["NetworkSettings"].get("Networks") or {}).values()
        own = [f"{each['IPAddress']}/{each['IPPrefixLen']}" for each in joined if each["IPAddress"]]
        closed = [IPv4Network(each, strict=False) for each in (*own, *_TO_THE_HOST)]
        rules = network.firewall(closed, resolver=IPv4Network("0.0.0.0/0"))
        self._engine.create(
            wall := f"{name}-firewall", self._image, ["nft", rules], capabilities=["NET_ADMIN"], beside=name
        )
        with (attachment := self._engine.start(wall)).makefile() as output:
            output.read()
        if self._engine.wait(wall):
            raise HostError(f"The desktop's firewall cannot be set: {attachment.errors.decode(errors='replace')}")

    def _post_mortem(self, name: str, attachment: Attachment) -> str:
        said = attachment.errors.decode(errors="replace").strip()
        try:
            fates = [self._engine.fate(each) for each in (name, f"{name}-agent")]
        except HarnessError as error:
            fates = [str(error)]
        return " ".join(filter(None, [*fates, said and f"The daemon said: {said}"]))

    def is_running(self, name: str) -> bool:
        return bool(self._engine.inspect(name))

    def clean(self, *, images: bool = False, dry_run: bool = False) -> list[str]:
        store = EngineStore(self._engine)
        return [*self._engine.sweep(dry_run=dry_run), *store.prune(current=images, dry_run=dry_run)]


class PodmanProvider(DockerProvider):
    _name = "podman"


def _either(kind: type[DockerProvider], image: str) -> Provider:
    if image in ("", "deskgym"):
        return kind()
    from deskgym.providers.machines.contained import ContainedMachines

    return ContainedMachines(image, kind._name)


def docker(image: str = "") -> Provider:
    """Our image, or with another `image` that virtual machine inside a container."""
    return _either(DockerProvider, image)


def podman(image: str = "") -> Provider:
    return _either(PodmanProvider, image)
