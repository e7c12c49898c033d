"""What every desktop can do, whichever provider started it, and what a provider must offer."""

import socket
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field

from deskgym.core.actions import Input
from deskgym.core.observation import Box, Element, Window

HOME = "/home/user"
PASSWORD = "password"
Session = Literal["gnome", "light"]


class DesktopSpec(BaseModel):
    """The screen and the limits of a desktop."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    width: int = Field(default=1920, ge=640, le=7680)
    height: int = Field(default=1080, ge=480, le=4320)
    memory_mib: int = Field(default=4096, ge=512)
    disk_mib: int = Field(default=2048, ge=128)
    processes: int = Field(default=2048, ge=256)
    """Threads count as processes."""
    network: bool = False
    """Whether it may reach the internet."""
    session: Session = "gnome"
    """`light` has a plain window manager in place of GNOME Shell."""


@dataclass(frozen=True, slots=True)
class Completed:
    """A program that has ended. A negative `returncode` is the signal that ended it."""

    returncode: int
    stdout: bytes
    stderr: bytes


@dataclass(frozen=True, slots=True)
class FileInfo:
    """An entry of a folder. `path` is relative to the folder that was listed."""

    path: str
    kind: Literal["file", "folder", "link", "other"]
    size: int
    executable: bool = False
    """Whether it is a file that its owner may run, or a link to one. A remote desktop does not tell."""


@dataclass(frozen=True, slots=True)
class Process:
    """A live process inside a desktop."""

    pid: int
    name: str
    argv: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Accessible:
    """A node of the accessibility tree with all that its application says of it, in AT-SPI's words."""

    parent: int | None
    """Its parent's place in the sequence. An application has none."""
    role: str
    name: str
    text: str
    states: tuple[str, ...]
    box: Box | None
    """On the screen, and not clipped. Only a showing node has one."""
    attributes: Mapping[str, str] = field(default_factory=dict)
    interfaces: Sequence[str] = ()
    """Such as `Image` and `Selection`."""
    values: Mapping[str, float] = field(default_factory=dict)
    """Those of `current`, `minimum`, `maximum` and `increment` that it has."""
    actions: Sequence[Sequence[str]] = ()
    """Each one's name, description and key binding."""


class Desktop(Protocol):
    """A running desktop. It is safe to use from several threads.

    Any method raises `DesktopLost` if the desktop is gone, and `GuestError` if its state forbids the request.
    Paths are the desktop's own; `~` and relative paths start at the user's home.
    """

    @property
    def size(self) -> tuple[int, int]:
        """The screen's width and height."""

    def screenshot(self, *, cursor: bool = True) -> bytes:
        """The screen as PNG."""

    def fingerprint(self) -> int | None:
        """A number that changes with the picture, without the clock and the pointer. None if it cannot be had."""

    def elements(self) -> tuple[Element, ...]:
        """The showing part of the accessibility tree."""

    def accessibles(self, *, hidden: bool = True) -> list[Accessible]:
        """The tree in full detail and in document order, which takes longer than `elements`."""

    def pointer(self) -> tuple[int, int]:
        """Where the pointer is."""

    def terminal_text(self) -> str:
        """The focused terminal's text, or empty."""

    def windows(self) -> list[Window]:
        """The top-level windows, from the bottom of the stack to the top."""

    def activate_window(self, window: Window) -> None:
        """Ask the window manager to raise and focus a window."""

    def close_window(self, window: Window) -> None:
        """Ask a window to close, as its close button does."""

    def send_input(self, action: Input) -> None:
        """Send mouse or keyboard events. Targets must be points."""

    def run_pyautogui(self, source: str, *, timeout: float = 60) -> None:
        """Run Python in the desktop. Raises `ActionError` if it fails, or is stopped at `timeout`."""

    def settle(self, *, limit: float = 5, strict: bool = False) -> bool:
        """Wait until the screen is still and the programs are idle. False if `limit` seconds came first."""

    def read_file(self, path: str) -> bytes:
        """A regular file's content, read with the user's rights once no program is writing it."""

    def write_file(self, path: str, data: bytes, *, mode: int = 0o644) -> None:
        """Write a file as the user, making its folders."""

    def list_files(self, path: str, *, recursive: bool = False) -> list[FileInfo]:
        """A folder's entries, sorted. Links inside it are not followed."""

    def run(self, argv: Sequence[str], *, stdin: bytes = b"", root: bool = False, timeout: float = 120) -> Completed:
        """Run a program in the user's session and wait for it. At `timeout` it is killed: `GuestError`."""

    def launch(self, argv: Sequence[str]) -> int:
        """Start a program in the user's session and return its process id."""

    def processes(self) -> list[Process]:
        """The processes that run now."""

    def connect(self, port: int) -> socket.socket:
        """A connection to a TCP port on the desktop's loopback."""

    def listen(self, port: int, connect: Callable[[], socket.socket]) -> None:
        """Open a TCP port on the desktop's loopback, and join each connection to a new `connect()`."""

    def close(self) -> None:
        """Destroy the desktop. Calling it again does nothing."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One line of `deskgym doctor`."""

    subject: str
    level: Literal["ok", "warning", "problem"]
    message: str


@dataclass(frozen=True, slots=True)
class Footprint:
    """What one episode takes of the machine that plays it."""

    cpus: float = 0.1
    memory_mib: int = 128


class Provider(Protocol):
    """A way to get desktops, which is safe to use from several threads.

    It is built with no arguments, or with what follows the `@` in `NAME@IMAGE`. It may also have `footprint(spec)`,
    `capacity()`, which is the most desktops that it can have at once, and `is_running(desktop.name)`.
    """

    @property
    def capabilities(self) -> frozenset[str]:
        """What its desktops offer, to be matched with `Task.needs`: `linux`, `root`, `network`, ..."""

    def diagnose(self) -> list[Finding]:
        """Check the host, changing nothing."""

    def prepare(self) -> str:
        """Make the image ready and return its id. Raises `HostError` if the host has a problem."""

    def packages(self) -> dict[str, str]:
        """The version of each package in the image, as far as it is known."""

    def start(self, spec: DesktopSpec) -> Desktop:
        """A new desktop with its session up."""

    def clean(self, *, images: bool = False, dry_run: bool = False) -> list[str]:
        """Remove what dead runs and builds left, and with `images` all unused images. Says what went, or would."""
