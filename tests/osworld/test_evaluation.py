"""From a task's evaluator and a desktop's files to a grade."""

import io
import json

import pytest
from api_tasks import note_task, output, rule, shell
from helpers import do
from PIL import Image

from deskgym import HarnessError
from deskgym.core.desktop import DesktopSpec
from deskgym.core.selection import select
from deskgym.desktop import setup
from deskgym.grading import engine
from deskgym.osworld.evaluation import combine


def result(name, **more):
    return {"type": "vm_file", "path": name, "dest": name, **more}


def reference(name, **more):
    return {"type": "cloud_file", "path": name, "dest": name, **more}


def photo(colour):
    Image.new("RGB", (8, 8), colour).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


@pytest.fixture
def scenario(tmp_path):
    def make(evaluator, references=None, **fields):
        (assets := tmp_path / "cache" / "note").mkdir(parents=True, exist_ok=True)
        for name, data in (references or {}).items():
            (assets / name).write_bytes(data)
        (tmp_path / "task.json").write_text(json.dumps(note_task(evaluator=evaluator, **fields)))
        return select([str(tmp_path / "task.json")], assets.parent)[0].scenario(0)

    return make


@pytest.fixture
def grade(kept_desktop):
    def play(scenario, files=None, ending="done"):
        for step in scenario.setup:
            step(kept_desktop)
        for name, data in (files or {}).items():
            kept_desktop.write_file(f"~/{name}", data)
        return engine.judge(scenario, engine.collect(scenario, kept_desktop, ending))

    return play


@pytest.mark.parametrize(
    ("conj", "scores", "score"),
    [("and", [1, 0.5], 0.75), ("and", [0.9, 0], 0), ("or", [0, 0.6], 0.6), ("other", [0.2, 0.6], 0.6)],
)
def test_scores_are_joined_as_in_osworld(conj, scores, score):
    assert combine(scores, conj) == score


@pytest.mark.parametrize(("conj", "score"), [("and", 0), ("or", 1)])
def test_every_entry_gets_a_verdict_after_postconfig(scenario, grade, conj, score):
    evaluator = {
        "func": ["compare_text_file", "exact_match"],
        "conj": conj,
        "postconfig": [{"type": "open", "parameters": {"path": "/gone"}}, shell(f"printf {conj} > late")],
        "result": [result("absent.txt"), output("cat late")],
        "expected": [reference("gold.txt"), rule(conj)],
    }
    found = grade(scenario(evaluator, {"gold.txt": b"text"}))
    assert (found.score, [check.score for check in found.checks]) == (score, [0, 1])


def test_giving_up_passes_only_an_infeasible_task(scenario, grade):
    passed = {"func": "exact_match", "result": output("printf a"), "expected": rule("a")}
    tasks = [scenario({"func": "infeasible"}), scenario(passed)]
    assert [grade(task, ending=ending).score for task in tasks for ending in ("gave-up", "done")] == [1, 0, 0, 1]


def test_numbers_may_be_typed_as_text(scenario, grade):
    sides = {"result": result(["a", "b"], multi=True, gives=["1"]), "expected": reference("gold")}
    config = [{"type": "sleep", "parameters": {"seconds": "0.1"}}]
    assert (
        grade(scenario({"func": "compare_text_file", **sides}, {"gold": b"b"}, config=config), {"b": b"b"}).score == 1
    )


def test_output_captured_in_set_up_reaches_the_metric(scenario, grade):
    evaluator = {
        "func": "compare_text_file",
        "result": {"type": "cache_file", "path": "size.txt"},
        "expected": reference("gold.txt"),
    }
    config = [shell("echo {SCREEN_WIDTH_HALF}x{SCREEN_HEIGHT} ${HOME}; false", stdout="size.txt")]
    assert grade(scenario(evaluator, {"gold.txt": b"960x1080 /home/user\n"}, config=config)).score == 1


@pytest.mark.parametrize(("text", "corrected"), [(b"wrong", 0), (b"right", 1)])
def test_a_file_compared_with_itself_has_both_scores(scenario, grade, text, corrected):
    evaluator = {"func": "compare_text_file", "result": result("same.txt"), "expected": reference("same.txt")}
    found = grade(scenario(evaluator, {"same.txt": b"right"}), {"same.txt": text})
    assert (found.score, found.extra_scores) == (1, {"corrected": corrected})


@pytest.mark.parametrize(("last", "corrected"), [("black", 0), ("white", 1)])
def test_one_photo_of_four_has_both_scores(scenario, grade, last, corrected):
    names, golds = ([f"{stem}{number}.png" for number in range(4)] for stem in ("photo", "gold"))
    sides = {"result": result(names, multi="true"), "expected": reference(golds, multi="true")}
    task = scenario({"func": "compare_image_list", **sides}, dict.fromkeys(golds, photo("white")))
    found = grade(task, dict.fromkeys(names, photo("white")) | {names[-1]: photo(last)})
    assert (found.score, found.extra_scores) == (1, {"corrected": corrected})


def test_a_corrupt_result_scores_0_and_a_corrupt_reference_is_an_error(scenario, grade):
    evaluator = {"func": "check_structure_sim", "result": result("a.png"), "expected": reference("gold.png")}
    found = grade(scenario(evaluator, {"gold.png": photo("red")}), {"a.png": b"junk"})
    assert found.score == 0
    assert "picture" in found.checks[0].reason
    with pytest.raises(HarnessError, match=r"reference gold\.png"):
        grade(scenario(evaluator, {"gold.png": b"junk"}), {"a.png": photo("red")})


def test_a_dead_desktop_is_an_error_and_not_a_missing_file(scenario, provider):
    task = scenario({"func": "compare_text_file", "result": result("a"), "expected": reference("b")}, {"b": b"text"})
    with provider.start(DesktopSpec()) as desktop:
        pass
    with pytest.raises(HarnessError):
        task.checks[0].probes[0].collect(desktop)


def test_grading_waits_for_a_program_that_saves_late(scenario, kept_desktop):
    task = scenario({"func": "exact_match", "result": output("cat late"), "expected": rule("saved\n")})
    setup.start("gnome-terminal", window="user@")(kept_desktop)
    kept_desktop.launch(["sh", "-c", "sleep 0.9; echo saved > late"])
    assert engine.judge(task, engine.collect(task, kept_desktop, "done")).score == 1


def test_grading_waits_until_chrome_has_written_a_setting(scenario, kept_desktop):
    task = scenario({"func": "exact_match", "result": {"type": "profile_name"}, "expected": rule("Late")})
    setup.start("google-chrome", window="Google Chrome", element="Address and search bar")(kept_desktop)
    do(kept_desktop, "hotkey('ctrl', 'l')", "type('chrome://settings/manageProfile\\n')")
    do(kept_desktop, "wait('Name', role='entry')", "click('Name', role='entry')", "hotkey('ctrl', 'a')")
    do(kept_desktop, "type('Late\\t')")
    assert engine.judge(task, engine.collect(task, kept_desktop, "done")).score == 1
