"""`deskgym mcp`: one desktop as tools."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Annotated, Literal

from gymnasium.error import ResetNeeded
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, ContentBlock, TextContent, ToolAnnotations
from pydantic import Field

from deskgym.core.errors import DeskgymError, HarnessError, during
from deskgym.core.task import Scenario, Task
from deskgym.desktop.elements import table
from deskgym.env.environment import Environment
from deskgym.models.messages import Picture
from deskgym.serve import redaction
from deskgym.serve.telling import ModelView

BLANK = Task(
    id="desktop",
    domain="desktop",
    build=lambda _: Scenario(instruction="Use the desktop.", setup=[], checks=[], feasible=False),
    max_steps=2**31,
)
# A tuple's schema has `prefixItems`, which OpenAI and Gemini reject.
Point = Annotated[list[float], Field(min_length=2, max_length=2)]
_TARGET = Field(description="A point of the screenshot, [x, y], or the name of an element.")
Target = Annotated[Point | str, _TARGET]


def _result(parts: list[str | Picture], *, failed: bool = False) -> CallToolResult:
    content: list[ContentBlock] = [
        TextContent(type="text", text=part)
        if isinstance(part, str)
        else Image(data=part.data, format=part.kind).to_image_content()
        for part in parts
    ]
    return CallToolResult(content=content, is_error=failed)


class _Tools:
    """The desktop starts with the first call, so that a client's handshake does not wait for it."""

    def __init__(self, view: ModelView, seed: int, redacted: bool) -> None:
        self._redacted = redacted
        self._view, self._environment, self._seed, self._lock = view, view.environment, seed, threading.Lock()
        self._has_task, self._started = view.environment.task is not BLANK, False

    @contextmanager
    def _using(self) -> Iterator[Environment]:
        with self._lock:
            try:
                if not self._started:
                    self._environment.reset(seed=self._seed)
                    self._started = True
                with during("step"):
                    yield self._environment
            except HarnessError as error:
                if isinstance(error.__cause__, ResetNeeded):
                    raise ToolError("The episode is over. `restart` begins another.") from None
                cause = redaction.message(error) if self._redacted else error
                raise ToolError(f"The harness failed, and there is no score: {cause} Call `restart`.") from error
            except DeskgymError as error:
                raise ToolError(str(error)) from error

    def _turn(self, turn: object) -> CallToolResult:
        with self._using() as environment:
            observation, info = self._view.step(turn)
            parts = self._view.told(observation)
            if "ending" not in info or not self._has_task:
                return _result(parts, failed=bool(observation["error"]))
            grade = environment.grade()
            if self._redacted:
                grade = redaction.grade(grade, environment.scenario)
        lines = [f"The episode is over ({info['ending']}). Score: {'pending' if grade.pending else f'{grade.score:g}'}"]
        lines += [f"{'pass' if it.passed else 'FAIL'} {it.name}: {it.reason}" for it in grade.checks]
        result = _result(["\n".join(lines)])
        result.structured_content = grade.model_dump(mode="json")
        return result

    def look(self) -> CallToolResult:
        """The screen as it is now, and the task if there is one. Call this first."""
        with self._using() as environment:
            environment._outputs = []
            environment._last = environment._observe("")
            return _result(self._view.told(environment._last, task=self._has_task))

    def elements(self) -> CallToolResult:
        """A table of what is on the screen, with each element's role, name, text and box."""
        with self._using() as environment:
            tree = self._view.frame.elements(environment.desktop.elements())
            return _result([table(tree).encode(errors="replace").decode()])

    def click(
        self, target: Target, button: Literal["left", "middle", "right"] = "left", count: int = 1
    ) -> CallToolResult:
        """Click on a point or an element. A count of 2 is a double click."""
        return self._turn({"type": "click", "target": target, "button": button, "count": count})

    def type_text(self, text: str) -> CallToolResult:
        """Type any text. A line break is Enter."""
        return self._turn({"type": "type", "text": text})

    def press(self, keys: list[str]) -> CallToolResult:
        """Press a key, ["enter"], or a shortcut, ["ctrl", "s"]."""
        return self._turn({"type": "press", "keys": keys})

    def scroll(self, notches: int, target: Annotated[Point | str | None, _TARGET] = None) -> CallToolResult:
        """Turn the wheel. Positive is up."""
        return self._turn({"type": "scroll", "dy": notches, "target": target})

    def drag(self, start: Target, end: Target) -> CallToolResult:
        """Drag with the left button."""
        return self._turn({"type": "drag", "start": start, "target": end})

    def act(self, actions: str) -> CallToolResult:
        return self._turn(actions)

    def done(self, answer: str = "") -> CallToolResult:
        """End the episode once the task is done and its result saved, and get the score."""
        return self._turn({"type": "done", "answer": answer})

    def fail(self, reason: str = "") -> CallToolResult:
        """End the episode: the task cannot be done."""
        return self._turn({"type": "fail", "reason": reason})

    def restart(self, seed: Annotated[int, Field(ge=0)] | None = None) -> CallToolResult:
        """Throw the desktop away, with all that was done on it, and start a new one."""
        with self._lock:
            self._started, self._seed = False, self._seed if seed is None else seed
        return self.look()


def server(environment: Environment, seed: int, model: str | None = None, *, redacted: bool = False) -> MCPServer:
    """`model` names the client's model, for which screenshots are sized. Without it, they suit any model.

    If it is `redacted`, a client gets scores, and no names, reasons or expected values.
    """
    view = ModelView(environment, model, "pixels")
    tools, what = (
        _Tools(view, seed, redacted),
        "A Linux desktop" + " with a task to do" * (environment.task is not BLANK),
    )
    offered = MCPServer(
        "deskgym", instructions=f"{what}. Call `look` first.", version=version("deskgym"), log_level="WARNING"
    )
    for reading in (tools.look, tools.elements):
        offered.add_tool(reading, annotations=ToolAnnotations(read_only_hint=True))
    for acting in (tools.click, tools.type_text, tools.press, tools.scroll, tools.drag, tools.restart):
        offered.add_tool(acting)
    offered.add_tool(tools.act, description=view.manual())
    for ending in (tools.done, tools.fail) if environment.task is not BLANK else ():
        offered.add_tool(ending)
    return offered
