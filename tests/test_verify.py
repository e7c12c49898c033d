import json

from helpers import cli

TASK = """
from dataclasses import replace
from helpers import TASK as NOTE
from deskgym import Check, Verdict

def broken(evidence):
    raise ZeroDivisionError("in the grader")

CHANGES = {{
    "free": dict(checks=[Check("any", [], lambda evidence: Verdict(1, "Anything passes."))], solution=None),
    "slipping": dict(solution=["click('No such button')"]),
    "broken": dict(checks=[Check("any", [], broken)]),
}}
TASK = replace(NOTE, id={name!r}, build=lambda rng: replace(NOTE.build(rng), **CHANGES[{name!r}]))
"""
WRONG_REFERENCE = {
    "id": "reference",
    "instruction": "Centre the title.",
    "evaluator": {
        "func": "compare_docx_files",
        "result": {"type": "vm_file", "path": "a.txt", "dest": "a.txt"},
        "expected": {"type": "cloud_file", "path": "https://files.example/a.txt", "dest": "gold.txt"},
    },
}


def test_each_way_in_which_a_proof_fails_is_told(provider, tmp_path):
    (tasks := tmp_path / "tasks").mkdir()
    for name in ("free", "slipping", "broken"):
        (tasks / f"{name}.py").write_text(TASK.format(name=name))
    (tasks / "reference.json").write_text(json.dumps(WRONG_REFERENCE))
    (tmp_path / "reference").mkdir()
    (tmp_path / "reference" / "gold.txt").write_text("Not a document.")
    result = cli("verify", tasks, "--assets", tmp_path, "--workers", 2, "--json")
    assert result.returncode == 1, result.stderr
    proofs = {proof["task"]: proof["trials"][-1] for proof in json.loads(result.stdout)["tasks"]}
    assert {task: (trial["name"], trial["status"]) for task, trial in proofs.items()} == {
        "free": ("noop", "failed"),
        "slipping": ("solution", "failed"),
        "broken": ("noop", "error"),
        "reference": ("reference", "failed"),
    }
    assert "No such button" in proofs["slipping"]["reason"]
    assert "in the grader" in proofs["broken"]["reason"]
