from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring import setup
from deskgym.authoring.files import Home
from deskgym.suite._material import MONTHS
from deskgym.suite._tags import tags

FOLDER = "Documents/Reports"


def build(rng: Random) -> Scenario:
    archived, month, *others = rng.sample(MONTHS, 6)
    names = [f"Archive/sales-{archived}.csv"]
    names += [f"{kind}-{each}.csv" for each in (month, *others) for kind in ("sales", "returns")]
    files = {
        f"{FOLDER}/{name}": "week,amount\n" + "".join(f"{n},{rng.randint(100, 9000)}\n" for n in range(1, 5))
        for name in names
    }
    report = f"sales-{month}.csv"
    source, target = f"{FOLDER}/{report}", f"{FOLDER}/Archive/{report}"
    home = Home(files, results=[source, target], tidy=[f"{FOLDER}/Archive/*"])
    returns = f"{FOLDER}/returns-{month}.csv"

    return Scenario(
        instruction=f"In Documents/Reports, move the sales report for {month.title()} into the Archive folder. "
        "Leave the other files alone.",
        setup=[home.write, setup.start("nautilus", home.path(FOLDER), window="Reports", element=report)],
        checks=[home.arranged("report moved", {target: source}), home.untouched],
        solution=[
            f"click({report!r})",
            "hotkey('ctrl', 'x')",
            "double_click('Archive')",
            "wait(window='Archive')",
            "hotkey('ctrl', 'v')",
        ],
        alternatives=[
            Alternative(
                "copied and then deleted, in the terminal",
                solution=[
                    "hotkey('ctrl', 'alt', 't')",
                    "wait(window='user@')",
                    rf"type('cp {source} {target} && rm {source} && exit\n')",
                    "wait(window='user@', gone=True)",
                ],
            )
        ],
        near_misses=[
            NearMiss("copied, not moved", "report moved", home.edited(copy={source: source})),
            NearMiss("deleted", "report moved", home.edited(remove=[target])),
            NearMiss(
                "under another name",
                ["report moved", "other files"],
                home.edited(copy={target.replace(".csv", " (copy).csv"): source}, remove=[target]),
            ),
            NearMiss("another file under its name", "report moved", home.edited(copy={target: returns})),
            NearMiss(
                "the month's returns are moved too",
                "other files",
                home.edited(copy={f"{FOLDER}/Archive/returns-{month}.csv": returns}, remove=[returns]),
            ),
        ],
    )


TASK = Task(
    id="system/archive-report", domain="system", build=build, version=2, tags=tags("easy", "files", terminal=True)
)
