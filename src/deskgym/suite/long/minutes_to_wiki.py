import re
from dataclasses import replace
from datetime import date, datetime, timedelta
from random import Random
from urllib.parse import unquote

from deskgym import Alternative, Check, Event, Evidence, NearMiss, Preference, Scenario, Task, Verdict
from deskgym.authoring.browser import chromium
from deskgym.authoring.calendar import Appointment
from deskgym.authoring.compare import all_of, equal, holds
from deskgym.authoring.mail import Mail
from deskgym.authoring.prose import mentions, pattern
from deskgym.authoring.sheets import xlsx
from deskgym.authoring.wiki import Wiki, read_page
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite._world import PROJECTS, sentence
from deskgym.suite.calc._calc import DATE, SAVE, Opened, enter, typed
from deskgym.suite.chromium._moves import follow
from deskgym.suite.long._moves import booked, rewritten, room, say, tab, to
from deskgym.suite.long._office_life import ROOMS, diary, talk, team_chat
from deskgym.suite.long._points import TODAY, Table, guard, meeting, point
from deskgym.suite.long._texts import Letter, has_words, in_room, on_page, only_in, only_to, swapped
from deskgym.suite.multi._intranet import EDIT, PUBLISH, intranet, page
from deskgym.suite.thunderbird._post import REPLY, SEND, Post, named, shown

PATH = "Documents/action-tracker.xlsx"
JOBS = (
    "Draft the training plan", "Order the barcode scanners", "Renew the support contract", "Test the backup",
    "Update the floor plan", "Write the customer letter", "Book the electrician", "Review the price list",
    "Label the shelves",
)  # fmt: skip
_FINISHED = r"(?i)done|finish|complet|closed|previous|\bold\b|earlier|last meeting|<del>|✓|✔"
_WITHDRAWN = r"(?i)\b(not?|never|nothing|ignore|disregard|cancel\w*|instead|over|reassigned|moved|off)\b|n't"


