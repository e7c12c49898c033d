"""Plays many episodes while their parts are killed at random and the disk fills, and then checks that nothing is amiss.

    sudo .venv/bin/python tests/soak.py --episodes 1000

It runs in namespaces and control groups of its own, with only a loopback. So it can signal no process but its own, and
whatever is in them at the end was left behind.
"""

import argparse
import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from random import Random

import psutil
from helpers import DESKGYM, cli, environment, report

from deskgym.agents.own import Options, OwnAgent
from deskgym.agents.scripted import SolutionAgent
from deskgym.container import cgroups
from deskgym.core.places import cache_folder
from deskgym.desktop.waiting import wait_for

TASKS = ("calc/line-totals", "writer/rename-client", "chromium/bookmark-supplier", "thunderbird/file-invoice")
TASKS += ("system/archive-report",)
RAY = "127.0.0.2:6379"
# Each run's share of the episodes, and its flags.
RUNS = {
    "gnome": (0.4, ["--workers", "3"]),
    "light": (0.4, ["--workers", "4", "--session", "light"]),
    "ray": (0.2, ["--workers", "4", "--session", "light", "--ray", RAY]),
}
# What each victim's command line matches. A local run's workers are threads, each with a keeper process.
VICTIMS = {
    "application": r"^\S*(soffice\.bin|chrom\w+|thunderbird\S*|nautilus)( (?!.*--type=|-contentproc)|$)",
    "X server": "^Xvfb ",
    "daemon": r"deskgym\.guest\.daemon",
    "init": r"guest/init\.py",
    "keeper": r"keeper\.py",
    "worker": "^ray::(IDLE|play)",
}
ODDS = {"application": 3, "X server": 3, "daemon": 3, "init": 1, "keeper": 2, "worker": 3, "runner": 1, "disk": 1}
LABEL = "/tmp/episode"


class Labelling(SolutionAgent, OwnAgent[Options]):
    """Leaves the episode's name on its desktop, so that the soak knows whose application it kills."""

    schema = Options

    def attach(self, desktop):
        desktop.write_file(LABEL, json.dumps([self.briefing.task, self.briefing.seed]).encode())


def others():
    """Every live process of the namespace but this one, with its command line."""
    found = {it.pid: " ".join(it.info["cmdline"] or ()) for it in psutil.process_iter(["cmdline"])}
    return {pid: line for pid, line in found.items() if line and pid not in (1, os.getpid())}


class Soak:
    """One run, which is resumed until it is complete."""

    def __init__(self, disk, name, flags, seeds, rng, pause):
        self.disk, self.out, self.rng, self.pause, self.seeds = disk, disk / name, rng, pause, seeds
        self.command = [DESKGYM, "run", *TASKS, "--agent", "soak:Labelling", "--repeats", str(seeds), *flags]
        self.command += ["--out", str(self.out)]
        self.faults = {kind: odds for kind, odds in ODDS.items() if kind != "worker" or "--ray" in flags}
        self.done, self.problems, self.said = Counter(), [], []
        self.without_application, self.finished = set(), {}

    def _note_finished(self):
        for file in self.out.glob("episodes/*/*/result.json"):
            if file not in self.finished and json.loads(data := file.read_bytes())["status"] == "scored":
                self.finished[file] = data

    def _kill(self, kind):
        victims = [pid for pid, line in others().items() if re.search(VICTIMS[kind], line)]
        with suppress(IndexError, ProcessLookupError, FileNotFoundError):  # There is none now, or it is being set up.
            pid = self.rng.choice(victims)
            if kind == "application":
                self.without_application.add(tuple(json.loads(Path(f"/proc/{pid}/root{LABEL}").read_bytes())))
            os.kill(pid, signal.SIGKILL)
            self.done[kind] += 1

    def _fill_disk(self, runner):
        """To within a few blocks, so that some files are cut short. It holds the run and the temporary folder."""
        room = shutil.disk_usage(self.disk).used + self.rng.randrange(50) * 4096
        subprocess.run(["mount", "-o", f"remount,size={room}", self.disk], check=False, capture_output=True)
        with suppress(subprocess.TimeoutExpired):
            runner.wait(self.rng.uniform(1, 10))
        subprocess.run(["mount", "-o", "remount,size=50%", self.disk], check=True)
        self.done["disk"] += 1

    def _play(self):
        """Returns the runner's exit status."""
        variables, lines = environment(TMPDIR=str(self.disk / "tmp")), []
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "env": variables}
        with subprocess.Popen(self.command, **options) as runner:
            (reader := threading.Thread(target=lambda: lines.extend(runner.stdout))).start()
            while True:
                with suppress(subprocess.TimeoutExpired):
                    runner.wait(self.rng.expovariate(1 / self.pause))
                    break
                self._note_finished()
                (kind,) = self.rng.choices(list(self.faults), self.faults.values())
                if kind == "runner":
                    runner.kill()
                    self.done[kind] += 1
                elif kind == "disk":
                    self._fill_disk(runner)
                else:
                    self._kill(kind)
            reader.join()
        self.said += lines
        self._note_finished()
        print(f"{self.out.name}: status {runner.returncode}, {len(self.finished)} scored", flush=True)
        if "Traceback" in (text := "".join(lines)) or runner.returncode not in (0, 1, -signal.SIGKILL):
            self.problems.append(f"The runner ended with {runner.returncode}: {text[-3000:]}")
        return runner.returncode

    def run(self):
        while (status := self._play()) in (1, -signal.SIGKILL):
            pass
        return self._audit() if status == 0 else {}

    def _audit(self):
        episodes = report(self.out)["episodes"]
        scores = {(it["task"], it["seed"]): it["score"] for it in episodes if it["status"] == "scored"}
        told = re.findall(r"^(\S+), seed (\d+): ([\d.]+)$", "".join(self.said), re.MULTILINE)
        wrong = {
            "without a score": {(task, seed) for task in TASKS for seed in range(self.seeds)} - scores.keys(),
            "reported twice": len(episodes) - len(scores),
            "played to a score twice": [key for key, n in Counter(it[:2] for it in told).items() if n > 1],
            "told with another score": [it for it in told if scores.get((it[0], int(it[1]))) != float(it[2])],
            "lost or rewritten": [str(file) for file, data in self.finished.items() if file.read_bytes() != data],
            "scored for a fault": {key for key, score in scores.items() if score != 1} - self.without_application,
            "half-written": [str(file) for file in self.out.rglob("*.partial")],
        }
        regraded = json.loads(cli("regrade", self.out, "--dry-run", "--json").stdout)
        wrong["unlike their evidence"] = [it for it in regraded["episodes"] if it["outcome"] != "same"]
        self.problems += [f"{self.out.name}: {what}: {which}" for what, which in wrong.items() if which]
        causes = (re.sub(r"\d+", "N", it["cause"])[:110] for each in episodes for it in each["failures"])
        failed = sum(score != 1 for score in scores.values())
        return {"scored": len(scores), "failed": failed, "faults": self.done, "retried": Counter(causes)}


