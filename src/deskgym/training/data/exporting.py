"""`deskgym export`, for data sets."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Literal

from deskgym.core.errors import UsageError
from deskgym.models.messages import Picture
from deskgym.runs.folder import names_in
from deskgym.training.data import chats, grounding
from deskgym.training.data.episodes import Episode
from deskgym.training.data.splits import Splits

Format = Literal["parquet", "chat", "grounding"]
FORMAT = 1
SUFFIXES = (".parquet", ".jsonl")


def _keep(root: Path, folder: str, data: bytes) -> str:
    picture = Picture(data)
    if not (file := root / (name := f"{folder}/{picture.digest[:20]}.{picture.kind}")).exists():
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(data)
    return name


def _write(kind: Format, episodes: Sequence[Episode], file: Path, images: str) -> int:
    if kind == "parquet":
        from deskgym.training.data import parquet

        return parquet.write(episodes, file)
    rows, count = chats.examples if kind == "chat" else grounding.pairs, 0
    with file.open("w", encoding="utf-8", errors="replace", newline="\n") as lines:
        for episode in episodes:
            for row in rows(episode, partial(_keep, file.parent, images)):
                lines.write(json.dumps({"format": FORMAT} | row) + "\n")
                count += 1
    return count


@contextmanager
def _whole(folder: Path) -> Iterator[Path]:
    """What is written there appears in `folder` only if all went well, and replaces nothing."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
            yield Path(scratch)
            for name in (name for name in os.listdir(scratch) if (folder / name).exists()):
                raise UsageError(f"{folder / name} exists: choose another --out.")
            for name in os.listdir(scratch):
                Path(scratch, name).rename(folder / name)
    except OSError as error:
        raise UsageError(f"Cannot write to {folder}: {error.strerror or error}.") from None


def export(episodes: Sequence[Episode], kind: Format, out: Path, splits: Splits) -> list[str]:
    """To one file, or to a folder with a file for each split. Returns what to tell the user."""
    suffix, single = SUFFIXES[kind != "parquet"], out.suffix.lower() in SUFFIXES
    if single and (out.suffix.lower() != suffix or splits.test or splits.validation):
        raise UsageError(f"For {kind}, --out is a folder; or without splits, a file that ends in {suffix}.")
    if out.is_file() or names_in(out):
        raise UsageError(f"{out} exists: choose another --out.")
    told, left_out, wanted = [], [], {"train": True, "validation": splits.validation, "test": splits.test}
    if kind == "chat":
        usable = [it for it in episodes if it.result.instruction and not it.result.taken_over]
        if unusable := len(episodes) - len(usable):
            left_out.append(f"Left out {unusable:,} episodes that were taken over, or whose instruction was not kept.")
        episodes = usable
    sides, dropped = splits.divide(episodes)
    left_out += [f"Left out {dropped:,} episodes that start as a held-out one does."] * bool(dropped)
    with _whole(folder := out.parent if single else out) as scratch:
        for side in filter(wanted.get, sides):
            file = scratch / (out.name if single else side + suffix)
            if count := _write(kind, sides[side], file, f"{out.stem}-images" if single else "images"):
                told.append(f"Wrote {count:,} rows of {len(sides[side]):,} episodes to {folder / file.name}.")
            else:
                file.unlink()
                told.append(f"Nothing falls to {side}: the shares hold only over many {splits.by}s.")
        if not os.listdir(scratch):
            why = "Grounding needs a run with --observation screenshot_a11y_tree." * (kind == "grounding")
            raise UsageError(" ".join(filter(None, ("The episodes give no rows.", why, *left_out))))
    return told + left_out
