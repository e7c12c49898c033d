"""What a desktop cannot do, and what becomes of it when it or its owner is killed."""

import os
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import TASK, alive, as_root, descendants, groups_of, shell

import deskgym
from deskgym.container import cgroups, host
from deskgym.container.ids import host_ids
from deskgym.core.desktop import DesktopSpec
from deskgym.core.places import cache_folder
from deskgym.desktop.client import SessionHung
from deskgym.desktop.waiting import wait_for

needs_groups = pytest.mark.skipif(not cgroups.parents(), reason="this user can make no control groups")


def own(part):
    """The one process of this test's desktop whose command line holds `part`."""
    (pid,) = [pid for pid, command in descendants(os.getpid()).items() if part in command]
    return pid


@pytest.fixture
def solved(provider):
    """An episode in which the task has been done, and which has not ended."""
    with deskgym.make(TASK, provider=provider, memory_mib=700, disk_mib=200, processes=300) as env:
        env.reset(seed=1)
        env.step(env.scenario.solution)
        yield env


def test_root_in_a_desktop_is_nobody_on_the_host_and_sees_nothing_of_it(desktop, tmp_path):
    status = Path(f"/proc/{own('init.py')}/status").read_text()
    assert f"Uid:\t{host_ids().uid}\t" in status
    assert host_ids().uid not in (0, os.getuid())
    assert "Seccomp:\t2" in shell(desktop, "cat /proc/self/status")
    assert "No such file" in shell(desktop, f"ls {tmp_path}", root=True)
    assert not {"Xvfb", "runc"} & {each.name for each in desktop.processes()}
    assert "deskgym.guest.daemon" not in shell(desktop, "ps -ef", root=True)
    for script in (
        "unshare -Urm mount -t tmpfs x /mnt",
        "ls /proc/1/fd/3/",
        "prlimit --pid 1 --cpu=1",
        "rm /tmp/.X11-unix/X0",
    ):
        assert desktop.run(["bash", "-c", script], root=True).returncode, script
    assert shell(desktop, "find / -xdev -path '*deskgym/suite*' -o -path '*deskgym/grading*'", root=True) == ""


def test_a_desktop_has_a_loopback_of_its_own_and_no_other_network(provider, desktop):
    assert shell(desktop, "ls /sys/class/net/*/operstate | xargs grep -L down") == "/sys/class/net/lo/operstate\n"
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert "refused" in shell(desktop, f"socat -u tcp:127.0.0.1:{server.getsockname()[1]} -")
    assert "Errno 38" in shell(desktop, "python3 -c 'import socket; socket.socket(socket.AF_VSOCK)'")


def test_a_desktop_whose_session_hangs_is_replaced(provider, monkeypatch, caplog):
    def hang(_):
        monkeypatch.undo()
        raise SessionHung("The session did not end.")

    monkeypatch.setattr("deskgym.desktop.client.DaemonDesktop.finish_session", hang)
    with deskgym.make(TASK, provider=provider) as env:
        env.reset()
        assert shell(env.desktop, "pgrep -cx gnome-shell") == "1\n"
        assert str(descendants(os.getpid())).count("keeper.py") == 1
    assert "The session did not end." in caplog.text


def test_nothing_carries_over_to_the_next_desktop(provider, desktop):
    shell(desktop, "touch /etc/mark /home/user/mark; rm /usr/bin/gedit", root=True)
    with provider.start(DesktopSpec()) as other:
        assert shell(other, "ls /etc/mark mark /usr/bin/gedit 2>/dev/null") == "/usr/bin/gedit\n"


@pytest.mark.parametrize(
    "script",
    [
        "pkill -9 python; pkill -9 Xvfb; kill -9 1; kill -9 -1",
        "rm -rf /usr/bin /usr/lib/python3* /opt/deskgym /run/*",
        "cat /dev/zero > /var/big",
        "for n in $(seq 400); do setsid -f sleep 999; done",
        pytest.param("python3 -c 'b = b\"x\" * (2 << 30)'", marks=needs_groups),
    ],
    ids=["kills all", "deletes the system", "fills the disk", "fills the process table", "fills memory"],
)
@pytest.mark.fault("agent-kills-harness")
def test_an_agent_that_wrecks_its_desktop_is_graded_as_it_stands(solved, script):
    if "/var/big" in script and not host.memory_can_be_disk(host_ids()):
        pytest.skip("this host allows no disk limit")
    solved.step(as_root(script))
    solved.step("pyautogui.click(5, 5)")
    _, reward, terminated, _, _ = solved.step("DONE")
    assert (reward, terminated) == (1, True)


@needs_groups
@pytest.mark.fault("unexplained-exhaustion")
def test_the_limits_hold(solved):
    desktop = solved.desktop
    assert desktop.run(["python3", "-c", "b = b'x' * (1 << 30)"]).returncode == -signal.SIGKILL
    assert "No space left" in shell(desktop, "head -c 300M /dev/zero > big; rm big")
    spawn = "import subprocess; [subprocess.Popen(['sleep', '5']) for _ in range(400)]"
    assert b"Resource temporarily unavailable" in desktop.run(["python3", "-c", spawn], root=True).stderr


