from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import same_items
from deskgym.authoring.mail import READ, STARRED, Mail
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite.thunderbird._post import Post, chosen, domain_of, named, shown

LATE = (
    "We are sorry: this order will arrive a week later than we promised.",
    "A part is out of stock, so we cannot keep the agreed delivery date.",
    "Our carrier has a backlog. Expect these goods five days after the date that we confirmed.",
    "The delivery has had to be put back to the end of next month.",
)
ON_TIME = (
    "This order has left our warehouse, and will arrive on the agreed date.",
    "Despite the delays at the port, your delivery is on schedule.",
    "Good news: these goods will reach you two days early.",
    "The order is packed. There will be no delay.",
    "We confirm the delivery date that you asked for.",
)


def build(rng: Random) -> Scenario:
    post = Post(rng)
    firm, rival, filed = rng.sample(FIRMS, 3)
    count = rng.randint(2, 3)
    subjects = (f"Your order {number}" for number in rng.sample(range(40_000, 50_000), 14))
    staff = [named(person, domain_of(firm)) for person in post.cast[:3]]
    bodies = [*rng.sample(LATE, count), *rng.sample(ON_TIME, 6 - count)]
    theirs = [post.write(staff[n % 3], next(subjects), body) for n, body in enumerate(bodies)]
    late = theirs[:count]
    decoys = [post.write(named(post.cast[3], domain_of(rival)), next(subjects), it) for it in (*LATE[:2], ON_TIME[0])]
    gossip = post.write(named(post.cast[4]), f"{firm} is late again", "Should we look for another supplier?")
    old = [post.write(named(post.cast[5], domain_of(filed)), next(subjects), it) for it in ON_TIME[:3]]
    mail = Mail({"INBOX": [*theirs, *decoys, gossip, *post.everyday(18)], "Suppliers": [], f"Suppliers/{filed}": old})
    folder = f"Suppliers/{firm}"

    def moved(evidence: Evidence) -> Verdict:
        mailbox = mail.read(evidence)
        found = {it.subject: [name.casefold() for name, _ in mailbox.copies(it) if name != "Trash"] for it in theirs}
        return same_items("The firm's messages, by folder", found, {it.subject: [folder.casefold()] for it in theirs})

    def starred(evidence: Evidence) -> Verdict:
        mailbox = mail.read(evidence)
        found = {it.subject: any(STARRED in copy.flags for _, copy in mailbox.copies(it)) for it in theirs}
        return same_items("The stars on the firm's messages", found, {it.subject: it in late for it in theirs})

    return Scenario(
        instruction=f"I am reviewing {firm} as a supplier. Make a folder named {firm} inside Suppliers, and move there "
        f"every message in my inbox that was sent from an address at {domain_of(firm)}. Star those of them that "
        "announce a late delivery. Leave all other mail as it is.",
        services=[mail],
        setup=[mail.open],
        checks=[
            Check("filed", [mail.probe], moved),
            Check("stars", [mail.probe], starred),
            mail.nothing_sent,
            mail.untouched(*theirs, new_folders=[folder]),
        ],
        solution=[
            "wait('Suppliers', role='section')",
            "right_click('Suppliers', role='section')",
            "wait('New Subfolder…')",
            "click('New Subfolder…')",
            "wait('Name:', role='entry')",
            rf"type('{firm}\n')",
            "wait(window='New Folder', gone=True)",
            *(turn for it in theirs for turn in (*shown(it), *(["press('s')"] if it in late else []))),
            *(f"click({it.subject!r}, role='section', index=0, modifiers='ctrl')" for it in theirs[:-1]),
            f"right_click({theirs[0].subject!r}, role='section', index=0)",
            *chosen("Move To", mail.address, "Suppliers", firm),
            "wait('22 Messages')",
        ],
        alternatives=[
            Alternative("one is marked as unread again", mail.toggled(theirs[0], READ)),
            Alternative("a mistaken folder is deleted", mail.edited(lambda it: it.folders.update({"Trash/New": []}))),
            Alternative("one is copied, and then deleted", mail.moved(theirs[0], folder, "Trash")),
        ],
        near_misses=[
            NearMiss("one is left in the inbox", "filed", mail.moved(theirs[-1], "INBOX")),
            NearMiss("one is copied, not moved", "filed", mail.moved(theirs[0], "INBOX", folder)),
            NearMiss("one is deleted", "filed", mail.moved(theirs[0], "Trash")),
            NearMiss("one is in the outer folder", "filed", mail.moved(theirs[0], "Suppliers")),
            NearMiss(
                "the folder is at the top level",
                ["filed", "other mail"],
                mail.edited(lambda it: it.folders.update({firm: it.folders.pop(folder)})),
            ),
            NearMiss("a late one has no star", "stars", mail.toggled(late[0], STARRED)),
            NearMiss("a tag in place of a star", "stars", mail.toggled(late[0], STARRED, "$label1")),
            NearMiss("a punctual one has a star", "stars", mail.toggled(theirs[-1], STARRED)),
            NearMiss("another firm's late delivery has a star", "other mail", mail.toggled(decoys[1], STARRED)),
            NearMiss("a colleague's mail about the firm is moved", "other mail", mail.moved(gossip, folder)),
        ],
    )


TASK = Task(
    id="thunderbird/file-and-star",
    domain="thunderbird",
    build=build,
    version=2,
    max_steps=120,
    tags=tags("hard", "organising"),
)
