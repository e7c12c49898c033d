"""The manual's examples and `deskgym new`'s tasks, as a user would save and prove them."""

import json
import re
from pathlib import Path

import pytest
from helpers import cli

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLES = {
    name: source
    for page in ("writing-tasks", "reference/data-tasks", "reference/services", "reference/workflows")
    for source, name in re.findall(r"```\w+\n(# (\w+\.\w+)\n.*?)```", (DOCS / f"{page}.md").read_text(), re.DOTALL)
}


def proven(*selection):
    result = cli("verify", *selection, "--seed", 7, "--json")
    assert result.returncode == 0, result.stderr
    proofs = json.loads(result.stdout)["tasks"]
    for proof in proofs:
        assert {"noop", "solution", "near-miss"} <= {trial["name"] for trial in proof["trials"]}
    return [proof["status"] for proof in proofs]


@pytest.mark.parametrize("name", ["rename.py", "greeting.yaml", "booking.py", "handover.py"])
def test_an_example_verifies(provider, tmp_path, name):
    (tmp_path / name).write_text(EXAMPLES[name])
    assert proven(tmp_path) == ["passed"]


@pytest.mark.alone
@pytest.mark.timeout(900)
def test_a_task_brings_inkscape_to_an_image_that_lacks_it(provider, tmp_path):
    assert "inkscape" not in provider.packages()
    (tmp_path / "drawing.py").write_text(EXAMPLES["drawing.py"])
    assert proven(tmp_path, "--keep", tmp_path / "shots") == ["passed"]
    assert {path.stem for path in (tmp_path / "shots").rglob("*.png")} == {"start", "end", "as-a-model"}


def test_new_tasks_verify_and_overwrite_nothing(provider, tmp_path):
    for name in ("My Task", "second.json"):
        assert cli("new", tmp_path / name).returncode == 0
    assert proven(tmp_path) == ["passed"] * 2
    (tmp_path / "second.json").write_text("mine")
    refused = cli("new", tmp_path / "second.json")
    assert (refused.returncode, (tmp_path / "second.json").read_text()) == (2, "mine")
