"""What each Gemini model takes, read from its name."""

import re

from deskgym.models.messages import Json, Picture, Sampling, present

_BUDGETS = {"none": 0, "minimal": 512, "low": 2048, "medium": 8192, "high": 16_384, "xhigh": 24_576, "max": 24_576}
_LEVELS = {"none": "minimal", "max": "xhigh"}


def image_part(picture: Picture) -> Json:
    return {"inlineData": {"mimeType": picture.media_type, "data": picture}}


def settings(model: str, sampling: Sampling, system: str) -> Json:
    """A request's `config`, apart from its tools."""
    thinking: Json = {"includeThoughts": True}
    if sampling.effort and "gemini-2.5" in model:
        thinking["thinkingBudget"] = _BUDGETS[sampling.effort]
    elif sampling.effort:
        thinking["thinkingLevel"] = _LEVELS.get(sampling.effort, sampling.effort).upper()
    return present(
        systemInstruction=system or None,
        temperature=sampling.temperature,
        topP=sampling.top_p,
        maxOutputTokens=sampling.max_tokens,
        thinkingConfig=None if re.search(r"gemini-(1|2\.0|pro)", model) else thinking,
    )
