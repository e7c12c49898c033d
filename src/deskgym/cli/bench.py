import json
import os
import platform
from importlib import import_module
from typing import Annotated

import typer

from deskgym.bench import PARTS
from deskgym.cli import options
from deskgym.core.errors import UsageError, nearest


def bench(
    parts: Annotated[list[str] | None, typer.Argument(help=f"{', '.join(PARTS)}.", show_default="all")] = None,
    repeats: Annotated[
        int, typer.Option(min=1, max=200, help="Calls timed for each median. The other parts' sizes follow it.")
    ] = 20,
    provider: options.Provider = options.DEFAULT_PROVIDER,
    as_json: options.Json = False,
) -> None:
    """Measure speed and memory, each beside a peer. On two cores, all parts take about 90 minutes."""
    from deskgym.core.terminal import console
    from deskgym.providers import load_provider

    for part in parts or ():
        if part not in PARTS:
            raise UsageError(f"Unknown part {part!r}.{nearest(part, PARTS)}")
    modules = {part: import_module(f"deskgym.bench.{PARTS[part]}") for part in parts or PARTS}
    source, out = load_provider(provider), console(stderr=as_json)
    found = {"image": source.prepare(), "cores": os.cpu_count(), "system": platform.platform()}
    out.print(f"Image {found['image']}, {found['cores']} cores, {found['system']}")
    for part, module in modules.items():
        with console(stderr=True).status(f"Measuring {part}"):
            found[part] = module.measure(source, repeats)
        out.print(module.describe(found[part]), soft_wrap=True)
    if as_json:
        print(json.dumps(found, indent=1))
