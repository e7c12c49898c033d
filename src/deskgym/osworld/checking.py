"""Holds a task file to the steps, getters and metrics that it names, before any desktop starts."""

import inspect
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from deskgym.core.errors import UsageError, nearest
from deskgym.core.validation import explain
from deskgym.osworld.files import BadTask, plain_name
from deskgym.osworld.parts import GETTERS, METRICS, STEPS, Object, Parts
from deskgym.osworld.schema import TaskFile

_FILE_NAMES = ("dest", "stdout", "stderr")


@cache
def _adapter(function: Callable[..., Any], name: str) -> TypeAdapter[Any]:
    hint = get_type_hints(function, include_extras=True).get(name, Any)
    return TypeAdapter(tuple[hint], config=ConfigDict(arbitrary_types_allowed=True))  # type: ignore[valid-type]


def with_numbers(function: Callable[..., Any], given: Object) -> Object:
    """The arguments of a step or getter, in which numbers that were typed as text are numbers."""
    if not inspect.isfunction(function):
        return given

    def read(name: str, value: Any) -> Any:
        if name not in function.__annotations__:
            return value
        try:
            (validated,) = _adapter(function, name).validate_python((value,))
        except ValidationError:  # A program that calls the function itself may pass what a file may not.
            return value
        match value, validated:
            case (str(), int() | float() as number) if not isinstance(number, bool):
                return number
            case ([*_], [int(), *_] as numbers):
                return numbers
        return value

    return {name: read(name, value) for name, value in given.items()}


def _call_faults(function: Callable[..., Any], positional: int, given: Object, typed: bool) -> Iterator[str]:
    """Each starts with the faulty key, if there is one."""
    signature = inspect.signature(function)
    try:
        bound = signature.bind_partial(*[None] * positional).arguments
    except TypeError:
        yield ": the metric takes no `expected`"
        return
    kinds = inspect.Parameter
    rest = {name: each for name, each in signature.parameters.items() if name not in bound}
    named = {name: each for name, each in rest.items() if each.kind not in (kinds.VAR_KEYWORD, kinds.VAR_POSITIONAL)}
    yield from (
        f".{name}: Field required" for name, it in named.items() if it.default is it.empty and name not in given
    )
    for name, value in given.items():
        if name in bound and signature.parameters[name].kind is kinds.POSITIONAL_OR_KEYWORD:
            yield f".{name}: this name is reserved"
        elif name in named and typed:
            try:
                _adapter(function, name).validate_python((value,))
            except ValidationError as error:
                yield f".{name}{explain(error).split('; ')[0].removeprefix('0')}"
        elif name not in named and not any(each.kind is kinds.VAR_KEYWORD for each in rest.values()):
            yield f".{name}: unknown parameter.{nearest(name, named)}".rstrip(".")


def _part_faults(parts: Parts, name: str, named_at: str, given: Object, given_at: str, positional: int) -> list[str]:
    if name not in parts:
        return [f"{named_at}: unknown {parts.kind} {name[:80]!r}.{nearest(name[:80], parts)}".rstrip(".")]
    function = parts[name].function
    faults = _call_faults(function, positional, given, parts is not METRICS and inspect.isfunction(function))
    return [given_at + fault for fault in faults]


def _name_faults(place: str, given: Object) -> Iterator[str]:
    for key in _FILE_NAMES:
        value = given.get(key)
        for name in value if isinstance(value, list) else [value]:
            try:
                if name and isinstance(name, str):
                    plain_name(name)
            except BadTask as bad:
                yield f"{place}.{key}: {str(bad).rstrip('.')}"


def _faults(file: TaskFile) -> Iterator[str]:
    for place, step in file.steps():
        yield from _part_faults(STEPS, step.type, f"{place}.type", step.parameters, f"{place}.parameters", 1)
        yield from _name_faults(f"{place}.parameters", step.parameters)
    for place, getter in file.getters():
        yield from _part_faults(GETTERS, getter.type, f"{place}.type", getter.keys, place, 1)
        yield from _name_faults(place, getter.keys)
    for number, entry in enumerate(file.evaluator.entries):
        places = file.place("func", number), entry.options, file.place("options", number)
        for fault in _part_faults(METRICS, entry.func, *places, len(entry.getters)):
            if not entry.expected and fault.endswith("Field required"):
                fault += f", or else {file.place('expected', number)}"
            yield fault


def check(file: TaskFile, source: str) -> None:
    """Raises a `UsageError` that names the first faulty field. Then it applies `with_numbers`."""
    if fault := next(_faults(file), None):
        raise UsageError(f"{source} is not a valid task: {fault}.")
    for _, step in file.steps():
        step.parameters = with_numbers(STEPS[step.type].function, step.parameters)
    for _, getter in file.getters():
        (getter.model_extra or {}).update(with_numbers(GETTERS[getter.type].function, getter.keys))
