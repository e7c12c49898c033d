"""`deskgym osworld`, as its users call it."""

import json
import textwrap
from types import SimpleNamespace

import av
import lib_run_single
import pytest
from api_tasks import WEB, WRITE, note_task
from desktop_env.desktop_env import DesktopEnv
from filelock import FileLock
from helpers import cli, report

from deskgym.core.errors import UsageError
from deskgym.osworld.result_trees import ResultTree
from deskgym.osworld.scripts import episode, execute, quickstart, run, show_result

AGENT = f"""
class Writer:
    def __init__(self, model, temperature):
        self.name = f"{{model}} at {{temperature}}"

    def reset(self, _logger=None):
        _logger.info("I am %s", self.name)

    def predict(self, instruction, obs):
        if "error" not in obs:
            return "first", [{{"action_type": "CLICK", "x": 1}}]
        return obs["error"], [{WRITE!r}, "DONE", "never"]
"""


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(content) if isinstance(content, str) else json.dumps(content))


def examples(root, *tasks):
    files = {f"examples/os/{task['id']}.json": task for task in tasks}
    write(root / "evaluation_examples", files | {"test_all.json": {"os": [task["id"] for task in tasks]}})


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_run_writes_the_result_tree_and_resumes(provider, tmp_path):
    examples(tmp_path, note_task("bad", config=7), WEB, note_task(), note_task("held"))
    model = tmp_path / "results/pyautogui/screenshot/org/m"
    write(tmp_path, {"mine.py": AGENT})
    write(model, {"os/note/old/step.png": "", "os/held/traj.jsonl": "", "gimp/other/traj.jsonl": ""})
    command = ["osworld", "run-multienv", "--agent", "mine:Writer", "--model", "org/m", "--headless", "--num_envs", 2]
    with FileLock(model / "os/held/.lock"):
        done = cli(*command, cwd=tmp_path)
        assert done.returncode == 2 and "bad.json is not a valid task: config" in done.stderr, done
        task = model / "os/note"
        assert (task / "result.txt").read_text() == "1.0\n" and not (task / "old").exists()
        assert (model / "os/held/traj.jsonl").exists() and (model / "gimp/other/traj.jsonl").exists()
        assert not (model / "os/web/result.txt").exists()
        steps = lines(task / "traj.jsonl")
        assert [(step["step_num"], step["done"]) for step in steps] == [(1, False), (2, False), (2, True)]
        assert steps[1]["response"] == "CLICK needs the parameter 'y'."
        assert all((task / step["screenshot_file"]).read_bytes().startswith(b"\x89PNG") for step in steps)
        assert (task / "runtime.log").read_text() == "I am org/m at 1.0\n"
        with av.open(task / "recording.mp4") as video:
            assert next(video.decode(video=0)).width == 1920
        summary = json.loads((tmp_path / "results/summary/results.json").read_text())
        assert {(each["task_id"], each["status"], each["score"]) for each in summary} == {
            ("note", "success", 1),
            ("web", "skipped", None),
        }
        assert "Without a result: 368 of 369 (1 skipped" in done.stdout and "Not comparable" in done.stdout
        scored, skipped = report(tmp_path / "results")["episodes"]
        assert (scored["score"], scored["steps"], scored["ending"], skipped["status"]) == (1, 2, "done", "skipped")
        assert scored["grade"]["checks"][0]["actual"] == "hello"
        assert "--max_steps was 15" in cli(*command, "--max_steps", 3, cwd=tmp_path).stdout
    assert lines(task / "traj.jsonl") == steps


