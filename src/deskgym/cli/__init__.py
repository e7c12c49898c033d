"""The `deskgym` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from deskgym.cli import (
    bench,
    clean,
    doctor,
    export,
    generate,
    image,
    mcp,
    new,
    osworld,
    play,
    prompts,
    regrade,
    report,
    run,
    serve,
    skills,
    tasks,
    verify,
    view,
)
from deskgym.core.errors import DeskgymError, UsageError
from deskgym.core.exiting import limit_shutdown

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    *(run.run, report.report, view.view, play.play, export.export, regrade.regrade),
    *(tasks.tasks, verify.verify, new.new, prompts.prompts, skills.skills),
    *(generate.generate, serve.serve, mcp.mcp),
    *(doctor.doctor, clean.clean, bench.bench),
):
    app.command()(command)
app.add_typer(image.app, name="image")
app.add_typer(osworld.app, name="osworld")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"deskgym {version('deskgym')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Real desktops on which computer-use agents are evaluated and trained."""


def main() -> None:
    """Exit status: 0 if all went well, 1 for a harness error, 2 for bad usage or input."""
    status = 1
    try:
        app()
    except DeskgymError as error:
        print(f"deskgym: {error}", file=sys.stderr)
        sys.exit(status := 2 if isinstance(error, UsageError) else 1)
    except SystemExit as leaving:
        status = leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
        raise
    finally:
        limit_shutdown(status)
