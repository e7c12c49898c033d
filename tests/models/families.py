"""Each family's own way to say a few things, and an agent to say them to."""

import io
import json
from dataclasses import dataclass, field
from functools import cache

from PIL import Image
from vendors import Say

from deskgym.agents import build_agent
from deskgym.agents.own import Briefing
from deskgym.agents.settings import AgentSettings
from deskgym.env.parsing import parse


@dataclass(frozen=True)
class Family:
    """`words` names its vocabulary. With `grid` it points in thousandths, and otherwise in the picture's pixels."""

    agent: str
    model: str
    words: str
    grid: bool = False
    options: dict = field(default_factory=dict)

    def units(self, request):
        return (1000, 1000) if self.grid else request.pictures[-1].size

    def aim(self, request, fractions):
        return [int(fraction * side) for fraction, side in zip(fractions, self.units(request), strict=True)]

    def say(self, *intents):
        """An intent is `("click" or "double", x, y)`, `("keys", "ctrl", "x")` or `("down" or "up", x, y)`."""
        said = [_WORDS[self.words](*intent) for intent in intents]
        if isinstance(said[0], str):
            return Say(_AROUND.get(self.words, "```\n{}\n```").format("\n\n".join(said)))
        return Say("On we go.", said)

    def end(self, feasible=True):
        endings = {
            "uitars": ("Action: finished(content='ok')", "Action: call_user()"),
            "qwen": [qwen_json(action="terminate", status=status) for status in ("success", "failure")],
            "qwen-xml": [qwen_xml(action="terminate", status=status) for status in ("success", "failure")],
        }
        usual = ("```DONE```", "```FAIL```") if self.agent == "prompt" else ("All done.", "[INFEASIBLE] It cannot be.")
        return Say(endings.get(self.words, usual)[not feasible])

    def flags(self):
        options = [part for name, value in self.options.items() for part in ("--set", f"{name}={value}")]
        return ["--agent", self.agent, "--model", self.model, *options]


def _claude(kind, *values):
    if kind == "keys":
        return "key", {"text": "+".join(values)}
    if kind in ("up", "down"):
        return "scroll", {"coordinate": values, "scroll_direction": kind, "scroll_amount": 5}
    return "left_click" if kind == "click" else "double_click", {"coordinate": values}


def _openai(kind, *values):
    if kind == "keys":
        return {"type": "keypress", "keys": [key.upper() for key in values]}
    point = dict(zip("xy", values, strict=True))
    if kind in ("up", "down"):
        return {"type": "scroll", **point, "scroll_x": 0, "scroll_y": 500 if kind == "down" else -500}
    return {"type": "click", "button": "left", **point} if kind == "click" else {"type": "double_click", **point}


def _gemini(kind, *values):
    if kind == "keys":
        return "hotkey", {"keys": values}
    point = dict(zip("xy", values, strict=True))
    if kind in ("up", "down"):
        return "scroll", {**point, "direction": kind, "magnitude_in_pixels": 500}
    return "click" if kind == "click" else "double_click", point


def _uitars(kind, *values):
    if kind == "keys":
        return f"hotkey(key='{' '.join(values)}')"
    box = "start_box='({},{})'".format(*values)
    return {"click": f"click({box})", "double": f"left_double({box})"}.get(kind, f"scroll({box}, direction='{kind}')")


def qwen_json(**arguments):
    return f"<tool_call>\n{json.dumps({'name': 'computer_use', 'arguments': arguments})}\n</tool_call>"


def qwen_xml(**arguments):
    values = {name: value if isinstance(value, str) else json.dumps(value) for name, value in arguments.items()}
    inner = "".join(f"<parameter={name}>\n{value}\n</parameter>\n" for name, value in values.items())
    return f"<tool_call>\n<function=computer_use>\n{inner}</function>\n</tool_call>"


def _qwen(kind, *values):
    if kind == "keys":
        return {"action": "key", "keys": values}
    if kind in ("up", "down"):
        return {"action": "scroll", "coordinate": values, "pixels": 500 if kind == "up" else -500}
    return {"action": "left_click" if kind == "click" else "double_click", "coordinate": values}


def _pyautogui(kind, *values):
    name = {"keys": "hotkey", "click": "click", "double": "doubleClick"}.get(kind, "scroll")
    notches = {"up": (5,), "down": (-5,)}.get(kind, ())
    return f"```python\npyautogui.{name}{notches + values}\n```"


