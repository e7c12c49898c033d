import json

import pytest
from helpers import do

from deskgym import UsageError, load_tasks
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
