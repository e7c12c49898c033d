"""Shell, D-Bus and UNO actions. All run inside the desktop, with its user's rights."""

from deskgym.core.actions import MAX_WAIT_SECONDS, DBus, Shell, SystemAction
from deskgym.core.desktop import Desktop
from deskgym.core.errors import ActionError, GuestError, SessionWrecked

MAX_OUTPUT = 20_000
_UNO = """
import sys, uno
from deskgym.guest.cells_helper import connect
try:
    office = connect()
except uno.getClass("com.sun.star.connection.NoConnectException"):
    sys.exit("LibreOffice is not running.")
desktop = office.createInstance("com.sun.star.frame.Desktop")
names = {"uno": uno, "office": office, "desktop": desktop, "document": desktop.CurrentComponent}
exec(compile(sys.stdin.read(), "<action>", "exec"), names)
"""


def _command(action: SystemAction) -> tuple[list[str], str]:
    if isinstance(action, Shell):
        return ["bash", "-c", 'exec 2>&1; eval "$(cat)" </dev/null'], action.command
    if isinstance(action, DBus):
        where = f"--dest={action.destination}", f"--object-path={action.path}", f"--method={action.method}"
        return ["gdbus", "call", f"--{action.bus}", *where, "--", *action.arguments], ""
    return ["/usr/bin/python3", "-I", "-c", _UNO], action.source


def shortened(text: str) -> str:
    return text if len(text) <= MAX_OUTPUT else f"{text[: MAX_OUTPUT // 2]}\n[...]\n{text[-MAX_OUTPUT // 2 :]}"


def run(action: SystemAction, desktop: Desktop, outputs: list[str]) -> None:
    """What it prints is added to `outputs`, even if it then fails."""
    argv, source = _command(action)
    try:
        ended = desktop.run(argv, stdin=source.encode(), timeout=MAX_WAIT_SECONDS)
    except SessionWrecked:
        raise
    except GuestError as error:
        raise ActionError(str(error)) from None
    outputs.append(shortened(ended.stdout.decode(errors="replace")))
    if ended.returncode:
        cause = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2][:2000]
        raise ActionError(f"The {action.type} action ended with status {ended.returncode}. {cause}".strip())
