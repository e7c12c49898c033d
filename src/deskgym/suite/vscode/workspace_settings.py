import json
from random import Random
from typing import Any

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal, same_items
from deskgym.authoring.files import Home, file
from deskgym.authoring.settings import CODE_USER, jsonc
from deskgym.suite._tags import tags
from deskgym.suite.vscode._editor import SAVE, at_line, editor, line_of, opened, retyped

PROJECT = "Documents/booking-api"
SETTINGS, USER = file(f"{PROJECT}/.vscode/settings.json"), file(f"{CODE_USER}/settings.json")
TAB, RULERS, TRIM, HIDDEN = "editor.tabSize", "editor.rulers", "files.trimTrailingWhitespace", "files.exclude"
MARKDOWN = "[markdown]"
HARMLESS = {"editor.insertSpaces": True, "editor.detectIndentation": False, "editor.indentSize": "tabSize"}
USUALLY_HIDDEN = ("**/.git", "**/.svn", "**/.hg", "**/CVS", "**/.DS_Store", "**/Thumbs.db")
GUIDE = """# Contributing

Open a pull request against main, and keep it small.

## Editor

- The tab size is {tab}.
- Show one ruler, at column {column}. (It was at 80 until last year.)
- Trim trailing whitespace on saving, except in Markdown files, where two spaces make a line break.
- Hide the `{generated}` folder from the Explorer: it is generated.
"""


def build(rng: Random) -> Scenario:
    tab, column = rng.choice([2, 3, 8]), rng.choice([88, 96, 100, 110, 120])
    generated = rng.choice(["dist", "coverage", "generated", "site"])
    kept = {"files.eol": "\n", "search.useIgnoreFiles": False, "git.inputValidationLength": rng.randint(60, 80)}
    start = json.dumps({HIDDEN: {"**/*.log": True}, RULERS: [80], **kept}, indent=4)
    start = start.replace("[\n        80\n    ]", "[80]").replace("{\n", "{\n    // Shared by the whole team.\n", 1)
    files = {
        "README.md": "# Booking API\n\nRead CONTRIBUTING.md before you change anything.\n",
        "CONTRIBUTING.md": GUIDE.format(tab=tab, column=column, generated=generated),
        ".vscode/settings.json": start + "\n",
        "src/rooms.js": "export const free = (rooms) => rooms.filter((room) => !room.booked);\n",
        f"{generated}/index.html": "<h1>Booking API</h1>\n",
    }
    home = Home({f"{PROJECT}/{path}": it for path, it in files.items()}, results=[f"{PROJECT}/.vscode/settings.json"])
    added = {TAB: tab, TRIM: True, MARKDOWN: {TRIM: False}}
    harmless = [*HARMLESS.items(), ("editor.indentSize", tab)]
    wanted = kept | added | {RULERS: [column], HIDDEN: {"**/*.log": True, generated: True}}

    def setting(name: str, *keys: str) -> Check:
        def judge(evidence: Evidence) -> Verdict:
            found = plain(jsonc(evidence[SETTINGS], {}))
            return all_of(*(equal(key, found.get(key), wanted[key]) for key in keys))

        return Check(name, [SETTINGS], judge)

    def plain(found: dict[str, Any]) -> dict[str, Any]:
        """With one spelling for a ruler, and one for the folder's pattern. What holds anyway is left out."""
        spellings = [f"{before}{generated}{after}" for before in ("", "**/") for after in ("", "/", "/**")]
        if isinstance(found.get(RULERS), list):
            found[RULERS] = [it.get("column") if isinstance(it, dict) else it for it in found[RULERS]]
        if isinstance(found.get(HIDDEN), dict):
            found[HIDDEN] = {generated if glob in spellings else glob: it for glob, it in found[HIDDEN].items()}
            found[HIDDEN] = {
                glob: it for glob, it in found[HIDDEN].items() if not (glob in USUALLY_HIDDEN and it is True)
            }
        if isinstance(found.get(MARKDOWN), dict):
            repeated = [*harmless, (TAB, tab), (RULERS, [column])]
            found[MARKDOWN] = {key: it for key, it in found[MARKDOWN].items() if (key, it) not in repeated}
        return found

    def rest(evidence: Evidence) -> Verdict:
        found = jsonc(evidence[SETTINGS], {})
        others = {key: it for key, it in found.items() if key in kept or key not in wanted}
        return same_items("The other settings", {k: v for k, v in others.items() if (k, v) not in harmless}, kept)

    def personal(evidence: Evidence) -> Verdict:
        return same_items("The user's own settings", jsonc(evidence[USER], {}), {})

    def miss(name: str, breaks: str, changes: dict[str, object]) -> NearMiss:
        return NearMiss(
            name, breaks, {SETTINGS: json.dumps({k: v for k, v in (wanted | changes).items() if v is not None})}
        )

    otherwise: dict[str, object] = {RULERS: [{"column": column}], **HARMLESS}
    otherwise |= {
        HIDDEN: {"**/*.log": True, f"**/{generated}": True, "**/.git": True},
        MARKDOWN: {TRIM: False, TAB: tab},
    }
    return Scenario(
        instruction="People keep ignoring the editor rules in this project's CONTRIBUTING.md. Put them into the "
        "project's shared VS Code settings, so that they apply to whoever opens the folder. Keep the settings there "
        "that do not conflict with the rules, and leave my personal settings alone.",
        setup=[home.write, editor(PROJECT)],
        checks=[
            setting("tab size", TAB),
            setting("ruler", RULERS),
            setting("trailing whitespace", TRIM, MARKDOWN),
            setting("hidden files", HIDDEN),
            Check("other shared settings", [SETTINGS], rest),
            Check("personal settings", [USER], personal),
            home.untouched,
        ],
        solution=[
            *opened("CONTRIBUTING.md"),
            "click('.vscode', role='tree-item')",
            *opened("settings.json"),
            *retyped(line_of(start, RULERS), json.dumps({RULERS: [column], **added})[1:-1] + ","),
            *at_line(line_of(start, "*.log")),
            "press('end')",
            f"""type(', "{generated}": true')""",
            *SAVE,
        ],
        alternatives=[
            Alternative("in other spellings", {SETTINGS: json.dumps(wanted | otherwise)[:-1] + ", /* ok */}"})
        ],
        near_misses=[
            miss("no tab size", "tab size", {TAB: None}),
            miss("the old ruler stays", "ruler", {RULERS: [80, column]}),
            miss("nothing is trimmed", "trailing whitespace", {TRIM: None}),
            miss("Markdown is trimmed too", "trailing whitespace", {MARKDOWN: None}),
            miss("the folder still shows", "hidden files", {HIDDEN: {"**/*.log": True}}),
            miss("its pattern is switched off", "hidden files", {HIDDEN: {"**/*.log": True, generated: False}}),
            miss("logs show again", "hidden files", {HIDDEN: {generated: True}}),
            miss("a setting is lost", "other shared settings", {"files.eol": None}),
            miss("a setting too many", "other shared settings", {"editor.fontSize": 20}),
            NearMiss(
                "a second files.exclude hides the first",
                "hidden files",
                {SETTINGS: json.dumps(wanted)[:-1] + ", " + json.dumps({HIDDEN: {generated: True}})[1:]},
            ),
            NearMiss("set for the user too", "personal settings", {USER: json.dumps({TAB: tab})}),
        ],
    )


TASK = Task(
    id="vscode/workspace-settings",
    domain="vscode",
    build=build,
    version=2,
    tags=tags("medium", "settings", "editing", terminal=True),
)
