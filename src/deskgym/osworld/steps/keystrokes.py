"""Tasks press keys through `python -c`, with fixed sleeps in between. Here each press waits for the last one."""

import ast
import time

from deskgym.core.actions import Code
from deskgym.core.errors import ActionError
from deskgym.env import acting
from deskgym.osworld.context import Context
from deskgym.osworld.machine import Command, Machine

_EFFECT_SECONDS = 30
_LONGEST_SLEEP = 1


def _statements(source: str) -> list[str | float] | None:
    """PyAutoGUI calls and seconds to sleep, or None if the source does anything else."""
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return None  # The desktop's own Python will say so.
    found: list[str | float] = []
    for statement in module.body:
        match statement:
            case ast.Import(names=names) if all(ast.unparse(name) in ("pyautogui", "time") for name in names):
                pass
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("time"), "sleep"), [ast.Constant(int() | float() as pause)])):
                found.append(float(pause))
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("pyautogui")))):
                found.append(ast.unparse(statement))
            case _:
                return None
    return found if any(isinstance(each, str) for each in found) else None


def play(context: Context, command: Command) -> bool:
    """False, with nothing done, if the command is not such a script or the desktop is another's."""
    match command:
        case ["python" | "python3", "-c", source] if type(context.machine) is Machine:
            statements = _statements(source)
        case _:
            return False
    for statement in statements or ():
        if isinstance(statement, float):
            if context.desktop.settle(limit=statement):
                time.sleep(max(0, context.acted + min(statement, _LONGEST_SLEEP) - time.monotonic()))
            continue
        try:
            acting.perform(Code(source=statement), context.desktop, "osworld")
        except ActionError as error:
            context.note_failure(statement, str(error))
            break
        context.settle(3 if _playing(context) else _EFFECT_SECONDS)
    return statements is not None


def _playing(context: Context) -> bool:
    return any(window.title.endswith(" - VLC media player") for window in context.desktop.windows())
