from random import Random

from deskgym import Check, Evidence, Scenario, Task, Verdict
from deskgym.desktop import setup
from deskgym.grading import probes, readers
from deskgym.grading.verdicts import same_items
from deskgym.suite._material import MONTHS, SMOKE

FOLDER = "/home/user/Documents/Reports"
CONTENTS = probes.folder(FOLDER)


def build(rng: Random) -> Scenario:
    archived, month, *others = rng.sample(MONTHS, 6)
    names = [f"Archive/sales-{archived}.csv"]
    names += [f"{kind}-{each}.csv" for each in (month, *others) for kind in ("sales", "returns")]
    files = {name: "week,amount\n" + "".join(f"{n},{rng.randint(100, 9000)}\n" for n in range(1, 5)) for name in names}
    report = f"sales-{month}.csv"
    wanted = {f"Archive/{name}" if name == report else name: probes.digest(text) for name, text in files.items()}

    def moved(evidence: Evidence) -> Verdict:
        return same_items("The files", readers.json_value(evidence[CONTENTS]), wanted | {"Archive": "folder"})

    return Scenario(
        instruction=f"In Documents/Reports, move the sales report for {month.title()} into the Archive folder. "
        "Leave the other files alone.",
        setup=[
            setup.write_files({f"{FOLDER}/{name}": text for name, text in files.items()}),
            setup.start("nautilus", FOLDER, window="Reports", element=report),
        ],
        checks=[Check("report moved", [CONTENTS], moved)],
        solution=[
            f"click({report!r})",
            "hotkey('ctrl', 'x')",
            "double_click('Archive')",
            "wait(window='Archive')",
            "hotkey('ctrl', 'v')",
        ],
    )


TASK = Task(id="system/archive-report", domain="system", build=build, tags=SMOKE)
