"""What a failed request means: try again, send less, or stop the run.

No wording is taken to mean that a request is too large, because every server has its own. A request that is rejected
for an unknown reason may be too large, and the agent finds out by sending less.
"""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from deskgym.core.errors import HarnessError, HostError, UsageError
from deskgym.core.terminal import printable
from deskgym.models.endpoints import Endpoint

_NO_FUNDS = re.compile(
    r"spend_limit_(reached|exceeded)|organization_usage_limit|billing_(error|hard_limit|required|not_active)"
    r"|reached your specified (\w+ )?API usage limits|spending cap|Arrearage|FreeTierOnly|Free allocated quota"
    r"|AccountOverdue|insufficient.balance|credit.balance.(is too low|exhausted)",
    re.IGNORECASE,
)
_WRONG_KEY = re.compile(r"API_KEY_INVALID|API key not valid")
_WRONG_MODEL = re.compile(r"model_not_found|model identifier is invalid|not a valid model|invalid model", re.IGNORECASE)
_NO_VISION = re.compile(r"image input is not supported|not a multimodal model|does not support image", re.IGNORECASE)
_POLICY = re.compile(
    r"content.?filter(?!_error)|_policy_violation|invalid_prompt|(bio|cyber)_policy|data_?inspection_?failed"
    r"|may contain inappropriate content|SensitiveContentDetected|requires moderation",
    re.IGNORECASE,
)
# DashScope says `insufficient_quota` for its limit on tokens per minute, and OpenAI for an empty account.
_QUOTA = "insufficient_quota"
_DASHSCOPE = re.compile(r"dashscope|aliyun|alibabacloud|#token-limit|Allocated quota exceeded")
_STATUS_BY_TYPE = {400: r"invalid|validation|bad_?request|context", 429: r"rate_?limit|throttl|quota", 529: "overload"}


class Failed(Exception):
    """A request that got no usable answer. The status is None if the connection or the body was at fault."""

    def __init__(self, status: int | None, text: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(text)
        self.status, self.text, self.headers = status, text, headers or {}

    @classmethod
    def in_body(cls, error: object) -> "Failed":
        """Make the failure for an error that came after a status of 200. Its code or type gives the real status."""
        text, fields = json.dumps(error), error if isinstance(error, dict) else {}
        if re.fullmatch(r"[45]\d\d", code := str(fields.get("code"))):
            return cls(int(code), text)
        kind = f"{code} {fields.get('type')}".lower()
        statuses = (status for status, pattern in _STATUS_BY_TYPE.items() if re.search(pattern, kind))
        return cls(400 if _POLICY.search(text) else next(statuses, 500), text)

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


def may_pass(status: int) -> bool:
    """Return whether an HTTP status says that the service may answer later."""
    return status in (408, 409, 429) or status >= 500


def says_no_funds(text: str) -> bool:
    """Return whether a service's error message says that the account may spend no more."""
    return bool(_NO_FUNDS.search(text))


class Outage(HarnessError):
    """The service may answer later."""


class ServerError(Outage):
    """A compatible server failed on the request. Some answer in this way to a request that is too large."""


class Rejected(HarnessError):
    """The service does not take the request. It may take a smaller one."""


class FirstRequestRejected(UsageError):
    """The service has taken no request yet. Unless it takes a smaller one, the user's settings are at fault."""


REJECTIONS = (Rejected, FirstRequestRejected)


class Declined(HarnessError):
    """The service's content policy turned the request down."""


class OutOfFunds(HostError):
    """No further call may be paid for, so the run stops. It can be resumed."""


def _quota_is_used_up(text: str, endpoint: Endpoint, *, final: bool) -> bool:
    """Whether `insufficient_quota` means an empty account. At an unknown server it does once no retry is left."""
    if _QUOTA not in text or _DASHSCOPE.search(f"{endpoint.place} {text}"):
        return False
    return final or not endpoint.url or "platform.openai.com" in text


def diagnose(failed: Failed, endpoint: Endpoint, *, proven: bool, last_try: bool) -> HarnessError | UsageError:
    """`proven` says that this run has had answers, so that its settings are not what the service objects to.

    `last_try` says that the retries are used up.
    """
    status, text, model = failed.status, failed.text, f"the model {endpoint.name!r} at {endpoint.place}"
    key = endpoint.key(required=False) or ""
    said = printable(text.replace(key, "***") if len(key) >= 8 else text)[:500]
    said = f"{status}: {said}" if status else said
    passing = status is None or may_pass(status)
    if status == 402 or _NO_FUNDS.search(text) or _quota_is_used_up(text, endpoint, final=last_try or not passing):
        return OutOfFunds(f"The account has no funds left for {model} ({said}).")
    if not passing and _POLICY.search(text):
        return Declined(f"The request was declined by {model} ({said}).")
    if status == 404 or _WRONG_MODEL.search(text):
        return UsageError(f"Unknown model, or a wrong address: {model} ({said}).")
    if status in (401, 403) or _WRONG_KEY.search(text):
        whose = f"The key in {endpoint.variable} was" if key else f"{endpoint.variable} is not set, and the call was"
        whose = "The credentials were" if endpoint.service in ("bedrock", "vertex") and not key else whose
        return UsageError(f"{whose} refused for {model} ({said}).")
    if _NO_VISION.search(text):
        return UsageError(f"No images can be sent to {model}: use --observation a11y_tree ({said}).")
    if passing or _QUOTA in text:
        outage = ServerError if status in (500, 501, 502) and endpoint.url else Outage
        return outage(f"No answer from {model} ({said}).")
    rejection = Rejected if proven or status == 413 else FirstRequestRejected
    return rejection(f"The request was rejected by {model} ({said}).")
