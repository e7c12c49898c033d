"""The first message of a new conversation, which tells the model what happened in the earlier ones."""

from collections.abc import Sequence

from deskgym.agents.templating import Templates

MAX_LOG = 60_000
"""Characters in the whole log of earlier turns."""
MAX_SAID = 1500
"""Characters that are kept of one reply or one call."""


def recent_log(turns: Sequence[tuple[str, Sequence[object]]], room: int) -> list[str]:
    """Return a numbered line for each of the last turns, with what was said and done, in at most `room` characters."""
    lines = []
    for number in range(len(turns), 0, -1):
        said, calls = turns[number - 1]
        line = f"{number}. {' '.join(said.split())} -> {'; '.join(map(str, calls))}"
        if (room := room - len(line)) < 0:
            break
        lines.append(line)
    return lines[::-1]


def opening(templates: Templates, instruction: str, turns: int, log: Sequence[str], replies: Sequence[str]) -> str:
    """Return the first message of a conversation that goes on after `turns` earlier turns."""
    task = templates.render("native_task", instruction=instruction, turns=turns, log=log)
    return f"{templates.render('user_replies', replies=dict.fromkeys(replies))}\n\n{task}" if replies else task
