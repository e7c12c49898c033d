import io
import zipfile
from collections.abc import Mapping
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import equal, same_items
from deskgym.authoring.files import Home, file, parsing
from deskgym.grading.archives import zip_members
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import PRODUCTS, day, people
from deskgym.suite.system._desktop import files_window, looked_at
from deskgym.suite.system._scans import scan

FOLDER = "Documents/Invoices"
REQUEST = "Audit request.txt"


def zipped(members: Mapping[str, bytes]) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return output.getvalue()


def build(rng: Random) -> Scenario:
    numbers = rng.sample(range(4100, 4160), 24)
    dropped, added, *kept = numbers[:7]
    corrected = [kept[0], numbers[8], numbers[9]]
    names = [f"INV-{number}.pdf" for number in numbers] + [f"INV-{number} corrected.pdf" for number in corrected]
    details = {number: [rng.choice(FIRMS), str(day(rng)), rng.choice(PRODUCTS)] for number in numbers}
    invoices = {
        name: scan(name.removesuffix(".pdf"), [*details[number], f"Total: ${rng.randint(90, 4000)}.00"], height=300)
        for name, number in zip(names, numbers + corrected, strict=True)
    }
    case, auditor = f"audit-{rng.randint(100, 999)}", people(rng, 1)[0].name
    request = (
        f"Dear Sam,\n\nFor our sample, please send these invoices in one zip file named {case}.zip:\n\n"
        + "".join(f"    {number}\n" for number in sorted([dropped, *kept]))
        + "\nWhere an invoice was corrected, we need the corrected one as well as the original. Keep the files' names, "
        f"and send nothing else.\n\nRegards,\n{auditor}\n\nP.S. We have found our own copy of {dropped}. "
        f"Please send {added} in its place.\n"
    )
    correction = f"INV-{kept[0]} corrected.pdf"
    wanted = {name: invoices[name] for name in (*(f"INV-{number}.pdf" for number in (added, *kept)), correction)}
    target = f"Desktop/{case}.zip"
    files = {f"{FOLDER}/{name}": content for name, content in (invoices | {REQUEST: request.encode()}).items()}
    home = Home(files, results=[target])
    archive = file(target)

    def packed(evidence: Evidence) -> Verdict:
        with parsing("zip file"):
            members = zip_members(evidence[archive])
        held = [(path.rpartition("/")[2], data) for path, data in members.items() if not path.endswith("/")]
        if len(dict(held)) < len(held):
            return equal("The number of files in the zip", len(held), len(dict(held)))
        found = {name: "the invoice" if data == invoices.get(name) else "other content" for name, data in held}
        return same_items("The files in the zip", found, dict.fromkeys(wanted, "the invoice"))

    def miss(name: str, members: Mapping[str, bytes]) -> NearMiss:
        return NearMiss(name, "invoices packed", {archive: zipped(members)})

    first, *others = wanted
    return Scenario(
        instruction="The auditor's request is in Documents/Invoices, with the invoices. Prepare the zip file that it "
        "asks for and put it on the Desktop, so that I can send it. The invoices themselves must stay where they are.",
        setup=[home.write, *files_window(FOLDER)],
        checks=[Check("invoices packed", [archive], packed), home.untouched],
        solution=[
            *looked_at(REQUEST),
            f"click({first!r})",
            *(f"click({name!r}, modifiers='ctrl')" for name in others),
            f"right_click({first!r})",
            "wait('Compress…')",
            "click('Compress…')",
            "wait('Archive name')",
            "hotkey('ctrl', 'a')",
            rf"type('{case}\n')",
            f"wait('{case}.zip', role='table-cell')",
            f"click('{case}.zip', role='table-cell')",
            "hotkey('ctrl', 'x')",
            "click('Desktop')",
            "wait(window='Desktop')",
            "hotkey('ctrl', 'v')",
            f"wait('{case}.zip', role='table-cell')",
        ],
        alternatives=[
            Alternative("inside a folder", {archive: zipped({f"{case}/{name}": it for name, it in wanted.items()})}),
            Alternative("copied to the Desktop, not moved", home.edited(write=[f"{FOLDER}/{case}.zip"])),
        ],
        near_misses=[
            miss("with the invoice that was dropped", wanted | {names[0]: invoices[names[0]]}),
            miss("without the one that was added", {name: wanted[name] for name in others}),
            miss("without the correction", {name: it for name, it in wanted.items() if name != correction}),
            miss("the original in the correction's place", wanted | {correction: wanted[others[0]]}),
            miss("with the request", wanted | {REQUEST: request.encode()}),
            miss("one is renamed", {name.replace(first, "first.pdf"): it for name, it in wanted.items()}),
            NearMiss("not a zip file", "invoices packed", {archive: wanted[first]}),
            miss("one is there twice", wanted | {f"more/{first}": wanted[first]}),
            NearMiss("not on the Desktop under that name", "invoices packed", {archive: None}),
            NearMiss("an invoice is moved away", "other files", home.edited(remove=[f"{FOLDER}/{first}"])),
        ],
    )


TASK = Task(
    id="system/zip-for-auditor",
    domain="system",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("medium", "files", "export", terminal=True),
)
