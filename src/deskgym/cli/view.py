from typing import Annotated

import typer

from deskgym.cli import options
from deskgym.core.errors import UsageError


def view(
    folder: Annotated[
        str | None, typer.Argument(help="A run, or a folder of runs.", show_default="none: all your running desktops")
    ] = None,
    port: options.Port = 0,
    browser: options.Browser = True,
    tasks: options.MovedTasks = None,
    assets: options.Assets = None,
    plugin: options.Plugins = None,
) -> None:
    """Look through runs in the browser, review them, and watch their desktops."""
    from deskgym.runs.stores import place
    from deskgym.viewer.server import Viewer

    if (root := place(folder) if folder else None) and not root.is_dir():
        raise UsageError(f"There is no folder {folder}.")
    given, _ = options.chosen(tasks or [], assets, plugin)
    with Viewer(root, port, tasks=given, assets=assets) as viewer:
        viewer.announce(browser=browser)
        options.wait_for_the_end()
