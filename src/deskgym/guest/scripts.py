"""The daemon's side of running PyAutoGUI source. Whatever the script host does is the agent's doing."""

import json
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from deskgym.core.errors import ActionError, GuestError, SessionWrecked
from deskgym.core.keys import typeable
from deskgym.guest.programs import Programs

_MAX_LINE_BYTES = 2 << 20
_HOST = ["python3", "-m", "deskgym.guest.script_host"]


class Scripts:
    """Starts the script host on first use, since it takes memory, and again whenever it has died."""

    def __init__(self, programs: Programs, type_text: Callable[[str], None], release: Callable[[], None]) -> None:
        self._programs, self._type_text, self._release = programs, type_text, release
        self._host: tuple[int, socket.socket] | None = None

    def _stop(self) -> None:
        if self._host:
            self._programs.kill(self._host[0])
            self._host[1].close()
            self._host = None

    def _hand_over(self, action: socket.socket) -> None:
        if self._host:
            with suppress(OSError):  # The agent has killed it.
                socket.send_fds(self._host[1], [b"run"], [action.fileno()])
                return
            self._stop()
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        ours.setblocking(False)
        with theirs:
            socket.send_fds(ours, [b"run"], [action.fileno()])
            self._host = self._programs.launch(_HOST, stdin=theirs.fileno()), ours

    def run(self, source: str, timeout: float) -> None:
        ours, theirs = socket.socketpair()
        try:
            with ours:
                with theirs:
                    self._hand_over(theirs)
                failure = self._converse(ours, source, time.monotonic() + timeout)
        except SessionWrecked:
            raise
        except TimeoutError:
            self._stop()
            self._release()
            raise ActionError(f"The code was stopped after {timeout:g} s.") from None
        except (OSError, ValueError, GuestError) as error:
            self._stop()
            self._release()
            raise ActionError(f"The code's process did not run to its end: {error}") from None
        if failure:
            raise ActionError(f"The code failed: {failure}")

    def _converse(self, action: socket.socket, source: str, deadline: float) -> str:
        reply = source
        while True:
            action.settimeout(_left(deadline))
            action.sendall(json.dumps(reply).encode() + b"\n")
            match _receive(action, deadline):
                case {"end": str(failure)}:
                    return failure[:2000]
                case {"type": str(text)} if all(map(typeable, text)):
                    self._type_text(text)
                    reply = ""
                case _:
                    reply = "the text holds a control character that no key types"


def _left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


def _receive(action: socket.socket, deadline: float) -> object:
    line = b""
    while not line.endswith(b"\n"):
        action.settimeout(_left(deadline))
        if not (data := action.recv(65536)):
            raise ValueError("it was killed, or exited.")
        if len(line := line + data) > _MAX_LINE_BYTES:
            raise ValueError("it sent too much.")
    try:
        return json.loads(line)
    except RecursionError:
        raise ValueError("it sent nonsense.") from None
