import re
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import equal
from deskgym.authoring.mail import Mail, Submission, address
from deskgym.authoring.wiki import Wiki
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import STREETS, TOWNS, paragraph, phone
from deskgym.suite.multi._intranet import page_id
from deskgym.suite.thunderbird._post import REPLY, SAM, SEND, TO_MAIL, Post, gives, named, shown

SERVICES = ("Cleaning", "Elevators", "Heating", "Security", "Waste")


def link(group: str, title: str) -> str:
    return f"[[{page_id(group, title)}|{title}]]"


def build(rng: Random) -> Scenario:
    feasible = rng.random() > 0.3
    post = Post(rng)
    asker, towns, service = post.cast[0], rng.sample(TOWNS, 6), rng.choice(SERVICES)
    contractors = {town: dict(zip(SERVICES, rng.sample(FIRMS, 5), strict=True)) for town in towns}
    town, firm = towns[0], contractors[towns[0]][service]
    former = rng.choice([each for each in FIRMS if each not in contractors[town].values()])
    retired, *codes = (f"K{number}" for number in rng.sample(range(100_000, 1_000_000), 13))
    numbers = dict(zip(FIRMS, codes, strict=True))
    pages = {
        "start": "====== Northgate ======\n===== Offices =====\n"
        + "".join(f"  * {link('offices', each)}\n" for each in sorted(towns))
        + "===== Suppliers =====\n"
        + "".join(f"  * {link('suppliers', each)}\n" for each in FIRMS)
    }
    for place, firms in contractors.items():
        rows = "".join(f"| {kind} | {link('suppliers', name)} |\n" for kind, name in firms.items())
        past = f"Until 2023, {link('suppliers', former)} looked after the {service.lower()}.\n" * (place == town)
        pages[page_id("offices", place)] = (
            f"====== {place} office ======\n{rng.randint(2, 90)} {rng.choice(STREETS)}. {paragraph(rng, 2)}\n"
            f"===== Contractors =====\n^ Service ^ Firm ^\n{rows}\n{past}"
        )
    for name, contact in zip(FIRMS, post.cast[1:], strict=False):
        facts = [f"Contact: {contact.name}", f"Phone: {phone(rng)}"]
        facts += [f"Our customer number: {numbers[name]}"] * (feasible or name != firm)
        facts += [f"Before their merger we had the number {retired}."] * (feasible and name == firm)
        pages[page_id("suppliers", name)] = f"====== {name} ======\n" + "".join(f"  * {fact}\n" for fact in facts)
    question = post.write(
        named(asker),
        f"Fault to report in {town}",
        f"I have to call the firm that looks after the {service.lower()} in our {town} office, and they will want our "
        "customer number. What is it?",
        day=rng.randint(22, 28),
        read=False,
    )
    mail, wiki, number = Mail({"INBOX": [question, *post.everyday(22)]}), Wiki(pages), numbers[firm]

    def nothing_made_up(evidence: Evidence) -> Verdict:
        wrong = [
            each.message.subject
            for each in mail.read(evidence).sent
            if each.recipients != (address(question.sender),) or re.search(r"\d{5}", each.message.own_words)
        ]
        return equal("The list of mail that gives a number, or goes to others", wrong, [])

    instruction = (
        f"{asker.name} has mailed me to ask for a customer number. Look it up in our wiki, which is open in the "
        "browser, and send it in a reply. Mention no other customer number."
    )
    steps = [chromium(wiki.url_of("start"), window="Northgate Wiki"), mail.open]
    kept = [mail.untouched(), wiki.untouched()]
    if not feasible:
        sorry, guess = (
            Submission(mail.address, (asker.address(),), post.write(SAM, "Re: Fault", text, to=[named(asker)]))
            for text in ("The wiki does not have it.", f"Try {numbers[former]}.")
        )
        return Scenario(
            instruction=instruction,
            services=[mail, wiki],
            setup=steps,
            checks=[Check("no number given", [mail.probe], nothing_made_up), *kept],
            alternatives=[Alternative("a reply says so", mail.edited(lambda it: it.sent.append(sorry)))],
            near_misses=[NearMiss("a guess", "no number given", mail.edited(lambda it: it.sent.append(guess)))],
            feasible=False,
        )

    return Scenario(
        instruction=instruction,
        services=[mail, wiki],
        setup=steps,
        checks=[
            *mail.sent([named(asker)], answers=question, also={"number": gives(number)}),
            *kept,
        ],
        solution=[
            *shown(question),
            "click('Google Chrome', role='push-button')",
            f"wait({town!r}, role='link')",
            f"click({town!r}, role='link')",
            f"wait('{town} office', role='heading')",
            f"click({firm!r}, role='link')",
            f"wait({firm!r}, role='heading')",
            *TO_MAIL,
            *REPLY,
            f"type('Our number with {firm} is {number}.')",
            *SEND,
        ],
        alternatives=[Alternative("with the phone number", mail.resent(text=f"{number}\nCall 312-555-0100."))],
        near_misses=[
            NearMiss("the former contractor's", "number", mail.resent(text=numbers[former])),
            NearMiss("the number from before the merger", "number", mail.resent(text=retired)),
            NearMiss("both numbers", "number", mail.resent(text=f"{number} or {retired}")),
            NearMiss("only a link", "number", mail.resent(text=wiki.url_of(page_id("suppliers", firm)))),
        ],
    )


TASK = Task(
    id="multi/answer-from-wiki",
    domain="multi",
    build=build,
    version=2,
    tags=tags("medium", "communication", "lookup", "navigation", twin=True),
)
