"""The list of runs, a run's episodes, and reports."""

import json
import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from flask import Blueprint, Response, redirect, render_template, request, url_for
from werkzeug import Response as Reply
from werkzeug.exceptions import NotFound

from deskgym.reports import files, summary
from deskgym.reports.breakdowns import FACETS, facets, in_order, scores_by_task
from deskgym.reports.causes import Diagnosis
from deskgym.reports.document import Bar, document, headlines, why
from deskgym.reports.run import Run
from deskgym.reports.statistics import success_rate
from deskgym.runs.records import Result
from deskgym.viewer.site import site, state_of

pages = Blueprint("runs", __name__)
PAGE_SIZE = 100
_STATES = ("running", "passed", "partial", "failed", "pending", "error", "damaged", "skipped", "unfinished")


class _Row(NamedTuple):
    task: str
    seed: int
    state: str
    result: Result | None
    diagnosis: Diagnosis | None

    @property
    def why(self) -> str:
        return why(self.result) if self.result and self.result.score != 1 else ""


_ORDERS: dict[str, Callable[[_Row], Any]] = {
    "task": lambda row: (row.task, row.seed),
    "score": lambda row: -1 if not row.result or row.result.score is None else row.result.score,
    "steps": lambda row: row.result.steps if row.result else -1,
    "seconds": lambda row: row.result.seconds if row.result else -1,
}


@pages.get("/")
def runs() -> str | Reply:
    if not site().library.root:
        return redirect(url_for("live.live"))
    found, damaged = site().library.runs()
    if list(found) == ["."]:
        return redirect(url_for("runs.episodes"))
    words = request.args.get("q", "").casefold().split()
    rows = [
        (name, run, summary.totals([run]), Bar(*success_rate(scores)) if scores else None)
        for name, run in found.items()
        if all(word in f"{name} {run.player}".casefold() for word in words)
        for scores in [list(scores_by_task(run.results).values())]
    ]
    return render_template("runs.html", rows=rows, damaged=damaged)


def _matches(run: Run, row: _Row, words: list[str]) -> bool:
    notes = (review.note for review in run.reviews.get((row.task, row.seed), ()))
    text = " ".join([row.task, row.result.instruction if row.result else "", row.why, *notes]).casefold()
    return all(word in text for word in words)


def _filtered(run: Run, rows: list[_Row], asked: Mapping[str, str]) -> list[_Row]:
    if wanted := {facet: asked[facet] for facet in FACETS if asked.get(facet)}:
        known = {name: facets(task) for name, task in run.manifest.tasks.items()}
        rows = [row for row in rows if all(value in known[row.task][facet] for facet, value in wanted.items())]
    if cause := asked.get("cause"):
        rows = [row for row in rows if row.diagnosis and row.diagnosis.cause == cause]
    if words := asked.get("q", "").casefold().split():
        rows = [row for row in rows if _matches(run, row, words)]
    return rows


@pages.get("/run")
def episodes() -> str:
    asked, name = request.args, request.args.get("run", ".")
    run, playing = site().library.run(name), site().playing(name)
    rows = [
        _Row(*key, state_of(result := run.episodes.get(key), key in playing), result, run.causes.get(key))
        for key in run.manifest.episodes
    ]
    rows = _filtered(run, rows, asked)
    counts = Counter(row.state for row in rows)
    rows = [row for row in rows if asked.get("state") in (None, "", row.state)]
    order = asked.get("sort", "")
    rows.sort(key=_ORDERS.get(order.lstrip("-"), lambda row: row.state != "running"), reverse=order.startswith("-"))
    last = max(1, math.ceil(len(rows) / PAGE_SIZE))
    page = min(max(1, asked.get("page", 1, int)), last)
    known = [facets(task) for task in run.manifest.tasks.values()]
    return render_template(
        "run.html",
        name=name,
        run=run,
        headlines=list(headlines(run, summary.totals([run]))),
        states={state: counts[state] for state in _STATES if counts[state] or state == asked.get("state")},
        choices={facet: in_order({value for each in known for value in each[facet]}) for facet in FACETS},
        rows=rows[(page - 1) * PAGE_SIZE : page * PAGE_SIZE],
        total=len(rows),
        page=page,
        last=last,
    )


@pages.get("/report")
def report() -> str | Response:
    names = request.args.getlist("run") or ["."]
    chosen = [site().library.run(name) for name in names]
    match kind := request.args.get("format"):
        case None:
            return render_template("report.html", names=names, chapters=document(chosen, {}))
        case "json":
            content = json.dumps(summary.as_json(chosen, {}), indent=1)
        case "csv":
            content = files.as_csv(chosen)
        case "md" | "html":
            content = (files.as_markdown if kind == "md" else files.as_html)(document(chosen, {}))
        case _:
            raise NotFound("A report comes as html, md, csv or json.")
    saved = {"Content-Disposition": f"attachment; filename=report.{kind}"}
    return Response(content, headers=saved, mimetype="application/octet-stream")


@pages.get("/report.css")
def style() -> Response:
    return Response(render_template("report.css"), mimetype="text/css")
