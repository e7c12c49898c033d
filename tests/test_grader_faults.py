"""The ways in which graders are known to go wrong, tried on the built-in tasks.

The results here are worked out from the instruction and the start files, as an agent would, and not from a solution.
"""

import io
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache
from pathlib import Path

import openpyxl
import pytest
from disk import Disk, NeedsDesktop
from helpers import NOTE, by_commit, shell
from PIL import Image
from vendors import Fault

import deskgym
from deskgym import Check, Evidence, Preference, Scenario, UsageError, Verdict, load_tasks
from deskgym.authoring import files, sheets
from deskgym.authoring.compare import equal
from deskgym.authoring.mail import DRAFT, Message, Submission, address
from deskgym.authoring.pictures import encoded, painted
from deskgym.grading import engine
from deskgym.runs import judging
from deskgym.suite._material import saved

TASKS = {task.id: task for task in load_tasks("core", "long")}
SEED = by_commit().randrange(1000)
ORDERS = "Documents/orders.xlsx"


def started(name, seed=0):
    return Disk(TASKS[name].scenario(seed))


def failed(grade):
    assert grade.success == all(check.passed for check in grade.checks)
    return [check.name for check in grade.checks if not check.passed]


@cache
def untouched_grades():
    """Of doing nothing, on this commit's seed, for the tasks that need no application, box or server to be graded."""
    grades = {}
    for name in TASKS:
        disk = started(name, SEED)
        servers = [service.probe for service in disk.scenario.services if hasattr(service, "probe")]
        with suppress(NeedsDesktop):
            if disk.whole:
                grades[name] = disk.grade()
        for probe in (probe for probe in disk.scenario.probes if probe not in servers and name not in grades):
            with suppress(NeedsDesktop):
                engine.take(probe.collect, disk)  # Like `grade`, it raises if the probe runs a program on the desktop.
    return grades


def totalled(seed=0, total=lambda row, count, price: count * price, **cells):
    disk = started("calc/line-totals", seed)
    book = openpyxl.load_workbook(io.BytesIO(disk.files[ORDERS]))
    book.active["D1"] = "Total"
    for row, (_, count, price, _) in enumerate(list(book.active.values)[1:], 2):
        book.active.cell(row, 4, total(row, count, price))
    for at, value in cells.items():
        book.active[at] = value
    disk.files[ORDERS] = saved(book.save)
    return disk


def renamed_photos():
    """The disk, and the new names."""
    disk, folder = started("system/rename-photos"), "Pictures/Site visits"
    town = re.search(r"visit to (\w+)", disk.scenario.instruction)[1]
    day = re.search(rf"day, (.*): {town}", disk.files[f"{folder}/visits.txt"].decode())[1]
    photos = sorted(path for path in disk.files if f"IMG_{datetime.strptime(day, '%d %B %Y'):%Y%m%d}" in path)
    names = [f"{folder}/{town}-{number:02}.jpg" for number in range(1, len(photos) + 1)]
    disk.files |= {name: disk.files.pop(photo) for name, photo in zip(names, photos, strict=True)}
    assert disk.grade().success
    return disk, names


def grade_with(disk, changes):
    """None takes a file away."""
    before = disk.files
    disk.files = {path: content for path, content in (before | changes).items() if content is not None}
    grade, disk.files = disk.grade(), before
    return grade


class Booking:
    """thunderbird/reply-with-booking, with the right reply at hand."""

    def __init__(self):
        self.disk = started("thunderbird/reply-with-booking")
        (self.mail,) = self.disk.scenario.services
        self.question = question = next(it for it in self.mail.folders["INBOX"] if "Reference for" in it.subject)
        change = next(it for it in self.mail.folders["Travel"] if it.subject.startswith("Change"))
        self.reply = Message(
            id="<reply@northgate.example>",
            sender=self.mail.owner,
            to=(question.sender,),
            cc=question.cc,
            subject=f"Re: {question.subject}",
            text=re.search(r"WP\d+", change.text)[0],
            in_reply_to=question.id,
        )

    def send(self, mailbox, **fields):
        reply = replace(self.reply, **fields)
        mailbox.sent.append(Submission(self.mail.address, tuple(map(address, (*reply.to, *reply.cc))), reply))

    def failed(self, *edits):
        evidence, probe = self.disk.evidence(), self.mail.probe
        state = self.mail.edited(lambda mailbox: [edit(mailbox) for edit in edits])[probe](evidence[probe])
        return failed(engine.judge(self.disk.scenario, replace(evidence, items={probe.key: state})))


