import re
from collections.abc import Mapping
from datetime import datetime
from random import Random

from deskgym import Alternative, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.documents import Document, adding, lines, read_document, replacing, same_lines
from deskgym.authoring.wiki import Revision, Wiki
from deskgym.suite._tags import tags
from deskgym.suite._world import people
from deskgym.suite.multi._intranet import intranet, page
from deskgym.suite.writer._desk import SAVE, Desk, retype, switch_to
from deskgym.suite.writer._papers import paper, prose

PATH = "Documents/HR/staff-handbook.docx"
RULES = {
    "Hotel, per night (dollars)": ("A hotel room may cost up to $", " a night.", range(120, 260, 5)),
    "Meals, per day (dollars)": ("Meals on the road are covered up to $", " a day.", range(35, 90)),
    "Own car, per mile (cents)": ("If you drive your own car, we pay ", " cents a mile.", range(45, 75)),
    "Receipt needed above (dollars)": ("Keep the receipt for anything over $", " that you spend.", range(10, 40)),
    "Time to claim (days)": ("Hand in your claim within ", " days of coming back.", range(14, 61)),
    "Notice for flights (days)": ("Book flights at least ", " days ahead.", range(7, 29)),
    "Approval needed above (dollars)": (
        "Ask your manager before any trip that costs over $",
        " in all.",
        range(400, 950, 50),
    ),
}


def _policy(title: str, status: str, figures: Mapping[str, int]) -> str:
    return page(title, status, "", "^ Rule ^ Figure ^", *(f"| {rule} | {figures[rule]} |" for rule in sorted(figures)))


def build(rng: Random) -> Scenario:
    rules, author = rng.sample(list(RULES), len(RULES)), people(rng, 1)[0].name
    drawn = {rule: rng.sample(RULES[rule][2], 3) for rule in rules}
    stale = rng.sample(rules, 4)
    current = {rule: drawn[rule][0] for rule in rules}
    old = current | {rule: drawn[rule][1] for rule in stale}
    proposed = current | {rule: drawn[rule][2] for rule in rng.sample(rules, 3)}
    in_force, filler = "**Status:** in force. Approved by Finance.", prose(rng, 6)
    history = [
        Revision(_policy("Travel policy", in_force, old), datetime(2024, 2, 5, 15), author, "created"),
        Revision(_policy("Travel policy", in_force, current), datetime(2025, 6, 2, 15), author, "yearly review"),
    ]
    drafts = {
        "policies:travel_new": _policy("New travel policy", "**Status:** a proposal, not approved.", proposed),
        "archive:travel": _policy("Travel rules", "**Status:** replaced by the [[policies:travel]].", old),
    }
    wiki = Wiki({"policies:travel": history, **drafts, **intranet(rng, {"policies:travel_new": "New travel policy"})})
    leave = f"Ask for leave at least {old['Notice for flights (days)']} days in advance."

    def handbook(figures: Mapping[str, int]) -> list[str]:
        travel = [f"- {RULES[rule][0]}{figures[rule]}{RULES[rule][1]}" for rule in rules]
        return [
            "% Staff handbook",
            "# Working hours",
            *filler[:3],
            "# Leave",
            leave,
            filler[3],
            "# Travel",
            *travel,
            "# Equipment",
            *filler[4:],
        ]

    def correct(rule: str) -> list[str]:
        return retype(f"{old[rule]}{RULES[rule][1]}", f"{current[rule]}{RULES[rule][1]}")

    desk, wanted = Desk(rng, PATH, paper(handbook(old))), paper(handbook(current))
    name = "figures corrected"

    def corrected(found: Document) -> Verdict:
        text = [re.sub(r"(\$\d+)\.00\b", r"\1", line) for line in lines(found)]
        return same_lines("The text", text, lines(read_document(wanted)))

    hotel = f"${current['Hotel, per night (dollars)']} a night"
    return Scenario(
        instruction="The Travel chapter of staff-handbook.docx has fallen behind. Correct its figures so that they all "
        "agree with the travel policy that is now in force, which is on our wiki. Change only figures that are out of "
        "date, without tracked changes. Leave the wiki as it is, and save the handbook.",
        services=[wiki],
        setup=[*desk.setup, chromium(wiki.url, window="Welcome")],
        checks=[
            desk.check(name, corrected),
            desk.styled("formatting kept", wanted),
            wiki.untouched(),
            desk.home.untouched,
        ],
        solution=[
            "wait('Sitemap')",
            "hotkey('alt', 'shift', 'f')",
            r"type('travel\n')",
            "wait(window='Search')",
            "wait('Travel policy', role='link')",
            "click('Travel policy', role='link', index=0)",
            "wait(window='Travel policy')",
            *switch_to("LibreOffice Writer"),
            *(turn for rule in rules if rule in stale for turn in correct(rule)),
            *SAVE,
        ],
        alternatives=[Alternative("with cents", desk.edited(replacing(hotel, hotel.replace(" ", ".00 ", 1))))],
        near_misses=[
            NearMiss("one is overlooked", name, desk.holding(handbook(current | {stale[0]: old[stale[0]]}))),
            NearMiss("the proposal's figures", name, desk.holding(handbook(proposed))),
            NearMiss("another chapter is changed", name, desk.edited(replacing(leave, re.sub(r"\d+", "30", leave)))),
            NearMiss("a note is added", name, desk.edited(adding("Updated from the wiki."))),
            NearMiss("the wiki is reverted", "other pages", wiki.edited({"policies:travel": history[0].text})),
        ],
    )


TASK = Task(
    id="multi/handbook-from-wiki",
    domain="multi",
    build=build,
    version=2,
    max_steps=70,
    tags=tags("medium", "search", "transfer", "editing"),
)
