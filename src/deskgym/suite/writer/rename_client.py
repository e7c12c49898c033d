from random import Random

import docx

from deskgym import Check, Evidence, Scenario, Task, Verdict
from deskgym.desktop import setup
from deskgym.grading import probes, readers
from deskgym.grading.verdicts import same_items
from deskgym.suite._material import FIRMS, saved
from deskgym.suite._tags import tags

PATH = "/home/user/Documents/agreement.docx"
DOCUMENT = probes.file(PATH)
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
    paragraphs = [f"Supply agreement with {old}"] + [
        clause.format(client=old, supplier=supplier, number=rng.randint(10, 60))
        for clause in rng.sample(CLAUSES, len(CLAUSES))
    ]
    document = docx.Document()
    document.add_heading(paragraphs[0])
    for text in paragraphs[1:]:
        document.add_paragraph(text)

    def renamed(evidence: Evidence) -> Verdict:
        found = [paragraph.text for paragraph in readers.document(evidence[DOCUMENT]).paragraphs]
        wanted = [text.replace(old, new) for text in paragraphs]
        actual, expected = ({f"paragraph {n}": text for n, text in enumerate(each, 1)} for each in (found, wanted))
        return same_items("The paragraphs", actual, expected)

    return Scenario(
        instruction=f"{old} is now called {new}. Update the name everywhere in agreement.docx, leave the rest of "
        "the wording as it is, and save the file.",
        setup=[
            setup.write_files({PATH: saved(document.save)}),
            setup.start("libreoffice", PATH, window="agreement.docx"),
        ],
        checks=[Check("name replaced", [DOCUMENT], renamed)],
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
    )


TASK = Task(id="writer/rename-client", domain="writer", build=build, tags=tags("easy", "editing"))
