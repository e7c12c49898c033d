"""The stored form of a run. Fields may be added with defaults; any other change needs a new `FORMAT`."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, Field

from deskgym.agents.settings import AgentSettings
from deskgym.core.desktop import DesktopSpec
from deskgym.core.grade import Ending, Evidence, Grade, Rating
from deskgym.core.history import History, Question
from deskgym.core.observation import Protocol, SystemEvent
from deskgym.core.task import Benchmark
from deskgym.core.validation import Record
from deskgym.models.usage import Usage

FORMAT = 1
Status = Literal["scored", "error", "skipped", "pending"]
Cause = Literal["planning", "perception", "execution", "application", "disturbance", "gave-up", "out-of-steps"]
Key = tuple[str, int]
"""An episode's task and seed."""
PERSON = "person"
MAX_NOTE = 10_000


class Settings(AgentSettings):
    """All that shapes a score besides the task and the image."""

    provider: str = "sandbox"
    desktop: DesktopSpec
    max_steps: int | None = None
    """In place of each task's own limit."""
    max_seconds: float | None = Field(default=None, gt=0)
    strict_settle: bool = False
    protocol: Protocol = "deskgym"
    disturb: tuple[str, ...] = ()
    user: str = "rule"
    judge: str | None = None


class PlannedTask(Record):
    """A selected task and the seeds to play."""

    domain: str
    version: int
    digest: str
    max_steps: int
    seeds: tuple[int, ...]
    benchmark: Benchmark | None = None
    source: str = ""
    """The file that it was selected by, unless it is of a suite."""
    image: str = ""
    """The id of the image, if the task extends it."""
    tags: tuple[str, ...] = ()
    input_only: bool = False
    """Whether the task allows only mouse and keyboard, unless the settings allow `code`."""


class Manifest(Record):
    """`manifest.json`"""

    format: int = FORMAT
    deskgym: str
    created: datetime
    image: str
    settings: Settings
    tasks: dict[str, PlannedTask]

    @property
    def episodes(self) -> list[Key]:
        """All that are selected, whether or not they have been played."""
        return [(task, seed) for task, plan in self.tasks.items() for seed in plan.seeds]


class Step(Record):
    """`step-NNNN.json`: a turn and the observation after it. Step 0 is the reset."""

    number: int
    turn: Any = None
    """What the agent returned."""
    actions: list[dict[str, Any]] = []
    """The actions that were begun, with points in place of elements."""
    error: str = ""
    settled: bool = True
    timings: dict[str, float] = {}
    """Seconds, by part."""
    files: dict[str, str] = {}
    """The observation's other files, by its keys."""
    terminal: str | None = None
    output: str = ""
    frames: dict[str, float] = {}
    """The files of the frames since the step before, with their times."""
    system_events: list[SystemEvent] = []
    calls: list[str] = []
    """The files of the turn's model calls."""
    usage: Usage | None = None
    notes: dict[str, list[Any]] = {}
    """What a built-in agent noted, by subject."""
    checkpoints: dict[str, list[str]] = {}
    """Those that it `reached` and `lost`."""
    events: list[dict[str, str]] = []
    """Those that fired after it, and before its observation."""
    question: Question | None = None
    mistakes: list[str] = []
    warm: bool = False
    """Whether a reset took its desktop from the pool."""
    taken_over: bool = False
    """Whether a person used mouse or keyboard since the step before."""


class EvidenceItem(Record):
    """Either the file that holds it, or why it is missing."""

    file: str | None = None
    missing: str | None = None


class StoredEvidence(Record):
    """`evidence.json`"""

    ending: Ending
    answer: str
    items: dict[str, EvidenceItem]
    history: History = Field(default_factory=History)


class Verdicts(Record):
    """`verdicts.json`: a person's scores, by question, and the ratings of preferences."""

    scores: dict[str, float] = {}
    ratings: dict[str, Rating] = {}

    @classmethod
    def of(cls, evidence: Evidence) -> Self:
        return cls(scores=dict(evidence.verdicts), ratings=dict(evidence.ratings))


class Failure(Record):
    """`failure.json`: why an attempt gave no grade."""

    attempt: int
    phase: str
    cause: str
    traceback: str = ""
    usage: Usage | None = None


class Fingerprints(Record):
    """Hashes of what a seed made of a task: all that the agent met, and all that the grade was computed with."""

    content: str
    grading: str


class Result(Record):
    """`result.json`, an episode's last file: the episode is complete when it exists."""

    task: str
    domain: str
    seed: int
    status: Status
    score: float | None = Field(default=None, ge=0, le=1)
    steps: int = 0
    """Turns."""
    actions: int = 0
    seconds: float = 0
    instruction: str = ""
    ending: Ending | None = None
    grade: Grade | None = None
    phase: str | None = None
    reason: str | None = None
    """Why it is an error, or was skipped, or was ended for the agent."""
    traceback: str = ""
    """Where the agent crashed, or where it was when its time ran out."""
    warnings: tuple[str, ...] = ()
    """What went wrong in the set-up without stopping it."""
    usage: Usage | None = None
    """Of this attempt's model calls."""
    attempt: int = 0
    """The attempt that this describes, counted from 1."""
    failures: tuple[Failure, ...] = ()
    """Every attempt that gave no grade, without its traceback."""
    version: int | None = None
    """Of the task that graded it."""
    fingerprints: Fingerprints | None = None
    """None if they are unknown, or if the task gave something else each time that it was built."""
    max_steps: int | None = None
    reference_steps: int | None = None
    """Of the scripted solution. A published benchmark's tasks have none."""
    time: dict[str, float] = {}
    """`seconds`, split into `model`, `desktop` and `harness`."""
    mistakes: dict[str, int] = {}
    """By type, without the false claim of completion, which depends on the grade."""
    history: History = Field(default_factory=History)
    taken_over: bool = False
    """Whether a person used mouse or keyboard beside the agent."""

    @property
    def final(self) -> bool:
        """Whether a resumed run leaves it alone."""
        return self.status in ("scored", "pending")

    @property
    def waiting(self) -> bool:
        """Whether a check or a preference waits for a person."""
        return bool(self.grade and (self.status == "pending" or any(not it.rating for it in self.grade.preferences)))

    @property
    def settled(self) -> bool:
        """Whether only `regrade` changes it. The viewer answers what is waiting even while the run goes on."""
        return self.final and not self.waiting


def graded(grade: Grade) -> dict[str, object]:
    """The fields of a result that its grade decides."""
    return {
        "status": "pending" if grade.pending else "scored",
        "score": None if grade.pending else grade.score,
        "grade": grade,
    }


class Index(Record):
    """`index.json`: copies of settled results, which spare a report from opening every episode. It may lag."""

    results: list[Result] = []

    @classmethod
    def of(cls, results: Iterable[Result]) -> bytes:
        """Without defaults, it is read in half the time."""
        return cls(results=[each for each in results if each.settled]).model_dump_json(exclude_defaults=True).encode()


class Review(Record):
    """A file in `reviews/`: what a person or a model says of an attempt. The result stays as it is."""

    task: str
    seed: int
    attempt: int
    created: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    by: str = PERSON
    """Or a model's name."""
    note: str = Field(default="", max_length=MAX_NOTE)
    score: Annotated[float, Field(ge=0, le=1)] | Literal["original"] | None = None
    """In place of the grader's. `original` withdraws an earlier one."""
    cause: Cause | None = None