def test_a_harness_error_is_no_score_and_the_next_task_runs(provider, tmp_path, monkeypatch):
    impossible = note_task("impossible", evaluator={"func": "infeasible"})
    broken = impossible | {
        "id": "broken",
        "config": [{"type": "launch", "parameters": {"command": ["no-such-program"]}}],
    }
    examples(tmp_path, broken, impossible, note_task("unsolved"))
    monkeypatch.chdir(tmp_path)
    assert run.main(["--agent", "solution", "--headless", "False"]) == 1
    folder = tmp_path / "results/pyautogui/a11y_tree/solution"
    assert json.loads((folder / "all_result.json").read_text()) == {"os": {"impossible": 1}}
    assert sorted(log.name.split("-")[0] for log in (tmp_path / "logs").iterdir()) == ["debug", "normal", "sdebug"]
    assert "no-such-program" in lines(folder / "os/broken/traj.jsonl")[0]["Error"]
    assert json.loads((folder / "os/unsolved/outcome.json").read_text())["status"] == "skipped"


def test_the_osworld_protocol_pauses_and_tells_the_agent_nothing(provider, tmp_path, monkeypatch):
    slept, seen, scores = [], [], []
    monkeypatch.setattr(episode, "time", SimpleNamespace(sleep=slept.append))
    agent = SimpleNamespace(predict=lambda _, obs: seen.append(obs) or ("", ["1 / 0"]))
    args = SimpleNamespace(sleep_after_execution=0, protocol="osworld")
    with DesktopEnv(require_a11y_tree=False) as env:
        lib_run_single.run_single_example(agent, env, note_task(), 2, "Go.", args, str(tmp_path), scores)
    assert (slept, scores, ["error" in obs for obs in seen]) == ([60, 20], [0], [False, False])


def test_quickstart(provider, capsys):
    assert quickstart.main(["--headless", "True"]) == 0
    assert "Score: 1.0" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--agent prompt", "needs --model"),
        ("--agent noop --domain oss", "nearest match is 'os'"),
        ("--agent noop --model ../up", "cannot name a folder"),
        ("--agent json:JSONDecoder", "a class with `predict`"),
        ("--agent noop --provider_name xen", "no provider 'xen'"),
        ("--agent noop --test_config_base_dir elsewhere", "no folder elsewhere"),
    ],
)
def test_bad_flags(tmp_path, monkeypatch, arguments, said):
    examples(tmp_path, note_task())
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=said):
        run.main(arguments.split())


def test_show_result_reads_what_osworld_wrote(tmp_path, capsys):
    scores = {"vlc/a": "True", "vlc/b": "False\n", "chrome/c": "0.5", "os/d": f"open({str(tmp_path / 'ran')!r}, 'w')"}
    write(model := tmp_path / "pyautogui/som/a/b", {f"{name}/result.txt": text for name, text in scores.items()})
    show_result.main(["--result_dir", str(tmp_path), "--model", "a/b", "--detailed"])
    said = capsys.readouterr().out
    assert "Daily Scored: 3 Success Rate: 50.00% (1.50/3)" in said and "Not comparable" in said
    assert "366 of 369 (0 skipped, 1 errors" in said and not (tmp_path / "ran").exists()
    assert json.loads((model / "all_result.json").read_text())["vlc"] == {"a": 1, "b": 0}
    with pytest.raises(UsageError, match="has no results"):
        show_result.main(["--result_dir", str(tmp_path), "--model", "a"])


@pytest.mark.parametrize(
    ("image", "protocol", "comparable"),
    [("osworld-1", "osworld", True), ("osworld-1", "deskgym", False), ("1", "osworld", False)],
)
def test_only_osworlds_machine_and_protocol_are_comparable(tmp_path, capsys, image, protocol, comparable):
    outcome = {"status": "scored", "score": 1, "corrected_score": 0.25, "image": image, "protocol": protocol}
    write(tmp_path / "pyautogui/som/m/os/a", {"result.txt": "1", "outcome.json": outcome})
    show_result.main(["--result_dir", str(tmp_path)])
    said = capsys.readouterr().out
    assert ("Not comparable" not in said) == comparable and "25.00%" in said and f"Image: {image}." in said