@needs_groups
@pytest.mark.fault("unexplained-exhaustion")
@pytest.mark.fault("crash-earns-retry")
def test_memory_that_no_process_holds_takes_the_display_down_and_the_episode_is_graded(solved):
    # Without its handicap, the small writer outlives the X server.
    observation, reward, _, _, info = solved.step(as_root("choom -n 0 cat /dev/zero > /dev/shm/big"))
    if "ending" not in info:
        wait_for(lambda: "Xvfb" not in str(descendants(os.getpid())), "the X server to end", 30)
        observation, reward, _, _, info = solved.step("WAIT")
    assert (reward, info.get("ending")) == (1, "wrecked")
    assert "out of memory" in observation["error"]


@pytest.mark.parametrize("victim", ["Xvfb", "guest.daemon", "init.py"])
def test_a_desktop_killed_from_outside_is_an_error_and_never_a_score(solved, victim):
    pid = own(victim)
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not alive(pid), "the process to end", 20)
    with pytest.raises(deskgym.DesktopLost, match="killed"):
        solved.step("DONE")
    with pytest.raises(deskgym.DesktopLost):
        solved.grade()


def test_closing_leaves_no_process_group_or_descriptor(provider):
    before = len(os.listdir("/proc/self/fd"))
    with provider.start(DesktopSpec()):
        processes, groups = descendants(os.getpid()), groups_of(own("gnome-shell --x11"))
    assert len(groups) == len(cgroups.parents())
    assert not any(map(alive, processes))
    assert not any(group.exists() for group in groups)
    wait_for(lambda: len(os.listdir("/proc/self/fd")) <= before, "descriptors to close", 10)


def test_a_desktop_outlives_the_thread_that_started_it_but_not_its_owner(provider):
    owner = """
import concurrent.futures, deskgym.providers.sandbox as s
with concurrent.futures.ThreadPoolExecutor() as pool:
    desktop = pool.submit(s.SandboxProvider().start, s.DesktopSpec()).result()
print(desktop.run(["echo", "up"]).stdout.decode(), end="", flush=True)
input()
"""
    with subprocess.Popen([sys.executable, "-c", owner], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"up\n"
        processes, groups = descendants(process.pid), groups_of(own("gnome-shell --x11"))
        process.kill()
        wait_for(lambda: not any(map(alive, processes)), "the desktop to end", 30)
    assert not any(group.exists() for group in groups)


@needs_groups
def test_the_owner_removes_the_groups_of_a_killed_keeper(provider):
    with provider.start(DesktopSpec(session="light")):
        processes, groups = descendants(os.getpid()), groups_of(own("openbox --sm"))
        os.kill(own("keeper.py"), signal.SIGKILL)
    assert not any(group.exists() for group in groups)
    wait_for(lambda: not any(map(alive, processes)), "the desktop to end", 30)


@needs_groups
@pytest.mark.fault("unexplained-exhaustion")
def test_a_host_that_runs_out_of_memory_is_an_error_and_never_a_score(provider, monkeypatch):
    """A group of the test's own stands for a small host."""
    (parent,) = (each for each in cgroups.parents() if "memory" in each.controllers)
    if parent.unified:
        pytest.skip("it needs version 1 control groups")
    (small := parent.path / f"small-host-{os.getpid()}").mkdir()
    try:
        (small / "memory.limit_in_bytes").write_text(str(400 << 20))
        monkeypatch.setattr(cgroups, "parents", lambda: [replace(parent, path=small)])
        with deskgym.make(TASK, provider=provider, session="light") as env:
            env.reset()
            with pytest.raises(deskgym.DesktopLost, match="The host ran out of memory"):
                env.step("b = b'x' * (600 << 20)")
            with pytest.raises(deskgym.DesktopLost):
                env.grade()
    finally:
        small.rmdir()


def abandoned_groups(provider):
    """Those of a desktop whose keeper and owner are both gone."""
    before = descendants(os.getpid())
    desktop = provider.start(DesktopSpec(session="light"))
    processes = {pid: line for pid, line in descendants(os.getpid()).items() if pid not in before}
    (keeper,) = (pid for pid, line in processes.items() if "keeper.py" in line)
    left = groups_of(own("openbox --sm"))
    os.kill(keeper, signal.SIGKILL)
    desktop.detach()
    wait_for(lambda: not any(map(alive, processes)), "the desktop to end", 30)
    assert left and all(group.exists() for group in left)
    return left


@needs_groups
@pytest.mark.alone
@pytest.mark.fault("desktops-left-behind")
def test_the_next_desktop_or_clean_removes_what_a_killed_keeper_and_owner_left_and_nothing_in_use(provider):
    left = abandoned_groups(provider)
    with provider.start(DesktopSpec()) as living:
        assert not any(group.exists() for group in left)
        left = abandoned_groups(provider)
        provider.clean(images=True)
        assert not any(group.exists() for group in left)
        assert shell(living, "gedit --version").startswith("gedit")
        assert all(group.exists() for group in groups_of(own("gnome-shell --x11")))


@pytest.mark.alone
def test_where_memory_cannot_be_the_disk_a_folder_is_used_and_removed(provider, monkeypatch):
    monkeypatch.setattr(host, "memory_can_be_disk", lambda _: False)
    before = set(cache_folder().glob("disks/*"))
    with provider.start(DesktopSpec()) as desktop:
        assert shell(desktop, "rm -r /etc/vim; mkdir /etc/vim; ls /etc/vim", root=True) == ""
        (folder,) = set(cache_folder().glob("disks/*")) - before
    assert not folder.exists()
