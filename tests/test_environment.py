import dataclasses
import io
import time
from types import SimpleNamespace

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import TASK
from PIL import Image, ImageChops

import deskgym
import deskgym.envs
from deskgym.desktop import setup

COMMON, TREE = {"instruction", "error", "reply"}, {"accessibility_tree", "elements", "terminal"}


def changed(**fields):
    return dataclasses.replace(TASK, build=lambda rng: dataclasses.replace(TASK.build(rng), **fields))


def test_a_registered_id_passes_gymnasiums_own_checker(provider):
    (name,) = deskgym.envs.register(TASK)
    with gymnasium.make(name, observation="screenshot_a11y_tree", provider=provider, screen=(800, 600)) as env:
        check_env(env.unwrapped)


def test_an_episode_goes_on_after_bad_actions_and_is_rewarded_at_its_end(provider):
    with deskgym.make(TASK, provider=provider) as env:
        observation, info = env.reset(seed=7)
        assert (set(observation), info["seed"]) == (COMMON | {"screenshot"}, 7)
        assert observation["instruction"] == TASK.scenario(7).instruction
        for turn, told in [
            ("click('Activites')", "nearest match is 'Activities'"),
            ("click(role='button')", "Add a role or an index"),
            ("click(5000, 1)", "off the screen"),
            ("click(element_id=3)", "need an observation with the accessibility tree"),
            ("wait(window='none', seconds=0.1)", "Waited 0.1 s"),
            ("pyautogui.nonesuch()", "AttributeError"),
            (object(), "not object"),
            (["click('nothing')", "DONE"], "No visible element"),
        ]:
            observation, reward, terminated, truncated, _ = env.step(turn)
            assert told in observation["error"]
            assert (reward, terminated, truncated) == (0, False, False)
        assert env.grade().score == 0
        observation, reward, *_ = env.step(env.scenario.solution)
        assert (observation["error"], reward, env.grade().score) == ("", 0, 1)
        assert env.step("DONE")[1:4] == (1, True, False)
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step("WAIT")
    assert env.grade().checks[0].reason == "The note is as expected."


def test_the_step_limit_counts_turns_and_truncates(provider):
    with deskgym.make(TASK, provider=provider, max_steps=2, observation="a11y_tree") as env:
        assert set(env.reset(seed=0)[0]) == COMMON | TREE
        assert env.step(["wait(0)"] * 3)[1:4] == (0, False, False)
        assert env.step(env.scenario.solution)[1:4] == (1, False, True)


def test_osworlds_protocol_has_its_pauses_and_no_error_feedback(provider, monkeypatch):
    slept = []
    clock = SimpleNamespace(sleep=slept.append, perf_counter=time.perf_counter)
    for module in ("staging", "playing"):
        monkeypatch.setattr(f"deskgym.env.{module}.time", clock)
    with deskgym.make(TASK, provider=provider, protocol="osworld") as env:
        env.reset(seed=0)
        observation, *_, info = env.step("click(5000, 1)")
        env.step("DONE")
    assert (observation["error"], slept) == ("", [60, 20])
    assert "off the screen" in info["error"]


def test_a_mark_can_be_clicked_by_its_number_with_a_real_pointer(provider):
    with deskgym.make(TASK, provider=provider, observation="som") as env:
        observation, _ = env.reset(seed=0)
        icon = next(each for each in observation["elements"] if (each.role, each.name) == ("push-button", "Terminal"))
        assert f"{icon.id}\tpush-button\tTerminal" in observation["accessibility_tree"]
        x, y, width, height = icon.box
        marked, plain = (Image.open(io.BytesIO(png)) for png in (observation["screenshot"], env.desktop.screenshot()))
        assert ImageChops.difference(marked, plain).crop((x, y, x + width, y + height)).getbbox() == (
            0,
            0,
            width,
            height,
        )
        observation, *_, info = env.step([f"click(element_id={icon.id})", "wait(window='user@')"])
        assert info["actions"][0]["target"] == list(icon.box.centre)
        assert env.step(f"assert pyautogui.position() == {icon.box.centre}")[0]["error"] == ""
        assert env.step("type('echo hi')")[0]["terminal"].endswith("$ echo hi")


@pytest.mark.fault("failed-setup-plays-on")
def test_a_failed_setup_is_an_error_and_no_episode_starts(provider):
    with deskgym.make(changed(setup=[setup.run("false")]), provider=provider) as env:
        with pytest.raises(deskgym.HarnessError, match="false ended with status 1") as raised:
            env.reset()
        assert raised.value.phase == "setup"
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step("DONE")


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ({"task": "calc/line-total"}, "nearest match is 'calc/line-totals'"),
        ({"task": "smoke"}, "names 10 tasks"),
        ({"task": TASK, "observation": "screenshots"}, "nearest match is 'screenshot'"),
        ({"task": TASK, "screen": (10, 600)}, "width"),
        ({"task": TASK, "provider": "sandbx"}, "nearest match is 'sandbox'"),
    ],
)
def test_bad_arguments_are_refused_before_a_desktop_starts(arguments, told):
    with pytest.raises(deskgym.UsageError, match=told):
        deskgym.make(**arguments)


def test_every_public_name_exists():
    assert all(getattr(deskgym, name) for name in deskgym.__all__)
