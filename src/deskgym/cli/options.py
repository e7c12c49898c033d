"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Selection = Annotated[
    list[str], typer.Argument(help="Suites, task ids, globs, task files, folders or OSWorld index files.")
]
Provider = Annotated[str, typer.Option(help="Where desktops come from: a name, or module:Class.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Assets = Annotated[Path | None, typer.Option(help="A read-only folder laid out as OSWorld's cache.")]
