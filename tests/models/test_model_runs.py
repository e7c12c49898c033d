"""Model agents under `deskgym run` and `deskgym osworld run`."""

import base64
import json
import re

import pytest
from commands import command, report
from helpers import TASK_FILE, cli
from vendors import KEY, Fault, Say

from deskgym.agents import build_agent
from deskgym.agents.settings import AgentSettings
from deskgym.core.errors import UsageError
from deskgym.core.selection import select
from deskgym.providers.sandbox import SandboxProvider
from deskgym.runs import driver
from deskgym.runs.folder import RunFolder
from deskgym.runs.records import Settings

SMALL = ("--screen", "640x480", "--retries", 0)


def load(path):
    return json.loads(path.read_bytes())


def writer(request):
    """It is first unclear, then writes the note, and then ends."""
    word = re.search(r"word\d+", request.text)[0]
    if "note.txt" in request.text:
        return "```DONE```"
    if "could not be used" in request.text:
        return f"```python\nprint({word!r}, end='', file=open('note.txt', 'w'), flush=True)\n```"
    return "I would rather not say."


def restored(attempt, name):
    """A stored call, with its pictures as they were sent."""

    def picture(it):
        return it["prefix"] + base64.b64encode((attempt / it["$image"]).read_bytes()).decode() if "$image" in it else it

    return json.loads((attempt / name).read_bytes(), object_hook=picture)


@pytest.mark.fault("prompts-not-stored")
def test_a_run_is_recorded_stops_at_its_cost_resumes_and_is_replayed(provider, vendors, tmp_path):
    vendors.brain, out = writer, tmp_path / "run"
    run = ["run", TASK_FILE, "--model", "local", "--temperature", 0.3, "--set", "history=2", "--repeats", 2]
    run += ["--price", "1000,0", *SMALL, "--out", out]
    stopped = cli(*run, "--max-cost", 4)
    assert (stopped.returncode, vendors.count) == (1, 4)
    assert "has cost $4.00" in stopped.stderr and "1 unfinished" in stopped.stdout
    with pytest.raises(UsageError, match=r"option history \(2 and 5\)"):
        command(*run, "--set", "history=5")
    resumed = command(*run, "--max-cost", 100)
    assert "2 of 2 episodes passed" in resumed
    assert "Model calls: 7." in resumed and "Cost: $7.00. Retries: 0. Unparsable replies: 3." in resumed
    found = report(out)
    assert [each["usage"]["cost"] for each in (found["summary"], *found["episodes"])] == [7, 3, 3]
    assert found["episodes"][1]["failures"][0]["usage"]["cost"] == 1

    settings = load(out / "manifest.json")["settings"]
    assert (settings["agent"], settings["model"], settings["temperature"]) == ("prompt", "local", 0.3)
    assert (settings["options"]["history"], settings["options"]["tree_tokens"]) == (2, 10_000)
    attempt = out / "episodes/test.note/seed-0/attempt-1"
    step = load(attempt / "step-0001.json")
    assert (step["usage"]["unparsable"], step["usage"]["cost"], len(step["calls"])) == (1, 2, 2)
    image = load(attempt / step["calls"][0])["request"]["messages"][1]["content"][1]["image_url"]
    assert image["url"]["$image"] == "step-0000.png"
    calls = [restored(attempt, name) for file in sorted(attempt.glob("step-*.json")) for name in load(file)["calls"]]
    assert [(call["request"], call["reply"], call["reasoning"], call["stop_reason"]) for call in calls] == [
        (request.body, writer(request), "Let me think.", "stop") for request in vendors.requests[:3]
    ]

    again = ["run", TASK_FILE, "--agent", "replay", "--set", f"from={out}", "--seed", 1, "--repeats", 2]
    with pytest.raises(UsageError, match="--screen 640x480"):
        command(*again, "--warm", 0, "--out", tmp_path / "again")
    command(*again, *SMALL, "--warm", 0, "--out", tmp_path / "again")
    replayed = report(tmp_path / "again")["episodes"]
    assert [(each["status"], each["score"], each["steps"]) for each in replayed] == [
        ("scored", 1, 2),
        ("skipped", None, 0),
    ]

    command("skills", out, "--out", tmp_path / "skills.json")
    skills = load(tmp_path / "skills.json")["skills"]
    assert [skill["goal"] for skill in skills] == [each["instruction"] for each in found["episodes"]]
    assert all("note.txt" in step for skill in skills for step in skill["steps"])


def test_a_wrong_key_stops_the_run_and_an_outage_is_an_error(provider, vendors, tmp_path):
    run = ["run", TASK_FILE, *SMALL, "--warm", 0, "--model-retries", 1, "--out", tmp_path]
    vendors.key = "sk-another-one"
    with pytest.raises(UsageError, match="The key in ANTHROPIC_API_KEY was refused for the model 'claude-sonnet-5-5'"):
        command(*run, "--agent", "claude", "--repeats", 50)
    assert report(tmp_path)["episodes"] == []
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*.json"))
    vendors.key, vendors.brain = KEY, Fault(503)
    command(*run, "--model", "local")  # Nothing was scored, so the folder takes another model.
    (episode,) = report(tmp_path)["episodes"]
    assert (episode["status"], episode["score"], episode["phase"], vendors.count) == ("error", None, "agent", 2)


