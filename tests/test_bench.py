"""That the benchmark runs and can tell a stale frame. No test here depends on a speed."""

import json

import pytest
from helpers import cli, do

from deskgym.bench import endurance, viewing
from deskgym.bench.staleness import watch
from deskgym.desktop import setup

pytestmark = [pytest.mark.alone, pytest.mark.lengthy]


def measured(part):
    result = cli("bench", part, "--repeats", 1, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)[part]


@pytest.mark.sampled(1)
@pytest.mark.parametrize(("part", "peer"), [("speed", "baseline"), ("reset", "by_hand")])
def test_both_sides_of_each_comparison_are_measured(provider, part, peer):
    rows = measured(part)["rows"]
    assert {row["application"] for row in rows} == {"Calc", "Writer", "Chromium", "GIMP"}
    assert all(0 < row[side]["median"] <= row[side]["p95"] for row in rows for side in ("ours", peer))


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    ("part", "key", "count"),
    [
        ("memory", "mib", 5),
        ("idle", "shares", 4),
        ("density", "levels", 2),
        ("import", "deskgym --help", 3),
        ("growth", "rows", 7),
    ],
)
def test_a_part_gives_all_its_figures(provider, part, key, count):
    assert len(measured(part)[key]) == count


def test_the_viewer_is_timed_at_two_sizes(provider):
    found = viewing.measure(provider, 1)["rows"]
    assert [(each["of"], each["size"]) for each in found] == [("episodes", 500), ("steps", 50)]
    assert all(each["seconds"] > 0 and each["tenth_seconds"] > 0 for each in found)


@pytest.mark.fault("slows-over-time")
def test_a_long_episode_is_timed_at_both_ends(provider):
    found = endurance.measure(provider, 1)
    assert found["ratio"] == found["last_seconds"] / found["first_seconds"] > 0


def test_a_frame_is_stale_only_if_the_screen_goes_on_to_change(desktop):
    early = desktop.screenshot()
    setup.start("gedit", window="gedit")(desktop)
    assert "of the pixels" in watch(desktop, early)
    do(desktop, "move(1500, 900)")
    desktop.settle(strict=True)
    assert watch(desktop, desktop.screenshot()) == ""
