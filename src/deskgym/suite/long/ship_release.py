from collections.abc import Callable
from dataclasses import replace
from datetime import date
from random import Random
from typing import NamedTuple

from deskgym import Alternative, Check, Checkpoint, Event, Evidence, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.files import Home
from deskgym.authoring.programs import run_in_box
from deskgym.authoring.prose import mentions
from deskgym.authoring.web import Post
from deskgym.authoring.wiki import Wiki
from deskgym.suite._tags import tags
from deskgym.suite._world import people
from deskgym.suite.calc._calc import typed
from deskgym.suite.chromium._moves import follow
from deskgym.suite.long._code import TERMINAL, Findings, published, trials
from deskgym.suite.long._moves import commands, room, say, tab, to
from deskgym.suite.long._office_life import team_chat
from deskgym.suite.long._points import TODAY, Changes, guard, point
from deskgym.suite.long._texts import Text, in_room, in_table, on_page, only_in
from deskgym.suite.multi._intranet import EDIT, PUBLISH, intranet, page
from deskgym.suite.vscode._editor import SAVE, at_line, editor, line_of, opened, retyped
from deskgym.suite.vscode._git import Repository

FOLDER, REMOTE, CHANNEL = "Projects/tariff", "Shared/tariff.git", "#bugs"
GUIDE, RELEASES = "tariff:releasing", "tariff:releases"
CHECKOUT = (
    'import subprocess; subprocess.run(["git", "clone", "-q", "-b", "main", ".", "/tmp/main"], check=True); '
    'sys.path.insert(0, "/tmp/main")'
)
SOURCE = '''"""Prices for parcels, in cents."""

import math

VERSION = "{version}"


def shipping(basket):
    {0}


def billed_kilos(grams):
    {1}


def discounted(cents, percent):
    {2}


def zone(code):
    {3}


def insurance(value):
    return max(150, value // 100)
'''


class Bug(NamedTuple):
    report: str
    wrong: str
    right: str
    call: str
    result: object


def bugs(rng: Random) -> list[Bug]:
    free, fee, cap = rng.choice([40, 50, 60, 75]) * 100, rng.choice([395, 495, 595]), rng.choice([40, 50, 60])
    return [
        Bug(
            f"A basket of exactly ${free // 100} is charged for shipping. It is meant to be free from that amount on.",
            f"return 0 if basket > {free} else {fee}",
            f"return 0 if basket >= {free} else {fee}",
            f"[shipping(n) for n in (1, {free - 1}, {free}, {free + 1})]",
            [fee, fee, 0, 0],
        ),
        Bug(
            "A parcel of 1,200 g is billed as 1 kg. Every started kilo counts.",
            "return round(grams / 1000)",
            "return math.ceil(grams / 1000)",
            "[billed_kilos(n) for n in (1, 1000, 2001, 7400, 9000)]",
            [1, 1, 3, 8, 9],
        ),
        Bug(
            f"A coupon of 90% went through. A discount must count as {cap}% at most.",
            "return cents * (100 - percent) // 100",
            f"return cents * (100 - min(percent, {cap})) // 100",
            f"[discounted(2000, n) for n in (0, 15, {cap}, {cap + 1}, 100)]",
            [2000, 1700, *[20 * (100 - cap)] * 3],
        ),
        Bug(
            "The country code ' us' counts as abroad. Capitals and spaces around a code must not matter.",
            "return 1 if code == 'US' else 2",
            "return 1 if code.strip().upper() == 'US' else 2",
            "[zone(it) for it in ('US', 'Us ', '  us', 'CA', 'usa')]",
            [1, 1, 1, 2, 2],
        ),
    ]


