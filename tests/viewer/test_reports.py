"""`deskgym report` and `deskgym export`."""

import csv
import io
import json
import os
import shutil
from collections import Counter

import av
import pytest
from bs4 import BeautifulSoup
from commands import command, report
from made_runs import MARKUP, png, result, shade, write_run
from markdown_it import MarkdownIt
from PIL import Image
from vendors import Say

from deskgym.core.errors import UsageError
from deskgym.core.grade import INFEASIBLE, CheckResult, Grade, Questions
from deskgym.core.history import Happening, History
from deskgym.reports.causes import diagnose
from deskgym.reports.film import frames
from deskgym.runs.folder import RunFolder, episode_path
from deskgym.runs.records import Index, Review, Step
from deskgym.runs.stored import StoredRun


def infeasible(score):
    return Grade(score=score, checks=[CheckResult(name=INFEASIBLE, score=score, reason="")])


def test_success_is_broken_down_and_what_has_no_score_is_in_sight(tmp_path):
    results = [result("calc/a", 1), result("calc/a", 0, 1), result("writer/b", 0.5), result("writer/b", None, 1)]
    results += [result("gimp/c", 1, grade=infeasible(1), ending="gave-up")]
    tags = {"calc/a": ("easy", "skill:formulas", "skill:files"), "gimp/c": ("hard", "skill:files")}
    write_run(tmp_path, results, tags=tags, unplayed=[("gimp/c", 1)])
    summary = report(tmp_path)["summary"]
    counts = {
        facet: [(row["name"], row["successes"], row["scored"], row["episodes"]) for row in rows]
        for facet, rows in summary["by"].items()
    }
    assert counts == {
        "domain": [("calc", 1, 2, 2), ("gimp", 1, 1, 2), ("writer", 0, 1, 2)],
        "group": [],
        "difficulty": [("easy", 1, 2, 2), ("hard", 1, 1, 2)],
        "skill": [("files", 2, 3, 4), ("formulas", 1, 2, 2)],
    }
    assert summary["overall"]["success_rate"]["value"] == 0.5 and summary["overall"]["mean_score"]["value"] == 0.625
    assert summary["repeats"][1] == {"k": 2, "tasks": 1, "pass_at_k": 1, "all_of_k": 0}
    shown = command("report", tmp_path)
    assert shown.splitlines()[-1].endswith("giving up would earn 0.250. Not scored: 1 error, 1 unfinished.")
    assert "writer/b, seed 1: error in phase start: No desktop" in shown and "pass@k" in shown


def unplayable(folder, *names):
    """Tasks that end before a desktop starts: `crash` is an error, and any other is skipped."""
    folder.mkdir()
    for name in names:
        how = "build=lambda _: 1 / 0" + ", needs=frozenset(['windows'])" * (name != "crash")
        (folder / f"{name}.py").write_text(f"import deskgym\nTASK = deskgym.Task(id='a/{name}', domain='a', {how})")
    return folder


def put(run, each):
    RunFolder(run).write(f"{episode_path(each.task, each.seed)}/result.json", each)


@pytest.mark.fault("dropped-from-denominator")
def test_every_selected_task_is_accounted_for(provider, tmp_path):
    tasks = unplayable(tmp_path / "tasks", "crash", "skipped", "passed", "pending", "damaged", "lost")
    command("run", tasks, "--agent", "noop", "--retries", 0, "--warm", 0, "--out", run := tmp_path / "run")
    put(run, result("a/passed", 1))
    put(run, result("a/pending", 0, status="pending").model_copy(update={"score": None}))
    (run / "episodes/a.damaged/seed-0/result.json").write_text("{")
    shutil.rmtree(run / "episodes/a.lost")
    summary = report(run)["summary"]
    counts = {"scored": 1, "error": 2, "skipped": 1, "pending": 1, "unfinished": 1}
    assert {key: summary[key] for key in counts} == counts
    assert summary["episodes"] == summary["overall"]["episodes"] == summary["by"]["domain"][0]["episodes"] == 6
    shown = command("report", run, "--csv", tmp_path / "rows.csv")
    assert shown.splitlines()[-1].startswith("1 of 6 episodes passed.")
    assert "Not scored: 2 error, 1 skipped, 1 pending, 1 unfinished." in shown and "ZeroDivisionError" in shown
    assert Counter(row["status"] for row in csv.DictReader(io.StringIO((tmp_path / "rows.csv").read_text()))) == counts


