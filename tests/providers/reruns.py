"""Running other tests again in a process of their own: as an ordinary user, on Podman, or on a small host."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from own_podman import STORE, podman

from deskgym.container import cgroups
from deskgym.desktop.waiting import wait_for
from deskgym.providers import load_provider

GESTURES = Path(__file__).parent.with_name("gestures")
STARVING = Path(__file__).with_name("starving.py")
SMALL_HOST_MIB = 1200


def rerun(*arguments, user=None, provider="sandbox"):
    """`arguments` go to pytest. The tests must get their provider from `chosen_provider`."""
    command = ["env", f"TEST_PROVIDER={provider}", sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
    command += ["--quiet", "--tb=short", *map(str, arguments)]
    done = user(*command) if user else subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def chosen_provider():
    """The sandbox, or with TEST_PROVIDER=podman the tests' own Podman, which has imported the image."""
    if os.environ.get("TEST_PROVIDER") != "podman":
        yield load_provider("sandbox")
        return
    with podman(STORE) as address, pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONTAINER_HOST", address)
        engine = load_provider("podman")
        assert engine.builder().contents(), "Run test_podman.py: it imports the image."
        yield engine


@contextmanager
def small_host():
    """A memory control group stands for a small host. This process is in it, and so are those that it starts."""
    parent = next((parent for parent in cgroups.parents() if "memory" in parent.controllers), None)
    if not parent or parent.unified:
        pytest.skip("it needs version 1 control groups")
    (small := parent.path / f"small-host-{os.getpid()}").mkdir()
    try:
        for name, value in parent.settings(SMALL_HOST_MIB, 0).items():
            if (small / name).exists():
                (small / name).write_text(str(value))
        (small / "cgroup.procs").write_text("0")
        yield
    finally:
        (parent.path / "cgroup.procs").write_text("0")
        wait_for(lambda: not (small / "cgroup.procs").read_text(), "the small host's processes to end", 30)
        small.rmdir()
