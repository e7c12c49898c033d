"""Writes one attempt at an episode, step by step."""

import gzip
import json
import threading
from collections import Counter
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from deskgym.core.grade import Evidence, Missing
from deskgym.core.observation import Element, Observation
from deskgym.models.budget import Budget
from deskgym.models.journal import Journal
from deskgym.models.usage import Usage
from deskgym.runs.folder import RunFolder, safe_name
from deskgym.runs.records import EvidenceItem, Step, StoredEvidence

_MAX_TURN_DEPTH = 8
_ON_THE_DESKTOP = ("start", "setup", "act", "settle", "observe")


def _clean(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()  # A lone surrogate cannot be written as UTF-8.


def _as_json(turn: object, depth: int = 0) -> Any:
    """An agent may return anything at all. What JSON cannot hold is kept as text."""
    if isinstance(turn, BaseModel):
        turn = turn.model_dump()
    if isinstance(turn, str):
        return _clean(turn)
    if depth >= _MAX_TURN_DEPTH:
        return "..."
    if isinstance(turn, Mapping):
        return {_clean(str(key)): _as_json(value, depth + 1) for key, value in turn.items()}
    if isinstance(turn, list | tuple):
        return [_as_json(item, depth + 1) for item in turn]
    return turn if isinstance(turn, int | float | None) else _clean(repr(turn))


def _tree(elements: tuple[Element, ...]) -> bytes:
    rows = [
        {name: getattr(element, name) for name in Element.__slots__} | {"states": sorted(element.states)}
        for element in elements
    ]
    return gzip.compress(json.dumps(rows).encode(), compresslevel=1, mtime=0)


def _if_any(usage: Usage) -> Usage | None:
    return None if usage == Usage() else usage


class Recorder:
    """`steps` and `actions` count what has been written."""

    def __init__(self, folder: RunFolder, path: str, budget: Budget, stop: threading.Event) -> None:
        self.folder, self.path = folder, path
        self.journal = Journal(budget, stop, lambda name, data: folder.write(f"{path}/{name}", data))
        self.steps = -1
        self.actions = 0
        self.taken_over = False
        self.mistakes = Counter[str]()
        self.warnings: list[str] = []
        self._seconds = {"model": 0.0, "desktop": 0.0}

    @property
    def usage(self) -> Usage | None:
        return _if_any(self.journal.usage)

    def step(self, turn: object, observation: Observation, info: Mapping[str, Any]) -> None:
        stem, files = f"step-{self.steps + 1:04d}", {}
        if "screenshot" in observation:
            files["screenshot"] = f"{stem}.png", observation["screenshot"]
            self.journal.know(observation["screenshot"], f"{stem}.png")
        if "elements" in observation:
            files["elements"] = f"{stem}.elements.json.gz", _tree(observation["elements"])
            files["accessibility_tree"] = f"{stem}.tree.tsv", observation["accessibility_tree"].encode()
        frames = {f"{stem}.frame-{n:02d}.png": it for n, it in enumerate(observation.get("frames", ()), start=1)}
        for name, frame in frames.items():
            self.journal.know(frame.screenshot, name)
        for name, data in (*files.values(), *((name, frame.screenshot) for name, frame in frames.items())):
            self.folder.write(f"{self.path}/{name}", data)
        entries = self.journal.close_turn()
        record = Step(
            number=self.steps + 1,
            turn=_as_json(turn),
            actions=_as_json(info.get("actions", [])),
            error=_clean(info.get("error", "")),
            settled=info.get("settled", True),
            timings={part: round(seconds, 4) for part, seconds in info["timings"].items()},
            files={key: name for key, (name, _) in files.items()},
            terminal=observation.get("terminal"),
            output=observation.get("output", ""),
            frames={name: frame.seconds for name, frame in frames.items()},
            system_events=list(observation.get("system_events", ())),
            calls=entries.calls,
            usage=_if_any(entries.usage),
            notes=_as_json(entries.notes),
            **{
                key: info[key]
                for key in ("checkpoints", "events", "question", "mistakes", "warm", "taken_over")
                if key in info
            },
        )
        self.folder.write(f"{self.path}/{stem}.json", record)
        self.steps += 1
        self.taken_over |= record.taken_over
        self.actions += len(record.actions)
        self.mistakes.update(each for each in record.mistakes if each != "false-completion")
        self._seconds["model"] += record.timings.get("agent", 0)
        self._seconds["desktop"] += sum(record.timings.get(part, 0) for part in _ON_THE_DESKTOP)

    def split(self, seconds: float) -> dict[str, float]:
        """Of the attempt's `seconds`, all that was not the agent's or the desktop's is the harness's."""
        parts = self._seconds | {"harness": max(0, seconds - sum(self._seconds.values()))}
        return {part: round(value, 2) for part, value in parts.items()}

    def evidence(self, evidence: Evidence) -> None:
        items = {}
        for key, item in evidence.items.items():
            if isinstance(item, Missing):
                items[key] = EvidenceItem(missing=item.reason)
            else:
                items[key] = EvidenceItem(file=(name := f"evidence/{safe_name(key)}"))
                self.folder.write(f"{self.path}/{name}", item)
        stored = StoredEvidence(
            ending=evidence.ending, answer=_clean(evidence.answer), items=items, history=evidence.history
        )
        self.folder.write(f"{self.path}/evidence.json", stored)
