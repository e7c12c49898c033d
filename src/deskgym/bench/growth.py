"""Whether jobs cost ten times as much at ten times their usual size, and no more."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from random import Random

from rich.table import Table

from deskgym.bench.applications import report, workbook
from deskgym.bench.timing import Figures, duration, seconds, table
from deskgym.core.actions import Selector, Type
from deskgym.core.desktop import Desktop, DesktopSpec, Provider
from deskgym.core.observation import Box, Element
from deskgym.desktop import elements, setup
from deskgym.env.parsing import parse
from deskgym.grading import books, documents, probes

Work = Callable[[], object]


def _tree(size: int) -> Work:
    rows = (
        Element(n, 0 if n else None, "link", f"Link {n}", "", None, frozenset(), Box(n, 0, 9, 9)) for n in range(size)
    )
    tree = tuple(rows)
    return lambda: (elements.table(tree), elements.find(Selector(name="link 7"), tree))


def _typing(desktop: Desktop, size: int) -> Work:
    def work() -> None:
        desktop.send_input(Type(text=("word " * 9 + "word\n") * (size // 50)))
        desktop.settle()

    return work


def _file(desktop: Desktop, size: int) -> Work:
    desktop.write_file("/tmp/file", bytes(size << 20))
    return partial(desktop.read_file, "/tmp/file")


def _folder(desktop: Desktop, size: int) -> Work:
    for number in range(size):
        desktop.write_file(f"/tmp/folder/{number}", b"content")
    return partial(probes.folder("/tmp/folder").collect, desktop)


def measure(provider: Provider, repeats: int) -> Figures:
    """The quickest of a few tries."""
    with closing(provider.start(DesktopSpec())) as desktop:
        setup.start("gedit", window="gedit")(desktop)
        _typing(desktop, 2000)()  # Typing costs less until the window is full and scrolls.
        jobs: list[tuple[str, int, Callable[[int], Work]]] = [
            ("Parsing a turn's actions", 10, lambda size: partial(parse, ["click('File')"] * size)),
            ("Writing out and searching a tree's elements", 1000, _tree),
            ("Reading a workbook's rows", 200, lambda size: partial(books.Book, workbook(Random(0), size))),
            ("Reading paragraphs", 100, lambda size: partial(documents.read_document, report(Random(0), size))),
            ("Typing characters", 500, partial(_typing, desktop)),
            ("Fetching a file's MiB", 2, partial(_file, desktop)),
            ("Hashing a folder's files", 100, partial(_folder, desktop)),
        ]
        rows = []
        for name, size, make in jobs:
            usual, tenfold = (min(map(seconds, [make(n)] * max(2, repeats // 5))) for n in (size, 10 * size))
            rows.append({"job": name, "size": size, "usual": usual, "tenfold": tenfold, "ratio": tenfold / usual})
    return {"rows": rows}


def describe(found: Figures) -> Table:
    rows = [
        [it["job"], f"{it['size']:,}", duration(it["usual"]), duration(it["tenfold"]), f"{it['ratio']:.1f}"]
        for it in found["rows"]
    ]
    return table(["", "size", "takes", "tenfold", "ratio"], rows)
