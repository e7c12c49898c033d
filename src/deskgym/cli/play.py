from typing import Annotated

import typer

from deskgym.cli import options
from deskgym.core.observation import ObservationType


def play(
    task: Annotated[str, typer.Argument(help="A task's id or file.")],
    seed: options.Seed = 0,
    out: options.Out = None,
    port: options.Port = 0,
    browser: options.Browser = True,
    max_steps: Annotated[int | None, typer.Option(min=1, help="Turns allowed.", show_default="10,000")] = None,
    observation: Annotated[ObservationType, typer.Option(help="What is stored after each turn.")] = "screenshot",
    screen: options.Screen = "1920x1080",
    session: options.Session = "gnome",
    record: options.Record = False,
    provider: options.Provider = options.DEFAULT_PROVIDER,
    assets: options.Assets = None,
    network: options.Network = False,
    plugin: options.Plugins = None,
) -> None:
    """Do a task yourself, in the browser or at a prompt. It is stored as a run that can be replayed."""
    from deskgym.desktop import recording
    from deskgym.env.making import desktop_spec
    from deskgym.runs.records import PERSON, Settings
    from deskgym.viewer.playing import MAX_TURNS, play_by_hand

    if record:
        recording.require()
    desktop = desktop_spec(options.screen_size(screen), network=network, session=session)
    settings = Settings(
        agent=PERSON, observation=observation, provider=provider, desktop=desktop, max_steps=max_steps or MAX_TURNS
    )
    tasks = [options.one_task("play", task, assets, plugin)]
    (result,) = play_by_hand(
        tasks, seed, settings, out or options.new_folder(), port=port, browser=browser, record=record
    )
    raise typer.Exit(int(result.status == "error"))
