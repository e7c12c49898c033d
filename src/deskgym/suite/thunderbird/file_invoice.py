import email
import re
from random import Random

from deskgym import Check, Evidence, Probe, Scenario, Task, Verdict
from deskgym.desktop import setup
from deskgym.grading import probes, readers
from deskgym.grading.verdicts import equal
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags

MAIL = "/home/user/.thunderbird/default/Mail/localhost"
CLOSED = probes.after_closing("thunderbird", "thunderbird")
INBOX, INVOICES = probes.file(f"{MAIL}/Inbox"), probes.file(f"{MAIL}/Invoices")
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
    with readers.parsing("mail folder"):
        messages = map(email.message_from_bytes, re.split(rb"(?m)^From .*\n", evidence[folder])[1:])
        return sorted(each["Subject"] for each in messages if not int(each.get("X-Mozilla-Status", "0"), 16) & EXPUNGED)


def build(rng: Random) -> Scenario:
    firms, numbers = rng.sample(FIRMS, 4), iter(rng.sample(range(1000, 9999), 8))
    mails = [(firm, f"{kind} {next(numbers)}") for firm in firms for kind in ("Invoice", "Delivery note")]
    firm, subject = mails[0]
    rng.shuffle(mails)
    inbox = "".join(message(day, *mail) for day, mail in enumerate(mails, start=11))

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
    )


TASK = Task(id="thunderbird/file-invoice", domain="thunderbird", build=build, tags=tags("easy", "editing"))
