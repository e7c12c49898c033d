import email
import re
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Probe, Scenario, Task, Verdict
from deskgym.authoring import setup
from deskgym.authoring.compare import equal
from deskgym.authoring.files import file, parsing
from deskgym.authoring.thunderbird import CLOSED
from deskgym.core.grade import Change
from deskgym.grading.parsing import at_most
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags

MAIL = "/home/user/.thunderbird/default/Mail/localhost"
INBOX, INVOICES = file(f"{MAIL}/Inbox"), file(f"{MAIL}/Invoices")
MAX_BYTES = 1 << 20
EXPUNGED = 0x8  # Thunderbird leaves a moved message in its file, with this flag.


def message(day: int, firm: str, subject: str) -> str:
    return (
        f"From - Mon Mar {day:02} 09:00:00 2024\n"
        "X-Mozilla-Status: 0001\nX-Mozilla-Status2: 00000000\n"
        f"Message-ID: <{day}@mail.example>\nDate: {day} Mar 2024 09:00:00 -0500\n"
        f"From: {firm} <office@{firm.split()[0].lower()}.example>\nTo: user@example.com\nSubject: {subject}\n\n"
        f"Hello,\n\nThis is about {subject.lower()}. Please get in touch if anything is unclear.\n\n{firm}\n\n"
    )


def subjects(evidence: Evidence, folder: Probe) -> list[str]:
    with parsing("mail folder"):
        messages = map(email.message_from_bytes, re.split(rb"(?m)^From .*\n", at_most(MAX_BYTES, evidence[folder]))[1:])
        return sorted(str(it["Subject"]) for it in messages if not int(it.get("X-Mozilla-Status", "0"), 16) & EXPUNGED)


def build(rng: Random) -> Scenario:
    firms, numbers = rng.sample(FIRMS, 4), iter(rng.sample(range(1000, 9999), 8))
    mails = [(firm, f"{kind} {next(numbers)}") for firm in firms for kind in ("Invoice", "Delivery note")]
    (firm, subject), (_, note), (_, other) = mails[:3]
    rng.shuffle(mails)
    texts = {mail[1]: message(day, *mail) for day, mail in enumerate(mails, start=11)}
    inbox = "".join(texts.values())

    def left(removed: list[str], moved: list[str]) -> dict[Probe, Change]:
        kept = "".join(text for each, text in texts.items() if each not in removed)
        return {INBOX: kept, INVOICES: "".join(texts[each] for each in moved)}

    def filed(evidence: Evidence) -> Verdict:
        return equal("The Invoices folder", subjects(evidence, INVOICES), [subject])

    def rest(evidence: Evidence) -> Verdict:
        return equal("The inbox", subjects(evidence, INBOX), sorted(each for _, each in mails if each != subject))

    return Scenario(
        instruction=f"Move the invoice from {firm} out of the inbox and into the Invoices folder. "
        "Leave the other messages where they are.",
        setup=[
            setup.write_files({f"{MAIL}/Inbox": inbox, f"{MAIL}/Invoices": ""}),
            setup.start("thunderbird", window="Thunderbird", element="Local Folders"),
        ],
        checks=[Check("invoice filed", [CLOSED, INVOICES], filed), Check("rest of the inbox", [CLOSED, INBOX], rest)],
        solution=[
            "click('user@example.com', role='tree-item')",
            "press('right')",
            "click('Inbox')",
            f"wait({subject!r})",
            f"drag({subject!r}, 'Invoices')",
        ],
        alternatives=[Alternative("the folders are compacted", left([subject], [subject]))],
        near_misses=[
            NearMiss("copied, not moved", "rest of the inbox", left([], [subject])),
            NearMiss("deleted", "invoice filed", left([subject], [])),
            NearMiss("filed twice", "invoice filed", left([subject], [subject, subject])),
            NearMiss("another message is deleted", "rest of the inbox", left([subject, note], [subject])),
            NearMiss("the delivery note instead", ["invoice filed", "rest of the inbox"], left([note], [note])),
            NearMiss("another firm's invoice is copied there too", "invoice filed", left([subject], [subject, other])),
        ],
    )


TASK = Task(
    id="thunderbird/file-invoice", domain="thunderbird", build=build, version=2, tags=tags("easy", "organising")
)
