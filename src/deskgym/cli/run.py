import re
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from deskgym.cli import options
from deskgym.core.errors import UsageError
from deskgym.core.observation import ObservationType, Protocol


def _size(screen: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)[xX](\d+)", screen.strip())):
        raise UsageError(f"--screen takes WIDTHxHEIGHT, such as 1280x720, not {screen!r}.")
    return int(match[1]), int(match[2])


def run(
    selection: options.Selection,
    agent: Annotated[str, typer.Option(help="solution, noop, give-up, or module:Class.")],
    out: Annotated[Path | None, typer.Option(help="The run folder.", show_default="a new one in runs/")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="The first seed.")] = 0,
    repeats: Annotated[int, typer.Option(min=1, max=100_000, help="Seeds to play, counting up.")] = 1,
    workers: Annotated[int, typer.Option(min=1, help="Episodes played side by side.")] = 1,
    max_steps: Annotated[int | None, typer.Option(min=1, help="Turns allowed.", show_default="the task's")] = None,
    observation: Annotated[ObservationType, typer.Option(help="What the agent sees.")] = "screenshot",
    provider: options.Provider = "sandbox",
    assets: options.Assets = None,
    network: options.Network = False,
    plugin: options.Plugins = None,
    protocol: Annotated[Protocol, typer.Option(help="osworld has its pauses, and no error feedback.")] = "deskgym",
    screen: Annotated[str, typer.Option(help="The screen's size.")] = "1920x1080",
    memory_mib: Annotated[int, typer.Option(help="Each desktop's memory limit.")] = 4096,
    disk_mib: Annotated[int, typer.Option(help="Each desktop's limit on what it writes.")] = 2048,
    strict_settle: Annotated[bool, typer.Option("--strict-settle", help="Wait for late repaints too.")] = False,
    retries: Annotated[int, typer.Option(min=0, help="Further attempts after a harness error.")] = 2,
) -> None:
    """Play tasks and grade them. The same command again resumes the run in --out."""
    from deskgym.env.environment import desktop_spec
    from deskgym.reports.summary import Run
    from deskgym.reports.terminal import show
    from deskgym.runs import local
    from deskgym.runs.records import Settings

    settings = Settings(
        agent=agent,
        observation=observation,
        provider=provider,
        desktop=desktop_spec(_size(screen), memory_mib=memory_mib, disk_mib=disk_mib, network=network),
        max_steps=max_steps,
        strict_settle=strict_settle,
        protocol=protocol,
    )
    tasks, refused = options.chosen(selection, assets, plugin)
    out = out or Path("runs", f"{datetime.now():%Y-%m-%d-%H%M%S}")
    seeds = range(seed, seed + repeats)
    try:
        results = local.run(tasks, seeds, settings, out, workers=workers, retries=retries)
    except KeyboardInterrupt:
        typer.echo(f"Interrupted. To resume, run the same command with --out {out}", err=True)
        raise
    show([Run.read(out)])
    options.leave(refused, any(result.status == "error" for result in results))
