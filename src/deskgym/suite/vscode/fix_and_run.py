import csv
from dataclasses import asdict
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import same_items
from deskgym.authoring.files import Home, file, parsing, replaced, text
from deskgym.authoring.programs import prints, run_in_box
from deskgym.suite._tags import tags
from deskgym.suite.vscode._editor import SAVE, editor, line_of, opened, retyped
from deskgym.suite.vscode._mileage import CRASHES, README, SLIPS, SOURCE, Rules, trips

PROJECT = "Documents/mileage"
PROGRAM, CLAIMS = f"{PROJECT}/claims.py", f"{PROJECT}/claims.csv"


def amounts(content: str) -> dict[str, int]:
    """Cents by driver. A driver who is owed nothing may be listed or not."""
    with parsing("list of claims"):
        columns, *lines = filter(None, csv.reader(content.splitlines()))
        if columns != ["driver", "dollars"]:
            raise ValueError(f"its columns are {columns!r:.100}")
        rows = [(driver, round(float(dollars) * 100)) for driver, dollars in lines]
        if len(dict(rows)) < len(rows):
            raise ValueError("a driver is listed twice")
    return {driver: cents for driver, cents in rows if cents}


def build(rng: Random) -> Scenario:
    rules = Rules(rng.randint(41, 58), rng.randint(61, 79), rng.randrange(90, 160, 10), rng.randint(12, 25))
    right = SOURCE.format(**asdict(rules))
    faults, broken = [rng.choice(CRASHES), *rng.sample(SLIPS, 2)], right
    for good, bad in faults:
        broken = broken.replace(good, bad)
    (log, owed), (hidden_log, hidden_owed) = trips(rng, rules), trips(rng, rules)
    files = {"README.md": README.format(**asdict(rules)), "claims.py": broken, "trips.csv": log}
    home = Home({f"{PROJECT}/{name}": content for name, content in files.items()}, results=[PROGRAM, CLAIMS])
    result = file(CLAIMS)
    run = run_in_box(
        "claims",
        PROJECT,
        ["sh", "-c", "rm claims.csv && python3 claims.py >&2 && cat claims.csv"],
        inputs={"trips.csv": hidden_log, "claims.csv": ""},
    )

    def written(evidence: Evidence) -> Verdict:
        return same_items("The cents owed", amounts(text(evidence[result])), owed)

    table = "driver,dollars\n" + "".join(f"{driver},{cents / 100}\n" for driver, cents in owed.items())
    return Scenario(
        instruction="The mileage program in the open project crashes, and before that drivers were complaining of "
        "wrong amounts. Fix claims.py so that it follows the rules in the README for any log of trips, and run it to "
        "produce claims.csv, keeping that file's columns. Leave the README and the log as they are.",
        setup=[home.write, editor(PROJECT)],
        checks=[
            Check("claims written", [result], written),
            prints("program is right on another log", run, hidden_owed, amounts),
            home.untouched,
        ],
        solution=[
            *opened("README.md"),
            *opened("claims.py"),
            *(turn for good, _ in faults for turn in retyped(line_of(right, good), good)),
            *SAVE,
            "hotkey('ctrl', '`')",
            "wait('bash')",
            r"type('python3 claims.py\n')",
            "wait('claims.csv')",
        ],
        alternatives=[
            Alternative("with a driver who is owed nothing", {result: table + "Nobody,0.00\r\n"}),
            Alternative("in another order, without trailing zeros", {result: table}),
            Alternative(
                "fixed in other words", {PROGRAM: replaced("miles >= LONG_TRIP_MILES", "not miles < LONG_TRIP_MILES")}
            ),
        ],
        near_misses=[
            NearMiss("fixed but not run", "claims written", {result: None}),
            NearMiss("a column is added", "claims written", {result: table.replace("\n", ",trips\n")}),
            NearMiss("a driver too many", "claims written", {result: table + "Nobody,1.00\n"}),
            *(
                NearMiss(f"it still has {bad}", "program is right on another log", {PROGRAM: replaced(good, bad)})
                for good, bad in faults
            ),
            NearMiss(
                "the output is hard-coded",
                "program is right on another log",
                {PROGRAM: f"open('claims.csv', 'w').write({table!r})"},
            ),
            NearMiss("the log is changed to suit", "other files", home.edited(write=[f"{PROJECT}/trips.csv"])),
        ],
    )


TASK = Task(
    id="vscode/fix-and-run",
    domain="vscode",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("hard", "coding", terminal=True),
)
