"""`--agent claude`: Anthropic's computer toolset, and the tool's older versions."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import Literal

from deskgym.agents import gestures
from deskgym.agents.frames import frame_for, number, numbers
from deskgym.agents.native.tools import Call, ToolAgent, ToolOptions
from deskgym.core import keys
from deskgym.core.actions import Action, Click, Drag, MouseDown, MouseUp, Move, Press, Type, Wait
from deskgym.core.errors import ActionError
from deskgym.models import claude
from deskgym.models.messages import Json, Picture, Reply

_TOOLSET = "computer_toolset_20260801"
_BETAS = {
    "computer_20251124": "computer-use-2025-11-24",
    "computer_20250124": "computer-use-2025-01-24",
    "computer_20241022": "computer-use-2024-10-22",
}
_CACHED_TURNS = 3  # With the one on the system prompt, the four marks that a request may have.


class ClaudeOptions(ToolOptions):
    tool: Literal[
        "auto", "computer_toolset_20260801", "computer_20251124", "computer_20250124", "computer_20241022"
    ] = "auto"


def tool_version(model: str, service: str) -> str:
    version = claude.version(model)
    if version >= ((5, 6) if service == "bedrock" else (4, 8)):
        return _TOOLSET
    if version >= (4, 6) or (version == (4, 5) and "opus" in model):
        return "computer_20251124"
    return "computer_20250124" if version >= (3, 7) else "computer_20241022"


class ClaudeAgent(ToolAgent[ClaudeOptions]):
    schema = ClaudeOptions
    defaults = MappingProxyType({"model": "claude-sonnet-5-5"})
    default_service = wire = "anthropic"

    def reset(self, instruction: str) -> None:
        super().reset(instruction)
        name, chosen = self.model.endpoint.name, self.options.tool
        self._tool = tool_version(name, self.model.endpoint.service) if chosen == "auto" else chosen
        self.frame = frame_for(f"claude {name}", self.desktop.size, self.options.scale)

    def request(self) -> Json:
        request = claude.settings(self.model.endpoint.name, self.model.sampling)
        tool: Json = {"type": self._tool}
        if self._tool != _TOOLSET:
            request["betas"] = [_BETAS[self._tool]]
            tool |= {
                "name": "computer",
                "display_width_px": self.frame.size[0],
                "display_height_px": self.frame.size[1],
            }
            tool |= {"enable_zoom": True} if self._tool == "computer_20251124" else {}
        messages = list(self.messages)
        for place in [place for place, message in enumerate(messages) if message["role"] == "user"][-_CACHED_TURNS:]:
            *blocks, last = messages[place]["content"]
            messages[place] = {"role": "user", "content": [*blocks, last | claude.CACHED]}
        return request | {"tools": [tool], "system": [claude.block(self.system) | claude.CACHED], "messages": messages}

    def said_by_user(self, text: str, picture: Picture | None = None) -> Json:
        return {"role": "user", "content": [claude.block(part) for part in (text, picture) if part]}

    def said_by_model(self, reply: Reply) -> list[Json]:
        # The service sometimes writes a blank text, and rejects it when it comes back.
        blocks = [block for block in reply.items if block["type"] != "text" or block["text"].strip()]
        return [{"role": "assistant", "content": blocks}] if blocks else []

    def goes_on(self, reply: Reply) -> bool:
        return reply.stop_reason in ("pause_turn", "compaction")

    def calls(self, reply: Reply) -> list[Call]:
        return [
            Call(
                block,
                str(block["input"].get("action") if block["name"] == "computer" else block["name"]),
                block["input"],
            )
            for block in reply.items
            if block["type"] == "tool_use"
        ]

    def translate(self, call: Call) -> list[Action]:
        given = call.arguments
        at = self.frame.point(given["coordinate"]) if given.get("coordinate") is not None else None
        match call.name:
            case "screenshot" | "zoom" | "cursor_position":
                self._plan_look(call)
                return [Wait(seconds=0)]
            case "type":
                return [Type(text=given["text"])]
            case "key":
                return [Press(keys=keys.keys(each), count=given.get("repeat") or 1) for each in _chords(given["text"])]
            case "hold_key":
                return gestures.holding(keys.keys(given["text"]), gestures.pause(given["duration"]))
            case "wait":
                return gestures.pause(given.get("duration", 1))
            case "mouse_move":
                return [Move(target=self.frame.point(given["coordinate"]))]
            case "left_mouse_down" | "left_mouse_up":
                return [*([Move(target=at)] if at else []), MouseDown() if call.name.endswith("down") else MouseUp()]
        held = keys.keys(given.get("text") or given.get("key"))
        match call.name:
            case name if name in gestures.CLICKS:
                return [Click(target=at, modifiers=held, **gestures.CLICKS[name])]
            case "left_click_drag":
                start = self.frame.point(given["start_coordinate"]) if "start_coordinate" in given else None
                return gestures.holding(held, [Drag(start=start, target=self.frame.point(given["coordinate"]))])
            case "scroll":
                wheel = gestures.scroll(given["scroll_direction"], number(given["scroll_amount"]), at)
                return gestures.holding(held, [wheel])
        raise ActionError(f"There is no action {call.name[:40]!r}.")

    def _plan_look(self, call: Call) -> None:
        if call.name == "screenshot":
            call.look = self.screenshot
        elif call.name == "cursor_position":
            call.look = lambda: "X={},Y={}".format(*self.frame.in_units(*self.desktop.pointer()))
        else:
            corners = numbers(call.arguments["region"])
            region = (*self.frame.point(corners[:2]), *self.frame.point(corners[2:]))
            if region[0] >= region[2] or region[1] >= region[3]:
                raise ActionError("A region is x0, y0, x1, y1, from its top left to its bottom right.")
            call.look = lambda: self.frame.picture(self.desktop.screenshot(), region)

    def results(self, calls: Sequence[Call], picture: Picture) -> list[Json]:
        blocks = []
        for call in calls:
            content: list[str | Picture] = [call.error or call.seen or "OK"]
            if call is calls[-1] and not call.error and not call.look:
                content.append(picture)  # It saves the model a turn.
            block = {
                "type": "tool_result",
                "tool_use_id": call.source["id"],
                "content": list(map(claude.block, content)),
            }
            block |= {"toolset_name": name} if (name := call.source.get("toolset_name")) else {}
            blocks.append(block | ({"is_error": True} if call.error else {}))
        if calls[-1].error and any(call.actions for call in calls):  # An error's own content is text alone.
            blocks.append(claude.block(picture))
        return [{"role": "user", "content": blocks}]


def _chords(text: str) -> list[str]:
    """As xdotool reads them: `Down Down Return` is three."""
    whole = keys.keys(text)
    return text.split() if any(" " in name and len(name) > 1 for name in whole) else [text]
