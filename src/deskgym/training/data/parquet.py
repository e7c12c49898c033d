"""Episodes as Parquet, with a row for each observation."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from deskgym.core.errors import UsageError
from deskgym.core.optional import needing
from deskgym.env.spelling import spelled
from deskgym.training.data.episodes import Episode, Json

with needing("Parquet", "'deskgym[parquet]'"):
    import pyarrow as pa
    from pyarrow import parquet

FORMAT = 1
_GROUP_ROWS = 100
_IMAGE = pa.struct({"bytes": pa.binary(), "path": pa.string()})
_TEXTS = pa.list_(pa.string())
_SAID = "purpose", "reasoning", "reply"
_CALL = dict.fromkeys(_SAID, pa.string()) | {
    "prompt_token_ids": pa.list_(pa.int32()),
    "token_ids": pa.list_(pa.int32()),
    "tokens": _TEXTS,
    "logprobs": pa.list_(pa.float64()),
}
_COLUMNS = {
    **dict.fromkeys(("episode", "task", "domain"), pa.string()),
    "seed": pa.int64(),
    "score": pa.float64(),
    **dict.fromkeys(("player", "ending", "instruction"), pa.string()),
    "taken_over": pa.bool_(),
    "step": pa.int32(),
    "screenshot": _IMAGE,
    "frames": pa.list_(_IMAGE),
    **dict.fromkeys(("accessibility_tree", "error", "reply", "output"), pa.string()),
    **dict.fromkeys(("system_events", "events", "actions"), _TEXTS),
    **dict.fromkeys(("actions_json", "role"), pa.string()),
    **dict.fromkeys(("reached", "lost", "mistakes"), _TEXTS),
    "calls": pa.list_(pa.struct(_CALL)),
}
# By this, Hugging Face's `datasets` decodes the pictures.
_FEATURES = {"screenshot": {"_type": "Image"}, "frames": {"_type": "List", "feature": {"_type": "Image"}}}
_METADATA = {"huggingface": json.dumps({"info": {"features": _FEATURES}}), "deskgym_format": str(FORMAT)}
_SCHEMA = pa.schema(_COLUMNS, metadata=_METADATA)


def _rows(episode: Episode) -> Iterator[Json]:
    about = episode.about | episode.result.model_dump(include={"ending", "instruction", "taken_over"})
    for turn in episode.turns():
        seen, done, screenshot = turn.seen, turn.done, episode.part(turn.seen, "screenshot")
        reply = seen.question.reply if seen.question else ""
        yield about | {
            "player": episode.run.player,
            "step": seen.number,
            "screenshot": screenshot and {"bytes": screenshot},
            "frames": [{"bytes": episode.read(name)} for name in seen.frames],
            "accessibility_tree": episode.table(seen),
            "error": seen.error,
            "reply": reply,
            "output": seen.output,
            "system_events": [" ".join(event) for event in seen.system_events],
            "events": [event.get("name", "") for event in seen.events],
            "actions": [spelled(action) for action in turn.actions],
            "actions_json": json.dumps(done.actions if done else []),
            "role": turn.role,
            "reached": done.checkpoints.get("reached", []) if done else [],
            "lost": done.checkpoints.get("lost", []) if done else [],
            "mistakes": done.mistakes if done else [],
            "calls": [it.model_dump(include=set(_SAID)) | it.tokens for it in episode.calls(turn)],
        }


def write(episodes: Iterable[Episode], file: Path) -> int:
    rows, count = (row for episode in episodes for row in _rows(episode)), 0
    with parquet.ParquetWriter(file, _SCHEMA, compression="zstd") as writer:
        while group := list(islice(rows, _GROUP_ROWS)):
            try:
                writer.write_table(pa.Table.from_pylist(group, _SCHEMA))
            except (OverflowError, pa.ArrowInvalid) as error:
                first, last = group[0]["episode"], group[-1]["episode"]
                raise UsageError(f"A number is damaged in the episodes from {first} to {last}: {error}") from None
            count += len(group)
    return count
