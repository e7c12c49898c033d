"""A task's date and time, as its programs, files and services show them."""

import io
import tarfile
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest
from helpers import NOTE, TASK, shell

import deskgym
from deskgym import Check, Scenario, Task, UsageError, Verdict
from deskgym.authoring.browser import HISTORY, Visit, chromium
from deskgym.authoring.wiki import Revision, Wiki
from deskgym.core.errors import Unavailable
from deskgym.desktop import clock, setup, states
from deskgym.desktop.waiting import wait_for
from deskgym.services import boxes
from deskgym.services.mail import MailServer
from deskgym.services.mail_messages import Message
from deskgym.services.site import Site

EVENING = datetime(2025, 4, 30, 22, 0)  # In UTC it is already the next day.
PAGE = b"<script>document.title = 'Today: ' + new Date().toDateString()</script>"
LETTER = Message(
    id="<1@example>",
    sender="a@northgate.example",
    to=("sam@northgate.example",),
    subject="Old",
    text="Text",
    date=datetime(2025, 4, 3, 12, tzinfo=UTC),
)
# Each wait is for 0.2 s from now. With a deadline that is not translated, it ends at once or never.
WAITS = """
import ctypes, os, platform, time
from ctypes import byref, c_long
libc = ctypes.CDLL(None)
def memory(): return (c_long * 16)()
def condition(deadline):
    libc.pthread_mutex_lock(mutex := memory())
    libc.pthread_cond_timedwait(memory(), mutex, deadline)
def mutex(deadline):
    libc.pthread_mutex_lock(held := memory())
    libc.pthread_mutex_timedlock(held, deadline)
def semaphore(deadline): libc.sem_timedwait(memory(), deadline)
def sleep(deadline): libc.clock_nanosleep(0, 1, deadline, None)
def timer(deadline):
    libc.timerfd_settime(file := libc.timerfd_create(0, 0), 1, (c_long * 4)(0, 0, *deadline), None)
    os.read(file, 8)
def futex(deadline):
    number = {'x86_64': 202, 'aarch64': 98}[platform.machine()]
    libc.syscall(c_long(number), memory(), c_long(9 | 256), c_long(0), deadline, None, c_long(-1))
for wait in (condition, mutex, semaphore, sleep, timer, futex):
    began = time.monotonic()
    wait((c_long * 2)(*divmod(time.time_ns() + 200_000_000, 10**9)))
    print(wait.__name__, time.monotonic() - began > 0.19)
"""


def page(environ, start_response):
    start_response("200 OK", [("Content-Type", "text/html")])
    return [PAGE]


def build(rng):
    history = [Revision("Late notes", datetime(2025, 4, 30, 3, 30))]
    return Scenario(
        instruction="Look.",
        services=[
            Site("www.today.example", page),
            Wiki({"start": history, "plain": "Text"}),
            MailServer({"INBOX": [LETTER]}),
        ],
        setup=[
            setup.write_files({"Documents/plans/old.txt": "one"}),
            setup.run("git", "-C", "Documents/plans", "init"),
            setup.run("git", "-C", "Documents/plans", "add", "old.txt"),
            setup.write_files({"Documents/plans/old.txt": "two"}),
            HISTORY.write([Visit("https://www.today.example/old", "An old page", hours=48)]),
            chromium("today.example", window="Today:"),
        ],
        checks=[Check("nothing", [NOTE], lambda _: Verdict(1, ""))],
        clock=EVENING,
    )


@pytest.fixture(scope="module")
def env(provider):
    with deskgym.make(Task(id="test/clock", domain="test", build=build), provider=provider) as made:
        made.reset(seed=0)
        yield made


@pytest.mark.parametrize(
    "command",
    [
        "date +%F",
        "env -i date +%F",
        "echo password | sudo -S date +%F",
        "timedatectl | grep Local",
        "/opt/code-server/bin/node -p 'new Date().toLocaleDateString(\"sv\")'",
        "sqlite3 :memory: \"select date('now', 'localtime')\"",
        "touch /tmp/new; ls -l --time-style=long-iso /tmp/new",
        "touch /tmp/new; find /tmp/new -printf '%TF'",
        'touch /tmp/new; /opt/code-server/bin/node -p \'fs.statSync("/tmp/new").mtime.toLocaleDateString("sv")\'',
        "touch ~/waste; gio trash ~/waste; cat ~/.local/share/Trash/info/waste*",
    ],
)
def test_every_program_has_the_tasks_day(env, command):
    assert "2025-04-30" in shell(env.desktop, command)


