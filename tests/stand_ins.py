"""Runs on desktops that do nothing, for tests of how episodes are counted. They take a fraction of a second each."""

import textwrap

from helpers import cli

PROVIDER = "deskgym.bench.scheduling:StandIn"
TASK = """
import deskgym

def build(rng):
    check = deskgym.Check("ended", [], lambda evidence: deskgym.Verdict(evidence.ending == "done", evidence.ending))
    return deskgym.Scenario(instruction="End it.", setup=[], checks=[check])

TASK = deskgym.Task(id="a/b", domain="a", build=build)
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))


def run(folder, *flags, agent="noop", task="task.py"):
    """`deskgym run` in a process of its own, to the run folder `run`."""
    command = "run", task, "--agent", agent, "--provider", PROVIDER, "--out", "run", *flags
    return cli(*command, cwd=folder, PYTHONDONTWRITEBYTECODE="1")
