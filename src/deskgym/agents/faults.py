"""Whose fault an exception from an agent's code is.

An outage is an error of the episode, which is then played again. All else is the agent's own fault: the episode is
graded as things stand, so that crashing is never better than failing.
"""

import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from deskgym.agents.own import EndEpisode
from deskgym.core.errors import (
    HarnessError,
    SessionWrecked,
    Stopped,
    Unavailable,
    UsageError,
    as_harness_error,
    is_full_disk,
)
from deskgym.core.sources import is_installed
from deskgym.models.failures import Outage, OutOfFunds, may_pass, says_no_funds

# The SDKs are optional, and there are many. So their errors are known by the names of their classes and base classes.
_OUTAGE_CLASS = re.compile(
    r"\w*(Connection|Connect|Connector|Network|RemoteProtocol|Proxy|RateLimit|Server|Overloaded)(Error|Exception)"
    r"|(API|Read|Connect|Socket)Timeout(Error)?|Timeout|TimeoutException|Throttling\w*|ServiceUnavailable\w*"
    r"|ChunkedEncodingError|ClientPayloadError|IncompleteRead|MaxRetryError|gaierror"
)
_NETWORK_PACKAGES = {"aiohttp", "http", "socket", "ssl", "urllib", "websockets"}
_SECRET_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_MIN_SECRET, _MAX_REASON, _MAX_TRACEBACK = 8, 1000, 20_000


def storable(text: str) -> str:
    """Remove the keys that an SDK's message may quote, and escape what UTF-8 cannot hold."""
    for name, value in os.environ.items():
        if _SECRET_VARIABLE.search(name) and len(value) >= _MIN_SECRET:
            text = text.replace(value, "***")
    return text.encode(errors="backslashreplace").decode()


def _summary(error: BaseException) -> str:
    return storable("".join(traceback.format_exception_only(error)).strip())[:_MAX_REASON]


def _traceback(error: BaseException) -> str:
    return storable("".join(traceback.format_exception(error)))[-_MAX_TRACEBACK:]


def _with_causes(error: BaseException) -> list[BaseException]:
    """List the error and all that led to it, since an agent may wrap an SDK's error in one of its own."""
    found = [error]
    for current in found:
        earlier = [current.__cause__, None if current.__suppress_context__ else current.__context__]
        earlier += current.exceptions if isinstance(current, BaseExceptionGroup) else ()
        found += [cause for cause in earlier if cause is not None and all(cause is not seen for seen in found)]
    return found


def _raising_package(error: BaseException) -> str:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    return str(frames[-1].f_globals.get("__name__", "")).partition(".")[0] if frames else ""


def _http_status(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    candidates = [getattr(error, name, None) for name in ("status_code", "status", "code")]
    if isinstance(response, dict):  # This is botocore's form.
        candidates.append(response.get("ResponseMetadata", {}).get("HTTPStatusCode"))
    candidates.append(getattr(response, "status_code", None))
    return next((status for status in candidates if isinstance(status, int) and 400 <= status < 600), None)


def _is_outage_without_status(error: BaseException) -> bool:
    if isinstance(error, BrokenPipeError | TimeoutError) and type(error).__module__ == "builtins":
        return _raising_package(error) in _NETWORK_PACKAGES  # Pipes and locks raise these too.
    # An error in the middle of a stream comes after the status 200, so only its body says what it is.
    if re.search(r"'(server|overloaded|rate_limit|api)_error'", str(getattr(error, "body", ""))):
        return True
    kinds = [kind for kind in type(error).__mro__ if _is_library_class(kind)]
    return any(_OUTAGE_CLASS.fullmatch(kind.__name__) for kind in kinds)


def _is_library_class(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    return file is None or is_installed(file)


def _service_fault(error: BaseException) -> HarnessError | UsageError | None:
    """Return what a failed call of a model's SDK means for the run, or None if the service is not at fault."""
    if isinstance(error, SystemExit):  # Its `code` is no HTTP status.
        return None
    if (status := _http_status(error)) is None:
        return Outage(_summary(error)) if _is_outage_without_status(error) else None
    if may_pass(status):
        return Outage(_summary(error))
    if status == 402 or says_no_funds(str(error)):
        return OutOfFunds(f"The agent's account has no funds left. {_summary(error)}")
    if status == 401:
        return UsageError(f"The agent's key was refused. {_summary(error)}")
    return None


def _sorted(error: BaseException) -> BaseException:
    if isinstance(error, EndEpisode | UsageError | Stopped | KeyboardInterrupt):
        return error
    if isinstance(error, Unavailable) and _raising_package(error) == "deskgym":
        return error  # An agent of the user's cannot choose the tasks that it is scored on.
    if isinstance(error, SessionWrecked):
        return EndEpisode("wrecked", str(error))
    for cause in _with_causes(error):
        fault = cause if isinstance(cause, HarnessError) or is_full_disk(cause) else _service_fault(cause)
        if isinstance(fault, UsageError):
            return fault
        if isinstance(fault, Exception):
            return as_harness_error(fault, "agent")
    return EndEpisode("crashed", _summary(error), _traceback(error))


@contextmanager
def agents_code() -> Iterator[None]:
    """Sort what the block raises: an outage becomes a `HarnessError`, and the agent's own fault `EndEpisode`."""
    try:
        yield
    except BaseException as error:
        if (fault := _sorted(error)) is error:
            raise
        raise fault from error
