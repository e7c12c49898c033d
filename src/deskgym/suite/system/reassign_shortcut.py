import re
from collections.abc import Callable
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import equal
from deskgym.authoring.settings import Gnome
from deskgym.suite._tags import tags
from deskgym.suite.system._desktop import MEDIA_KEYS, OPEN_SETTINGS, PREFERENCES

LIST = f"{MEDIA_KEYS}custom-keybindings"
LAUNCHERS = {
    "Notes": "gedit --new-window",
    "Mail": "thunderbird",
    "Spreadsheet": "libreoffice --calc",
    "Downloads": "nautilus Downloads",
    "Snip": "gnome-screenshot --area",
    "Player": "vlc",
    "Letter": "libreoffice --writer",
}
FIELDS = ("name", "command", "binding")


def slot(number: int) -> str:
    return f"{LIST}/custom{number}/"


def entry(number: int, name: str, key: str) -> dict[str, str]:
    return {
        slot(number) + field: it for field, it in zip(FIELDS, (name, LAUNCHERS[name], f"<Super>{key}"), strict=True)
    }


def build(rng: Random) -> Scenario:
    new, *names = rng.sample(list(LAUNCHERS), 5)
    free, *keys = rng.sample("bfgjkruy", 5)
    taken = rng.randrange(4)
    old, key = names[taken], keys[taken]
    start = {path: it for number in range(4) for path, it in entry(number, names[number], keys[number]).items()}
    slots = [slot(number) for number in range(4)]
    gnome = Gnome(PREFERENCES, {path: repr(it) for path, it in (*start.items(), (LIST, slots))})

    def shortcuts(check: str, about: Callable[[str], bool], wanted: dict[str, str]) -> Check:
        def judge(evidence: Evidence) -> Verdict:
            values = gnome.values(evidence)
            listed = [[str(values.get(path + field, "")).strip() for field in FIELDS] for path in values[LIST]]
            found = [
                (name, re.sub("^(/usr(/local)?)?/bin/", "", run), to.lower().replace("<mod4>", "<super>"))
                for name, run, to in listed
                if about(name)
            ]
            expected = [(name, LAUNCHERS[name], f"<super>{letter}") for name, letter in wanted.items()]
            return equal("The list of such shortcuts", sorted(found), sorted(expected))

        return Check(check, [gnome.probe], judge)

    def miss(name: str, breaks: str, path: str, value: object) -> NearMiss:
        return NearMiss(name, breaks, gnome.edited({path: value}))

    others = {name: letter for name, letter in zip(names, keys, strict=True) if name != old}
    return Scenario(
        instruction=f'I want Super+{key.upper()} to run "{LAUNCHERS[new]}", as a custom keyboard shortcut named '
        f'"{new}". One of my other shortcuts has those keys now: I still need it, so move it to Super+{free.upper()}.',
        setup=[gnome.write, OPEN_SETTINGS],
        checks=[
            shortcuts("new shortcut", lambda name: name == new, {new: key}),
            shortcuts("old shortcut moved", lambda name: name == old, {old: free}),
            shortcuts("other shortcuts", lambda name: name not in (new, old), others),
            gnome.untouched([LIST]),
        ],
        solution=[
            "scroll(-30, 'Sharing')",
            "wait('Keyboard')",
            "click('Keyboard')",
            "wait('Compose Key')",
            "scroll(-30, 'Compose Key')",
            "wait('View and Customize Shortcuts')",
            "click('View and Customize Shortcuts')",
            "wait('Navigation')",
            "scroll(-20, 'Navigation')",
            "wait('Custom Shortcuts')",
            "click('Custom Shortcuts')",
            f"wait({old!r})",
            f"click({old!r})",
            "wait(window='Set Custom Shortcut')",
            "click('Reset')",
            "click('Set Shortcut…')",
            f"hotkey('super', {free!r})",
            f"wait({free.upper()!r})",
            "hotkey('alt', 'f4')",
            "wait(window='Set Custom Shortcut', gone=True)",
            "click('Add a shortcut')",
            "wait(window='Add Custom Shortcut')",
            rf"type('{new}\t{LAUNCHERS[new]}')",
            "click('Set Shortcut…')",
            f"hotkey('super', {key!r})",
            f"wait({key.upper()!r})",
            "click('Add')",
            f"wait({new!r})",
        ],
        alternatives=[
            Alternative("the old one is made anew", gnome.edited(entry(taken, new, key) | entry(4, old, free))),
            Alternative("a whole path", gnome.edited({f"{slot(4)}command": f"/usr/bin/{LAUNCHERS[new]}"})),
            Alternative("Super is written as Mod4", gnome.edited({f"{slot(4)}binding": f"<Mod4>{key.upper()}"})),
        ],
        near_misses=[
            miss("another command", "new shortcut", f"{slot(4)}command", "gimp"),
            miss("other keys", "new shortcut", f"{slot(4)}binding", f"<Control>{key}"),
            NearMiss(
                "made twice", "new shortcut", gnome.edited(entry(5, new, key) | {LIST: [*slots, slot(4), slot(5)]})
            ),
            miss("stored but not listed", "new shortcut", LIST, slots),
            NearMiss("another name", ["new shortcut", "other shortcuts"], gnome.edited({f"{slot(4)}name": "New"})),
            miss("the old one is disabled", "old shortcut moved", f"{slot(taken)}binding", ""),
            miss("the old one keeps the keys", "old shortcut moved", f"{slot(taken)}binding", f"<Super>{key}"),
            miss("another is disabled", "other shortcuts", f"{slots[taken - 1]}binding", ""),
            miss("a built-in shortcut is disabled", "other settings", f"{MEDIA_KEYS}screensaver", []),
        ],
    )


TASK = Task(
    id="system/reassign-shortcut",
    needs=frozenset({"linux", "gnome"}),
    domain="system",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("medium", "settings", terminal=True),
)
