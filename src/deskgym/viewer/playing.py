"""`deskgym play`: the viewer and a prompt, around one sitting after another."""

import shlex
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from deskgym.core.errors import DeskgymError, UsageError
from deskgym.core.grade import Grade
from deskgym.core.task import Task
from deskgym.core.terminal import printable
from deskgym.desktop.elements import table
from deskgym.providers import load_provider
from deskgym.reports.document import why
from deskgym.runs.episode import EpisodeSpec
from deskgym.runs.folder import RunFolder, attempt_path
from deskgym.runs.plan import begun
from deskgym.runs.records import Result, Settings
from deskgym.viewer.server import Viewer
from deskgym.viewer.sitting import Sitting

MAX_TURNS = 10_000
"""Unless the user sets a limit. A person's every click is a turn, so a task's own would be too low."""
_HELP = """Use the browser, or type here:
  click('File'), type('text'), hotkey('ctrl', 's')    or any other action
  tree         what is on the screen
  grade        the grade as things stand
  save NAME    this state, as the start of a new task
  done, fail   end the episode: the task is done, or cannot be. Ctrl+D and Ctrl+C say done"""


def _grade_lines(grade: Grade) -> Iterator[str]:
    for check in grade.checks:
        yield f"  {'open' if check.pending else 'pass' if check.passed else 'FAIL'}  {check.name}: {check.reason}"
    yield "Score: pending" if grade.pending else f"Score: {grade.score:g}"


def _obey(sitting: Sitting, line: str) -> list[str]:
    word, _, rest = line.partition(" ")
    match word.lower(), rest:
        case "help" | "?", "":
            return _HELP.splitlines()
        case "grade", "":
            return list(_grade_lines(sitting.grade()))
        case "save", _:
            return [sitting.save(rest)]
        case "tree", "":
            rows = sitting.person.call(lambda environment: table(environment.desktop.elements()))
            return [" | ".join(row.split("\t")) for row in rows.split("\n")]
        case "quit" | "exit", "":
            line = "DONE"
    return list(filter(None, [sitting.act(line)]))


class _Prompt:
    """Lines from standard input, until something else ends the wait. Empty input leaves all to the browser."""

    def __init__(self) -> None:
        self._lines: SimpleQueue[str | None] = SimpleQueue()
        self.ended = False
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        # Unbuffered, since Python cannot exit while a thread waits inside a buffer.
        with open(0, "rb", buffering=0, closefd=False) as lines:
            used = lines.isatty()
            for line in lines:
                used = True
                self._lines.put(line.decode("utf-8-sig", "replace"))
        if used:
            self._lines.put(None)

    def wake(self, _: object) -> None:
        self._lines.put("")

    def lines(self, over: Callable[[], bool]) -> Iterator[str]:
        while not (over() or self.ended):
            print("> " if sys.stdin.isatty() else "", end="", flush=True)
            if (line := self._lines.get()) is None:
                self.ended = True
            elif line.strip():
                yield line.strip()


def _sit(sitting: Sitting, prompt: _Prompt) -> bool:
    """Returns whether the episode was ended from the browser."""
    print(printable(f"Starting {sitting.spec.task.id}, seed {sitting.spec.seed}..."), flush=True)
    sitting.person.seated.wait()
    if not sitting.person.desktop_id:
        return False
    print(f"\n{printable(sitting.person.instruction)}\n\n{_HELP}", flush=True)
    sitting.outcome.add_done_callback(prompt.wake)
    try:
        for line in prompt.lines(sitting.outcome.done):
            try:
                said = _obey(sitting, line)
            except DeskgymError as error:
                said = [str(error)]
            print("".join(f"{printable(each)}\n" for each in said), end="", flush=True)
            if sitting.outcome.done():
                return False
    except KeyboardInterrupt:
        prompt.ended = True
    if not prompt.ended:
        return True
    with suppress(UsageError):  # It has just ended by itself.
        sitting.act("DONE")
    return False


def _told(result: Result, sitting: Sitting) -> Iterator[str]:
    if not result.grade:
        yield why(result)
        return
    yield from _grade_lines(result.grade)
    out, task, desktop = sitting.folder.path, sitting.spec.task, sitting.spec.settings.desktop
    again = ["deskgym", "run", task.source or task.id, "--agent", "replay", "--set", f"from={out}"]
    again += f"--seed {result.seed} --screen {desktop.width}x{desktop.height} --max-steps {result.steps}".split()
    yield f"To play its {result.steps} turns again: {shlex.join(again)}"
    yield f"As a task's solution: {out / attempt_path(result) / 'solution.json'}"


def play_by_hand(
    tasks: Sequence[Task], seed: int, settings: Settings, out: Path, *, port: int, browser: bool, record: bool = False
) -> list[Result]:
    provider, folder, results = load_provider(settings.provider), RunFolder(out), list[Result]()
    with Viewer(out, port, tasks=tasks) as viewer, begun(folder, tasks, [seed], settings, provider):
        earlier, prompt, in_browser = folder.results(), _Prompt(), False
        if not (tasks := [task for task in tasks if not ((it := earlier.get((task.id, seed))) and it.final)]):
            raise UsageError(f"That has been played in {out}: choose another folder, or another seed.")
        for task in tasks:
            viewer.site.sitting = sitting = Sitting(provider, folder, EpisodeSpec(task, seed, settings, record))
            if not results:
                viewer.announce("/play", browser=browser)
            in_browser = _sit(sitting, prompt)
            results.append(sitting.outcome.result())
            print("\n".join(map(printable, _told(results[-1], sitting))), flush=True)
            if prompt.ended:
                break
        if in_browser:
            print("The viewer stays open until Ctrl+C.", flush=True)
            with suppress(KeyboardInterrupt):
                next(prompt.lines(lambda: False), None)
    return results
