"""Choosing a provider, sizing a run, the conformance checks themselves, and archives of the image."""

import io
import os
import pwd
import socket
import subprocess
import tarfile
import threading
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from helpers import TASK_FILE, cli
from not_linux import elsewhere

from deskgym.container import cgroups, jobs
from deskgym.container.ids import host_ids
from deskgym.core import greeting
from deskgym.core.desktop import Footprint
from deskgym.core.errors import HostError, UsageError
from deskgym.image import archives, recipe
from deskgym.image.store import Store
from deskgym.providers import load_provider, sizing
from deskgym.providers.conformance import conformance
from deskgym.providers.sandbox import SandboxProvider


def test_on_another_system_the_package_imports_and_looks_for_docker(tmp_path):
    done = elsewhere("run", TASK_FILE, "--agent", "noop", "--workers", "auto", "--out", tmp_path)
    assert done.stderr.startswith("deskgym: Docker does not answer: start Docker, or set DOCKER_HOST."), done.stderr


@pytest.mark.parametrize("system", ["Darwin", "Windows"])
def test_make_demo_installs_no_system_package_there(system):
    command = ["make", "--dry-run", "demo", f"SYSTEM={system}"]
    steps = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert "deskgym run smoke" in steps and "system-packages" not in steps


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("qemu", ("deskgym", "")),
        (" qemu@osworld", ("osworld", "")),
        ("qemu@windows:C:\\VMs\\a@b.qcow2", ("windows", "C:\\VMs\\a@b.qcow2")),
        ("vmware@C:\\VMs\\Ubuntu.vmx", ("osworld", "C:\\VMs\\Ubuntu.vmx")),
        ("aws@deskgym:ami-1", ("deskgym", "ami-1")),
        ("docker@osworld", ("osworld", "")),
    ],
)
def test_a_providers_name_may_carry_a_guest_and_an_image(name, parts):
    assert ((provider := load_provider(name)).kind, provider.image) == parts


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        (["--provider", "sandbox@a.qcow2"], 2, "takes no image"),
        (["--provider", "qemu@absent.qcow2"], 1, "There is no machine or disk"),
        (["--provider", f"qemu@{__file__}"], 1, "is not a disk that boots"),
        (["--workers", "many"], 2, "--workers takes auto, or a number"),
    ],
)
def test_bad_choices_are_named(flags, status, said, tmp_path):
    done = cli("run", TASK_FILE, "--agent", "noop", "--out", tmp_path / "run", *flags)
    assert (done.returncode, said in done.stderr, (tmp_path / "run").exists()) == (status, True, False), done.stderr


