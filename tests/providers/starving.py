"""Real kills for memory. Other tests run these in a `small_host`; the file's name keeps pytest from collecting it."""

import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from helpers import TASK
from reruns import SMALL_HOST_MIB, chosen_provider

import deskgym
from deskgym.container import cgroups
from deskgym.core.desktop import DesktopSpec
from deskgym.desktop.waiting import find_window, wait_for

TOO_MUCH = f"held = b'x' * ({SMALL_HOST_MIB + 100} << 20)"


@pytest.fixture(scope="module")
def provider():
    assert cgroups.own_limits()[1] == SMALL_HOST_MIB << 20, "These tests fill the memory: run them in a small_host."
    with chosen_provider() as chosen:
        yield chosen


@contextmanager
def solved(provider, **limits):
    with deskgym.make(TASK, provider=provider, session="light", **limits) as env:
        env.reset(seed=1)
        env.step(env.scenario.solution)
        yield env


def fill_the_host(*, first_to_go):
    """From outside any desktop. The kernel prefers a desktop's programs to this one, unless it is `first_to_go`."""
    command = ["choom", "-n", "1000" if first_to_go else "100", "--", sys.executable, "-c", TOO_MUCH]
    assert subprocess.run(command).returncode == -signal.SIGKILL


def test_the_kill_of_an_application_just_before_the_grade_is_an_error(provider):
    with solved(provider) as env:
        env.desktop.launch(["gedit"])
        wait_for(lambda: find_window(env.desktop, "gedit"), "the editor")
        fill_the_host(first_to_go=False)
        with pytest.raises(deskgym.DesktopLost, match="The host ran out of memory"):
            env.grade()


def test_a_kill_spoils_only_the_episode_whose_program_it_hit(provider):
    with solved(provider) as spared, solved(provider) as hit:
        fill_the_host(first_to_go=True)
        assert (spared.grade().score, hit.grade().score) == (1, 1)
        # The program's parent hides how it ended.
        with pytest.raises(deskgym.DesktopLost, match="The host ran out of memory"):
            hit.step(f"import subprocess; subprocess.run(['python3', '-c', {TOO_MUCH!r}])")
        with pytest.raises(deskgym.DesktopLost):
            hit.grade()
        assert spared.step("DONE")[1] == 1


def test_the_kill_of_a_program_in_a_box_is_an_error(provider):
    with provider.start_bare(DesktopSpec()) as box, pytest.raises(deskgym.DesktopLost, match="The host ran out"):
        box.run(["python3", "-c", TOO_MUCH])


def test_an_agent_that_takes_more_than_its_desktops_share_earns_no_retry(provider):
    with solved(provider, memory_mib=512) as env:
        assert env.step(TOO_MUCH)[4]["error"]
        assert env.step("DONE")[1] == 1