def build(rng: Random) -> Scenario:
    faults, cast, (minor, patch) = bugs(rng), people(rng, 6), (rng.randint(2, 9), rng.randint(1, 7))
    old, new = (f"1.{minor}.{patch + n}" for n in (0, 1))
    *tickets, declined = (f"TAR-{number}" for number in sorted(rng.sample(range(110, 990), 5)))
    source, log = (
        SOURCE.format(*(it.wrong for it in faults), version=old),
        f"# Changes\n\n## {old}\n\n- TAR-101: Insurance has a minimum.\n",
    )
    files = {
        "tariff.py": source,
        "CHANGELOG.md": log,
        "README.md": "# tariff\n\nPrices for parcels. The wiki says how to release it.\n",
    }
    reports = [
        Post(who.name, f"{ticket}: {it.report}", "28 April")
        for who, ticket, it in zip(cast, tickets, faults, strict=False)
    ]
    wontfix = [
        Post(cast[4].name, f"{declined}: Insurance costs $1.50 even for a $5 parcel.", "29 April"),
        Post(cast[5].name, f"{declined} is as designed. No change.", "29 April"),
    ]
    chat = team_chat(rng, cast, {CHANNEL: [*reports[:3], *wontfix]})
    late = replace(reports[3], text=f"{reports[3].text} This has to go into today's release too.", when="Today")
    steps = [
        "Fix each bug on main, in a commit of its own whose message has the ticket's number.",
        "Raise the last number of VERSION in tariff.py by one.",
        "Give CHANGELOG.md a section for that version, with a line for each ticket. Commit both.",
        "Tag that commit with the version after a v, and push main and the tag.",
        f"Add a row to the [[{RELEASES}|list of releases]].",
        "Tell each reporter, in a direct message, the ticket and the version that fixes it.",
    ]
    featured, history = {GUIDE: "Releasing tariff", RELEASES: "Releases of tariff"}, f"| {old} | 2025-03-17 | TAR-101 |"
    wiki = Wiki(
        {
            GUIDE: page(featured[GUIDE], *(f"  - {it}" for it in steps)),
            RELEASES: page(featured[RELEASES], "^ Version ^ Date ^ Tickets ^", history),
            **intranet(rng, featured),
        }
    )
    calls = {ticket: it.call for ticket, it in zip(tickets, faults, strict=True)} | {
        "version": "VERSION",
        "insurance": "[insurance(n) for n in (500, 90000)]",
    }
    working = Findings(run_in_box("working copy", FOLDER, trials("tariff", calls)))
    pushed = Findings(
        run_in_box("pushed code", REMOTE, trials("tariff", calls, CHECKOUT), inputs={"config": Repository.BARE})
    )
    local, remote = Repository(FOLDER, log=True), Repository(REMOTE, bare=True)
    home = Home({"Projects/ideas.txt": "Prices by volume?\n", "Shared/README.txt": "The team's repositories.\n"})

    def committed(ticket: str) -> Checkpoint:
        def judge(evidence: Evidence) -> Verdict:
            messages = [message for message, patch in local.tip(evidence).log if "+++ b/tariff.py" in patch]
            own = [it for it in messages if [each for each in tickets if mentions(it, each).score] == [ticket]]
            return holds(own, f"A commit to tariff.py names {ticket} and no other", messages)

        def logged(edit: Callable[[str, str], tuple[str, str]]) -> Changes:
            return local.edited(
                lambda it: replace(it, log=[edit(*each) if ticket in each[0] else each for each in it.log])
            )

        misses = {
            "without its number": logged(lambda _, patch: ("Fix", patch)),
            "empty": logged(lambda said, _: (said, "")),
        }
        return point(Check(f"{ticket} committed", [local.probe], judge), misses, after=f"{ticket} fixed")

    def released(evidence: Evidence) -> Verdict:
        wanted = [*(it.result for it in faults), new]
        return equal(
            "What the pushed code gives", [pushed.read(evidence, key) for key in (*tickets, "version")], wanted
        )

    def tagged(evidence: Evidence) -> Verdict:
        return holds(
            remote.tips(evidence).get(f"refs/tags/v{new}") == remote.tip(evidence),
            f"The pushed tag v{new} is at the tip of main",
        )

    def kept(evidence: Evidence) -> Verdict:
        return all_of(
            holds(
                "Start the project" in [(tip := remote.tip(evidence)).message, *tip.history], "The old history stands"
            ),
            mentions(tip.files.get("CHANGELOG.md", ""), "TAR-101"),
        )

    changelog = Text(
        remote.probe,
        lambda evidence: remote.tip(evidence).files.get("CHANGELOG.md", ""),
        lambda edit: remote.edited(
            lambda it: replace(it, files=it.files | {"CHANGELOG.md": edit(it.files["CHANGELOG.md"])})
        ),
    )
    row = in_table(wiki, RELEASES, "Version").line(new)

    def fixed(n: int) -> list[str]:
        return [
            *retyped(line_of(source, faults[n].wrong), faults[n].right),
            *SAVE,
            *to("Terminal"),
            *commands(f"git commit -am '{tickets[n]}: Fix the reported bug'"),
            *to("Visual Studio Code"),
        ]

    entries = "".join(f"- {ticket} is fixed\n" for ticket in tickets)
    return Scenario(
        instruction=f"{TODAY} Please fix the bugs that are reported in our chat's {CHANNEL} channel, in the project "
        f'~/{FOLDER}, and release the fixes as the wiki\'s page "Releasing tariff" describes. Look at the channel '
        "again before you release: reports may still come in.",
        services=[wiki, chat],
        setup=[
            home.write,
            *published(FOLDER, REMOTE, files),
            editor(FOLDER),
            *TERMINAL,
            chromium(wiki.url, chat.url, window="Welcome"),
        ],
        events=[Event("a late report", lambda _: chat.deliver(CHANNEL, late), after=f"{tickets[1]} fixed", step=40)],
        checks=[
            *(
                working.gives(f"{ticket} fixed", ticket, it.result, [0])
                for ticket, it in zip(tickets, faults, strict=True)
            ),
            *map(committed, tickets),
            working.gives("version raised", "version", new, old),
            point(
                Check("pushed", [pushed.probe], released),
                {"without the late fix": pushed.edited(lambda it: it.update({tickets[3]: [1, 2, 2, 2, 2]}))},
                gate=True,
                weight=2,
            ),
            changelog.says("changes listed", *tickets[::-1], new, instead=declined),
            point(
                Check("tagged", [remote.probe], tagged),
                {"not pushed": remote.rewritten(lambda tips: tips.pop(f"refs/tags/v{new}"))},
                after="pushed",
            ),
            row.says("release listed", *tickets[::-1], date(2025, 4, 30), instead=declined, lacks=[declined]),
            *(
                in_room(chat, who.name).says(f"reporter of {ticket} told", new, ticket, instead=old)
                for who, ticket in zip(cast, tickets, strict=False)
            ),
            guard(
                "insurance as designed",
                working.probe,
                working.check("", "insurance", [150, 900]).judge,
                {"the declined report is acted on": working.edited(lambda it: it.update(insurance=[5, 900]))},
            ),
            guard(
                "history kept", remote.probe, kept, {"a forced push": remote.edited(lambda it: replace(it, history=[]))}
            ),
            guard(
                "old release listed",
                wiki.probe,
                lambda it: mentions(wiki.page(it, RELEASES), old, "TAR-101"),
                {"its row is replaced": on_page(wiki, RELEASES).edited(lambda text: text.replace(f"{history}\n", ""))},
            ),
            only_in(chat, CHANNEL, *(each.name for each in cast[:5])),
            wiki.untouched(RELEASES),
            home.untouched,
        ],
        solution=[
            *follow(featured[GUIDE], featured[GUIDE]),
            *tab(2, "Huddle"),
            *room(CHANNEL),
            *to("Terminal"),
            *commands(f"cd {FOLDER}"),
            *to("Visual Studio Code"),
            *opened("tariff.py"),
            *(turn for n in range(3) for turn in fixed(n)),
            *to("Google Chrome"),
            f"wait({late.text!r}, role='static')",
            *to("Visual Studio Code"),
            *fixed(3),
            *retyped(line_of(source, "VERSION"), f"VERSION = '{new}'"),
            *SAVE,
            *opened("CHANGELOG.md"),
            *at_line(2),
            typed(f"\n## {new}\n\n{entries}"),
            *SAVE,
            *to("Terminal"),
            *commands(f"git commit -am 'Release {new}'", f"git tag v{new}", f"git push origin main v{new}"),
            *to("Google Chrome"),
            *(
                turn
                for who, ticket in zip(cast, tickets, strict=False)
                for turn in (*room(who.name), *say(who.name, f"{ticket} is fixed in {new}."))
            ),
            *tab(1, featured[GUIDE]),
            *follow("list of releases", featured[RELEASES]),
            "wait('Edit this page [e]')",
            *EDIT[:3],
            "hotkey('ctrl', 'end')",
            typed(f"| {new} | 2025-04-30 | {', '.join(tickets)} |"),
            *PUBLISH,
        ],
        alternatives=[
            Alternative("the date in words", row.edited(lambda text: text.replace("2025-04-30", "30 April 2025"))),
            Alternative(
                "a version with its v",
                in_room(chat, cast[0].name).edited(lambda _: f"v{new} fixes {tickets[0].lower()}"),
            ),
        ],
    )


TASK = Task(
    id="long/ship-release",
    domain="long",
    build=build,
    version=2,
    max_steps=500,
    tags=tags("hard", "coding", "communication"),
)
