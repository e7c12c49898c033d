from typing import Annotated

import typer

from deskgym.cli import options
from deskgym.core.observation import ObservationType


def mcp(
    task: Annotated[str | None, typer.Argument(help="A task's id or file.", show_default="an empty desktop")] = None,
    seed: options.Seed = 0,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve HTTP on this port.", show_default="standard input")
    ] = None,
    observation: Annotated[ObservationType, typer.Option(help="What comes back from an action.")] = "screenshot",
    max_steps: Annotated[int | None, typer.Option(min=1, help="Turns allowed.", show_default="the task's")] = None,
    model: Annotated[
        str | None, typer.Option(help="The client's model, to size screenshots for.", show_default="any model")
    ] = None,
    screen: options.Screen = "1920x1080",
    observe: options.Observe = None,
    allow: options.Allow = None,
    input_only: options.InputOnly = False,
    provider: options.Provider = options.DEFAULT_PROVIDER,
    assets: options.Assets = None,
    network: options.Network = False,
    plugin: options.Plugins = None,
) -> None:
    """Offer a desktop or a task to an MCP client."""
    from deskgym.core.optional import needing
    from deskgym.env.making import make

    with needing("The MCP server", "'deskgym[mcp]'"):
        from deskgym.serve import listening
        from deskgym.serve.mcp import BLANK, server

    with make(
        options.one_task("mcp", task, assets, plugin) if task else BLANK,
        observation=observation,
        provider=provider,
        screen=options.screen_size(screen),
        max_steps=max_steps,
        network=network,
        observe=observe or (),
        allow=allow or (),
        input_only=input_only,
    ) as environment:
        if port is None:
            server(environment, seed, model).run()
            return
        tokens = listening.read_tokens(None)
        application = server(environment, seed, model, redacted=True).streamable_http_app()
        with listening.Listener(application, tokens, "127.0.0.1", port) as listener:
            print(f"Serving MCP at {listener.url}/mcp", flush=True)
            listening.tell_token(tokens)
            options.wait_for_the_end()
