import json
from collections.abc import Callable
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Probe, Scenario, Task, Verdict
from deskgym.authoring.compare import equal
from deskgym.authoring.files import Home, file, parsing
from deskgym.authoring.settings import CODE_USER, jsonc
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter
from deskgym.suite.vscode._editor import editor, from_menu

PROJECT = "Documents/notes"
PATH = f"{CODE_USER}/keybindings.json"
TITLES = {
    "editor.action.sortLinesAscending": "Sort Lines Ascending",
    "editor.action.transformToUppercase": "Transform to Uppercase",
    "editor.action.removeDuplicateLines": "Delete Duplicate Lines",
    "editor.action.transformToTitlecase": "Transform to Title Case",
    "editor.action.deleteLines": "Delete Line",
    "editor.action.insertLineBefore": "Insert Line Above",
    "editor.action.toggleWordWrap": "View: Toggle Word Wrap",
}
UNBOUND = {
    "sorts the selected lines from A to Z": "editor.action.sortLinesAscending",
    "turns the selection into upper case": "editor.action.transformToUppercase",
    "removes duplicate lines from the selection": "editor.action.removeDuplicateLines",
    "turns the selection into title case": "editor.action.transformToTitlecase",
}
NUISANCES = {
    "ctrl+shift+k": ("deleting a line", "editor.action.deleteLines"),
    "ctrl+shift+enter": ("inserting a line above", "editor.action.insertLineBefore"),
    "alt+z": ("toggling word wrap", "editor.action.toggleWordWrap"),
}
OWN = ("workbench.action.files.saveAll", "editor.action.joinLines", "workbench.action.closeOtherEditors")
IN_THE_EDITOR = {"", "editorTextFocus", "editorFocus", "textInputFocus", "!editorReadonly"}
CONDITIONS = {
    "editor.action.deleteLines": {"textInputFocus", "!editorReadonly"},
    "editor.action.insertLineBefore": {"editorTextFocus", "!editorReadonly"},
}
"""Those of the default shortcuts. A removal that names other conditions removes nothing."""


def entry(key: str, command: str, when: str = "") -> dict[str, str]:
    return {"key": key, "command": command} | ({"when": when} if when else {})


def meaning(binding: dict[str, str]) -> tuple[str, str, str]:
    """The keys in one order, the command, and the conditions beyond being in an editor."""
    keys = "+".join(sorted(binding.get("key", "").lower().replace("[key", "").replace("]", "").split("+")))
    command, conditions = binding["command"].strip(), {part.strip() for part in binding.get("when", "").split("&&")}
    if command.startswith("-"):
        conditions -= {""} | (conditions if conditions == CONDITIONS.get(command[1:]) else set())
    else:
        conditions -= IN_THE_EDITOR | ({"editorHasSelection"} if command in UNBOUND.values() else set())
    return keys, command, " && ".join(sorted(conditions))


def changed(command: str, menu_item: str) -> list[str]:
    return [f"type('@command:{command}')", *from_menu(repr(f"{TITLES[command]} ({command})"), menu_item)]


def stored(command: str, keys: str) -> str:
    """The editor's row says "User" once the file has been written."""
    return f"wait('{TITLES[command]}, {keys}, No when context, User, use space or enter to change the keybinding.')"


