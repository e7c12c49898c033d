"""Set-up steps for tasks. Each waits for its effect, and fails if that does not come."""

from collections.abc import Mapping

from deskgym.core.actions import Selector
from deskgym.core.desktop import Desktop
from deskgym.core.errors import GuestError
from deskgym.core.task import SetupStep
from deskgym.desktop.elements import matching
from deskgym.desktop.waiting import find_window, focus, wait_for


def write_files(files: Mapping[str, bytes | str]) -> SetupStep:
    """Put files on the desktop, by path. Text is written as UTF-8."""

    def step(desktop: Desktop) -> None:
        for path, content in files.items():
            desktop.write_file(path, content.encode() if isinstance(content, str) else content)

    return step


def run(*argv: str) -> SetupStep:
    """Run a program, which must succeed."""

    def step(desktop: Desktop) -> None:
        result = desktop.run(argv)
        if result.returncode:
            output = result.stderr.decode(errors="replace").strip()[-500:]
            raise GuestError(f"{argv[0]} ended with status {result.returncode}: {output}")

    return step


def start(*argv: str, window: str, element: str | None = None) -> SetupStep:
    """Start an application. Waits for a window with `window` in its title, and for a named `element` to show."""

    def step(desktop: Desktop) -> None:
        desktop.launch(argv)
        focus(desktop, wait_for(lambda: find_window(desktop, window), f"a window titled {window!r}", on=desktop))
        desktop.settle()
        if element:
            wait_for(
                lambda: matching(Selector(name=element), desktop.elements()), f"the element {element!r}", on=desktop
            )

    return step
