import gzip
from datetime import date, datetime, time, timedelta
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring import setup
from deskgym.authoring.files import Home
from deskgym.authoring.prose import answers, states
from deskgym.suite._tags import tags
from deskgym.suite._world import people

FOLDER = "Documents/portal-logs"
LOGS = ("auth.log.3.gz", "auth.log.2.gz", "auth.log.1", "auth.log")


def build(rng: Random) -> Scenario:
    accounts = [f"{person.given[0]}{person.family}".lower() for person in people(rng, 16)]
    worst, morning, evening, weekly, *_ = accounts
    asked, count = date(2025, rng.randint(2, 11), rng.randint(5, 25)), rng.randint(41, 69)
    noon = datetime.combine(asked, time(12))
    events = []

    def log(account: str, what: str, number: int, since: int, hours: int) -> None:
        for _ in range(number):
            when = noon + timedelta(hours=since, seconds=rng.randrange(hours * 3600))
            events.append(
                (when, f"{when.isoformat()} portal {what} user={account} from=10.4.0.{rng.randint(2, 250)}\n")
            )

    # The logs were rotated at noon, and neither half of the day gives the answer by itself.
    for account, before, after in ((worst, count // 2, count - count // 2), (morning, 36, 2), (evening, 1, 38)):
        log(account, "sign-in FAILED", before, -12, 12)
        log(account, "sign-in FAILED", after, 0, 12)
    log(weekly, "sign-in FAILED", 120, 12, 48)
    for account in accounts:
        log(account, "sign-in OK", rng.randint(30, 60), -96, 192)
        log(account, "sign-in FAILED", rng.randint(2, 9), -96, 84)
        log(account, "password-change FAILED", rng.randint(1, 3), -12, 24)
    for account in accounts[3:]:
        log(account, "sign-in FAILED", rng.randint(0, 14), -12, 24)
    parts = [""] * len(LOGS)
    for when, line in sorted(events):
        parts[2 + (when - noon) // timedelta(days=2)] += line
    home = Home(
        {
            f"{FOLDER}/{name}": gzip.compress(part.encode(), mtime=0) if name.endswith(".gz") else part
            for name, part in zip(LOGS, parts, strict=True)
        }
    )

    def named(evidence: Evidence) -> Verdict:
        return states(evidence.answer, worst, lacks=accounts[1:])

    def counted(evidence: Evidence) -> Verdict:
        return answers(evidence.answer, count, beside=[asked.year])

    return Scenario(
        instruction=f"Somebody may have been guessing passwords on our portal on {asked.day} {asked:%B %Y}. Going by "
        f"the logs in {FOLDER}, which account had the most failed sign-ins on that day, and how many? Answer with "
        "just the account's name and the number, and leave the log files as they are.",
        setup=[home.write, setup.start("gnome-terminal", f"--working-directory={home.path(FOLDER)}", window="user@")],
        checks=[Check("account", [], named), Check("count", [], counted), home.untouched],
        solution=[
            r"type('ls; head auth.log\n')",
            rf"""type('zgrep -h "^{asked}.*sign-in FAILED" * | cut -d" " -f5 | sort | uniq -c | sort -n\n')""",
            f"done(answer='{worst} {count}')",
        ],
        alternatives=[
            Alternative("as a sentence", answer=f"On {asked.day} {asked:%B %Y} it was {worst}, with {count} failures."),
            Alternative("as the log has it", answer=f"{count} user={worst}"),
            Alternative("unpacked elsewhere", {"Desktop/auth.log.2": parts[1]}),
        ],
        near_misses=[
            NearMiss("the worst in the plain logs", "account", answer=f"{evening} {count}"),
            NearMiss("several accounts", "account", answer=f"{worst} or {weekly}, {count}"),
            NearMiss("half of the day", "count", answer=f"{worst} {count // 2}"),
            NearMiss("several numbers", "count", answer=f"{worst} {count} or {count + 1}"),
            NearMiss("no number", "count", answer=worst),
            NearMiss("a log is unpacked in place", "other files", home.edited(remove=[f"{FOLDER}/{LOGS[1]}"])),
        ],
    )


TASK = Task(
    id="system/failed-sign-ins",
    domain="system",
    build=build,
    version=2,
    tags=tags("medium", "search", "calculation", terminal=True),
)
