"""Gemini's `generateContent`."""

import json
import os
import re
from collections.abc import Sequence

import httpx
import httpx2
from google import genai
from google.genai import errors, types

from deskgym.models.endpoints import Endpoint
from deskgym.models.failures import Failed
from deskgym.models.gemini import image_part, settings
from deskgym.models.messages import Fields, Json, Message, Outcome, Reply, Sampling
from deskgym.models.services import TIMEOUT_SECONDS
from deskgym.models.usage import Usage


def _outcome(stop: str) -> Outcome:
    if re.search("MALFORMED|TOOL_CALL", stop):
        return "malformed"
    if re.search("SAFETY|RECITATION|BLOCK|PROHIBITED|SPII|ARMOR", stop):
        return "refused"
    if stop not in ("STOP", "MAX_TOKENS"):
        raise Failed(None, f"it stopped for the reason {stop}")
    return "complete" if stop == "STOP" else "cut-short"


class Gemini:
    """A request holds `model`, `contents` and `config`, as the SDK takes them."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._name = endpoint.name
        # The SDK's default, v1, lacks the preview models and the `latest` aliases.
        version = None if os.environ.get("GOOGLE_GENAI_API_VERSION") else "v1beta"
        options = types.HttpOptions(timeout=TIMEOUT_SECONDS * 1000, api_version=version)
        self._client = genai.Client(vertexai=False, api_key=endpoint.key(), http_options=options)

    def chat_request(self, messages: Sequence[Message], sampling: Sampling) -> Json:
        system = "\n".join(message.text for message in messages if message.role == "system")
        contents = [
            {
                "role": "user" if message.role == "user" else "model",
                "parts": [{"text": part} if isinstance(part, str) else image_part(part) for part in message.parts],
            }
            for message in messages
            if message.role != "system"
        ]
        return {"model": self._name, "contents": contents, "config": settings(self._name, sampling, system)}

    def optional(self, sampling: Sampling) -> Sequence[Fields]:
        return ()

    def send(self, request: Json) -> Json:
        # Only from JSON does the SDK read base64 as the bytes that it stands for.
        contents = [types.Content.model_validate_json(json.dumps(content)) for content in request["contents"]]
        config = types.GenerateContentConfig(**request["config"] | {"automatic_function_calling": {"disable": True}})
        try:
            response = self._client.models.generate_content(model=request["model"], contents=contents, config=config)
        except errors.APIError as error:
            raise Failed(error.code, json.dumps(error.details), getattr(error.response, "headers", None)) from None
        except (httpx.RequestError, httpx2.RequestError, errors.UnknownApiResponseError, json.JSONDecodeError) as error:
            raise Failed(None, f"{type(error).__name__}: {error}") from None
        return response.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"sdk_http_response"})

    def read(self, response: Json) -> Reply:
        counts = response.get("usageMetadata", {})
        usage = Usage(
            input_tokens=counts.get("promptTokenCount", 0) + counts.get("toolUsePromptTokenCount", 0),
            cache_read_tokens=counts.get("cachedContentTokenCount", 0),
            output_tokens=counts.get("candidatesTokenCount", 0) + counts.get("thoughtsTokenCount", 0),
        )
        if blocked := response.get("promptFeedback", {}).get("blockReason"):
            return Reply("", "", blocked, "refused", usage)
        candidate = response["candidates"][0]
        parts, stop = candidate.get("content", {}).get("parts", []), candidate.get("finishReason", "STOP")
        return Reply(
            text="".join(part.get("text", "") for part in parts if not part.get("thought")).strip(),
            reasoning="".join(part.get("text", "") for part in parts if part.get("thought")).strip(),
            stop_reason=stop,
            outcome=_outcome(stop),
            usage=usage,
            items=parts,
        )
