"""A module for each wire format. Each goes through its vendor's SDK, with the SDK's own retries off."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Protocol

from deskgym.core.errors import UsageError
from deskgym.models.endpoints import Endpoint
from deskgym.models.messages import Fields, Json, Message, Reply, Sampling

TIMEOUT_SECONDS = 1800
"""How long to wait for an answer that comes whole, after all of the model's thinking."""
STREAM_TIMEOUT_SECONDS = 600
"""How long to wait for the next piece of a streamed answer."""
_EXTRAS = {
    "anthropic": ("claude", ["anthropic"]),
    "bedrock": ("bedrock", ["anthropic", "botocore"]),
    "vertex": ("vertex", ["anthropic", "google", "google.auth"]),
    "gemini": ("gemini", ["google", "google.genai"]),
}


class Service(Protocol):
    """Requests and responses are JSON, as on the wire."""

    def chat_request(self, messages: Sequence[Message], sampling: Sampling) -> Json:
        """The request for a chat without tools."""

    def optional(self, sampling: Sampling) -> Sequence[Fields]:
        """The groups of fields that a chat can do without, in the order in which to give them up."""

    def send(self, request: Json) -> Json:
        """One try. Raises `Failed`."""

    def read(self, response: Json) -> Reply:
        """Raises `Failed` for a failure that came with a status of 200."""


def is_stream(content_type: str) -> bool:
    """Whether an answer is streamed. Some servers and gateways answer a request for a stream with one JSON body."""
    return "json" not in content_type


def connect(endpoint: Endpoint) -> Service:
    extra, modules = _EXTRAS.get(endpoint.service, ("", []))
    if not all(map(find_spec, modules)):
        raise UsageError(f"The model {endpoint.name!r} needs an extra: pip install 'deskgym[{extra}]'")
    if endpoint.wire == "anthropic":
        from deskgym.models.services.anthropic import Anthropic

        return Anthropic(endpoint)
    if endpoint.wire == "gemini":
        from deskgym.models.services.gemini import Gemini

        return Gemini(endpoint)
    from deskgym.models.services.openai import OpenAI

    return OpenAI(endpoint)
