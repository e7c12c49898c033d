"""Data sets, from runs on real desktops; filters and splits, from made runs."""

import json
from unittest.mock import patch

import pytest
from commands import command, report
from helpers import TASK, TASK_FILE, cli
from made_runs import png, result, write_run
from vendors import Say

import deskgym
from deskgym.agents.frames import Frame
from deskgym.agents.prompt.replies import read_actions
from deskgym.reports.run import read_runs
from deskgym.training.data import episodes, grounding, splits


def loaded(folder, **options):
    import datasets

    with patch.object(datasets.config, "HF_HUB_OFFLINE", True):
        return datasets.load_dataset(str(folder), cache_dir=str(folder.parent / "cache"), **options)


def lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


@pytest.fixture(scope="module")
def shown(provider, tmp_path_factory):
    run = tmp_path_factory.mktemp("run")
    options = "--agent demonstrator --set slips=1 --disturb update-prompt@1 --observation screenshot_a11y_tree"
    assert cli("run", "calc/line-totals", *options.split(), "--out", run).returncode == 0
    assert report(run)["episodes"][0]["score"] == 1
    return run


def test_datasets_loads_a_demonstration_with_its_slip_and_its_recoveries(shown, tmp_path):
    command("export", shown, "--out", tmp_path / "data")
    rows = loaded(tmp_path / "data", split="train")
    assert rows[0]["screenshot"].size == (1920, 1080)
    assert list(rows["step"]) == list(range(report(shown)["episodes"][0]["steps"] + 1))
    assert (list(rows["role"]).count("slip"), list(rows["role"]).count("recovery") >= 2) == (1, True)
    assert (rows[1]["events"], rows[-2]["actions"], rows[-1]["actions"]) == (["update-prompt"], ["done()"], [])
    with pytest.raises(deskgym.UsageError, match="exists"):
        command("export", shown, "--out", tmp_path / "data")


def test_a_chat_teaches_the_recovery_and_not_the_slip_in_words_that_the_prompt_agent_reads(shown, tmp_path):
    command("export", shown, "--format", "chat", "--out", tmp_path / "chat")
    examples = lines(tmp_path / "chat/train.jsonl")
    assert len(examples) == report(shown)["episodes"][0]["steps"] - 1
    for example in examples:
        parts = [part for message in example["messages"] for part in message["content"]]
        assert sum(part["type"] == "image" for part in parts) == len(example["images"])
        assert all((tmp_path / "chat" / name).is_file() for name in example["images"])
        assert [message["weight"] for message in example["messages"]] == [0] * (len(example["messages"]) - 1) + [1]
        assert read_actions(parts[-1]["text"], "elements", Frame(*[(1920, 1080)] * 3), None)
    assert any("by mistake" in it["messages"][-1]["content"][0]["text"] for it in examples if it["role"] == "recovery")
    assert len(loaded(tmp_path / "chat", data_files="train.jsonl", split="train")) == len(examples)


def test_a_grounding_pair_names_one_place(shown, tmp_path):
    command("export", shown, "--format", "grounding", "--out", tmp_path / "pairs.jsonl")
    pairs = lines(tmp_path / "pairs.jsonl")
    assert len({(it["image"], it["description"]) for it in pairs}) == len(pairs) > 100
    assert all(0 <= it["box"][0] < it["box"][2] <= 1920 and (tmp_path / it["image"]).is_file() for it in pairs)
    (left, top, _, bottom) = next(it["box"] for it in pairs if it["description"] == 'the menu "File"')
    assert left < 150 and top < bottom < 150


def test_what_the_overview_hides_gives_no_pair(provider):
    with deskgym.make(TASK, provider=provider, observation="a11y_tree") as env:
        env.reset(seed=0)
        turns = ["hotkey('ctrl', 'alt', 't')", "wait(window='user@')"], "press('win')"
        trees = [env.step(turn)[0]["elements"] for turn in turns]
    assert all("terminal" in {it.role for it in tree} for tree in trees)
    assert ["terminal" in {it.role for it in grounding._in_view(tree)} for tree in trees] == [True, False]


