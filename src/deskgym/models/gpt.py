"""What each of OpenAI's models takes, read from its name."""

import re

from deskgym.core.errors import UsageError
from deskgym.models import Effort


def version(model: str) -> tuple[int, int] | None:
    """Return (5, 4) for `gpt-5.4-mini`. The o-series counts as (4, 0). Another maker's model has no version."""
    if match := re.search(r"gpt-(\d)(?:\.(\d+))?", model, re.IGNORECASE):
        return int(match[1]), int(match[2] or 0)
    return (4, 0) if re.search(r"\bo[134]\b|computer-use-preview", model) else None


def reasons(model: str) -> bool:
    """Whether it is one of OpenAI's reasoning models, which take neither `max_tokens` nor `top_p`."""
    return bool(re.match(r"o\d|gpt-([5-9]|\d\d\b)(?!-turbo)", model))


def effort(model: str, wanted: Effort | None) -> Effort | None:
    """Return the wanted effort, or the next lower one if the model lacks it. Where none is lower, return the lowest."""
    if wanted is None or (number := version(model)) is None:
        return wanted
    pro = number >= (5, 0) and bool(re.search(r"\d-pro\b", model))
    if wanted == "none" and reasons(model) and (number < (5, 1) or pro):
        raise UsageError(f"The model {model!r} always reasons, so it does not take --effort none.")
    if wanted in ("minimal", "low") and pro:
        return "medium"
    if wanted == "minimal" and number != (5, 0):
        return "low"
    if wanted in ("xhigh", "max") and number < (5, 6):
        return "xhigh" if number >= (5, 2) else "high"
    return wanted


def image_patches(model: str) -> int | None:
    """Return how many patches of 32 by 32 pixels an image may have before the service shrinks it.

    A model that cuts images into tiles has no such number. The service shrinks its images to 768 on the short side.
    """
    if (number := version(model)) is None or "gpt-4o" in model.lower():
        return None
    if re.search(r"\b(mini|nano)\b", model, re.IGNORECASE):
        return 1536
    if number < (5, 2):
        return None
    return 1536 if number < (5, 4) else 2500
