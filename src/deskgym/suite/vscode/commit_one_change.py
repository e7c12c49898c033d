from dataclasses import replace
from random import Random

from deskgym import Alternative, Check, Evidence, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.compare import all_of, equal
from deskgym.authoring.files import Home
from deskgym.suite._tags import tags
from deskgym.suite.vscode._editor import at_line, command, editor, line_of, opened, same_text
from deskgym.suite.vscode._git import Repository

PROJECT = "Documents/library-desk"
FIRST = "Import the lending rules"
MODULES = ("accounts", "counter", "desk", "kiosk", "members", "notices")
TOPICS = {
    "the late fee": ("LATE_FEE_CENTS", "late_fee", "days"),
    "the loan period": ("LOAN_DAYS", "loan_length", "renewals"),
    "the reservation limit": ("RESERVATIONS_PER_CARD", "reservation_limit", "cards"),
    "the printing charge": ("CENTS_PER_PAGE", "printing_charge", "pages"),
}


def build(rng: Random) -> Scenario:
    topics, modules = rng.sample(list(TOPICS), 4), rng.sample(MODULES, 4)
    wanted, *unfinished = rng.sample(topics, 3)
    values = {topic: rng.randint(3, 25) for topic in topics}
    checks = {topic: f"test_{module}.py" for topic, module in zip(topics, modules, strict=True)}
    sources = {topic: f"{module}.py" for topic, module in zip(topics, modules, strict=True)}

    def tree(*changed: str) -> dict[str, str]:
        files = {"README.md": "# Library desk\n\nThe lending rules. The figures are in limits.py.\n"}
        files["limits.py"] = '"""Figures that the committee sets."""\n'
        for topic in topics:
            constant, function, unit = TOPICS[topic]
            value = values[topic] + 5 * (topic in changed)
            files["limits.py"] += f"\n# Reviewed each year: {topic}.\n# Used by {function}.\n{constant} = {value}\n"
            amount = f"max({unit}, 0)" if topic in changed else unit
            files[sources[topic]] = (
                f"import limits\n\n\ndef {function}({unit}):\n    return {amount} * limits.{constant}\n"
            )
            if topic in changed:
                files[checks[topic]] = (
                    f"from {sources[topic][:-3]} import {function}\n\n\ndef test_{function}():\n"
                    f"    assert {function}(1) == {value}\n    assert {function}(-1) == 0\n"
                )
        return files

    before, after, working = tree(), tree(wanted), tree(wanted, *unfinished)
    message, repository = f"Revise {wanted} (LIB-{rng.randint(100, 999)})", Repository(PROJECT)
    home = Home({f"{PROJECT}/{path}": content for path, content in working.items()})

    def content(evidence: Evidence) -> Verdict:
        files = repository.tip(evidence).files
        return all_of(
            equal("The list of files in the commit's tree", sorted(files), sorted(after)),
            *(same_text(f"The committed {path}", files.get(path, ""), it) for path, it in after.items()),
        )

    def subject(evidence: Evidence) -> Verdict:
        return equal("The message", repository.tip(evidence).message, message)

    def single(evidence: Evidence) -> Verdict:
        return equal("The history before main's last commit", repository.tip(evidence).history, [FIRST])

    def miss(name: str, path: str, version: dict[str, str]) -> NearMiss:
        return NearMiss(name, "changes committed", repository.committed({path: version.get(path)}))

    return Scenario(
        instruction=f"I have several pieces of work under way in this repository, and only the one on {wanted} is "
        f'ready. Commit all of that, with its test, as one new commit on main with the message "{message}". Nothing '
        "of the other work may go in, even where it is in the same file; it must stay in my working files as it is.",
        setup=[repository.create, *repository.commit(FIRST, before), home.write, editor(PROJECT)],
        checks=[
            Check("changes committed", [repository.probe], content),
            Check("message", [repository.probe], subject),
            Check("one new commit", [repository.probe], single),
            home.untouched,
        ],
        solution=[
            *opened("limits.py"),
            *at_line(line_of(working["limits.py"], TOPICS[wanted][0])),
            "wait('git-commit Not Committed Yet, Git Blame Information')",
            *command("Git: Stage Selected Ranges"),
            *(
                turn
                for name in (sources[wanted], checks[wanted])
                for turn in (*opened(name), *command("Git: Stage Changes"))
            ),
            "hotkey('ctrl', 'shift', 'g')",
            *(f"wait('{name}, Index Modified')" for name in ("limits.py", sources[wanted])),
            f"wait('{checks[wanted]}, Index Added')",
            f"type({message!r})",
            "hotkey('ctrl', 'enter')",
            "wait('Staged Changes', gone=True)",
            f"wait('{message}, Sam Rivers')",
        ],
        alternatives=[
            Alternative("a line of space more", repository.committed({"limits.py": after["limits.py"] + "\n"}))
        ],
        near_misses=[
            miss("all of the shared file", "limits.py", working),
            miss("none of the shared file", "limits.py", before),
            miss("without the new test", checks[wanted], before),
            miss("with another piece's test", checks[unfinished[0]], working),
            miss("with another piece's code", sources[unfinished[0]], working),
            NearMiss("another message", "message", repository.edited(lambda it: replace(it, message="Revise"))),
            NearMiss("amended", "one new commit", repository.edited(lambda it: replace(it, history=[]))),
            NearMiss(
                "in two commits",
                "one new commit",
                repository.edited(lambda it: replace(it, history=["Start (new)", FIRST])),
            ),
            NearMiss(
                "the first commit is rewritten",
                "one new commit",
                repository.edited(lambda it: replace(it, history=[f"{FIRST} (new)"])),
            ),
            NearMiss("the other work is discarded", "other files", home.edited(write=[f"{PROJECT}/limits.py"])),
        ],
    )


TASK = Task(
    id="vscode/commit-one-change",
    domain="vscode",
    build=build,
    version=2,
    max_steps=90,
    tags=tags("hard", "coding", "organising", terminal=True),
)
