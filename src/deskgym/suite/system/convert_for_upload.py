import re
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring import setup
from deskgym.authoring.compare import holds, same_items
from deskgym.authoring.files import Home, file
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS, clutter, people

FOLDER = "Documents/Payroll"
SOURCE = "hours.txt"
ACCENTED = ("Müller", "Núñez", "Sørensen", "Lefèvre", "Åberg", "Façanha")
ENCODING = "iso-8859-15"
MAX_BYTES = 1 << 20


def build(rng: Random) -> Scenario:
    staff = people(rng, rng.randint(32, 40))
    families = [*rng.sample(ACCENTED, 4), *(person.family for person in staff[4:])]
    rows = [
        [str(number), family, person.given, rng.choice(DEPARTMENTS), f"{rng.randint(160, 360) / 2}"]
        for number, family, person in zip(rng.sample(range(1000, 9999), len(staff)), families, staff, strict=True)
    ]
    rows.sort()
    separator, name = rng.choice(";|"), f"PAY{rng.randint(1000, 9999)}.txt"
    header = ["Number", "Family name", "Given name", "Department", "Hours"]
    source, target = f"{FOLDER}/{SOURCE}", f"{FOLDER}/{name}"
    table = "".join("\t".join(row) + "\n" for row in (header, *rows))
    home, result = Home({source: table, **clutter(rng, FOLDER)}, results=[target]), file(target)
    lines = [separator.join(row) for row in rows]
    accented = re.compile("|".join(ACCENTED))

    def records(evidence: Evidence) -> Verdict:
        data = evidence[result][:MAX_BYTES]
        try:
            content = data.decode()
        except UnicodeDecodeError:
            content = data.decode(ENCODING)
        return same_items("The lines", dict(enumerate(content.splitlines(), 1)), dict(enumerate(lines, 1)))

    def encoded(evidence: Evidence) -> Verdict:
        found = accented.search(evidence[result][:MAX_BYTES].decode(ENCODING))
        return holds(found, "The accented names read rightly as ISO-8859-15")

    def ended(evidence: Evidence) -> Verdict:
        ends = set(re.findall(rb"\r\n|\r|\n", evidence[result][:MAX_BYTES]))
        return holds(ends == {b"\r\n"}, "Every line break is CR LF", sorted(ends))

    def written(content: list[str], end: str = "\r\n", encoding: str = ENCODING) -> bytes:
        return "".join(line + end for line in content).encode(encoding)

    return Scenario(
        instruction=f"The payroll bureau's old system rejected {SOURCE}. Make them a version called {name}, in the "
        f'same folder: with "{separator}" between the fields in place of tabs, without the line of column headings, '
        "encoded as ISO-8859-15 and with Windows line endings. Keep the original as it is.",
        setup=[home.write, setup.start("gedit", home.path(source), window=SOURCE)],
        checks=[
            Check("records", [result], records),
            Check("encoding", [result], encoded),
            Check("line endings", [result], ended),
            home.untouched,
        ],
        solution=[
            "hotkey('ctrl', 'home')",
            "hotkey('ctrl', 'd')",
            "hotkey('ctrl', 'h')",
            "wait(window='Find and Replace')",
            r"type('\\t\t')",
            f"type({separator!r})",
            "click('Replace All')",
            "press('esc')",
            "wait(window='Find and Replace', gone=True)",
            "hotkey('ctrl', 'shift', 's')",
            "wait('Unix/Linux')",
            f"type({name.removesuffix('.txt')!r})",
            "click('Current Locale (UTF-8)')",
            "wait('Western (ISO-8859-15)')",
            "press('down')",
            "press('enter')",
            "click('Unix/Linux')",
            "wait('Mac OS Classic')",
            "press('end')",
            "press('enter')",
            "click('Save')",
            f"wait(window={name!r})",
            "wait(window='*', gone=True)",
        ],
        alternatives=[
            Alternative("no break after the last line", {result: written(lines)[:-2]}),
            Alternative("with an editor's backup", {f"{target}~": table}),
        ],
        near_misses=[
            NearMiss("with the headings", "records", {result: written([separator.join(header), *lines])}),
            NearMiss("an empty line for the headings", "records", {result: written(["", *lines])}),
            NearMiss("a line keeps its tabs", "records", {result: written([*lines[:-1], "\t".join(rows[-1])])}),
            NearMiss("a record is lost", "records", {result: written(lines[1:])}),
            NearMiss(
                "a space after separators", "records", {result: written([f"{separator} ".join(it) for it in rows])}
            ),
            NearMiss(
                "accents are lost", ["records", "encoding"], {result: "\r\n".join(lines).encode("ascii", "replace")}
            ),
            NearMiss("mixed line endings", "line endings", {result: written(lines).replace(b"\r", b"", 1)}),
            NearMiss("still UTF-8", "encoding", {result: written(lines, encoding="utf-8")}),
            NearMiss("Unix line endings", "line endings", {result: written(lines, "\n")}),
            NearMiss("the original is changed too", "other files", home.edited(write=[source])),
        ],
    )


TASK = Task(
    id="system/convert-for-upload",
    domain="system",
    build=build,
    version=2,
    max_steps=60,
    tags=tags("medium", "editing", "export", terminal=True),
)
