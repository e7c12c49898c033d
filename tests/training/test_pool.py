"""The warm pool, the vector and asyncio environments, the registered ids and the curriculum."""

import asyncio
import json
import math
from collections import Counter
from dataclasses import replace

import gymnasium
import pytest
from gymnasium.vector import AutoresetMode
from helpers import TASK, TASK_FILE, cli, kill_desktop, report

import deskgym
from deskgym.bench.scheduling import StandIn
from deskgym.desktop.waiting import wait_for


def solving(instruction):
    return f"print({instruction.split()[-1]!r}, end='', file=open('note.txt', 'w'), flush=True)"


class Counting(StandIn):
    """Blank desktops, for what does not depend on a desktop."""

    def __init__(self):
        self.open = set()

    def start(self, spec):
        desktop = super().start(spec)
        desktop.close = lambda: self.open.remove(desktop)
        self.open.add(desktop)
        return desktop


ENDED = deskgym.Check("ended", [], lambda evidence: deskgym.Verdict(evidence.answer == "right", "The answer"))
BLANK = replace(TASK, build=lambda rng: deskgym.Scenario(instruction=str(rng.random()), setup=[], checks=[ENDED]))


def test_a_warm_desktop_is_used_once_and_one_that_died_waiting_is_replaced(provider, caplog):
    with deskgym.Pool(2) as pool, deskgym.make(TASK, provider=provider, pool=pool) as env:
        env.prepare(5, 5)
        assert pool.wait(120)
        kill_desktop(pool._wishes[1].staged.result().desktop.name)
        seen, info = env.reset(seed=5)
        assert (info["warm"], pool.ready) == (True, 1)
        assert env.step([solving(seen["instruction"]), "DONE"])[1] == 1
        assert not env.reset(seed=5)[1]["warm"]
        assert "lost in the pool" in caplog.text
        assert env.step("DONE")[1] == 0
    assert not provider.is_running(env._name)


def test_the_pool_keeps_its_size_its_order_and_the_sequence_of_seeds():
    source = Counting()
    with deskgym.Pool(2) as pool, deskgym.make(BLANK, provider=source, pool=pool) as env:
        env.prepare(1, 2, 3)
        pool.wait()
        assert len(source.open) == 2
        assert [env.reset(seed=seed)[1]["warm"] for seed in (3, 1, 2)] == [False, True, True]
        plain = deskgym.make(BLANK, provider=StandIn())
        infos = [[each.reset(seed=seed)[1] for seed in (9, None, None, None)] for each in (env, plain)]
        plain.close()
        assert [it["seed"] for it in infos[0]] == [it["seed"] for it in infos[1]]
        assert infos[0][-1]["warm"]
    assert not source.open


def test_what_nobody_takes_expires_and_a_failed_set_up_is_raised_by_its_reset():
    source, broken = Counting(), replace(BLANK, build=lambda rng: replace(BLANK.build(rng), setup=[lambda _: 1 / 0]))
    with deskgym.Pool(1, max_age=0.2) as pool:
        deskgym.make(BLANK, provider=source, pool=pool).prepare(*range(1000))
        wait_for(lambda: not pool._wishes and not source.open, "the pool to empty", 10)
        (env := deskgym.make(broken, provider=source, pool=pool)).prepare(0)
        with pytest.raises(deskgym.HarnessError, match="ZeroDivision") as raised:
            env.reset(seed=0)
        assert raised.value.phase == "setup"
    assert not source.open


def test_a_pooled_desktop_whose_first_screenshot_fails_is_destroyed_at_once():
    source = Counting()
    blind = [lambda desktop: setattr(desktop, "screenshot", lambda: 1 / 0)]
    task = replace(BLANK, build=lambda rng: replace(BLANK.build(rng), setup=blind))
    with deskgym.Pool(1) as pool, deskgym.make(task, provider=source, pool=pool) as env:
        env.prepare(0)
        pool.wait()
        assert not source.open
        with pytest.raises(deskgym.HarnessError, match="ZeroDivision"):
            env.reset(seed=0)


def test_run_sets_up_the_next_episode_ahead(provider, tmp_path):
    assert cli("run", TASK_FILE, "--agent", "solution", "--repeats", 2, "--out", tmp_path).returncode == 0
    assert [each["score"] for each in report(tmp_path)["episodes"]] == [1, 1]
    resets = [json.loads(file.read_text()) for file in sorted(tmp_path.rglob("step-0000.json"))]
    assert [each["warm"] for each in resets] == [False, True]


