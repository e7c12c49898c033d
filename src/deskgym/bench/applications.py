"""The desktops that the benchmarks use: each has one application, with a document that fills its window."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import docx
import numpy as np
import openpyxl
from PIL import Image

from deskgym.authoring._workbook_file import stored
from deskgym.core.desktop import HOME
from deskgym.core.grade import Check, Verdict
from deskgym.core.observation import Box
from deskgym.core.task import Scenario, SetupStep, Task
from deskgym.desktop import setup

_WORDS = "the order ships from our main depot once its invoice is paid and every item has been checked twice"


def _sentence(rng: Random, words: int) -> str:
    return " ".join(rng.choices(_WORDS.split(), k=words)).capitalize() + "."


def _saved(save: Callable[[io.BytesIO], object]) -> bytes:
    save(file := io.BytesIO())
    return file.getvalue()


def workbook(rng: Random, rows: int = 200) -> bytes:
    book = openpyxl.Workbook()
    for row in range(1, rows + 1):
        book.worksheets[0].append([f"Item {row}", *(rng.randrange(10**5) / 100 for _ in range(11))])
    return stored(book)


def report(rng: Random, paragraphs: int = 40) -> bytes:
    document = docx.Document()
    for _ in range(paragraphs):
        document.add_paragraph(" ".join(_sentence(rng, 12) for _ in range(5)))
    return _saved(document.save)


def _page(rng: Random) -> bytes:
    """A click anywhere in the table ticks a box."""
    cells = [f"<td><label><input type=checkbox> {_sentence(rng, 4)}</label>" for _ in range(300)]
    rows = "".join("<tr>" + "".join(cells[at : at + 6]) for at in range(0, len(cells), 6))
    style = "<style>table {width: 100%; border-spacing: 0} td {padding: 0} label {display: block; padding: 6px}</style>"
    return f"<!doctype html><title>bench page</title>{style}<h1>Orders</h1><table>{rows}</table>".encode()


def _photo(rng: Random) -> bytes:
    """Soft shapes with grain, which compress as badly as a photograph."""
    noise = np.random.default_rng(rng.randrange(2**32))
    shapes = Image.fromarray(noise.integers(30, 220, (12, 16, 3), np.uint8)).resize(
        (1200, 800), Image.Resampling.BICUBIC
    )
    grainy = np.clip(np.asarray(shapes) + noise.normal(0, 3, (800, 1200, 1)), 0, 255).astype(np.uint8)
    return _saved(lambda file: Image.fromarray(grainy).save(file, "PNG", compress_level=1))


@dataclass(frozen=True)
class Application:
    """A click anywhere in `area` changes the screen. `sign` is the role of an element that shows once it is open."""

    name: str
    program: str
    file: str
    make: Callable[[Random], bytes]
    sign: str
    area: Box
    pages: tuple[str, str] = ("pagedown", "pageup")
    """Keys that redraw the whole document, in turn."""

    @property
    def argv(self) -> tuple[str, str]:
        return self.program, f"{HOME}/{self.file}"

    def steps(self, rng: Random) -> list[SetupStep]:
        return [setup.write_files({self.file: self.make(rng)}), setup.start(*self.argv, window="bench")]

    def _build(self, rng: Random) -> Scenario:
        ungraded = Check("none", [], lambda _: Verdict(0, "The benchmark's desktop has no goal."))
        return Scenario(instruction=f"Look at {self.file}.", setup=self.steps(rng), checks=[ungraded])

    @property
    def task(self) -> Task:
        name = self.name.lower()
        return Task(id=f"bench/{name}", domain="bench", build=self._build, max_steps=10**6, digest=name)


CALC = Application("Calc", "libreoffice", "bench.xlsx", workbook, "table-cell", Box(200, 300, 700, 650))
APPLICATIONS = (
    CALC,
    Application("Writer", "libreoffice", "bench.docx", report, "paragraph", Box(750, 400, 400, 500)),
    Application("Chromium", "google-chrome", "bench.html", _page, "check-box", Box(200, 300, 1500, 650)),
    Application("GIMP", "gimp", "bench.png", _photo, "menu", Box(700, 300, 600, 500), ("+", "-")),
)