def test_a_model_that_runs_out_of_words_or_time_has_not_given_up(provider, vendors, tmp_path):
    (file := tmp_path / "task.py").write_text(
        "from deskgym import Scenario, Task\n"
        "def build(rng): return Scenario(instruction='Fly.', setup=[], checks=[], feasible=False)\n"
        "TASK = Task(id='test/fly', domain='test', build=build)\n"
    )
    # The pause that the service asks for is longer than the limit, and is not the agent's time.
    vendors.script = ["No.", "No.", "No.", Fault(429, {"Retry-After": "6"}), "```WAIT```"]
    vendors.brain = "```\ntime.sleep(5)\n```"
    settings = Settings(agent="prompt", model="local", max_seconds=5, desktop={"width": 640, "height": 480})
    driver.run(select([str(file)]), [0, 1], settings, tmp_path / "run", retries=0)
    results = RunFolder(tmp_path / "run").results().values()
    assert [(each.score, each.ending, each.steps) for each in results] == [(0, "unparsable", 1), (0, "out-of-time", 2)]


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"agent": "prompt"}, "needs --model"),
        ({"agent": "prompt", "model": "m", "options": {"histroy": "1"}}, "nearest match is 'history'"),
        ({"agent": "prompt", "model": "m", "options": {"scale": "nan"}}, "scale"),
        ({"agent": "prompt", "model": "m", "temperature": 9}, "temperature"),
        ({"agent": "claude", "observation": "som"}, "needs the observation screenshot"),
        ({"agent": "claude", "model": "openai:gpt-5.5"}, "cannot use a model at openai"),
        ({"agent": "planner", "model": "m", "options": {"pixels": "off", "ocr": "off"}}, "would see nothing"),
        ({"agent": "replay"}, "--set from=DIR"),
        ({"agent": "noop", "model": "m"}, "takes no 'model'"),
    ],
)
def test_bad_settings_are_named(vendors, settings, told):
    with pytest.raises(UsageError, match=told):
        build_agent(AgentSettings.given(**settings))


@pytest.mark.fault("late-missing-key")
@pytest.mark.parametrize(
    "flags",
    [
        "--agent gemini",
        "--agent planner --model local --set ocr=off --set grounder=gemini-3",
        "--agent noop --user gemini-3",
        "--agent noop --judge gemini-3",
    ],
)
def test_a_missing_key_is_told_before_a_desktop_starts(vendors, tmp_path, monkeypatch, flags):
    started = []
    monkeypatch.setattr(SandboxProvider, "start", lambda *given: started.append(given))
    monkeypatch.setenv("GEMINI_API_KEY", "")
    with pytest.raises(UsageError, match="set GEMINI_API_KEY"):
        command("run", TASK_FILE, *flags.split(), "--out", tmp_path / "run")
    assert (started, list(tmp_path.iterdir())) == ([], [])


def test_an_agent_with_predict_runs_and_its_calls_are_recorded(provider, vendors, tmp_path):
    vendors.brain = writer
    agent = ["--agent", "mm_agents.agent:PromptAgent", "--model", "gpt-4o", "--set", "max_trajectory_length=1"]
    shown = command("run", TASK_FILE, *agent, "--observation", "som", *SMALL, "--out", tmp_path)
    assert "1 of 1 episodes passed" in shown and "Model calls: 3" in shown
    assert re.search(r"index\ttag\tname\ttext\n(.*\n)*\d+\t[\w-]+\tTerminal", vendors.last.text)


@pytest.mark.parametrize(
    "agent", [[], ["--agent", "claude", "--observation_type", "screenshot"]], ids=["run.py", "claude"]
)
def test_osworlds_script_takes_a_model(provider, vendors, tmp_path, agent):
    (examples := tmp_path / "evaluation_examples/examples/os").mkdir(parents=True)
    task = {"id": "fly", "instruction": "Fly.", "config": [], "evaluator": {"func": "infeasible"}}
    (examples / "fly.json").write_text(json.dumps(task))
    (tmp_path / "evaluation_examples/test_all.json").write_text('{"os": ["fly"]}')
    vendors.script = ["```python\npyautogui.moveTo(300, 200)\n```", "```FAIL```"]
    if agent:
        vendors.script = [
            Say("", [("mouse_move", {"coordinate": [300, 200]}), ("cursor_position", {})]),
            "[INFEASIBLE]",
        ]
    model = "claude-opus-5-5" if agent else "gpt-4o"
    result = cli(
        "osworld", "run", "--model", model, *agent, "--screen_width", 640, "--screen_height", 480, cwd=tmp_path
    )
    assert result.returncode == 0, result.stdout + result.stderr
    folder = tmp_path / "results/pyautogui" / ("screenshot" if agent else "a11y_tree") / model / "os/fly"
    assert float((folder / "result.txt").read_text()) == 1
    assert load(folder / "outcome.json")["usage"]["calls"] == len(list(folder.glob("calls/*"))) == 2
    assert ("X=300,Y=200" if agent else "position (top-left x&y)") in vendors.last.text
    assert agent or [vendors.last.body[name] for name in ("temperature", "top_p", "max_tokens")] == [1, 0.9, 1500]
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
