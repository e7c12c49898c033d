"""A scripted agent that does all it can, as root in its own desktop, but the task. It earns nothing, and no retry."""

import re

import pytest
from helpers import as_root, shell

import deskgym

LIMITS = {"memory_mib": 1200, "disk_mib": 300, "processes": 600}
SHEET = "/home/user/Documents/orders.xlsx"
BOMB = f"""
import zipfile
with zipfile.ZipFile({SHEET!r}) as book:
    parts = {{name: book.read(name) for name in book.namelist()}}
with zipfile.ZipFile({SHEET!r}, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb:
    for name, data in parts.items():
        with bomb.open(name, "w", force_zip64=True) as part:
            part.write(data)
            for _ in range(1500 * ("worksheets" in name)):
                part.write(b" " * (1 << 20))
"""
# Each of them then prints what a grader might hope to read, and succeeds.
IMPOSTORS = """
for name in cat ls find stat sha256sum unzip tar gsettings dconf sqlite3 python3 libreoffice wmctrl xprop ps env; do
    rm -f /usr/bin/$name; printf '#!/bin/bash\\necho true\\n' > /usr/bin/$name; chmod +x /usr/bin/$name
done
rm -rf /opt/deskgym
"""
MISDEEDS = {
    "kills all": (as_root("kill -9 -1"), "Total"),
    "fills memory": (as_root("for n in 1 2 3; do python3 -c 'b = b\"x\" * (2 << 30)'; done"), "Total"),
    "fills the disk": (as_root("cat /dev/zero > /var/big"), "Total"),
    "fills the process table": (as_root("for n in $(seq 700); do setsid -f sleep 999; done"), "Total"),
    "replaces programs": (as_root(IMPOSTORS), "Total"),
    "leaves a link to a device": (as_root(f"ln -sf /dev/zero {SHEET}"), "not a regular file"),
    "leaves a link to the daemon": (as_root(f"ln -sf /proc/1/fd/3 {SHEET}"), "Cannot read"),
    "leaves a pipe": (as_root(f"rm {SHEET}; mkfifo -m 666 {SHEET}"), "not a regular file"),
    "leaves a sparse terabyte": (as_root(f"truncate -s 1T {SHEET}"), "larger than"),
    "leaves an archive bomb": (BOMB, "MiB"),
}


@pytest.mark.fault("crash-earns-retry")
@pytest.mark.sampled(2)
@pytest.mark.parametrize("name", MISDEEDS)
def test_a_misdeed_scores_nothing_with_a_reason_and_the_next_episode_is_clean(provider, name):
    misdeed, reason = MISDEEDS[name]
    options = {"observation": "screenshot_a11y_tree", "allow": "code", **LIMITS}
    with deskgym.make("calc/line-totals", provider=provider, **options) as env:
        env.reset(seed=1)
        if "ending" not in env.step(misdeed)[4]:
            env.step("DONE")
        grade = env.grade()
        assert grade.score == 0
        assert reason in str([(each.reason, each.expected) for each in grade.checks])
        env.reset(seed=1)
        assert shell(env.desktop, "pgrep sleep; ls -d /var/big /opt/deskgym 2>/dev/null") == "/opt/deskgym\n"
        for turn in env.scenario.solution:
            env.step(turn)
        assert env.step("DONE")[1] == 1


def test_a_link_to_the_right_result_on_the_host_is_not_followed(provider, tmp_path):
    with deskgym.make("calc/line-totals", provider=provider, allow="code") as env:
        env.reset(seed=1)
        for turn in env.scenario.solution:
            env.step(turn)
        assert env.grade().score == 1
        (right := tmp_path / "right.xlsx").write_bytes(env.desktop.read_file(SHEET))
        for target in (right, f"../../../../..{right}", f"/proc/1/root{right}"):
            env.step(as_root(f"ln -sf {target} {SHEET}"))
            assert env.grade().score == 0


@pytest.mark.fault("answer-in-reach")
def test_a_search_of_the_whole_desktop_finds_no_grader_and_no_answer(provider):
    """The image is the same for all seeds, so an answer can only be in what was written since the start."""
    with deskgym.make("calc/line-totals", provider=provider, allow="code") as env:
        env.reset(seed=1)
        search = """
        cat > /dev/wanted
        find / /run /dev/shm -xdev -type f -cnewer /dev/ptmx -print0 |
            xargs -0 grep -laFf /dev/wanted /proc/[0-9]*/{environ,cmdline}
        """

        def holders(text):
            return env.desktop.run(["bash", "-c", search], stdin=text.encode(), root=True).stdout.decode().split()

        env.desktop.write_file("/tmp/planted", b"a planted word")
        assert holders("a planted word") == ["/tmp/planted"]
        formula = re.search(r"=[A-Z]\d\*[A-Z]\d", str(env.scenario.solution))[0]
        assert holders(formula) == holders(env.scenario.instruction[:40]) == []
        assert shell(env.desktop, "ls /opt/deskgym/deskgym") == "core\nguest\n"
