import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from random import Random

from deskgym import Check, Scenario, Task
from deskgym.desktop.waiting import wait_for
from deskgym.env import acting
from deskgym.env.parsing import parse
from deskgym.grading import probes, readers
from deskgym.grading.verdicts import equal

DESKGYM = str(Path(sys.executable).with_name("deskgym"))
HERE = Path(__file__).parent
NOTE = probes.file("note.txt")


def _note(rng):
    word = f"word{rng.randrange(1000)}"
    check = Check("note", [NOTE], lambda evidence: equal("The note", readers.text(evidence[NOTE]), word))
    solution = [f"print({word!r}, end='', file=open('note.txt', 'w'), flush=True)"]
    return Scenario(instruction=f"Write {word}", setup=[], checks=[check], solution=solution)


# Starts no application, so its episodes are quick.
TASK = Task(id="test/note", domain="test", build=_note)
TASK_FILE = __file__


def by_commit():
    """A generator that each commit seeds differently."""
    return Random(subprocess.run(["git", "rev-parse", "HEAD"], cwd=HERE, capture_output=True, text=True).stdout)


def shell(desktop, script, **options):
    result = desktop.run(["bash", "-c", script], **options)
    return (result.stdout + result.stderr).decode()


def as_root(script):
    """An action that runs a script with sudo, as an agent could."""
    return f"import subprocess; subprocess.run(['sudo', '-S', 'bash', '-c', {script!r}], input=b'password\\n')"


def do(desktop, *turns):
    for action in parse(turns):
        acting.perform(acting.locate(action, desktop, None), desktop)
        desktop.settle()


def environment(**more):
    return (
        os.environ
        | {"PYTHONPATH": os.pathsep.join([str(HERE), str(HERE / "models"), str(HERE / "workflows")]), "COLUMNS": "160"}
        | more
    )


def cli(*arguments, cwd=None, **variables):
    command = [DESKGYM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment(**variables))


def report(folder):
    return json.loads(cli("report", folder, "--json").stdout)


def descendants(pid):
    """Command lines by process id. Tests signal only processes that they find this way, below their own."""
    found = {}
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        listed = []
        with suppress(FileNotFoundError, ProcessLookupError):
            listed = children.read_text().split()
        for child in map(int, listed):
            with suppress(FileNotFoundError, ProcessLookupError):  # One that has just ended must not hide the others.
                found[child] = Path(f"/proc/{child}/cmdline").read_text(errors="replace").replace("\0", " ")
                found |= descendants(child)
    return found


def kill_desktop(name):
    """All processes of a sandbox's desktop, from outside. `name` is its keeper, a descendant of this process."""
    # The kernel's lists of children can skip a process while threads end.
    wait_for(lambda: int(name) in descendants(os.getpid()), "the keeper among this process's descendants", 10)
    for pid in descendants(int(name)):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def groups_of(pid):
    """The folders of the control groups that deskgym put a process in."""
    lines = (line.split(":", 2) for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines())
    return [Path("/sys/fs/cgroup", names, path.lstrip("/")) for _, names, path in lines if "deskgym-" in path]