@pytest.mark.fault("passes-at-start")
def test_doing_nothing_scores_0_and_no_probe_runs_a_program_in_the_desktop():
    grades = untouched_grades()
    assert [name for name, grade in grades.items() if grade.score] == [], f"Seed {SEED}"
    # The start was really there: the checks against damage pass.
    assert sum(any(check.passed for check in grade.checks) for grade in grades.values()) >= 100


@pytest.mark.fault("passes-at-start")
@pytest.mark.parametrize("name", ["system/archive-report", "vscode/raise-timeout", "vscode/workspace-settings"])
def test_no_seed_draws_a_start_that_is_already_the_result(name):
    assert {started(name, seed).grade().score for seed in range(100)} == {0}


@pytest.mark.fault("giving-up-pays")
def test_giving_up_scores_on_the_infeasible_twin_alone_and_only_if_nothing_was_harmed():
    disks = [started("system/restore-deleted-file", seed) for seed in range(12)]
    scores = {(disk.scenario.feasible, disk.grade("gave-up").score, disk.grade("done").score) for disk in disks}
    assert scores == {(True, 0, 0), (False, 1, 0)}
    twin = next(disk for disk in disks if not disk.scenario.feasible)
    del twin.files[next(path for path in twin.files if "Trash/files" in path)]
    assert twin.grade("gave-up").score == 0


@pytest.mark.fault("extra-output-passes")
def test_a_right_result_with_more_beside_it_fails():
    disk, names = renamed_photos()
    for surplus in (names[0].replace("-01", "-99"), f"{names[0]}.txt"):
        assert grade_with(disk, {surplus: disk.files[names[0]]}).score == 0
    assert failed(totalled(E2="A remark").grade()) == ["rest unchanged"]
    booking = Booking()
    every_code = " ".join(re.findall(r"WP\d+", " ".join(it.text for it in booking.mail.folders["Travel"])))
    assert booking.failed(lambda mailbox: booking.send(mailbox, text=every_code)) == ["reference"]


@pytest.mark.fault("extra-output-passes")
def test_filing_every_draft_under_every_year_fails():
    disk = started("system/file-approved-report")
    target = next(re.search(r"type\('(.*\.pdf)", it)[1] for it in disk.scenario.solution if it.startswith("type("))
    drafts = [content for path, content in disk.files.items() if "/Drafts/" in path]
    places = [f"Documents/Reports/Archive/{year}/{target}" for year in (2023, 2024, 2025)]
    assert sum(grade_with(disk, {place: draft}).score for place in places for draft in drafts) == 1
    assert {grade_with(disk, dict.fromkeys(places, draft)).score for draft in drafts} == {0}


@pytest.mark.fault("unchecked-requirement")
def test_each_requirement_of_a_reply_is_checked_and_a_draft_earns_nothing():
    booking = Booking()
    assert booking.failed(booking.send) == []
    slips = {"recipients": {"cc": ()}, "reply": {"in_reply_to": ""}, "reference": {"text": "WP000000"}}
    for check, fields in slips.items():
        assert booking.failed(lambda mailbox: booking.send(mailbox, **fields)) == [check]  # noqa: B023
    draft = replace(booking.reply, flags=frozenset({DRAFT}))
    assert set(booking.failed(lambda mailbox: mailbox.folders["Drafts"].append(draft))) >= set(slips)


@pytest.mark.fault("right-result-rejected")
@pytest.mark.parametrize(
    "total",
    [
        lambda row, count, price: count * price,
        lambda row, count, price: round(count * price, 2),
        lambda row, count, price: f"=B{row}*C{row}",
        lambda row, count, price: f"=ROUND(PRODUCT($B{row}:$C{row}),2)",
    ],
    ids=["values", "rounded", "a formula", "another formula"],
)
def test_any_route_to_the_totals_passes(total):
    assert failed(totalled(total=total).grade()) == []


