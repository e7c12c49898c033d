from datetime import date
from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.compare import same_items
from deskgym.authoring.files import Home
from deskgym.authoring.pdfs import text_pdf
from deskgym.authoring.sheets import xlsx
from deskgym.core.grade import Check, Evidence, Verdict
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import day, paragraph
from deskgym.suite.calc._calc import DATE, Opened

FOLDER = "Documents/Cases"
FATES = ["expired"] * 4 + ["recent"] * 3 + ["held"] * 2 + ["open"] * 4 + ["unlisted"] + ["archived"] * 3 + ["gone"] * 9


def build(rng: Random) -> Scenario:
    year, numbers = rng.randint(2019, 2022), sorted(rng.sample(range(1100, 1900), len(FATES)))
    fates = dict(zip((f"case-{number}.pdf" for number in numbers), rng.sample(FATES, len(FATES)), strict=True))
    named = {fate: [name for name in fates if fates[name] == fate] for fate in FATES}
    rows, files = [], {}
    for name, fate in fates.items():
        nth, client = named[fate].index(name), rng.choice(FIRMS)
        old = fate in ("expired", "gone") or (fate == "held" and nth == 0)
        closed: date | None = None if fate == "open" else day(rng, year - 1 - nth % 2 if old else year + nth)
        if fate != "unlisted":
            status = "Closed" if closed else "Open"
            rows.append(
                (name, client, day(rng, year - rng.randint(3, 5)), status, closed, "Yes" if fate == "held" else "No")
            )
        if fate != "gone":
            path = f"{FOLDER}/Archive/{name}" if fate == "archived" else f"{FOLDER}/{name}"
            files[path] = text_pdf([f"# Case {name[5:9]}\n## {client}\n{paragraph(rng)}"])
    rows.sort(key=lambda row: row[2])
    header = ("File", "Client", "Opened", "Status", "Closed", "Legal hold")
    start = xlsx({"Register": [header, *rows]}, {"Register!C2:C40": DATE, "Register!E2:E40": DATE})
    expired, recent = ([f"{FOLDER}/{name}" for name in named[fate]] for fate in ("expired", "recent"))
    moved = {f"{FOLDER}/Archive/{name}": f"{FOLDER}/{name}" for name in named["recent"]}
    elsewhere = ("", "Desktop/*", "Documents/*", "Downloads/*")
    tidy = [f"{FOLDER}/*", *(folder + name for folder in elsewhere for name in named["expired"])]
    sheet = Opened(rng, "Documents/case-register.xlsx", start, files, [*expired, *recent, *moved], tidy=tidy)
    home, target = sheet.home, next(iter(moved))

    def only(name: str, paths: list[str], wanted: dict[str, str]) -> Check:
        def judge(evidence: Evidence) -> Verdict:
            found = {path: sources for path, sources in home.origins(evidence).items() if path in paths}
            return same_items("The files, by their origin", found, {path: [source] for path, source in wanted.items()})

        return Check(name, [home.listing], judge)

    def select(names: list[str]) -> list[str]:
        return [f"click({names[0]!r})", *(f"click({name!r}, modifiers='ctrl')" for name in names[1:])]

    def lost(fate: str, nth: int = 0) -> NearMiss:
        return NearMiss(
            f"a file is deleted that is {fate}", "other files", home.edited(remove=[f"{FOLDER}/{named[fate][nth]}"])
        )

    held = named["held"][1]
    return Scenario(
        instruction=f"Weed out {FOLDER} by the register in case-register.xlsx. Delete the files of cases that were "
        f"closed before {year}, and move those of the other closed cases into {FOLDER}/Archive. Files under a legal "
        "hold must stay where they are, as must all the rest. Do not change the register.",
        setup=sheet.setup,
        checks=[
            only("expired files deleted", expired, {}),
            only("closed files archived", [*recent, *moved], moved),
            sheet.unchanged(),
            home.untouched,
        ],
        solution=[
            "click('Files', role='push-button')",
            "wait(window='Home')",
            "hotkey('win', 'up')",
            "hotkey('ctrl', 'l')",
            rf"type('{Home.path(FOLDER)}\n')",
            f"wait({named['expired'][-1]!r}, role='label')",
            *select(named["expired"]),
            "press('delete')",
            f"wait({named['expired'][-1]!r}, role='label', gone=True)",
            *select(named["recent"]),
            "hotkey('ctrl', 'x')",
            "double_click('Archive')",
            "wait(window='Archive')",
            "hotkey('ctrl', 'v')",
            *(f"wait({name!r}, role='label')" for name in named["recent"]),
        ],
        alternatives=[Alternative("the register is saved again", sheet.edited() | home.edited(write=[sheet.path]))],
        near_misses=[
            NearMiss("an expired file stays", "expired files deleted", home.edited(copy={expired[-1]: expired[-1]})),
            NearMiss("copied, not moved", "closed files archived", home.edited(copy={recent[0]: recent[0]})),
            NearMiss(f"a case of {year} is deleted", "closed files archived", home.edited(remove=[target])),
            NearMiss(
                "an expired file is archived",
                "other files",
                home.edited(copy={f"{FOLDER}/Archive/{named['expired'][0]}": expired[0]}),
            ),
            NearMiss(
                "a held file is archived",
                "other files",
                home.edited(copy={f"{FOLDER}/Archive/{held}": f"{FOLDER}/{held}"}, remove=[f"{FOLDER}/{held}"]),
            ),
            NearMiss(
                "an expired file is moved away",
                "other files",
                home.edited(copy={f"Desktop/{named['expired'][0]}": expired[0]}),
            ),
            *map(lost, ("held", "open", "unlisted")),
        ],
    )


TASK = Task(
    id="multi/weed-case-files",
    domain="multi",
    build=build,
    version=2,
    max_steps=60,
    tags=tags("medium", "files", "lookup"),
)