@pytest.mark.fault("irreproducible-score")
def test_a_run_records_what_shapes_its_score_and_unlike_runs_are_flagged(provider, vendors, tmp_path, monkeypatch):
    tasks = unplayable(tmp_path / "tasks", "one", "two")
    (tmp_path / "prompt_task.jinja").write_text("Do this: {{ instruction }}")

    def played(name, *flags):
        command("run", tasks, "--model", "small", *flags, "--warm", 0, "--out", tmp_path / name)
        put(tmp_path / name, result("a/one", 1))
        put(tmp_path / name, result("a/two", 0))
        return tmp_path / name

    first, same = played("first"), played("same")
    with (tasks / "two.py").open("a") as file:
        file.write("\nEDITED = True")
    monkeypatch.setattr(type(provider), "prepare", lambda _: "another-image")
    flags = "--model large --temperature 1 --max-steps 7 --max-seconds 9 --screen 800x600 --observation som"
    flags += " --allow shell --disturb crash --protocol osworld --repeats 2 --set history=1"
    other = played("other", *flags.split(), "--set", f"prompts={tmp_path}")
    found = report(first, same, other)
    alike, unlike = (each["settings"] for each in found["comparisons"])
    assert alike == [] and {"max_steps (None and 7)", "model (small and large)"} < set(unlike)
    assert {each.partition(" (")[0] for each in unlike} == {
        *("image", "width", "height", "model", "temperature", "max_steps", "max_seconds", "observation", "allow"),
        *("disturb", "protocol", "option history", "option prompts", "hash of the prompts", "hash of the task a/two"),
        "the seeds of 2 of the shared tasks",
    }
    rate = found["runs"][0]["summary"]["overall"]["success_rate"]
    assert (rate["low"], rate["value"], rate["high"]) == pytest.approx((0.0945, 0.5, 0.9055), abs=1e-4)
    shown = command("report", first, other)
    assert "50.0% (9.5% to 90.5%)" in shown and "differ in: image (" in shown


def test_runs_are_paired_by_task_and_their_settings_compared(tmp_path):
    write_run(tmp_path / "a", [result(f"calc/{n}", int(n < 2)) for n in range(9)], model="small")
    write_run(tmp_path / "b", [*(result(f"calc/{n}", 1) for n in range(8)), result("calc/8", None)], model="large")
    (found,) = report(tmp_path)["comparisons"]
    assert [found[key] for key in ("tasks", "unpaired", "better", "worse", "p_value")] == [8, 1, 6, 0, 1 / 32]
    assert found["settings"] == ["model (small and large)"]
    assert "p = 0.0312 by McNemar's exact test" in command("report", tmp_path / "a", tmp_path / "b")


def test_text_stays_text_in_every_file(tmp_path):
    said = ["=1+1", " @SUM(A1)", "-2\n+3", 'é, "日本"']
    results = [result(f"calc/{n}", 0, instruction=text) for n, text in enumerate(said)]
    write_run(
        tmp_path / "run", [*results, result(f"{MARKUP}/x", None, reason=MARKUP)], agent=MARKUP, unplayed=[("a/b", 0)]
    )
    command(
        "report", tmp_path / "run", *(f"--{kind}={tmp_path / 'out' / kind}" for kind in ("html", "markdown", "csv"))
    )
    for page in (
        (tmp_path / "out/html").read_text(),
        MarkdownIt("js-default", {"html": True}).render((tmp_path / "out/markdown").read_text()),
    ):
        soup = BeautifulSoup(page, "html.parser")
        assert not soup.select("img, a, script, link, [src], [href]")
        assert f"{MARKUP}/x" in [cell.text for cell in soup.select("td")] and f"start: {MARKUP}" in soup.text
    assert BeautifulSoup((tmp_path / "out/html").read_text(), "html.parser").select("svg line")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out/csv").read_text("utf-8-sig"))))
    assert [row["instruction"] for row in rows[:4]] == ["'=1+1", "' @SUM(A1)", "'-2\n+3", 'é, "日本"']
    assert [(row["status"], row["score"]) for row in rows[3:]] == [("scored", "0.0"), ("error", ""), ("unfinished", "")]


