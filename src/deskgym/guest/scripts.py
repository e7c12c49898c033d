"""The daemon's side of running PyAutoGUI source. Whatever goes wrong with the helper is the agent's doing."""

import time

from deskgym.core.errors import ActionError, GuestError, SessionWrecked
from deskgym.guest.deadline import Deadline
from deskgym.guest.hands import Hands
from deskgym.guest.helpers import Conversation, Helper, HelperTimeout
from deskgym.guest.programs import Programs
from deskgym.guest.script_actions import WITH_SETTLING, checked
from deskgym.guest.settle import LONG_QUIET, USUAL_QUIET, Settler


class Scripts:
    """Runs one script at a time, and carries out the actions that it asks for."""

    def __init__(self, programs: Programs, hands: Hands, settler: Settler, size: tuple[int, int]) -> None:
        self._helper = Helper(programs, "script_helper")
        self._programs, self._hands, self._settler, self._size = programs, hands, settler, size

    def run(self, source: str, timeout: float, settling: bool) -> None:
        """Without `settling`, the library sends its own events, with its own pauses.

        A script that fails or is stopped lets go of the keys and buttons, and raises `ActionError`.
        """
        try:
            self._run({"source": source, "settling": settling}, timeout)
        except ActionError:
            self._hands.release()
            raise
        finally:
            if not settling:
                self._settler.expect(USUAL_QUIET)

    def _run(self, request: dict[str, object], timeout: float) -> None:
        deadline = self._programs.deadline(timeout)
        try:
            with self._helper.conversation(deadline) as helper:
                failure = self._follow(helper, request, deadline, timeout * WITH_SETTLING)
        except SessionWrecked:
            raise
        except HelperTimeout as late:
            raise ActionError(f"The code was stopped after {str(late) or f'{timeout:g} s'}.") from None
        except GuestError as error:
            raise ActionError(f"The code's process did not run to its end: {error}") from None
        if failure:
            raise ActionError(f"The code failed: {failure}")

    def _follow(self, helper: Conversation, request: dict[str, object], own: Deadline, seconds: float) -> str:
        """Answer the script's messages until it ends. Returns why it failed, or nothing."""
        whole, message, done = self._programs.deadline(seconds), helper.exchange(request), 0
        while True:
            match message:
                case {"end": str(failure)}:
                    if done > 1:  # No look has come between its calls, and perhaps none comes before the next.
                        self._settler.expect(LONG_QUIET)
                    return failure[-2000:]
                case {"action": action, "last": last}:
                    if not whole.remaining():
                        raise TimeoutError(f"{seconds:g} s and {done} actions")
                    began, settling = time.monotonic(), request["settling"]
                    error = self._act(action, follows=bool(settling and done), settles=bool(settling and not last))
                    done += bool(settling)
                    own.extend(time.monotonic() - began if settling else 0)
                    message = helper.exchange(error)
                case _:
                    raise ValueError("it sent something that is no action")

    def _act(self, message: object, *, follows: bool, settles: bool) -> str:
        """Return why the action cannot be done, or nothing."""
        try:
            action = checked(message, self._size)
            if follows:
                self._hands.catch_up(action)
            self._hands.perform(action)
        except ActionError as error:
            return str(error)
        if settles:  # The script may go on to replace the clipboard, or to read a file.
            self._hands.settle()
        return ""
