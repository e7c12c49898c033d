"""Chat completions and Responses: OpenAI, Azure, and any compatible server."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs, urlsplit

import httpx2
import openai

from deskgym.core.errors import UsageError
from deskgym.models import gpt
from deskgym.models.endpoints import Endpoint, checked_url
from deskgym.models.failures import Failed
from deskgym.models.messages import Fields, Json, Message, Picture, Reply, Sampling, present
from deskgym.models.services import STREAM_TIMEOUT_SECONDS, TIMEOUT_SECONDS, chat_stream, is_stream
from deskgym.models.usage import Usage

_MAX_TOKENS = 32_768  # It leaves room for long thinking, and still stops a model that repeats itself.
_OPTIONS: Json = {"timeout": TIMEOUT_SECONDS, "max_retries": 0}
_STREAMING: Json = {"stream": True, "stream_options": {"include_usage": True}}
_END_TOKENS = ("<|im_end|>", "<|endoftext|>")


def _azure(endpoint: Endpoint) -> openai.OpenAI:
    key, given = endpoint.key(), os.environ.get("AZURE_OPENAI_ENDPOINT", "")
    if not given.strip():
        raise UsageError(f"The model {endpoint.name!r} needs AZURE_OPENAI_ENDPOINT.")
    url = urlsplit(checked_url(given, "AZURE_OPENAI_ENDPOINT"))
    site = f"{url.scheme}://{url.netloc}"
    if version := parse_qs(url.query).get("api-version"):  # A deployment's whole address, as OSWorld takes it.
        base = site + re.sub("/(chat/completions|responses)$", "", url.path)
        return openai.AzureOpenAI(base_url=base, api_version=version[0], api_key=key, **_OPTIONS)
    return openai.OpenAI(base_url=f"{site}/openai/v1", api_key=key, **_OPTIONS)


def _content(message: Message) -> str | list[Json]:
    if not any(isinstance(part, Picture) for part in message.parts):
        return message.text  # Servers of text models may take nothing else.
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": Picture(part.data, as_url=True)}}
        for part in message.parts
    ]


def _usage(usage: Json | None, input_name: str, output_name: str) -> Usage:
    usage = usage or {}
    details = usage.get(f"{input_name}_details") or {}
    return Usage(
        input_tokens=usage.get(input_name) or 0,
        cache_read_tokens=details.get("cached_tokens") or 0,
        cache_write_tokens=details.get("cache_write_tokens") or 0,
        output_tokens=usage.get(output_name) or 0,
    )


def _thought_and_text(message: Json, stop: str) -> tuple[str, str]:
    """Separate a model's thinking from its answer."""
    apart = message.get("reasoning") or message.get("reasoning_content") or ""
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content)
    if not content.strip() and stop != "length" and not (message.get("tool_calls") or message.get("refusal")):
        # A server that waits in vain for `</think>` files the whole answer under reasoning.
        apart, content = "", apart
    inline, _, text = content.rpartition("</think>")
    if text.lstrip().startswith("<think>") and stop == "length":
        inline, text = text, ""
    for token in _END_TOKENS:
        text = text.strip().removesuffix(token)
    return apart or inline.replace("<think>", ""), text


def _completion(response: Json) -> Reply:
    choice = response["choices"][0]
    message, stop = choice["message"], choice.get("finish_reason") or ""
    if stop in ("error", "abort"):
        raise Failed.in_body(choice.get("error") or f"it stopped for the reason {stop}")
    reasoning, text = _thought_and_text(message, stop)
    refused = stop == "content_filter" or message.get("refusal")
    return Reply(
        text=(text or message.get("refusal") or "").strip(),
        reasoning=reasoning.strip(),
        stop_reason=stop,
        outcome="refused" if refused else "cut-short" if stop == "length" else "complete",
        usage=_usage(response.get("usage"), "prompt_tokens", "completion_tokens"),
        items=[call["function"] for call in message.get("tool_calls") or ()],
    )


