from datetime import date
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import same_items
from deskgym.authoring.files import Home, file
from deskgym.authoring.mail import READ, Attachment, Mail
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite.system._desktop import files_window, looked_at
from deskgym.suite.thunderbird._post import TO_MAIL, Post, domain_of, named, pdf, priced, saved_as, shown

FOLDER, RULES = "Documents/Invoices", "How to file.txt"
SUBJECTS = ("Your invoice", "Invoice for your last order", "Our bill for March", "Documents for your order", "Reminder")


def build(rng: Random) -> Scenario:
    post = Post(rng)
    new_firm, *firms = rng.sample(FIRMS, 4)
    pattern, example = rng.choice(
        [
            ("{day} {number}", "its date as YYYY-MM-DD, a space, and its number"),
            ("{number}_{day}", "its number, an underscore, and its date as YYYY-MM-DD"),
        ]
    )
    numbers = iter(rng.sample(range(10_000, 99_999), 20))

    def paper(firm: str, kind: str, month: int) -> tuple[str, bytes]:
        number, day = next(numbers), date(2025, month, rng.randint(1, 28))
        lines = [f"From: {firm}", f"Number: {number}", f"Date: {day:%B} {day.day}, 2025", "", *priced(rng, 4)]
        return f"{FOLDER}/{firm}/{pattern.format(day=day, number=number)}.pdf", pdf(kind, lines)

    filed = [paper(firm, "Invoice", month) for firm in firms for month in (1, 2)]
    fresh = [paper(firm, "Invoice", 3) for firm in (new_firm, *firms[:2])]
    note = paper(firms[2], "Delivery note", 3)
    senders = [named(post.cast[n], domain_of(firm)) for n, firm in enumerate((new_firm, *firms, firms[0]))]
    messages = [
        post.write(sender, subject, "Please see the attachment.", files=[Attachment(f"doc{next(numbers)}.pdf", data)])
        for sender, subject, (_, data) in zip(senders, SUBJECTS, [*fresh, note, filed[1]], strict=True)
    ]
    rules = (
        "Each supplier has a folder here, named as on its invoices. Make one if it is missing.\n"
        f"An invoice's file name is {example}, with the ending .pdf.\n"
        "Only invoices belong here, and each only once.\n"
    )
    mail, wanted = Mail({"INBOX": [*messages, *post.everyday(20)]}), dict(fresh)
    home = Home(
        {f"{FOLDER}/{RULES}": rules, **dict(filed)}, results=[*wanted, f"{FOLDER}/{new_firm}"], tidy=[f"{FOLDER}/*"]
    )
    probes = {path: file(path) for path in wanted}

    def saved(evidence: Evidence) -> Verdict:
        found = {path: "right" if evidence[probes[path]] == data else "another file" for path, data in fresh}
        return same_items("The new invoices", found, dict.fromkeys(wanted, "right"))

    def read_and_saved(number: int) -> list[str]:
        name = messages[number].attachments[0].name
        look = [
            f"wait({name!r})",
            f"click({name!r})",
            f"wait(window={name!r})",
            "hotkey('ctrl', 'w')",
            "wait(window='Inbox')",
        ]
        return [*shown(messages[number]), *look, *(saved_as(fresh[number][0]) if number < len(fresh) else [])]

    first, second = (probes[path] for path, _ in fresh[:2])
    return Scenario(
        instruction=f"Some suppliers' invoices are attached to mails in my inbox. File those that are not yet in "
        f'{FOLDER} there, following the rules in "{RULES}" in that folder. Leave the mails where they are.',
        services=[mail],
        setup=[home.write, mail.open, *files_window(FOLDER)],
        checks=[
            Check("invoices filed", list(probes.values()), saved),
            home.untouched,
            mail.nothing_sent,
            mail.untouched(),
        ],
        solution=[
            *looked_at(RULES),
            "hotkey('ctrl', 'shift', 'n')",
            "wait('Create')",
            rf"type('{new_firm}\n')",
            "wait('Create', gone=True)",
            *TO_MAIL,
            *(turn for number in range(len(messages)) for turn in read_and_saved(number)),
        ],
        alternatives=[Alternative("a mail is marked as unread", mail.toggled(messages[0], READ))],
        near_misses=[
            NearMiss("one is missing", "invoices filed", {first: None}),
            NearMiss("two are swapped", "invoices filed", {first: fresh[1][1], second: fresh[0][1]}),
            NearMiss(
                "one keeps the attachment's name",
                ["invoices filed", "other files"],
                {first: None, **home.edited(write=[f"{FOLDER}/{new_firm}/{messages[0].attachments[0].name}"])},
            ),
            NearMiss("the delivery note is filed", "other files", home.edited(write=[note[0]])),
            NearMiss("the reminder's copy is filed", "other files", home.edited(copy={f"{FOLDER}/a.pdf": filed[1][0]})),
        ],
    )


TASK = Task(
    id="multi/file-mailed-invoices",
    domain="multi",
    build=build,
    version=2,
    max_steps=120,
    tags=tags("hard", "files", "organising", "transfer"),
)
