"""The routes that run programs."""

import time
from typing import Any

from werkzeug import Request, Response

from deskgym.core.errors import GuestError
from deskgym.desktop.waiting import wait_for
from deskgym.osworld.machine import Command, Machine, argv
from deskgym.osworld.protocol import script_replies
from deskgym.osworld.protocol.replies import Refusal, Routes, body, data, failure, required, seconds, text


def _command(fields: dict[str, Any]) -> Command:
    command = fields.get("command")
    if not (isinstance(command, str) or (isinstance(command, list) and all(isinstance(w, str) for w in command))):
        raise GuestError("command must be a string, or a list of strings.")
    try:
        if not argv(command, fields.get("shell")):
            raise ValueError("it is empty")
    except ValueError as error:
        raise GuestError(f"Cannot read the command: {error}.") from None
    return command


def _run(machine: Machine, fields: dict[str, Any]) -> dict[str, Any]:
    command = _command(fields)
    match argv(command, fields.get("shell")):
        case ["python" | "python3", "-c", source] if "import pyautogui" in source:
            done = machine.execute_python(source)
        case _:
            done = machine.execute(command, fields.get("shell"))
    return script_replies.command(done)


def _execute(machine: Machine, request: Request) -> Response:
    return data(_run(machine, body(request)))


def _execute_with_verification(machine: Machine, request: Request) -> Response:
    """It looks as often as is cheap, whatever `check_interval` says."""
    fields = body(request)
    limit = seconds(fields, "max_wait_time", 10)
    checks = fields.get("verification") or {}
    if not isinstance(checks, dict) or not all(isinstance(check, str) for check in checks.values()):
        return failure("verification must be an object of strings.", 400)
    reply = _run(machine, fields)
    if not checks:
        return data(reply)
    began = time.monotonic()
    try:
        wait_for(lambda: machine.verified(checks), "the verification", limit)
    except GuestError:
        return data(reply | {"status": "verification_failed", "verification": "failed", "wait_time": limit}, 500)
    return data(reply | {"verification": "passed", "wait_time": time.monotonic() - began})


def _launch(machine: Machine, request: Request) -> Response:
    command = _command(fields := body(request))
    machine.launch(command, fields.get("shell"))
    return text(f"{command if isinstance(command, str) else ' '.join(command)} launched successfully")


def _run_python(machine: Machine, request: Request) -> Response:
    code = required(body(request).get("code"), "code", failure)
    try:
        return data(script_replies.python(machine.run_python(code)))
    except GuestError as error:
        return data(script_replies.python_failure(error), 500)


def _script_reply(output: str, status: int, returncode: int = -1) -> Response:
    return data(script_replies.bash(output, returncode), status)


def _run_bash_script(machine: Machine, request: Request) -> Response:
    fields = body(request)
    script, folder = required(fields.get("script"), "script", _script_reply), fields.get("working_dir")
    if folder and not machine.is_folder(required(folder, "working_dir", _script_reply)):
        raise Refusal(_script_reply(f"There is no folder {folder}.", 400))
    try:
        done = machine.run_bash(script, seconds(fields, "timeout", 100), folder or None)
    except GuestError as error:
        return _script_reply(str(error), 500)
    return _script_reply(done.stdout, 200, done.returncode)


ROUTES: Routes = {
    "/execute": ("POST", _execute),
    "/setup/execute": ("POST", _execute),
    "/execute_with_verification": ("POST", _execute_with_verification),
    "/setup/execute_with_verification": ("POST", _execute_with_verification),
    "/setup/launch": ("POST", _launch),
    "/run_python": ("POST", _run_python),
    "/run_bash_script": ("POST", _run_bash_script),
}
