"""A run folder.

Every file is written whole and once, apart from the manifest, the index, the usage and a result that is not final.
Nothing is appended to, and readers do not rely on renames, so the same layout suits an object store.
"""

import errno
import hashlib
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from deskgym.core.errors import HostError, UsageError
from deskgym.core.validation import explain
from deskgym.models.usage import Usage
from deskgym.runs.records import FORMAT, Index, Manifest, Result, Step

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


class RunFolder:
    """Names are relative paths with forward slashes."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def exists(self, name: str) -> bool:
        return (self.path / name).exists()

    def write(self, name: str, content: bytes | BaseModel, *, durable: bool = False) -> None:
        """All of it or nothing. `durable` also holds through a power cut."""
        data = content if isinstance(content, bytes) else content.model_dump_json(indent=1).encode()
        target = self.path / name
        partial = target.with_name(f".{uuid.uuid4().hex}.partial")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("wb") as file:
                    file.write(data)
                    if durable:
                        file.flush()
                        os.fsync(file.fileno())
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)
        except OSError as error:
            raise self._unwritable(error) from error

    def _unwritable(self, error: OSError) -> HostError:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return HostError(f"The disk of {self.path} is full: free some space, and run again with --out to resume.")
        return HostError(f"Cannot write to {self.path} ({error.strerror}): choose another folder with --out.")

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
        if self.path.is_dir() and not self.exists("manifest.json") and any(self.path.glob("[!.]*")):
            raise UsageError(f"{self.path} holds other files and is not a run: choose another folder with --out.")
        lock = FileLock(self.path / ".lock")
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
        except Timeout:
            raise UsageError(f"Another process is playing the run in {self.path}.") from None
        except OSError as error:
            raise self._unwritable(error) from error
        try:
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
        found = {}
        for key in self.manifest().episodes:
            if self.exists(name := f"{episode_path(*key)}/result.json"):
                found[key] = indexed.get(key) or self.read(name, Result)
        return found

    def steps(self, result: Result) -> list[Step]:
        """Of a graded episode, from the reset on."""
        return [self.read(f"{attempt_path(result)}/step-{number:04d}.json", Step) for number in range(result.steps + 1)]

    def usage(self) -> Usage | None:
        """Of all its model calls, those of failed and interrupted attempts too."""
        return self.read("usage.json", Usage) if self.exists("usage.json") else None


class _Versioned(BaseModel):
    format: int
