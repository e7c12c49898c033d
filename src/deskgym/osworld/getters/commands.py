"""What programs in the desktop print."""

from deskgym.core.errors import GuestError
from deskgym.osworld.context import Context
from deskgym.osworld.files import BadTask
from deskgym.osworld.machine import Command, Output, argv
from deskgym.osworld.parts import getter


def _run(context: Context, command: Command, shell: object) -> Output | None:
    try:
        words = command if shell else argv(command)
    except ValueError as error:
        if context.machine.platform != "Windows":
            raise BadTask(f"The command {command!r:.200} cannot be split into words: {error}.") from error
        words = command
    if not words:
        raise BadTask("The command is empty.")
    try:
        output = context.machine.execute(command, shell)
    except GuestError:
        return None
    return None if "\ufffd" in output.stdout + output.stderr else output  # OSWorld gives up on what is not UTF-8.


@getter("general")
def vm_command_line(context: Context, *, command: str | list[str], shell: object = False, **_: object) -> str | None:
    return output.stdout if (output := _run(context, command, shell)) else None


@getter("general")
def vm_command_error(context: Context, *, command: str | list[str], shell: object = False, **_: object) -> str | None:
    return output.stderr if (output := _run(context, command, shell)) else None


@getter("general")
def vm_terminal_output(context: Context, **_: object) -> str | None:
    try:
        return context.machine.terminal_output() if context.machine.platform == "Linux" else None
    except GuestError:
        return None
