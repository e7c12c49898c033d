"""The examples and the benchmark's parts for training, at small sizes."""

import json
import re
import subprocess
import sys

import pytest
from helpers import HERE, cli, environment

pytestmark = [pytest.mark.alone, pytest.mark.lengthy, pytest.mark.timeout(900)]


def example(name, *arguments):
    command = [sys.executable, HERE.parent / "examples" / name, *map(str, arguments)]
    ended = subprocess.run(command, capture_output=True, text=True, env=environment(HF_HUB_OFFLINE="1"))
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def test_the_trained_policy_solves_more_unseen_seeds(provider, tmp_path):
    said = example("train_policy.py", "--demonstrations", 4, "--episodes", 3, "--out", tmp_path)
    before, after = map(int, re.findall(r"(\d) of 3 solved", said))
    assert after > before


def test_a_group_is_whole_though_a_member_is_killed(provider):
    said = example("grouped_rollouts.py", "--groups", 1, "--size", 2)
    assert said.count("has no score") == 1
    assert re.search(r"returns [01] [01]; advantages \S+ \S+\n2 rollouts", said)


def test_the_pool_and_the_rollouts_are_timed(provider):
    found = json.loads(cli("bench", "pool", "rollouts", "--repeats", 1, "--json").stdout)
    assert found["pool"]["ratio"] == found["pool"]["cold_seconds"] / found["pool"]["full_seconds"]
    assert found["rollouts"]["per_minute"] == 60 / found["rollouts"]["seconds"]
