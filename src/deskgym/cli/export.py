from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from deskgym.core.errors import UsageError


def _for_data(text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Data sets", **more)


def export(
    folders: Annotated[list[str], typer.Argument(help="Run folders, or OSWorld's result trees.")],
    out: Annotated[Path, typer.Option(help="A new folder, or a file that ends in .parquet, .jsonl, .mp4 or .gif.")],
    task: Annotated[str | None, typer.Option(help="Only this task. For a data set it may be a glob.")] = None,
    seed: Annotated[int | None, typer.Option(help="Only this seed.")] = None,
    kind: Annotated[
        Literal["parquet", "chat", "grounding"] | None,
        _for_data("What to write.", "--format", show_default="parquet; chat for .jsonl"),
    ] = None,
    min_score: Annotated[
        float | None, _for_data("The lowest score.", min=0, max=1, show_default="0; 1 for chat")
    ] = None,
    max_score: Annotated[float, _for_data("The highest score.", min=0, max=1)] = 1,
    test: Annotated[float, _for_data("The share that is held out for testing.")] = 0,
    validation: Annotated[float, _for_data("The share that is held out for validation.")] = 0,
    split_by: Annotated[Literal["task", "seed"], _for_data("What the splits do not share.")] = "task",
) -> None:
    """Write stored episodes as a data set, or one of them as a video."""
    from deskgym.reports import files, video
    from deskgym.reports.run import read_runs
    from deskgym.training.data import episodes, exporting
    from deskgym.training.data.splits import Splits

    suffix, splits = out.suffix.lower(), Splits(split_by, test, validation)
    if suffix in (".mp4", ".gif"):
        if kind:
            raise UsageError("--format is for data sets, and --out names a video.")
        run, key = video.chosen(read_runs(folders), task, seed)
        files.save(out, video.video(run, key, suffix.removeprefix(".")))
        print(f"Wrote {out}.")
        return
    if not kind and suffix[1:2].isalpha() and suffix not in exporting.SUFFIXES:
        raise UsageError(f"--out is a folder, or ends in .parquet, .jsonl, .mp4 or .gif, not in {suffix}.")
    kind = kind or ("chat" if suffix == ".jsonl" else "parquet")
    lowest = int(kind == "chat" and max_score == 1) if min_score is None else min_score
    if not (chosen := list(episodes.chosen(read_runs(folders), lowest, max_score, task, seed))):
        named = " of those named" if task or seed is not None else ""
        raise UsageError(f"No episode{named} scored from {lowest:g} to {max_score:g}.")
    print("\n".join(exporting.export(chosen, kind, out, splits)))
