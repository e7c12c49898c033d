"""What running a script answers, by route or by controller."""

from typing import Any

from deskgym.core.errors import GuestError
from deskgym.osworld.machine import Output


def _status(returncode: int) -> str:
    return "error" if returncode else "success"


def python(done: Output) -> dict[str, Any]:
    return {
        "status": _status(done.returncode),
        "message": "\n".join(filter(None, (done.stdout, done.stderr))),
        "need_more": False,
        "output": done.stdout,
        "error": done.stderr or (f"The exit code was {done.returncode}." if done.returncode else ""),
        "return_code": done.returncode,
    }


def python_failure(error: GuestError) -> dict[str, Any]:
    cause = "TimeoutExpired" if "did not end within" in str(error) else str(error)
    return {"status": "error", "message": str(error), "error": cause, "need_more": False, "output": None}


def bash(output: str, returncode: int = -1) -> dict[str, Any]:
    return {"status": _status(returncode), "output": output, "error": "", "returncode": returncode}


def command(done: Output) -> dict[str, Any]:
    """A success, whatever the exit status."""
    return {"status": "success", "output": done.stdout, "error": done.stderr, "returncode": done.returncode}
