"""`deskgym regrade`. Its commands get a cache that cannot hold an image, so they can start no desktop."""

import json
import os
import shutil
import subprocess

import pytest
from commands import command, report
from helpers import DESKGYM, cli, environment

WRITES = {"instruction": "Write hello.", "solution": ["open('a.txt', 'w').write('Hello')"]}
EXACT = {"type": "file_content", "path": "a.txt", "expected": "hello"}
MENDED = {"type": "file_content", "path": "a.txt", "matches": "(?i)^hello$"}


@pytest.fixture(scope="module")
def played(provider, tmp_path_factory):
    folder = tmp_path_factory.mktemp("regrade")
    (folder / "tasks").mkdir()
    (folder / "tasks/word.json").write_text(json.dumps(WRITES | {"eval": EXACT}))
    (folder / "tasks/looks.json").write_text(json.dumps(WRITES | {"eval": {"type": "human", "files": "a.txt"}}))
    result = cli("run", folder / "tasks", "--agent", "solution", "--out", folder / "run")
    assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture
def run(played, tmp_path):
    return shutil.copytree(played / "run", tmp_path / "run")


def regrade(run, *flags, typed="", **word):
    if word:
        (run.parent / "word.json").write_text(json.dumps(WRITES | {"eval": EXACT} | word))
        flags = (*flags, "--tasks", run.parent / "word.json")
    arguments, variables = [DESKGYM, "regrade", run, *flags], environment(DESKGYM_CACHE=os.devnull)
    return subprocess.run(arguments, input=typed, capture_output=True, text=True, env=variables)


def scores(run):
    return {episode["task"]: (episode["status"], episode["score"]) for episode in report(run)["episodes"]}


def test_unchanged_graders_change_nothing(run):
    before = report(run)
    assert scores(run) == {"looks": ("pending", None), "word": ("scored", 0)}
    assert json.loads(regrade(run, "--json").stdout)["summary"] == {"episodes": 2, "same": 2, "changed": 0, "error": 0}
    assert report(run) == before
    assert "regrade --ask" in command("report", run)


def test_a_mended_grader_gives_a_new_score_and_the_old_one_is_kept(run):
    tried = regrade(run, "--dry-run", eval=MENDED).stdout
    assert "word, seed 0: 0 -> 1. The scoring has changed, but the task's version has not" in tried
    assert scores(run)["word"] == ("scored", 0)
    assert regrade(run, eval=MENDED, version=2).returncode == 0
    assert scores(run)["word"] == ("scored", 1)
    old = json.loads((run / "episodes/word/seed-0/superseded-1.json").read_text())
    assert (old["score"], old["version"]) == (0, 1)
    assert json.loads((run / "manifest.json").read_text())["tasks"]["word"]["version"] == 2


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ({"eval": EXACT | {"path": "b.txt"}}, "'file:b.txt' was never collected"),
        ({"instruction": "Write Hello.", "eval": MENDED}, "now asks for something else"),
    ],
)
def test_what_the_evidence_cannot_answer_keeps_its_grade(run, change, told):
    result = regrade(run, **change)
    assert (result.returncode, told in result.stdout) == (1, True)
    assert scores(run)["word"] == ("scored", 0)


def test_lost_evidence_is_an_error_and_no_0(run):
    shutil.rmtree(run / "episodes/looks/seed-0/attempt-1/evidence")
    result = regrade(run)
    assert (result.returncode, "is missing" in result.stdout, scores(run)["looks"]) == (1, True, ("pending", None))


def test_a_persons_answer_is_stored(run):
    regrade(run, "--ask", typed="skip\n")
    assert scores(run)["looks"] == ("pending", None)
    assert "pending -> 1" in regrade(run, "--ask", typed="what\nyes\n").stdout
    regrade(run)
    assert scores(run)["looks"] == ("scored", 1)
