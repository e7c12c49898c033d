"""What each Claude model takes, read from its name. A name without a version, such as an ARN, counts as the latest."""

import re

from deskgym.core.errors import UsageError
from deskgym.models.messages import Json, Picture, Sampling, present

CACHED = {"cache_control": {"type": "ephemeral"}}
_MAX_TOKENS = 16_000
_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 4096, "high": 8192, "xhigh": 12_000, "max": 15_000}


def version(model: str) -> tuple[int, int]:
    """(4, 5) for `us.anthropic.claude-sonnet-4-5-20250929-v1:0`, and (3, 7) for `claude-3-7-sonnet-latest`."""
    match = re.search(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?", model)
    return (int(match[1]), int(match[2] or 0)) if match else (9, 0)


def takes_temperature(model: str) -> bool:
    return version(model) < (4, 7)


def image_limits(model: str) -> tuple[int, int]:
    """The longest side, and the most patches of 28 by 28 pixels. A larger image is shrunk without a word."""
    return (2576, 4784) if version(model) >= (4, 7) else (1568, 1568)


def block(content: str | Picture) -> Json:
    if isinstance(content, str):
        return {"type": "text", "text": content}
    return {"type": "image", "source": {"type": "base64", "media_type": content.media_type, "data": content}}


def _thinking(model: str, sampling: Sampling, max_tokens: int) -> Json:
    effort, number = sampling.effort, version(model)
    if effort == "none":
        if number >= (5, 5) or re.search("fable|mythos", model):
            raise UsageError(f"The model {model!r} always thinks: its least --effort is low.")
        return {"thinking": {"type": "disabled"}}
    if sampling.temperature is not None or sampling.top_p is not None:
        if effort:
            raise UsageError(f"The model {model!r} takes --temperature or --effort, not both.")
        return {}
    if number >= (4, 6):
        config = {"output_config": {"effort": "low" if effort == "minimal" else effort}} if effort else {}
        return {"thinking": {"type": "adaptive", "display": "summarized"}, **config}
    if effort and _BUDGETS[effort] >= max_tokens:
        raise UsageError(f"--effort {effort} needs --max-tokens above {_BUDGETS[effort]} on {model!r}.")
    return {"thinking": {"type": "enabled", "budget_tokens": _BUDGETS[effort]}} if effort else {}


def settings(model: str, sampling: Sampling) -> Json:
    """A request's fields, apart from its tools and messages."""
    if sampling.temperature is not None and not takes_temperature(model):
        raise UsageError(f"The model {model!r} takes no --temperature.")
    max_tokens = sampling.max_tokens or _MAX_TOKENS
    # From 4.1 on, a request may hold only one of the two.
    top_p = sampling.top_p if sampling.temperature is None or version(model) < (4, 1) else None
    fields = present(model=model, max_tokens=max_tokens, temperature=sampling.temperature, top_p=top_p)
    return fields | _thinking(model, sampling, max_tokens)
