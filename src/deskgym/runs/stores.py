"""Run folders in object stores, through fsspec: `s3://bucket/run`, `gs://bucket/run` and others."""

import hashlib
import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from deskgym.core import leases
from deskgym.core.errors import HostError, UsageError
from deskgym.core.optional import needing

LEASE_SECONDS = 60
_URL = re.compile(r"([a-zA-Z][a-zA-Z0-9+]+)://(.*)", re.DOTALL)


class Stat(NamedTuple):
    st_size: int
    st_mtime_ns: int
    """Not a time: a number that changes with the object."""


@cache
def _store(protocol: str) -> Any:
    import fsspec

    if protocol == "s3":
        with needing("A run folder on S3", "'deskgym[s3]'"):
            import s3fs  # noqa: F401
    try:
        return fsspec.filesystem(protocol, use_listings_cache=False)
    except (ImportError, ValueError, TypeError) as error:
        raise UsageError(f"{protocol}:// is not a store that fsspec can open: {error}") from None


@dataclass(frozen=True)
class Url:
    """As much of a `Path` as run folders use. A store's failure is a `HostError`."""

    protocol: str
    key: str

    def __str__(self) -> str:
        return f"{self.protocol}://{self.key}"

    def __truediv__(self, name: str) -> "Url":
        return Url(self.protocol, f"{self.key}/{name}")

    def _call(self, method: str, *arguments: object, before: tuple[str, ...] = (), **options: object) -> Any:
        call = getattr(_store(self.protocol), method)
        try:
            return call(*before, str(self), *arguments, **options)
        except (FileNotFoundError, FileExistsError):
            raise
        except Exception as error:
            raise HostError(f"Cannot use {self} ({type(error).__name__}: {error}).") from error

    def _info(self) -> dict[str, Any]:
        with suppress(FileNotFoundError):
            return dict(self._call("info"))
        return {}

    def exists(self) -> bool:
        return bool(self._info())

    def is_dir(self) -> bool:
        return self._info().get("type") == "directory"

    def is_file(self) -> bool:
        return self._info().get("type") == "file"

    def stat(self) -> Stat:
        info = self._call("info")
        return Stat(info["size"], int(hashlib.sha256(repr(sorted(info.items())).encode()).hexdigest()[:15], 16))

    def entries(self) -> dict[str, bool]:
        """Whether each is a folder, by name."""
        with suppress(FileNotFoundError):
            listed = {each["name"].strip("/"): each["type"] == "directory" for each in self._call("ls", detail=True)}
            return {name.rpartition("/")[2]: folder for name, folder in listed.items() if name != self.key.strip("/")}
        return {}

    def read_bytes(self) -> bytes:
        return bytes(self._call("cat_file"))

    def write(self, content: bytes | Path, *, new: bool = False) -> None:
        """With `new`, it raises `FileExistsError` if there is such an object."""
        try:
            if isinstance(content, Path):
                self._call("put_file", before=(str(content),))
            else:
                self._call("pipe_file", content, mode="create" if new else "overwrite")
        except FileNotFoundError as error:
            raise HostError(f"Cannot write {self}: {error}. Does its bucket exist?") from None

    def unlink(self) -> None:
        with suppress(FileNotFoundError):
            self._call("rm_file")


Place = Path | Url


def place(text: str | Place) -> Place:
    """From what the user has typed."""
    if not isinstance(text, str):
        return text
    if not (found := _URL.fullmatch(text.strip())):
        return Path(text)
    if (protocol := found[1].lower()) in ("file", "local"):
        return Path(found[2])
    if not found[2].strip("/"):
        raise UsageError(f"{text} names no bucket.")
    _store(protocol)
    return Url(protocol, found[2].rstrip("/"))


def below(inner: Place, outer: Place) -> str | None:
    """The way from one to the other, if there is one."""
    first, second = (each if isinstance(each, Path) else PurePosixPath(str(each)) for each in (inner, outer))
    return first.relative_to(second).as_posix() if first.is_relative_to(second) else None


class Lease:
    """A store has no locks. The owner renews this object, and another takes over once it has stood still."""

    def __init__(self, file: Url) -> None:
        self._file, self._name = file, leases.new_name()
        self.lost = ""
        """Why this process may no longer write."""

    def _holder(self) -> tuple[str, float]:
        with suppress(FileNotFoundError, ValueError, TypeError):  # One that is gone or damaged holds nothing.
            name, renewed = json.loads(self._file.read_bytes())
            return str(name), float(renewed)
        return "", 0

    def _write(self, *, new: bool = False) -> None:
        self._file.write(json.dumps([self._name, time.time()]).encode(), new=new)

    def _take(self) -> None:
        name, renewed = self._holder()
        left = renewed + LEASE_SECONDS - time.time()
        if left <= 0 or leases.is_orphan(name):
            self._file.unlink()
        try:
            self._write(new=True)
        except FileExistsError:
            raise UsageError(
                f"Another process is playing the run in {str(self._file).rpartition('/')[0]}. "
                f"If it has died, try again in {max(1, left):.0f} s."
            ) from None

    def _renew(self, ended: threading.Event) -> None:
        renewed = time.monotonic()
        while not self.lost and not ended.wait(LEASE_SECONDS / 6):
            try:
                if self._holder()[0] == self._name:
                    self._write()
                    renewed = time.monotonic()
                else:
                    self.lost = "Another process has taken the run over."
            except HostError as error:
                self.lost = str(error) if time.monotonic() - renewed > LEASE_SECONDS else ""

    @contextmanager
    def held(self) -> Iterator[None]:
        self._take()
        ended = threading.Event()
        (renewing := threading.Thread(target=self._renew, args=(ended,), daemon=True)).start()
        try:
            yield
        finally:
            ended.set()
            renewing.join()
            if not self.lost:
                self._file.unlink()
