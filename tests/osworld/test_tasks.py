"""Loading task files, and refusing faulty ones."""

import json

import pytest
from api_tasks import WEB, note_task, output, rule, shell
from helpers import cli, report

from deskgym import UsageError
from deskgym.core.selection import select

TASK = note_task(instruction="Write the note – “now”.")
FILE = {"type": "vm_file", "path": "a.txt", "dest": "a.txt"}


def loaded(tmp_path, task):
    (path := tmp_path / "task.json").write_text(task if isinstance(task, str) else json.dumps(task))
    return select([str(path)])[0]


def judged_by(**fields):
    return TASK | {"evaluator": TASK["evaluator"] | fields}


def set_up_by(kind, **parameters):
    return TASK | {"config": [shell("true"), {"type": kind, "parameters": parameters}]}


def test_a_file_saved_on_windows_is_the_same_task(tmp_path):
    clean = loaded(tmp_path, TASK)
    text = json.dumps(TASK, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "task.json").write_bytes(text.encode("utf-8-sig"))
    assert select([str(tmp_path / "task.json")])[0].digest == clean.digest


def test_what_derived_benchmarks_add_is_tolerated(tmp_path):
    task = judged_by(options=None, postconfig=None, note="x") | {"phases": [{"instruction": "First."}], "config": None}
    del task["instruction"]
    assert loaded(tmp_path, task).scenario(0).instruction == "First."


@pytest.mark.parametrize(
    ("task", "told"),
    [
        ('{"id": ', "not valid JSON.*line 1"),
        ("[" * 100 + "]" * 100, "nested more than 64"),
        ({"id": "a", "evaluator": TASK["evaluator"]}, "instruction: Field required"),
        (TASK | {"id": "../up"}, "cannot be a path"),
        (TASK | {"id": "é" * 200}, "exceed 200 bytes"),
        (TASK | {"instruction": "\ud800"}, "not valid JSON.*surrogates"),
        (TASK | {"config": [{"type": "sleep"}]}, "config.0.parameters"),
        (set_up_by("slep", seconds=1), "config.1.type: unknown step 'slep'.*sleep"),
        (set_up_by("sleep"), "config.1.parameters.seconds: Field required"),
        (set_up_by("sleep", seconds="long"), "config.1.parameters.seconds.*number"),
        (set_up_by("open", path="a", wait=1), "config.1.parameters.wait: unknown parameter"),
        (set_up_by("download", files=[{"url": "https://a.example"}]), "config.1.parameters.files.0.path"),
        (set_up_by("execute", command="id", stdout="/etc/out"), "config.1.parameters.stdout.*outside"),
        (judged_by(func="exact_mach"), "evaluator.func: unknown metric 'exact_mach'.*exact_match"),
        (judged_by(func=["exact_match"] * 2, result=[FILE]), "result must be a list as long"),
        (judged_by(result={"type": "vm_fil"}), "evaluator.result.type: unknown getter"),
        (judged_by(result={"type": "vm_file", "path": "a"}), "evaluator.result.dest: Field required"),
        (judged_by(result=FILE | {"dest": "../a"}), "evaluator.result.dest.*outside"),
        (judged_by(result=FILE | {"context": 1}), "evaluator.result.context: this name is reserved"),
        (judged_by(func="literal_match", options={"expected": 1}), "options.expected: this name is reserved"),
        (judged_by(func=["exact_match"] * 101), "more than 100 metrics"),
        (set_up_by("execute_with_verification", command="id", max_wait_time=1e999), "max_wait_time.*3600"),
        (judged_by(expected=None), "evaluator.expected"),
        ({"calc": ["absent"]}, "absent.json"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_by_name_and_field(tmp_path, task, told):
    with pytest.raises(UsageError, match=told) as refusal:
        loaded(tmp_path, task)
    assert str(tmp_path) in str(refusal.value)


@pytest.mark.parametrize(
    ("task", "web"),
    [
        (TASK, False),
        (WEB, True),
        (WEB | {"network": False}, False),
        (TASK | {"network": True}, True),
        (set_up_by("chrome_open_tabs", urls_to_open=["file:///home/user/a.html", "http://localhost:8000"]), False),
        (TASK | {"instruction": "Install a spelling checker."}, True),
        (TASK | {"instruction": "Install ~/checker.deb."}, False),
    ],
)
def test_the_need_for_the_network_is_known_beforehand(tmp_path, task, web):
    assert ("network" in loaded(tmp_path, task).needs) == web


PLUGIN = """
import deskgym

@deskgym.register_step
def greet(context, name):
    context.desktop.write_file("~/greeting", f"Hello, {name}".encode())

@deskgym.register_getter
def get_words(context, config):
    return context.desktop.read_file(config["path"]).decode().split()

@deskgym.register_metric
def share_found(result, expected, scale=1):
    return scale * sum(word in result for word in expected["expected"]) / len(expected["expected"])
"""


def test_a_run_plays_what_it_can_and_says_why_not_the_rest(provider, tmp_path):
    evaluator = {
        "func": "share_found",
        "result": {"type": "words", "path": "~/greeting"},
        "expected": rule(["Hello,", "Goodbye,"]),
        "options": {"scale": 0.5},
    }
    absent = {"type": "cloud_file", "path": "ftp://files.example/a.txt", "dest": "gold.txt"}
    tasks = [
        note_task("own", config=[{"type": "greet", "parameters": {"name": "you"}}], evaluator=evaluator),
        note_task("broken", evaluator={"func": "no_such_metric", "result": output("true")}),
        note_task("asset", evaluator={"func": "compare_text_file", "result": FILE, "expected": absent}),
        note_task("failing", config=[{"type": "open", "parameters": {"path": "/no/such/file"}}]),
        WEB,
    ]
    (folder := tmp_path / "tasks").mkdir()
    for task in tasks:
        (folder / f"{task['id']}.json").write_text(json.dumps(task))
    (tmp_path / "my_parts.py").write_text(PLUGIN)
    options = "--agent", "noop", "--plugin", "my_parts", "--out", "run", "--retries", 0, "--workers", 2
    result = cli("run", "tasks", *options, cwd=tmp_path)
    assert result.returncode == 2
    assert "broken.json is not a valid task: evaluator.func" in result.stderr
    episodes = {episode["task"]: episode for episode in report(tmp_path / "run")["episodes"]}
    assert {name: (episode["status"], episode["score"]) for name, episode in episodes.items()} == {
        "own": ("scored", 0.25),
        "asset": ("skipped", None),
        "failing": ("error", None),
        "web": ("skipped", None),
    }
    for name, told in {"asset": "--assets", "failing": "step 1 (open)", "web": "--network"}.items():
        assert told in episodes[name]["reason"]
