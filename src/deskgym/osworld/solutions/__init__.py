"""Scripted mouse-and-keyboard solutions to OSWorld's tasks: `<task id>.txt`, with a turn on each line.

Only the `solution` agent reads them. They have no bearing on set-up or grading.
"""

from importlib.resources import files


def solution(task: str) -> list[str] | None:
    """The turns for a task, if there is a file for it. Lines that start with # are comments."""
    file = files(__name__) / f"{task}.txt"
    if not file.is_file():
        return None
    return [line for line in file.read_text("utf-8").splitlines() if line and not line.startswith("#")]
