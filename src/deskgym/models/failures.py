"""What a failed request means: try again, send less, or stop the run."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from deskgym.core.errors import HarnessError, HostError, UsageError
from deskgym.core.terminal import printable
from deskgym.models.endpoints import Endpoint

# Few services have a code for these, so their wording is matched too.
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|request_too_large|maximum (context|model) length"
    r"|(prompt|input) is too long|exceeds? (the )?(available )?context|exceeds the maximum number of tokens"
    r"|at most \d+ image|too many images|payload size exceeds",
    re.IGNORECASE,
)
_NO_FUNDS = re.compile(r"spend_limit_reached|insufficient_quota|billing_error|credit balance is too low")
_WRONG_KEY = re.compile(r"API_KEY_INVALID|API key not valid")
_WRONG_MODEL = re.compile(r"model_not_found|model identifier is invalid|not a valid model|invalid model", re.IGNORECASE)
_NO_VISION = re.compile(r"image input is not supported|not a multimodal model|does not support image", re.IGNORECASE)
_POLICY = re.compile(r"content_filter|content_policy_violation|invalid_prompt")


class Failed(Exception):
    """A request that got no usable answer. The status is None if the connection or the body was at fault."""

    def __init__(self, status: int | None, text: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(text)
        self.status, self.text, self.headers = status, text, headers or {}

    def retry_after(self) -> float | None:
        """The seconds that the service asks us to wait. What cannot be read counts as not asked."""
        with suppress(KeyError, ValueError):
            return max(0, float(self.headers["retry-after-ms"]) / 1000)
        with suppress(KeyError, ValueError):
            return max(0, float(self.headers["retry-after"]))
        with suppress(KeyError, ValueError):
            return max(0, parsedate_to_datetime(self.headers["retry-after"]).timestamp() - time.time())
        delay = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", self.text)  # Gemini says it in the body.
        return float(delay[1]) if delay else None


def says_no_funds(text: str) -> bool:
    """Return whether a service's error message says that the account may spend no more."""
    return bool(_NO_FUNDS.search(text))


class Outage(HarnessError):
    """The service may answer later."""


class ContextOverflow(HarnessError):
    """The request is more than the model takes."""


class Declined(HarnessError):
    """The service's content policy turned the request down."""


class OutOfFunds(HostError):
    """No further call may be paid for, so the run stops. It can be resumed."""


def diagnose(failed: Failed, endpoint: Endpoint, *, proven: bool) -> HarnessError | UsageError:
    """`proven` says that this run has had answers, so that its settings are not what the service objects to."""
    status, text, model = failed.status, failed.text, f"the model {endpoint.name!r} at {endpoint.place}"
    key = endpoint.key(required=False) or ""
    said = printable(text.replace(key, "***") if len(key) >= 8 else text)[:500]
    said = f"{status}: {said}" if status else said
    if status == 413 or (status != 429 and _OVERFLOW.search(text)):
        return ContextOverflow(f"The request is too large for {model} ({said}).")
    if status == 402 or _NO_FUNDS.search(text):
        return OutOfFunds(f"The account has no funds left for {model} ({said}).")
    if status == 404 or _WRONG_MODEL.search(text):
        return UsageError(f"Unknown model, or a wrong address: {model} ({said}).")
    if status in (401, 403) or _WRONG_KEY.search(text):
        whose = f"The key in {endpoint.variable} was" if key else f"{endpoint.variable} is not set, and the call was"
        whose = "The credentials were" if endpoint.service in ("bedrock", "vertex") and not key else whose
        return UsageError(f"{whose} refused for {model} ({said}).")
    if _NO_VISION.search(text):
        return UsageError(f"No images can be sent to {model}: use --observation a11y_tree ({said}).")
    if status is None or status in (408, 409, 429) or status >= 500:
        return Outage(f"No answer from {model} ({said}).")
    kind = Declined if _POLICY.search(text) else HarnessError if proven else UsageError
    return kind(f"The request was rejected by {model} ({said}).")
