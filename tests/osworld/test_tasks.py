import json
import uuid
from importlib.resources import files

import docx
import pytest
from helpers import cli, report

from deskgym import Evidence, Unavailable, UsageError
from deskgym.core.selection import select
from deskgym.grading.engine import judge
from deskgym.osworld.metrics import METRICS
from deskgym.suite._material import saved

SOLVED = [
    file.name.removesuffix(".txt") for file in files("deskgym.osworld.solutions").iterdir() if ".txt" in file.name
]
URL = "https://files.example/start.txt"
OWN = {
    "id": "own",
    "instruction": "Nothing to do – it is “done”.",
    "config": [
        {"type": "download", "parameters": {"files": [{"url": URL, "path": "~/Desktop/a.txt"}]}},
        {"type": "execute", "parameters": {"command": "echo {SCREEN_WIDTH_HALF} ${HOME} > b; false", "shell": "true"}},
        {"type": "open", "parameters": {"path": "~/Desktop/a.txt"}},
    ],
    "evaluator": {
        "postconfig": [
            {"type": "activate_window", "parameters": {"window_name": "no such window"}},
            {"type": "close_window", "parameters": {"window_name": "gedit.Gedit", "strict": True, "by_class": True}},
        ],
        "func": ["compare_text_file", "exact_match"],
        "result": [
            {"type": "vm_file", "path": "/home/user/Desktop/a.txt", "dest": "a.txt"},
            {"type": "vm_command_line", "command": "cat b; wmctrl -l", "shell": True},
        ],
        "expected": [
            {"type": "cloud_file", "path": URL, "dest": "gold.txt"},
            {"type": "rule", "rules": {"expected": "960 /home/user\n"}},
        ],
    },
}


@pytest.fixture
def own(tmp_path):
    """A task file and its assets."""
    assets = tmp_path / "cache"
    (assets / "own").mkdir(parents=True)
    for name in (f"{uuid.uuid5(uuid.NAMESPACE_URL, URL)}_a.txt", "gold.txt"):
        (assets / "own" / name).write_text("text\n")
    (tmp_path / "own.json").write_text(json.dumps(OWN))
    return tmp_path / "own.json", assets


def test_steps_getters_and_metrics_work_on_a_real_desktop(provider, own, tmp_path):
    cli("run", own[0], "--assets", own[1], "--agent", "noop", "--out", tmp_path / "run")
    (episode,) = report(tmp_path / "run")["episodes"]
    assert [check["score"] for check in episode["grade"]["checks"]] == [1, 1], episode


def test_a_task_whose_asset_or_solution_is_absent_is_skipped(provider, own, tmp_path):
    for number, (options, told) in enumerate([((), "--assets"), (("--assets", own[1]), "no scripted solution")]):
        assert cli("run", own[0], *options, "--agent", "solution", "--out", tmp_path / str(number)).returncode == 0
        (episode,) = report(tmp_path / str(number))["episodes"]
        assert (episode["status"], episode["score"]) == ("skipped", None)
        assert told in episode["reason"]


@pytest.mark.parametrize(("conj", "score"), [("and", 0), ("or", 1)])
def test_checks_are_joined_as_the_task_says(own, conj, score):
    own[0].write_text(json.dumps(OWN | {"evaluator": OWN["evaluator"] | {"conj": conj}}))
    scenario = select([str(own[0])], own[1])[0].scenario(0)
    items = {probe.key: b"text\n" for check in scenario.checks for probe in check.probes}
    assert judge(scenario, Evidence(items, "done")).score == score


def test_a_file_saved_on_windows_is_the_same_task(own):
    clean = select([str(own[0])])[0]
    own[0].write_bytes(json.dumps(OWN, indent=2, ensure_ascii=False).replace("\n", "\r\n").encode("utf-8-sig"))
    assert select([str(own[0])])[0].digest == clean.digest


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('{"id": ', "not valid JSON.*line 1"),
        (json.dumps({key: value for key, value in OWN.items() if key != "instruction"}), "instruction: Field required"),
        (json.dumps(OWN | {"id": "../up"}), "cannot be a path"),
        (json.dumps(OWN | {"config": [{"type": "sleep"}]}), "config.0.parameters"),
        (json.dumps(OWN | {"config": [{"type": "sleep", "parameters": {}}]}), "config.0.*seconds"),
        (json.dumps(OWN | {"evaluator": OWN["evaluator"] | {"options": [{}]}}), "options must be a list as long"),
        ('{"calc": ["absent"]}', "absent.json"),
    ],
)
def test_a_broken_file_is_refused_by_name_and_field(own, text, told):
    own[0].write_text(text)
    with pytest.raises(UsageError, match=told):
        select([str(own[0])])


def paragraph(alignment):
    document = docx.Document()
    document.add_paragraph("Title").alignment = alignment
    return saved(document.save)


@pytest.mark.parametrize(
    ("metric", "right", "wrong", "rest"),
    [
        ("exact_match", "true\n", "true", [{"expected": "true\n"}]),
        ("check_include_exclude", "a b", "a c", [{"include": ["a"], "exclude": ["c"]}]),
        ("compare_text_file", b"a\r\n", b"a", [b"a\n"]),
        ("is_first_line_centered", paragraph(1), paragraph(None), []),
        (
            "check_config_status",
            b"# x\n(undo-levels 100)",
            b"# (undo-levels 100)",
            [{"key": "undo-levels", "value": "100"}],
        ),
        (
            "check_qt_max_volume",
            b"qt-max-volume=200",
            b"qt-max-volume=200\n#qt-max-volume=125",
            [{"expected_qt_max_volume": 200}],
        ),
        ("check_qt_bgcone", b"", b"qt-bgcone=0", [{"expected_qt_bgcone": 1}]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_metric_passes_and_fails(metric, right, wrong, rest):
    assert (METRICS[metric](right, *rest).score, METRICS[metric](wrong, *rest).score) == (1, 0)


def test_every_published_task_loads_and_is_either_built_or_skipped(osworld_data):
    tasks = select([str(osworld_data / "test_all.json")], osworld_data / "cache")
    assert len(tasks) == 369
    built = set()
    for task in tasks:
        try:
            task.scenario(0)
            built.add(task.id)
        except Unavailable as absent:
            assert "does not support" in str(absent) or "is missing" in str(absent)
    assert built > set(SOLVED)
    assert {task.needs for task in select([str(osworld_data / "examples_windows")])} == {frozenset({"windows"})}


@pytest.mark.parametrize(("agent", "score"), [("solution", 1), ("noop", 0)])
def test_published_tasks_score_1_with_their_solutions_and_0_without(provider, osworld_data, tmp_path, agent, score):
    paths = [path for name in SOLVED for path in osworld_data.glob(f"examples/*/{name}.json")]
    options = "--assets", osworld_data / "cache", "--workers", 2, "--retries", 0, "--out", tmp_path
    result = cli("run", *paths, "--agent", agent, *options)
    assert [episode["score"] for episode in report(tmp_path)["episodes"]] == [score] * 5, result.stdout