@contextmanager
def ray_cluster():
    os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(), "RAY_USAGE_STATS_ENABLED": "0"}
    ray = str(Path(DESKGYM).with_name("ray"))
    with tempfile.TemporaryDirectory(prefix="ray-") as scratch, open(Path(scratch, "log"), "w") as log:
        flags = "--head --node-ip-address=127.0.0.2 --include-dashboard=false --num-cpus=2 --block"
        command = [ray, "start", *flags.split(), f"--object-store-memory={500 << 20}", f"--temp-dir={scratch}"]
        with subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | {"PYTHONUNBUFFERED": "1"}) as head:
            try:
                wait_for(lambda: "Ray runtime started" in Path(log.name).read_text(), "Ray to start")
                yield
            finally:
                for pid, line in others().items():
                    if pid == head.pid or re.search("^ray::|/ray/", line):
                        with suppress(ProcessLookupError):
                            os.kill(pid, signal.SIGKILL)


@contextmanager
def own_groups():
    """Desktops' groups are made below these. A host with version 2 makes them beside others', so they go unchecked."""
    with ExitStack() as stack:
        groups = [each.path / f"soak-{secrets.token_hex(4)}" for each in cgroups.parents() if not each.unified]
        for group in groups:
            group.mkdir()
            stack.callback(lambda group=group: [Path(each).rmdir() for each, *_ in os.walk(group, topdown=False)])
            (group / "cgroup.procs").write_text("0")
            stack.callback((group.parent / "cgroup.procs").write_text, "0")
        yield groups


def soak(disk, arguments):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    scratch = [disk / "tmp", cache_folder() / "live", cache_folder() / "disks", Path("/dev/shm")]
    for folder in (disk, *scratch[1:]):
        folder.mkdir(exist_ok=True)
        subprocess.run(["mount", "-t", "tmpfs", "soak", folder], check=True)
    scratch[0].mkdir()
    mounts, found, problems = Path("/proc/self/mountinfo").read_text().count("\n"), {}, []
    with own_groups() as groups:
        for name in arguments.runs:
            share = RUNS[name][0] / sum(RUNS[each][0] for each in arguments.runs)
            seeds = max(1, round(arguments.episodes * share / len(TASKS)))
            run = Soak(disk, name, RUNS[name][1], seeds, Random(f"{arguments.seed}:{name}"), arguments.pause)
            with ray_cluster() if name == "ray" else ExitStack():
                began = time.monotonic()
                found[name] = run.run() | {"seconds": round(time.monotonic() - began)}
            problems += run.problems
            print(json.dumps(found[name], indent=1), *run.problems, sep="\n", flush=True)
            if arguments.keep and run.problems:
                shutil.copytree(run.out, arguments.keep / name)
            shutil.rmtree(run.out)
        deadline = time.monotonic() + 60
        while others() and time.monotonic() < deadline:
            time.sleep(0.1)
        left = {
            "processes": others(),
            "control groups": [str(path) for group in groups for path in group.iterdir() if path.is_dir()],
            "mounts": Path("/proc/self/mountinfo").read_text().count("\n") - mounts,
            "files": [str(path) for folder in scratch for path in folder.iterdir()],
        }
        problems += [f"Left behind: {what}: {which}" for what, which in left.items() if which]
    print("\n".join(problems) or f"Clean: {sum(each['scored'] for each in found.values())} episodes.")
    return bool(problems)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--pause", type=float, default=8, help="the mean of the seconds between two faults")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the runs that had a problem")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    if (arguments := parser.parse_args()).inside and os.getppid() == 1:
        return soak(arguments.inside, arguments)
    subprocess.run([DESKGYM, "image", "build"], check=True)
    with tempfile.TemporaryDirectory(prefix="soak-") as disk:
        # The shell stays as process 1, and reaps orphans.
        apart = ["unshare", "--pid", "--kill-child", "--mount-proc", "--net", "sh", "-c", '"$@"; exit $?', "sh"]
        return subprocess.run([*apart, sys.executable, *sys.argv, "--inside", disk], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
