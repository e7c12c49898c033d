import json
import re
import shlex
from random import Random
from typing import Any

from deskgym import Alternative, Check, Evidence, NearMiss, Probe, Scenario, Task, Verdict
from deskgym.authoring.compare import equal, same_items
from deskgym.authoring.files import Home, file, parsing
from deskgym.authoring.programs import prints, run_in_box
from deskgym.authoring.settings import jsonc
from deskgym.core.desktop import Desktop
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS
from deskgym.suite.vscode._editor import SAVE, at_line, editor, line_of, opened, retyped, texts

PROJECT = "Documents/catalogue"
TASKS, OUTPUT = f"{PROJECT}/.vscode/tasks.json", f"{PROJECT}/catalogue.txt"
DEFAULT = {"kind": "build", "isDefault": True}
SCRIPT = """import argparse
import csv

parser = argparse.ArgumentParser(description="Writes catalogue.txt.")
parser.add_argument("--region", default="all")
parser.add_argument("--markup", type=int, default=0, help="percent")
options = parser.parse_args()
with open("products.csv") as products, open("catalogue.txt", "w") as output:
    for row in csv.DictReader(products):
        if options.region in ("all", row["region"]):
            print(row["name"], int(row["cents"]) * (100 + options.markup) // 100, file=output)
"""


def tasks(data: bytes) -> list[dict[str, Any]]:
    with parsing("list of tasks"):
        return [dict(task) for task in jsonc(data, {})["tasks"]]


def shell_line(task: dict[str, Any]) -> str:
    """What VS Code would run, in a copy of the project that is the working folder."""
    words = [shlex.quote(word["value"] if isinstance(word, dict) else word) for word in task.get("args", [])]
    program = task["command"] if task.get("type") == "shell" and not words else shlex.quote(task["command"])
    options = task.get("options", {})
    variables = [f"export {shlex.quote(f'{name}={value}')}" for name, value in options.get("env", {}).items()]
    line = " && ".join([*variables, f"cd {shlex.quote(options.get('cwd', '.'))}", " ".join([program, *words])])
    if len(line) > 4000 or not line.isprintable():
        raise ValueError("the command is too long, or is not one line")
    line = re.sub(r"\$\{(?:/|pathSeparator)\}", "/", line)
    line = re.sub(r"\$\{(?:workspaceFolder(?::catalogue)?|workspaceRoot|cwd)\}", ".", line)
    return line.replace(Home.path(PROJECT), ".")


