"""Anthropic's Messages, from Anthropic, Bedrock or Vertex AI."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any

import anthropic

from deskgym.core.errors import UsageError
from deskgym.models import claude
from deskgym.models.endpoints import Endpoint
from deskgym.models.failures import Failed
from deskgym.models.messages import Json, Message, Outcome, Reply, Sampling
from deskgym.models.services import TIMEOUT_SECONDS
from deskgym.models.usage import Usage

_OPTIONS: Json = {"timeout": TIMEOUT_SECONDS, "max_retries": 0}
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


class Anthropic:
    """A request with `betas` goes to the beta endpoint."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._name = endpoint.name
        cloud = {"bedrock": _bedrock, "vertex": _vertex}.get(endpoint.service)
        self._client: Any = cloud(endpoint) if cloud else anthropic.Anthropic(api_key=endpoint.key(), **_OPTIONS)
        self._login_errors = _login_errors(endpoint.service)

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

    def send(self, request: Json) -> Json:
        api = self._client.beta.messages if "betas" in request else self._client.messages
        named = {key: value for key, value in request.items() if key not in ("temperature", "top_p")}
        older = {key: value for key, value in request.items() if key not in named}  # The SDK has dropped them.
        try:
            response: Json = api.with_raw_response.create(**named, extra_body=older).http_response.json()
        except anthropic.APIStatusError as error:
            raise Failed(error.status_code, error.response.text, error.response.headers) from None
        except (anthropic.APIConnectionError, json.JSONDecodeError, UnicodeDecodeError) as error:
            raise Failed(None, f"{error} {error.__cause__ or ''}".strip()) from None
        except self._login_errors as error:  # A cloud's token is fetched when it is first needed.
            refused = not getattr(error, "retryable", False) and not re.search(
                "Transport|Connect", type(error).__name__
            )
            raise Failed(401 if refused else None, str(error)) from None
        return response

    def read(self, response: Json) -> Reply:
        blocks, stop, usage = response["content"], response["stop_reason"], response["usage"]
        if stop == "server_timeout":
            raise Failed(None, stop)
        read, written = usage.get("cache_read_input_tokens") or 0, usage.get("cache_creation_input_tokens") or 0
        return Reply(
            text="\n".join(block["text"] for block in blocks if block["type"] == "text").strip(),
            reasoning="\n".join(block["thinking"] for block in blocks if block["type"] == "thinking").strip(),
            stop_reason=stop,
            outcome=_OUTCOMES.get(stop, "complete"),
            usage=Usage(
                input_tokens=usage["input_tokens"] + read + written,
                cache_read_tokens=read,
                cache_write_tokens=written,
                output_tokens=usage["output_tokens"],
            ),
            items=blocks,
        )
