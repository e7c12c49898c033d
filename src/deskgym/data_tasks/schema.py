"""The fields that a data task may have beside OSWorld's."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from deskgym.core.checkpoints import in_order
from deskgym.core.disks import ImageExtension
from deskgym.core.errors import ActionError, nearest
from deskgym.core.grade import Alternative, Change, Check, NearMiss
from deskgym.core.task import check_clock
from deskgym.data_tasks.evals import Eval, FilePath, FilePaths, Strict, Texts, as_list
from deskgym.env.parsing import parse

_OSWORLDS = """
id instruction config proxy network related_apps snapshot source trajectory fixed_ip possibility_of_env_change hint
"""


def _turn(turn: Any) -> Any:
    try:
        parse(turn)
    except ActionError as error:
        raise ValueError(str(error)) from None
    return turn


def _moment(text: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(str(text))
        check_clock(moment)
    except ValueError:
        raise ValueError("give a date and time such as 2025-04-30 09:00, in the years from 2001 to 2099") from None
    return moment


Turns = list[Annotated[Any, AfterValidator(_turn)]]


class Variant(Strict):
    name: str
    files: dict[FilePath, str] = {}
    remove: FilePaths = []
    solution: Turns | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.files or self.remove) == (self.solution is not None):
            raise ValueError("give either files or remove, or else a solution")
        return self

    @property
    def changes(self) -> dict[str, Change]:
        return {**self.files, **dict.fromkeys(self.remove)}

    def alternative(self) -> Alternative:
        return Alternative(self.name, self.changes, solution=self.solution)


class Miss(Variant):
    breaks: Texts = []

    def near_miss(self, checks: list[str]) -> NearMiss:
        return NearMiss(self.name, self.breaks or checks, self.changes, solution=self.solution)


class Extension(Strict):
    packages: Texts = []
    script: str = ""

    @model_validator(mode="after")
    def _valid(self) -> Self:
        self.extension()
        return self

    def extension(self) -> ImageExtension:
        return ImageExtension(self.packages, self.script)


class Fields(Strict):
    """Beside an `evaluator`, other keys are tolerated, as they are in OSWorld."""

    model_config = ConfigDict(extra="ignore")

    domain: str | None = Field(default=None, min_length=1)
    version: int = Field(default=1, ge=1)
    max_steps: int | None = Field(default=None, ge=1)
    tags: Texts = []
    image: Extension | None = None
    initial_state: str | None = None
    clock: Annotated[datetime | None, BeforeValidator(_moment)] = None
    input_only: bool = False
    files: dict[FilePath, Annotated[str, BeforeValidator(lambda text: "" if text is None else text)]] = {}
    eval: Annotated[list[Eval], BeforeValidator(as_list)] = []
    solution: Turns | None = None
    near_misses: list[Miss] = []
    alternatives: list[Variant] = []

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            raise ValueError("it must hold keys with values, such as instruction and eval")
        if "eval" in raw and "evaluator" in raw:
            raise ValueError("give eval or evaluator, not both")
        if isinstance(raw.get("instruction"), str) and not raw["instruction"].strip():
            raise ValueError("instruction: it is empty")
        if "evaluator" not in raw:
            known = [*cls.model_fields, *_OSWORLDS.split(), "evaluator"]
            if unknown := [key for key in raw if key not in known and not key.startswith(("_", "$"))]:
                raise ValueError(f"{unknown[0][:60]}: unknown field.{nearest(unknown[0][:60], known)}")
            if not raw.get("eval"):
                raise ValueError("eval: Field required, or else OSWorld's evaluator")
        return {key: value for key, value in raw.items() if value is not None}

    @model_validator(mode="after")
    def _has_names_and_an_order(self) -> Self:
        in_order(self.checks())
        return self

    def checks(self) -> list[Check]:
        return [each.scored(each.check(name)) for each, name in zip(self.eval, self.check_names(), strict=True)]

    def check_names(self) -> list[str]:
        """An `eval` without a name is called by its type, and by its place if there are several."""
        several = len(self.eval) > 1
        return [it.name or (f"{it.type} {n}" if several else it.type) for n, it in enumerate(self.eval, start=1)]
