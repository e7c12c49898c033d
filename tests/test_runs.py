"""`deskgym run` and `report`, through the command line."""

import gzip
import json
import pickle
import signal
import subprocess
import sys

import pytest
from helpers import DESKGYM, TASK, TASK_FILE, alive, cli, descendants, environment, report

from deskgym.core.desktop import DesktopSpec
from deskgym.core.errors import HostError
from deskgym.core.grade import Evidence
from deskgym.core.selection import select
from deskgym.desktop.waiting import wait_for
from deskgym.grading.engine import judge
from deskgym.runs import folder as folders
from deskgym.runs.episode import EpisodeSpec
from deskgym.runs.records import Settings

WRITER = ("run", TASK_FILE, "--agent", "sample_agents:Writer", "--observation", "screenshot_a11y_tree", "--seed", 5)


def load(path):
    return json.loads(path.read_bytes())


@pytest.fixture(scope="module")
def finished(provider, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "my run [1]"
    (scratch := out.with_name("scratch")).mkdir()
    result = cli(*WRITER, "--repeats", 2, "--workers", 2, "--out", out, cwd=scratch, TMPDIR=scratch)
    assert result.returncode == 0, result.stderr
    assert "2 of 2 episodes passed" in result.stdout
    return out


@pytest.mark.fault("temporary-files-stay")
def test_only_the_run_folder_remains(finished):
    assert not list(finished.with_name("scratch").iterdir())
    assert not list(finished.rglob("*.partial"))


def test_the_report_has_each_episode(finished):
    found = report(finished)
    rows = [
        [each[key] for key in ("task", "seed", "status", "score", "steps", "actions")] for each in found["episodes"]
    ]
    assert rows == [["test/note", seed, "scored", 1, 4, 3] for seed in (5, 6)]
    assert (found["summary"]["episodes"], found["summary"]["mean_score"]) == (2, 1)


def test_the_folder_holds_the_settings_and_every_step(finished, provider):
    manifest = load(finished / "manifest.json")
    assert (manifest["format"], manifest["image"]) == (1, provider.prepare())
    assert manifest["settings"]["desktop"]["memory_mib"] == 4096
    assert manifest["tasks"]["test/note"]["digest"] == select([TASK_FILE])[0].digest
    attempt = finished / "episodes/test.note/seed-5/attempt-1"
    steps = [load(path) for path in sorted(attempt.glob("step-*.json"))]
    assert [bool(step["error"]) for step in steps] == [False, True, True, False, False]
    assert [action["type"] for action in steps[3]["actions"]] == ["code", "press"]
    assert set(steps[3]["timings"]) == {"agent", "act", "settle", "watch", "events", "observe"}
    for step in steps:
        assert (attempt / step["files"]["screenshot"]).read_bytes().startswith(b"\x89PNG")
        tree = json.loads(gzip.decompress((attempt / step["files"]["elements"]).read_bytes()))
        assert "Activities" in [element["name"] for element in tree]


def test_the_grade_can_be_computed_again_from_the_stored_evidence(finished):
    episode = finished / "episodes/test.note/seed-6"
    stored = load(episode / "attempt-1/evidence.json")
    items = {key: (episode / "attempt-1" / item["file"]).read_bytes() for key, item in stored["items"].items()}
    grade = judge(TASK.scenario(6), Evidence(items, stored["ending"]))
    assert grade.model_dump(mode="json") == load(episode / "result.json")["grade"]


def test_the_same_command_plays_nothing_again_and_other_settings_are_refused(finished):
    before = {path: path.stat().st_mtime_ns for path in finished.glob("episodes/**/*")}
    assert cli(*WRITER, "--repeats", 2, "--out", finished).returncode == 0
    other = cli(*WRITER, "--max-steps", 3, "--screen", "1280x720", "--out", finished)
    assert other.returncode == 2
    assert "width (1920 and 1280)" in other.stderr
    assert "max_steps (None and 3)" in other.stderr
    assert before == {path: path.stat().st_mtime_ns for path in finished.glob("episodes/**/*")}


@pytest.mark.fault("irreproducible-score")
def test_a_run_is_not_resumed_with_an_agent_that_was_edited(tmp_path):
    source = "import deskgym\nclass Mine(deskgym.BaseAgent):\n    def step(self, _): return {!r}\n"
    (tmp_path / "task.py").write_text(
        "import deskgym, deskgym.bench.scheduling as s\nTASK = deskgym.Task(id='a/b', domain='a', build=s._scenario)"
    )
    command = "run task.py --agent mine:Mine --provider deskgym.bench.scheduling:StandIn --out run"
    (tmp_path / "mine.py").write_text(source.format("DONE"))
    assert cli(*command.split(), cwd=tmp_path).returncode == 0
    (tmp_path / "mine.py").write_text(source.format("FAIL "))
    assert "differs in hash of the agent" in cli(*command.split(), cwd=tmp_path).stderr


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.sampled(1)
@pytest.mark.fault("desktops-left-behind")
def test_a_killed_run_leaves_no_desktop_and_resumes(provider, tmp_path, how):
    out, mark = tmp_path / "run", tmp_path / "mark"
    command = ["run", TASK_FILE, "--agent", "sample_agents:HangsInItsSecondEpisode", "--repeats", "2", "--out", out]

    with subprocess.Popen([DESKGYM, *command], env=environment(HANG_MARK=mark)) as runner:
        try:
            wait_for(mark.exists, "the second episode")
            assert "Another process" in cli(*command).stderr
            processes = descendants(runner.pid)
        finally:
            runner.send_signal(how)
    wait_for(lambda: not any(map(alive, processes)), "the desktop to end", 30)
    assert (report(out)["summary"]["scored"], report(out)["summary"]["unfinished"]) == (1, 1)
    for half_written in (".a.partial", "episodes/test.note/seed-1/attempt-1/.b.partial"):
        (out / half_written).touch()
    assert cli(*command).returncode == 0
    assert not list(out.rglob("*.partial"))
    first, second = report(out)["episodes"]
    assert (first["score"], first["attempt"], second["score"], second["attempt"]) == (1, 1, 1, 2)
    assert second["failures"][0]["cause"] == "The run was interrupted."


def test_a_lost_desktop_is_retried_in_plain_sight(provider, tmp_path):
    result = cli("run", TASK_FILE, "--agent", "sample_agents:LosesItsDesktopOnce", "--out", tmp_path)
    assert result.returncode == 0
    assert "Attempts that gave no grade: 1" in result.stdout
    (episode,) = report(tmp_path)["episodes"]
    assert (episode["score"], episode["failures"][0]["phase"]) == (1, "step")


def test_an_error_has_no_score_and_exits_with_1(provider, tmp_path, finished):
    result = cli("run", TASK_FILE, "--agent", "sample_agents:HasAnOutage", "--retries", 1, "--out", tmp_path)
    assert result.returncode == 1
    assert "error in phase agent: No model answers." in result.stdout
    found = report(tmp_path)
    (episode,) = found["episodes"]
    assert (episode["status"], episode["score"], len(episode["failures"])) == ("error", None, 2)
    assert found["summary"]["mean_score"] is None
    assert "agent (sample_agents:Writer and sample_agents:HasAnOutage)" in cli("report", finished, tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ("run smoek --agent noop", "nearest match is 'smoke'"),
        ("run smoke --agent solutoin", "nearest match is 'solution'"),
        ("run smoke --agent sample_agents:Writter", "nearest match is 'Writer'"),
        ("run smoke --agent nowhere:Agent", "No module named 'nowhere'"),
        ("run smoke --agent pathlib:Path", "subclass of deskgym.BaseAgent"),
        ("run smoke --agent sample_agents:NeedsArguments", "cannot be built"),
        ("run smoke --agent noop --screen big", "WIDTHxHEIGHT"),
        ("run smoke --agent noop --assets nowhere", "does not exist"),
        ("run smoke --agent noop --workers 0", "--workers"),
        ("tasks missing.json", "There is no file"),
        ("report .", "not a run"),
    ],
)
def test_bad_usage_exits_with_2_and_writes_nothing(tmp_path, arguments, told):
    result = cli(*arguments.split(), cwd=tmp_path)
    assert result.returncode == 2
    assert told in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_folder_with_other_files_or_a_later_format_is_left_alone(provider, tmp_path):
    (tmp_path / "thesis.tex").touch()
    assert "holds other files" in cli("run", "smoke", "--agent", "noop", "--out", tmp_path).stderr
    (tmp_path / "manifest.json").write_text('{"format": 99}')
    assert "has format 99" in cli("report", tmp_path).stderr