def test_damage_is_shown_and_the_rest_is_read(tmp_path):
    folder = write_run(tmp_path / "run", [result(f"calc/{name}", 1) for name in "abcd"])
    (tmp_path / "outside.json").write_text(result("calc/c", 1).model_dump_json())
    for name, spoil in {
        "b": lambda it: it.write_text('{"task'),
        "c": lambda it: it.symlink_to(tmp_path / "outside.json"),
        "d": os.mkfifo,
    }.items():
        (path := folder.path / f"episodes/calc.{name}/seed-0/result.json").unlink()
        spoil(path)
    for name in ("index.json", "usage.json", "reviews/x.json"):
        folder.write(name, b"[")
    found = report(folder.path)
    assert [(it["status"], it["phase"]) for it in found["episodes"]] == [("scored", None), *[("error", "record")] * 3]
    assert len(found["runs"][0]["notices"]) == 3
    for path in (tmp_path / "absent", folder.path / "episodes"):
        with pytest.raises(UsageError, match="is not a run"):
            report(path)


def test_an_override_counts_and_keeps_the_grade(tmp_path):
    write_run(tmp_path, results := [result("calc/a", 0), result("calc/b", 0)]).write("index.json", Index.of(results))
    folder, about = StoredRun(tmp_path), {"task": "calc/a", "seed": 0, "attempt": 1}
    folder.add(Review(**about, score=1, note="The grader is too strict."))
    folder.add(Review(**about | {"task": "calc/b", "attempt": 2}, score=1))
    first, second = report(tmp_path)["episodes"]
    assert (first["score"], first["grade"]["score"], first["diagnosis"], second["score"]) == (1, 0, None, 0)
    assert "a person overrode: 1. The graders' own mean is 0.000." in command("report", tmp_path)
    folder.add(Review(**about, score="original"))
    assert report(tmp_path)["summary"]["mean_score"] == 0


CRASH = History(events=[Happening(name="crash", kind="disturbance", step=2, blocking=True)])


@pytest.mark.parametrize(
    ("cause", "signals"),
    [
        ("planning", {}),
        ("planning", {"mistakes": {"no-effect": 1}, "steps": 30}),
        ("planning", {"grade": infeasible(0), "ending": "out-of-steps"}),
        ("planning", {"grade": Grade(score=0, checks=[], questions=Questions(missed=["x"])), "mistakes": {"loop": 1}}),
        ("perception", {"mistakes": {"no-effect": 2, "invalid-action": 1}, "ending": "out-of-steps"}),
        ("execution", {"mistakes": {"invalid-action": 2}}),
        ("execution", {"ending": "unparsable"}),
        ("application", {"mistakes": {"loop": 1, "no-effect": 3}}),
        ("disturbance", {"history": CRASH, "ending": "gave-up"}),
        ("gave-up", {"ending": "gave-up"}),
        ("out-of-steps", {"ending": "out-of-steps"}),
    ],
)
def test_signals_give_a_probable_cause(cause, signals):
    found = diagnose(result(**signals))
    assert (found.cause, found.automatic) == (cause, True)


def test_a_model_names_causes_once_and_a_person_has_the_last_word(tmp_path, vendors):
    write_run(tmp_path, [result("calc/a", 0), result("calc/b", 1), result("calc/c", None)], steps=True)
    vendors.script.append(Say('{"cause": "perception", "reason": "It missed at step 1."}'))
    for _ in range(2):
        found = report(tmp_path, "--analyst", "gpt-5.5")
    (request,) = vendors.requests
    assert len(request.pictures) == 3 and "Step 1: click(100, 200)" in request.text
    assert found["summary"]["causes"]["perception"] == sum(found["summary"]["causes"].values()) == 1
    assert [found["episodes"][0]["diagnosis"][key] for key in ("by", "automatic")] == ["gpt-5.5", True]
    StoredRun(tmp_path).add(Review(task="calc/a", seed=0, attempt=1, cause="execution"))
    assert [report(tmp_path)["episodes"][0]["diagnosis"][key] for key in ("cause", "automatic")] == ["execution", False]


