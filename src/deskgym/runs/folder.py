"""A run folder.

Every file is written whole and once, apart from the manifest, the index, the usage and a result that is not final.
Nothing is appended to, and readers do not rely on renames, so the same layout suits an object store.
"""

import errno
import hashlib
import io
import os
import re
import shutil
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from deskgym.core.errors import HostError, UsageError
from deskgym.core.places import PARTIAL, replacing
from deskgym.core.validation import explain
from deskgym.models.usage import Usage
from deskgym.runs.records import FORMAT, Index, Key, Manifest, Result, Step
from deskgym.runs.stores import Lease, Place, Url

Record = TypeVar("Record", bound=BaseModel)


def safe_name(name: str) -> str:
    """A file name that any file system takes, and that differs for different `name`s."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_/-]{0,99}", name):
        return name.replace("/", ".")
    readable = re.sub(r"[^A-Za-z0-9_.-]+", "_", name)[-80:].lstrip(".")
    return f"{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:10]}+{readable}"


def episode_path(task: str, seed: int) -> str:
    return f"episodes/{safe_name(task)}/seed-{seed}"


def attempt_path(result: Result) -> str:
    return f"{episode_path(result.task, result.seed)}/attempt-{result.attempt}"


def names_in(folder: Place) -> list[str]:
    """Those that are not hidden, if it is a folder."""
    names = folder.entries() if isinstance(folder, Url) else os.listdir(folder) if os.path.isdir(folder) else ()
    return sorted(name for name in names if not name.startswith("."))


def encoded(content: bytes | BaseModel | Path) -> bytes:
    if isinstance(content, BaseModel):
        return content.model_dump_json(indent=1).encode()
    return content.read_bytes() if isinstance(content, Path) else content


class RunFolder:
    """Names are relative paths with forward slashes."""

    def __init__(self, path: Place) -> None:
        self.path = path
        self._lease: Lease | None = None

    @property
    def local(self) -> Path:
        if isinstance(self.path, Url):
            raise UsageError(f"That takes a run on this machine: copy {self.path} to a folder first.")
        return self.path

    @property
    def address(self) -> str:
        """The same from any working folder."""
        return str(self.path if isinstance(self.path, Url) else self.path.resolve())

    def exists(self, name: str) -> bool:
        return (self.path / name).exists()

    def write(self, name: str, content: bytes | BaseModel | Path, *, durable: bool = False) -> None:
        """All of it or nothing. `durable` also holds through a power cut. A `Path` is a file to copy."""
        if isinstance(target := self.path / name, Url):
            if self._lease and self._lease.lost:
                raise HostError(f"{self.path} can no longer be written. {self._lease.lost}")
            target.write(content if isinstance(content, Path) else encoded(content))
            return
        with self.writing(), replacing(target) as file:
            with content.open("rb") if isinstance(content, Path) else io.BytesIO(encoded(content)) as source:
                shutil.copyfileobj(source, file, 1 << 20)
            if durable:
                os.fsync(file.fileno())

    @contextmanager
    def writing(self) -> Iterator[None]:
        """What the system refuses in the block stops the run."""
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                advice = "free some space, and run again with --out to resume"
                raise HostError(f"The disk of {self.path} is full: {advice}.") from error
            advice = "choose another folder with --out"
            raise HostError(f"Cannot write to {self.path} ({error.strerror}): {advice}.") from error

    def sweep(self, below: str = "") -> None:
        """Remove the half-written files of a killed run: those at the top, or all `below` an episode's folder."""
        if isinstance(self.path, Path):
            for file in (self.path / below).rglob(PARTIAL) if below else self.path.glob(PARTIAL):
                file.unlink()

    def read_bytes(self, name: str) -> bytes:
        if ".." in name.split("/"):
            raise UsageError(f"{self.path} names a file outside itself: {name}.")
        try:
            return (self.path / name).read_bytes()
        except FileNotFoundError:
            raise UsageError(f"{self.path / name} is missing.") from None

    def read(self, name: str, kind: type[Record]) -> Record:
        try:
            return kind.model_validate_json(self.read_bytes(name))
        except ValidationError as error:
            raise UsageError(f"{self.path / name} is damaged: {explain(error)}.") from None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """For the one process that plays this run."""
        if not self.exists("manifest.json") and names_in(self.path):
            raise UsageError(f"{self.path} holds other files and is not a run: choose another folder with --out.")
        if isinstance(self.path, Url):
            self._lease = Lease(self.path / ".lock")
            with self._lease.held():
                yield
            return
        lock = FileLock(self.path / ".lock")
        with self.writing():
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                raise UsageError(f"Another process is playing the run in {self.path}.") from None
        try:
            self.sweep()
            yield
        finally:
            lock.release()

    def manifest(self) -> Manifest:
        if not self.exists("manifest.json"):
            raise UsageError(f"{self.path} is not a run: it has no manifest.json.")
        if (version := self.read("manifest.json", _Versioned).format) != FORMAT:
            raise UsageError(f"{self.path} has format {version}, and this deskgym reads {FORMAT}: upgrade it.")
        return self.read("manifest.json", Manifest)

    def results(self) -> dict[tuple[str, int], Result]:
        """The complete episodes, by task and seed, in the manifest's order."""
        index = self.read("index.json", Index) if self.exists("index.json") else Index()
        indexed = {(result.task, result.seed): result for result in index.results}
        complete = filter(self.completeness(indexed), self.manifest().episodes)
        return {key: indexed.get(key) or self.read(f"{episode_path(*key)}/result.json", Result) for key in complete}

    def completeness(self, indexed: Container[Key]) -> Callable[[Key], bool]:
        """Return a test of whether an episode has a result.

        In a store it takes one listing for each task, and one request for each episode that the index lacks.
        """
        if not isinstance(root := self.path, Url):
            return lambda key: os.path.lexists(f"{root}/{episode_path(*key)}/result.json")
        begun = cache(lambda task: (root / f"episodes/{safe_name(task)}").entries())
        return lambda key: (
            f"seed-{key[1]}" in begun(key[0]) and (key in indexed or self.exists(f"{episode_path(*key)}/result.json"))
        )

    def steps(self, result: Result) -> list[Step]:
        """Of a graded episode, from the reset on."""
        return [self.read(f"{attempt_path(result)}/step-{number:04d}.json", Step) for number in range(result.steps + 1)]

    def usage(self) -> Usage | None:
        """Of all its model calls, those of failed and interrupted attempts too."""
        return self.read("usage.json", Usage) if self.exists("usage.json") else None


class _Versioned(BaseModel):
    format: int
