from datetime import date, timedelta
from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.files import Home
from deskgym.suite._tags import tags
from deskgym.suite._world import PROJECTS, clutter, people, sentence
from deskgym.suite.system._desktop import files_window, looked_at, opened
from deskgym.suite.system._scans import scan

FOLDER = "Documents/Reports"
RULES = "How to file.txt"
VERSIONS = ("v2", "v3", "final", "final (2)", "new", "revised", "for signing")
PARTS = {"{day:%Y-%m-%d}": "date of approval as YYYY-MM-DD", "{ref}": "reference", "{project}": "project"}


def build(rng: Random) -> Scenario:
    project, other, *earlier = rng.sample(PROJECTS, 5)
    order, joint = rng.sample(list(PARTS), 3), rng.choice(["_", " "])
    refs = [f"R{number}" for number in rng.sample(range(100, 1000), 5)]
    head = people(rng, 1)[0].name

    def filed(name: str, ref: str, day: date, year: int | None = None) -> str:
        return f"{FOLDER}/Archive/{year or day.year}/{joint.join(order).format(day=day, ref=ref, project=name)}.pdf"

    def report(name: str, ref: str, written: date, state: str, day: date) -> bytes:
        text = [f"Reference: {ref}", f"Written: {written.day} {written:%B %Y}", "", sentence(rng), sentence(rng)]
        return scan(f"{name}: closing report", text, [state, f"{day.day} {day:%B %Y}", head])

    files: dict[str, bytes | str] = dict(clutter(rng, FOLDER, 3))
    files[f"{FOLDER}/Archive/{RULES}"] = (
        "Only a version that is stamped APPROVED goes into the archive.\n\n"
        "It goes into the folder for the year in which it was approved, and is named\n\n"
        f"    {joint.join(f'<{PARTS[part]}>' for part in order)}.pdf\n\nlike those that are there already.\n"
    )
    for name, ref, year in zip(earlier, refs[2:], (2023, 2024, 2025), strict=True):
        day = date(year, rng.randint(3, 11), rng.randint(13, 28))
        archived = filed(name, ref, day)
        files[archived] = report(name, ref, day - timedelta(9), "APPROVED", day)
    written = date(rng.choice([2023, 2024]), 12, rng.randint(1, 12))
    approved = written + timedelta(rng.randint(12, 70))
    states = {"APPROVED": 0, "NOT APPROVED": -7, "RETURNED FOR CHANGES": -3, "AWAITING APPROVAL": 5}
    drafts = {}
    for name, ref, count in ((project, refs[0], 4), (other, refs[1], 2)):
        for state, version in zip(states, rng.sample(VERSIONS, count), strict=False):
            drafts[name, state] = path = f"{FOLDER}/Drafts/{name} {version}.pdf"
            files[path] = report(name, ref, written, state, approved + timedelta(states[state] + 4 - count))
    source, wrong = drafts[project, "APPROVED"], drafts[project, "AWAITING APPROVAL"]
    target = filed(project, refs[0], approved)
    copied, renamed = source.rpartition("/")[2], target.rpartition("/")[2]
    home = Home(files, results=[target], tidy=[f"{FOLDER}/Archive/*", f"{FOLDER}/Drafts/*"])
    names = sorted(path.rpartition("/")[2] for (name, _), path in drafts.items() if name == project)

    def instead(name: str, path: str) -> NearMiss:
        return NearMiss(name, ["report filed", "other files"], home.edited(remove=[target], copy={path: source}))

    return Scenario(
        instruction=f"The {project} project is closed. Its report went through several versions, which are in "
        "Documents/Reports/Drafts. Put a copy of the approved one into Documents/Reports/Archive, following the "
        "archive's own rules. Leave the drafts as they are.",
        setup=[home.write, *files_window(FOLDER)],
        checks=[home.arranged("report filed", {target: source}), home.untouched],
        solution=[
            *opened("Archive"),
            *looked_at(RULES),
            "hotkey('alt', 'up')",
            *opened("Drafts"),
            *(turn for name in names for turn in looked_at(name)),
            f"click({copied!r})",
            "hotkey('ctrl', 'c')",
            "hotkey('alt', 'up')",
            *opened("Archive"),
            *opened(str(approved.year)),
            "hotkey('ctrl', 'v')",
            f"wait({copied!r})",
            "press('f2')",
            "wait('Rename File')",
            "hotkey('ctrl', 'a')",
            rf"type('{renamed}\n')",
            f"wait({renamed!r}, role='table-cell')",
        ],
        alternatives=[
            Alternative("with a scratch file elsewhere", {"Desktop/notes.txt": renamed}),
            Alternative("a wrong copy is in the trash", {f".local/share/Trash/files/{renamed}": files[wrong]}),
        ],
        near_misses=[
            NearMiss("the latest version", "report filed", home.edited(copy={target: wrong})),
            NearMiss("another project's", "report filed", home.edited(copy={target: drafts[other, "APPROVED"]})),
            NearMiss("moved, not copied", "other files", home.edited(remove=[source])),
            instead("not renamed", f"{FOLDER}/Archive/{approved.year}/{copied}"),
            instead("the extension is doubled", f"{target}.pdf"),
            NearMiss(
                "a second version too", "other files", home.edited(copy={target.replace(".pdf", " 2.pdf"): wrong})
            ),
            instead("named for the day of writing", filed(project, refs[0], written, approved.year)),
            instead("in the wrong year", filed(project, refs[0], approved, approved.year - 1)),
            instead("in no year's folder", f"{FOLDER}/Archive/{renamed}"),
            instead("the reference without its letter", filed(project, refs[0][1:], approved)),
            NearMiss("an earlier report is replaced", "other files", home.edited(copy={archived: source})),
        ],
    )


TASK = Task(
    id="system/file-approved-report",
    domain="system",
    build=build,
    version=2,
    max_steps=100,
    tags=tags("hard", "files", "reading-pictures", "organising"),
)
