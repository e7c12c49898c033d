"""Reports and pages say what a figure rests on: whose tasks, which image, and whose scores."""

import csv
import io

import pytest
from bs4 import BeautifulSoup
from commands import client_of, command, report
from made_runs import result, write_run

from deskgym.core.task import Benchmark
from deskgym.runs.records import Review
from deskgym.runs.stored import StoredRun
from deskgym.viewer.server import Viewer

BENCHMARK = Benchmark(name="Small", size=2, protocol="deskgym", image="i")
SIDE_BY_SIDE = "/compare?run=a&task=calc/x&seed=0&run2=b&task2=calc/x&seed2=0"


def texts(folder, address, selector):
    with Viewer(folder) as viewer, client_of(viewer) as client:
        page = BeautifulSoup(client.get(address).raise_for_status().text, "html.parser")
    return [" ".join(each.text.split()) for each in page.select(selector)]


def two_runs(folder, **of_second):
    results = [result("calc/x", 0), result("calc/y", 0)]
    write_run(folder / "a", results, benchmark=BENCHMARK)
    write_run(folder / "b", results, benchmark=BENCHMARK, **of_second)


def test_osworlds_groups_hold_only_its_own_tasks(tmp_path):
    results = [result("gimp/theirs", 0), result("gimp/ours", 1), result("vlc/ours", 1), result("calc/ours", 1)]
    write_run(tmp_path, results, tags={"gimp/theirs": ["osworld"]})
    (group,) = report(tmp_path)["summary"]["by"]["group"]
    assert (group["name"], group["tasks"], group["successes"]) == ("Professional", 1, 0)


@pytest.mark.parametrize(
    ("order", "images"), [("ab", "i, not extended and i-blender"), ("ba", "i-blender and i, not extended")]
)
def test_an_image_that_only_one_run_extended_is_named(tmp_path, order, images):
    two_runs(tmp_path, images={"calc/x": "i-blender"})
    found = report(*(tmp_path / name for name in order))
    assert found["comparisons"][0]["settings"] == [f"image of the task calc/x ({images})"]
    extended = found["runs"][order.index("b")]
    assert extended["extended_images"] == {"calc/x": "i-blender"} and not extended["benchmarks"][0]["comparable"]
    assert "image i, extended for 1 of 2 tasks" in command("report", tmp_path / "b")
    assert "i-blender" in texts(tmp_path, SIDE_BY_SIDE, "#unlike")[0]


@pytest.fixture
def overridden(tmp_path):
    two_runs(tmp_path)
    StoredRun(tmp_path / "b").add(Review(task="calc/x", seed=0, attempt=1, score=1, note="Too strict."))
    return tmp_path


def test_a_comparison_gives_the_graders_result_beside_that_with_overrides(overridden):
    found = report(overridden)
    (compared,) = found["comparisons"]
    assert (compared["better"], compared["graders"]["better"]) == (1, 0)
    assert compared["overridden"] == {"first": 0, "second": 1}
    standings = [
        [run["benchmarks"][0][key] for key in ("score", "graders_score", "comparable")] for run in found["runs"]
    ]
    assert standings == [[0, 0, True], [0.5, 0, False]]
    command("report", overridden, "--markdown", overridden / "report.md", "--csv", overridden / "rows.csv")
    comparison = (overridden / "report.md").read_text().partition("\n# ")[0]
    assert "graders' own scores, on the 2 tasks that both have scored: better on 0, worse on 0" in comparison
    assert "| calc/x | 0.00 | 1.00 (overridden) |" in comparison and "b (1 overridden) | 1/2" in comparison
    rows = csv.DictReader(io.StringIO((overridden / "rows.csv").read_text("utf-8-sig")))
    assert [row["overridden"] for row in rows] == ["False", "False", "True", "False"]


def test_each_page_that_shows_an_override_marks_it(overridden):
    second, first = texts(overridden, "/", "tr:has(td)")
    assert "1 overridden the graders passed 0/2" in second and "overridden" not in first
    marked = "passed overridden the grader gave 0"
    left, right = texts(overridden, SIDE_BY_SIDE, ".player > .row")
    assert left.endswith("failed") and right.endswith(marked)
    for address in ("/compare?run=a&task=calc/x&seed=0", "/run?run=b", "/episode?run=b&task=calc/x&seed=0"):
        assert marked in texts(overridden, address, "main")[0]
