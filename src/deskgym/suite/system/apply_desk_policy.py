from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.files import Home
from deskgym.authoring.settings import Gnome
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter, people
from deskgym.suite.system._desktop import DESKTOP, PREFERENCES, files_window, looked_at

FOLDER = "Documents/IT"
POLICY = "Desk policy.txt"
DESKS = ("Reception", "Warehouse", "Meeting room", "Workshop")
BLANK, LOCKED = f"{DESKTOP}session/idle-delay", f"{DESKTOP}notifications/show-in-lock-screen"
PRIVACY = f"{DESKTOP}privacy/"
HISTORY, PERIOD = f"{PRIVACY}recent-files-max-age", f"{PRIVACY}old-files-age"
TRASH, TEMPORARY = f"{PRIVACY}remove-old-trash-files", f"{PRIVACY}remove-old-temp-files"


def days(count: int) -> str:
    return f"{count} day{'s' * (count > 1)}"


def chosen(row: str, option: str) -> list[str]:
    return [f"wait({row!r})", f"click({row!r})", f"wait({option!r})", f"click({option!r}, index=-1)"]


def build(rng: Random) -> Scenario:
    desks = rng.sample(DESKS, 3)
    own = rng.randrange(3)
    minutes, history = rng.sample([8, 10, 12, 15], 3), rng.sample([1, 7, 30], 3)
    *periods, amended = rng.sample([2, 3, 4, 5, 6, 14], 4)
    temporary = [rng.random() < 0.5 for _ in desks]
    table = [
        ["", *desks],
        ["Blank the screen after", *(f"{each} minutes" for each in minutes)],
        ["Lock screen notifications", *["off"] * 3],
        ["Keep file history for", *map(days, history)],
        ["Empty the trash automatically", *["yes"] * 3],
        ["Delete temporary files too", *("yes" if each else "no" for each in temporary)],
        ["Delete automatically after", *map(days, periods)],
    ]
    policy = (
        f"Settings for shared desks\nKept by {people(rng, 1)[0].name}, IT\n\n"
        + "".join(f"{label:31}{''.join(f'{cell:14}' for cell in cells)}".rstrip() + "\n" for label, *cells in table)
        + f"\nAmendments, which override the table:\n\n- {desks[own - 1]}: file history is switched off.\n"
        f"- {desks[own]}: delete automatically after {days(amended)}.\n"
    )
    home, gnome = Home({f"{FOLDER}/{POLICY}": policy, **clutter(rng, FOLDER)}), Gnome(PREFERENCES)
    wanted: dict[str, dict[str, object]] = {
        "screen blank": {BLANK: minutes[own] * 60},
        "lock screen notifications": {LOCKED: False},
        "file history": {HISTORY: history[own], f"{PRIVACY}remember-recent-files": True},
        "automatic deletion": {TRASH: True, TEMPORARY: temporary[own], PERIOD: amended},
    }

    def miss(name: str, breaks: str, path: str, value: object) -> NearMiss:
        return NearMiss(name, breaks, gnome.edited({path: value}))

    return Scenario(
        instruction=f"This computer is going to the {desks[own].lower()} as a shared desk. Set it up as IT's desk "
        "policy in Documents/IT requires for that place, and change no other settings.",
        setup=[home.write, gnome.write, *files_window(FOLDER)],
        checks=[
            *(gnome.has(name, values) for name, values in wanted.items()),
            gnome.untouched(path for values in wanted.values() for path in values),
            home.untouched,
        ],
        solution=[
            *looked_at(POLICY),
            "click('Settings')",
            "wait('Sharing')",
            "click('Power')",
            *chosen("Screen Blank", f"{minutes[own]} minutes"),
            "click('Notifications')",
            "wait('Lock Screen Notifications')",
            "click('Lock Screen Notifications', role='check-box')",
            "click('Privacy')",
            "wait('File History & Trash')",
            "click('File History & Trash')",
            "wait('Automatically Delete Trash Content')",
            "click('Automatically Delete Trash Content', role='check-box')",
            *["click('Automatically Delete Temporary Files', role='check-box')"] * temporary[own],
            *chosen("Automatically Delete Period", days(amended)),
            *chosen("File History Duration", days(history[own])),
        ],
        alternatives=[Alternative("with notes of what was done", {"Desktop/done.txt": "Policy applied.\n"})],
        near_misses=[
            miss("another desk's delay", "screen blank", BLANK, minutes[own - 1] * 60),
            miss("notifications still show", "lock screen notifications", LOCKED, True),
            miss("another desk's duration", "file history", HISTORY, history[own - 1]),
            miss("another desk's amendment", "file history", f"{PRIVACY}remember-recent-files", False),
            miss("the amendment is missed", "automatic deletion", PERIOD, periods[own]),
            miss("the trash is not emptied", "automatic deletion", TRASH, False),
            miss("temporary files are wrong", "automatic deletion", TEMPORARY, not temporary[own]),
            miss("the lock delay is set too", "other settings", f"{DESKTOP}screensaver/lock-delay", minutes[own] * 60),
            miss("Do Not Disturb is on", "other settings", f"{DESKTOP}notifications/show-banners", False),
        ],
    )


TASK = Task(
    id="system/apply-desk-policy",
    domain="system",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("hard", "settings", "lookup", terminal=True),
)
