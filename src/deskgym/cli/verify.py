import json
from pathlib import Path
from typing import Annotated

import typer

from deskgym.cli import options


def verify(
    selection: options.Selection,
    seed: options.Seed = 0,
    workers: Annotated[int, typer.Option(min=1, max=options.MAX_WORKERS, help="Tasks proven side by side.")] = 1,
    keep: Annotated[Path | None, typer.Option(help="A folder for each task's first and last screenshot.")] = None,
    provider: options.Provider = options.DEFAULT_PROVIDER,
    assets: options.Assets = None,
    network: options.Network = False,
    plugin: options.Plugins = None,
    as_json: options.Json = False,
) -> None:
    """Prove graders: doing nothing and near misses fail, and solutions and other right results score 1."""
    from deskgym.core.desktop import DesktopSpec
    from deskgym.providers import extended_images, load_provider, sizing
    from deskgym.verify import audit

    tasks, refused = options.chosen(selection, assets, plugin)
    source, desktop = load_provider(provider), DesktopSpec(network=network)
    sizing.require_memory(source, desktop, {"--workers": min(workers, len(tasks))})
    image = source.prepare()
    extended_images(tasks, source)
    proofs = audit.audit(tasks, seed, source, desktop, workers, keep)
    if as_json:
        print(json.dumps(audit.as_json(proofs, image) | {"refused": refused}, indent=1))
    else:
        audit.show(proofs, image)
    options.leave(refused, any(proof.status in ("failed", "error") for proof in proofs))
