"""`--agent openai`: the computer tool of OpenAI's Responses, and its preview."""

import uuid
from collections.abc import Sequence
from types import MappingProxyType
from typing import Literal

from deskgym.agents import gestures
from deskgym.agents.frames import frame_for
from deskgym.agents.native.tools import Call, ConfirmOptions, ToolAgent, confirm
from deskgym.core import keys
from deskgym.core.actions import Action, Click, Drag, MouseDown, MouseUp, Move, Press, Scroll, Type, Wait
from deskgym.core.errors import ActionError
from deskgym.models import gpt
from deskgym.models.messages import Json, Picture, Reply, present

_WAIT_SECONDS = 2
_SIDE_BUTTONS = {"back": "browserback", "forward": "browserforward"}


class OpenAIOptions(ConfirmOptions):
    tool: Literal["auto", "computer", "computer_use_preview"] = "auto"
    store: bool = True


class OpenAIAgent(ToolAgent[OpenAIOptions]):
    """Every item is sent again in each request, so it also works for an account that lets nothing be stored."""

    schema = OpenAIOptions
    defaults = MappingProxyType({"model": "gpt-5.5"})
    default_service = wire = "openai"
    optional = (("reasoning.summary",),)  # Only a verified organisation gets summaries.

    def reset(self, instruction: str) -> None:
        super().reset(instruction)
        tool, name = self.options.tool, self.model.endpoint.name
        self._preview = "computer-use-preview" in name if tool == "auto" else tool != "computer"
        self._cache_key = uuid.uuid4().hex
        family = "computer-use-preview" if self._preview else f"{name} gpt-5.5"  # In case the name tells nothing.
        self.frame = frame_for(family, self.desktop.size, self.options.scale)

    def request(self) -> Json:
        sampling, (width, height) = self.model.sampling, self.frame.size
        effort = gpt.effort(self.model.endpoint.name, sampling.effort)
        screen = {"display_width": width, "display_height": height, "environment": "linux"}
        return present(
            model=self.model.endpoint.name,
            instructions=self.system,
            tools=[{"type": "computer_use_preview", **screen} if self._preview else {"type": "computer"}],
            input=self.messages,
            reasoning=present(effort=effort, summary="concise" if self._preview else "auto"),
            include=["reasoning.encrypted_content"],
            store=self.options.store,
            truncation="auto" if self._preview else None,  # It might drop the task, but the preview demands it.
            prompt_cache_key=self._cache_key,
            temperature=sampling.temperature,
            max_output_tokens=sampling.max_tokens,
        )

    def _image(self, kind: str, picture: Picture) -> Json:
        detail = "original" if not self._preview else "auto" if kind == "input_image" else None
        return present(type=kind, image_url=Picture(picture.data, as_url=True), detail=detail)

    def said_by_user(self, text: str, picture: Picture | None = None) -> Json:
        images = [self._image("input_image", picture)] if picture else []
        return {"role": "user", "content": [{"type": "input_text", "text": text}, *images]}

    def said_by_model(self, reply: Reply) -> list[Json]:
        return list(reply.items)

    def goes_on(self, reply: Reply) -> bool:
        return {item.get("phase") for item in reply.items if item["type"] == "message"} == {"commentary"}

    def calls(self, reply: Reply) -> list[Call]:
        """A call of the tool holds a batch, and each of its actions becomes a `Call`."""
        calls = []
        for item in reply.items:
            if item["type"] == "computer_call":
                if item.get("status") != "completed":
                    raise ActionError("Its call of the tool was incomplete.")
                for check in item.get("pending_safety_checks") or ():
                    confirm(self.options.confirm, f"{check.get('code')} ({check.get('message')})")
                batch = item.get("actions") or [item.get("action") or {"type": "screenshot"}]
                calls += [Call(item, str(action.get("type")), action) for action in batch]
        return calls

    def translate(self, call: Call) -> list[Action]:
        given = call.arguments
        held = tuple(key.lower() for key in keys.keys(given.get("keys")))
        match call.name:
            case "screenshot":
                return [Wait(seconds=0)]
            case "wait":
                return [Wait(seconds=_WAIT_SECONDS)]
            case "type":
                return [Type(text=given["text"])]
            case "keypress":
                return [Press(keys=held)]
            case "drag":
                start, *between, end = (self.frame.point((it["x"], it["y"])) for it in given["path"])
                path: list[Action] = [Move(target=start), MouseDown(), *(Move(target=at) for at in (*between, end))]
                return gestures.holding(held, [*path, MouseUp()] if between else [Drag(start=start, target=end)])
            case "click" | "double_click" | "move" | "scroll":
                return self._at(call.name, given, self.frame.point((given["x"], given["y"])), held)
        raise ActionError(f"There is no action {call.name[:40]!r}.")

    def _at(self, name: str, given: Json, at: tuple[int, int], held: tuple[str, ...]) -> list[Action]:
        if name == "move":
            return gestures.holding(held, [Move(target=at)])
        if name == "scroll":
            right, down = (gestures.notches(given.get(axis, 0)) for axis in ("scroll_x", "scroll_y"))
            return gestures.holding(held, [Scroll(dx=right, dy=-down, target=at)])
        if (button := given.get("button", "left")) in _SIDE_BUTTONS:
            return [Move(target=at), Press(keys=(*held, _SIDE_BUTTONS[button]))]
        how: Json = {"button": "middle" if button == "wheel" else button, "count": 1 + (name == "double_click")}
        return [Click(target=at, modifiers=held, **how)]

    def results(self, calls: Sequence[Call], picture: Picture) -> list[Json]:
        outputs = [
            present(
                type="computer_call_output",
                call_id=call_id,
                output=self._image("computer_screenshot", picture),
                acknowledged_safety_checks=item.get("pending_safety_checks") or None,
            )
            for call_id, item in {call.source["call_id"]: call.source for call in calls}.items()
        ]
        for number, call in enumerate(calls, 1):
            if call.error:  # An output has no field for it.
                told = f"Action {number} ({call.name}) failed, and no later one was carried out: {call.error}"
                return [*outputs, self.said_by_user(told)]
        return outputs
