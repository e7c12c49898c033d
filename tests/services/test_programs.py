"""The agent's programs and settings, read in boxes. A box stands in for the agent's desktop too."""

from contextlib import closing

import pytest

from deskgym import Evidence, Scenario
from deskgym.authoring import programs
from deskgym.authoring.programs import outcome, prints, run_in_box
from deskgym.authoring.settings import Gnome, jsonc
from deskgym.core.errors import BadResult, GuestError, HarnessError
from deskgym.desktop.setup import write_files
from deskgym.grading import engine
from deskgym.services import boxes

SUM = "print(sum(map(int, open('data/numbers.txt'))))"


@pytest.fixture(scope="module")
def agent(provider):
    with closing(boxes.start()) as box:
        yield box


@pytest.fixture
def graded(agent, tmp_path):
    def grade(source, more=(), seconds=30):
        folder = tmp_path.name
        write_files({f"{folder}/{path}": it for path, it in {"main.py": source, **dict(more)}.items()})(agent)
        run = run_in_box("sum", folder, ["python3", "main.py"], inputs={"data/numbers.txt": "40\n2\n"}, seconds=seconds)
        scenario = Scenario(instruction="Add.", setup=[], checks=[prints("sum", run, "42")])
        return engine.judge(scenario, engine.collect(scenario, agent, "done")).checks[0]

    return grade


@pytest.mark.fault("answer-in-reach")
@pytest.mark.parametrize("own", ["data/numbers.txt", "data", "data/numbers.txt/in the way"])
def test_hidden_inputs_take_the_place_of_the_agents(graded, agent, tmp_path, own):
    assert graded(SUM, {own: "1\n2\n"}).passed
    assert agent.read_file(f"{tmp_path.name}/{own}") == b"1\n2\n"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("print(3)", "not '42'"),
        ("print(42); 1 / 0", "ZeroDivisionError"),
        ("bytearray(2 << 30)", "MemoryError"),
        ("while True: print('x' * 99999)", "printed more than"),
    ],
)
def test_a_wrong_program_scores_zero(graded, source, reason):
    result = graded(source, {"data/numbers.txt": "1\n2\n"})
    assert result.score == 0 and reason in result.reason


def test_an_endless_program_scores_zero(graded):
    assert "more than 0.3 s" in graded("import time; time.sleep(99)", seconds=0.3).reason


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ENTRIES"])
def test_a_huge_folder_scores_zero(graded, monkeypatch, limit):
    monkeypatch.setattr(programs, limit, 1)
    assert "holds more than" in graded(SUM, {"notes.txt": ""}).reason


def test_only_the_folders_own_files_reach_the_box(agent):
    write_files({"project/python3": "#!/bin/sh\necho mine", "project/__pycache__/a.pyc": "", "outside": ""})(agent)
    agent.run(["ln", "-s", "/home/user/outside", "/home/user/project/link"])
    source = "import os; print(os.listdir(), os.path.exists('/home/user/outside'))"
    assert (
        outcome(run_in_box("ls", "project", ["python3", "-c", source]).collect(agent)).output == "['python3'] False\n"
    )


def test_a_box_that_does_not_start_is_the_harness_fault(graded, monkeypatch):
    def refuse(_):
        raise GuestError("no room")

    monkeypatch.setattr(boxes, "start", refuse)
    with pytest.raises(HarnessError, match="no room"):
        graded(SUM)


def test_gnome_settings_have_defaults_and_notice_other_changes(agent):
    def database(text):
        agent.write_file("keys/user", f"[org/gnome/desktop/interface]\n{text}\n".encode())
        assert not agent.run(["dconf", "compile", "/home/user/.config/dconf/user", "/home/user/keys"]).returncode

    folder = "/org/gnome/desktop/interface/"
    gnome = Gnome([folder])
    database("cursor-size=32")
    gnome.write(agent)
    database("clock-show-seconds=true\nclock-format=7")
    evidence = Evidence({gnome.probe.key: gnome.probe.collect(agent)}, "done")
    wanted = {f"{folder}clock-show-seconds": True, f"{folder}clock-format": "24h"}
    assert gnome.has("clock", wanted).judge(evidence).score == 1
    assert "cursor-size is 24, not 32" in gnome.untouched(wanted).judge(evidence).reason


def test_json_with_comments():
    assert jsonc(b'// a\n{"url": "http://x/*,]", /* b */ "list": [1, // c\n],}', {}) == {
        "url": "http://x/*,]",
        "list": [1],
    }
    assert jsonc(b"// nothing\n", []) == []
    for bad in (b"[]", b'{"a": 1 "b": 2}', b'"\\' * 400_000, b"[" * 400_000, b" " * (2 << 20), b"\xff"):
        with pytest.raises(BadResult):
            jsonc(bad, {})
