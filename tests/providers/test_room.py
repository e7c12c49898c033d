"""More desktops than the memory can hold are refused, wherever a user gives a count."""

import json

import pytest
from helpers import TASK, TASK_FILE
from typer.testing import CliRunner

import deskgym
from deskgym.cli import app
from deskgym.container import cgroups, memory
from deskgym.core.desktop import DesktopSpec
from deskgym.core.errors import UsageError
from deskgym.providers import sizing


@pytest.fixture
def free(monkeypatch):
    def set_mib(mib):
        monkeypatch.setattr(memory, "free_bytes", lambda: mib << 20)

    set_mib(1000)
    return set_mib


def refusal(count, names):
    return rf"^{count} desktops at once need about [\d,]+ MiB .* 1,000 MiB are free: lower {names} to 2 or less"


@pytest.mark.parametrize(
    ("command", "names"),
    [
        (f"run {TASK_FILE} --agent noop --repeats 9 --workers 3", "--workers"),
        (f"run {TASK_FILE} --agent noop --repeats 9 --workers 2 --warm 1", "--workers plus --warm"),
        ("verify smoke --workers 3", "--workers"),
        ("serve smoke --port 0 --desktops 3", "--desktops"),
        ("serve smoke --port 0 --desktops 1 --warm 2", "--desktops plus --warm"),
    ],
)
def test_a_command_names_the_numbers_and_the_flag(provider, free, command, names, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=refusal(3, names)):
        CliRunner().invoke(app, command.split(), catch_exceptions=False)


def test_a_vector_environment_is_refused(provider, free):
    with pytest.raises(UsageError, match=refusal(3, "num_envs plus warm")):
        deskgym.make_vec([TASK], 2, warm=1, provider=provider)


def test_a_pool_and_forks_are_refused(provider, free):
    with deskgym.Pool(3) as pool, deskgym.make(TASK, provider=provider, pool=pool) as env:
        with pytest.raises(UsageError, match=refusal(3, "the pool's size")):
            env.prepare(1)
        with pytest.raises(UsageError, match=refusal(3, "the number of forks")):
            env.fork(3)


def test_osworlds_script_is_refused(provider, free, monkeypatch, tmp_path):
    from deskgym.osworld.scripts import run

    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "evaluation_examples/examples/os").mkdir(parents=True)
    (tmp_path / "evaluation_examples/test_all.json").write_text(json.dumps({"os": list("abc")}))
    for name in "abc":
        task = {"id": name, "instruction": "Nothing.", "config": [], "evaluator": {"func": "infeasible"}}
        (folder / f"{name}.json").write_text(json.dumps(task))
    with pytest.raises(UsageError, match=refusal(3, "--num_envs")):
        run.main(["--num_envs", "8"], multienv=True)


def test_what_was_measured_to_fit_is_not_refused_and_neither_is_one_desktop(provider, free):
    free(22 << 10)
    sizing.require_memory(provider, DesktopSpec(), {"--workers": 40})
    free(100)
    sizing.require_memory(provider, DesktopSpec(), {"--workers": 1, "--warm": 0})


def test_desktops_on_other_machines_are_not_refused(free):
    from deskgym.bench.scheduling import StandIn

    sizing.require_memory(StandIn(), DesktopSpec(), {"--workers": 10_000})


def test_what_a_pod_or_a_batch_job_already_holds_is_not_free(tmp_path):
    files = {"job/memory.max": "1000", "job/memory.stat": "anon 300\nfile 600\nshmem 100", "job/step/memory.max": "max"}
    for name, text in (files | {"own": "0::/job/step"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cgroups.own_room(tmp_path, tmp_path / "own") == 600
