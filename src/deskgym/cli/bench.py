import json
from typing import Annotated

import typer

from deskgym.cli import options
from deskgym.core.errors import UsageError, nearest


def bench(
    parts: Annotated[
        list[str] | None,
        typer.Argument(
            help="speed, reset, memory, stale, endurance, viewer, scheduling, pool or rollouts.", show_default="all"
        ),
    ] = None,
    repeats: Annotated[
        int, typer.Option(min=1, max=200, help="Calls timed for each median. The long episode has 50 steps for each.")
    ] = 20,
    seeds: Annotated[int, typer.Option(min=1, help="Seeds of each smoke solution watched for stale frames.")] = 1,
    provider: options.Provider = options.DEFAULT_PROVIDER,
    as_json: options.Json = False,
) -> None:
    """Measure deskgym beside OSWorld's method on one desktop. All parts take about 40 minutes."""
    from deskgym.bench import results
    from deskgym.providers import load_provider

    for part in parts or ():
        if part not in results.PARTS:
            raise UsageError(f"Unknown part {part!r}.{nearest(part, results.PARTS)}")
    found = results.measure(load_provider(provider), parts or results.PARTS, repeats=repeats, seeds=seeds)
    if as_json:
        print(json.dumps(found, indent=1))
    else:
        results.show(found)
