"""Run folders written record by record, for what needs no desktop."""

import io
import json
from datetime import UTC, datetime

from PIL import Image

from deskgym.core.desktop import DesktopSpec
from deskgym.core.grade import CheckResult, Grade
from deskgym.env.parsing import parse
from deskgym.runs.folder import RunFolder, episode_path
from deskgym.runs.records import EvidenceItem, Manifest, PlannedTask, Result, Settings, Step, StoredEvidence

MARKUP = "<img src=x onerror=\"document.title='ran'\"></style></pre>{{7*7}}[x](http://a.example)|"
TURNS = ["click(100, 200)", "drag((10, 20), (300, 400))", f"type({MARKUP!r})", "DONE"]


def shade(number):
    return (40 * number % 256, 90, 160)


def png(number):
    Image.new("RGB", (640, 480), shade(number)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def result(task="calc/a", score=0, seed=0, **more):
    """A score of None is an error."""
    known = {"task": task, "domain": task.partition("/")[0], "seed": seed, "attempt": 1, "instruction": f"Do {task}"}
    if score is None:
        return Result(**known | {"status": "error", "phase": "start", "reason": "No desktop"} | more)
    check = CheckResult(name="total", score=score, reason="The total is off.", expected="12", actual="13")
    known |= {"status": "scored", "score": score, "grade": Grade(score=score, checks=[check])}
    return Result(**known | {"ending": "done", "steps": len(TURNS)} | more)


def write_episode(folder, each, turns=TURNS, **last):
    place = f"{episode_path(each.task, each.seed)}/attempt-1"
    row = f"id\n7\tpush-button\t{MARKUP}\t\t\t\t11\t22\t33\t44"
    for number, turn in enumerate([None, *turns]):
        files = {"screenshot": f"step-{number:04d}.png", "accessibility_tree": f"step-{number:04d}.tree.tsv"}
        actions = [it.model_dump(mode="json") for it in parse(turn)] if turn else []
        calls = [f"calls/{number:04d}.json"] * bool(number)
        more = last if number == len(turns) else {}
        step = Step(number=number, turn=turn, actions=actions, files=files, calls=calls, **more)
        folder.write(f"{place}/step-{number:04d}.json", step)
        folder.write(f"{place}/{files['screenshot']}", png(number))
        folder.write(f"{place}/{files['accessibility_tree']}", row.encode())
        content = [{"type": "text", "text": f"Prompt {number} {MARKUP}"}, {"url": {"$image": "step-0000.png"}}]
        request = {"messages": [{"role": "user", "content": content}]}
        call = {"purpose": "act", "model": "m", "request": request, "reply": f"Reply {number} {MARKUP}"}
        for name in calls:
            folder.write(f"{place}/{name}", json.dumps(call).encode())
    items = {"file:out/page.html": EvidenceItem(file="evidence/page.html")}
    folder.write(f"{place}/evidence/page.html", MARKUP.encode())
    folder.write(f"{place}/evidence.json", StoredEvidence(ending="done", answer="", items=items))
    return place


def write_run(path, results, *, tags=None, unplayed=(), steps=False, benchmark=None, images=None, **settings):
    folder, seeds = RunFolder(path), {}
    for task, seed in [*((each.task, each.seed) for each in results), *unplayed]:
        seeds.setdefault(task, []).append(seed)
    known = {"version": 1, "digest": "d", "max_steps": 9, "benchmark": benchmark}
    tasks = {
        task: PlannedTask(
            domain=task.partition("/")[0],
            seeds=each,
            tags=(tags or {}).get(task, ()),
            image=(images or {}).get(task, ""),
            **known,
        )
        for task, each in seeds.items()
    }
    settings = Settings(**{"agent": "mine", "desktop": DesktopSpec(width=640, height=480)} | settings)
    folder.write("packages.json", b"{}")
    for each in results:
        if steps and each.grade:
            write_episode(folder, each)
        folder.write(f"{episode_path(each.task, each.seed)}/result.json", each)
    folder.write(
        "manifest.json", Manifest(deskgym="0", created=datetime.now(UTC), image="i", settings=settings, tasks=tasks)
    )
    return folder