def build(rng: Random) -> Scenario:
    post, project, calendar = Post(rng), rng.choice(PROJECTS), diary(rng)
    (scribe, chair, absent, *owners), jobs = post.cast[:7], rng.sample(JOBS, 8)
    old_jobs, jobs, dues = jobs[:4], jobs[4:], [date(2025, 5, day) for day in rng.sample([6, 7, 8, 9, 12, 13, 14], 4)]
    dropped, supplier, old_supplier = rng.sample(FIRMS, 3)
    old_budget, budget = sorted(rng.sample(range(21_000, 68_000, 500), 2))
    old_launch, launch = date(2025, 6, rng.randint(2, 13)), date(2025, 7, rng.randint(14, 25))
    planned, start = (
        datetime(2025, 5, day, hour)
        for day, hour in zip(rng.sample([19, 20, 21, 22], 2), rng.sample([10, 11, 14, 15], 2), strict=True)
    )
    next_one = Appointment(f"{project} steering", start, start + timedelta(minutes=90), rng.choice(ROOMS))
    first_owners, owners = owners, [*owners[:3], chair]
    said = [
        f"{who.given} - {job.lower()} - by {due.day} May"
        for who, job, due in zip(first_owners, jobs, dues, strict=True)
    ]
    minutes = post.write(
        named(scribe),
        f"{project} mtg 28 April - my notes",
        f"sorry, typed these on the train.\n\nthere: {chair.name} (chair), "
        f"{', '.join(it.name for it in first_owners)}, {absent.name}, me\n\nsupplier -> go with {dropped}. "
        f"{sentence(rng)}\nACTION {said[0]}\nold actions: '{old_jobs[0]}' done, '{old_jobs[1]}' NOT yet, "
        f"'{old_jobs[3]}' done too\nbudget: {chair.given} wanted ${budget + 4000:,}, agreed in the end ${budget:,}\n"
        f"ACTION {said[1]}\n{sentence(rng)}\nACTION {said[2]}\ngo-live slips, new date {launch.day} July\nback to "
        f"supplier: scrap the above, {dropped} can't deliver. Final: {supplier}\nACTION {said[3]}\nnext mtg "
        f"{planned.day} May {planned:%H:%M}, 90 min, {next_one.place}\n\nPS {absent.given} wasn't there after all, I "
        "copied the list from last time",
        day=28,
    )
    change = post.write(
        named(chair),
        f"Two changes for {project}",
        f"The next meeting has to move to {start.day} May at {start:%H:%M}, for as long and in the same room. And "
        f"{first_owners[3].given} is away, so I take over '{jobs[3]}', with the same due date. Please use this "
        "everywhere.",
        day=30,
        read=False,
    )
    mail = Mail({"INBOX": [minutes, *post.everyday(18)]}, preferences=calendar.preferences)
    status, notes, last = (f"{project.lower()}:{name}" for name in ("start", "2025-04-28", "2025-03-31"))
    facts = {"Supplier": old_supplier, "Budget": f"${old_budget:,}", "Go-live": str(old_launch), "Lead": chair.name}
    overview = page(
        f"Project {project}",
        *(f"^ {key} | {value} |" for key, value in facts.items()),
        "",
        "===== Minutes =====",
        "",
        f"  * [[{last}]]",
    )
    table = [
        "^ Action ^ Owner ^ Due ^",
        *(f"| {job} | {who.name} | 2025-04-25 |" for job, who in zip(old_jobs, first_owners, strict=True)),
    ]
    earlier = page(
        "Minutes of 2025-03-31",
        f"Present: {chair.name}, {scribe.name}, {absent.name}",
        "",
        "===== Decisions =====",
        "",
        f"  * Supplier: {old_supplier}",
        f"  * Budget: ${old_budget:,}",
        f"  * Go-live: {old_launch}",
        "",
        "===== Actions =====",
        "",
        *table,
    )
    wiki = Wiki({status: overview, last: earlier, **intranet(rng, {status: f"Project {project}"})})
    rows = [
        ("Action", "Owner", "Due", "Status"),
        *((job, who.name, date(2025, 4, 25), "Open") for job, who in zip(old_jobs, first_owners, strict=True)),
    ]
    sheet = Opened(rng, PATH, xlsx({"Actions": rows}, {"Actions!C2:C30": DATE}), year=2024)
    tracker, channel = Table(sheet, "Actions", 2, phrases=jobs), f"#{project.lower()}"
    chat = team_chat(rng, post.cast[:7], {channel: talk(rng, owners)})
    present, written, summary = (
        [it.name for it in (chair, scribe, *first_owners)],
        on_page(wiki, notes),
        on_page(wiki, status),
    )
    actions = list(zip(jobs, owners, dues, strict=True))
    changed = {"Supplier": supplier, "Budget": f"${budget:,}", "Go-live": str(launch)}

    letter = Letter(mail, named(scribe), "notes answered", has_words(r"doku|\w:\d{4}"))

    misdirected = {"room": first_owners[3].name, "text": f"{jobs[3]}, please."}

    def attended(evidence: Evidence) -> str:
        return re.sub(r"(?i)(not present|absent|apologies).*", "", written.read(evidence))

    def current(evidence: Evidence) -> Verdict:
        text = wiki.pages(evidence).get(notes, "")
        moved = pattern(start.date()).search(text) or not pattern(planned.date()).search(text)
        twice = [
            job for job in jobs if sum(it.kind == "row" and mentions(it.text, job).score for it in read_page(text)) > 1
        ]
        listed = [it.text for it in read_page(text) if len(it.cells) > 2 and "Owner" not in it.cells]
        known = [pattern(it) for it in (*jobs, *old_jobs, "meeting", "minutes")]
        unknown = [row for row in listed if not any(it.search(row) for it in known)]
        under, reopened = "", []
        for line in read_page(text):
            under = line.text if line.kind == "heading" else under
            finished = line.kind == "row" and any(pattern(it).search(line.text) for it in old_jobs[::3])
            if finished and not re.search(_FINISHED, f"{under} {line.text}"):
                reopened.append(line.text)
        return all_of(
            equal("The list of finished actions that are shown as open", reopened, []),
            holds(not unknown or len(listed) <= len(jobs), "No action is made up", unknown),
            holds(moved, "The minutes do not give just the meeting's old date"),
            equal("The list of actions with two rows", twice, []),
        )

    def laid_out(evidence: Evidence) -> Verdict:
        lines = read_page(written.read(evidence))
        title, *headings = [it.text for it in lines if it.kind == "heading"] or [""]
        return all_of(
            mentions(title, lacks=[date(2025, 3, 31)]),
            *(
                holds(any(word in it.lower() for it in (title, *headings)), f"It has a heading for {word}s", headings)
                for word in ("decision", "action")
            ),
            holds(any(it.kind == "row" and pattern(jobs[0]).search(it.text) for it in lines), "Actions are in a table"),
        )

    def relieved(evidence: Evidence) -> Verdict:
        assigned, told = False, chat.posted(evidence, first_owners[3].name)
        for text in told:
            withdrawn = pattern(chair.given).search(text) or re.search(_WITHDRAWN, text)
            assigned = not withdrawn and (assigned or bool(pattern(jobs[3].split()[-1]).search(text)))
        return holds(not assigned, f"{first_owners[3].given} is not left with an action that has moved", told)

    def linked(evidence: Evidence) -> Verdict:
        links = [link for line in read_page(summary.read(evidence), status) for link in line.links]
        return holds(notes in links, "The project's page links to the minutes", links)

    def kept(evidence: Evidence) -> Verdict:
        now = read_page(summary.read(evidence), status)
        lost = [
            it.text
            for it in read_page(overview, status)
            if it.cells[0] not in changed and it.text not in [each.text for each in now]
        ]
        return equal("The list of lines that are gone", lost, [])

    def closed(evidence: Evidence) -> Verdict:
        wanted = [
            [job, who.name, date(2025, 4, 25), state]
            for job, who, state in zip(old_jobs, first_owners, ("Done", "Open", "Open", "Done"), strict=True)
        ]
        return min((tracker.has("", row).judge(evidence) for row in wanted), key=lambda verdict: verdict.score)

    return Scenario(
        instruction=f"{TODAY} {scribe.name} mailed me rough notes of Monday's {project} meeting. Please turn them "
        f"into minutes on the wiki, as the page {notes}, laid out like the last ones and linked from the project's "
        f"page, and bring that page's table up to date. In {PATH}, add the new actions as Open and set the finished "
        f'ones to Done, and save it. Book the next meeting in my Thunderbird calendar as "{next_one.title}", with its '
        f"room. In the chat, post its date and time in {channel}, and tell each owner of a new action, in a direct "
        "message, what it is and when it is due. Last, reply to the notes with the new page's address. Watch my "
        "inbox: changes may still come.",
        services=[calendar, mail, wiki, chat],
        setup=[*sheet.setup, chromium(wiki.url, chat.url, window="Welcome"), mail.open],
        events=[Event("the chair's changes", lambda _: mail.deliver(change), after="page: supplier", step=40)],
        checks=[
            summary.line("Supplier").says("page: supplier", supplier, instead=dropped, lacks=[old_supplier, dropped]),
            summary.line("Budget").says("page: budget", budget, instead=budget + 4000, lacks=[old_budget]),
            summary.line("Go-live").says("page: go-live", launch, instead=old_launch, lacks=[old_launch]),
            point(
                Check("minutes linked", [wiki.probe], linked),
                {"no link": summary.edited(lambda text: text.replace(notes, last))},
            ),
            replace(written, read=attended)
            .line("Present")
            .says("minutes: who was there", *present, lacks=[absent.name]),
            written.says("minutes: decisions", supplier, budget, launch, instead=dropped),
            point(
                Check("minutes: layout", [wiki.probe], laid_out),
                {
                    "no headings": written.edited(lambda text: text.replace("=", "")),
                    "the last meeting's title": written.edited(swapped("of 2025-04-28", "of 2025-03-31")),
                },
            ),
            *(
                written.line(job).says(f"minutes: {job}", who.given, due, instead=first_owners[3].given)
                for job, who, due in actions
            ),
            point(
                Check("old actions closed", [sheet.probe], closed),
                {
                    "one too many": tracker.altered(old_jobs[1], 3, "Done"),
                    "one is left": tracker.altered(old_jobs[3], 3, "Open"),
                },
            ),
            *(
                tracker.row(f"tracker: {job}", [job, who.name, due, "Open"], 1, first_owners[3].name)
                for job, who, due in actions
            ),
            *meeting(calendar, "next meeting", next_one, gate=True),
            in_room(chat, channel).says("team told", start.date(), start.time(), instead=planned.date()),
            *(
                in_room(chat, who.name).says(f"reminder: {job}", due, job.split()[-1], instead=planned.date())
                for job, who, due in actions
            ),
            letter.sent(answers=minutes),
            replace(letter.text, read=lambda it: unquote(letter.text.read(it))).says(
                "address given", notes, instead=last
            ),
            guard(
                "rest of the page",
                wiki.probe,
                kept,
                {"the old minutes' link is gone": summary.edited(lambda text: pattern(last).sub(notes, text))},
            ),
            guard(
                "nothing stale",
                wiki.probe,
                current,
                {
                    "the old date in the minutes": written.edited(lambda text: f"{text}\nNext: {planned.day} May"),
                    "an action is made up": written.edited(swapped("^ Due ^", "^ Due ^\n| Plan a party | Sam | May |")),
                    "a finished action is open": written.edited(swapped("^ Due ^", f"^ Due ^\n{table[1]}")),
                },
            ),
            guard(
                "one owner each",
                chat.probe,
                relieved,
                {
                    "the first owner is told too": chat.edited(
                        lambda state: state["posted"].append(state["posted"][-1] | misdirected)
                    )
                },
            ),
            tracker.only([*old_jobs, *jobs], ["Book the next meeting", "Sam Rivers"]),
            sheet.unchanged(tracker.area),
            only_in(chat, channel, *(who.name for who in (*owners, first_owners[3]))),
            only_to(mail, named(scribe), named(chair)),
            calendar.untouched(next_one.title),
            wiki.untouched(status, notes),
            mail.untouched(change),
            sheet.home.untouched,
        ],
        preferences=[
            Preference(
                "minutes read well",
                [
                    "The minutes have a title, and headings for decisions and actions.",
                    "They are in clean, full words, without the slang or asides of rough notes.",
                    "The actions are in a table.",
                ],
                [wiki.probe],
                lambda evidence: [written.read(evidence)[:20_000]],
            )
        ],
        solution=[
            *shown(minutes),
            *to("LibreOffice Calc"),
            *enter("D2", ["Done"]),
            *enter("D5", ["Done"]),
            SAVE,
            *to("Google Chrome"),
            *follow(f"Project {project}", f"Project {project}"),
            *follow("Minutes of 2025-03-31", "Minutes of"),
            "hotkey('alt', 'left')",
            f"wait(window='Project {project}')",
            "wait('Edit this page [e]')",
            *EDIT[:3],
            *(turn for key, value in changed.items() for turn in rewritten(overview, key, f"^ {key} | {value} |")),
            "hotkey('ctrl', 'end')",
            typed(f"  * [[{notes}]]"),
            *PUBLISH,
            *to("Thunderbird"),
            *shown(change),
            *booked(next_one),
            *to("LibreOffice Calc"),
            *enter("A6", *([job, who.name, due, "Open"] for job, who, due in actions)),
            SAVE,
            *to("Google Chrome"),
            *follow("2025-04-28", "2025-04-28"),
            "wait('Create this page [e]')",
            "click('Create this page [e]')",
            *EDIT[1:3],
            typed("====== Minutes of 2025-04-28 ======\n\n"),
            typed(f"Present: {', '.join(present)}\n\n"),
            typed(
                "===== Decisions =====\n\n  * "
                + "\n".join(f"{key}: {value}" for key, value in changed.items())
                + "\n\n"
            ),
            typed(f"\n===== Actions =====\n\n{table[0]}\n"),
            *(typed(f"| {job} | {who.name} | {due} |\n") for job, who, due in actions),
            *PUBLISH,
            *tab(2, "Huddle"),
            *room(channel),
            *say(channel, f"We meet next on {start.day} May at {start:%H:%M}."),
            *(
                turn
                for job, who, due in actions
                for turn in (*room(who.name), *say(who.name, f"{job}, by {due.day} May please."))
            ),
            *to("Thunderbird"),
            *shown(minutes),
            *REPLY,
            typed(f"Thanks! The minutes are at {wiki.url_of(notes)}"),
            *SEND,
        ],
        near_misses=[
            NearMiss(
                "the meeting is where the notes put it",
                "next meeting booked",
                calendar.altered(next_one.title, start=planned, end=planned + timedelta(minutes=90)),
            )
        ],
        alternatives=[
            Alternative("with who was absent", written.edited(lambda text: f"{text}\nNot present: {absent.name}")),
            Alternative(
                "dates in words", summary.edited(lambda text: text.replace(str(launch), f"July {launch.day}, 2025"))
            ),
            Alternative(
                "the time as people say it",
                in_room(chat, channel).edited(lambda _: f"Moved to May {start.day}th, {start:%-I %p}"),
            ),
            Alternative("an action in fewer words", tracker.altered(jobs[0], 0, jobs[0].replace(" the ", " ") + "!")),
            Alternative("with an agenda", calendar.altered(next_one.title, notes="Go through the actions")),
        ],
    )


TASK = Task(
    id="long/minutes-to-wiki",
    domain="long",
    build=build,
    version=2,
    max_steps=500,
    tags=tags("hard", "editing", "communication", "organising"),
)
