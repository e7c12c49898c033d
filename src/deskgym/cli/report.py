import json
from pathlib import Path
from typing import Annotated

import typer

from deskgym.cli import options


def report(
    folders: Annotated[list[Path], typer.Argument(help="Run folders.")],
    human_steps: options.HumanSteps = None,
    as_json: options.Json = False,
) -> None:
    """Show the scores of runs. Several are compared task by task."""
    from deskgym.reports import summary, terminal
    from deskgym.reports.human_steps import read_human_steps

    human = read_human_steps(human_steps)
    runs = [summary.Run.read(folder) for folder in folders]
    if as_json:
        print(json.dumps(summary.as_json(runs, human), indent=1))
    else:
        terminal.show(runs, human)
