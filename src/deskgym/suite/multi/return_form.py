from collections.abc import Callable
from dataclasses import replace
from random import Random

import docx

from deskgym import Alternative, Check, Evidence, NearMiss, Probe, Scenario, Task, Verdict
from deskgym.authoring.compare import same_items
from deskgym.authoring.documents import Document, lines, read_document, same_lines
from deskgym.authoring.mail import Attachment, Mail, Mailbox, Message, only_attachment
from deskgym.core.grade import Change
from deskgym.suite._material import saved
from deskgym.suite._tags import tags
from deskgym.suite.thunderbird._post import REPLY, SEND, TO_MAIL, Post, attached, in_writer, named, pdf, saved_as, shown

NAME = "parking-permit.docx"
COPY = f"Documents/{NAME}"
OFFICE = "Permit number (office use only)"
TERMS = "A permit is personal, and lapses when its holder leaves Northgate."


def form(values: dict[str, str], terms: str = TERMS) -> bytes:
    document = docx.Document()
    document.add_heading("Application for a parking permit", 1)
    document.add_paragraph("Please fill in the right-hand column.")
    table = document.add_table(0, 2, "Table Grid")
    for label, value in ({**values, OFFICE: values.get(OFFICE, "")}).items():
        left, right = table.add_row().cells
        left.text, right.text = label, value
    document.add_paragraph(terms)
    return saved(document.save)


def returned(message: Message) -> Document:
    return read_document(only_attachment(message).data)


def squeezed(text: str) -> str:
    return "".join(filter(str.isalnum, text)).upper()


def build(rng: Random) -> Scenario:
    post = Post(rng)
    warden, clerk = map(named, post.cast[:2])
    staff_number, (centre, old_centre) = f"N{rng.randint(10_000, 99_999)}", map(str, rng.sample(range(4100, 4900), 2))
    plate = f"{''.join(rng.sample('BDFGHKLMPRTVWX', 3))} {rng.randint(1000, 9999)}"
    values = {"Full name": "Sam Rivers", "Staff number": staff_number, "Cost center": centre, "License plate": plate}
    blank = form(dict.fromkeys(values, ""))
    request = post.write(
        warden,
        "Your parking permit",
        "Please fill in the attached form, and send it back to me as a .docx file.",
        day=rng.randint(20, 28),
        files=[Attachment(NAME, blank)],
        read=False,
    )
    record = post.write(
        clerk,
        "Your personnel record",
        f"Staff number: {staff_number}\nCost center: {old_centre}",
        day=rng.randint(1, 8),
    )
    change = post.write(
        clerk, "Cost centers are merged", f"As of today, {old_centre} is replaced by {centre}.", day=rng.randint(10, 19)
    )
    mail = Mail({"INBOX": [request, record, change, *post.everyday(22)]})

    def entries(message: Message) -> Verdict:
        rows = (line.partition(" |") for line in lines(returned(message)))
        found = {label: squeezed(value).replace("RIVERSSAM", "SAMRIVERS") for label, bar, value in rows if bar}
        return same_items("The fields", found, {label: squeezed(it) for label, it in (values | {OFFICE: ""}).items()})

    def printed(message: Message) -> Verdict:
        found, wanted = (lines(each, tables=False) for each in (returned(message), read_document(blank)))
        return same_lines("The form's own text", found, wanted)

    def sending(*forms: dict[str, str], terms: str = TERMS) -> dict[Probe, Change]:
        def edit(mailbox: Mailbox) -> None:
            files = tuple(Attachment("Permit for Sam.docx", form(values | changes, terms)) for changes in forms)
            mailbox.sent[0] = replace(mailbox.sent[0], message=replace(mailbox.sent[0].message, attachments=files))

        return mail.edited(edit)

    def of_the_last(name: str, judge: Callable[[Message], Verdict]) -> Check:
        """A corrected form may follow in another mail."""

        def last(evidence: Evidence) -> Verdict:
            forms = (each.message for each in reversed(mail.read(evidence).sent) if each.message.attachments)
            return judge(next(forms, mail.first_sent(evidence).message))

        return Check(name, [mail.probe], last)

    both = ["fields", "form intact"]
    return Scenario(
        instruction=f"{post.cast[0].name} has mailed me a form for a parking permit. Fill in the applicant's fields "
        f"for me, Sam Rivers, and send it back as a .docx file attached to a reply. My license plate is {plate}; my "
        "other current details are in my mail.",
        services=[mail],
        setup=[mail.open],
        checks=[
            *mail.sent(
                [warden], answers=request, attachments=None, further=list(map(of_the_last, both, (entries, printed)))
            ),
            mail.untouched(),
        ],
        solution=[
            *shown(record),
            *shown(change),
            *shown(request),
            *saved_as(COPY),
            *in_writer(COPY),
            "wait('Full name')",
            "click('Full name')",
            "press('tab')",
            *(rf"type('{value}\t\t')" for value in values.values()),
            "hotkey('ctrl', 's')",
            "wait('Save')",
            *TO_MAIL,
            *REPLY,
            "type('Here is the form.')",
            *attached(COPY),
            *SEND,
        ],
        alternatives=[
            Alternative("another file name and spelling", sending({"License plate": squeezed(plate)})),
            Alternative("the family name first", sending({"Full name": "Rivers, Sam"})),
        ],
        near_misses=[
            NearMiss("the blank form", "fields", mail.resent(attachments=request.attachments)),
            NearMiss("the old cost center", "fields", sending({"Cost center": old_centre})),
            NearMiss("swapped", "fields", sending({"Staff number": centre, "Cost center": staff_number})),
            NearMiss("no plate", "fields", sending({"License plate": ""})),
            NearMiss("the office's field is filled", "fields", sending({OFFICE: "1"})),
            NearMiss("the terms are deleted", "form intact", sending({}, terms="")),
            NearMiss("nothing is attached", both, sending()),
            NearMiss("the blank form as well", both, sending({}, dict.fromkeys(values, ""))),
            NearMiss("not a Word file", both, mail.resent(attachments=(Attachment("form.pdf", pdf("Form", [])),))),
        ],
    )


TASK = Task(
    id="multi/return-form",
    domain="multi",
    build=build,
    version=2,
    max_steps=80,
    tags=tags("hard", "forms", "communication"),
)
