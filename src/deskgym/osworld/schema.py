"""The shape of an OSWorld task file. Unknown keys are tolerated, as they are there."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from deskgym.core.errors import UsageError
from deskgym.core.validation import explain
from deskgym.osworld.files import MAX_NAME_BYTES, is_name
from deskgym.osworld.parts import Object

MAX_METRICS = 100
"""Each is judged beside the files of all before it, so the cost grows with the square of their number."""


class Step(BaseModel):
    type: str
    parameters: Object


class Getter(BaseModel):
    model_config = ConfigDict(extra="allow")

    type: str

    @property
    def keys(self) -> Object:
        """All but `type`."""
        return dict(self.model_extra or {})


class Entry(BaseModel):
    """One metric with its inputs."""

    func: str
    result: Getter
    expected: Getter | None
    options: Object

    @property
    def getters(self) -> list[Getter]:
        return [self.result, self.expected] if self.expected else [self.result]


class Evaluator(BaseModel):
    """The file has either single values or parallel lists. Both become `entries`, of which infeasible has none."""

    entries: list[Entry]
    listed: bool = False
    conj: str = "and"
    postconfig: list[Step] = []

    @model_validator(mode="before")
    @classmethod
    def _pair_up(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        if not raw.get("func"):
            raise ValueError("func is missing")
        raw = raw | {"postconfig": raw.get("postconfig") or [], "conj": raw.get("conj") or "and"}
        if raw["func"] == "infeasible":
            return raw | {"entries": []}
        many = isinstance(raw["func"], list)
        count = len(raw["func"]) if many else 1
        if count > MAX_METRICS:
            raise ValueError(f"func lists more than {MAX_METRICS} metrics")
        columns = {}
        for key in ("func", "result", "expected", "options"):
            columns[key] = (raw.get(key) or [None] * count) if many else [raw.get(key)]
            if not isinstance(columns[key], list) or len(columns[key]) != count:
                raise ValueError(f"{key} must be a list as long as func")
        entries = [
            {"func": func, "result": result, "expected": expected or None, "options": options or {}}
            for func, result, expected, options in zip(*columns.values(), strict=True)
        ]
        return raw | {"entries": entries, "listed": many}


class TaskFile(BaseModel):
    id: str
    instruction: str
    config: list[Step] = []
    evaluator: Evaluator
    proxy: bool = False
    related_apps: Any = None
    network: bool | None = None
    """Not OSWorld's: says whether the task needs the internet, where deskgym would guess wrong."""

    @model_validator(mode="before")
    @classmethod
    def _first_phase(cls, raw: Any) -> Any:
        match raw:
            case {"phases": [{"instruction": first}, *_]} if "instruction" not in raw:
                return raw | {"instruction": first}
        return raw

    @field_validator("config", mode="before")
    @classmethod
    def _null_is_empty(cls, steps: Any) -> Any:
        return [] if steps is None else steps

    @model_validator(mode="after")
    def _id_is_a_name(self) -> Self:
        if not is_name(self.id):
            raise ValueError(f"id names a folder of assets, and cannot be a path or exceed {MAX_NAME_BYTES} bytes")
        return self

    def steps(self) -> Iterator[tuple[str, Step]]:
        """Every step, with its place in the file."""
        for field, steps in (("config", self.config), ("evaluator.postconfig", self.evaluator.postconfig)):
            yield from ((f"{field}.{number}", step) for number, step in enumerate(steps))

    def place(self, key: str, entry: int) -> str:
        """Where in the file an entry's `func`, `result`, `expected` or `options` stands."""
        return f"evaluator.{key}.{entry}" if self.evaluator.listed else f"evaluator.{key}"

    def getters(self) -> Iterator[tuple[str, Getter]]:
        """Every getter in the order in which they run, with its place in the file."""
        for number, entry in enumerate(self.evaluator.entries):
            for key, getter in zip(("result", "expected"), entry.getters, strict=False):
                yield self.place(key, number), getter


def parse(raw: Any, source: str) -> TaskFile:
    """Checks the shape, but not the names of steps, getters and metrics."""
    try:
        return TaskFile.model_validate(raw)
    except ValidationError as error:
        raise UsageError(f"{source} is not a valid task: {explain(error).replace('entries.', '')}.") from None
