"""`--agent uitars`: UI-TARS 1.0 and 1.5. Its calls look like Python, but are often not valid as that."""

import re
from types import MappingProxyType

from deskgym.agents import gestures
from deskgym.agents.frames import frame_for
from deskgym.agents.native.chats import ChatAgent, ChatOptions
from deskgym.core import keys
from deskgym.core.actions import Action, Ask, Click, Drag, Fail, KeyDown, KeyUp, Move, Press, Type, Wait
from deskgym.core.errors import ActionError
from deskgym.models.messages import Reply

_NOTCHES = _WAIT_SECONDS = 5
_CLICKS = {
    "click": "left_click",
    "left_single": "left_click",
    "left_double": "double_click",
    "right_single": "right_click",
}
_NAMES = "|".join(
    [*_CLICKS, "hover|drag|select|scroll|hotkey|press|key_?down|key_?up|release|type|wait|finished|call_user"]
)
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}


def _content(arguments: str) -> str:
    """It runs to the last quote, since the model leaves apostrophes unescaped."""
    if not (match := re.fullmatch(r"\s*(?:content\s*=\s*)?(['\"])(.*)\1\s*\)?", arguments, re.DOTALL)):
        raise ActionError("Write the text as content='...'.")
    return re.sub(r"\\([nt\\'\"])", lambda escape: _ESCAPES[escape[1]], match[2])


def _calls(text: str) -> list[str]:
    """Each starts on a line of its own. A line in a text that is still open is no call."""
    calls: list[list[str]] = []
    for part in re.split(rf"(?=\n(?:Action: ?)?(?:{_NAMES})\()", text):
        if (
            calls
            and calls[-1][0].startswith(("type(c", "finished(c", "call_user(c"))
            and not calls[-1][-1].rstrip().endswith(("')", '")'))
        ):
            calls[-1].append(part)
        else:
            calls.append([part.removeprefix("\n").removeprefix("Action:").lstrip()])
    return list(map("".join, calls))


def _centre(text: str) -> tuple[float, float]:
    """Of a point or a box, in any of its notations."""
    numbers = [float(each) for each in re.findall(r"-?\d{1,9}(?:\.\d+)?", text)]
    if len(numbers) not in (2, 4):
        raise ActionError(f"A point is two numbers, not {text[:60]!r}.")
    return (numbers[0] + numbers[-2]) / 2, (numbers[1] + numbers[-1]) / 2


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
        if not (start := re.search(r"(?:^|\s)Action:[\s`]*(?=\w+\()", reply.text)):
            raise ActionError("It has no line `Action:` with a call.")
        actions = []
        for call in _calls(reply.text[start.end() :]):
            name, _, arguments = call.strip("` \n").partition("(")
            with gestures.reading(name):
                actions.append(self._action(name, arguments))
        return actions

    def _point(self, given: dict[str, str], *names: str) -> tuple[int, int]:
        return self.frame.point(_centre(given[next((name for name in names if name in given), names[0])]))

    def _action(self, name: str, arguments: str) -> Action:
        given = {key: value for key, _, value in re.findall(r"\b(\w{1,20})\s*=\s*(['\"])(.*?)\2", arguments)}
        first = "start_box", "point", "start_point"
        match name:
            case _ if name in _CLICKS:
                return Click(target=self._point(given, *first), **gestures.CLICKS[_CLICKS[name]])
            case "hover":
                return Move(target=self._point(given, *first))
            case "drag" | "select":
                return Drag(start=self._point(given, *first), target=self._point(given, "end_box", "end_point"))
            case "scroll":
                at = self._point(given, *first) if given.keys() & first else None
                return gestures.scroll(given["direction"], _NOTCHES, at)
            case "hotkey" | "press":
                written = given.get("hotkey") or given.get("press") or given["key"]
                return Press(keys=keys.keys(re.sub(r"\b(page|arrow) ", r"\1", written).split() or written))
            case "keydown" | "key_down":
                return KeyDown(key=keys.key(given["key"]))
            case "keyup" | "key_up" | "release":
                return KeyUp(key=keys.key(given["key"]))
            case "type":
                return Type(text=_content(arguments))
            case "wait":
                return Wait(seconds=_WAIT_SECONDS)
            case "finished":
                return gestures.last_word(_content(arguments) if arguments.strip(") ") else "")
            case "call_user" if arguments.strip(") ") and (question := _content(arguments).strip()):
                return Ask(question=question)
            case "call_user":
                return Fail(reason="The model called for the user.")
        raise ActionError(f"There is no action {name[:40]!r}.")
