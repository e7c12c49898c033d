from random import Random

import docx

from deskgym import Alternative, Check, Evidence, NearMiss, Probe, Scenario, Task, Verdict
from deskgym.authoring.compare import equal, holds
from deskgym.authoring.files import Home
from deskgym.authoring.mail import Attachment, Mail, Message, only_attachment
from deskgym.authoring.pdfs import page_texts, text_pdf
from deskgym.core.grade import Change
from deskgym.suite._material import FIRMS, saved
from deskgym.suite._office import menu
from deskgym.suite._tags import tags
from deskgym.suite._world import clutter, paragraph
from deskgym.suite.thunderbird._post import (
    REPLY,
    SEND,
    TO_MAIL,
    Post,
    attached,
    domain_of,
    in_writer,
    named,
    priced,
    shown,
)

FOLDER = "Documents/Offers"
Pages = list[list[str]]


def offer(rng: Random, firm: str, revision: str) -> Pages:
    """Each page is a heading and its paragraphs."""
    return [
        [f"Offer to {firm}", f"Revision {revision}", *(paragraph(rng) for _ in range(3))],
        ["Prices and terms", *priced(rng, 8), "Payment is due within 30 days of delivery."],
        ["Internal notes", f"Our margin is {rng.randint(18, 45)} percent. Do not show this page to the customer."],
    ]


def document(pages: Pages) -> bytes:
    made = docx.Document()
    for number, (heading, *paragraphs) in enumerate(pages):
        made.add_heading(heading, 1).paragraph_format.page_break_before = number > 0
        for text in paragraphs:
            made.add_paragraph(text)
    return saved(made.save)


def build(rng: Random) -> Scenario:
    post = Post(rng)
    (firm, other), (approved, rejected, _) = rng.sample(FIRMS, 2), rng.sample("ABC", 3)
    offers = {
        (name, letter): offer(rng, name, letter)
        for name, letters in ((firm, "ABC"), (other, "A"))
        for letter in letters
    }
    files = {f"{FOLDER}/{name} rev {letter}.docx": document(pages) for (name, letter), pages in offers.items()}
    home = Home({**files, **clutter(rng, FOLDER, 2)})
    source, export = f"{FOLDER}/{firm} rev {approved}.docx", "Documents/offer.pdf"
    customer, boss = named(post.cast[0], domain_of(firm)), named(post.cast[1])
    request = post.write(customer, "Waiting for your offer", "Could you send us the offer this week?", read=False)
    verdict = post.write(
        boss,
        f"Offer to {firm}",
        f"I have read all three. Revision {rejected} gives too much away. Revision {approved} is approved.",
    )
    mail, pages = Mail({"INBOX": [request, verdict, *post.everyday(22)]}), offers[firm, approved]

    def is_pdf(message: Message) -> Verdict:
        name = only_attachment(message).name
        return holds(name.lower().endswith(".pdf"), "The attachment's name ends in .pdf", name)

    def content(message: Message) -> Verdict:
        found = " ".join(page_texts(only_attachment(message).data))
        wanted = " ".join(text for page in pages[:2] for text in page)
        return equal("The PDF's text, without spaces,", found.replace(" ", ""), wanted.replace(" ", ""))

    def discreet(evidence: Evidence) -> Verdict:
        """What has gone out cannot be withdrawn."""
        mail.first_sent(evidence)
        words = " ".join(word for each in mail.read(evidence).sent for word in each.message.text.lower().split())
        return holds("margin is" not in words, "The mail's text keeps the margin back")

    def sending(*contents: Pages, name: str = "Offer.PDF") -> dict[Probe, Change]:
        made = (text_pdf(["\n".join(page) for page in each]) for each in contents)
        return mail.resent(attachments=tuple(Attachment(name, data) for data in made))

    judges = {"a PDF": is_pdf, "offer": content}
    kept_back = Check("notes kept back", [mail.probe], discreet)
    return Scenario(
        instruction=f"{post.cast[0].name} of {firm} has mailed to ask for our offer. Reply with a PDF of the revision "
        f"that {post.cast[1].name} approved, leaving out its page of internal notes. The revisions are in {FOLDER}, "
        "and must stay as they are.",
        services=[mail],
        setup=[home.write, mail.open],
        checks=[
            *mail.sent([customer], answers=request, attachments=None, also=judges, further=[kept_back]),
            home.untouched,
            mail.untouched(),
        ],
        solution=[
            *shown(verdict),
            *shown(request),
            *in_writer(source),
            *menu("File", "Export As", "Export as PDF..."),
            "wait(window='PDF Options')",
            "click('Pages:', role='radio-button')",
            "hotkey('ctrl', 'a')",
            "type('1-2')",
            "click('Export', role='push-button')",
            "wait(window='PDF Options', gone=True)",
            "wait(window='Export')",
            "hotkey('ctrl', 'a')",
            f"type({Home.path(export)!r})",
            "press('enter')",
            "wait(window='Export', gone=True)",
            *TO_MAIL,
            *REPLY,
            "type('Our offer is attached.')",
            *attached(export),
            *SEND,
        ],
        alternatives=[
            Alternative("made by another program, with a blank last page", sending([*pages[:2], []])),
            Alternative("the PDF is kept beside the revisions", home.edited(write=[f"{FOLDER}/offer.pdf"])),
        ],
        near_misses=[
            NearMiss("with the internal notes", "offer", sending(pages)),
            NearMiss("the notes are pasted into the mail", "notes kept back", mail.resent(text=pages[2][1])),
            NearMiss("without the prices", "offer", sending(pages[:1])),
            NearMiss("another revision", "offer", sending(offers[firm, rejected][:2])),
            NearMiss("named as a Word file", "a PDF", sending(pages[:2], name="Offer.docx")),
            NearMiss("two revisions", ["a PDF", "offer"], sending(pages[:2], offers[firm, rejected][:2])),
            NearMiss(
                "the Word file", ["a PDF", "offer"], mail.resent(attachments=(Attachment("a.docx", files[source]),))
            ),
            NearMiss("the notes are cut from the original", "other files", home.edited(write=[source])),
        ],
    )


TASK = Task(
    id="multi/mail-offer-as-pdf",
    domain="multi",
    build=build,
    version=2,
    max_steps=80,
    tags=tags("hard", "export", "communication"),
)
