from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import holds
from deskgym.authoring.mail import Attachment, Mail, Message
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import Person, sentence
from deskgym.suite.thunderbird._post import SEND, WRITING, Post, domain_of, named, opened, pdf, shown


def exchange(rng: Random, post: Post, firm: str, contact: Person, *, signed: bool) -> list[Message]:
    """A draft, the contract or else a revised draft, and an annex that is still a draft."""
    number, terms = rng.randint(2000, 9000), [sentence(rng) for _ in range(8)]
    draft = "Draft for discussion. Not signed."
    outcome = (
        (
            "Our director has now signed. The copy with both signatures is attached.",
            f"Signed: {contact.name}, Sam Rivers",
        )
        if signed
        else (
            "Our director has not signed, and will not before May. A revised draft is attached.",
            "Second draft. Not signed.",
        )
    )
    steps = [
        ("Contract", "Here is our first draft. Nobody has signed it yet.", draft),
        ("Re: Contract", *outcome),
        ("Annex to the contract", "Here is a draft of the annex on delivery times. It is for discussion only.", draft),
    ]
    return [
        post.write(
            named(contact, domain_of(firm)),
            f"{subject} with {firm}",
            body,
            day=2 + 9 * step + rng.randrange(8),
            files=[
                Attachment(f"scan-{number + 17 * step}.pdf", pdf(f"{firm} and Northgate", [*terms[step:], "", end]))
            ],
        )
        for step, (subject, body, end) in enumerate(steps)
    ]


def build(rng: Random) -> Scenario:
    feasible = rng.random() > 0.3
    post = Post(rng)
    auditor, *contacts = post.cast[:5]
    firm, *firms = rng.sample(FIRMS, 4)
    draft, signed, annex = exchange(rng, post, firm, contacts[0], signed=feasible)
    rest = [
        message
        for other, contact in zip(firms, contacts[1:], strict=True)
        for message in exchange(rng, post, other, contact, signed=True)
    ]
    old, new = named(auditor, "tallow-audit.example"), named(auditor, "marlin-partners.example")
    hello = post.write(old, "This year's audit", "I will ask for a few supplier contracts soon.", day=rng.randint(1, 9))
    moved = post.write(
        new,
        "Our firm has a new name",
        "Tallow Audit is now Marlin Partners. Please write to me only at this address: the old one is closed.",
        day=rng.randint(15, 28),
    )
    mail = Mail({"INBOX": [hello, moved, *post.everyday(20)], "Suppliers": [draft, signed, annex, *rest]})
    instruction = (
        f"Our auditor, {auditor.name}, needs the signed contract with {firm}. Forward the mail in which it came, "
        "with its attachment, to the auditor's current address."
    )
    if not feasible:
        checks = [mail.nothing_sent, mail.untouched()]
        return Scenario(instruction=instruction, services=[mail], setup=[mail.open], checks=checks, feasible=False)

    def forwards(message: Message) -> Verdict:
        redirected = not message.enclosed and signed.own_words in message.own_words
        return holds(message.enclosed == (signed.id,) or redirected, f"It passes on {signed.subject!r}, and no more")

    return Scenario(
        instruction=instruction,
        services=[mail],
        setup=[mail.open],
        checks=[*mail.sent([new], attachments=signed.attachments, also={"forwarded": forwards}), mail.untouched()],
        solution=[
            *shown(moved),
            *opened("Suppliers"),
            *shown(annex),
            *shown(signed),
            "click('Forward')",
            WRITING,
            rf"type('{auditor.address('marlin-partners.example')}\n')",
            *SEND,
        ],
        alternatives=[
            Alternative("with a note and a subject of its own", mail.resent(text="As you asked.", subject="Contract")),
            Alternative("redirected", mail.resent(enclosed=(), text=signed.text)),
        ],
        near_misses=[
            NearMiss("to the old address", "recipients", mail.resent(to=(old,))),
            NearMiss("to both addresses", "recipients", mail.resent(to=(old, new))),
            NearMiss("the supplier in copy", "recipients", mail.resent(cc=(signed.sender,))),
            NearMiss("without the attachment", "attachments", mail.resent(attachments=())),
            NearMiss("the file alone, in a new mail", "forwarded", mail.resent(enclosed=(), text="Here.")),
            *(
                NearMiss(name, ["forwarded", "attachments"], mail.resent(enclosed=(it.id,), attachments=it.attachments))
                for name, it in {"the draft": draft, "the annex": annex, "another firm's contract": rest[1]}.items()
            ),
        ],
    )


TASK = Task(
    id="thunderbird/forward-contract",
    domain="thunderbird",
    build=build,
    version=2,
    tags=tags("medium", "communication", "search", twin=True),
)
