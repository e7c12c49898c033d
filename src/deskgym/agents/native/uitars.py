"""`--agent uitars`: UI-TARS 1.0 and 1.5."""

import re
from types import MappingProxyType

from deskgym.agents import gestures
from deskgym.agents.frames import frame_for
from deskgym.agents.native.chats import ChatAgent, ChatOptions
from deskgym.agents.native.uitars_calls import CLICKS, content, find_calls, keywords, words
from deskgym.core import keys
from deskgym.core.actions import Action, Ask, Click, Drag, Fail, KeyDown, KeyUp, Move, Press, Type, Wait
from deskgym.core.errors import ActionError
from deskgym.models.messages import Reply

_WAIT_SECONDS = 5
_START = "start_box", "point", "start_point", ""
_KEY = "key", "keys", "hotkey", "press", ""


def _first(given: dict[str, str], names: tuple[str, ...]) -> str:
    """Return the value of the first of these arguments that the call has."""
    return given[next((name for name in names if given.get(name, "").strip(" ,)")), names[0])]


class UITarsAgent(ChatAgent[ChatOptions]):
    schema = ChatOptions
    defaults = MappingProxyType({"temperature": 0.0})  # As its makers serve it: coordinates are sampled too.
    task_template = "uitars_task"

    def reset(self, instruction: str) -> None:
        super().reset(instruction)
        name = f"{self.model.endpoint.name} ui-tars"  # A name that says nothing counts as 1.5.
        self.frame = frame_for(name, self.desktop.size, self.options.scale, self.options.coordinates)

    def replayed(self, reply: Reply) -> str:
        return re.sub(r"(_box=')(\(\d+, ?\d+\))'", r"\1<|box_start|>\2<|box_end|>'", reply.text)

    def read(self, reply: Reply) -> list[Action]:
        if not (calls := find_calls(reply.text)):
            raise ActionError("It has no line `Action:` with a call.")
        actions = []
        for name, arguments in calls:
            with gestures.reading(name):
                actions.append(self._action(name, arguments))
        return actions

    def _point(self, given: dict[str, str], names: tuple[str, ...] = _START) -> tuple[int, int]:
        """Read a point or a box, in any of its notations."""
        return self.frame.centre(re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?", _first(given, names)))

    def _action(self, name: str, arguments: str) -> Action:
        given = keywords(arguments)
        match name:
            case _ if name in CLICKS:
                return Click(target=self._point(given), **gestures.CLICKS[CLICKS[name]])
            case "hover":
                return Move(target=self._point(given))
            case "drag" | "select":
                return Drag(start=self._point(given), target=self._point(given, ("end_box", "end_point")))
            case "scroll":
                at = self._point(given) if re.search(r"\d", "".join(given.get(each, "") for each in _START)) else None
                return gestures.scroll(words(_first(given, ("direction", "")))[0], gestures.USUAL_NOTCHES, at)
            case "hotkey" | "press":
                return Press(keys=keys.keys(words(_first(given, _KEY))))
            case "keydown" | "key_down":
                return KeyDown(key=keys.key(" ".join(words(_first(given, _KEY)))))
            case "keyup" | "key_up" | "release":
                return KeyUp(key=keys.key(" ".join(words(_first(given, _KEY)))))
            case "type":
                return Type(text=content(arguments))
            case "wait":
                return Wait(seconds=_WAIT_SECONDS)
            case "finished":
                return gestures.last_word(content(arguments))
            case "call_user" if question := content(arguments).strip():
                return Ask(question=question)
            case "call_user":
                return Fail(reason="The model called for the user.")
        raise ActionError(f"There is no action {name[:40]!r}.")
