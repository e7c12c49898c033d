"""The shape of an OSWorld task file. Unknown keys are tolerated, as they are there."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Object = dict[str, Any]


class Step(BaseModel):
    type: str
    parameters: Object


class Getter(BaseModel):
    model_config = ConfigDict(extra="allow")

    type: str


class Entry(BaseModel):
    """One metric with its inputs."""

    func: str
    result: Getter
    expected: Getter | None
    options: Object


class Evaluator(BaseModel):
    """The file has either single values or parallel lists. Both become `entries`."""

    entries: list[Entry]
    conj: str = "and"
    postconfig: list[Step] = []

    @model_validator(mode="before")
    @classmethod
    def _pair_up(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        if not raw.get("func"):
            raise ValueError("func is missing")
        if raw["func"] == "infeasible":
            return raw | {"entries": []}
        many = isinstance(raw["func"], list)
        count = len(raw["func"]) if many else 1
        columns = {}
        for key in ("func", "result", "expected", "options"):
            columns[key] = (raw.get(key) or [None] * count) if many else [raw.get(key)]
            if not isinstance(columns[key], list) or len(columns[key]) != count:
                raise ValueError(f"{key} must be a list as long as func")
        entries = [
            {"func": func, "result": result, "expected": expected or None, "options": options or {}}
            for func, result, expected, options in zip(*columns.values(), strict=True)
        ]
        return raw | {"entries": entries}


class TaskFile(BaseModel):
    id: str = Field(max_length=200)
    instruction: str
    config: list[Step] = []
    evaluator: Evaluator

    @model_validator(mode="after")
    def _id_is_a_name(self) -> Self:
        if self.id in ("", ".", "..") or set(self.id) & set("/\\\0"):
            raise ValueError("id names a folder of assets, and cannot be a path")
        return self