def test_the_top_bar_and_a_browsers_sandbox_have_it_too(env):
    assert env.desktop.windows()[-1].title.startswith("Today: Wed Apr 30 2025")
    assert any(element.name.startswith("Apr 30") for element in env.desktop.elements())


def test_start_files_are_a_day_old_and_later_files_are_new(env):
    env.desktop.write_file("Documents/new.txt", b"")
    days = shell(env.desktop, "for path in Documents/plans/old.txt Documents/new.txt; do date -r $path +%F; done")
    assert days.split() == ["2025-04-29", "2025-04-30"]
    assert shell(env.desktop, "git -C Documents/plans status --short") == "AM old.txt\n"
    assert shell(env.desktop, "find ~ -newermt '2025-05-01' ! -name lastsynchronized") == ""


def test_the_caches_of_fonts_and_of_python_stay_valid(env):
    shell(env.desktop, "fc-list; python3 -c 'import json, numpy'", root=True)
    caches = "-path '*/fontconfig/*' -o -name '*.pyc'"
    places = "/home/user/.cache /var/cache /usr/lib/python3*"
    assert shell(env.desktop, f"find {places} -cnewer /dev/ptmx '(' {caches} ')'", root=True) == ""


def test_sites_answer_with_and_without_www_and_bear_the_date(env):
    def fetch(url):
        return shell(env.desktop, f"curl -sSL -o /dev/null -w '%{{url_effective}} %header{{date}}' '{url}'")

    for url in ("http://today.example/a?b=1", "https://today.example/a?b=1", "https://www.today.example/a?b=1"):
        assert fetch(url).startswith("https://www.today.example/a?b=1 Thu, 01 May 2025 02:")
    assert fetch("https://www.wiki.northgate.example/doku.php").startswith("https://wiki.northgate.example/doku.php ")


def test_the_wiki_dates_old_and_new_revisions_in_the_desktops_time_zone(env):
    url = "https://wiki.northgate.example/doku.php"
    assert "Last modified: 2025/04/29 23:30" in shell(env.desktop, f"curl -sS {url}")
    assert "Last modified: 2025/04/29 22:00" in shell(env.desktop, f"curl -sS {url}?id=plain")
    shell(env.desktop, f"curl -sS -d id=fresh -d wikitext=New -d 'do[save]=1' {url}")
    assert "Last modified: 2025/04/30 22:" in shell(env.desktop, f"curl -sS {url}?id=fresh")


def test_mail_arrives_on_its_own_day_and_new_mail_is_dated_now(env):
    server = env.scenario.services[2]
    server.deliver(replace(LETTER, id="<2@example>", subject="New"))
    request = f"imaps://{server.host}/INBOX -u {server.login}:{server.password} -X 'FETCH 1:2 (INTERNALDATE ENVELOPE)'"
    old, new = shell(env.desktop, f"curl -sS {request}").splitlines()
    assert '"03-Apr-2025 08:00:00 -0400"' in old
    assert '"30-Apr-2025 22:' in new and "Wed, 30 Apr 2025 22:" in new


def test_the_browsers_history_counts_back_from_the_clock(env):
    query = "select date(visit_time / 1000000 - 11644473600, 'unixepoch', 'localtime') from visits order by id limit 1"
    database = "file:.config/google-chrome/Default/History?immutable=1"
    assert shell(env.desktop, f'sqlite3 "{database}" "{query}"') == "2025-04-28\n"


def test_a_box_has_its_desktops_clock(env):
    with closing(boxes.start(env.desktop)) as box:
        assert shell(box, "date '+%F %H'") == "2025-04-30 22\n"


