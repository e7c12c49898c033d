"""Anthropic's Messages, from Anthropic, Bedrock or Vertex AI."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any

import anthropic
import httpx2

from deskgym.core.errors import UsageError
from deskgym.models import claude
from deskgym.models.endpoints import Endpoint
from deskgym.models.failures import Failed
from deskgym.models.messages import Fields, Json, Message, Outcome, Reply, Sampling, without
from deskgym.models.services import STREAM_TIMEOUT_SECONDS, is_stream
from deskgym.models.usage import Usage

_OPTIONS: Json = {"timeout": STREAM_TIMEOUT_SECONDS, "max_retries": 0}
_SAMPLING = ("temperature", "top_p")
_OUTCOMES: dict[str, Outcome] = {
    "model_context_window_exceeded": "overflowed",
    "max_tokens": "cut-short",
    "schema_enforcement_failed": "malformed",
    "refusal": "refused",
}


def _bedrock(endpoint: Endpoint) -> anthropic.AnthropicBedrock:
    import botocore.exceptions
    import botocore.session

    key = endpoint.key(required=False)
    try:
        if not key and botocore.session.get_session().get_credentials() is None:
            raise UsageError(
                f"Bedrock needs AWS credentials: set AWS_PROFILE, AWS_ACCESS_KEY_ID or {endpoint.variable}."
            )
        return anthropic.AnthropicBedrock(api_key=key, **_OPTIONS)
    except (ValueError, botocore.exceptions.BotoCoreError) as error:
        raise UsageError(f"Bedrock is not set up: {error}") from None


def _vertex(endpoint: Endpoint) -> anthropic.AnthropicVertex:
    import google.auth

    project, credentials = os.environ.get("ANTHROPIC_VERTEX_PROJECT_ID"), None
    if not (token := endpoint.key(required=False)):
        try:
            credentials, found = google.auth.default(scopes=["https://www.googleapis.com/auth/cloud-platform"])
        except google.auth.exceptions.GoogleAuthError as error:
            raise UsageError(f"Vertex AI needs Google's default credentials, or {endpoint.variable}: {error}") from None
        project = project or found
    if not project:
        raise UsageError("Vertex AI needs a project: set ANTHROPIC_VERTEX_PROJECT_ID.")
    region = os.environ.get("CLOUD_ML_REGION") or "global"
    return anthropic.AnthropicVertex(
        region=region, project_id=project, access_token=token, credentials=credentials, **_OPTIONS
    )


def _login_errors(service: str) -> tuple[type[Exception], ...]:
    if service == "vertex":
        from google.auth.exceptions import GoogleAuthError

        return (GoogleAuthError,)
    if service == "bedrock":
        from botocore.exceptions import BotoCoreError, ClientError

        return BotoCoreError, ClientError
    return ()


def _stream_errors(service: str) -> tuple[type[Exception], ...]:
    """Return what the SDK raises for a stream that is cut, damaged or out of order."""
    errors = anthropic.APIConnectionError, httpx2.RequestError, ValueError, LookupError, RuntimeError
    if service == "bedrock":
        from botocore.eventstream import ParserError

        return *errors, ParserError
    return errors


def _version_and_sampling(service: str, request: Json) -> Json:
    """Return the SDK's arguments for a request that needs the API's older version.

    The SDK's own version has no sampling parameters, and Bedrock rejects it for some models.
    """
    sampling = {name: request[name] for name in _SAMPLING if name in request}
    if service == "bedrock":
        return {"extra_body": sampling | {"anthropic_version": "bedrock-2023-05-31"}}
    if sampling and service == "vertex":
        return {"extra_body": sampling | {"anthropic_version": "vertex-2023-10-16"}}
    return {"extra_body": sampling, "extra_headers": {"anthropic-version": "2023-06-01"}} if sampling else {}


def _message(stream: Any) -> Json:
    """Return the message that the service would have sent whole."""
    if not is_stream(stream.response.headers.get("content-type", "")):
        whole: Json = json.loads(stream.response.read())
        return whole
    if "message_stop" not in {event.type for event in stream}:
        raise Failed(None, "the stream ended before the reply did")
    message: Json = stream.get_final_message().to_dict(mode="json", warnings=False)
    message["content"] = [without(block, ("parsed_output",)) for block in message["content"]]  # The SDK adds it.
    return message


class Anthropic:
    """Every answer is streamed. A request with `betas` goes to the beta endpoint."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._name, self._service = endpoint.name, endpoint.service
        cloud = {"bedrock": _bedrock, "vertex": _vertex}.get(endpoint.service)
        self._client: Any = cloud(endpoint) if cloud else anthropic.Anthropic(api_key=endpoint.key(), **_OPTIONS)
        self._login_errors, self._stream_errors = _login_errors(endpoint.service), _stream_errors(endpoint.service)

    def chat_request(self, messages: Sequence[Message], sampling: Sampling) -> Json:
        request = claude.settings(self._name, sampling)
        if system := "\n".join(message.text for message in messages if message.role == "system"):
            request["system"] = [claude.block(system) | claude.CACHED]
        request["messages"] = [
            {"role": message.role, "content": list(map(claude.block, message.parts))}
            for message in messages
            if message.role != "system"
        ]
        return request

    def optional(self, sampling: Sampling) -> Sequence[Fields]:
        return ()

    def send(self, request: Json) -> Json:
        api = self._client.beta.messages if "betas" in request else self._client.messages
        arguments = without(request, (*_SAMPLING, "stream")) | _version_and_sampling(self._service, request)
        try:
            with api.stream(**arguments) as stream:
                return _message(stream)
        except anthropic.APIStatusError as error:
            if error.status_code == 200:
                raise Failed.in_body(error.body.get("error") if isinstance(error.body, dict) else error.body) from None
            raise Failed(error.status_code, error.response.text, error.response.headers) from None
        except self._stream_errors as error:
            raise Failed(None, f"{error} {error.__cause__ or ''}".strip()) from None
        except self._login_errors as error:  # A cloud's token is fetched when it is first needed.
            refused = not getattr(error, "retryable", False) and not re.search(
                "Transport|Connect", type(error).__name__
            )
            raise Failed(401 if refused else None, str(error)) from None

    def read(self, response: Json) -> Reply:
        blocks, stop, usage = response["content"], response["stop_reason"], response["usage"]
        if stop == "server_timeout":
            raise Failed(None, stop)
        callless = stop == "tool_use" and not any(block["type"] == "tool_use" for block in blocks)
        read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
        return Reply(
            text="\n".join(block["text"] for block in blocks if block["type"] == "text").strip(),
            reasoning="\n".join(block["thinking"] for block in blocks if block["type"] == "thinking").strip(),
            stop_reason=stop,
            outcome="malformed" if callless else _OUTCOMES.get(stop, "complete"),
            usage=Usage(
                input_tokens=usage["input_tokens"] + read + written,
                cache_read_tokens=read,
                cache_write_tokens=written,
                output_tokens=usage["output_tokens"],
            ),
            items=blocks,
        )
