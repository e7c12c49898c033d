from random import Random

import docx

from deskgym import Alternative, NearMiss, Scenario, Task
from deskgym.authoring.documents import DocumentFile, removing, replacing, restyling
from deskgym.authoring.files import Home
from deskgym.suite._material import FIRMS, saved
from deskgym.suite._office import opened
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter

PATH = "Documents/agreement.docx"
CLAUSES = (
    "{supplier} will deliver to the premises of {client} within {number} days of each order.",
    "{client} may return damaged goods within {number} days, at the cost of {supplier}.",
    "Invoices are due {number} days after {client} receives them.",
    "{supplier} keeps its prices fixed for {number} weeks from the date of signing.",
    "Either side may end this agreement by giving {number} days of notice in writing.",
    "{client} will name one person to take deliveries, and will tell {supplier} of any change.",
)


def build(rng: Random) -> Scenario:
    old, new, supplier = rng.sample(FIRMS, 3)
    title = f"Supply agreement with {old}"
    clauses = [
        clause.format(client=old, supplier=supplier, number=rng.randint(10, 60))
        for clause in rng.sample(CLAUSES, len(CLAUSES))
    ]

    def agreement(client: str) -> bytes:
        document = docx.Document()
        document.add_heading(title.replace(old, client))
        for text in clauses:
            document.add_paragraph(text.replace(old, client))
        return saved(document.save)

    home = Home({PATH: agreement(old), **clutter(rng, "Documents", 2)}, results=[PATH])
    file, wanted = DocumentFile(Home.path(PATH)), agreement(new)
    return Scenario(
        instruction=f"{old} is now called {new}. Update the name everywhere in agreement.docx, leave the rest of "
        "the wording as it is, and save the file.",
        setup=[home.write, opened(PATH)],
        checks=[file.worded("name replaced", wanted), file.styled("formatting kept", wanted), home.untouched],
        solution=[
            "hotkey('ctrl', 'h')",
            "wait(window='Find and Replace')",
            f"type({old!r})",
            "hotkey('alt', 'p')",
            f"type({new!r})",
            "click('Replace All')",
            "click('Close', role='button', index=-1)",
            "hotkey('ctrl', 's')",
        ],
        alternatives=[Alternative("saved by another program", {file.probe: wanted})],
        near_misses=[
            NearMiss("the title keeps the old name", "name replaced", file.edited(replacing(new, old))),
            NearMiss("the name is in lower case", "name replaced", file.edited(replacing(new, new.lower()))),
            NearMiss("the supplier is renamed too", "name replaced", file.edited(replacing(supplier, new))),
            NearMiss("the old name is noted", "name replaced", file.edited(replacing(new, f"{new} (formerly {old})"))),
            NearMiss("the heading's style is lost", "formatting kept", file.edited(restyling(new, "Normal"))),
            NearMiss("a clause is lost", "name replaced", file.edited(removing("Either side"))),
        ],
    )


TASK = Task(id="writer/rename-client", domain="writer", build=build, version=3, tags=tags("easy", "editing"))
