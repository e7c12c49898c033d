"""Everyday gestures, made as an agent makes them and judged by their effects.

tests/providers runs them again: test_rootless.py all of them, and test_podman.py those with `drag` in their name.
"""

import pytest
from gesturing import NAMES, Agent
from helpers import TASK
from reruns import chosen_provider

import deskgym
from deskgym.desktop.elements import table

FORMS = ["actions", "script"]


def pytest_generate_tests(metafunc):
    """A drag is made in both forms. Any other gesture is made by a script, unless with --every-case."""
    if "form" in metafunc.fixturenames:
        both = metafunc.config.getoption("--every-case") or "drag" in metafunc.function.__name__
        metafunc.parametrize("form", FORMS if both else ["script"])


@pytest.fixture(scope="session")
def provider():
    with chosen_provider() as chosen:
        yield chosen


class Desk:
    """The desktop that the tests of one application share. It is replaced after a test has failed on it."""

    def __init__(self, provider):
        self.env = deskgym.make(TASK, provider=provider, max_steps=10_000)
        self.state = None

    def prepare(self, steps, failures):
        if self.state != (steps, failures):
            self.env.reset(seed=0)
            for step in steps:
                step(self.env.desktop)
            self.state, self.names = (steps, failures), iter(NAMES)


@pytest.fixture(scope="module")
def desk(provider):
    with (made := Desk(provider)).env:
        yield made


@pytest.fixture
def agent(desk, form, request, tmp_path):
    """At a desktop on which the `SETUP` of the test's class has run. Windows that the test opens are closed."""
    desk.prepare(request.cls.SETUP, failures := request.session.testsfailed)
    desktop = desk.env.desktop
    kept = {window.id for window in desktop.windows()}
    yield (agent := Agent(desk.env, form, next(desk.names)))
    if request.session.testsfailed > failures:
        (tmp_path / "screen.png").write_bytes(desktop.screenshot())
        (tmp_path / "tree.tsv").write_text(table(desktop.elements()))
        print(f"The screen and the tree are in {tmp_path}")
        return
    for window in reversed(desktop.windows()):
        if window.id not in kept:
            desktop.close_window(window)
            desktop.settle()
    agent.wait_for(lambda: {window.id for window in desktop.windows()} <= kept, "the test's windows to close")
    desktop.settle()


@pytest.fixture
def watchdog():
    """In place of the usual one, which would destroy the containers of a shared desktop after each test."""
