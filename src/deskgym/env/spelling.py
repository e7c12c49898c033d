"""Actions written as the calls that `parse` reads."""

from collections.abc import Iterable

from deskgym.core.actions import Action, Click, Code, DBus, Drag, Move, Point, Press, Scroll, Selector, Wait

_CLICKS = {("left", 2): "double_click", ("right", 1): "right_click"}


def _call(name: str, /, *arguments: object, **keywords: object) -> str:
    return f"{name}({', '.join([*map(repr, arguments), *(f'{key}={it!r}' for key, it in keywords.items())])})"


def _place(target: Point | Selector | None) -> tuple[tuple[object, ...], dict[str, object]]:
    if not isinstance(target, Selector):
        return target or (), {}
    fields = target.model_dump(exclude_none=True)
    if "id" in fields:
        fields["element_id"] = fields.pop("id")
    return (fields.pop("name"),) if "name" in fields else (), fields


def spelled(action: Action) -> str:
    given = action.model_dump(exclude_defaults=True)
    match action:
        case Code(source=source):
            return source
        case Click() | Move() | Scroll():
            where, how = _place(action.target)
            given.pop("target", None)
            if isinstance(action, Click) and (name := _CLICKS.get((action.button, action.count))):
                return _call(name, *where, **how, **({"modifiers": action.modifiers} if action.modifiers else {}))
            first = [given.pop("dy", 0)] if isinstance(action, Scroll) else []
            return _call(action.type, *first, *where, **how, **given)
        case DBus():
            bus = {"bus": action.bus} if "bus" in given else {}
            return _call("dbus", action.destination, action.path, action.method, *action.arguments, **bus)
        case Drag():
            ends = [given.pop(end) for end in ("start", "target") if end in given]
            return _call("drag", *(end["name"] if list(end) == ["name"] else end for end in ends), **given)
        case Press(keys=keys, count=1) if len(keys) > 1:
            return _call("hotkey", *keys)
        case Press(keys=keys):
            del given["keys"]
            return _call("press", keys[0] if len(keys) == 1 else keys, **given)
        case Wait(element=None, window=None, gone=False):
            return _call("wait", action.seconds)
        case Wait():
            where, how = _place(action.element)
            rest = {name: value for name, value in given.items() if name in ("window", "gone")}
            return _call("wait", *where, **how, **rest, seconds=action.seconds)
    return _call(action.type, *given.values())


def as_turn(actions: Iterable[Action]) -> str | list[str]:
    calls = list(map(spelled, actions))
    return calls[0] if len(calls) == 1 else calls
