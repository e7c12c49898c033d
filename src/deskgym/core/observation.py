"""What an agent sees."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, NotRequired, TypedDict

ObservationType = Literal["screenshot", "a11y_tree", "screenshot_a11y_tree", "som"]
Protocol = Literal["deskgym", "osworld"]
"""How an episode is paced, and whether the agent is told of its errors."""
TOP_BAR_ROWS = 32
"""The bar at the top of the screen, which has the clock."""


class Box(NamedTuple):
    """A rectangle in screen pixels."""

    x: int
    y: int
    width: int
    height: int

    @property
    def centre(self) -> tuple[int, int]:
        return self.x + self.width // 2, self.y + self.height // 2

    def holds(self, x: int, y: int) -> bool:
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height


@dataclass(frozen=True, slots=True)
class Element:
    """A showing node of the accessibility tree. A tree is a sequence of these in document order."""

    id: int
    """Its place in that sequence, and its number in a Set-of-Mark screenshot."""
    parent: int | None
    role: str
    """AT-SPI's name for it, with hyphens: `push-button`, `table-cell`."""
    name: str
    text: str
    value: float | None
    states: frozenset[str]
    box: Box | None
    """The part that lies inside its window and the screen."""
    covered: bool = False
    """Whether another window lies over the centre of `box`."""


@dataclass(frozen=True, slots=True)
class Window:
    """A top-level window."""

    id: int
    title: str
    wm_class: str
    """`instance.Class`, as `wmctrl -lx` prints it."""
    box: Box
    active: bool
    modal: bool = False
    """Whether it is a dialog that keeps input from the window behind it."""


class Frame(NamedTuple):
    """The screen as PNG, so many seconds after the last observation."""

    seconds: float
    screenshot: bytes


class SystemEvent(NamedTuple):
    """Such as `file`, `created` and its path."""

    kind: Literal["file", "window", "request"]
    action: str
    subject: str


class Observation(TypedDict):
    """The optional keys are present as the observation type asks."""

    instruction: str
    error: str
    """Why the last action was not done, or empty."""
    reply: str
    """The user's answer to the last turn's question, or empty."""
    screenshot: NotRequired[bytes]
    """PNG, with the pointer. Under `som` it has numbered marks."""
    accessibility_tree: NotRequired[str]
    """A tab-separated table of the elements that an agent can read or act on."""
    elements: NotRequired[tuple[Element, ...]]
    """The whole tree."""
    terminal: NotRequired[str]
    """The focused terminal's text, or empty. It comes with the tree."""
    frames: NotRequired[tuple[Frame, ...]]
    """How the screen changed since the last observation."""
    system_events: NotRequired[tuple[SystemEvent, ...]]
    output: NotRequired[str]
    """What the last turn's shell, D-Bus and UNO actions printed."""
