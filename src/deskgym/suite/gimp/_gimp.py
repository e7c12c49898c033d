"""What the tasks in GIMP share: starting it, pieces of solutions, and the commonest check."""

from pathlib import PurePosixPath

from deskgym import Check, Probe
from deskgym.authoring import setup
from deskgym.authoring.files import Home
from deskgym.authoring.pictures import Box, has_form, picture
from deskgym.core.task import SetupStep

_CANVAS_CENTRE = (988, 594)
DESELECT = "hotkey('ctrl', 'shift', 'a')"  # The screen does not settle while a selection's outline crawls.


def gimp(path: str | None = None) -> SetupStep:
    if path is None:
        return setup.start("gimp", window="GNU Image Manipulation Program", element="Layer")
    return setup.start("gimp", Home.path(path), window=PurePosixPath(path).stem, element="Layer")


def formed(result: Probe, form: str, size: tuple[int, int] | None, slack: int = 0) -> Check:
    name = "format and size" if size else "format"
    return Check(name, [result], lambda evidence: has_form(picture(evidence[result]), form, size, slack=slack))


def on_screen(size: tuple[int, int], x: int, y: int) -> tuple[int, int]:
    """Where a pixel of a newly opened picture is. Up to 1000 by 700, GIMP shows it at full size."""
    return _CANVAS_CENTRE[0] - size[0] // 2 + x, _CANVAS_CENTRE[1] - size[1] // 2 + y


def dragged(size: tuple[int, int], box: Box) -> str:
    return f"drag({on_screen(size, *box[:2])}, {on_screen(size, *box[2:])})"


def menu(title: str, *items: str) -> list[str]:
    return [f"click({title!r}, role='menu')", *(f"click({item!r})" for item in items)]


def entered(field: str, *values: object) -> list[str]:
    """Fills a field and those that follow it."""
    keys = "".join(f"{value}\t" for value in values)
    return [f"click({field!r}, count=3)", f"type({keys!r})"]


def confirmed(button: str, window: str) -> list[str]:
    return [f"click({button!r}, role='button')", f"wait(window={window!r}, gone=True)"]


def opened(path: str) -> list[str]:
    shown = f"[{PurePosixPath(path).stem}]"
    return ["hotkey('ctrl', 'o')", "wait(window='Open Image')", *_chosen(path), f"wait(window={shown!r})"]


def added_layer(path: str, layers: int, *, browse: bool = True) -> list[str]:
    """It lands in the middle of the picture, which then has that many layers. Without `browse`, the file must lie
    beside the last one that was opened."""
    return [
        "hotkey('ctrl', 'alt', 'o')",
        "wait(window='as Layers')",
        *_chosen(path if browse else PurePosixPath(path).name),
        f"wait(window='{layers} layers')",
    ]


def layer_attributes(*values: int) -> list[str]:
    """Sets the active layer's opacity and then its offsets."""
    return [
        "press('/')",
        "wait(window='Search Actions')",
        "type('edit layer attributes')",
        "press('enter')",
        "wait(window='Layer Attributes')",
        *entered("Opacity:", *values),
        *confirmed("OK", "Layer Attributes"),
    ]


def scaled(width: int) -> list[str]:
    return [
        *menu("Image", "Scale Image"),
        "wait(window='Scale Image')",
        *entered("Width:", width),
        *confirmed("Scale", "Scale Image"),
    ]


def centred_canvas(width: int, height: int | None = None) -> list[str]:
    return [
        *menu("Image", "Canvas Size"),
        "wait(window='Canvas Size')",
        *entered("Width:", width),
        *(entered("Height:", height) if height else ()),
        "click('Center')",
        *confirmed("Resize", "Canvas Size"),
    ]


def exported(path: str, *options: str) -> list[str]:
    """`options` are turns in the format's own dialog."""
    return [
        "hotkey('ctrl', 'shift', 'e')",
        "wait(window='Export Image')",
        "hotkey('ctrl', 'a')",
        rf"type('{Home.path(path)}\n')",
        "wait(window='Export Image as')",
        *options,
        "hotkey('alt', 'e')" if options else "press('enter')",
        "wait(window='Export Image', gone=True)",
    ]


def _chosen(path: str) -> list[str]:
    """With the mouse: the dialog may open on the recent files, where it takes no typed path."""
    turns = []
    for name in path.split("/"):
        cell = f"{name!r}, role='table-cell'"
        turns += [f"wait({cell})", f"click({cell})" if name == "Pictures" else f"double_click({cell})"]
    return turns
