"""Where deskgym keeps things on this machine."""

import io
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

import platformdirs
from filelock import FileLock

from deskgym.core.errors import HostError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

PARTIAL = ".*.partial"
"""The names of files that are being written. A killed process leaves its own behind."""


def cache_folder() -> Path:
    """Where images are kept: `DESKGYM_CACHE`, or the user's cache folder."""
    return Path(os.environ.get("DESKGYM_CACHE") or platformdirs.user_cache_path("deskgym")).absolute()


def kept_secret(file: Path) -> str:
    """Random text that is drawn on first use, and that only the user can read."""
    if not file.exists():
        with _writing(file), FileLock(f"{file}.lock"):
            if not file.exists():
                with whole(file, mode=0o600) as partial:
                    partial.write(secrets.token_hex().encode())
    return file.read_text("utf-8-sig").strip()


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise HostError(f"Cannot write {target}: {error.strerror or error}.") from error


class _Unbuffered(io.FileIO):
    def write(self, data: "ReadableBuffer", /) -> int:
        """All of it. On a disk that is nearly full, the system takes a part and reports no error."""
        rest = everything = memoryview(data).cast("B")
        while rest:
            rest = rest[super().write(rest) :]
        return len(everything)


@contextmanager
def replacing(target: Path, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """A file that takes its name only once the block has ended well. It is not buffered: a child may write to it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(PARTIAL.replace("*", secrets.token_hex(8)))
    try:
        with _Unbuffered(partial, "w+", opener=lambda path, flags: os.open(path, flags, mode)) as file:
            yield file
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def whole(target: Path, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """As `replacing`, with a `HostError` for whatever the system refuses."""
    with _writing(target), replacing(target, mode) as file:
        yield file
