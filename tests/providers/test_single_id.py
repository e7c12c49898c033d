"""A user who has no sudo, no subordinate ids and not even an account, as on a shared cluster."""

import json
import sys
from pathlib import Path

import pytest
from helpers import DESKGYM, by_commit, cli
from ordinary_user import ordinary_user
from own_ray import needs_root
from reruns import GESTURES, STARVING, rerun, small_host

import deskgym

pytestmark = [pytest.mark.alone, pytest.mark.lengthy, pytest.mark.timeout(1200), needs_root]
USER = 54321
PROBE = """
import deskgym
with deskgym.make("system/archive-report") as env:
    env.reset(seed=0)
    for script in ("id -un", "sudo -n true", "ls /proc/1/fd", "pgrep 'Xvf[b]'", "kill -KILL 1 -1"):
        print(env.desktop.run(["bash", "-c", script]).returncode == 0)
    print(env.grade().score)
"""


@pytest.fixture(scope="module")
def as_user():
    with ordinary_user(USER, Path(__file__).parents[2], options=["--no-new-privs"]) as user:
        yield user


@pytest.fixture(scope="module")
def imported(as_user, provider):
    before = as_user(DESKGYM, "image", "build")
    assert (before.returncode, "`deskgym image import FILE.tar` here" in before.stderr) == (1, True), before.stderr
    archive = as_user.home / "image.tar"
    assert cli("image", "export", archive).returncode == 0
    done = as_user(DESKGYM, "image", "import", "image.tar")
    archive.unlink()
    assert done.stdout.strip() == provider.prepare(), done.stderr
    return as_user


def test_the_smoke_solutions_pass_and_a_task_that_needs_root_is_skipped(imported, request):
    tasks = [task.id for task in deskgym.load_tasks("smoke")]
    tasks = tasks if request.config.getoption("--every-case") else by_commit().sample(tasks, 2)
    step = {"type": "execute", "parameters": {"command": "echo {CLIENT_PASSWORD} | sudo -S true", "shell": True}}
    rooted = {"id": "rooted", "instruction": "Nothing.", "config": [step], "evaluator": {"func": "infeasible"}}
    (imported.home / "rooted.json").write_text(json.dumps(rooted))
    done = imported(DESKGYM, "run", *tasks, "rooted.json", "--agent", "solution", "--workers", 2, "--out", "run")
    *played, skipped = json.loads(imported(DESKGYM, "report", "run", "--json").stdout)["episodes"]
    assert [each["score"] for each in played] == [1] * len(tasks), done.stderr
    assert (skipped["status"], skipped["reason"]) == ("skipped", "The task needs what the provider lacks: root.")


def test_the_daemon_is_out_of_reach_though_it_has_the_same_id(imported):
    done = imported(sys.executable, "-c", PROBE)
    assert done.stdout.split()[:4] + done.stdout.split()[5:] == ["True", "False", "False", "False", "0.0"], done.stderr


def test_the_disk_is_an_ordinary_one(imported):
    rerun(GESTURES / "test_disk.py", user=imported)


def test_a_kill_for_memory_is_an_error_only_if_it_was_the_hosts(imported):
    with small_host():
        rerun(STARVING, user=imported)