def test_a_full_disk_is_one_sentence_and_leaves_no_partial_file(tmp_path, monkeypatch):
    (tmp_path / "kept").write_bytes(b"old")
    (tmp_path / ".full.partial").symlink_to("/dev/full")
    monkeypatch.setattr("secrets.token_hex", lambda _: "full")
    with pytest.raises(HostError, match="is full: free some space"):
        folders.RunFolder(tmp_path).write("kept", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("kept", b"old")]


def test_a_disk_that_takes_only_part_of_a_file_is_full_too(tmp_path):
    writer = f"""
import resource, signal, pathlib
from deskgym.runs.folder import RunFolder
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
RunFolder(pathlib.Path({str(tmp_path)!r})).write("long", bytes(101))
"""
    assert "HostError" in subprocess.run([sys.executable, "-Bc", writer], capture_output=True, text=True).stderr
    assert not list(tmp_path.iterdir())


def test_any_task_id_gets_a_folder_of_its_own():
    names = [folders.safe_name(name) for name in ("a/b", "a.b", "a_b", "A/b", "../..", "", "é", "è", "x" * 999)]
    assert len({name.lower() for name in names}) == len(names)
    assert all(name and "/" not in name and not name.startswith(".") and len(name) < 101 for name in names)


def test_an_episode_can_be_sent_to_another_process():
    spec = EpisodeSpec(select(["calc/*"])[0], 3, Settings(agent="noop", desktop=DesktopSpec()))
    assert pickle.loads(pickle.dumps(spec)) == spec
