"""A run's index, which grows in a file so that no result stays in memory."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from deskgym.core.places import PARTIAL
from deskgym.runs.folder import RunFolder
from deskgym.runs.records import Key, Result, Status

_INDEX_SECONDS = 30
_INDEX_SHARE = 50


class Indexer:
    """Writing the index takes a fiftieth of the time at most."""

    def __init__(self, folder: RunFolder, spool: Path) -> None:
        self._folder, self._spool = folder, spool
        self._separator, self._due, self._end = b"", 0.0, 0
        self._append(b'{"results":[')

    def _append(self, data: bytes) -> None:
        """The file is whole JSON after each call."""
        with self._folder.writing(), self._spool.open("r+b" if self._end else "wb") as file:
            file.seek(self._end)
            file.write(data + b"]}")
        self._end += len(data)

    def add(self, result: Result) -> None:
        if result.settled:
            self._append(self._separator + result.model_dump_json(exclude_defaults=True).encode())
            self._separator = b","
        if 0 < self._due < time.monotonic():
            self.write()

    def write(self) -> None:
        began = time.monotonic()
        self._folder.write("index.json", self._spool)
        self._due = began + max(_INDEX_SECONDS, _INDEX_SHARE * (time.monotonic() - began))


@contextmanager
def indexed(folder: RunFolder) -> Iterator[tuple[Indexer, dict[Key, Status]]]:
    """With the status of each episode that is not played again."""
    with ExitStack() as stack:
        local = folder.path if isinstance(folder.path, Path) else None
        spool = (local or Path(stack.enter_context(tempfile.TemporaryDirectory()))) / PARTIAL.replace("*", "index")
        stack.callback(spool.unlink, missing_ok=True)
        index, done = Indexer(folder, spool), dict[Key, Status]()
        for key, result in folder.results().items():
            index.add(result)
            done |= {key: result.status} if result.final else {}
        index.write()
        yield index, done
        index.write()
