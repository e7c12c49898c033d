"""Snapshots and forks of containers, which are replays."""

from contextlib import ExitStack
from dataclasses import replace

import errand
import gymnasium
import pytest
from helpers import TASK, shell

import deskgym
from deskgym.env import snapshots


def test_a_fork_has_its_own_services_and_the_story_so_far(provider):
    with deskgym.make(errand.TASK, provider=provider, reward="checkpoints") as env:
        env.reset(seed=0)
        asking = "ask('Which colour?')", "ask('May I post it?')"
        for turn in (*asking, "nonsense(", errand.posting("Before"), errand.writing("teal")):
            seen = env.step(turn)[0]
        env._director._user = env._user = None  # A replay must not ask again.
        (fork,) = env.fork()
        with fork:
            assert fork.observation == seen
            _, reward, _, _, info = fork.step([errand.posting("After"), "DONE"])
            assert (reward, info["score"]) == (0, 1)
            theirs, ours = (b"".join(it for it in each.evidence().items.values()) for each in (fork, env))
            assert [text in each for each in (theirs, ours) for text in (b"Before", b"After")] == [1, 1, 1, 0]
            assert shell(fork.desktop, f"curl -s {errand.ROOM}").count("Thanks!") == 1
            assert fork.evidence().history == env.evidence().history
            with pytest.raises(gymnasium.error.ResetNeeded):
                fork.snapshot()


def test_a_replay_that_leads_elsewhere_fails_loudly(provider, monkeypatch):
    monkeypatch.setattr(snapshots, "_MATCH_SECONDS", 1)
    with deskgym.make(TASK, provider=provider) as env:
        word = env.reset(seed=0)[0]["instruction"].split()[-1]
        env.desktop.write_file("note.txt", word.encode())
        unlogged = env.snapshot()
        env.step(["hotkey('ctrl', 'alt', 't')", "wait(window='user@')", "type('echo $RANDOM$RANDOM\\n')"])
        with pytest.raises(deskgym.Diverged, match=r"another screen: \d+ pixels differ between") as raised:
            env.restore(env.snapshot())
        assert len(set(raised.value.screenshots)) == 2
        with pytest.raises(deskgym.Diverged, match=r"the check 'note' was 1\.0, and is 0\.0"):
            env.restore(unlogged)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step("DONE")
    for other in (
        deskgym.make(TASK, provider=provider, max_steps=3),
        deskgym.make(replace(TASK, id="a"), provider=provider),
    ):
        with pytest.raises(deskgym.UsageError, match="another task, or of an environment with other settings"):
            other.restore(unlogged)


@pytest.mark.alone
@pytest.mark.lengthy
@pytest.mark.timeout(600)
def test_eight_forks_from_the_middle_of_a_calc_task_each_finish_and_see_only_their_own_changes(provider):
    with deskgym.make("calc/line-totals", provider=provider, observation="a11y_tree") as env, ExitStack() as stack:
        env.reset(seed=3)
        solution = env.scenario.solution
        for turn in solution[:4]:
            env.step(turn)
        forks = [stack.enter_context(fork) for fork in env.fork(8)]
        for number, fork in enumerate(forks):
            fork.desktop.write_file(f"/tmp/fork-{number}", b"")
            for turn in (f"type('=B2*C2+0*{number}')", *solution[5:], "click('D2')"):
                fork.step(turn)
        for number, fork in enumerate(forks):
            assert shell(fork.desktop, "ls /tmp/fork-*") == f"/tmp/fork-{number}\n"
            assert f"*{number}</f>" in shell(fork.desktop, "unzip -p Documents/orders.xlsx xl/worksheets/sheet1.xml")
            assert fork.step("DONE")[1] == 1
        assert env.step("DONE")[1] == 0
