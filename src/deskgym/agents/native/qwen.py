"""`--agent qwen`: Qwen2.5-VL, Qwen3-VL and Qwen3.5, with their function `computer_use`."""

import json
import re
from typing import Literal

from deskgym.agents import gestures, loose_json
from deskgym.agents.frames import frame_for, number
from deskgym.agents.native.chats import ChatAgent, ChatOptions
from deskgym.agents.native.qwen_calls import FUNCTION, find_calls
from deskgym.core import keys
from deskgym.core.actions import Action, Ask, Click, Done, Drag, Fail, Move, Press, Scroll, Type
from deskgym.core.errors import ActionError
from deskgym.models.messages import Json, Reply

_LEAST_PIXELS = 50
_OTHER_NAMES = {"click": "left_click", "drag": "left_click_drag", "move": "mouse_move", "hotkey": "key", "press": "key"}
_SUCCEEDED = {"success": True, "done": True, "completed": True, "failure": False, "fail": False, "failed": False}


class QwenOptions(ChatOptions):
    calls: Literal["auto", "json", "xml"] = "auto"
    scroll_unit: Literal["auto", "pixels", "notches"] = "auto"


class QwenAgent(ChatAgent[QwenOptions]):
    schema = QwenOptions
    task_template = "qwen_task"

    def reset(self, instruction: str) -> None:
        super().reset(instruction)
        name, options = self.model.endpoint.name, self.options
        family = "qwen2.5" if options.coordinates == "pixels" else f"{name} qwen"
        self.frame = frame_for(family, self.desktop.size, options.scale, options.coordinates)
        newer = re.search(r"qwen-?(3[._][5-9]|[4-9])", name, re.IGNORECASE)
        calls = ("xml" if newer else "json") if options.calls == "auto" else options.calls
        password = self.briefing.password
        self.system = self.templates.render("qwen_system", units=self.frame.units, calls=calls, password=password)

    def replayed(self, reply: Reply) -> str:
        """A server with a tool parser takes the calls out of the text."""
        calls = []
        for call in reply.items:
            with gestures.reading(FUNCTION):
                given = call["arguments"]
                body = {"name": call["name"], "arguments": loose_json.read(given) if isinstance(given, str) else given}
            calls.append(f"<tool_call>\n{json.dumps(body, ensure_ascii=False)}\n</tool_call>")
        return "\n".join([reply.text, *calls]).strip()

    def read(self, reply: Reply) -> list[Action]:
        with gestures.reading(FUNCTION):
            if not (calls := find_calls(self.replayed(reply))):
                raise ActionError("It has no <tool_call>.")
            return [action for call in calls for action in self._actions(call)]

    def _notches(self, amount: object) -> int:
        """The models write both -5 and -500 for a short way down, so the size tells the unit."""
        unit = self.options.scroll_unit
        pixels = abs(number(amount)) >= _LEAST_PIXELS if unit == "auto" else unit == "pixels"
        return gestures.notches(amount) if pixels else round(number(amount))

    def _scroll(self, name: str, given: Json, at: tuple[int, int] | None) -> Action:
        if "direction" in given:
            amount = self._notches(given.get("pixels", given.get("amount", gestures.USUAL_NOTCHES)))
            return gestures.scroll(given["direction"], abs(amount), at)
        turned = self._notches(given["pixels"])
        return Scroll(dy=turned, target=at) if name == "scroll" else Scroll(dx=turned, target=at)

    def _drag(self, given: Json) -> Action:
        """It starts at the pointer, unless the model gives two points as it does on a phone or as Claude does."""
        start, end = given.get("start_coordinate"), given["coordinate"]
        if "coordinate2" in given:
            start, end = end, given["coordinate2"]
        return Drag(start=self.frame.point(start) if start else None, target=self.frame.point(end))

    def _actions(self, given: Json) -> list[Action]:
        at = self.frame.centre(given["coordinate"]) if given.get("coordinate") else None
        name = given["action"].strip().lower()
        match name := _OTHER_NAMES.get(name, name):
            case _ if name in gestures.CLICKS:
                return [Click(target=at, modifiers=keys.keys(given.get("text")), **gestures.CLICKS[name])]
            case "mouse_move":
                return [Move(target=self.frame.centre(given["coordinate"]))]
            case "left_click_drag":
                return [self._drag(given)]
            case "scroll" | "hscroll":
                return gestures.holding(keys.keys(given.get("text")), [self._scroll(name, given, at)])
            case "key":
                return [Press(keys=keys.keys(given.get("keys") or given.get("text") or given["keys"]))]
            case "type":
                return [Type(text=given["text"])]
            case "wait":
                return gestures.pause(given.get("time", 1))
            case "ask":
                return [Ask(question=given["text"])]
            case "answer":
                return [gestures.last_word(given["text"])]
            case "terminate" if (status := given["status"].lower()) in _SUCCEEDED:
                return [Done() if _SUCCEEDED[status] else Fail()]
            case "terminate":
                raise ActionError("The status is success or failure.")
        raise ActionError(f"There is no action {name[:40]!r}.")
