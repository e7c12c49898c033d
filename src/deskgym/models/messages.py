"""What is sent to a model and what comes back, whichever service it is on."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from deskgym.models import Effort
from deskgym.models.usage import Usage

Json = dict[str, Any]
Fields = tuple[str, ...]
"""Names of a request's fields. `reasoning.summary` names a field within a field."""
Outcome = Literal["complete", "cut-short", "overflowed", "malformed", "refused"]


@dataclass(frozen=True)
class Picture:
    """PNG or JPEG bytes. In a request it stands for their base64, or with `as_url` for a data URL."""

    data: bytes = field(repr=False)
    as_url: bool = False

    @property
    def kind(self) -> str:
        return "png" if self.data.startswith(b"\x89PNG") else "jpeg"

    @property
    def media_type(self) -> str:
        return f"image/{self.kind}"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def prefix(self) -> str:
        return f"data:{self.media_type};base64," * self.as_url

    def encoded(self) -> str:
        return self.prefix + base64.b64encode(self.data).decode()


def with_pictures(request: Any, replace: Callable[[Picture], object]) -> Any:
    """A copy in which each picture is replaced."""
    if isinstance(request, dict):
        return {key: with_pictures(value, replace) for key, value in request.items()}
    if isinstance(request, list):
        return [with_pictures(item, replace) for item in request]
    if isinstance(request, str):
        return request.encode(errors="replace").decode()  # A desktop's text may hold lone surrogates.
    return replace(request) if isinstance(request, Picture) else request


@dataclass(frozen=True)
class Message:
    """One message of a plain chat."""

    role: Literal["system", "user", "assistant"]
    parts: Sequence[str | Picture]

    @property
    def text(self) -> str:
        return "\n".join(part for part in self.parts if isinstance(part, str))


@dataclass(frozen=True)
class Sampling:
    """What is None is left to the service."""

    temperature: float | None = None
    effort: Effort | None = None
    max_tokens: int | None = None
    top_p: float | None = None
    logprobs: bool = False
    """Ask for log-probabilities, and a server of the user's own for token ids too."""


@dataclass(frozen=True)
class Reply:
    """A response, read."""

    text: str
    reasoning: str
    stop_reason: str
    """In the service's own words."""
    outcome: Outcome
    usage: Usage
    items: Sequence[Json] = ()
    """The model's blocks, items, parts or tool calls, as they came."""
    crowded: bool = False
    """It was cut short before its limit of tokens, after a prompt that took most of the context."""


def without(request: Json, fields: Fields) -> Json:
    """Return a copy that lacks these fields."""
    kept = {name: value for name, value in request.items() if name not in fields}
    for outer, _, inner in (name.partition(".") for name in fields):
        if inner and outer in kept:
            kept[outer] = without(kept[outer], (inner,))
    return kept


def present(**values: object) -> Json:
    """Those that are not None."""
    return {name: value for name, value in values.items() if value is not None}
