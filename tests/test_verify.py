import json

from helpers import cli

from deskgym.env.parsing import parse
from deskgym.env.spelling import spelled
from deskgym.verify import as_a_model

TASK = """
from dataclasses import replace
from helpers import NOTE as FILE, TASK as NOTE
from deskgym import Alternative, Check, NearMiss, Verdict
from deskgym.authoring import setup

def broken(evidence):
    raise ZeroDivisionError("in the grader")

def word(evidence):
    return Verdict(evidence[FILE].startswith(b"word"), "It is a word.")

def number(evidence):
    return Verdict(int(evidence[FILE][4:]) >= 0, "It has a number.")

# It takes keys only from four seconds after a click.
LATE_FORM = setup.start("python3", "-c", '''
import tkinter
root = tkinter.Tk(); root.title("form"); root.attributes("-fullscreen", True)
def note(event):
    with open("note.txt", "a") as file:
        file.write(event.char)
root.bind("<ButtonRelease>", lambda _: root.after(4000, lambda: (root.bind("<Key>", note), root.title("ready"))))
root.mainloop()
''', window="form")

CHANGES = {{
    "free": dict(checks=[Check("any", [], lambda evidence: Verdict(1, "Anything passes."))], solution=None),
    "slipping": dict(solution=["click('No such button')"]),
    "patient": dict(setup=[LATE_FORM], solution=["click(900, 500)", "wait(window='ready')", "type('word')"], checks=[
        Check("word", [FILE], word)
    ]),
    "broken": dict(checks=[Check("any", [], broken)]),
    "lax": dict(
        checks=[Check("word", [FILE], word), Check("number", [FILE], number)],
        alternatives=[Alternative("capital", {{FILE: bytes.upper}}), Alternative("same", {{FILE: bytes}})],
        near_misses=[
            NearMiss("sound", "word", {{"note.txt": "ward1"}}),
            NearMiss("passing", "number", {{FILE: "word1"}}),
            NearMiss("misnamed", "number", {{FILE: "ward1"}}),
            NearMiss("wide", "word", {{FILE: None}}),
        ],
    ),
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
    for name in ("free", "slipping", "patient", "broken", "lax"):
        (tasks / f"{name}.py").write_text(TASK.format(name=name))
    (tasks / "reference.json").write_text(json.dumps(WRONG_REFERENCE))
    (tmp_path / "reference").mkdir()
    (tmp_path / "reference" / "gold.txt").write_text("Not a document.")
    result = cli("verify", tasks, "--assets", tmp_path, "--workers", 2, "--json")
    assert result.returncode == 1, result.stderr
    faults = {
        (proof["task"], trial["name"], trial["case"], trial["status"]): trial["reason"]
        for proof in json.loads(result.stdout)["tasks"]
        for trial in proof["trials"]
        if trial["status"] != "passed"
    }
    told = {
        ("free", "noop", "", "failed"): "Anything passes",
        ("slipping", "solution", "", "failed"): "No such button",
        ("patient", "as-a-model", "", "failed"): "Scored 0",
        ("broken", "noop", "", "error"): "in the grader",
        ("reference", "reference", "", "failed"): "Scored 0",
        ("lax", "corrupt", "note.txt", "failed"): "'number' raises ValueError",
        ("lax", "alternative", "capital", "failed"): "Scored 0",
        ("lax", "alternative", "same", "error"): "changes nothing",
        ("lax", "near-miss", "passing", "failed"): "Scored 1",
        ("lax", "near-miss", "misnamed", "failed"): "passes 'number'",
        ("lax", "near-miss", "wide", "failed"): "also breaks 'number'",
    }
    assert faults.keys() == told.keys()
    assert all(told[key] in faults[key] for key in told), faults


def test_a_solution_is_replayed_three_actions_to_a_script_and_without_its_waits():
    def step(*turn, events=()):
        actions = [action.model_dump(mode="json") for action in parse(turn)]
        return {"actions": actions, "events": [{"name": name} for name in events]}

    steps = [
        step("click(1, 2, modifiers='ctrl')", "wait('Save')", "drag((1, 2), (3, 4))"),
        step("wait(2)"),
        step("type('a')", "hotkey('ctrl', 's')", events=["a late mail"]),
        step("press('tab', count=2)", "ask('Which one?')"),
        step("DONE"),
    ]
    turns = [(spelled(turn.action).replace("pyautogui.", ""), *turn.events) for turn in as_a_model.batched(steps)]
    assert turns == [
        ("keyDown('ctrl')\nclick(1, 2)\nkeyUp('ctrl')\nmoveTo(1, 2)\ndragTo(3, 4)\nwrite('a')",),
        ("hotkey('ctrl', 's')",),
        ("wait(0.0)", "a late mail"),
        ("press('tab', presses=2)",),
        ("ask('Which one?')",),
        ("done()",),
    ]
