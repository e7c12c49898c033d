from dataclasses import replace
from random import Random

from deskgym import Alternative, BadResult, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal, holds, same_items
from deskgym.authoring.files import replaced
from deskgym.authoring.mail import READ, Mail
from deskgym.authoring.thunderbird import CLOSED, Filter, Filters
from deskgym.suite._tags import tags
from deskgym.suite._world import TOWNS
from deskgym.suite.thunderbird._post import Post, chosen, named, shown

MARK_READ = ("Mark read", "")


def build(rng: Random) -> Scenario:
    post = Post(rng)
    job, other_job = rng.sample(["Backup", "Import", "Scan", "Sync"], 2)
    word, folder = rng.choice(["succeeded", "completed", "passed"]), rng.choice(["Reports", "Robots", "Routine"])
    robot, other_robot = (
        f"{name}@ops.northgate.example" for name in rng.sample(["cron", "jobs", "nightly", "tasks"], 2)
    )
    sender, towns, name = f"{job} Service <{robot}>", rng.sample(TOWNS, 10), f"{job} reports"
    good = [post.write(sender, f"{job} {word} in {town}", "No action is needed.", read=False) for town in towns[:5]]
    decoys = [post.write(sender, f"{job} failed in {town}", "Please look into it.", read=False) for town in towns[5:7]]
    decoys += [
        post.write(f"{other_job} Service <{other_robot}>", f"{other_job} {word} in {towns[7]}", "All is well."),
        post.write(named(post.cast[0]), f"Fwd: {job} {word} in {towns[8]}", "Did you get this one too?"),
    ]
    mail = Mail({"INBOX": [*good, *decoys, *post.everyday(17)], folder: [], "Newsletters": post.everyday(4)})
    filters = Filters(mail)
    old = Filter("Newsletters", (("subject", "contains", "Newsletter"),), (filters.move_to("Newsletters"),))
    terms = ("subject", "contains", word), ("from", "contains", robot)
    right = Filter(name, terms, (filters.move_to(folder), MARK_READ))
    future = {
        replace(good[0], subject=f"Late run {word} at last"): True,
        replace(good[0], subject=f"{job} skipped in {towns[9]}"): False,
        replace(good[0], sender=f"{job} Service <{other_robot}>"): False,
    }

    def made(evidence: Evidence) -> Filter:
        new = [each for each in filters.read(evidence) if each.name != old.name]
        if not new:
            raise BadResult("There is no new filter.")
        return new[0]

    def active(evidence: Evidence) -> Verdict:
        rule = made(evidence)
        return all_of(
            equal("The filter's name", rule.name.strip().casefold(), name.casefold()),
            holds(rule.enabled and rule.on_arrival, "It is on, and runs when mail arrives"),
        )

    def conditions(evidence: Evidence) -> Verdict:
        rule, cases = made(evidence), {it: it in good for it in mail.folders["INBOX"]} | future
        wrong = [f"{it.sender}: {it.subject}" for it, wanted in cases.items() if rule.matches(it) != wanted]
        return equal("The list of sample messages that the filter gets wrong", wrong, [])

    def actions(evidence: Evidence) -> Verdict:
        found = {each for each in made(evidence).actions if each[0] != "Stop execution"}
        return equal("The filter's list of actions", sorted(found), sorted(right.actions))

    def others(evidence: Evidence) -> Verdict:
        found = filters.read(evidence)
        return holds(old in found and len(found) <= 2, "The old filter is intact, and at most one was added", found)

    def applied(evidence: Evidence) -> Verdict:
        mailbox = mail.read(evidence)
        found = {it.subject: [(at, READ in copy.flags) for at, copy in mailbox.copies(it)] for it in good}
        return same_items("The reports' folders and read marks", found, {it.subject: [(folder, True)] for it in good})

    judges = {"filter": active, "conditions": conditions, "actions": actions, "other filters": others}
    misses = [
        ("another name", "filter", replace(right, name="Untitled")),
        ("switched off", "filter", replace(right, enabled=False)),
        ("run only by hand", "filter", replace(right, on_arrival=False)),
        ("either condition is enough", "conditions", replace(right, match_all=False)),
        ("any sender", "conditions", replace(right, terms=terms[:1])),
        ("any subject", "conditions", replace(right, terms=terms[1:])),
        ("the whole domain", "conditions", replace(right, terms=(terms[0], ("from", "contains", "@ops.")))),
        ("the display name", "conditions", replace(right, terms=(terms[0], ("from", "contains", f"{job} Service")))),
        ("copied", "actions", replace(right, actions=(("Copy to folder", right.actions[0][1]), MARK_READ))),
        ("not marked as read", "actions", replace(right, actions=right.actions[:1])),
        ("another folder", "actions", replace(right, actions=(filters.move_to("Trash"), MARK_READ))),
        ("starred as well", "actions", replace(right, actions=(*right.actions, ("Mark flagged", "")))),
    ]
    exact = replace(right, terms=(("from", "is", robot), terms[0]), actions=right.actions[::-1])
    full = replace(right, terms=(("from", "contains", sender), ("subject", "contains", word.upper())))
    return Scenario(
        instruction=f'The {job} Service floods my inbox. Create a mail filter named "{name}" that marks arriving mail '
        f"as read and moves it to the {folder} folder, if it is from that service's email address and its subject "
        f'contains "{word}". Treat the matching messages that are in the inbox already in the same way.',
        services=[mail],
        setup=[filters.write(old), mail.open],
        checks=[
            *(Check(title, [CLOSED, filters.probe], judge) for title, judge in judges.items()),
            Check("applied", [mail.probe], applied),
            mail.nothing_sent,
            mail.untouched(*good),
        ],
        solution=[
            *shown(decoys[0]),
            "press('alt')",
            *chosen("Tools", "Message Filters"),
            "wait('New…')",
            "click('New…')",
            "wait('Filter name:')",
            f"type({name!r})",
            "click(role='entry', index=1)",
            f"type({word!r})",
            "click('+', index=0)",
            "wait('+', index=2)",
            "click(role='combo-box', index=3)",
            *chosen("From"),
            "click(role='entry', index=2)",
            f"type({robot!r})",
            "click(role='combo-box', index=-1)",
            *chosen(mail.address, folder),
            "click('+', index=-1)",
            "wait('+', index=3)",
            "click(role='combo-box', index=-2)",
            *chosen("Mark As Read"),
            "click('OK')",
            "wait(window='Filter Rules', gone=True)",
            "click('Run Now')",
            "wait('21 Messages')",
        ],
        alternatives=[
            Alternative("the sender is the address, in another order", filters.replaced(old, exact)),
            Alternative("the sender in full, and the word in capitals", filters.replaced(old, full)),
            Alternative("only on arrival, after the test for spam", {filters.probe: replaced('"17"', '"32"', 1)}),
        ],
        near_misses=[
            *(NearMiss(title, breaks, filters.replaced(rule, old)) for title, breaks, rule in misses),
            NearMiss("the old filter is deleted", "other filters", filters.replaced(right)),
            NearMiss("a surplus filter", "other filters", filters.replaced(right, replace(right, name="Copy"), old)),
            NearMiss("a report stays in the inbox", "applied", mail.moved(good[0], "INBOX")),
            NearMiss("a report stays unread", "applied", mail.toggled(good[0], READ)),
            NearMiss("a failure is filed too", "other mail", mail.moved(decoys[1], folder)),
        ],
    )


TASK = Task(
    id="thunderbird/filter-reports",
    domain="thunderbird",
    build=build,
    version=2,
    max_steps=80,
    tags=tags("hard", "organising", "settings"),
)
