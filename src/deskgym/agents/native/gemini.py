"""`--agent gemini`: Gemini's computer use, with its desktop functions and the older ones for a browser."""

import re
from collections.abc import Sequence
from types import MappingProxyType

from deskgym.agents import gestures
from deskgym.agents.frames import frame_for, number
from deskgym.agents.native.tools import Call, ConfirmOptions, ToolAgent, confirm
from deskgym.agents.own import EndEpisode
from deskgym.core import keys
from deskgym.core.actions import Action, Click, Drag, KeyDown, KeyUp, MouseDown, MouseUp, Move, Press, Type, Wait
from deskgym.core.errors import ActionError
from deskgym.models import gemini
from deskgym.models.messages import Json, Picture, Reply, present

_FOR_BROWSERS = r"gemini-(2\.5|3-flash-preview|3\.1-pro-preview)"
_CLICKS: dict[str, Json] = gestures.CLICKS | {"click": {}, "click_at": {}}
_CLEAR = Press(keys=("ctrl", "a")), Press(keys=("backspace",))
_WITHOUT_ARGUMENTS: dict[str, Action] = {
    "take_screenshot": Wait(seconds=0),
    "open_web_browser": Wait(seconds=0),
    "wait_5_seconds": Wait(seconds=5),
    "go_back": Press(keys=("alt", "left")),
    "go_forward": Press(keys=("alt", "right")),
    "search": Press(keys=("ctrl", "k")),
}


class GeminiAgent(ToolAgent[ConfirmOptions]):
    schema = ConfirmOptions
    defaults = MappingProxyType({"model": "gemini-3.8-flash"})
    default_service = wire = "gemini"

    def reset(self, instruction: str) -> None:
        super().reset(instruction)
        self.frame = frame_for("gemini", self.desktop.size, self.options.scale)

    def request(self) -> Json:
        name = self.model.endpoint.name
        tool = {"environment": "ENVIRONMENT_BROWSER" if re.search(_FOR_BROWSERS, name) else "ENVIRONMENT_DESKTOP"}
        config = gemini.settings(name, self.model.sampling, self.system) | {"tools": [{"computerUse": tool}]}
        return {"model": name, "config": config, "contents": self.messages}

    def said_by_user(self, text: str, picture: Picture | None = None) -> Json:
        return {"role": "user", "parts": [{"text": text}, *([gemini.image_part(picture)] if picture else [])]}

    def said_by_model(self, reply: Reply) -> list[Json]:
        return [{"role": "model", "parts": list(reply.items)}]

    def calls(self, reply: Reply) -> list[Call]:
        found = [part["functionCall"] for part in reply.items if "functionCall" in part]
        calls = [Call(each, each.get("name", ""), each.get("args", {})) for each in found]
        for call in calls:
            if isinstance(safety := call.arguments.get("safety_decision"), dict):
                if safety.get("decision") == "require_confirmation":
                    confirm(self.options.confirm, f"{call.name} ({safety.get('explanation')})")
                elif str(safety.get("decision")).startswith("block"):
                    raise EndEpisode("refused", f"The service blocked {call.name}: {safety.get('explanation')}")
            call.look = None if call is calls[-1] else self.screenshot
        return calls

    def _point(self, given: Json, *prefixes: str) -> tuple[int, int]:
        prefix = next((each for each in prefixes if f"{each}x" in given), prefixes[0] if prefixes else "")
        return self.frame.point((given[f"{prefix}x"], given[f"{prefix}y"]))

    def _scroll(self, name: str, given: Json) -> Action:
        """`magnitude` is in thousandths of the screen, and `magnitude_in_pixels` is what it says."""
        if "magnitude" in given or name != "scroll":
            side = self.frame.screen[given["direction"] in ("up", "down")]
            pixels = number(given.get("magnitude", 800)) * side / 1000
        else:
            pixels = given.get("magnitude_in_pixels", 300)
        at = self._point(given) if "x" in given else self.frame.point((500, 500))
        return gestures.scroll(given["direction"], gestures.notches(pixels), at)

    def translate(self, call: Call) -> list[Action]:
        given = call.arguments
        enter: list[Action] = [Press(keys=("enter",))] * (given.get("press_enter") is True)
        match call.name:
            case name if name in _WITHOUT_ARGUMENTS:
                return [_WITHOUT_ARGUMENTS[name]]
            case name if name in _CLICKS:
                return [Click(target=self._point(given), **_CLICKS[name])]
            case "move" | "hover_at":
                return [Move(target=self._point(given))]
            case "mouse_down" | "mouse_up":
                return [Move(target=self._point(given)), MouseDown() if call.name == "mouse_down" else MouseUp()]
            case "drag_and_drop":
                return [Drag(start=self._point(given, "start_", ""), target=self._point(given, "end_", "destination_"))]
            case "scroll" | "scroll_at" | "scroll_document":
                return [self._scroll(call.name, given)]
            case "type":
                return [Type(text=given["text"]), *enter]
            case "type_text_at":
                clear = _CLEAR if given.get("clear_before_typing", True) else ()
                return [Click(target=self._point(given)), *clear, Type(text=given["text"]), *enter]
            case "navigate":
                return [Press(keys=("ctrl", "l")), Type(text=given["url"] + "\n")]
            case "press_key" | "hotkey" | "key_combination":
                return [Press(keys=keys.keys(given["key" if call.name == "press_key" else "keys"]))]
            case "key_down":
                return [KeyDown(key=keys.key(given["key"]))]
            case "key_up":
                return [KeyUp(key=keys.key(given["key"]))]
            case "wait":
                return gestures.pause(given.get("seconds", 1))
        raise ActionError(f"There is no function {call.name[:40]!r}.")

    def results(self, calls: Sequence[Call], picture: Picture) -> list[Json]:
        parts = []
        for call in calls:
            # A desktop has no address, but a response without one is reported to be rejected.
            response: Json = {"url": "about:blank"} | ({"error": call.error} if call.error else {})
            response |= {"safety_acknowledgement": "true"} if "safety_decision" in call.arguments else {}
            image = gemini.image_part(call.seen if isinstance(call.seen, Picture) else picture)
            answer = present(id=call.source.get("id"), name=call.name, response=response, parts=[image])
            parts.append({"functionResponse": answer})
        return [{"role": "user", "parts": parts}]
