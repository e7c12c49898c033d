"""deskgym's own agents. The episode loop tells them more than the public interface does."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Generic, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from deskgym.agents.base import BaseAgent
from deskgym.agents.settings import AgentSettings
from deskgym.agents.templating import Templates
from deskgym.core.desktop import PASSWORD, Desktop
from deskgym.core.errors import UsageError, nearest
from deskgym.core.grade import Ending
from deskgym.core.observation import ObservationType
from deskgym.core.validation import explain
from deskgym.models.endpoints import locate
from deskgym.models.model import Model

UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class EndEpisode(Exception):
    """The agent cannot go on, through its own fault. It has neither finished nor given up, and is graded."""

    def __init__(self, ending: Ending, reason: str, traceback: str = "") -> None:
        super().__init__(reason)
        self.ending, self.traceback = ending, traceback


@dataclass(frozen=True)
class Briefing:
    """Which episode is about to be played. No model is shown it."""

    task: str
    seed: int
    screen: tuple[int, int]
    password: str = PASSWORD


class Options(BaseModel):
    """An agent's fields are what `--set` takes."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)


class ModelOptions(Options):
    prompts: UserPath | None = None
    scale: float = Field(default=1, ge=0.05, le=1)
    repairs: int = Field(default=2, ge=0, le=20)


Chosen = TypeVar("Chosen", bound=Options)
ChosenForModel = TypeVar("ChosenForModel", bound=ModelOptions)


class OwnAgent(BaseAgent, Generic[Chosen]):
    """Building one checks its settings. Then come `prepare`, `attach`, `reset`, and the steps."""

    schema: type[Chosen]
    observations: ClassVar[tuple[ObservationType, ...]] = get_args(ObservationType)
    """Those that it works with. The first is its default."""

    def __init__(self, settings: AgentSettings) -> None:
        known = {field.alias or name for name, field in self.schema.model_fields.items()}
        for name in settings.options.keys() - known:
            raise UsageError(f"The agent {settings.agent!r} has no option {name!r}.{nearest(name, known)}")
        try:
            self.options = self.schema.model_validate(settings.options)
        except ValidationError as error:
            raise UsageError(f"Bad --set for the agent {settings.agent!r}: {explain(error)}.") from None
        if settings.observation not in self.observations:
            raise UsageError(f"The agent {settings.agent!r} needs the observation {' or '.join(self.observations)}.")
        self.settings = settings

    def completed(self) -> dict[str, object]:
        """Those of its settings that it filled in."""
        return {"options": self.options.model_dump(mode="json", by_alias=True), "sources": self.sources()}

    def sources(self) -> dict[str, str]:
        return {}

    def prepare(self, briefing: Briefing) -> None:
        """Called before the desktop starts."""
        self.briefing = briefing

    def attach(self, desktop: Desktop) -> None:
        self.desktop = desktop

    def acted(self) -> None:
        """Called whenever an action of its turn has been carried out and the desktop has settled."""


class ModelAgent(OwnAgent[ChosenForModel]):
    defaults: ClassVar[Mapping[str, object]] = {}
    """For the settings that the user leaves out, such as the model."""
    default_service: ClassVar[str | None] = None

    def __init__(self, settings: AgentSettings) -> None:
        settings = settings.model_copy(update={**self.defaults, **settings.about_the_model()})
        super().__init__(settings)
        if not (name := settings.model):
            raise UsageError(f"The agent {settings.agent!r} needs --model.")
        self.templates = Templates(self.options.prompts)
        self.model = Model(locate(name, self.default_service), settings.sampling)

    def completed(self) -> dict[str, object]:
        return super().completed() | self.settings.about_the_model()

    def sources(self) -> dict[str, str]:
        return {"prompts": self.templates.digest}
