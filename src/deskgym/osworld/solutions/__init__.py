"""Scripted mouse-and-keyboard solutions to OSWorld's tasks: `<task id>.txt`, with an action on each line.

Only the `solution` agent and the audit read them. They have no bearing on set-up or grading.
"""

from importlib.resources import files


def solution(task: str) -> list[list[str]] | None:
    """A task's turns, if it has a file. An indented line joins the turn above, and one after # is a comment."""
    file = files(__name__) / f"{task}.txt"
    if not file.is_file():
        return None
    turns: list[list[str]] = []
    for line in file.read_text("utf-8").splitlines():
        if (action := line.strip()) and not action.startswith("#"):
            if not line[0].isspace():
                turns.append([])
            turns[-1].append(action)
    return turns
