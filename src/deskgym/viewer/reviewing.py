"""What a person says of episodes: answers to what is pending, notes, and overrides."""

import math
from collections.abc import Iterator

from flask import Blueprint, render_template, request
from pydantic import ValidationError

from deskgym.core.errors import UsageError
from deskgym.core.validation import explain
from deskgym.runs import regrading
from deskgym.runs.folder import safe_name
from deskgym.runs.records import Review, StoredEvidence
from deskgym.viewer.library import film
from deskgym.viewer.site import Episode, site

pages = Blueprint("reviewing", __name__)
_MAX_SHOWN_TEXT = 100_000


def _waiting() -> Iterator[Episode]:
    for name, run in site().library.runs()[0].items():
        if request.args.get("run") in (None, name):
            yield from (Episode(name, run, key, it.attempt) for key, it in run.episodes.items() if it.waiting)


def _shown(episode: Episode, preference: str) -> Iterator[tuple[str, str | None]]:
    """The files that a judge is shown, each with its text unless it is a picture."""
    folder, place = episode.run.folder, f"{episode.place}/preferences"
    for name in sorted(folder.names(place), key=len):
        if name.rpartition("-")[0] == safe_name(preference):
            text = None if name.endswith(".png") else folder.read_bytes(f"{place}/{name}").decode(errors="replace")
            yield f"{place}/{name}", text and text[:_MAX_SHOWN_TEXT]


@pages.get("/queue")
def queue() -> str:
    """One episode at a time."""
    if not (waiting := list(_waiting())):
        return render_template("queue.html", count=0)
    place = min(max(1, request.args.get("place", 1, int)), len(waiting))
    episode, evidence, damage = waiting[place - 1], None, ""
    assert episode.result and episode.result.grade
    preferences = [each for each in episode.result.grade.preferences if not each.rating]
    try:
        evidence = episode.run.folder.read(f"{episode.place}/evidence.json", StoredEvidence)
        shown = [(each, list(_shown(episode, each.name))) for each in preferences]
    except UsageError as error:
        shown, damage = [], str(error)
    frames = film(episode.run, episode.key, episode.attempt)
    return render_template(
        "queue.html",
        count=len(waiting),
        place=place,
        episode=episode,
        evidence=evidence,
        damage=damage,
        preferences=shown,
        screen=frames and frames[-1].seen.files.get("screenshot"),
        about_rubric=regrading.about_rubric,
    )


@pages.post("/answer")
def answer() -> str:
    """`question-N` and `answer-N` go together. A browser sends line breaks as CRLF."""
    episode, form = Episode.asked(), request.form
    given = {
        form[name].replace("\r\n", "\n"): form.get(name.replace("question", "answer"), math.nan, float)
        for name in form
        if name.startswith("question-")
    }
    scores = {question: score for question, score in given.items() if 0 <= score <= 1}
    with site().writing:
        regrading.answer(episode.run.folder, episode.key, scores, site().tasks, site().assets)
        site().library.forget(episode.name)
    return "Stored."


@pages.post("/review")
def review() -> str:
    episode = Episode.asked()
    given = {name: text for name in ("note", "score", "cause") if (text := request.form.get(name, "").strip())}
    if not given:
        raise UsageError("Write a note, or choose a score or a cause.")
    if "score" in given:
        given["score"] = given["score"].replace(",", ".")
        if not (episode.result and episode.result.grade and episode.result.attempt == episode.attempt):
            raise UsageError("Only a grade can be overridden, and this attempt has none.")
        if "note" not in given:
            raise UsageError("Say in the note why the score changes.")
    try:
        said = Review.model_validate(
            {"task": episode.key[0], "seed": episode.key[1], "attempt": episode.attempt, **given}
        )
    except ValidationError as error:
        raise UsageError(f"That cannot be stored: {explain(error)}.") from None
    episode.run.folder.add(said)
    site().library.forget(episode.name)
    return "Stored."
