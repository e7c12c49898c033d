from pathlib import Path
from typing import Annotated

import typer


def prompts(folder: Annotated[Path, typer.Argument(help="Where to write them. Files that it has are kept.")]) -> None:
    """Write the agents' prompts to a folder, to edit them and use them with --set prompts=FOLDER."""
    from deskgym.agents.templating import export

    print(f"Wrote {len(export(folder))} prompts to {folder}.")
