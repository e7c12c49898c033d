"""What is said about a host that lacks something."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import cli

from deskgym.container import cgroups, host, ids
from deskgym.core.errors import HostError
from deskgym.providers.sandbox import SandboxProvider


@pytest.mark.fault("late-missing-key")
def test_a_missing_package_is_named_with_its_fix(monkeypatch, tmp_path):
    monkeypatch.setattr(host, "SEARCH_PATH", str(tmp_path))
    with pytest.raises(HostError, match=r"^A system package is missing: run `sudo apt-get install runc"):
        SandboxProvider().prepare()


def test_a_full_disk_is_refused_before_the_build(monkeypatch, tmp_path):
    monkeypatch.setenv("DESKGYM_CACHE", str(tmp_path))
    nearly_full = shutil.disk_usage(tmp_path)._replace(free=1 << 30)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(HostError, match=r"needs 6 GiB .* 1.0 GiB are free: .* DESKGYM_CACHE"):
        SandboxProvider().prepare()


def test_subordinate_ids_are_read_or_a_free_range_is_offered(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "geteuid", lambda: 4321)
    for name in ("subuid", "subgid"):
        (tmp_path / name).write_text("other:100000:65536\n4321:165536:10\n")
    assert "sudo usermod --add-subuids 165546-231081 --add-subgids 165546-231081" in ids.lacking(tmp_path)
    assert ids.host_ids(tmp_path).single
    for name, start in (("subuid", 300000), ("subgid", 400000)):
        (tmp_path / name).write_text(f"4321:{start}:65536\n")
    assert ids.host_ids(tmp_path) == ids.Ids(300000, 400000, rootless=True)


def test_with_unified_groups_the_nearest_ancestor_that_can_limit_is_used(tmp_path):
    for group, controllers in (("", "cpu memory pids"), ("user", "memory pids"), ("user/app.scope", "")):
        (tmp_path / group).mkdir(exist_ok=True)
        (tmp_path / group / "cgroup.subtree_control").write_text(controllers)
        (tmp_path / group / "cgroup.procs").touch()
    Path(tmp_path, "own").write_text("0::/user/app.scope\n")
    (parent,) = cgroups.parents(tmp_path, tmp_path / "own")
    assert parent.path == tmp_path / "user"
    assert parent.settings(1, 9) == {"memory.max": 1 << 20, "memory.swap.max": 0, "pids.max": 9}


def test_doctor_tries_a_real_desktop(provider):
    result = cli("doctor", "--provider", "sandbox")
    assert result.returncode == 0, result.stdout
    assert [line[:2] for line in result.stdout.splitlines()[-8:]] == ["ok"] * 8, result.stdout
    assert provider.prepare() in result.stdout