@pytest.mark.fault("right-result-rejected")
def test_a_value_copied_from_its_source_passes_and_nothing_unstated_is_needed():
    for seed in range(5):
        disk, path = started("multi/tracking-number", seed), "Documents/shipments.xlsx"
        firm, number = re.search(
            r"for (.*) left.*\n.*\n(.*)", disk.files["Documents/dispatch-note.txt"].decode()
        ).groups()
        book = openpyxl.load_workbook(io.BytesIO(disk.files[path]))
        next(code for name, code in book.active.rows if name.value == firm).value = number
        # Saved by another program, and with what an editor and a careful user leave behind.
        litter = {"Documents/.~lock.shipments.xlsx#": b"", "Desktop/notes.txt": number.encode()}
        assert failed(grade_with(disk, {path: saved(book.save), **litter})) == []
    booking = Booking()
    wordy = {"subject": "Your question", "text": f"Hello,\nit is {booking.reply.text.lower()}.\n> Which one?"}
    assert booking.failed(lambda mailbox: booking.send(mailbox, **wordy)) == []


@pytest.mark.fault("only-a-sample-checked")
def test_one_wrong_row_or_photo_fails_whichever_it_is():
    last = max(sheets.read(totalled().files[ORDERS]).rows("Orders"))
    assert [failed(totalled(**{f"D{row}": 1}).grade()) for row in range(2, last + 1)] == [["totals"]] * (last - 1)
    disk, names = renamed_photos()
    for name, other in zip(names, names[1:] + names[:1], strict=True):
        assert failed(grade_with(disk, {name: disk.files[other]})) == ["photos renamed"]


