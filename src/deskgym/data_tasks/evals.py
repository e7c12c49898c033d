"""The short `eval` of a data task: its four types, and the check that each stands for."""

import hashlib
import json
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from deskgym.core.actions import Selector
from deskgym.core.checkpoints import Checkpoint
from deskgym.core.desktop import Desktop
from deskgym.core.grade import Check, Evidence, Probe, Verdict
from deskgym.desktop.elements import matching
from deskgym.grading import probes, readers
from deskgym.grading.verdicts import all_of, equal, holds


def as_list(value: object) -> object:
    """One item may stand for a list of it."""
    return value if isinstance(value, list) else [] if value is None else [value]


Texts = Annotated[list[str], BeforeValidator(as_list)]


class Strict(BaseModel):
    """A mistyped key would be a requirement that is never checked."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


def _tidy(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")


def _telling(part: str) -> str:
    if not _tidy(part):
        raise ValueError("every text holds an empty one")
    return part


def _path(path: str) -> str:
    if not path or "\0" in path:
        raise ValueError("a path is not empty, and has no null character")
    return path


FilePath = Annotated[str, AfterValidator(_path)]
FilePaths = Annotated[list[FilePath], BeforeValidator(as_list)]
_Parts = Annotated[list[Annotated[str, AfterValidator(_telling)]], BeforeValidator(as_list)]


class _Eval(Strict):
    name: str | None = None
    weight: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    after: Texts = []
    gate: bool = False

    def scored(self, check: Check) -> Check:
        """A checkpoint, if it has a weight, an order or a gate."""
        if not (self.weight or self.after or self.gate):
            return check
        return Checkpoint.of(check, weight=self.weight or 1, after=self.after, gate=self.gate)

    def _key(self, kind: str, *fields: str) -> str:
        """Evidence stays usable when only the expected values change."""
        return f"{kind}:{hashlib.sha256(self.model_dump_json(include=set(fields)).encode()).hexdigest()[:12]}"


class _OfText(_Eval):
    expected: str | None = None
    contains: _Parts = []
    lacks: _Parts = []
    matches: re.Pattern[str] | None = None

    @property
    def tests_text(self) -> bool:
        return bool(self.expected is not None or self.contains or self.lacks or self.matches)

    def _verdicts(self, what: str, text: str) -> list[Verdict]:
        text = _tidy(text)
        verdicts = [] if self.expected is None else [equal(what, text, _tidy(self.expected))]
        verdicts += [holds(_tidy(part) in text, f"{what} holds {part!r}", text) for part in self.contains]
        verdicts += [holds(_tidy(part) not in text, f"{what} lacks {part!r}") for part in self.lacks]
        if self.matches:
            verdicts.append(holds(self.matches.search(text), f"{what} matches {self.matches.pattern!r}", text))
        return verdicts


class FileContent(_OfText):
    type: Literal["file_content"]
    path: FilePath

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if not self.tests_text:
            raise ValueError("give expected, contains, lacks or matches")
        return self

    def check(self, name: str) -> Check:
        file = probes.file(self.path)
        return Check(name, [file], lambda evidence: all_of(*self._verdicts(self.path, readers.text(evidence[file]))))


class ProgramOutput(_OfText):
    type: Literal["program_output"]
    command: Annotated[str, Field(min_length=1)] | Annotated[list[str], Field(min_length=1)]
    status: int = 0
    timeout: float = Field(default=30, gt=0, le=600)

    def _collect(self, desktop: Desktop) -> bytes:
        argv = ["bash", "-c", self.command] if isinstance(self.command, str) else self.command
        result = desktop.run(argv, timeout=self.timeout)
        return b"%d\n%s" % (result.returncode, result.stdout)

    def check(self, name: str) -> Check:
        probe = Probe(self._key("output", "command"), self._collect, intrusive=True)

        def judge(evidence: Evidence) -> Verdict:
            status, _, output = evidence[probe].partition(b"\n")
            tests = self._verdicts("The output", readers.text(output)) if self.tests_text else []
            return all_of(equal("The exit status", int(status), self.status), *tests)

        return Check(name, [probe], judge)


class UiState(_OfText):
    type: Literal["ui_state"]
    window: str | None = Field(default=None, min_length=1)
    element: str | None = Field(default=None, min_length=1, max_length=1000)
    role: str | None = Field(default=None, min_length=1, max_length=100)
    states: Texts = []
    absent: bool = False

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.element or self.role) and (not self.window or self.states):
            raise ValueError("give element or role" if self.window else "give window, element or role")
        return self

    def _collect(self, desktop: Desktop) -> bytes:
        """The text and states of each thing that is named."""
        titles = [window.title for window in desktop.windows() if (self.window or "").lower() in window.title.lower()]
        found: list[tuple[str, list[str]]] = [(title, []) for title in titles]
        if (self.element or self.role) and (titles or not self.window):
            elements = matching(Selector(name=self.element, role=self.role), desktop.elements())
            found = [(element.text or element.name, sorted(element.states)) for element in elements]
        return json.dumps(found, indent=1).encode()

    def check(self, name: str) -> Check:
        probe = Probe(self._key("ui", "window", "element", "role"), self._collect)
        what = (
            f"the element {self.element or self.role!r}" if self.element or self.role else f"a window {self.window!r}"
        )

        def judge(evidence: Evidence) -> Verdict:
            verdicts = [
                all_of(
                    holds(True, f"The screen shows {what}"),
                    *(holds(state in states, f"It is {state}", states) for state in self.states),
                    *self._verdicts("Its text", text),
                )
                for text, states in json.loads(evidence[probe])
            ]
            best = max(verdicts, key=lambda it: it.score, default=holds(False, f"The screen shows {what}"))
            return holds(best.score < 1, f"The screen does not show {what} so") if self.absent else best

        return Check(name, [probe], judge)


class Human(_Eval):
    type: Literal["human"]
    question: str = "Was the task done as asked?"
    files: FilePaths = []

    def check(self, name: str) -> Check:
        files = [probes.file(path) for path in self.files]

        def judge(evidence: Evidence) -> Verdict:
            for file in files:
                evidence[file]  # If one is missing, nobody needs to look.
            return Verdict(0, self.question, pending=True)

        return Check(name, [Probe("screen.png", lambda desktop: desktop.screenshot()), *files], judge)


Eval = Annotated[FileContent | UiState | ProgramOutput | Human, Field(discriminator="type")]
