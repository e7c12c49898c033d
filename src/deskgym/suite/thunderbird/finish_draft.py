import re
from dataclasses import replace
from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import holds
from deskgym.authoring.mail import DRAFT, READ, Mail, Message
from deskgym.authoring.prose import mentions
from deskgym.suite._tags import tags
from deskgym.suite._world import PROJECTS
from deskgym.suite.thunderbird._post import SAM, SEND, WRITING, Post, gives, named, opened, shown

FACILITIES = "Facilities <facilities@northgate.example>"
BODY = "You are invited to the {} workshop.\n\nRoom: TBC\nDoor code: TBC\n\nPlease bring a laptop."


def build(rng: Random) -> Scenario:
    post = Post(rng)
    project, other = rng.sample(PROJECTS, 2)
    manager, *guests = post.cast[:7]
    room, first_room, other_room = (f"{rng.choice('ABC')}{number}" for number in rng.sample(range(101, 420), 3))
    code, first_code, other_code = map(str, rng.sample(range(3000, 9999), 3))
    booked = "We have booked room {} for your {} workshop. Its door code is {}."
    booking = post.write(FACILITIES, f"Room for {project}", booked.format(first_room, project, first_code), day=4)
    swap = post.write(
        FACILITIES,
        "Water damage",
        f"Room {first_room} is closed until the summer. Everything that was booked there moves to room {room}, "
        f"which opens with the code {code}.",
        day=rng.randint(10, 28),
    )
    decoy = post.write(FACILITIES, f"Room for {other}", booked.format(other_room, other, other_code))
    wish = post.write(named(manager), "Workshop invitations", "Please keep me in the loop about these.")
    draft, other_draft = (
        replace(
            post.write(SAM, f"Invitation: {name} workshop", BODY.format(name), to=[named(it) for it in invited], day=2),
            flags=frozenset({DRAFT, READ}),
        )
        for name, invited in ((project, guests[:3]), (other, guests[3:]))
    )
    mail = Mail({"INBOX": [booking, swap, decoy, wish, *post.everyday(20)], "Drafts": [draft, other_draft]})

    def wording(message: Message) -> Verdict:
        pattern = r" ?(?:[Rr]oom )?\w+\.? ?".join(re.escape(part.strip()) for part in draft.own_words.split("TBC"))
        kept = re.fullmatch(pattern, message.own_words) and "TBC" not in message.own_words
        return holds(kept, "The text is the draft's, with each TBC replaced", message.own_words)

    def filled(*values: str) -> str:
        return draft.text.replace("TBC", "{}").format(*values)

    def place(message: Message) -> Verdict:
        return mentions(message.own_words.partition("Room:")[2].partition("Door code:")[0], room)

    judges = {"room": place, "door code": gives(code), "wording": wording}
    return Scenario(
        instruction=f"My invitation to the {project} workshop is still a draft. Replace each TBC in it with what "
        f"applies now according to the mails from Facilities, add {manager.name} in Cc, and send it. "
        "Change nothing else in it.",
        services=[mail],
        setup=[mail.open],
        checks=[*mail.sent(draft.to, cc=[named(manager)], subject=draft.subject, also=judges), mail.untouched(draft)],
        solution=[
            *shown(booking),
            *shown(swap),
            *shown(wish),
            *opened("Drafts"),
            *shown(draft),
            "wait('Edit', role='push-button')",
            "click('Edit', role='push-button')",
            WRITING,
            "hotkey('ctrl', 'shift', 'c')",
            rf"type('{manager.address()}\n')",
            "click('Message body', role='document-web')",
            "hotkey('ctrl', 'home')",
            *(
                turn
                for lines, value in ((4, room), (1, code))
                for turn in (
                    f"press('down', count={lines})",
                    "press('end')",
                    "press('backspace', count=3)",
                    f"type({value!r})",
                )
            ),
            *SEND,
        ],
        alternatives=[
            Alternative("the word room before the number", mail.resent(text=filled(f"room {room}", code))),
            Alternative("the draft is kept", mail.moved(draft, "Drafts")),
        ],
        near_misses=[
            NearMiss("the closed room", "room", mail.resent(text=filled(first_room, code))),
            NearMiss("the closed room's code", "door code", mail.resent(text=filled(room, first_code))),
            NearMiss("swapped", "room", mail.resent(text=filled(code, room))),
            NearMiss("a TBC is left", "wording", mail.resent(text=filled(room, f"TBC {code}"))),
            NearMiss("a line is lost", "wording", mail.resent(text=filled(room, code).replace("Please bring", ""))),
            NearMiss("a sentence is added", "wording", mail.resent(text=f"{filled(room, code)}See you there!")),
            NearMiss("a remark after the code", "wording", mail.resent(text=filled(room, f"{code} (it is new)"))),
            NearMiss("in To, not in Cc", "recipients", mail.resent(to=(*draft.to, named(manager)), cc=())),
            NearMiss("a guest is dropped", "recipients", mail.resent(to=draft.to[1:])),
            NearMiss("the other draft is gone", "other mail", mail.moved(other_draft)),
        ],
    )


TASK = Task(
    id="thunderbird/finish-draft",
    domain="thunderbird",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("medium", "communication", "editing", "lookup"),
)
