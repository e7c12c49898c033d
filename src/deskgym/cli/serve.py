from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from deskgym.cli import options


def serve(
    selection: Annotated[
        list[str] | None, typer.Argument(help="The tasks that clients may name.", show_default="core long")
    ] = None,
    host: Annotated[str, typer.Option(help="0.0.0.0 offers it to other machines.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 is any that is free.")] = 8700,
    desktops: Annotated[
        int | None, typer.Option(min=1, max=options.MAX_WORKERS, help="In use at once.", show_default="as many as fit")
    ] = None,
    warm: Annotated[
        int | None, typer.Option(min=0, max=1000, help="Further desktops set up ahead.", show_default="half as many")
    ] = None,
    lease: Annotated[
        int, typer.Option("--lease-seconds", min=1, max=86_400, help="How long a silent client keeps a desktop.")
    ] = 60,
    tokens: Annotated[
        Path | None, typer.Option(help="A file with a token for each client.", show_default="DESKGYM_TOKEN")
    ] = None,
    grader_tokens: Annotated[
        Path | None,
        typer.Option(help="A file of tokens that read whole grades, and no more.", show_default="DESKGYM_GRADER_TOKEN"),
    ] = None,
    session: options.Session = "gnome",
    memory_mib: options.Memory = 4096,
    disk_mib: options.Disk = 2048,
    provider: options.Provider = options.DEFAULT_PROVIDER,
    assets: options.Assets = None,
    network: options.Network = False,
    plugin: options.Plugins = None,
) -> None:
    """Offer episodes and desktops over HTTP."""
    from deskgym.core.optional import needing
    from deskgym.env.making import desktop_spec
    from deskgym.providers import load_provider, sizing

    with needing("The server", "'deskgym[serve]'"):
        from deskgym.serve import api, listening
        from deskgym.serve.offer import Offer

    known, source = listening.read_tokens(tokens), load_provider(provider)
    graders = listening.read_grader_tokens(grader_tokens, known)
    limits = desktop_spec((1920, 1080), memory_mib=memory_mib, disk_mib=disk_mib, network=network, session=session)
    tasks, _ = options.chosen(selection or ["core", "long"], assets, plugin)
    count = desktops or sizing.automatic(source, limits)
    count = sizing.capped(count, source, asked=bool(desktops), across_machines=False)
    if warm is None:
        warm = min(count // 2, max(0, sizing.room(source, limits) - count))
    sizing.require_memory(source, limits, {"--desktops": count, "--warm": warm})
    offer = Offer(tasks, source, desktops=count, warm=warm, lease=lease, limits=limits)
    with closing(offer), listening.Listener(api.application(offer), known, host, port, lease, graders) as listener:
        print(f"Serving {len(tasks)} tasks on {count} desktops at {listener.url}", flush=True)
        if not tokens:
            listening.tell_token(known)
        options.wait_for_the_end()
