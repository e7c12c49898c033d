"""The set-up step and the turns that tasks in LibreOffice share."""

from posixpath import basename

from deskgym.authoring import setup
from deskgym.authoring.files import Home
from deskgym.core.task import SetupStep


def opened(path: str, element: str | None = None) -> SetupStep:
    """Opens a file of the home folder in LibreOffice."""
    return setup.start("libreoffice", Home.path(path), window=basename(path), element=element)


def menu(top: str, *names: str) -> list[str]:
    """Picks an item from the menu bar."""
    turns = [f"click({top!r}, role='menu')"]
    for name in names:
        turns += [f"wait({name!r})", f"click({name!r})"]
    return turns