def build(rng: Random) -> Scenario:
    regions = rng.sample(["north", "south", "east", "west"], 3)
    markups = dict(zip(regions, rng.sample(range(5, 40), 3), strict=True))
    region = rng.choice(regions)
    label, line = f"Build {region}", f"python3 tools/render.py --region {region} --markup {markups[region]}"

    def products() -> tuple[str, str]:
        rows = [(name, regions[n % 3], rng.randint(500, 30000)) for n, name in enumerate(rng.sample(PRODUCTS, 18))]
        listed = (f"{name} {cents * (100 + markups[region]) // 100}" for name, place, cents in rows if place == region)
        return "name,region,cents\n" + "".join(f"{n},{r},{c}\n" for n, r, c in rows), "\n".join(listed)

    (table, catalogue), (hidden_table, hidden_catalogue) = products(), products()
    draft = {"label": "Draft", "type": "shell", "command": "python3 tools/render.py"}
    count = {"label": "Count products", "type": "shell", "command": "wc -l products.csv"}
    new = {"label": label, "type": "shell", "command": line, "group": DEFAULT}
    start = json.dumps({"version": "2.0.0", "tasks": [count, draft | {"group": DEFAULT}]}, indent=4) + "\n"
    readme = (
        "# Catalogue\n\nTo build a region's catalogue, run this in the project's folder:\n\n"
        "    python3 tools/render.py --region REGION --markup PERCENT\n\n| Region | Markup |\n|---|---|\n"
    ) + "".join(f"| {name} | {percent}% |\n" for name, percent in markups.items())
    files = {"README.md": readme, "products.csv": table, "tools/render.py": SCRIPT, ".vscode/tasks.json": start}
    home, config = Home({f"{PROJECT}/{path}": it for path, it in files.items()}, results=[TASKS, OUTPUT]), file(TASKS)

    def run_task(desktop: Desktop) -> bytes:
        with parsing(f"file with one task named {label}"):
            (script,) = (shell_line(task) for task in tasks(desktop.read_file(TASKS)) if task.get("label") == label)
        inputs = {"products.csv": hidden_table, "tools/render.py": SCRIPT, "catalogue.txt": ""}
        command = ["bash", "-c", 'bash -c "$0" >&2 && cat catalogue.txt', script]
        return run_in_box("task", PROJECT, command, inputs=inputs).collect(desktop)

    def default(evidence: Evidence) -> Verdict:
        labels = [task.get("label") for task in tasks(evidence[config]) if task.get("group") == DEFAULT]
        return equal("The list of default build tasks", labels, [label])

    def others(evidence: Evidence) -> Verdict:
        found = {str(task.get("label")): {key: task.get(key) for key in count} for task in tasks(evidence[config])}
        found.pop(label, None)
        return same_items("The other tasks", found, {task["label"]: task for task in (count, draft)})

    def listing(*each: object) -> str:
        return json.dumps({"version": "2.0.0", "tasks": each})

    program, *words = line.replace("tools/", "${workspaceFolder}/tools/").split()
    process = new | {"type": "process", "command": program, "args": words}
    with_variables = {
        "command": line.replace("tools/", "${workspaceRoot}${/}tools/").replace(region, "$REGION"),
        "options": {"env": {"REGION": region}},
    }
    return Scenario(
        instruction=f'I build the {region} catalogue of this project many times a day. Add a VS Code task "{label}" to '
        "the project that builds it as the README describes, and make it the one default build task, so that "
        "Ctrl+Shift+B runs it at once. Keep the existing tasks. Then build the catalogue.",
        setup=[home.write, editor(PROJECT)],
        checks=[
            prints("task builds the catalogue", Probe("run:task", run_task), hidden_catalogue),
            Check("default build task", [config], default),
            Check("other tasks", [config], others),
            texts("catalogue built", {OUTPUT: catalogue}),
            home.untouched,
        ],
        solution=[
            *opened("README.md"),
            "click('.vscode', role='tree-item')",
            *opened("tasks.json"),
            *retyped(line_of(start, "isDefault"), '"isDefault": false'),
            *at_line(line_of(start, '"tasks"')),
            "press('end')",
            f"type({chr(10) + json.dumps(new) + ','!r})",
            *SAVE,
            "hotkey('ctrl', 'shift', 'b')",
            "wait('catalogue.txt')",
        ],
        alternatives=[
            Alternative("a process with arguments", {TASKS: listing(count, draft, process)}),
            Alternative("with variables", {TASKS: listing(count, draft, new | with_variables)}),
            Alternative(
                "the old default stays a build task",
                {config: listing(count, draft | {"group": "build"}, new | {"problemMatcher": []})},
            ),
        ],
        near_misses=[
            NearMiss(
                "no markup",
                "task builds the catalogue",
                {TASKS: listing(count, draft, new | {"command": line.partition(" --markup")[0]})},
            ),
            NearMiss(
                "it does nothing",
                "task builds the catalogue",
                {TASKS: listing(count, draft, new | {"command": "true"})},
            ),
            NearMiss(
                "not the default", "default build task", {config: listing(count, draft, new | {"group": "build"})}
            ),
            NearMiss("two defaults", "default build task", {config: listing(count, draft | {"group": DEFAULT}, new)}),
            NearMiss("the old default is gone", "other tasks", {config: listing(count, new)}),
            NearMiss("a task too many", "other tasks", {config: listing(count, draft, new, count | {"label": "echo"})}),
            NearMiss("an old task is changed", "other tasks", {config: listing(count, draft | {"command": line}, new)}),
            NearMiss("built with another product", "catalogue built", {file(OUTPUT): f"{catalogue}\nDesk 100\n"}),
            NearMiss("the script is changed", "other files", home.edited(write=[f"{PROJECT}/tools/render.py"])),
            NearMiss("not built", "catalogue built", {file(OUTPUT): None}),
        ],
    )


TASK = Task(
    id="vscode/build-task",
    domain="vscode",
    build=build,
    version=2,
    max_steps=60,
    tags=tags("hard", "coding", "settings", terminal=True),
)
