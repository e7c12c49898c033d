"""The daemon's side of running PyAutoGUI source. Whatever goes wrong with the helper is the agent's doing."""

import time
from collections.abc import Callable

from deskgym.core.errors import ActionError, GuestError, SessionWrecked
from deskgym.core.keys import typeable
from deskgym.guest.helpers import Conversation, Helper, HelperTimeout
from deskgym.guest.programs import Programs


class Scripts:
    """`release` lets go of the keys and buttons that a stopped script may hold."""

    def __init__(self, programs: Programs, type_text: Callable[[str], None], release: Callable[[], None]) -> None:
        self._helper = Helper(programs, "script_helper")
        self._type_text, self._release = type_text, release

    def run(self, source: str, timeout: float) -> None:
        try:
            with self._helper.conversation(time.monotonic() + timeout) as helper:
                failure = self._follow(helper, source)
        except SessionWrecked:
            raise
        except GuestError as error:
            self._release()
            if isinstance(error, HelperTimeout):
                raise ActionError(f"The code was stopped after {timeout:g} s.") from None
            raise ActionError(f"The code's process did not run to its end: {error}") from None
        if failure:
            raise ActionError(f"The code failed: {failure}")

    def _follow(self, helper: Conversation, message: str) -> str:
        while True:
            match helper.exchange(message):
                case {"end": str(failure)}:
                    return failure[-2000:]
                case {"type": str(text)} if all(map(typeable, text)):
                    try:
                        self._type_text(text)
                        message = ""
                    except ActionError as error:
                        message = str(error)
                case _:
                    message = "the text holds a control character that no key types"
