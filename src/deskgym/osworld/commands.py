"""The forms that a command takes in a task file."""

import shlex

from deskgym.core.desktop import HOME

Command = str | list[str]


def argv(command: Command, shell: object = False) -> list[str]:
    """`shell` counts by its truth: some tasks write the string "true"."""
    if shell:
        return ["/bin/sh", "-c", *([command] if isinstance(command, str) else command)]
    words = shlex.split(command) if isinstance(command, str) else command
    return [HOME + word[1:] if word.startswith("~/") else word for word in words]
