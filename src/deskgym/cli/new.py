import shlex
from pathlib import Path
from typing import Annotated

import typer


def new(
    path: Annotated[Path, typer.Argument(help="A new .py, .yaml or .json file, or a folder to put a Python task in.")],
) -> None:
    """Write a task to start from. It verifies as it is."""
    from deskgym.authoring._scaffold import scaffold

    file = shlex.quote(str(scaffold(path)))
    print(f"Wrote {file}. Prove it with: deskgym verify {file}")
