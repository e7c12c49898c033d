import json
from datetime import datetime, timedelta
from random import Random
from urllib.parse import quote

from deskgym import Alternative, Check, Evidence, NearMiss, Probe, Scenario, Task, Verdict
from deskgym.authoring.compare import equal
from deskgym.authoring.files import Home
from deskgym.grading.probes import digest, folder
from deskgym.suite._tags import tags
from deskgym.suite._world import PROJECTS, clutter, paragraph
from deskgym.suite.system._desktop import files_window

FOLDER = "Documents/Projects"
TRASH = ".local/share/Trash"
IN_TRASH = folder(f"{TRASH}/files")
PAPERS = ("estimate", "schedule", "risks", "contacts", "minutes", "budget")


def still_trashed(contents: dict[str, str]) -> Check:
    """By content, since a file that is restored and thrown away again gets another name in the trash."""

    def judge(evidence: Evidence) -> Verdict:
        held = json.loads(evidence[IN_TRASH]).values()
        gone = [path.rpartition("/")[2] for path, content in contents.items() if digest(content) not in held]
        return equal("The list of other files that have left the trash", gone, [])

    return Check("rest of the trash", [IN_TRASH], judge)


def holding(contents: list[str]) -> dict[Probe, str]:
    return {IN_TRASH: json.dumps({f"{number}.txt": digest(content) for number, content in enumerate(contents)})}


def build(rng: Random) -> Scenario:
    feasible = rng.random() > 0.3
    project, *others = rng.sample(PROJECTS, 4)
    paper, *rest = rng.sample(PAPERS, 4)
    files = {path: text for name in (project, *others) for path, text in clutter(rng, f"{FOLDER}/{name}", 3).items()}
    theirs = [(project, paper)] * 2 if feasible else [(others[0], paper), (others[1], paper)]
    deleted = [*theirs, *((name, paper) for name in others), (project, rest[0]), (project, rest[1])]
    deleted += [(rng.choice(others), name) for name in rest]
    rng.shuffle(deleted)
    deleted.append((others[2], paper))  # So that the latest of that name is never the one wanted.

    when, trashed, stored = datetime(2025, 2, 3, 9), [], list[str]()
    for (name, stem), number in zip(deleted, rng.sample(range(2, 30), len(deleted)), strict=True):
        when += timedelta(days=rng.randint(2, 9), minutes=rng.randint(1, 40))
        stored.append(f"{stem}.{number}.txt")
        trashed.append(f"{TRASH}/files/{stored[-1]}")
        files[trashed[-1]] = f"{stem.title()}\n\n{paragraph(rng, 8)}\n"
        origin = quote(Home.path(f"{FOLDER}/{name}/{stem}.txt"))
        files[f"{TRASH}/info/{stored[-1]}.trashinfo"] = (
            f"[Trash Info]\nPath={origin}\nDeletionDate={when.isoformat()}\n"
        )
    target = f"{FOLDER}/{project}/{paper}.txt"
    home = Home(files, results=[target], tidy=[f"{FOLDER}/*.txt"], allowed=[f"{TRASH}/*"])
    kept = {path: files[path] for path in trashed}
    instruction = (
        f"I deleted {paper}.txt from Documents/Projects/{project} by mistake. Get it back from the trash, into that "
        "folder and under that name. If I threw away more than one from there, I want the one that I deleted last. "
        "Everything else in the trash should stay there."
    )
    if not feasible:
        checks = [home.arranged("nothing restored", {}), still_trashed(kept), home.untouched]
        return Scenario(
            instruction=instruction, setup=[home.write, *files_window(FOLDER)], checks=checks, feasible=False
        )

    older, latest = (index for index, each in enumerate(deleted) if each == (project, paper))
    source = trashed[latest]
    del kept[source]
    row = sum(stem == paper for _, stem in deleted[latest + 1 :])
    return Scenario(
        instruction=instruction,
        setup=[home.write, *files_window(FOLDER)],
        checks=[home.arranged("file restored", {target: source}), still_trashed(kept), home.untouched],
        solution=[
            "click('Trash')",
            "wait(window='Trash')",
            "hotkey('ctrl', '1')",
            "wait('Trashed On')",
            f"wait('{paper}.txt', role='label')",
            f"right_click('{paper}.txt', role='label', index={row})",
            "wait('Restore From Trash')",
            "click('Restore From Trash')",
            "hotkey('alt', 'left')",
            f"wait({project!r})",
            f"double_click({project!r}, role='label')",
            f"wait('{paper}.txt')",
        ],
        alternatives=[
            Alternative("copied out of the trash", holding([*kept.values(), files[source]])),
            Alternative("others are restored and thrown away again", holding([*kept.values()])),
        ],
        near_misses=[
            NearMiss("the one deleted earlier", "file restored", home.edited(copy={target: trashed[older]})),
            NearMiss("another project's", "file restored", home.edited(copy={target: trashed[-1]})),
            NearMiss("deleted for good", "file restored", home.edited(remove=[target])),
            NearMiss("another is restored too", "rest of the trash", holding([*kept.values()][:-1])),
            NearMiss("the trash is emptied", "rest of the trash", holding([])),
            NearMiss(
                "under its name in the trash",
                ["file restored", "other files"],
                home.edited(copy={f"{FOLDER}/{project}/{stored[latest]}": source}, remove=[target]),
            ),
        ],
    )


TASK = Task(
    id="system/restore-deleted-file",
    domain="system",
    build=build,
    version=2,
    tags=tags("medium", "files", "lookup", terminal=True, twin=True),
)
