"""What each Claude model takes, read from its name. A name without a version, such as an ARN, counts as the latest."""

import re

from deskgym.core.errors import UsageError
from deskgym.models.messages import Json, Picture, Sampling, present

CACHED = {"cache_control": {"type": "ephemeral"}}
_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 4096, "high": 8192, "xhigh": 12_000, "max": 15_000}


def version(model: str) -> tuple[int, int]:
    """(4, 5) for `us.anthropic.claude-sonnet-4-5-20250929-v1:0`, and (3, 7) for `claude-3-7-sonnet-latest`."""
    match = re.search(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?", model.lower())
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


def _default_max_tokens(model: str, sampling: Sampling) -> int:
    """Thinking counts towards this limit, so it is high. It is never above what the model can write."""
    number = version(model)
    if number < (3, 7):
        return 8192 if number == (3, 5) else 4096
    if number < (4, 5) and "opus" in model.lower():
        return 32_000
    return 128_000 if number >= (4, 6) and sampling.effort in ("xhigh", "max") else 64_000


def _thinking_off(model: str) -> Json:
    number, name = version(model), model.lower()
    if number == (5, 5) and "sonnet" in name:
        return {"type": "between_tools"}  # Its lowest setting, at which it does not think before it answers.
    if (number >= (5, 5) and "haiku" not in name) or re.search("fable|mythos", name):
        raise UsageError(f"The model {model!r} always thinks: its least --effort is low.")
    return {"type": "disabled"}


def _thinking(model: str, sampling: Sampling, max_tokens: int) -> Json:
    effort, number = sampling.effort, version(model)
    if effort == "none":
        return {"thinking": _thinking_off(model)}
    if sampling.temperature is not None or sampling.top_p is not None:
        if effort:
            raise UsageError(f"The model {model!r} takes --temperature or --effort, not both.")
        return {}
    if number >= (4, 6):
        lacking = {"minimal": "low"} | ({"xhigh": "high"} if number == (4, 6) else {})
        config = {"output_config": {"effort": lacking.get(effort, effort)}} if effort else {}
        return {"thinking": {"type": "adaptive", "display": "summarized"}, **config}
    if effort and _BUDGETS[effort] >= max_tokens:
        raise UsageError(f"--effort {effort} needs --max-tokens above {_BUDGETS[effort]} on {model!r}.")
    return {"thinking": {"type": "enabled", "budget_tokens": _BUDGETS[effort]}} if effort else {}


def settings(model: str, sampling: Sampling) -> Json:
    """A request's fields, apart from its tools and messages."""
    if sampling.temperature is not None and not takes_temperature(model):
        raise UsageError(f"The model {model!r} takes no --temperature.")
    max_tokens = sampling.max_tokens or _default_max_tokens(model, sampling)
    # From 4.1 on, a request may hold only one of the two.
    top_p = sampling.top_p if sampling.temperature is None or version(model) < (4, 1) else None
    fields = present(model=model, max_tokens=max_tokens, temperature=sampling.temperature, top_p=top_p, stream=True)
    return fields | _thinking(model, sampling, max_tokens)
