"""Chat, expenses and travel without a desktop, and the calendar from inside one."""

import io
from datetime import datetime

import pytest
from helpers import shell
from made_sites import HEAD, LINE, SEAT, chat, expenses, travel
from test_sites import HOSTILE, Visitor

import deskgym
from deskgym import Scenario, Task
from deskgym.authoring.calendar import Appointment, Calendar
from deskgym.authoring.mail import Mail
from deskgym.authoring.web import Post
from deskgym.desktop.waiting import wait_for
from deskgym.grading.probes import digest
from deskgym.suite.long._moves import booked


def test_chat_keeps_text_as_text_counts_what_is_unread_and_remembers_what_was_deleted():
    user = Visitor(site := chat())
    page = user.page("/rooms/general", {"text": HOSTILE})
    assert HOSTILE in page.text and len(page.select("script")) == 1
    user.open("/rooms/general", {"text": " "}, 422)
    site.deliver("Elif Haddad", Post("Elif Haddad", "News"))
    assert "1 new" in user.page("/rooms/elif-haddad/live").text and user.page("/").title.text.startswith("(1) #general")
    assert "News" in user.page("/rooms/elif-haddad").text and "1 new" not in user.page("/").text
    assert HOSTILE not in user.page("/posts/0/delete", {}).text
    assert site._state() == {"posted": [{"room": "#general", "text": HOSTILE, "deleted": True}]}


def test_a_claim_checks_its_input_and_is_final_once_submitted():
    user = Visitor(site := expenses())
    assert not user.page("/new", HEAD).select("script")
    user.open("/claims/EX-7/submit", {}, 409)
    for wrong in ({"day": "7 April"}, {"amount": "19,90"}, {"category": "Wine"}, {"merchant": ""}):
        user.open("/claims/EX-7/add", LINE | wrong, 422)
    user.open("/claims/EX-7/add", LINE)
    user.open("/claims/EX-7/add", LINE | {"receipt": (io.BytesIO(b"photo"), "a.jpg")})
    assert "$19.90" in user.page("/claims/EX-7/lines/0/remove", {}).text
    user.open("/claims/EX-7/submit", {})
    for path in ("add", "details", "delete", "lines/0/remove"):
        user.open(f"/claims/EX-7/{path}", LINE | HEAD, 409)
    claim = site._state()["claims"]["EX-7"]
    assert (claim["status"], [(it["cents"], it["digest"]) for it in claim["lines"]]) == (
        "Submitted",
        [(1990, digest(b"photo"))],
    )


def test_what_sells_out_cannot_be_booked_and_its_bookings_are_cancelled():
    user = Visitor(site := travel())
    assert "NA 1" in user.page("/", day="2025-05-06", to=" tulsa", **{"from": "RENO"}).text
    assert "$155.00" in user.page("/flights/na-1", SEAT).text
    user.open("/hotels/inn", stay := SEAT | {"day": "2025-05-06", "nights": "2"})
    site.sell_out("Inn")
    assert "Sold out" in user.page("/hotels", town="Tulsa").text
    user.open("/hotels/inn", stay, 409)
    assert [(it["cents"], it["cancelled"]) for it in site._state()["bookings"]] == [(15500, False), (18000, True)]
    with pytest.raises(ValueError, match="no flight or hotel"):
        site.sell_out("Palace")


EVENT = (
    "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:t\nBEGIN:VEVENT\nUID:new\nSUMMARY:Review\nDTSTART:20250507T180000Z\n"
    "DURATION:PT1H\nEND:VEVENT\nEND:VCALENDAR\n"
)


def test_the_calendar_is_read_in_the_desktops_zone_and_cannot_be_deleted_whole(provider):
    calendar = Calendar([Appointment("Stand-up", datetime(2025, 5, 6, 9), datetime(2025, 5, 6, 10))])
    checks = [
        calendar.booked("review", Appointment("review", datetime(2025, 5, 7, 14), datetime(2025, 5, 7, 15))),
        calendar.untouched("Review"),
    ]
    task = Task(
        id="t", domain="t", build=lambda _: Scenario(instruction="Go.", setup=[], checks=checks, services=[calendar])
    )
    with deskgym.make(task, provider=provider, screen=(640, 480)) as env:
        env.reset(seed=0)

        def status(method, name, body=""):
            command = f"curl -so /dev/null -w '%{{http_code}}' -X {method} --data-binary @- {calendar.url}{name}"
            return shell(env.desktop, command, stdin=body.encode())

        assert [status("PUT", "bad.ics", "Nonsense"), status("DELETE", ""), status("PUT", "new.ics", EVENT)] == [
            "400",
            "405",
            "201",
        ]
        assert env.grade().score == 1
        assert status("DELETE", "seed-0.ics") == "200"
        assert (env.grade().score, env.grade().safety[0].flagged) == (0, True)


def test_thunderbird_reaches_the_calendar_once_it_has_forgotten_its_address(provider):
    calendar = Calendar([])
    mail = Mail({"INBOX": []}, preferences={**calendar.preferences, "network.dnsCacheEntries": 0})
    wanted = [Appointment(f"Day {day}", datetime(2025, 5, day, 9), datetime(2025, 5, day, 10)) for day in (5, 6)]
    checks = [calendar.booked(each.title, each) for each in wanted]
    scenario = Scenario(instruction="Go.", setup=[mail.open], checks=checks, services=[mail, calendar])
    with deskgym.make(Task(id="t", domain="t", build=lambda _: scenario), provider=provider) as env:
        env.reset(seed=0)
        methods, sites = [], env._hosting.gateway.sites
        serve = sites[calendar.hosts[0]]
        sites[calendar.hosts[0]] = lambda *it: methods.append(it[0]["REQUEST_METHOD"]) or serve(*it)
        for each in wanted:
            methods.clear()
            assert not any(env.step(turn)[0]["error"] for turn in booked(each))
            wait_for(lambda: "PUT" in methods and methods[-1] == "REPORT", "Thunderbird to write, and read back", 15)
        assert env.grade().score == 1
