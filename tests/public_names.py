"""Lists all that a program may rely on, a line for each. Run it to add today's to `public_names.txt`.

A line of that file is never changed or removed: that would break someone's program.
"""

import inspect
import pkgutil
from importlib import import_module
from pathlib import Path

import anyio
import typer.main

import deskgym
import deskgym.authoring
from deskgym.bench.scheduling import StandIn
from deskgym.cli import app
from deskgym.serve import api, mcp
from deskgym.serve.offer import Offer

RECORD = Path(__file__).with_suffix(".txt")
COMPAT = Path(__file__).parents[1] / "compat/src"
OURS = ("deskgym.", "deskgym_client.")
_MARKS = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}


def _parameters(name, function):
    """With its place if it may be given by place, and `=` if it may be left out."""
    given = (each for each in inspect.signature(function).parameters.values() if each.name not in ("self", "cls"))
    for place, each in enumerate(given):
        where = f"{place}: " if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD) else ""
        if not each.name.startswith("_"):
            yield f"{name}({where}{_MARKS.get(each.kind, '')}{each.name}{'' if each.default is each.empty else '='})"


def _members(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith(OURS)]
    members = {key for base in ours for key in (*vars(base), *inspect.get_annotations(base))} - {"model_config"}
    for member in (each for each in members if not each.startswith("_") and each != "model_post_init"):
        yield f"{name}.{member}"
        if inspect.isroutine(value := getattr(kind, member, None)) and value.__module__.startswith(OURS):
            yield from _parameters(f"{name}.{member}", value)
    if hasattr(kind, "model_fields"):
        yield from (f"{name}({key}{'' if it.is_required() else '='})" for key, it in kind.model_fields.items())
    elif any("__init__" in vars(it) and not getattr(it, "_is_protocol", 0) for it in ours):
        yield from _parameters(name, kind)


def _python():
    authoring = (each.name for each in pkgutil.iter_modules(deskgym.authoring.__path__, "deskgym.authoring."))
    for module in ("deskgym", "deskgym.envs", "deskgym_client", *(each for each in authoring if "._" not in each)):
        for member in import_module(module).__all__:
            yield (name := f"{module}.{member}")
            if inspect.isclass(value := getattr(import_module(module), member)):
                yield from _members(name, value)
            elif inspect.isfunction(value):
                yield from _parameters(name, value)


def _osworld():
    """Their arguments are OSWorld's, and tests/osworld holds them to that."""
    for file in COMPAT.rglob("*.py"):
        module = ".".join(file.relative_to(COMPAT).with_suffix("").parts).removesuffix(".__init__")
        if not module.startswith("deskgym_osworld"):
            yield module
            yield from (f"{module}.{name}" for name in vars(import_module(module)).get("__all__", ()))


def _commands(name, command):
    yield f"$ {name}"
    for each in command.params:
        yield from (f"$ {name} {flag}" for flag in (*each.opts, *each.secondary_opts) if flag.startswith("-"))
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", inner)


def _servers():
    offer = Offer([], StandIn(), desktops=1, warm=0)
    document = api.application(offer).openapi()
    offer.close()
    yield from (f"{verb.upper()} {path}" for path, verbs in document["paths"].items() for verb in verbs)
    for name, schema in document["components"]["schemas"].items():
        yield from (f"JSON {name}.{key}" for key in schema.get("properties", ()))
    for tool in anyio.run(mcp.server(deskgym.make("calc/line-totals", provider=StandIn()), 0).list_tools):
        yield f"MCP {tool.name}"
        yield from (f"MCP {tool.name}({key})" for key in tool.input_schema["properties"])


def public_names():
    return {*_python(), *_osworld(), *_commands("deskgym", typer.main.get_command(app)), *_servers()}


def recorded():
    return set(RECORD.read_text().splitlines())


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded() | public_names())))
