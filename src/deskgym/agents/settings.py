"""What the user chooses about an agent."""

from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from deskgym.core import registry
from deskgym.core.errors import UsageError
from deskgym.core.observation import ObservationType
from deskgym.core.validation import explain
from deskgym.env.extras import Allowed, Extras, Observed
from deskgym.models import Effort
from deskgym.models.messages import Sampling


class AgentSettings(BaseModel):
    """It holds no key."""

    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)

    agent: str
    observation: ObservationType = "screenshot"
    observe: tuple[Observed, ...] = ()
    allow: tuple[Allowed, ...] = ()
    input_only: bool = False
    model: str | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    effort: Effort | None = None
    max_tokens: int | None = Field(default=None, ge=1)
    logprobs: bool | None = None
    options: dict[str, JsonValue] = {}
    """Those of `--set`. In a manifest, a built-in agent's defaults are filled in."""
    sources: dict[str, str] = {}
    """Hashes of the prompts and skills that the agent reads."""

    @classmethod
    def given(cls, **values: object) -> Self:
        """From the user's values."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise UsageError(f"Bad settings: {explain(error)}.") from None

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.temperature, self.effort, self.max_tokens, logprobs=bool(self.logprobs))

    def for_task(self, input_only: bool) -> Self:
        """Add a task's own `input_only`, so that a prompt says what the environment will refuse."""
        extras = Extras(allow=self.allow, input_only=self.input_only).for_task(input_only)
        return self.model_copy(update={"input_only": extras.input_only})

    def about_the_model(self) -> dict[str, object]:
        """Those of the model's settings that were given."""
        return self.model_dump(include={"model", "temperature", "effort", "max_tokens", "logprobs"}, exclude_none=True)


def agent_name(agent: str | None, model: str | None) -> str:
    if not (agent or model):
        raise UsageError(f"Give --model, or --agent: {', '.join(registry.names('agent'))}, or module:Class.")
    return agent or "prompt"


def parse_options(pairs: Iterable[str] | None) -> dict[str, JsonValue]:
    """From `NAME=VALUE`. The values stay text until an agent reads them."""
    options: dict[str, JsonValue] = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not (equals and name.strip()):
            raise UsageError(f"--set takes NAME=VALUE, such as history=5, not {pair!r}.")
        options[name.strip().replace("-", "_")] = value.strip()
    return options
