"""A library of ways that have worked, kept in a file that `deskgym skills` grows."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from deskgym.agents.planner.recall import relevance
from deskgym.core.errors import UsageError
from deskgym.core.validation import explain

FORMAT = 1
MAX_STEPS = 100
_MAX_BYTES = 100_000_000
_SHOWN = 3


class Skill(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    goal: str = Field(min_length=1)
    steps: tuple[str, ...] = Field(min_length=1, max_length=MAX_STEPS)
    task: str = ""
    """The task that it was learnt on."""


class _Versioned(BaseModel):
    format: int


class Library(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    format: int = FORMAT
    skills: tuple[Skill, ...] = ()

    @classmethod
    def read(cls, path: Path) -> "Library":
        try:
            if path.stat().st_size > _MAX_BYTES:
                raise UsageError(f"The skills in {path} are more than {_MAX_BYTES} bytes.")
            text = path.read_text("utf-8-sig")
            if (version := _Versioned.model_validate_json(text).format) != FORMAT:
                raise UsageError(f"{path} has format {version}, and this deskgym reads {FORMAT}: upgrade it.")
            return cls.model_validate_json(text)
        except (OSError, UnicodeError) as error:
            raise UsageError(f"The skills in {path} cannot be read as UTF-8: {error}") from None
        except ValidationError as error:
            raise UsageError(f"{path} is not a library of skills: {explain(error)}.") from None

    def grown(self, skills: Iterable[Skill]) -> "Library":
        """Of two ways to one goal of one task, the shorter stays."""
        kept: dict[tuple[str, str], Skill] = {}
        for skill in (*self.skills, *skills):
            key = skill.task, skill.goal.casefold()
            kept[key] = min(kept.get(key, skill), skill, key=lambda each: len(each.steps))
        return Library(skills=tuple(kept.values()))

    def without(self, task: str) -> "Library":
        return Library(skills=tuple(skill for skill in self.skills if skill.task != task))

    def nearest(self, goal: str) -> list[Skill]:
        scores = relevance([skill.goal for skill in self.skills], goal)
        ranked = sorted(zip(scores, self.skills, strict=True), key=lambda pair: -pair[0] / len(pair[1].goal) ** 0.25)
        return [skill for score, skill in ranked[:_SHOWN] if score]
