"""What `--set` takes for the planner."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from deskgym.agents.frames import Coordinates
from deskgym.agents.own import ModelOptions, UserPath


def _off(value: object) -> object:
    return None if str(value).lower() in ("off", "false", "no", "none") else value


class PlannerOptions(ModelOptions):
    pixels: bool = True
    elements: bool = True
    ocr: bool = True
    scene: bool = True
    plan: bool = True
    replan: bool = True
    grounding: bool = True
    memory: bool = True
    skills: Annotated[UserPath | None, BeforeValidator(_off)] = None
    same_task: bool = False
    """Whether skills that were learnt on the task being played are shown. They give its solution away."""
    grounder: str | None = None
    grounder_coordinates: Coordinates = "auto"
    coordinates: Coordinates = "auto"
    history: int = Field(default=8, ge=0, le=1000)
    tree_tokens: int = Field(default=6000, ge=100)

    @model_validator(mode="after")
    def _sees_something(self) -> Self:
        if not (self.pixels or self.elements):
            raise ValueError("pixels and elements cannot both be off")
        return self
