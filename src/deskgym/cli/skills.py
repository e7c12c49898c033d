from pathlib import Path
from typing import Annotated

import typer


def skills(
    folders: Annotated[list[Path], typer.Argument(help="Run folders.")],
    out: Annotated[Path, typer.Option(help="The library, a JSON file. It is made if there is none.")],
) -> None:
    """Add what worked in runs to a library of skills, for the planner's --set skills=FILE."""
    from deskgym.runs.learning import learn

    before, after = learn(folders, out)
    print(f"{out} has {after} skills, of which {after - before} are new.")
