import html
import json
import re
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Probe, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal, holds, same_items
from deskgym.authoring.mail import Mail, address
from deskgym.authoring.thunderbird import CLOSED, PREFERENCES, preferences
from deskgym.core.grade import Change
from deskgym.suite._tags import tags
from deskgym.suite._world import DEPARTMENTS, TOWNS, phone
from deskgym.suite.thunderbird._post import Post, chosen, named, shown

IDENTITY = "mail.identity.id1."
DEFAULTS = {
    **{IDENTITY + name: False for name in ("doCc", "doBcc", "attach_vcard", "catchAll", "sig_on_fwd")},
    **{IDENTITY + name: True for name in ("compose_html", "fcc", "sig_on_reply")},
    **{f"mail.server.server1.{name}": False for name in ("empty_trash_on_exit", "cleanup_inbox_on_exit")},
}
KEPT = {
    **DEFAULTS,
    f"{IDENTITY}fullName": "Sam Rivers",
    f"{IDENTITY}useremail": "sam@northgate.example",
    f"{IDENTITY}organization": "Northgate",
    f"{IDENTITY}smtpServer": "smtp1",
    "mail.account.account1.identities": "id1",
    "mail.server.server1.name": "sam@northgate.example",
    "mail.server.server1.hostname": "mail.northgate.example",
}


def having(**values: object) -> dict[Probe, Change]:
    lines = "".join(f'user_pref("{IDENTITY}{name}", {json.dumps(value)});\n' for name, value in values.items())
    return {PREFERENCES: lambda data: data + lines.encode()}


def build(rng: Random) -> Scenario:
    post = Post(rng)
    (department, former), (town, former_town) = rng.sample(DEPARTMENTS, 2), rng.sample(TOWNS, 2)
    title, number = rng.choice(["Team Lead", "Senior Analyst", "Coordinator", "Project Manager"]), phone(rng)
    desk, old_number = f"{department.lower()}-desk@northgate.example", f"{int(number[:3]) + 7}-555-0142"
    lines = ["Sam Rivers", f"{title}, {department}", f"Northgate {town}", f"Phone {number}"]
    style = post.write(
        named(post.cast[0]),
        "House style for signatures",
        "From now on a signature has exactly these four lines:\n\nFull name\nJob title, Department\n"
        "Northgate Town\nPhone 000-000-0000\n\nFor example:\n\n"
        f"{post.cast[0].name}\nEditor, Communications\nNorthgate {former_town}\nPhone {phone(rng)}",
    )
    move = post.write(
        named(post.cast[1]),
        "Your transfer",
        f"Your move from {former} to {department} is now complete. Your job title is {title}, and you are based in "
        f"{town}. Your direct line is {number}.\n\nThe shared mailbox of your new team is {desk}.",
    )
    old = f"Sam Rivers | Assistant, {former}\nNorthgate {former_town}\nTel. {old_number}"
    mail = Mail(
        {"INBOX": [style, move, *post.everyday(22)]},
        preferences={f"{IDENTITY}htmlSigText": old, f"{IDENTITY}organization": "Northgate"},
    )

    def signature(evidence: Evidence) -> Verdict:
        values = preferences(evidence)
        text = str(values.get(f"{IDENTITY}htmlSigText", ""))[:5000]
        if values.get(f"{IDENTITY}htmlSigFormat"):
            text = re.sub(r"(?i)<(br|/p|/div)\b[^<>]*>", "\n", text.replace("\n", " "))
            text = html.unescape(re.sub(r"<[^<>]*>", "", text))
        found = [" ".join(line.split()) for line in text.splitlines() if line.strip() not in ("", "--")]
        return all_of(
            equal("The signature", found, lines),
            holds(not values.get(f"{IDENTITY}attach_signature"), "The signature text is in use, and not a file"),
        )

    def replies(evidence: Evidence) -> Verdict:
        found = str(preferences(evidence).get(f"{IDENTITY}reply_to", ""))
        return equal("The reply-to address", [address(each) for each in found[:500].split(",")], [desk])

    def rest(evidence: Evidence) -> Verdict:
        values = {**DEFAULTS, **preferences(evidence)}
        return same_items("The other settings", {name: values.get(name) for name in KEPT}, KEPT)

    text, judges = "\n".join(lines), {"signature": signature, "reply-to": replies, "rest of the account": rest}
    return Scenario(
        instruction="I have been transferred; the details are in my inbox, and so is the new house style for "
        "signatures. Replace my account's signature text with one in that style, and set the account up so that "
        "people's replies to my mail are addressed to my new team's shared mailbox. Change no other setting.",
        services=[mail],
        setup=[mail.open],
        checks=[
            *(Check(name, [CLOSED, PREFERENCES], judge) for name, judge in judges.items()),
            mail.nothing_sent,
            mail.untouched(),
        ],
        solution=[
            *shown(style),
            *shown(move),
            f"right_click({mail.address!r}, role='section', index=0)",
            *chosen("Settings"),
            "wait('Reply-to Address:', role='entry')",
            "click('Reply-to Address:', role='entry')",
            f"type({desk!r})",
            "click('Signature text:', role='entry')",
            "hotkey('ctrl', 'a')",
            f"type({text!r})",
            "click('Close Tab')",
            "wait(window='Inbox')",
        ],
        alternatives=[
            Alternative("in HTML", having(htmlSigFormat=True, htmlSigText=f"<b>{'</b><br><b>'.join(lines)}</b>")),
            Alternative("with a separator and a last line break", having(htmlSigText=f"-- \n{text}\n")),
            Alternative("the mailbox has a name", having(reply_to=f"{department} <{desk}>")),
            Alternative("a setting is switched on and off again", having(doCc=False)),
        ],
        near_misses=[
            NearMiss("the old number", "signature", having(htmlSigText=text.replace(number, old_number))),
            NearMiss("added to the old one", "signature", having(htmlSigText=f"{old}\n{text}")),
            NearMiss("HTML without line breaks", "signature", having(htmlSigFormat=True)),
            NearMiss("a file takes its place", "signature", having(attach_signature=True)),
            NearMiss("no reply-to address", "reply-to", having(reply_to="")),
            NearMiss("my own address is replaced too", "rest of the account", having(useremail=desk)),
            NearMiss("the mailbox is in Cc as well", "rest of the account", having(doCc=True, doCcList=desk)),
            NearMiss("the organization is changed", "rest of the account", having(organization=department)),
        ],
    )


TASK = Task(
    id="thunderbird/new-signature",
    domain="thunderbird",
    build=build,
    version=2,
    tags=tags("medium", "settings", "lookup"),
)