def test_damaged_files_beside_a_result_give_no_score_and_lose_none(tmp_path, capsys):
    files = {"os/a/result.txt": "1", "os/a/outcome.json": {"status": "scored", "score": 1}}
    files |= {"os/b/outcome.json": {"status": "error", "score": 0}, "args.json": {"temperature": "\ud800"}}
    write(model := tmp_path / "pyautogui/som/m", files)
    show_result.main(["--result_dir", str(tmp_path), "--detailed"])
    assert "Overall Scored: 1 Success Rate: 100.00%" in capsys.readouterr().out
    manifest, found = (tree := ResultTree(model)).look()
    assert manifest.settings.options == {} and list(found) == [("a", 0)]
    assert "args.json is damaged" in "".join(tree.notices)


def test_windows_results_count_against_the_windows_tasks(tmp_path, capsys):
    write(tmp_path / "pyautogui/som/m", {"excel/a/result.txt": "1"})
    show_result.main(["--result_dir", str(tmp_path)])
    assert "Without a result: 48 of 49" in capsys.readouterr().out


SCRIPT = """
    import multiprocessing, os, sys
    sys.path.insert(0, os.getcwd())

    def work(env, play):
        import lib_run_single, mm_agents.agent
        from desktop_env.providers.aws.manager import IMAGE_ID_MAP
        print(lib_run_single.WHOSE, mm_agents.agent.WHOSE, env.provider_name, play and len(env.reset()), flush=True)
        env.close()

    if __name__ == "__main__":
        from desktop_env.desktop_env import DesktopEnv
        env = DesktopEnv("vmware", path_to_vm="a.vmx", snapshot_name="ami-1", require_a11y_tree=False)
        print(*sys.argv[1:], flush=True)
        for method in ("fork", "spawn"):
            child = multiprocessing.get_context(method).Process(target=work, args=(env, method == "fork"), daemon=True)
            child.start()
            child.join()
        sys.exit(7)
"""


def test_exec_replaces_only_desktop_env_in_a_checkout(provider, tmp_path):
    theirs = dict.fromkeys(["lib_run_single.py", "mm_agents/agent.py"], "WHOSE = 'theirs'")
    write(tmp_path, theirs | {"desktop_env/__init__.py": "raise SystemExit('shadowed')", "run.py": SCRIPT})
    done = cli("osworld", "exec", "run.py", "--provider", "aws", "--help", cwd=tmp_path)
    assert done.stdout.splitlines() == [
        "--provider aws --help",
        "theirs theirs sandbox 4",
        "theirs theirs sandbox False",
    ], done.stderr
    assert done.returncode == 7


def test_exec_refuses_what_is_not_there(tmp_path):
    with pytest.raises(UsageError, match="no script"):
        execute.main([str(tmp_path / "run.py")])
    with pytest.raises(UsageError, match="no provider 'xen'"):
        execute.main(["--provider", "xen", __file__])


def test_a_run_skips_a_task_that_seems_to_need_the_network_and_finds_renamed_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DESKGYM_NETWORK", raising=False)
    task = note_task(instruction="Install a spelling checker.")
    write(tmp_path / "evaluation_examples", {"ubuntu_examples/os/note.json": task, "test_all.json": {"os": ["note"]}})
    assert run.main(["--agent", "noop"]) == 0
    (outcome,) = (json.loads(file.read_text()) for file in tmp_path.glob("results/**/os/note/outcome.json"))
    assert outcome["status"] == "skipped" and "installs something" in outcome["reason"]


def test_rollouts_are_summarised_by_task_and_never_overwritten(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples(tmp_path, note_task())
    scores = {"os/note/0/result.txt": "1", "os/note/1/result.txt": "0", "os/other/0/result.txt": "1"}
    write(model := tmp_path / "results/pyautogui/a11y_tree/noop", scores)
    assert show_result.main([]) == 0
    assert "Overall Scored: 2 Success Rate: 75.00%" in capsys.readouterr().out
    with pytest.raises(UsageError, match="holds rollouts"):
        run.main(["--agent", "noop"])
    assert all((model / name).exists() for name in scores)
