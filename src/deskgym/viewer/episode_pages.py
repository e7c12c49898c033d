"""An episode, step by step, alone or beside another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from flask import Blueprint, render_template, request
from pydantic import BaseModel, TypeAdapter, ValidationError

from deskgym.core.errors import UsageError
from deskgym.core.validation import explain
from deskgym.reports.comparison import unlike_settings
from deskgym.reports.film import Frame
from deskgym.reports.run import Run
from deskgym.runs.folder import episode_path
from deskgym.runs.records import Failure, Manifest, Result, StoredEvidence
from deskgym.runs.stored import Damaged
from deskgym.viewer.library import film
from deskgym.viewer.site import Episode, site, state_of

pages = Blueprint("episodes", __name__)
TABS = ("step", "model", "tree", "grade", "review")
_MAX_PARTNERS = 200
_CALL = TypeAdapter(dict[str, Any])


class Moment(NamedTuple):
    """Something on the time line."""

    number: int
    kind: str
    text: str


def _moments(frame: Frame) -> Iterator[Moment]:
    for step in filter(None, [frame.seen if frame.number == 1 else None, frame.step]):
        found = [
            (kind, f"Checkpoint {kind}: {name}")
            for kind in ("reached", "lost")
            for name in step.checkpoints.get(kind, ())
        ]
        found += [("event", f"Event {it.get('name')}. {it.get('detail', '')}".strip()) for it in step.events]
        found += [("question", f"Asked: {it.text} Reply: {it.reply}") for it in filter(None, [step.question])]
        found += [("damaged" if isinstance(step, Damaged) else "slip", step.error)] * bool(step.error)
        found += [("slip", f"Sign of a mistake: {name}") for name in step.mistakes]
        found += [("event", "A person used mouse or keyboard.")] * step.taken_over
        yield from (Moment(frame.number, kind, text) for kind, text in found)


@dataclass(frozen=True)
class Player:
    """One episode on a page. `suffix` ends the names of its parameters."""

    episode: Episode
    frames: Sequence[Frame]
    number: int
    suffix: str

    @classmethod
    def asked(cls, suffix: str = "") -> "Player":
        episode = Episode.asked(suffix=suffix)
        frames = film(episode.run, episode.key, episode.attempt)
        return cls(episode, frames, min(max(1, request.args.get(f"step{suffix}", 1, int)), len(frames)), suffix)

    @property
    def frame(self) -> Frame:
        return self.frames[self.number - 1]

    @property
    def timeline(self) -> list[Moment]:
        return [moment for frame in self.frames for moment in _moments(frame)]

    @property
    def moments(self) -> list[Moment]:
        return list(_moments(self.frame))

    def file(self, name: str) -> dict[str, str]:
        return {"run": self.episode.name, "name": f"{self.episode.place}/{name}"}

    def _text(self, name: str) -> str:
        return self.episode.run.folder.read_bytes(f"{self.episode.place}/{name}").decode(errors="replace")

    def calls(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """The model calls of the frame's turn. Those of the reset go with the first, and a failed one with the last."""
        frame, folder = self.frame, self.episode.run.folder
        names = [*(frame.seen.calls if frame.number == 1 else ()), *(frame.step.calls if frame.step else ())]
        if not frame.step:
            claimed = {name for each in self.frames for name in each.seen.calls}
            names += [
                it for name in folder.names(f"{self.episode.place}/calls") if (it := f"calls/{name}") not in claimed
            ]
        for name in names:
            try:
                yield name, _CALL.validate_json(self._text(name))
            except (UsageError, ValidationError) as damage:
                cause = explain(damage) if isinstance(damage, ValidationError) else damage
                yield name, {"failures": [f"{name} is damaged: {cause}"]}

    def tree(self) -> list[list[str]] | str:
        """The rows of the table that the agent was given, or why there are none."""
        if not (name := self.frame.seen.files.get("accessibility_tree")):
            return "No tree was recorded. A run has one with --observation screenshot_a11y_tree."
        try:
            return [row for line in self._text(name).split("\n")[1:] if len(row := line.split("\t")) == 10]
        except UsageError as damage:
            return str(damage)


def _ending(episode: Episode) -> dict[str, Any]:
    """What an attempt left besides its steps."""
    folder, damage, found = episode.run.folder, [], dict[str, Any]()
    wanted: dict[str, tuple[str, type[BaseModel]]] = {
        "evidence": (f"{episode.place}/evidence.json", StoredEvidence),
        "failure": (f"{episode.place}/failure.json", Failure),
        "stored": (f"{episode_path(*episode.key)}/result.json", Result),  # The index may have a sound copy.
    }
    for subject, (name, kind) in wanted.items():
        try:
            found[subject] = folder.read(name, kind) if folder.exists(name) else None
        except UsageError as error:
            damage.append(str(error))
    return found | {"damage": damage, "filmed": folder.exists(f"{episode.place}/recording.mp4")}


def _tab() -> str:
    return tab if (tab := request.args.get("tab", "")) in TABS else TABS[0]


@pages.get("/episode")
def episode() -> str:
    player = Player.asked()
    return render_template("episode.html", player=player, tab=_tab(), tabs=TABS, **_ending(player.episode))


@pages.get("/frame")
def frame() -> str:
    """The parts of a page that change with the step."""
    return render_template("frame.html", player=Player.asked(request.args.get("side", "")), tab=_tab())


def _partners(one: Episode) -> list[tuple[str, Run, int, str]]:
    """The other episodes of its task, with those of its seed first."""
    found = [
        (name, run, seed, state_of(result, False))
        for name, run in site().library.runs()[0].items()
        for (task, seed), result in run.episodes.items()
        if task == one.key[0] and (name, seed) != (one.name, one.key[1])
    ]
    return sorted(found, key=lambda each: (each[2] != one.key[1], each[1].player != "solution"))[:_MAX_PARTNERS]


def _manifest_of(episode: Episode) -> Manifest:
    """Its run's manifest without the other tasks."""
    manifest, task = episode.run.manifest, episode.key[0]
    return manifest.model_copy(update={"tasks": {task: manifest.tasks[task]}})


@pages.get("/compare")
def compare() -> str:
    first = Player.asked()
    if "task2" not in request.args:
        return render_template("partners.html", episode=first.episode, partners=_partners(first.episode))
    players = [first, Player.asked("2")]
    unlike = unlike_settings(*(_manifest_of(player.episode) for player in players))
    return render_template("compare.html", players=players, unlike=unlike, tab=_tab())
