"""OSWorld's provider interface, and deskgym's providers behind it."""

from abc import ABC, abstractmethod
from typing import Any

from deskgym.core import registry
from deskgym.core.desktop import PASSWORD, DesktopSpec
from deskgym.core.errors import UsageError
from deskgym.osworld.api.links import PORTS, Hosted

IMAGE_ID_MAP = {
    "us-east-1": {(1920, 1080): "ami-0d23263edb96951d8"},
    "ap-east-1": {(1920, 1080): "ami-06850864d18fad836"},
}


class NoSuchProvider(UsageError, NotImplementedError):
    """Also the exception that OSWorld raises."""


class MisspeltProvider(UsageError, ValueError):
    """Also the exception that OSWorld raises."""


class Provider(ABC):
    """Powers machines that run OSWorld's guest server. `DesktopEnv` takes a subclass as `module:Class`."""

    def __init__(self, region: str | None = None) -> None:
        self.region = region

    @abstractmethod
    def start_emulator(self, path_to_vm: str, headless: bool, os_type: str = "Ubuntu") -> None:
        """Does nothing if the machine runs."""

    @abstractmethod
    def get_ip_address(self, path_to_vm: str) -> str:
        """`host`, or `host:server:chromium:vnc:vlc`."""

    @abstractmethod
    def save_state(self, path_to_vm: str, snapshot_name: str) -> object:
        """Take a snapshot."""

    @abstractmethod
    def revert_to_snapshot(self, path_to_vm: str, snapshot_name: str) -> str | None:
        """Returns the machine's identity, if that changes. `start_emulator` follows."""

    @abstractmethod
    def stop_emulator(self, path_to_vm: str) -> None:
        """Stop or destroy the machine."""


class VMManager:
    """Hands out machines. This one keeps no registry, since deskgym's providers make a desktop for each use."""

    def initialize_registry(self, *_: Any, **__: Any) -> None:
        """Make the registry."""

    def add_vm(self, vm_path: str, *_: Any, **__: Any) -> None:
        """Enter a machine as free."""

    def delete_vm(self, vm_path: str, *_: Any, **__: Any) -> None:
        """Forget a machine."""

    def occupy_vm(self, vm_path: str, pid: int, *_: Any, **__: Any) -> None:
        """Mark a machine as used by a process."""

    def list_free_vms(self, *_: Any, **__: Any) -> list[Any]:
        return []

    def check_and_clean(self, *_: Any, **__: Any) -> None:
        """Free the machines of dead processes."""

    def get_vm_path(self, *_: Any, **__: Any) -> str:
        """The identity of a machine to use. Empty leaves it to the provider."""
        return ""


class HostedProvider(Provider):
    """One of deskgym's providers. Only `remote` takes a `path_to_vm`, which is its address."""

    def __init__(self, name: str, region: str | None = None) -> None:
        super().__init__(region)
        self.name = name
        self.spec, self.password = DesktopSpec(), PASSWORD
        self.image = ""
        self.link: Hosted | None = None

    def start_emulator(self, path_to_vm: str, headless: bool = False, os_type: str = "Ubuntu") -> None:
        if self.link is None:
            remote = self.name == "remote"
            if path_to_vm and not remote:
                raise UsageError(f"The provider {self.name} makes its own desktops, and takes no path_to_vm.")
            kind = registry.load("provider", self.name)
            provider = kind(path_to_vm) if path_to_vm else kind()
            if not remote and {"ubuntu": "linux"}.get(os_type.lower(), os_type.lower()) not in provider.capabilities:
                raise UsageError(f"The provider {self.name} has no {os_type} desktop. `remote` can drive one.")
            self.image = provider.prepare()
            self.link = Hosted(provider, self.spec, self.password)
        self.link.open()

    def get_ip_address(self, path_to_vm: str) -> str:
        if self.link is None:
            raise UsageError("There is no desktop: call start_emulator() first.")
        return ":".join([self.link.host, *(str(self.link.port(name)) for name in PORTS)])

    def save_state(self, path_to_vm: str, snapshot_name: str) -> None:
        raise NotImplementedError(f"The provider {self.name} takes no snapshots.")

    def revert_to_snapshot(self, path_to_vm: str, snapshot_name: str) -> None:
        if self.link:
            self.link.renew()

    def stop_emulator(self, path_to_vm: str, *_: Any, **__: Any) -> None:
        if self.link:
            self.link.close()


def create_vm_manager_and_provider(
    provider_name: str, region: str | None = None, use_proxy: bool = False
) -> tuple[VMManager, Provider]:
    known = registry.names("provider")
    if ":" not in provider_name and provider_name not in known:
        if provider_name.lower().strip() in known:
            raise MisspeltProvider(f"Write the provider {provider_name!r} as {provider_name.lower().strip()!r}.")
        raise NoSuchProvider(
            f"deskgym has no provider {provider_name!r}. It has {', '.join(known)}. `sandbox` needs no VM and no"
            " path_to_vm; `remote` drives a running OSWorld machine, with its address as path_to_vm."
        )
    kind = registry.load("provider", provider_name)
    own = isinstance(kind, type) and issubclass(kind, Provider)
    return VMManager(), kind(region) if own else HostedProvider(provider_name, region)
