"""Steps that OSWorld names and does not carry out."""

from functools import partial
from typing import NoReturn

from deskgym.osworld.context import Context
from deskgym.osworld.files import BadTask
from deskgym.osworld.parts import step


@step(name="google_doc_from_template")
@step(name="google_sheet_from_template")
def _nothing(context: Context, **_: object) -> None:
    """They do nothing there either."""


def _refuse(name: str, /, *_: object, **__: object) -> NoReturn:
    raise BadTask(f"The step {name} has no meaning in OSWorld, which fails on it too.")


for _name in ("act", "replay", "tidy_desktop"):
    step(name=_name, prepare=partial(_refuse, _name))(partial(_refuse, _name))
