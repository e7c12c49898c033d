"""Starting the graphical session, in two stages, so that an application can load while GNOME Shell does."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

from deskgym.core.errors import GuestError, HarnessError
from deskgym.guest.programs import Programs
from deskgym.guest.screen import Screen
from deskgym.guest.settle import Settler
from deskgym.guest.windows import Windows

_SESSION_SECONDS = 120
_SETTLE_SECONDS = 5
_TICK = 0.01
_LOG = "/run/user/1000/session.log"


class Session:
    def __init__(self, programs: Programs, screen: Screen, windows: Windows, settler: Settler) -> None:
        self._programs, self._screen, self._windows, self._settler = programs, screen, windows, settler

    def begin(self, kind: str, patience: int) -> None:
        """Returns once the buses are up and a window manager has claimed the screen, or the start has failed."""
        thread = ThreadPoolExecutor(1)
        self._started: Future[None] = thread.submit(self._start, kind, patience)
        thread.shutdown(wait=False)
        while not (self._started.done() or self._windows.are_managed()):
            time.sleep(_TICK)

    def finish(self) -> None:
        """Returns once it is painted. Raises `GuestError` if it hangs."""
        self._started.result()

    def _start(self, kind: str, patience: int) -> None:
        """The script ends once the window manager says that it is ready, which is before it has painted."""
        deadline = time.monotonic() + (seconds := _SESSION_SECONDS * patience)
        try:
            status, _, errors = self._programs.run(["/usr/share/deskgym/session", kind], b"", True, seconds)
        except GuestError as error:
            _, log, lacking = self._programs.run(["tail", "--bytes=2000", _LOG], b"", False, 10)
            raise GuestError(f"{error} Its log: {(log + lacking).decode(errors='replace')}") from None
        if status:
            raise HarnessError(f"The desktop's session did not start: {errors.decode(errors='replace')[-1000:]}")
        while not self._screen.painted():
            if time.monotonic() > deadline:
                raise GuestError(f"The session painted nothing within {seconds} s.")
            time.sleep(_TICK)
        self._settler.settle(_SETTLE_SECONDS * patience, strict=False)
