"""What an agent may observe and do besides the usual, or may not do."""

import ast
import re
from collections.abc import Iterable, Sequence
from typing import Literal, Self, get_args

from deskgym.core.actions import Action, Code, SystemAction
from deskgym.core.errors import ActionError, UsageError, nearest
from deskgym.core.validation import Record

Observed = Literal["frames", "events"]
Allowed = Literal["shell", "dbus", "uno"]
_INPUT = """
click leftClick rightClick middleClick doubleClick tripleClick mouseDown mouseUp move moveTo moveRel drag dragTo dragRel
scroll hscroll vscroll write typewrite press hotkey shortcut keyDown keyUp sleep
"""
_PLAIN_CALLS = {"time.sleep", *(f"pyautogui.{name}" for name in _INPUT.split())}
_MODULES = ("pyautogui", "time")
_SETTINGS = ("pyautogui.PAUSE", "pyautogui.FAILSAFE")
_VARIABLE = re.compile(r"[xy]\d?|tag_\d+")  # Any other name may be a built-in function, which `tween=` would call.


def _names(given: str | Iterable[str], known: Sequence[str], what: str) -> list[str]:
    names = set(re.findall(r"[^,\s]+", (given if isinstance(given, str) else ",".join(given)).lower()))
    for name in sorted(names.difference(known)):
        raise UsageError(f"Cannot {what} {name!r}: there are {', '.join(known)}.{nearest(name, known)}")
    return [name for name in known if name in names]


class Extras(Record):
    observe: tuple[Observed, ...] = ()
    allow: tuple[Allowed, ...] = ()
    input_only: bool = False

    @classmethod
    def given(cls, observe: str | Iterable[str], allow: str | Iterable[str], input_only: bool) -> Self:
        """From the user's values, which commas may separate."""
        if (allowed := _names(allow, get_args(Allowed), "allow")) and input_only:
            raise UsageError(f"Mouse and keyboard only rules out {allowed[0]}: give one or the other.")
        observed = _names(observe, get_args(Observed), "observe")
        return cls.model_validate({"observe": observed, "allow": allowed, "input_only": input_only})

    def permit(self, actions: Sequence[Action]) -> None:
        """Raises `ActionError` before any of a turn is done."""
        for action in actions:
            if isinstance(action, SystemAction) and action.type not in self.allow:
                raise ActionError(f"{action.type} actions are not allowed here: use mouse and keyboard.")
            if isinstance(action, Code) and self.input_only and (line := _beyond_input(action.source)):
                raise ActionError(f"Only PyAutoGUI's mouse and keyboard calls with plain values are allowed: {line}")


def _beyond_input(source: str) -> str:
    """The first statement that is more than input."""
    try:
        statements = ast.parse(source).body
        return next((ast.unparse(each)[:100] for each in statements if not _is_input(each)), "")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return "the code cannot be parsed"


def _is_input(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import(names=names):
            return all(each.name in _MODULES and not each.asname for each in names)
        case ast.Assign(targets=[target], value=value):
            return (_is_variable(target) or ast.unparse(target) in _SETTINGS) and _is_value(value)
        case ast.Expr(value=ast.Call(func=function, args=arguments, keywords=keywords)):
            values = [*arguments, *(keyword.value for keyword in keywords)]
            return ast.unparse(function) in _PLAIN_CALLS and all(map(_is_value, values))
    return isinstance(statement, ast.Expr) and _is_value(statement.value)


def _is_variable(node: ast.expr) -> bool:
    if isinstance(node, ast.Tuple):
        return all(map(_is_variable, node.elts))
    return isinstance(node, ast.Name) and bool(_VARIABLE.fullmatch(node.id))


def _is_value(node: ast.expr) -> bool:
    match node:
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return all(map(_is_value, items))
        case ast.UnaryOp(operand=inner) | ast.Starred(value=inner):
            return _is_value(inner)
    return isinstance(node, ast.Constant) or _is_variable(node)