def _response(response: Json) -> Reply:
    if (status := response["status"]) not in ("completed", "incomplete"):
        raise Failed(None, f"the response is {status}")
    items = response["output"]
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    stop = (response.get("incomplete_details") or {}).get("reason") or status
    refused = stop == "content_filter" or any(part["type"] == "refusal" for part in parts)
    return Reply(
        text="\n".join(part.get("text") or part.get("refusal") or "" for part in parts).strip(),
        reasoning="\n".join(part["text"] for item in items for part in item.get("summary") or ()),
        stop_reason=stop,
        outcome="refused" if refused else "complete" if status == "completed" else "cut-short",
        usage=_usage(response.get("usage"), "input_tokens", "output_tokens"),
        items=items,
    )


class OpenAI:
    """A request with `input` goes to Responses, and one with `messages` to chat completions."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._open_model = bool(endpoint.url) and not gpt.version(endpoint.name)
        if endpoint.service == "azure":
            self._client = _azure(endpoint)
        else:
            key = endpoint.key(required=endpoint.service != "openai" or not endpoint.url)
            url = endpoint.url or "https://api.openai.com/v1"
            self._client = openai.OpenAI(base_url=url, api_key=key or "none", **_OPTIONS)

    def chat_request(self, messages: Sequence[Message], sampling: Sampling) -> Json:
        name = self._endpoint.name
        if gpt.reasons(name) or not self._endpoint.url:
            length = present(max_completion_tokens=sampling.max_tokens)
        else:
            length = present(max_tokens=sampling.max_tokens or (_MAX_TOKENS if self._open_model else None))
        # A server may leave tokens out of a stream, such as those that end the thinking.
        streaming = _STREAMING if self._open_model and not sampling.logprobs else {}
        effort = gpt.effort(name, sampling.effort)
        if effort == "max" and gpt.version(name):
            effort = "xhigh"  # Only Responses has `max`.
        tokens: Json = {"logprobs": True} if sampling.logprobs else {}
        if tokens and self._endpoint.service == "openai" and self._endpoint.url:
            tokens["extra_body"] = {"return_token_ids": True}  # In vLLM's words.
        return {
            "model": name,
            "messages": [{"role": message.role, "content": _content(message)} for message in messages],
            **length,
            **tokens,
            **streaming,
            **present(temperature=sampling.temperature, top_p=sampling.top_p, reasoning_effort=effort),
        }

    def optional(self, sampling: Sampling) -> Sequence[Fields]:
        """A server rejects our limit on tokens if its context or its own limit is smaller. Not every server streams."""
        groups = {("max_tokens",): not sampling.max_tokens, tuple(_STREAMING): not sampling.logprobs}
        return [group for group, ours in groups.items() if ours and self._open_model]

    def send(self, request: Json) -> Json:
        api: Any = self._client.responses if "input" in request else self._client.chat.completions
        timeout = STREAM_TIMEOUT_SECONDS if "stream" in request else TIMEOUT_SECONDS
        try:
            with api.with_streaming_response.create(**request, timeout=timeout) as answer:
                if "stream" in request and is_stream(answer.headers.get("content-type", "")):
                    return chat_stream.joined(chunk.to_dict(mode="json", warnings=False) for chunk in answer.parse())
                response: Json = answer.json()
        except openai.APIStatusError as error:
            raise Failed(error.status_code, error.response.text, error.response.headers) from None
        except (openai.APIConnectionError, httpx2.RequestError, json.JSONDecodeError, UnicodeDecodeError) as error:
            raise Failed(None, f"{error} {error.__cause__ or ''}".strip()) from None
        except openai.APIError as error:
            raise Failed.in_body(error.body) from None
        return response

    def read(self, response: Json) -> Reply:
        if error := response.get("error"):
            raise Failed.in_body(error)
        return _response(response) if "output" in response else _completion(response)
