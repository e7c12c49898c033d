from collections.abc import Callable
from typing import TypeVar

import typer

app = typer.Typer(no_args_is_help=True, help="OSWorld's scripts, with their flags and their result tree.")
Command = TypeVar("Command", bound=Callable[[typer.Context], None])


def _script(name: str) -> Callable[[Command], Command]:
    """Its arguments, `--help` included, go to the script's own parser."""
    settings = {"allow_extra_args": True, "ignore_unknown_options": True, "allow_interspersed_args": False}
    return app.command(name, context_settings=settings, add_help_option=False)


@_script("quickstart")
def quickstart(context: typer.Context) -> None:
    """Start a desktop, and do and grade a small task."""
    from deskgym.osworld.scripts.quickstart import main

    raise typer.Exit(main(context.args))


@_script("run")
def run(context: typer.Context) -> None:
    """Play tasks, as run.py does."""
    from deskgym.osworld.scripts.run import main

    raise typer.Exit(main(context.args))


@_script("run-multienv")
def run_multienv(context: typer.Context) -> None:
    """Play tasks side by side, as run_multienv.py does."""
    from deskgym.osworld.scripts.run import main

    raise typer.Exit(main(context.args, multienv=True))


@_script("show-result")
def show_result(context: typer.Context) -> None:
    """Summarise a result tree, as show_result.py does."""
    from deskgym.osworld.scripts.show_result import main

    raise typer.Exit(main(context.args))


@_script("manual-examine")
def manual_examine(context: typer.Context) -> None:
    """Do tasks yourself, as manual_examine.py does."""
    from deskgym.osworld.scripts.manual_examine import main

    raise typer.Exit(main(context.args))


@_script("exec")
def execute(context: typer.Context) -> None:
    """Run a script of an OSWorld checkout on deskgym."""
    from deskgym.osworld.scripts.execute import main

    main(context.args)
