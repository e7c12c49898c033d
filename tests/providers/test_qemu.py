"""Our image on real QEMU, under software emulation. Its disk and its snapshot are kept between runs."""

import json
import socket
import subprocess
import tarfile
import time
from contextlib import closing
from xml.etree import ElementTree

import pytest
from helpers import TASK, cli, report, shell
from network_world import HOST, LINK_LOCAL, world
from own_ray import needs_root

import deskgym
from deskgym.core.desktop import DesktopSpec
from deskgym.core.errors import DesktopLost, HostError
from deskgym.providers import load_provider
from deskgym.providers.machines import own, qmp
from deskgym.providers.machines.base import Machine

pytestmark = [pytest.mark.alone, pytest.mark.timeout(1800)]
on_request = pytest.mark.skipif("not config.getoption('--every-case')", reason="It takes minutes: give --every-case")


@pytest.fixture(scope="module")
def qemu(provider):
    (started := load_provider("qemu")).clean()
    return started


def is_ready(provider, machine):
    return b"deskgym is ready" in (provider._folder / machine.name / "console").read_bytes() or None


@pytest.mark.lengthy
def test_a_fork_has_the_same_memory_disk_and_ports_and_then_goes_its_own_way(qemu, monkeypatch):
    with closing(qemu.start(DesktopSpec())) as first, socket.create_server(("127.0.0.1", 0)) as server:
        first.launch(["sleep", "4321"])
        first.write_file("shared", b"both")
        first.listen(7000, lambda: socket.create_connection(server.getsockname()))
        with closing(qemu.fork(first)) as second:
            second.write_file("shared", b"second")
            assert shell(first, "cat shared") == "both"
            assert ("sleep", "4321") in [each.argv for each in second.processes()]
            assert abs(int(shell(second, "date +%s")) - time.time()) < 30
            second.launch(["bash", "-c", "echo hello > /dev/tcp/127.0.0.1/7000"])
            assert server.accept()[0].recv(5) == b"hello"
            with closing(second.start_box(DesktopSpec(width=640, height=480, memory_mib=512))) as box:
                assert (
                    shell(box, "ls shared 2>/dev/null; find / -maxdepth 3 -name key -not -path '/proc/*'", root=True)
                    == ""
                )
            monkeypatch.setenv("DESKGYM_MACHINE_KEY", "another")
            machine = Machine("it", "127.0.0.1", qemu._running[second.name][0].ports(), list, str)
            with pytest.raises(HostError, match="has another machine key"):
                own.OWN.reach(machine, DesktopSpec())
            qmp.find(qemu._folder / second.name).kill()
            with pytest.raises(DesktopLost, match="QEMU ended with status -9"):
                second.screenshot()
        assert first.screenshot()
    assert not list(qemu._folder.glob("deskgym-*"))


@on_request
def test_an_episode_goes_on_from_a_snapshot_of_memory(qemu):
    with deskgym.make(TASK, provider=qemu, reward="checkpoints", allow="shell") as env:
        word = env.reset(seed=0)[0]["instruction"].split()[-1]
        chance = env.step("shell('echo $RANDOM$RANDOM | tee chance')")[0]["output"]
        (fork,) = env.fork()
        with fork, closing(env.snapshot()) as snapshot:
            seen, reward, *_ = fork.step(f"shell('cat chance; printf {word} > note.txt')")
            assert (snapshot.method, seen["output"], reward) == ("memory", chance, 1)
            assert env.step("DONE")[4]["score"] == 0
            assert env.restore(snapshot)[1]["steps"] == 1
            assert env.step("shell('cat chance')")[0]["output"] == chance
            assert fork.step("DONE")[4]["score"] == 1
    assert not list(qemu._folder.glob("deskgym-*"))


@on_request
def test_it_conforms(qemu):
    said = cli("doctor", "--provider", "qemu").stdout
    assert [line[:2] for line in said.splitlines()] == ["ok"] * 9, said


@on_request
def test_two_smoke_solutions_pass(qemu, tmp_path):
    done = cli(
        "run",
        "system/archive-report",
        "vlc/snapshot-prefix",
        "--agent",
        "solution",
        "--provider",
        "qemu",
        "--out",
        tmp_path,
    )
    assert [each["score"] for each in report(tmp_path)["episodes"]] == [1, 1], done.stderr


@on_request
@needs_root
def test_with_the_network_a_desktop_reaches_sites_but_not_the_host_or_metadata(qemu):
    qemu.prepare()
    with world() as (host, _):
        machine = host(qemu._launch, qemu.lease(), spec := DesktopSpec(width=640, height=480, network=True))
        try:
            with closing(
                host(machine.wait_for, lambda: is_ready(qemu, machine) and own._box(machine, spec), "it")
            ) as box:
                tried = ("site.test", HOST, LINK_LOCAL, "10.0.2.2", "10.0.2.15:5000")
                assert [it for it in tried if box.run(["curl", "-m30", f"http://{it}/"]).returncode != 7] == [
                    "site.test"
                ]
                assert shell(box, "curl -sm30 site.test") == "internet"
        finally:
            machine.destroy()


@on_request
def test_an_exported_appliance_holds_a_disk_that_boots_by_uefi_on_the_hardware_of_osworlds_guests(qemu, tmp_path):
    file = tmp_path / "an image.ova"
    assert cli("image", "export", file).returncode == 0
    with tarfile.open(file) as appliance:
        assert appliance.getnames() == ["deskgym.ovf", "deskgym.vmdk"]
        appliance.extractall(tmp_path, filter="data")
    file.unlink()
    disk, envelope = tmp_path / "deskgym.vmdk", ElementTree.parse(tmp_path / "deskgym.ovf")
    facts = {key.partition("}")[2]: value for each in envelope.iter() for key, value in each.items()}
    described = json.loads(subprocess.check_output(["qemu-img", "info", "--output=json", disk]))
    assert (int(facts["size"]), int(facts["capacity"])) == (disk.stat().st_size, described["virtual-size"])
    provider = load_provider(f"qemu@osworld:{disk}")
    provider.prepare()
    machine = provider._launch(provider.lease(), spec := DesktopSpec(width=640, height=480))
    try:
        machine.wait_for(lambda: is_ready(provider, machine), "it")
        with closing(own._box(machine, spec)) as box:
            assert shell(box, "cat /etc/hostname") == "desktop\n"
    finally:
        machine.destroy()