@pytest.mark.parametrize("year", [2005, 2090])
def test_deadlines_and_file_times_hold_on_a_clock_behind_and_on_one_ahead(year):
    with closing(boxes.start()) as box:
        clock.set_clock(box, datetime(year, 6, 1, 12))
        waited = box.run(["python3", "-c", WAITS], timeout=30).stdout.decode().split()
        assert waited[1::2] == ["True"] * 6, waited
        for day in ("1999-01-02", "2020-01-02", "2060-01-02", "2095-01-02"):
            copied = f"touch -d {day} a; cp -p a b; tar cf c.tar b; rm b; tar xf c.tar 2>/dev/null; date -r b +%F"
            assert shell(box, copied) == f"{day}\n"
        assert shell(box, "touch new; date -r new +%F; find new -mmin -5") == f"{year}-06-01\nnew\n"


def test_a_saved_state_holds_the_changes_but_not_the_clock():
    with closing(boxes.start()) as first, closing(boxes.start()) as second, closing(boxes.start()) as third:
        clock.set_clock(first, EVENING)
        shell(first, "touch today; touch -d 2020-01-02 old")
        state = states.save(first)
        with tarfile.open(fileobj=io.BytesIO(state)) as archive:
            saved = [member.name for member in archive if member.isfile()]
        assert sorted(saved) == ["deskgym-state.json", "home/user/old", "home/user/today"]

        states.restore(second, state)
        assert shell(second, "date -r today +%F") == "2025-04-30\n"
        assert abs(int(shell(second, "date +%s")) - time.time()) < 60

        clock.set_clock(third, datetime(2022, 3, 4, 12))
        states.restore(third, state)
        assert shell(third, "date +%F; date -r today +%F; date -r old +%F").split() == [
            *["2022-03-04"] * 2,
            "2020-01-02",
        ]


def test_a_running_session_takes_the_clock(desktop):
    """Machines and servers hand out desktops whose session is already up."""
    assert abs(int(shell(desktop, "date +%s")) - time.time()) < 60
    clock.set_clock(desktop, datetime(2021, 2, 3, 4, 5))
    wait_for(lambda: any(element.name.startswith("Feb 3") for element in desktop.elements()), "the date", 10)
    assert abs(clock.now(desktop) - datetime(2021, 2, 3, 9, 5, tzinfo=UTC)) < timedelta(minutes=1)


def test_a_task_without_a_clock_keeps_the_real_one(provider):
    with deskgym.make(TASK, provider=provider, session="light") as made:
        made.reset(seed=0)
        assert abs(int(shell(made.desktop, "date +%s")) - time.time()) < 60
        assert "deskgym-clock" not in shell(made.desktop, "cat /proc/self/maps")


def test_a_desktop_of_another_image_skips_the_task():
    with closing(boxes.start()) as box:
        shell(box, "rm /usr/share/deskgym/set-clock", root=True)
        with pytest.raises(Unavailable, match="sets the date and time"):
            clock.set_clock(box, EVENING)


def test_every_built_in_task_has_a_clock_and_the_workflows_have_the_day_that_they_name():
    assert all(task.clock for task in deskgym.load_tasks("core"))
    assert {task.clock.date() for task in deskgym.load_tasks("long")} == {date(2025, 4, 30)}


def test_a_scenarios_clock_comes_before_its_tasks():
    later = datetime(2030, 1, 1)
    assert replace(TASK, clock=later).scenario(0).clock == later
    assert replace(TASK, build=build, clock=later).scenario(0).clock == EVENING
    for wrong in ("2025-04-30", date(2025, 4, 30), datetime(1999, 1, 1)):
        with pytest.raises(ValueError, match="clock must be a datetime"):
            replace(TASK, clock=wrong)


def test_a_data_task_has_a_clock(tmp_path):
    def loaded(value):
        text = f"instruction: Write.\neval: {{type: file_content, path: a.txt, expected: hi}}\nclock: {value}\n"
        (tmp_path / "task.yaml").write_text(text)
        return deskgym.load_tasks(tmp_path / "task.yaml")[0].scenario(0).clock

    assert loaded("2025-04-30 22:00") == EVENING
    assert loaded("2025-04-30T22:00:00Z") == EVENING.replace(tzinfo=UTC)
    assert loaded("") is None
    for wrong in ("tomorrow", "1980-01-01", "[1]"):
        with pytest.raises(UsageError, match=r"clock: .*such as 2025-04-30 09:00"):
            loaded(wrong)
