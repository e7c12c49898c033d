from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import equal
from deskgym.authoring.files import Home, file
from deskgym.authoring.mail import READ, Attachment, Mail
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter
from deskgym.suite.thunderbird._post import Post, domain_of, named, pdf, priced, saved_as, shown

FOLDER = "Documents/Suppliers"
SUBJECTS = ("Our prices for the summer", "Revised price list", "Price list once more")


def build(rng: Random) -> Scenario:
    post = Post(rng)
    firm, rival, *filed = rng.sample(FIRMS, 5)
    days, valid = sorted(rng.sample(range(2, 22), 3)), rng.randrange(3)

    def prices(name: str) -> bytes:
        return pdf(f"{name}: price list", priced(rng, 15))

    seller, body = named(post.cast[0], domain_of(firm)), "Please find our price list attached."
    versions = [
        post.write(seller, subject, body, day=day, files=[Attachment("price-list.pdf", prices(firm))])
        for subject, day in zip(SUBJECTS, days, strict=True)
    ]
    apology = post.write(
        seller,
        "Sorry for the confusion",
        f"I have sent you three price lists this month. The one that I sent on April {days[valid]} is the one that "
        "applies to Northgate. The other two were meant for other customers.",
        day=rng.randint(23, 28),
        read=False,
    )
    files = [Attachment("price-list.pdf", prices(rival))]
    decoy = post.write(named(post.cast[1], domain_of(rival)), "New price list", body, day=days[valid], files=files)
    mail = Mail({"INBOX": [*versions, apology, decoy, *post.everyday(20)]})
    target = f"{FOLDER}/{firm} prices.pdf"
    neighbours = {f"{FOLDER}/{name} prices.pdf": prices(name) for name in filed}
    home, result = Home({**neighbours, **clutter(rng, FOLDER, 2)}, results=[target]), file(target)

    def saved(evidence: Evidence) -> Verdict:
        sources = [it.subject for it in (*versions, decoy) if it.attachments[0].data == evidence[result]]
        return equal("The mail that the file is from", sources, [SUBJECTS[valid]])

    return Scenario(
        instruction=f"{firm} has mailed me several price lists. Save the one that applies to us in {FOLDER}, "
        f'as "{firm} prices.pdf". Leave the mails where they are.',
        services=[mail],
        setup=[home.write, mail.open],
        # The mail is read first: that waits for the server to fall quiet, and so for the file to arrive.
        checks=[mail.nothing_sent, mail.untouched(), Check("price list", [result], saved), home.untouched],
        solution=[*shown(apology), *shown(versions[valid]), *saved_as(target)],
        alternatives=[Alternative("the last mail is marked as unread again", mail.toggled(apology, READ))],
        near_misses=[
            NearMiss("another version", "price list", {result: versions[valid - 1].attachments[0].data}),
            NearMiss("the other firm's list of that day", "price list", {result: files[0].data}),
            NearMiss("not under that name", "price list", {result: None}),
            NearMiss("the mail is deleted", "other mail", mail.moved(versions[valid], "Trash")),
        ],
    )


TASK = Task(
    id="thunderbird/save-price-list", domain="thunderbird", build=build, version=2, tags=tags("easy", "files", "search")
)