def _elements(kind, *values):
    if kind in ("up", "down"):
        return f"scroll({5 if kind == 'up' else -5}, {values})"
    return {"keys": f"hotkey{values}", "click": f"click({values})", "double": f"double_click({values})"}[kind]


def _computer_13(kind, *values):
    parameters = {"keys": values} if kind == "keys" else dict(zip("xy", values, strict=True))
    parameters |= {"up": {"dy": 5}, "down": {"dy": -5}}.get(kind, {})
    name = {"keys": "HOTKEY", "click": "CLICK", "double": "DOUBLE_CLICK"}.get(kind, "SCROLL")
    return f"```json\n{json.dumps({'action_type': name, 'parameters': parameters})}\n```"


_WORDS = {
    "claude": _claude,
    "openai": _openai,
    "gemini": _gemini,
    "uitars": _uitars,
    "qwen": lambda *intent: qwen_json(**_qwen(*intent)),
    "qwen-xml": lambda *intent: qwen_xml(**_qwen(*intent)),
    "pyautogui": _pyautogui,
    "elements": _elements,
    "computer_13": _computer_13,
}
_AROUND = {
    "uitars": "Thought: On we go.\nAction: {}",
    **dict.fromkeys(("qwen", "qwen-xml", "computer_13", "pyautogui"), "Action: On we go.\n{}"),
}

FAMILIES = {
    "claude": Family("claude", "claude-opus-5-5", "claude"),
    "claude-4.6": Family("claude", "claude-sonnet-4-6", "claude"),
    "claude-4.5": Family("claude", "claude-sonnet-4-5-20250929", "claude"),
    "claude-3.5": Family("claude", "claude-3-5-sonnet-20241022", "claude"),
    "bedrock": Family("claude", "bedrock:us.anthropic.claude-opus-5-5-v1:0", "claude"),
    "vertex": Family("claude", "vertex:claude-opus-4-5@20251101", "claude"),
    "openai": Family("openai", "gpt-5.5", "openai"),
    "openai-preview": Family("openai", "azure:computer-use-preview", "openai", options={"scale": 0.75}),
    "gemini": Family("gemini", "gemini-3.8-flash", "gemini", grid=True),
    "uitars-1.0": Family("uitars", "ByteDance-Seed/UI-TARS-7B-DPO", "uitars", grid=True),
    "uitars": Family("uitars", "ByteDance-Seed/UI-TARS-1.5-7B", "uitars"),
    "qwen-2.5": Family("qwen", "Qwen/Qwen2.5-VL-7B-Instruct", "qwen"),
    "qwen": Family("qwen", "qwen3-vl:8b", "qwen", grid=True),
    "qwen-3.5": Family("qwen", "Qwen/Qwen3.5-9B", "qwen-xml", grid=True),
    "prompt": Family("prompt", "gpt-4o", "pyautogui", options={"scale": 0.6}),
    "prompt-claude": Family("prompt", "claude-sonnet-4-5", "computer_13", options={"actions": "computer_13"}),
    "prompt-gemini": Family("prompt", "gemini-3.5-flash", "elements", grid=True, options={"actions": "elements"}),
}


@cache
def png(size, colour="white"):
    Image.new("RGB", size, colour).save(output := io.BytesIO(), "PNG")
    return output.getvalue()


class Blank:
    """In place of a desktop, where only the conversation matters. Its colour tells how many actions it has had."""

    def __init__(self, size=(1920, 1080)):
        self.size, self.actions = size, 0

    def screenshot(self, cursor=True):
        return png(self.size, (self.actions % 256, 0, 0))

    def pointer(self):
        return self.size[0] // 2, self.size[1] // 4


class Player:
    """Calls an agent as the episode loop does."""

    def __init__(self, family, desktop=None, instruction="Do the chore.", **settings):
        options = family.options | settings.pop("options", {})
        self.agent = build_agent(AgentSettings(agent=family.agent, model=family.model, options=options, **settings))
        self.desktop = desktop or Blank()
        self.agent.prepare(Briefing("test/chore", 0, self.desktop.size))
        self.agent.attach(self.desktop)
        self.agent.reset(instruction)

    def turn(self, *, error="", carry_out=None, **observation):
        """Its actions. Only the first `carry_out` are reported as done."""
        seen = {"instruction": "", "error": error, "reply": "", "screenshot": self.desktop.screenshot()} | observation
        actions = parse(self.agent.step({key: value for key, value in seen.items() if value is not None}))
        for _ in actions[:carry_out] if isinstance(self.desktop, Blank) else ():
            self.desktop.actions += 1
            self.agent.acted()
        return actions
