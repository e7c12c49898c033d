"""What the planner's models answer, as JSON."""

from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from deskgym.agents import loose_json
from deskgym.core.actions import MAX_TEXT, Number
from deskgym.core.errors import ActionError
from deskgym.core.validation import explain

_MAX_STARTS = 50


class _Form(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True, str_max_length=MAX_TEXT)


class Subgoal(_Form):
    goal: str = Field(min_length=1, max_length=5000)
    expect: str = Field(min_length=1, max_length=1000)
    shows: str | None = None
    gone: str | None = None


class Plan(_Form):
    subgoals: list[Subgoal] = Field(max_length=100)
    findings: list[str] = Field(default=[], max_length=100)
    infeasible: str | Literal[False] | None = None
    answer: str | None = Field(default=None, max_length=10_000)


class Step(_Form):
    actions: list[str]
    status: Literal["more", "last", "stuck"]
    thought: str = ""
    findings: list[str] = Field(default=[], max_length=100)
    answer: str | None = Field(default=None, max_length=10_000)


class Verdict(_Form):
    met: bool
    why: str = ""


class Place(_Form):
    element: Number | None = None
    point: tuple[float, float] | None = None
    missing: str | None = None


Form = TypeVar("Form", bound=_Form)


def read(text: str, form: type[Form]) -> Form:
    """The first JSON object in a reply that has the form, whatever stands around it."""
    reason, start = "", -1
    for _ in range(_MAX_STARTS):
        if (start := text.find("{", start + 1)) < 0:
            break
        try:
            value, end = loose_json.read_at(text, start)
            start = end - 1
            return form.model_validate(value)
        except ValidationError as error:
            reason = reason or f"The JSON object is not as asked: {explain(error)}."
        except (ValueError, RecursionError) as error:
            reason = reason or f"The JSON is not valid: {error}."
    raise ActionError(reason or "It holds no JSON object.")
