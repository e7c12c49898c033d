"""OSWorld's names for models, and its chat-completions bodies, on our model layer."""

import base64
import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace

from deskgym.models import claude, gpt
from deskgym.models.endpoints import Endpoint, locate
from deskgym.models.messages import Json, Message, Picture, Sampling

logger = logging.getLogger("desktopenv.agent")
# A name, the variable without which it is taken to be on OPENAI_BASE_URL, and what it stands for.
_HOSTED = [
    (r"azure-(.+)", "", r"azure:\1"),
    (r"(mistral.*)", "TOGETHER_API_KEY", r"together:\1"),
    (r"llama3-70b", "GROQ_API_KEY", "groq:llama3-70b-8192"),
    (r"(qwen-.+)", "DASHSCOPE_API_KEY", r"dashscope:\1"),
    (r"(THUDM.*)", "-", r"\1@http://127.0.0.1:8000/v1"),
]


def endpoint(model: str) -> Endpoint:
    own_server = os.environ.get("OPENAI_BASE_URL")
    for pattern, variable, meaning in _HOSTED:
        hosted = not (variable and own_server) or variable in os.environ
        if hosted and "@" not in model and (match := re.fullmatch(pattern, model)):
            return locate(match.expand(meaning))
    found = locate(model)
    if found.url and model.startswith("gpt") and "@" not in model and not found.url.endswith("/v1"):
        return replace(found, url=f"{found.url}/v1")
    return found


def sampling(where: Endpoint, payload: Json) -> Sampling:
    """OSWorld always sends a temperature and `top_p`. They are left out for the models that would reject them."""
    max_tokens = None if where.wire == "gemini" else payload.get("max_tokens")
    effort = payload.get("reasoning_effort")
    thinks = effort not in (None, "none")
    fixed_claude = where.wire == "anthropic" and (thinks or not claude.takes_temperature(where.name))
    if gpt.reasons(where.name) or fixed_claude:
        return Sampling(None, effort, max_tokens)
    return Sampling(payload.get("temperature"), effort, max_tokens, payload.get("top_p"))


def as_payload(messages: Sequence[Message]) -> list[Json]:
    def part(content: str | Picture) -> Json:
        if isinstance(content, str):
            return {"type": "text", "text": content}
        return {"type": "image_url", "image_url": {"url": replace(content, as_url=True).encoded(), "detail": "high"}}

    return [{"role": message.role, "content": list(map(part, message.parts))} for message in messages]


def from_payload(messages: Sequence[Json]) -> list[Message]:
    def part(content: Json) -> str | Picture:
        if content["type"] == "text":
            return str(content["text"])
        return Picture(base64.b64decode(content["image_url"]["url"].partition(";base64,")[2]))

    return [
        Message(each["role"], [each["content"]] if isinstance(each["content"], str) else [*map(part, each["content"])])
        for each in messages
    ]
