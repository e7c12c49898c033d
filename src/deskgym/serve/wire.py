"""What the HTTP server takes and gives."""

import base64
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from deskgym.core import observation
from deskgym.core.observation import ObservationType
from deskgym.env.environment import MAX_FORKS
from deskgym.env.extras import Allowed, Observed
from deskgym.env.rewards import Reward

Seed = Annotated[int, Field(ge=0, le=2**62)]
Count = Annotated[int, Field(ge=1, le=MAX_FORKS)]
Name = Annotated[str, Field(max_length=300)]
Tolerance = Annotated[int, Field(ge=0, le=2**31, description="Pixels in which a replay's screen may differ.")]
Png = Annotated[str, Field(description="PNG, in base64.")]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Options(_Request):
    """As for `deskgym.make`."""

    observation: ObservationType = "screenshot"
    screen: tuple[Annotated[int, Field(ge=640, le=7680)], Annotated[int, Field(ge=480, le=4320)]] = (1920, 1080)
    max_steps: int | None = Field(default=None, ge=1, le=100_000)
    strict_settle: bool = False
    disturb: list[Name] = Field(default=[], max_length=100)
    reward: Reward = "sparse"
    observe: list[Observed] = Field(default=[], max_length=10)
    allow: list[Allowed] = Field(default=[], max_length=10)
    input_only: bool = False


class _OfTask(_Request):
    task: Name = Field(description="The id of one of the server's tasks.")
    options: Options = Options()


class Open(_OfTask):
    count: Count = Field(default=1, description="A group gets all of its places, or none.")


class Prepare(_OfTask):
    seeds: list[Seed] = Field(max_length=MAX_FORKS, description="A desktop is set up for each entry.")


class Reset(_Request):
    seed: Seed | None = None


class Step(_Request):
    action: str | dict[str, Any] | list[Any] = Field(examples=["click('File')", "DONE"])


class Restore(_Request):
    environment: Name = Field(description="The one that the snapshot was taken of.")
    snapshot: Name
    tolerance: Tolerance = 0


class Fork(_Request):
    count: Count = 1
    tolerance: Tolerance = 0


class Problem(BaseModel):
    error: str = Field(description="Such as `UsageError`, `Unavailable`, `HarnessError`, `DesktopLost` or `Diverged`.")
    message: str
    phase: str = ""


class Server(BaseModel):
    version: str
    image: str
    packages: dict[str, str]
    capabilities: list[str]
    desktops: int
    taken: int
    warm: int = Field(description="Desktops that wait in the pool now.")
    lease_seconds: float


class ListedTask(BaseModel):
    id: str
    domain: str
    version: int
    max_steps: int
    tags: list[str]


class Leases(BaseModel):
    environments: list[str] = Field(description="Their ids, which are secrets.")
    lease_seconds: float


class Observation(BaseModel):
    instruction: str
    error: str
    reply: str
    screenshot: Png = ""
    accessibility_tree: str = ""
    elements: list[observation.Element] = []
    terminal: str = ""
    frames: list[tuple[float, Png]] = []
    system_events: list[observation.SystemEvent] = []
    output: str = ""


class Begun(BaseModel):
    observation: Observation
    info: dict[str, Any]


class Stepped(Begun):
    reward: float
    terminated: bool
    truncated: bool


class Forked(Leases):
    observation: Observation


class Taken(BaseModel):
    id: str
    task: str
    seed: int
    steps: int
    method: str


def encoded(seen: observation.Observation) -> dict[str, Any]:
    """With the keys that it has, and no others."""
    found: dict[str, Any] = dict(seen)
    if "screenshot" in seen:
        found["screenshot"] = base64.b64encode(seen["screenshot"]).decode()
    if "elements" in seen:
        fields = observation.Element.__slots__
        found["elements"] = [
            {name: getattr(it, name) for name in fields} | {"states": sorted(it.states)} for it in seen["elements"]
        ]
    if "frames" in seen:
        found["frames"] = [(it.seconds, base64.b64encode(it.screenshot).decode()) for it in seen["frames"]]
    return found
