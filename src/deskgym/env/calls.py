"""Element actions: calls such as `click('File')`. They are read, never run."""

import ast
import builtins
import inspect
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from deskgym.core import actions
from deskgym.core.actions import Action
from deskgym.core.errors import ActionError, nearest


def _target(
    target: Any = None,
    y: Any = None,
    *,
    x: Any = None,
    name: Any = None,
    element_id: Any = None,
    role: Any = None,
    index: Any = None,
) -> Any:
    """Any of the ways to name a place: a name, an id, a point, or x and y."""
    if sum(value is not None for value in (target, x, name, element_id)) > 1:
        raise ActionError("Name the target in one way only.")
    if y is not None or x is not None:
        return target if x is None else x, y
    if target is not None and not isinstance(target, str):
        return target
    fields = {"id": element_id, "name": name if target is None else target, "role": role, "index": index}
    return actions.Selector(**fields) if any(value is not None for value in fields.values()) else None


def _keys(*keys: Any) -> Any:
    """`'ctrl', 's'`, `['ctrl', 's']` and `'ctrl+s'` are the same."""
    if len(keys) != 1:
        return keys
    if isinstance(keys[0], str):
        head, plus = (keys[0][:-2], ["+"]) if keys[0].endswith("++") else (keys[0], [])
        return [head] if len(head) == 1 else [key.strip() for key in head.split("+")] + plus
    return keys[0]


def _click(*where: Any, button: Any = "left", count: Any = 1, modifiers: Any = (), **how: Any) -> Action:
    return actions.Click(target=_place(*where, **how), button=button, count=count, modifiers=_keys(modifiers))


def _move(*where: Any, **how: Any) -> Action:
    return actions.Move(target=_place(*where, **how))


def _drag(start: Any, end: Any = None, button: Any = "left") -> Action:
    start, end = (None, start) if end is None else (start, end)
    return actions.Drag(start=start, target=end, button=button)


def _scroll(dy: Any = 0, *where: Any, dx: Any = 0, **how: Any) -> Action:
    return actions.Scroll(dx=dx, dy=dy, target=_place(*where, **how))


def _wait(what: Any = None, *, seconds: Any = None, window: Any = None, gone: Any = False, **how: Any) -> Action:
    if not isinstance(what, str | None):
        what, seconds = None, what
    element = _place(what, **how)
    if seconds is None:
        seconds = 1 if element is None and window is None else 30
    return actions.Wait(seconds=seconds, element=element, window=window, gone=gone)


def _apply(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError as error:
        raise ActionError(f"Wrong arguments: {error}.") from None
    return function(*arguments, **keywords)


_place = partial(_apply, _target)


def _dbus(destination: Any, path: Any, method: Any, *arguments: Any, bus: Any = "session") -> Action:
    texts = tuple(str(each).lower() if isinstance(each, bool) else str(each) for each in arguments)
    return actions.DBus(destination=destination, path=path, method=method, arguments=texts, bus=bus)


CALLS: dict[str, Callable[..., Action]] = {
    "click": _click,
    "double_click": partial(_click, count=2),
    "right_click": partial(_click, button="right"),
    "move": _move,
    "drag": _drag,
    "mouse_down": lambda button="left": actions.MouseDown(button=button),
    "mouse_up": lambda button="left": actions.MouseUp(button=button),
    "scroll": _scroll,
    "type": lambda text: actions.Type(text=text),
    "press": lambda key, count=1: actions.Press(keys=_keys(key), count=count),
    "hotkey": lambda *keys: actions.Press(keys=_keys(*keys)),
    "key_down": lambda key: actions.KeyDown(key=key),
    "key_up": lambda key: actions.KeyUp(key=key),
    "shell": lambda command: actions.Shell(command=command),
    "dbus": _dbus,
    "uno": lambda source: actions.Uno(source=source),
    "wait": _wait,
    "ask": lambda question: actions.Ask(question=question),
    "done": lambda answer="": actions.Done(answer=answer),
    "fail": lambda reason="": actions.Fail(reason=reason),
}


def _as_call(statement: ast.stmt) -> tuple[str, ast.Call] | None:
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Name(id=name)) as call) if name in CALLS or name not in vars(builtins):
            return name, call
    return None


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError, OverflowError):
        raise ActionError(
            f"Arguments must be plain values, such as 'File' or 12, not {ast.unparse(node)[:80]}."
        ) from None


def _action(name: str, call: ast.Call) -> Action:
    if name not in CALLS:
        raise ActionError(f"Unknown action {name[:40]!r}.{nearest(name[:40], CALLS)}")
    keywords = {keyword.arg or "**": _literal(keyword.value) for keyword in call.keywords}
    action: Action = _apply(CALLS[name], *map(_literal, call.args), **keywords)
    return action


def parse_calls(module: ast.Module) -> Iterator[Action] | None:
    """The actions, or None if the source is more than a list of calls and so is a PyAutoGUI script."""
    calls = list(filter(None, map(_as_call, module.body)))
    return (_action(*each) for each in calls) if len(calls) == len(module.body) else None
