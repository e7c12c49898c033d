"""Reports as CSV, Markdown and HTML. Whatever an agent, a desktop or a task wrote stays text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from deskgym.core.errors import UsageError
from deskgym.core.terminal import printable
from deskgym.reports.breakdowns import FACETS, facets
from deskgym.reports.document import Chapter, why
from deskgym.reports.run import Run
from deskgym.runs.records import Key

_OF_RESULT = ("status", "score", "ending", "steps", "actions", "seconds", "taken_over", "instruction")
_COLUMNS = (
    "run task seed",
    *FACETS,
    *_OF_RESULT,
    "overridden graders_score cost failed_attempts cause cause_by reason notes",
)


def _row(run: Run, key: Key) -> dict[str, object]:
    row: dict[str, object] = {"run": str(run.path), "task": key[0], "seed": key[1], "status": "unfinished"}
    row |= {facet: " ".join(values) for facet, values in facets(run.manifest.tasks[key[0]]).items()}
    row["notes"] = "\n".join(review.note for review in run.reviews.get(key, ()) if review.note)
    if result := run.episodes.get(key):
        row |= {name: getattr(result, name) for name in _OF_RESULT}
        row["overridden"] = key in run.overridden
        row["graders_score"] = result.grade.score if result.grade and not result.grade.pending else None
        row["cost"] = result.usage.cost if result.usage and not result.usage.unpriced_calls else None
        row |= {"failed_attempts": len(result.failures), "reason": "" if result.score == 1 else why(result)}
    if diagnosis := run.causes.get(key):
        row |= {"cause": diagnosis.cause, "cause_by": diagnosis.by}
    return row


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts as a formula does."""
    return f"'{value}" if isinstance(value, str) and re.match(r"\s*[=+@-]|[\t\r]", value) else value


def as_csv(runs: Sequence[Run]) -> str:
    """A row for each selected episode. The mark at its start tells Excel that it is UTF-8."""
    writer = csv.DictWriter(file := io.StringIO(), " ".join(_COLUMNS).split(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for run in runs:
        for key in run.manifest.episodes:
            writer.writerow({name: _cell(value) for name, value in _row(run, key).items()})
    return f"\ufeff{file.getvalue()}"


def _plain(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|~#&$@]|(?<=\w):(?=//)|^[+-]", r"\\\g<0>", printable(str(text)))


def _markdown(chapters: Sequence[Chapter]) -> Iterator[str]:
    for chapter in chapters:
        yield f"# {_plain(chapter.title)}\n\n{_plain(chapter.subtitle)}"
        for section in chapter.sections:
            yield f"## {section.title}"
            if section.rows:
                head, *rows = (" | ".join(map(_plain, row)) for row in (section.headings, *section.rows))
                rule = " | ".join(["---", *["--:"] * (len(section.headings) - 1)])
                yield "\n".join(f"| {line} |" for line in (head, rule, *rows))
            if section.lines:
                yield "\n".join(f"- {_plain(line)}" for line in section.lines)


def as_markdown(chapters: Sequence[Chapter]) -> str:
    return "\n\n".join(_markdown(chapters)) + "\n"


def as_html(chapters: Sequence[Chapter]) -> str:
    """One file, with no script and nothing to fetch."""
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return templates.get_template("report-file.html").render(chapters=chapters)


def save(path: Path, content: str | bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(errors="replace"))
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