def build(rng: Random) -> Scenario:
    (does, wanted), (_, unwanted) = rng.sample(list(UNBOUND.items()), 2)
    nuisance, (doing, default) = rng.choice(list(NUISANCES.items()))
    letter, *letters = rng.sample("eghjkmuy", 4)
    own = [entry(f"ctrl+alt+{each}", name) for each, name in zip(letters, OWN, strict=True)]
    new, removal = entry(f"ctrl+alt+{letter}", wanted), entry(nuisance, f"-{default}")
    files = {PATH: f"// My own shortcuts\n{json.dumps(own, indent=4)}\n", f"{PROJECT}/README.md": "# Notes\n"}
    home, result = Home(files | clutter(rng, PROJECT), allowed=[PATH]), file(PATH)

    def bindings(name: str, about: Callable[[str, str], bool], *right: list[dict[str, str]]) -> Check:
        def judge(evidence: Evidence) -> Verdict:
            with parsing("list of key bindings"):
                found = sorted({it for it in map(meaning, jsonc(evidence[result], [])) if about(*it[:2])})
            choices = [sorted(map(meaning, each)) for each in right]
            return equal("The list of such bindings", found, found if found in choices else choices[0])

        return Check(name, [result], judge)

    def variant(*entries: dict[str, str]) -> dict[Probe, str]:
        return {result: json.dumps(entries)}

    freed, silenced = meaning(removal)[0], entry(nuisance, "")
    return Scenario(
        instruction=f"Two changes to my VS Code keyboard shortcuts, please. Make Ctrl+Alt+{letter.upper()} run the "
        f"built-in command that {does}. And I keep {doing} by accident with {nuisance.title()}: take that shortcut "
        "away, without giving the command another. My other shortcuts must stay.",
        setup=[home.write, editor(PROJECT)],
        checks=[
            bindings("new shortcut", lambda _, name: name == wanted, [new]),
            bindings(
                "shortcut removed",
                lambda keys, name: name.lstrip("-") == default or (keys == freed and not name.startswith("-")),
                [removal],
                [entry("", f"-{default}")],
                [silenced],
                [removal, silenced],
            ),
            bindings(
                "other shortcuts",
                lambda keys, name: keys != freed and name not in (wanted, default, f"-{default}"),
                own,
            ),
            home.untouched,
        ],
        solution=[
            "hotkey('ctrl', 'k')",
            "hotkey('ctrl', 's')",
            "wait(window='Keyboard Shortcuts')",
            "wait('Keybindings', role='list')",
            *changed(wanted, "Add Keybinding..."),
            "wait('Press desired key combination and then press ENTER.', role='entry')",
            f"hotkey('ctrl', 'alt', {letter!r})",
            "press('enter')",
            stored(wanted, f"Control+Alt+{letter.upper()}"),
            "hotkey('ctrl', 'f')",
            "hotkey('ctrl', 'a')",
            *changed(default, "Remove Keybinding"),
            stored(default, "No keybinding assigned"),
        ],
        alternatives=[
            Alternative(
                "only in editors", variant(*own, entry(f"Alt+Ctrl+{letter}", wanted, "editorTextFocus"), removal)
            ),
            Alternative("only with a selection", variant(*own, new | {"when": "editorHasSelection"}, removal)),
            Alternative("the keys are bound to nothing", variant(new, silenced, *own)),
            Alternative("the keys' other uses go too", variant(*own, new, removal, entry(nuisance, f"-{unwanted}"))),
            Alternative("all of the command's keys are removed", variant(*own, new, {"command": f"-{default}"})),
        ],
        near_misses=[
            NearMiss("other keys", "new shortcut", variant(*own, entry(f"alt+{letter}", wanted), removal)),
            NearMiss("only in terminals", "new shortcut", variant(*own, new | {"when": "terminalFocus"}, removal)),
            NearMiss(
                "a removal that misses", "shortcut removed", variant(*own, new, removal | {"when": "editorFocus"})
            ),
            NearMiss("not removed", "shortcut removed", variant(*own, new)),
            NearMiss("the keys do something else", "shortcut removed", variant(*own, new, entry(nuisance, unwanted))),
            NearMiss(
                "another default is removed",
                "other shortcuts",
                variant(*own, new, removal, entry("f2", "-editor.action.rename")),
            ),
            NearMiss("moved to other keys", "shortcut removed", variant(*own, new, removal, entry("f7", default))),
            NearMiss("one of the user's is lost", "other shortcuts", variant(*own[1:], new, removal)),
            NearMiss("one too many", "other shortcuts", variant(*own, new, removal, entry("f7", unwanted))),
        ],
    )


TASK = Task(
    id="vscode/key-bindings", domain="vscode", build=build, version=2, tags=tags("medium", "settings", terminal=True)
)
