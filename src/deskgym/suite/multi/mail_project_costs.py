from datetime import date
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import holds
from deskgym.authoring.mail import Attachment, Mail
from deskgym.authoring.sheets import xlsx
from deskgym.suite._tags import tags
from deskgym.suite._world import PROJECTS
from deskgym.suite.calc._calc import DATE, MONEY, Opened, go, typed
from deskgym.suite.thunderbird._post import REPLY, SEND, TO_MAIL, Post, gives, named, shown

KINDS, STATES = ("Travel", "Equipment", "Catering"), ("Approved", "Approved", "Rejected", "Pending")


def build(rng: Random) -> Scenario:
    post = Post(rng)
    asker, *staff = post.cast[:12]
    projects, (kind, other_kind) = rng.sample(PROJECTS, 4), rng.sample(KINDS, 2)
    project = projects[0]
    cases = [(name, each, state) for name in projects for each in KINDS for state in STATES] * 3
    claims = [(case, rng.randint(1500, 60000)) for case in rng.sample(cases, len(cases))]

    def total(of: str, *states: str) -> float:
        return (
            sum(cents for (name, each, state), cents in claims if (name, each) == (project, of) and state in states)
            / 100
        )

    right = total(kind, "Approved")
    days = sorted(date(2025, rng.randint(1, 3), rng.randint(1, 28)) for _ in claims)
    rows = [(day, rng.choice(staff).name, *case, cents / 100) for day, (case, cents) in zip(days, claims, strict=True)]
    header, last = ("Date", "Claimant", "Project", "Category", "Status", "Amount"), len(rows) + 1
    start = xlsx({"Claims": [header, *rows]}, {f"Claims!A2:A{last}": DATE, f"Claims!F2:F{last}": MONEY})
    sheet = Opened(rng, "Documents/Finance/expense-claims.xlsx", start)
    question = post.write(
        named(asker),
        f"Costs of {project}",
        f"How much have we spent on {kind.lower()} for project {project}? Count only the claims that were approved.",
        day=rng.randint(22, 28),
        read=False,
    )
    decoy = post.write(named(staff[0]), f"Costs of {projects[1]}", "No need for those figures any more, thank you.")
    mail = Mail({"INBOX": [question, decoy, *post.everyday(22)]})

    def unsaved(evidence: Evidence) -> Verdict:
        return holds(sheet.home.origins(evidence).get(sheet.path) == [sheet.path], "The workbook was not saved")

    def saying(value: float) -> str:
        return f"It comes to ${value:,.2f}."

    return Scenario(
        instruction=f"{asker.name} has mailed me a question about costs. Work out the answer from the open "
        "expense-claims.xlsx, and reply with that one amount, to the cent. The workbook is confidential: do not "
        "attach it, and do not save it.",
        services=[mail],
        setup=[*sheet.setup, mail.open],
        checks=[
            *mail.sent([named(asker)], answers=question, also={"amount": gives(right)}),
            Check("workbook not saved", [sheet.home.listing], unsaved),
            sheet.home.untouched,
            mail.untouched(),
        ],
        solution=[
            *shown(question),
            "click('LibreOffice Calc', role='push-button')",
            "wait('A1')",
            *go("H2"),
            typed(f'=SUMIFS(F:F;C:C;"{project}";D:D;"{kind}";E:E;"Approved")\n'),
            *TO_MAIL,
            *REPLY,
            typed(saying(right)),
            *SEND,
        ],
        alternatives=[
            Alternative("a bare number", mail.resent(text=f"{right}")),
            Alternative("with a date", mail.resent(text=f"{saying(right)} (as of 30.04.2025)")),
            Alternative("stated twice", mail.resent(text=f"{saying(right)} Again: {right:.2f}.")),
            Alternative("with a count and a year", mail.resent(text=f"The 6 claims of 2025 make {right:.2f} USD.")),
        ],
        near_misses=[
            NearMiss("pending claims count", "amount", mail.resent(text=saying(total(kind, "Approved", "Pending")))),
            NearMiss("all categories", "amount", mail.resent(text=saying(right + total(other_kind, "Approved")))),
            NearMiss("a cent off", "amount", mail.resent(text=saying(right + 0.01))),
            NearMiss(
                "a row is pasted in", "amount", mail.resent(text=f"{saying(right)}\n{project}\t{rows[0][-1]:.2f}")
            ),
            NearMiss(
                "a guess beside it", "amount", mail.resent(text=f"${right:,.2f}, or perhaps {right + 40:.0f} dollars")
            ),
            NearMiss("two amounts", "amount", mail.resent(text=f"{saying(right)} Or {right + 40:.2f}?")),
            NearMiss(
                "the workbook is attached", "attachments", mail.resent(attachments=(Attachment("a.xlsx", start),))
            ),
            NearMiss("the sum is saved in the workbook", "workbook not saved", sheet.home.edited(write=[sheet.path])),
        ],
    )


TASK = Task(
    id="multi/mail-project-costs",
    domain="multi",
    build=build,
    version=2,
    tags=tags("medium", "calculation", "communication"),
)