def test_auto_workers_keep_to_the_limits_of_a_pod_or_a_batch_job(tmp_path, monkeypatch):
    limits = {"job/cpu.max": "150000 100000", "job/memory.max": str(8 << 30), "job/step/memory.max": "max"}
    limits |= {"job/step/cpu.max": "max 100000", "memory/old/memory.limit_in_bytes": str(3 << 30)}
    for name, text in (limits | {"own": "4:memory:/old\n0::/job/step"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    found = cgroups.own_limits(tmp_path, tmp_path / "own")
    assert found == (1.5, 3 << 30)
    monkeypatch.setattr(cgroups, "own_limits", lambda: found)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    monkeypatch.setattr(psutil, "virtual_memory", lambda kept=psutil.virtual_memory(): kept._replace(available=1 << 40))  # noqa: B008
    assert [sizing.fitting(Footprint(*each)) for each in ((0.25, 128), (0.25, 1024), (4, 8192))] == [6, 3, 1]


class Careless(SandboxProvider):
    """It hands out the same desktop again and again, and never destroys it."""

    def start(self, spec):
        self.desktop.close = lambda: None
        return self.desktop


def test_subordinate_ids_are_found_for_a_user_of_a_directory_service_and_past_comments(tmp_path, monkeypatch):
    """Such a service answers for one user, and lists none."""
    monkeypatch.setattr(pwd, "getpwall", list)
    monkeypatch.setattr(pwd, "getpwuid", lambda uid: SimpleNamespace(pw_name="ada"))
    monkeypatch.setattr(os, "geteuid", lambda: 4321)
    for name in ("subuid", "subgid"):
        (tmp_path / name).write_text("# name:start:count\n#ada:100000:65536\nada:300000:65536\n")
    assert host_ids(tmp_path).uid == 300000


def test_conformance_finds_a_provider_that_shares_and_keeps_its_desktops(desktop):
    Careless.desktop, close = desktop, desktop.close
    problems = {each.subject: each.message for each in conformance(Careless()) if each.level != "ok"}
    desktop.close = close
    assert problems == {
        "isolation": "A desktop reaches another's files or its loopback.",
        "reset": "A new desktop has the last one's files or programs.",
        "crash": "Not tried, since it could harm the host, or nothing would restore the desktop.",
        "clean-up": "A closed desktop still answers.",
    }


@pytest.mark.parametrize("other", [greeting.as_machine, greeting.as_host])
def test_the_greeting_refuses_another_key_and_an_echo_of_its_own_side(other):
    def answer(connection):
        with pytest.raises(greeting.WrongKey):
            other(connection, b"another key" if other is greeting.as_machine else b"key")

    ours, theirs = socket.socketpair()
    (thread := threading.Thread(target=answer, args=(theirs,))).start()
    with ours, theirs:
        with pytest.raises(greeting.WrongKey):
            greeting.as_host(ours, b"key")
        thread.join()


class Small:
    """A builder whose image is a few files."""

    def __init__(self, *members):
        self.layers, self._members = recipe.layers(), members

    def build(self):
        return recipe.Contents.of(self.layers, "a\t1")

    def produce(self, product, target):
        with tarfile.open(fileobj=target, mode="w|") as archive:
            for name, content in ((recipe.PACKAGE_LIST, b"a\t1"), *self._members):
                member = tarfile.TarInfo(name)
                if isinstance(content, str):
                    member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("DESKGYM_CACHE", str(tmp_path / "cache"))
    yield Store(host_ids())
    jobs.remove(tmp_path / "cache", host_ids())


def test_an_imported_image_keeps_its_id_and_writes_nothing_outside_its_folder(store, tmp_path):
    builder = Small(("link", "/"), (f"link{tmp_path}/by-link", b"x"), (f"{'../' * 9}{tmp_path}/by-name", b"x"))
    archives.export(builder, file := tmp_path / "an image.tar")
    assert store.adopt(file) == store.contents() == builder.build()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["an image.tar", "cache"]
    assert (store.prune(current=False), len(store.prune(current=True)), store.contents()) == ([], 1, None)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda data: data[:5000], "not a whole OCI archive"),
        (lambda data: b"", "not a whole OCI archive"),
        (lambda data: archives.entry("index.json", b"[" * 100_000) + bytes(1024), "not a whole OCI archive"),
        (lambda data: data.replace(b"a\t1", b"a\t2"), "is damaged"),
        (lambda data: data.replace(recipe.digest(recipe.layers()).encode(), b"0" * 16), "another release"),
        (lambda data: data.replace(f'"{archives.processor()}"'.encode(), b'"s390x"'), "is for s390x processors"),
    ],
)
def test_an_archive_that_does_not_fit_is_refused(store, tmp_path, spoil, said):
    archives.export(Small(), file := tmp_path / "image.tar")
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(UsageError, match=said):
        store.adopt(file)
    assert store.contents() is None


def test_an_export_replaces_no_file(tmp_path):
    (file := tmp_path / "image.qcow2").write_text("mine")
    assert (cli("image", "export", file).returncode, file.read_text()) == (2, "mine")
    with pytest.raises(HostError, match="Cannot write"):
        archives.export(Small(), file / "below.tar")
