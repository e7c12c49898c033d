import json

import pytest
import yaml
from helpers import do
from hypothesis import given, settings
from hypothesis import strategies as st

from deskgym import UsageError, load_tasks
from deskgym.data_tasks import reading
from deskgym.data_tasks.schema import Fields
from deskgym.env.parsing import parse
from deskgym.grading import engine

VALID = "instruction: Write.\neval: {type: file_content, path: a.txt, expected: hi}\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


def load(folder, text, name="task.yaml"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_tasks(folder / name)[0]


def scores(folder, desktop, *evals):
    scenario = load(folder, json.dumps({"instruction": "Do.", "eval": evals}), "task.json").scenario(0)
    return [check.score for check in engine.judge(scenario, engine.collect(scenario, desktop, "done")).checks]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "must hold keys"),
        ("instruction: Write.", "eval: Field required"),
        (VALID.replace("Write.", "' '"), "instruction: it is empty"),
        (VALID.replace("instruction: Write.\n", ""), "instruction: Field required"),
        (VALID.replace("file_content", "file"), "eval.0: Input tag 'file'"),
        (VALID.replace("expected", "expects"), "expects: Extra inputs"),
        (VALID.replace(", expected: hi", ""), "give expected"),
        (VALID.replace("expected: hi", "matches: '('"), "matches: Input should be a valid regular"),
        (VALID + "soluton: []", "The nearest match is 'solution'"),
        (VALID + "solution: ['clik(1, 2)']", "solution.0: Unknown action 'clik'"),
        (VALID + "config: [{type: opn, parameters: {}}]", "config.0.type: unknown"),
        (VALID + "image: {packages: ['a; reboot']}", "image: 'a; reboot' is not the name"),
        (VALID + "initial_state: task.yaml", "initial_state: .* is not a state"),
        (VALID + "initial_state: none.tar.gz", "initial_state: cannot read"),
        (VALID + "near_misses: [{name: a, breaks: b, remove: a.txt}]", "near_misses.0.breaks: no check"),
        ("eval: [{type: human}]\nsolution: [WAIT]", "instruction: Field required"),
        (VALID + 'files: {a: "\\ud800"}', "half of a character"),
        ("os: []", "lists no task"),
        (VALID.replace("expected: hi", "contains: [hi, ' ']"), "contains.1: every text holds"),
        ("instruction: Do.\neval: [{type: human, name: a}, {type: human, name: a}]", "two checks have the name 'a'"),
        (VALID + 'files: {"a\\0": b}', "files.*: a path"),
        (VALID + "max_steps: 0", "max_steps:"),
        (VALID + VALID, "line 3 repeats the key 'instruction'"),
        (VALID + "\tfiles: {}", "line 3"),
        (VALID + "files: !!python/object/apply:os.getcwd []", "not valid YAML"),
        pytest.param(BOMB, "more than 100000 values", id="aliases"),
        pytest.param("[" * 5000, "not valid YAML", id="nesting"),
        pytest.param("#" * (2 << 20), "larger than 1 MiB", id="size"),
    ],
)
def test_a_broken_task_names_its_file_and_field(tmp_path, text, told):
    with pytest.raises(UsageError, match=f"task.yaml .*{told}"):
        load(tmp_path, text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_the_same_task(tmp_path, encoding):
    assert load(tmp_path, VALID.replace("\n", "\r\n").encode(encoding)).digest == load(tmp_path, VALID).digest


@pytest.mark.parametrize("typed", ["1.10", "no", "010", "2025-01-02"])
def test_yaml_values_are_taken_as_typed(tmp_path, kept_desktop, typed):
    scenario = load(tmp_path, VALID.replace("hi", typed)).scenario(0)
    kept_desktop.write_file("a.txt", f"{typed}\r\n".encode())
    assert engine.judge(scenario, engine.collect(scenario, kept_desktop, "done")).score == 1


def test_file_content(tmp_path, kept_desktop):
    kept_desktop.write_file("b.txt", b"one  \r\ntwo\n\n")
    kept_desktop.write_file("c.txt", b"\xff\xfe\x00")
    tests = [{"expected": "one\ntwo"}, {"contains": ["one", "two"]}, {"lacks": "three"}, {"matches": "^o.e"}]
    tests += [{"expected": "one"}, {"contains": "three"}, {"lacks": "two"}, {"matches": "^two"}]
    evals = [{"type": "file_content", "path": "~/b.txt", **test} for test in tests]
    evals += [{"type": "file_content", "path": path, "lacks": "x"} for path in ("c.txt", "none.txt")]
    assert scores(tmp_path, kept_desktop, *evals) == [1] * 4 + [0] * 6


def test_program_output(tmp_path, kept_desktop):
    evals = [
        {"command": "echo $((6 * 7))", "expected": 42},
        {"command": ["echo", "$HOME"], "expected": "$HOME"},
        {"command": "exit 3", "status": 3},
        {"command": "echo 42; false", "expected": 42},
        {"command": "sleep 60", "timeout": 0.2},
    ]
    assert scores(tmp_path, kept_desktop, *({"type": "program_output", **it} for it in evals)) == [1, 1, 1, 0, 0]


def test_ui_state(tmp_path, kept_desktop):
    do(kept_desktop, "hotkey('ctrl', 'alt', 't')", "wait(window='user@')", "type('echo $((6 * 7))\\n')")
    evals = [
        {"window": "USER@"},
        {"window": "user@", "role": "terminal", "states": "focused", "contains": "42"},
        {"element": "No such button", "absent": True},
        {"window": "Calc"},
        {"role": "terminal", "contains": "43"},
        {"role": "terminal", "states": ["checked"]},
        {"window": "user@", "absent": True},
    ]
    assert scores(tmp_path, kept_desktop, *({"type": "ui_state", **it} for it in evals)) == [1, 1, 1, 0, 0, 0, 0]


WORDS = st.text(st.characters(exclude_categories=["Cs", "Cc", "Z"]), min_size=1, max_size=8) | st.sampled_from(
    ["no", "1.10", "010", "null", "~", "a: b", "2025-01-02", "two\nlines"]
)
TEXT_TESTS = st.dictionaries(st.sampled_from(["expected", "contains", "lacks"]), WORDS, min_size=1)
CHECKS = st.builds(
    lambda kind, tests, weight: kind | tests | weight,
    st.one_of(
        st.fixed_dictionaries({"type": st.just("file_content"), "path": WORDS}),
        st.fixed_dictionaries(
            {"type": st.just("program_output"), "command": WORDS | st.lists(WORDS, min_size=1, max_size=2)},
            optional={"status": st.integers(0, 9), "timeout": st.floats(0.5, 60)},
        ),
        st.fixed_dictionaries({"type": st.just("ui_state"), "element": WORDS}, optional={"absent": st.booleans()}),
    ),
    TEXT_TESTS,
    st.fixed_dictionaries({}, optional={"weight": st.integers(1, 5), "gate": st.booleans()}),
)
TURNS = st.sampled_from(
    [
        "click(1, 2)",
        ["press('a')", "WAIT"],
        {"type": "click", "target": [10, 20], "count": 2},
        {"type": "type", "text": "no"},
        {"action_type": "CLICK", "parameters": {"x": 1, "y": 2}},
    ]
)
TASKS = st.fixed_dictionaries(
    {"instruction": WORDS, "eval": CHECKS | st.lists(CHECKS, min_size=1, max_size=3)},
    optional={
        "domain": WORDS,
        "version": st.integers(1, 9),
        "tags": st.lists(WORDS, max_size=2),
        "files": st.dictionaries(WORDS, WORDS, max_size=2),
        "solution": st.lists(TURNS, max_size=3),
        "config": st.just([{"type": "sleep", "parameters": {"seconds": 1}}]),
    },
)
KEYS = st.sampled_from([*Fields.model_fields, "id", "instruction", "config", "evaluator", "func", "type", "name"])
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from(["human", "\0", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


def meaning(folder, name):
    task, fields = load_tasks(folder / name)[0], Fields.model_validate(reading.read(folder / name))
    scenario = task.scenario(0)
    turns = [parse(turn) for turn in scenario.solution or ()]
    return task.id, task.domain, task.version, task.tags, scenario.instruction, turns, fields.eval, fields.files


@settings(max_examples=60)
@given(TASKS, st.booleans())
def test_a_task_is_the_same_in_json_and_yaml(tmp_path_factory, task, flow):
    folder = tmp_path_factory.getbasetemp()
    load(folder, json.dumps(task), "task.json"), load(folder, yaml.safe_dump(task, default_flow_style=flow))
    assert meaning(folder, "task.json") == meaning(folder, "task.yaml")
    assert meaning(folder, "task.json")[4] == task["instruction"]


@settings(max_examples=100)
@given(
    st.binary(max_size=30)
    | st.builds(
        lambda dump, start, changes: dump(start | changes).encode(),
        st.sampled_from([json.dumps, yaml.safe_dump]),
        st.sampled_from([{}, yaml.safe_load(VALID)]),
        st.dictionaries(KEYS, VALUES, max_size=2),
    ),
    st.sampled_from(["task.json", "task.yaml"]),
)
def test_any_file_is_a_task_or_is_refused_by_its_name(tmp_path_factory, content, name):
    try:
        task = load(tmp_path_factory.getbasetemp(), content, name)
    except UsageError as refusal:
        assert name in str(refusal) or "examples" in str(refusal)  # An index names the task that it lacks.
    else:
        assert task.scenario(0).checks
