"""`--agent qwen`: Qwen2.5-VL, Qwen3-VL and Qwen3.5, with their function `computer_use`."""

import json
import re
from typing import Literal

from deskgym.agents import gestures
from deskgym.agents.frames import frame_for, number
from deskgym.agents.native.chats import ChatAgent, ChatOptions
from deskgym.core import keys
from deskgym.core.actions import Action, Ask, Click, Done, Drag, Fail, Move, Press, Scroll, Type
from deskgym.core.errors import ActionError
from deskgym.models.messages import Json, Reply

_LEAST_PIXELS = 50


class QwenOptions(ChatOptions):
    calls: Literal["auto", "json", "xml"] = "auto"
    scroll_unit: Literal["auto", "pixels", "notches"] = "auto"


def _arguments(call: str) -> Json:
    if call.lstrip().startswith("{") or "<parameter=" not in call:
        arguments = json.loads(call)["arguments"]
        return dict(json.loads(arguments) if isinstance(arguments, str) else arguments)
    found = (re.search(r"<parameter=(\w+)>\n?(.*)", part, re.DOTALL) for part in call.split("</parameter>")[:-1])
    given: Json = {match[1]: match[2].removesuffix("\n") for match in found if match}
    values = {name: text if name == "text" else text.strip() for name, text in given.items()}
    if "coordinate" in values:
        values["coordinate"] = values["coordinate"].strip("[]()").split(",")
    if values.get("keys", "").startswith("[") and len(values["keys"]) > 1:
        values["keys"] = [quoted or plain for _, quoted, plain in re.findall(r"(['\"])(.+?)\1|(\w+)", values["keys"])]
    return values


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
            with gestures.reading("computer_use"):
                body = {"name": call["name"], "arguments": _arguments(json.dumps(call))}
            calls.append(f"<tool_call>\n{json.dumps(body, ensure_ascii=False)}\n</tool_call>")
        return "\n".join([reply.text, *calls]).strip()

    def read(self, reply: Reply) -> list[Action]:
        calls = [part.partition("</tool_call>")[0] for part in self.replayed(reply).split("<tool_call>")[1:]]
        if not calls:
            raise ActionError("It has no <tool_call>.")
        actions = []
        for call in calls:
            with gestures.reading("computer_use"):
                actions += self._actions(_arguments(call))
        return actions

    def _notches(self, amount: object) -> int:
        """The models write both -5 and -500 for a short way down, so the size tells the unit."""
        unit = self.options.scroll_unit
        pixels = abs(number(amount)) >= _LEAST_PIXELS if unit == "auto" else unit == "pixels"
        return gestures.notches(amount) if pixels else round(number(amount))

    def _actions(self, given: Json) -> list[Action]:
        at = self.frame.point(given["coordinate"]) if given.get("coordinate") else None
        match name := given["action"]:
            case _ if name in gestures.CLICKS or name == "click":
                return [Click(target=at, modifiers=keys.keys(given.get("text")), **gestures.CLICKS.get(name, {}))]
            case "mouse_move":
                return [Move(target=self.frame.point(given["coordinate"]))]
            case "left_click_drag":
                return [Drag(target=self.frame.point(given["coordinate"]))]
            case "scroll" | "hscroll":
                turned = self._notches(given["pixels"])
                wheel = Scroll(dy=turned, target=at) if name == "scroll" else Scroll(dx=turned, target=at)
                return gestures.holding(keys.keys(given.get("text")), [wheel])
            case "key":
                return [Press(keys=keys.keys(given["keys"]))]
            case "type":
                return [Type(text=given["text"])]
            case "wait":
                return gestures.pause(given.get("time", 1))
            case "ask":
                return [Ask(question=given["text"])]
            case "answer":
                return [gestures.last_word(given["text"])]
            case "terminate" if given["status"] in ("success", "failure"):
                return [Done() if given["status"] == "success" else Fail()]
            case "terminate":
                raise ActionError("The status is success or failure.")
        raise ActionError(f"There is no action {str(name)[:40]!r}.")