def test_osworlds_result_trees_are_read(tmp_path):
    def line(number, action):
        return json.dumps({"step_num": number, "action": action, "screenshot_file": "step_1.png"}) + "\n"

    ids = [f"{number:08d}-0000-0000-0000-000000000000" for number in range(5)]
    files = {
        f"chrome/{ids[0]}/result.txt": "\ufeffTrue\r\n",
        f"chrome/{ids[0]}/traj.jsonl": line(1, "pyautogui.click(5, 6)") + line(2, "DONE") + '{"step_n',
        f"libreoffice_calc/{ids[1]}/result.txt": "0.5",
        f"libreoffice_calc/{ids[1]}/traj.jsonl": line(1, "FAIL"),
        f"vlc/{ids[2]}/traj.jsonl": '{"Error": "Time limit exceeded"}\n',
        f"vlc/{ids[3]}/traj.jsonl": line(1, "WAIT"),
        f"vlc/{ids[4]}/result.txt": "__import__('os')",
    }
    for model in ("gpt-4o", "org/other"):
        for name, text in files.items():
            (path := tmp_path / "pyautogui/screenshot" / model / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    found = report(tmp_path)
    assert [(it["status"], it["score"], it["steps"], it["ending"]) for it in found["episodes"][:4]] == [
        ("scored", 1, 2, "done"),
        ("scored", 0.5, 1, "gave-up"),
        ("error", None, 0, None),
        ("error", None, 0, None),
    ]
    summary = found["runs"][0]["summary"]
    assert (summary["unfinished"], summary["give_up_score"], len(found["comparisons"])) == (1, None, 1)
    assert [row["name"] for row in summary["by"]["group"]] == ["Office", "Daily"]
    one = tmp_path / "pyautogui/screenshot/gpt-4o"
    shown = command("report", one)
    assert "0.4% of all 369 tasks" in shown and "72.36% (published in 2024)" in shown and "Not comparable" in shown
    (one / "chrome" / ids[0] / "step_1.png").write_bytes(png(1))
    command("export", one, "--task", ids[0], "--out", tmp_path / "a.gif")
    assert Image.open(tmp_path / "a.gif").n_frames == 4


def test_marks_follow_the_pointer_through_scripts():
    scripts = [
        "tag_7 = (1, 2)\npyautogui.moveTo(tag_7)",
        "pyautogui.dragTo(30, 40.2); pyautogui.doubleClick(); pyautogui.click(x, y); pyautogui.click((1, 2, 3))",
        "pyautogui.mouseDown(5, 6); pyautogui.mouseUp(7, 8); pyautogui.write('hi'); pyautogui.hotkey('ctrl', 's')",
        "(" * 500,
    ]
    found = frames([Step(number=0), *(Step(number=1, actions=[{"type": "code", "source": it}]) for it in scripts)])
    assert found[1].marks == [("drag", (1, 2), (30, 40)), ("click", (30, 40), (30, 40))]
    assert (found[2].marks[-1], found[2].keys) == (("drag", (5, 6), (7, 8)), ["hi", "ctrl+s"])
    assert found[3].marks == [] and found[4].caption == "End"


def test_an_episode_exports_with_its_actions_drawn(tmp_path):
    write_run(tmp_path, [result("calc/a"), result("calc/b")], steps=True)
    for name in ("a.mp4", "a.GIF"):
        command("export", tmp_path, "--task", "calc/a", "--out", tmp_path / name)
        with av.open(tmp_path / name) as video:
            images = [frame.to_image() for frame in video.decode(video=0)]
        assert len(images) == 5
        for number, on_mark in enumerate([(110, 200), (155, 210)]):
            assert images[number].getpixel((600, 50)) == pytest.approx(shade(number), abs=8)
            assert images[number].getpixel(on_mark)[0] > 140
    with pytest.raises(UsageError, match="2 episodes"):
        command("export", tmp_path, "--out", tmp_path / "a.mp4")
    with pytest.raises(UsageError, match=r"not in \.avi"):
        command("export", tmp_path, "--task", "calc/a", "--out", tmp_path / "a.avi")
