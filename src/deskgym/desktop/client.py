"""A desktop that is driven through the guest daemon."""

import secrets
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Self

from deskgym.core.actions import Input
from deskgym.core.channel import MAX_FILE_BYTES, Channel, Stream
from deskgym.core.desktop import Accessible, Completed, Desktop, DesktopSpec, FileInfo, Process, Session
from deskgym.core.errors import DesktopLost, GuestError, HarnessError
from deskgym.core.observation import Box, Element, Window
from deskgym.core.streams import Streams
from deskgym.guest.deadline import Deadline
from deskgym.guest.script_actions import WITH_SETTLING

# The daemon bounds each of its own waits. This much later than that, it counts as lost.
_GRACE_SECONDS = 90
_FIRST_WAIT_SECONDS = 10
_INPUT_SECONDS = 120
_SESSION_SECONDS = 120
_LENT_SECONDS = 86_400  # The borrower keeps the real deadlines.


# What may be asked while the session is still starting. These applications open maximised, and take longer to their
# first window than GNOME Shell does to finish, so starting early does not change how they look.
_EARLY_REQUESTS = frozenset({"read_file", "write_file", "list_files", "listen"})
_EARLY_APPLICATIONS = frozenset({"libreoffice", "google-chrome", "gimp", "thunderbird", "code"})


class SessionHung(HarnessError):
    """Rarely, GNOME Shell never gets ready. Another desktop will do."""


class _Passed(dict[str, Callable[..., object]]):
    def __init__(self, handler: Callable[[str], Callable[..., object]]) -> None:
        self._handler = handler

    def __missing__(self, name: str) -> Callable[..., object]:
        return self._handler(name)


