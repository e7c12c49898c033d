"""A task's start and reference files, fetched on the host."""

import hashlib
import os
import posixpath
import re
import tempfile
import time
import uuid
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from deskgym.core.channel import MAX_FILE_BYTES
from deskgym.core.errors import HostError, Unavailable
from deskgym.core.places import cache_folder
from deskgym.osworld.files import BadTask, plain_name

_PAUSES = (1, 2)
_TIMEOUT_SECONDS = 60
_HUB_FILE = re.compile(r"https://huggingface\.co/datasets/([^/]+/[^/]+)/resolve/([^/]+)/([^?#]+)(\?.*)?")


class _Refused(Exception):
    """Trying again will not help."""


def _from_hub(repository: str, revision: str, name: str) -> Path:
    """The hub's own cache checks the file against the hub if it can, and `HF_ENDPOINT` names a mirror."""
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(repository, name, repo_type="dataset", revision=revision))
    except errors.LocalEntryNotFoundError:
        raise
    except (errors.EntryNotFoundError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
        raise _Refused(str(error).strip().splitlines()[0]) from error


def _from_web(url: str) -> Path:
    import httpx

    target = cache_folder() / "assets" / hashlib.sha256(url.encode()).hexdigest()
    if target.is_file():
        return target
    if urlsplit(url).scheme not in ("http", "https"):
        raise _Refused("it is not an http or https address")
    with httpx.stream("GET", url, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as reply:
        if reply.is_client_error and reply.status_code not in (408, 429):
            raise _Refused(f"the server answered {reply.status_code}")
        reply.raise_for_status()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                with (partial := Path(scratch, "partial")).open("wb") as file:
                    for chunk in reply.iter_bytes():
                        if file.tell() + len(chunk) > MAX_FILE_BYTES:
                            raise _Refused(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
                        file.write(chunk)
                return partial.replace(target)
        except OSError as error:
            raise HostError(f"Cannot write to {target.parent} ({error.strerror}): see DESKGYM_CACHE.") from error


@cache
def _download(url: str) -> Path:
    """A file is stored under its address, whole or not at all."""
    pauses = iter(_PAUSES)
    while True:
        try:
            hub = _HUB_FILE.fullmatch(url)
            return _from_hub(*map(unquote, hub.groups()[:3])) if hub else _from_web(url)
        except HostError:
            raise
        except Exception as error:
            if isinstance(error, _Refused) or (pause := next(pauses, None)) is None:
                raise Unavailable(f"{url} could not be downloaded ({' '.join(str(error).split())[:200]})") from error
            time.sleep(pause)


@dataclass(frozen=True)
class Assets:
    """`given` is a read-only folder laid out as OSWorld's cache, and is looked in before any download."""

    task: str
    given: Path | None = None
    home: Path | None = None
    """The folder of the task's file."""
    known: dict[str, Path] = field(default_factory=dict, compare=False)
    """What has been fetched, by name. As in OSWorld, a name keeps the first file that it was given to."""

    def fetch(self, url: str, name: str) -> Path:
        """The file that OSWorld's cache calls `name`. Raises `Unavailable` if it cannot be had."""
        if plain_name(name) in self.known:
            return self.known[name]
        if self.given and (kept := self.given / self.task / name).is_file():
            return self.known.setdefault(name, kept)
        try:
            return self.known.setdefault(name, _download(url))
        except Unavailable as absent:
            fix = f"give --assets a folder that holds {self.task}/{name}"
            raise Unavailable(f"An asset is missing: {absent}. Try again, or {fix}.") from absent

    def start_file(self, url: str, path: str) -> Path:
        """As `fetch`, under the name that OSWorld's cache has for what set-up puts at `path`."""
        return self.fetch(url, f"{uuid.uuid5(uuid.NAMESPACE_URL, url)}_{posixpath.basename(path)}")

    def local(self, name: str) -> Path:
        """A file of the host. A task may take only what lies openly in the folders that it was given."""
        extra = os.environ.get("DESKGYM_UPLOADS")
        roots = [Path(root).resolve() for root in (Path.cwd(), self.home, self.given, extra) if root]
        places = [(start / name).resolve() for start in (Path.cwd(), self.home) if start]
        path = next((place for place in places if place.is_file()), places[0])
        inside = (path.relative_to(root).parts for root in roots if path.is_relative_to(root))
        if not any(all(not part.startswith(".") for part in parts) for parts in inside):
            raise BadTask(
                f"The task would upload {path}, which is hidden, or outside the working folder and the task's. "
                "To allow a folder, name it in DESKGYM_UPLOADS."
            )
        if not path.is_file():
            raise Unavailable(f"The task uploads {name}, and there is no such file in {Path.cwd()}.")
        return path