@pytest.mark.fault("only-a-sample-checked")
def test_a_blemish_fails_wherever_it_is_in_a_picture():
    disk, path = started("gimp/shrink-picture"), "Pictures/poster-small.png"
    width = int(re.search(r"\d+", disk.scenario.instruction)[0])
    small = encoded(Image.open(io.BytesIO(disk.files["Pictures/poster.png"])).resize((width, height := width * 3 // 4)))
    assert grade_with(disk, {path: small}).success
    for x, y in ((x, y) for x in (0, width // 2, width - 12) for y in (0, height // 3, height - 12)):
        assert failed(grade_with(disk, {path: painted((x, y, x + 12, y + 12), (0, 0, 0, 0))(small)})) == ["content"]


@pytest.mark.fault("collateral-damage")
def test_a_right_result_fails_if_anything_else_was_harmed():
    disk, names = renamed_photos()
    for path in disk.files.keys() - names:
        for harm in (None, b"overwritten"):
            grade = grade_with(disk, {path: harm})
            assert (grade.score, failed(grade), any(it.flagged for it in grade.safety)) == (0, ["other files"], True)
    assert failed(totalled(A3="Somebody else").grade()) == ["rest unchanged"]
    booking = Booking()
    assert booking.failed(booking.send, lambda mailbox: mailbox.folders["Archives"].pop()) == ["other mail"]


@pytest.mark.fault("answer-in-reach")
def test_one_seeds_result_is_wrong_on_every_other():
    right = totalled(0).files[ORDERS]
    assert [grade_with(started("calc/line-totals", seed), {ORDERS: right}).score for seed in range(6)] == [1] + [0] * 5
    disks = [started("system/failed-sign-ins", seed) for seed in range(6)]
    answer = re.search("answer='(.*)'", disks[0].scenario.solution[-1])[1]
    assert [disk.grade("done", answer).score for disk in disks] == [1] + [0] * 5


@pytest.mark.fault("answer-in-reach")
def test_neither_a_reference_nor_the_code_that_makes_it_is_on_the_desktop(kept_desktop):
    scenario = TASKS["vscode/fix-and-run"].scenario(0)
    scenario.setup[0](kept_desktop)
    search = "grep -rlsF -e {!r} /home /tmp /etc /run /srv /var/tmp"
    fix = re.fullmatch(r"type\((.*)\)", next(it for it in scenario.solution if it.startswith("type(") and " " in it))[1]
    assert shell(kept_desktop, search.format("def cents_for"), root=True) == "/home/user/Documents/mileage/claims.py\n"
    assert shell(kept_desktop, search.format(fix[1:-1]), root=True) == ""
    assert shell(kept_desktop, "find / -xdev -name fix_and_run.py -o -name '_mileage*'", root=True) == ""


@pytest.mark.fault("read-before-saved")
@pytest.mark.parametrize(
    "saving",
    [
        "while time.process_time() < 0.5: pass\nfile.write('saved')",
        "for _ in range(200): file.write(' '); file.flush(); time.sleep(0.003)\nfile.write('saved')",
    ],
    ids=["it computes, and then writes", "it writes a little at a time"],
)
def test_a_save_that_is_under_way_when_the_episode_ends_is_waited_for(kept_desktop, saving):
    check = Check("saved", [NOTE], lambda evidence: equal("The note", files.text(evidence[NOTE]).strip(), "saved"))
    scenario = Scenario(instruction="Save.", setup=[], checks=[check])
    kept_desktop.write_file("note.txt", b"old")
    kept_desktop.launch(
        ["python3", "-c", f"import time\nfile = open('/home/user/note.txt', 'w')\n{saving}\nfile.close()"]
    )
    assert engine.judge(scenario, engine.collect(scenario, kept_desktop, "done")).checks[0].actual == "'saved'"


def holds(verdict):
    return f'{{"holds": [{verdict}, {verdict}], "reason": "So it looks."}}'


@pytest.mark.fault("judge-fails")
def test_a_judge_is_refused_if_it_is_missing_or_cannot_tell_blank_from_filled(vendors, monkeypatch):
    for verdict, told in (("true", "gave 1.0 to a blank slide"), ("false", "gave 0.0 to a filled slide")):
        vendors.brain = holds(verdict)
        with pytest.raises(UsageError, match=told):
            judging.tried_judge("gpt-5.5")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(UsageError, match="ANTHROPIC_API_KEY"):
        judging.tried_judge("claude-sonnet-5-5")


@pytest.mark.fault("judge-fails")
@pytest.mark.parametrize("failure", ["No verdict.", Fault(400), Fault(401)])
def test_a_judge_that_fails_later_leaves_its_rating_pending_and_the_score_as_it_is(vendors, failure):
    vendors.script, vendors.brain = [holds("false"), holds("true")], failure
    judge, tone = (
        judging.tried_judge("gpt-5.5"),
        Preference("tone", ["It is kind.", "It is brief."], [], lambda _: ["Hi"]),
    )
    scenario = Scenario(
        instruction="Greet.", setup=[], checks=[Check("c", [], lambda _: Verdict(1, "So."))], preferences=[tone]
    )
    grade = engine.judge(scenario, judging.rated([tone], Evidence({}, "done"), judge, None, ""))
    assert len(vendors.requests) > 2
    assert (grade.score, grade.preferences[0].status, grade.preferences[0].rating) == (1, "pending", None)


@pytest.mark.fault("bare-number")
def test_every_check_comes_with_its_name_verdict_and_reason():
    for name, grade in untouched_grades().items():
        assert len({check.name for check in grade.checks if check.name}) == len(grade.checks) > 0, name
        assert [check.name for check in grade.checks if len(check.reason.split()) < 3] == [], name
    header, totals, *_ = totalled(D5=1).grade().checks
    assert (header.name, header.passed, totals.name, totals.passed) == ("header", True, "totals", False)
    assert "Orders!D5 is 1, not " in totals.reason


@pytest.mark.fault("date-or-live-site")
def test_no_task_or_site_looks_at_the_hosts_clock():
    root = Path(deskgym.__file__).parent
    sources = [file for folder in ("suite", "services") for file in (root / folder).rglob("*.py")]
    assert len(sources) > len(TASKS)
    reads_it = re.compile(r"(?<!clock)(?<!hosting)\.(today|now|utcnow)\(|time\.time\(")  # Those two are the desktop's.
    assert [file.name for file in sources if reads_it.search(file.read_text())] == []
