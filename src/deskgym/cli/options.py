"""Arguments that several commands take."""

import re
import signal
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NoReturn

import typer

from deskgym.core.errors import UsageError
from deskgym.core.registry import DEFAULT_PROVIDER as DEFAULT_PROVIDER

if TYPE_CHECKING:
    from deskgym.core.task import Task

MAX_WORKERS = 20_000

Selection = Annotated[
    list[str], typer.Argument(help="Suites, task ids, globs, task files, folders or OSWorld index files.")
]
Provider = Annotated[
    str, typer.Option(help="Where desktops come from: NAME, NAME@IMAGE, module:Class or a server's URL.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**62, help="It decides the task's files and answers.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Assets = Annotated[Path | None, typer.Option(help="A read-only folder laid out as OSWorld's cache.")]
Network = Annotated[bool, typer.Option("--network", help="Let desktops reach the internet.")]
HumanSteps = Annotated[Path | None, typer.Option(help="A checkout of OSWorld-Human, or a file of its counts.")]
Judge = Annotated[str | None, typer.Option(help="A model that rates looks and wording.", metavar="MODEL")]
Plugins = Annotated[list[str] | None, typer.Option(help="A module that registers OSWorld steps, getters or metrics.")]
MovedTasks = Annotated[list[str] | None, typer.Option(help="A selection, for tasks that have moved.")]
Out = Annotated[Path | None, typer.Option(help="The run folder.", show_default="a new one in runs/")]
Screen = Annotated[str, typer.Option(help="The screen's size.")]
Session = Annotated[Literal["gnome", "light"], typer.Option(help="light has no GNOME Shell, and costs less.")]
Record = Annotated[bool, typer.Option("--record", help="Film the screen.")]
Observe = Annotated[list[str] | None, typer.Option(help="More to see: frames or events. May be repeated.")]
Allow = Annotated[list[str] | None, typer.Option(help="More to do: shell, dbus, uno or code. May be repeated.")]
InputOnly = Annotated[bool, typer.Option("--input-only", help="Allow only mouse and keyboard, on every task.")]
Memory = Annotated[int, typer.Option(help="Each desktop's memory limit.")]
Disk = Annotated[int, typer.Option(help="Each desktop's limit on what it writes.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The viewer's port.", show_default="any that is free")]
Browser = Annotated[bool, typer.Option(help="Open the browser.")]


def screen_size(screen: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)[xX](\d+)", screen.strip())):
        raise UsageError(f"--screen takes WIDTHxHEIGHT, such as 1280x720, not {screen!r}.")
    return int(match[1]), int(match[2])


def worker_count(workers: str) -> int | None:
    """None stands for as many as fit."""
    if (text := workers.strip().lower()) != "auto" and not (text.isdecimal() and 0 < int(text[:9]) <= MAX_WORKERS):
        raise UsageError(f"--workers takes auto, or a number from 1 to {MAX_WORKERS:,}, not {workers!r}.")
    return None if text == "auto" else int(text)


def new_folder() -> Path:
    return Path("runs", f"{datetime.now():%Y-%m-%d-%H%M%S}")


def chosen(selection: list[str], assets: Path | None, plugins: list[str] | None) -> tuple[list["Task"], list[str]]:
    """The tasks, and why others were refused. That is told at once, and ends the command if none is left."""
    from deskgym.core import registry
    from deskgym.core.selection import select
    from deskgym.core.terminal import printable

    for name in plugins or ():
        registry.import_users(f"plug-in {name!r}", name.removesuffix(".py"))
    refused: list[str] = []
    tasks = select(selection, assets, refused)
    refused = list(dict.fromkeys(refused))
    for reason in refused:
        typer.echo(f"deskgym: {printable(reason)}", err=True)
    if refused and not tasks:
        raise typer.Exit(2)
    return tasks, refused


def one_task(command: str, name: str, assets: Path | None, plugins: list[str] | None) -> "Task":
    if len(tasks := chosen([name], assets, plugins)[0]) != 1:
        raise UsageError(f"{name!r} names {len(tasks)} tasks, and {command} takes one. `deskgym tasks` lists them.")
    return tasks[0]


def wait_for_the_end() -> None:
    """Until Ctrl+C, or the signal with which a service is stopped."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        while True:  # A signal that the system hands to another thread would not end one long wait.
            time.sleep(0.2)


def leave(refused: list[str], failed: bool = False) -> NoReturn:
    if refused:
        typer.echo(f"deskgym: task files that were refused, as told above: {len(refused)}.", err=True)
    raise typer.Exit(2 if refused else int(failed))
