"""The two sessions, and starting an application while GNOME Shell is still starting."""

from dataclasses import replace

import pytest
from helpers import TASK, do, shell

import deskgym
from deskgym.bench.scheduling import StandIn
from deskgym.desktop.waiting import find_window, wait_for


def test_the_light_session_plays_a_task_with_windows_where_gnome_has_them(provider):
    with deskgym.make("calc/line-totals", provider=provider, session="light") as env:
        env.reset(seed=1)
        assert [tuple(window.box) for window in env.desktop.windows()] == [(70, 32, 1850, 1048)]
        assert shell(env.desktop, "pgrep gnome-shell") == ""
        do(env.desktop, *env.scenario.solution, "hotkey('ctrl', 'alt', 't')", "wait(window='user@')")
        assert env.step("DONE")[1] == 1


def test_what_the_light_session_cannot_do_is_told_before_a_desktop_starts(provider):
    with pytest.raises(deskgym.Unavailable, match="needs GNOME Shell"):
        deskgym.make(replace(TASK, needs={"linux", "gnome"}), provider=provider, session="light").reset()
    with pytest.raises(deskgym.Unavailable, match="permission-dialog needs GNOME Shell"):
        deskgym.make(TASK, provider=provider, session="light", disturb="permission-dialog").reset()
    with pytest.raises(deskgym.UsageError, match="no light session"):
        deskgym.make(TASK, provider=StandIn(), session="light").reset()


def test_an_early_start_gives_the_same_window_and_other_programs_wait_for_the_session(provider):
    with provider.begin(deskgym.DesktopSpec()) as desktop:
        desktop.launch(["libreoffice", "--calc"])
        assert shell(desktop, "ls /run/user/1000/session-ready") == "/run/user/1000/session-ready\n"
        wait_for(lambda: find_window(desktop, "Calc"), "Calc")
        desktop.settle()
        assert [tuple(window.box) for window in desktop.windows()] == [(70, 32, 1850, 1048)]