def test_a_models_chat_is_exported_as_it_was_sent_with_its_tokens(provider, vendors, tmp_path):
    entries = [{"token": "Done", "logprob": -0.25}, {"token": ".", "logprob": -1.5}]
    vendors.script.append(Say("Done.\n```DONE```", choice={"token_ids": [7, 8], "logprobs": {"content": entries}}))
    run = tmp_path / "run"
    command("run", TASK_FILE, "--model", f"mine@{vendors.url}", "--logprobs", "--out", run)
    assert (vendors.last.body["logprobs"], vendors.last.body["return_token_ids"]) == (True, True)
    with pytest.raises(deskgym.UsageError, match="No episode scored from 1 to 1"):
        command("export", run, "--out", tmp_path / "a.jsonl")
    command("export", run, "--out", tmp_path / "a.jsonl", "--min-score", 0)
    (example,) = lines(tmp_path / "a.jsonl")
    system, _, answer = example["messages"]
    assert system["content"][0]["text"] == vendors.last.body["messages"][0]["content"]
    assert (answer["content"][0]["text"], answer["reasoning_content"]) == ("Done.\n```DONE```", "Let me think.")
    assert (example["prompt_token_ids"], example["token_ids"], example["logprobs"]) == ([1, 2], [7, 8], [-0.25, -1.5])
    command("export", run, "--out", tmp_path / "data")
    assert loaded(tmp_path / "data", split="train")[0]["calls"][0]["token_ids"] == [7, 8]


def test_tasks_are_split_whole_and_scores_are_filtered(tmp_path):
    played = [result(f"calc/t{task}", seed % 2, seed) for task in range(20) for seed in range(3)]
    write_run(tmp_path / "run", [*played, result("calc/broken", None)], steps=True)
    arguments = "--test", 0.3, "--validation", 0.2, "--max-score", 0.5, "--out", tmp_path / "data"
    command("export", tmp_path / "run", *arguments)
    sides = loaded(tmp_path / "data")
    tasks = [set(sides[name]["task"]) for name in ("train", "validation", "test")]
    assert (sum(map(len, tasks)), len(set().union(*tasks))) == (20, 20)
    assert {score for side in sides.values() for score in side["score"]} == {0}


def test_seeds_that_start_alike_do_not_stand_on_two_sides(tmp_path):
    played = [result("calc/a", 1, seed, instruction=f"Variant {seed % 12}") for seed in range(24)]
    write_run(tmp_path, played, steps=True)
    sides, dropped = splits.Splits("seed", test=0.3).divide(
        list(episodes.chosen(read_runs([tmp_path]) * 2, 0, 1, None, None))
    )
    train, test = ({it.result.instruction for it in sides[name]} for name in ("train", "test"))
    assert train and test and not train & test
    assert dropped == 48 - len(sides["train"]) - len(sides["test"]) > 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--out a.parquet --test 0.1", "--out is a folder"),
        ("--out a.parquet --format chat", "ends in .jsonl"),
        ("--out a --test 0.6 --validation 0.4", "leave something"),
        ("--out a --task other", "No episode of those named"),
        ("--out a --format grounding", "screenshot_a11y_tree"),
        ("--out damaged", "step-0002.json is damaged"),
    ],
)
def test_a_wrong_export_says_why_and_leaves_nothing(tmp_path, monkeypatch, arguments, said):
    write_run(tmp_path / "run", [result(score=1)], steps=True)
    if "damaged" in arguments:
        next(tmp_path.rglob("step-0002.json")).write_text("{")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(deskgym.UsageError, match=said):
        command("export", "run", *arguments.split())
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and "run" not in file.parts]


def test_a_chat_from_osworlds_results_teaches_no_turn_without_its_task_and_screen(tmp_path):
    (episode := tmp_path / "pyautogui/screenshot/model/os/task").mkdir(parents=True)
    steps = [{"action": it, "response": f"So. ```{it}```", "screenshot_file": "1.png"} for it in ("WAIT", "DONE")]
    (episode / "traj.jsonl").write_text("\n".join(map(json.dumps, steps)))
    (episode / "result.txt").write_text("1")
    (episode / "1.png").write_bytes(png(1))
    export = "export", tmp_path / "pyautogui", "--out", tmp_path / "chat.jsonl"
    with pytest.raises(deskgym.UsageError, match="whose instruction was not kept"):
        command(*export)
    (episode / "task_instruction.jsonl").write_text('{"instruction": "Rest"}')
    command(*export)
    (example,) = lines(tmp_path / "chat.jsonl")
    assert example["messages"][-1]["content"][0]["text"] == "So.\n```\nDONE\n```"
