from pathlib import Path
from typing import Annotated

import typer

from deskgym.cli import options


def generate(
    application: Annotated[
        str, typer.Argument(help="Such as calc, writer, chromium, gimp, vscode, files or terminal.")
    ],
    model: Annotated[str, typer.Option(help="NAME, SERVICE:NAME or NAME@URL.")],
    out: Annotated[Path, typer.Option(help="The folder for the tasks that are kept.")] = Path("generated"),
    count: Annotated[int, typer.Option(min=1, max=10_000, help="Tasks to ask for.")] = 5,
    rounds: Annotated[int, typer.Option(min=1, max=20, help="Tries at each.")] = 3,
    idea: Annotated[str, typer.Option(help="What the tasks should be about.")] = "",
    pictures: Annotated[bool, typer.Option(help="Show the model the screen on which a proof failed.")] = True,
    max_cost: Annotated[float | None, typer.Option(help="US dollars, at which it stops.")] = None,
    price: Annotated[str | None, typer.Option(help="As for run.", metavar="IN,OUT[,CACHED]")] = None,
    provider: options.Provider = options.DEFAULT_PROVIDER,
) -> None:
    """Have a model write data tasks. Only those that pass their proof are kept."""
    from deskgym.core.terminal import printable
    from deskgym.generation.generating import Generator
    from deskgym.models.budget import Budget, Limits
    from deskgym.models.endpoints import locate
    from deskgym.models.journal import Journal
    from deskgym.models.messages import Sampling
    from deskgym.models.model import Model
    from deskgym.providers import load_provider

    source, kept = load_provider(provider), 0
    with Journal(Budget(Limits.given(None, max_cost, price, Limits.retries))).opened():
        generator = Generator(application, idea, Model(locate(model), Sampling()), source, out, pictures=pictures)
        source.prepare()
        for number in range(1, count + 1):
            for verdict in generator.attempts(rounds):
                kept += bool(verdict.file)
                outcome = f"kept {verdict.file}" if verdict.file else f"rejected: {' '.join(verdict.faults)}"
                print(printable(f"[{number}/{count}] {outcome}"), flush=True)
    print(f"{kept} of {count} tasks are proven and kept.")
    raise typer.Exit(int(not kept))