def test_a_group_plays_one_seed_and_a_killed_member_gets_no_reward(provider):
    with deskgym.make_vec(TASK, 2, group_size=2, provider=provider) as envs:
        seen, info = envs.reset(seed=0)
        assert seen in envs.observation_space
        assert (info["seed"][0], list(info["group"])) == (info["seed"][1], [0, 0])
        kill_desktop(envs.envs[1].desktop.name)
        _, rewards, terminated, truncated, info = envs.step([[solving(seen["instruction"][0]), "DONE"]] * 2)
        assert (rewards[0], math.isnan(rewards[1])) == (1, True)
        assert [list(each) for each in (terminated, truncated, info["_harness_error"])] == [[1, 0], [0, 1], [0, 1]]
        again, rewards, _, _, info = envs.step(["DONE", "DONE"])
        assert (list(rewards), list(info["group"])) == ([0, 0], [1, 1])
        assert again["instruction"] != seen["instruction"]


def test_the_other_modes_of_automatic_reset():
    source, right = Counting(), "done('right')"
    with deskgym.make_vec(BLANK, 2, warm=2, provider=source, autoreset_mode="SameStep") as envs:
        first, _ = envs.reset(seed=3)
        seen, rewards, _, _, info = envs.step([right, "wait(0)"])
        assert (list(rewards), info["final_info"]["score"][0]) == ([1, 0], 1)
        assert info["final_obs"][0]["instruction"] == first["instruction"][0] != seen["instruction"][0]
        assert envs.reset(seed=3)[0]["instruction"] == first["instruction"]
    with deskgym.make_vec(BLANK, 2, provider=source, autoreset_mode=AutoresetMode.DISABLED) as envs:
        first, _ = envs.reset(seed=3)
        terminated = envs.step([right, "wait(0)"])[2]
        with pytest.raises(gymnasium.error.ResetNeeded):
            envs.step([right, right])
        seen, _ = envs.reset(options={"reset_mask": terminated})
        assert [a == b for a, b in zip(first["instruction"], seen["instruction"], strict=True)] == [False, True]
    assert not source.open


def test_a_slow_episode_holds_up_no_other():
    async def play():
        slow = [deskgym.AsyncEnvironment(deskgym.make(BLANK, provider=StandIn())) for _ in range(40)]
        await asyncio.gather(*(env.reset() for env in slow))
        waiting = [asyncio.ensure_future(env.step("wait(2)")) for env in slow]
        async with deskgym.AsyncEnvironment(deskgym.make(BLANK, provider=StandIn())) as quick:
            await quick.reset()
            assert (await quick.step("done('right')"))[1] == (await quick.grade()).score == 1
        assert not any(each.done() for each in waiting)
        await asyncio.gather(*(env.close() for env in slow))

    asyncio.run(play())


def test_every_built_in_task_has_a_versioned_id():
    from deskgym import envs

    tasks = deskgym.load_tasks("core", "long")
    assert {f"deskgym/{it.id.replace('/', '.')}-v{it.version}" for it in tasks} <= set(gymnasium.registry)
    (name,) = envs.register(replace(BLANK, id="test/ä b", version=3))
    assert name == "deskgym/test...b-v3"
    with gymnasium.make_vec(name, num_envs=2, provider=StandIn()) as vector:
        vector.reset(seed=0)
        assert list(vector.step(["done('right')", "DONE"])[1]) == [1, 0]
    with pytest.raises(gymnasium.error.DeprecatedEnv):
        gymnasium.make("deskgym/test...b-v2")


def test_the_curriculum_follows_success_up_to_workflows_and_down_again():
    curriculum, levels, domains = deskgym.Curriculum(["core", "long"], window=8), [], Counter()
    for _ in range(100):
        curriculum.record(task := curriculum.sample()[0], 0.3)
        domains[task.domain] += 1
    assert (curriculum.level, domains["long"], domains["multi"]) == ("easy", 0, 0)
    for _ in range(200):
        levels.append(curriculum.level)
        curriculum.record(curriculum.sample()[0], 1)
    assert list(dict.fromkeys(levels)) == ["easy", "medium", "hard", "several applications", "workflows"]
    (resumed := deskgym.Curriculum(["core", "long"], window=8)).load_state_dict(
        json.loads(json.dumps(curriculum.state_dict()))
    )
    assert [resumed.sample() for _ in range(20)] == [curriculum.sample() for _ in range(20)]
    for _ in range(8):
        curriculum.record(curriculum.tasks[-1].id, 0)
    assert curriculum.level == "several applications"
    with pytest.raises(deskgym.UsageError, match="not nan"):
        curriculum.record(curriculum.tasks[0], math.nan)


def test_a_vector_environment_tells_its_curriculum_the_scores():
    tasks = [replace(BLANK, id=level, tags={level}) for level in ("easy", "hard")]
    with deskgym.make_vec(curriculum := deskgym.Curriculum(tasks, window=4), 2, provider=StandIn()) as envs:
        envs.reset()
        for _ in range(10):
            envs.step(["done('right')"] * 2)
    assert curriculum.level == "hard"
