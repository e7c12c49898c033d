"""The set-up step, turns and checks that the tasks in VS Code share."""

from collections.abc import Mapping

from deskgym import Check, Evidence, Verdict
from deskgym.authoring import setup
from deskgym.authoring.compare import all_of, same_items
from deskgym.authoring.files import Home, file, text
from deskgym.core.task import SetupStep

PALETTE = "Type the name of a command to run."
GO_TO_LINE = "Go to line. Type a line number, optionally followed by colon and column number."
SAVE = ("wait(window='●')", "hotkey('ctrl', 's')", "wait(window='●', gone=True)")


def editor(folder: str, shows: str = "README.md") -> SetupStep:
    return setup.start("code", Home.path(folder), window=folder.rpartition("/")[2], element=shows)


def opened(name: str) -> list[str]:
    """Opens a file that the Explorer shows."""
    return [f"wait({name!r}, role='tree-item')", f"click({name!r}, role='tree-item')", f"wait(window={name!r})"]


def command(name: str) -> list[str]:
    """Runs it from the palette, whose first match may be another command."""
    item = f"{name!r}, role='section'"
    return ["press('f1')", f"wait({PALETTE!r})", f"type({name!r})", f"wait({item})", f"click({item})"]


def at_line(number: int) -> list[str]:
    return ["hotkey('ctrl', 'g')", f"wait({GO_TO_LINE!r})", rf"type('{number}\n')"]


def retyped(number: int, line: str) -> list[str]:
    """Replaces all of a line but its indentation."""
    clear = ["press('delete')"] * line.startswith('"')  # A quotation mark would go around the selection.
    return [*at_line(number), "press('end')", "hotkey('shift', 'home')", *clear, f"type({line!r})"]


def from_menu(target: str, item: str) -> list[str]:
    """Chooses from an element's context menu. `target` is the arguments that find the element."""
    return [
        f"wait({target})",
        f"right_click({target})",
        f"wait({item!r}, role='section')",
        f"click({item!r}, role='section')",
    ]


def line_of(content: str, part: str) -> int:
    return content[: content.index(part)].count("\n") + 1


def same_text(what: str, found: str, wanted: str) -> Verdict:
    """Spaces at the ends of lines, and empty lines, do not count."""
    actual, expected = (
        {f"line {number}": line for number, line in enumerate(filter(None, map(str.rstrip, it.split("\n"))), 1)}
        for it in (found, wanted)
    )
    return same_items(f"{what}, without its empty lines", actual, expected)


def texts(name: str, wanted: Mapping[str, str]) -> Check:
    """The files, by path, have the `same_text`."""

    def judge(evidence: Evidence) -> Verdict:
        return all_of(*(same_text(path, text(evidence[file(path)]), content) for path, content in wanted.items()))

    return Check(name, [file(path) for path in wanted], judge)
