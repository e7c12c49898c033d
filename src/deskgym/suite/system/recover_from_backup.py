import gzip
import io
import json
import tarfile
from collections.abc import Mapping
from datetime import date, timedelta
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import holds
from deskgym.authoring.files import Home, file, replaced, text
from deskgym.grading.probes import digest
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS, PRODUCTS
from deskgym.suite.system._desktop import files_window

FOLDER = "Documents/Shared"
LISTS = ("prices.csv", "stock.csv", "orders.csv", "returns.csv")


def packed(files: Mapping[str, str], day: date) -> bytes:
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(path)
            member.size, member.mtime = len(content), (day - date(1970, 1, 1)).days * 86400 + 72000
            archive.addfile(member, io.BytesIO(content.encode()))
    return gzip.compress(output.getvalue(), mtime=0)


def build(rng: Random) -> Scenario:
    teams, name = rng.sample(DEPARTMENTS, 3), rng.choice(LISTS)
    lost = f"{teams[0]}/{name}"
    first, good = date(2025, rng.randint(2, 9), rng.randint(1, 28)), rng.randint(1, 3)
    days = [first + timedelta(weeks=week) for week in range(6)]
    accident = days[good] + timedelta(rng.randint(4, 6))
    states = [
        {
            f"{team}/{each}": "item,amount\n" + "".join(f"{item},{rng.randint(2, 900)}\n" for item in PRODUCTS)
            for team in teams
            for each in LISTS
        }
        for _ in range(7)
    ]
    for state in states[good + 1 :]:
        state[lost] = states[-1][lost]
    files: dict[str, bytes | str] = {f"{FOLDER}/{path}": content for path, content in states[-1].items()}
    files |= {f"Backups/shared-{day}.tar.gz": packed(state, day) for day, state in zip(days, states, strict=False)}
    target = f"{FOLDER}/{lost}"
    home, result, wanted = (
        Home(files, results=[target, f"{FOLDER}/{name}"], tidy=[f"{FOLDER}/*"]),
        file(target),
        states[good][lost],
    )

    def recovered(evidence: Evidence) -> Verdict:
        if (made := list(home.origins(evidence))) != [target]:
            return holds(False, f"{lost} is the only file recovered", made)
        if json.loads(evidence[home.listing])["now"][target] == "link":
            return holds(False, f"{lost} is a file", "a link")
        return holds(text(evidence[result]) == wanted, f"{lost} is the version of {days[good]}")

    return Scenario(
        instruction=f"On {accident.day} {accident:%B %Y} somebody saved wrong figures over {target}. Replace it with "
        "the last version from before that day; the weekly backups are in the Backups folder. The other shared files "
        "have been worked on since and must stay as they are, and leave no extra files among them.",
        setup=[home.write, *files_window("Backups")],
        checks=[Check("file recovered", [result, home.listing], recovered), home.untouched],
        solution=[
            f"right_click('shared-{days[good]}.tar.gz')",
            "wait('Open With Archive Manager')",
            "click('Open With Archive Manager')",
            f"wait({teams[0]!r})",
            f"click({teams[0]!r})",
            "press('enter')",
            f"wait({name!r})",
            f"click({name!r})",
            "click('Extract')",
            "wait('Create Folder')",
            "hotkey('ctrl', 'l')",
            rf"type('{home.path(FOLDER)}/{teams[0]}/\n')",
            "wait('Replace Nothing')",
            "click('Replace')",
            "wait('Show the Files')",
        ],
        alternatives=[Alternative("unpacked elsewhere first", {f"Backups/{lost}": wanted})],
        near_misses=[
            NearMiss("from the backup before", "file recovered", {result: states[good - 1][lost]}),
            NearMiss("from the nearest backup", "file recovered", {result: states[good + 1][lost]}),
            NearMiss("another team's", "file recovered", {result: states[good][f"{teams[1]}/{name}"]}),
            NearMiss("also put a folder too high", "file recovered", home.edited(write=[f"{FOLDER}/{name}"])),
            NearMiss("a link to an unpacked copy", "file recovered", {home.listing: replaced(digest(wanted), "link")}),
            NearMiss("the bad version is kept beside it", "other files", home.edited(copy={f"{target}.bak": target})),
            NearMiss("a backup is removed", "other files", home.edited(remove=[f"Backups/shared-{days[good]}.tar.gz"])),
            NearMiss("another is rolled back", "other files", home.edited(write=[f"{FOLDER}/{teams[1]}/{name}"])),
        ],
    )


TASK = Task(
    id="system/recover-from-backup",
    domain="system",
    build=build,
    version=2,
    tags=tags("medium", "files", "lookup", terminal=True),
)
