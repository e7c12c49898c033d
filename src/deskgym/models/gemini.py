"""What each Gemini model takes, read from its name."""

import re

from deskgym.models import Effort
from deskgym.models.messages import Json, Picture, Sampling, present

_BUDGETS = {"none": 0, "minimal": 512, "low": 2048, "medium": 8192, "high": 16_384, "xhigh": 24_576, "max": 24_576}
_LEAST_PRO_BUDGET = 128


def image_part(picture: Picture) -> Json:
    return {"inlineData": {"mimeType": picture.media_type, "data": picture}}


def _level(model: str, effort: Effort) -> str:
    """Return the nearest level of thinking that the model has."""
    match = re.search(r"gemini-(\d+)(?:\.(\d+))?", model)
    version = (int(match[1]), int(match[2] or 0)) if match else None
    if effort in ("none", "minimal"):
        return "minimal" if version and version < (3, 7) and "flash" in model else "low"
    if effort in ("xhigh", "max"):
        return "xhigh" if version and version >= (4, 0) and not re.search("argon|carbon", model) else "high"
    return effort


def settings(model: str, sampling: Sampling, system: str) -> Json:
    """A request's `config`, apart from its tools."""
    thinking: Json = {"includeThoughts": True}
    if sampling.effort and "gemini-2.5" in model:
        thinking["thinkingBudget"] = max(_BUDGETS[sampling.effort], _LEAST_PRO_BUDGET if "-pro" in model else 0)
    elif sampling.effort:
        thinking["thinkingLevel"] = _level(model, sampling.effort).upper()
    return present(
        systemInstruction=system or None,
        temperature=sampling.temperature,
        topP=sampling.top_p,
        maxOutputTokens=sampling.max_tokens,
        thinkingConfig=None if re.search(r"gemini-(1|2\.0|pro)", model) else thinking,
    )