class DaemonDesktop:
    """Implements `Desktop` over a connected control channel.

    `destroy` ends the desktop. `post_mortem` says what the provider knows about one that was lost. `start_box`
    starts a container of the image beside it, without a graphical session. `patience` stretches the deadlines
    of a desktop on an emulated processor. `check` raises if the host has harmed a desktop that still answers.
    """

    def __init__(
        self,
        stream: Stream,
        size: tuple[int, int],
        *,
        destroy: Callable[[], None],
        post_mortem: Callable[[], str],
        name: str,
        start_box: Callable[[DesktopSpec], Desktop],
        patience: int = 1,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        self._patience, self.check = patience, check
        self._starting = False
        self.size, self.name, self.start_box = size, name, start_box
        self._destroy, self._post_mortem = destroy, post_mortem
        self._closed = False
        self._closing = threading.Lock()
        self._channel = Channel(stream)
        self._streams = Streams(self._channel)
        self._listeners: dict[int, Callable[[], socket.socket]] = {}
        self._channel.handlers["accepted"] = self._accepted
        threading.Thread(target=self._serve, name="deskgym-channel", daemon=True).start()

    def _serve(self) -> None:
        self._channel.serve()
        self._streams.close()

    def _call(self, request: str, wait: float = 0, /, **arguments: object) -> Any:
        if self._starting and request not in _EARLY_REQUESTS:
            self.finish_session()
        return self._ask(request, wait, **arguments)

    def _ask(self, request: str, wait: float = 0, /, **arguments: object) -> Any:
        try:
            return self._channel.call_waiting(request, self._waits(wait), arguments)
        except DesktopLost as error:
            with self._closing:
                cause = "The desktop was closed." if self._closed else f"{error} {self._post_mortem()}".strip()
            raise DesktopLost(cause) from None

    def _waits(self, seconds: float) -> Iterator[float]:
        """The daemon's limits are in the desktop's own time, so ours is too. Most calls end in the first wait."""
        yield _FIRST_WAIT_SECONDS
        yield from self.deadline(seconds + _GRACE_SECONDS * self._patience).slices()

    def deadline(self, seconds: float) -> Deadline:
        """Return a time limit that leaves out the time in which the host keeps this desktop waiting."""
        return Deadline(seconds, partial(self._channel.call, "usage", _GRACE_SECONDS * self._patience))

    def start_session(self) -> None:
        """Start the graphical session and wait until it is painted."""
        self.begin_session()
        self.finish_session()

    def begin_session(self, kind: Session = "gnome") -> None:
        """Does not wait for the whole start. The first request that needs the screen does."""
        self._ask("begin_session", _SESSION_SECONDS * self._patience, kind=kind, patience=self._patience)
        self._starting = True

    def finish_session(self) -> None:
        try:
            self._ask("finish_session", _SESSION_SECONDS * self._patience)
        except GuestError as error:
            raise SessionHung(str(error)) from None
        self._starting = False

    def screenshot(self, *, cursor: bool = True) -> bytes:
        return bytes(self._call("screenshot", cursor=cursor))

    def fingerprint(self) -> int | None:
        return int(self._call("fingerprint"))

    def elements(self) -> tuple[Element, ...]:
        return tuple(
            Element(number, parent, role, name, text, value, frozenset(states), box and Box(*box), covered)
            for number, (parent, role, name, text, value, states, box, covered) in enumerate(self._call("elements"))
        )

    def accessibles(self, *, hidden: bool = True) -> list[Accessible]:
        return [
            Accessible(parent, role, name, text, tuple(states), box and Box(*box), **details)
            for parent, role, name, text, states, box, details in self._call("accessibles", hidden=hidden)
        ]

    def pointer(self) -> tuple[int, int]:
        x, y = self._call("pointer")
        return x, y

    def terminal_text(self) -> str:
        return str(self._call("terminal_text"))

    def windows(self) -> list[Window]:
        return [
            Window(number, title, wm_class, Box(*box), active, modal)
            for number, title, wm_class, box, active, *_, modal in self._call("windows")
        ]

    def activate_window(self, window: Window) -> None:
        self._call("activate_window", window=window.id)

    def close_window(self, window: Window) -> None:
        self._call("close_window", window=window.id)

    def send_input(self, action: Input) -> None:
        self._call("input", _INPUT_SECONDS, action=action.model_dump())

    def run_pyautogui(self, source: str, *, timeout: float = 60, settling: bool = True) -> None:
        """Without `settling` between its calls, a script has PyAutoGUI's own timing and key names."""
        whole = timeout * WITH_SETTLING + _INPUT_SECONDS
        self._call("pyautogui", whole, source=source, timeout=timeout, settling=settling)

    def catch_up(self, following: Input | None) -> None:
        """Wait for late reactions to the last input, since `following` was chosen without a look at them."""
        self._call("catch_up", following=following.model_dump() if following else {"type": "code"})

    def finish_work(self, limit: float) -> None:
        """Settle for at most `limit` seconds, waiting for late reactions too. Then wait for saves under way."""
        try:
            self._call("finish_work", limit * self._patience + _INPUT_SECONDS, limit=limit * self._patience)
        finally:
            self.check()

    def settle(self, *, limit: float = 5, strict: bool = False) -> bool:
        limit *= self._patience
        try:
            return bool(self._call("settle", limit, limit=limit, strict=strict))
        finally:
            self.check()

    def read_file(self, path: str) -> bytes:
        return bytes(self._call("read_file", path=path))

    def write_file(self, path: str, data: bytes, *, mode: int = 0o644) -> None:
        if len(data) > MAX_FILE_BYTES:
            raise GuestError(f"Cannot write {path}: it is larger than {MAX_FILE_BYTES >> 20} MiB.")
        self._call("write_file", path=path, data=data, mode=mode)

    def list_files(self, path: str, *, recursive: bool = False) -> list[FileInfo]:
        return [FileInfo(*entry) for entry in self._call("list_files", path=path, recursive=recursive)]

    def run(self, argv: Sequence[str], *, stdin: bytes = b"", root: bool = False, timeout: float = 120) -> Completed:
        call = self._ask if root else self._call  # The user's programs may need the screen.
        try:
            return Completed(*call("run", timeout, argv=_vector(argv), stdin=stdin, root=root, timeout=timeout))
        finally:
            self.check()

    def launch(self, argv: Sequence[str]) -> int:
        call = self._ask if _vector(argv)[0] in _EARLY_APPLICATIONS else self._call
        return int(call("launch", argv=list(argv)))

    def processes(self) -> list[Process]:
        return [Process(pid, name, tuple(argv)) for pid, name, argv in self._call("processes")]

    def connect(self, port: int) -> socket.socket:
        ours, callers = socket.socketpair()
        try:
            self._streams.open(f"host-{secrets.token_hex(8)}", ours, "connect", port)
        except BaseException:
            callers.close()
            raise
        return callers

    def listen(self, port: int, connect: Callable[[], socket.socket]) -> None:
        self._listeners[port] = connect
        self._call("listen", port=port)

    def adopt_ports(self, original: "DaemonDesktop") -> None:
        """A fork has its original's ports open, and joins them to the same servers."""
        self._listeners |= original._listeners

    def _accepted(self, name: str, port: int) -> None:
        self._streams.add(name, self._listeners[port]())

    def lend(self, stream: Stream) -> None:
        """Pass calls on in both directions, until the stream ends. Another `DaemonDesktop` is at its other end."""
        borrower = Channel(stream)
        borrower.handlers = _Passed(lambda name: partial(self._call, name, _LENT_SECONDS))
        self._channel.handlers = _Passed(lambda name: partial(borrower.call, name, None))
        borrower.serve()

    def detach(self) -> None:
        """End the channel, and leave destroying the desktop to the caller."""
        self._closed = True
        self._channel.close()

    def close(self) -> None:
        with self._closing:
            if not self._closed:
                self.detach()
                self._destroy()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _vector(argv: Sequence[str]) -> list[str]:
    if isinstance(argv, str) or not argv:
        raise TypeError(f"a command is a list of a program and its arguments, not {argv!r}")
    return list(argv)
