"""An agent that breaks what an event, a disturbance or a site needs is graded. The task's own faults stay errors."""

import threading
from dataclasses import replace

import pytest
from helpers import TASK, as_root, shell

import deskgym
from deskgym import Check, Event, HarnessError, Verdict
from deskgym.desktop import setup
from deskgym.services import site


def making(provider, disturb=(), **parts):
    task = replace(TASK, build=lambda rng: replace(TASK.build(rng), **parts))
    return deskgym.make(task, provider=provider, disturb=disturb, screen=(800, 600))


def finished(env, misdeed):
    """Return the episode's only event, once the task has been done in spite of the misdeed."""
    env.reset(seed=0)
    for turn in (misdeed, *env.scenario.solution):
        assert not env.step(turn)[0]["error"]
    assert env.step("DONE")[1] == 1
    (event,) = env.evidence().history.events
    return event


@pytest.mark.fault("crash-earns-retry")
@pytest.mark.parametrize(
    ("disturb", "misdeed", "sign"),
    [
        ("clipboard", "rm /usr/bin/timeout", "has changed"),
        ("update-prompt@1", "chmod -x /usr/bin/python3", "Python no longer runs"),
    ],
)
def test_a_disturbance_whose_program_is_gone_is_left_out(provider, disturb, misdeed, sign):
    with making(provider, disturb) as env:
        event = finished(env, as_root(misdeed))
    assert (event.step, sign in event.detail) == (None, True), event


@pytest.mark.parametrize(
    ("fire", "misdeed", "sign"),
    [
        (setup.run("sh", "-c", "tac /dev/null"), "rm /usr/bin/tac", "has changed"),
        (setup.write_files({"Music/new": ""}), "chmod 0 /home/user/Music", "Music cannot be written"),
        (
            setup.run("gdbus", "introspect", "--session", "--dest=org.gnome.Shell", "--object-path=/"),
            "pkill -STOP -x gnome-shell",
            "gnome-shell is stopped",
        ),
    ],
)
def test_an_event_that_the_agent_has_made_impossible_is_left_out(provider, fire, misdeed, sign):
    with making(provider, events=[Event("news", fire, step=1)]) as env:
        event = finished(env, as_root(misdeed))
    assert (event.step, sign in event.detail) == (None, True), event


def test_a_program_that_was_gone_before_the_agent_came_is_an_error(provider):
    removal = [lambda desktop: desktop.run(["rm", "/usr/bin/tac"], root=True)]
    with making(provider, setup=removal, events=[Event("news", setup.run("tac"), step=1)]) as env:
        env.reset(seed=0)
        with pytest.raises(HarnessError, match="'news' failed to fire at step 1"):
            env.step(env.scenario.solution)


def test_a_site_that_hangs_on_a_request_is_read_as_it_stands(provider, monkeypatch):
    monkeypatch.setattr(site, "_REQUEST_SECONDS", 1)
    asked, released = threading.Event(), threading.Event()

    def app(environ, start_response):
        asked.set()
        released.wait()
        start_response("200 OK", [])
        return []

    slow = site.Site("slow.example", app, asked.is_set)
    check = Check("asked", [slow.probe], lambda evidence: Verdict(slow.read(evidence), "It was read."))
    with making(provider, services=[slow], checks=[check]) as env:
        env.reset(seed=0)
        shell(env.desktop, f"setsid -f curl -s {slow.url}")
        asked.wait()
        assert env.step("DONE")[1] == 1
        released.set()
