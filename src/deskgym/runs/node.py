"""What runs in Ray's processes: an attempt on a node, and the two actors beside the driver."""

import os
import shutil
import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import ray
from filelock import FileLock
from pydantic import BaseModel

from deskgym.core import leases, registry
from deskgym.core.desktop import Provider
from deskgym.core.disks import Portable
from deskgym.core.errors import DeskgymError, HostError, Stopped, Unavailable
from deskgym.core.places import cache_folder
from deskgym.core.selection import select
from deskgym.core.task import Task
from deskgym.models.budget import Budget, Limits
from deskgym.models.usage import Usage
from deskgym.providers import load_provider, provider_for
from deskgym.providers.machines.base import MachineProvider
from deskgym.runs import parcels
from deskgym.runs.episode import EpisodeSpec, attempt
from deskgym.runs.folder import RunFolder, encoded
from deskgym.runs.records import Failure, Result, Settings
from deskgym.runs.stores import Place, Url

_CHUNK_BYTES = 32 << 20
_SLOT_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Parcel:
    """A folder of the driver's. It is fetched once for each node."""

    digest: str
    name: str
    """Where it goes below its digest's folder. A task's benchmark and system come from its folders' names."""
    data: Any

    def opened(self) -> Path:
        if not (folder := parcels.location(self.digest) / self.name).exists():
            with FileLock(parcels.location(f".{self.digest}.lock")):
                if not folder.exists():
                    parcels.unpack(ray.get(self.data), folder)
        os.utime(parcels.location(self.digest))
        return folder


@dataclass(frozen=True)
class FileTask:
    """A task that the node loads again from its file."""

    id: str
    domain: str
    digest: str
    folder: Parcel
    file: str
    assets: Parcel | None


@dataclass(frozen=True)
class Job:
    """What all attempts of a run share."""

    version: str
    settings: Settings
    limits: Limits
    out: Place
    """The run's folder. Nodes write to it only if it is in a store."""
    variables: Mapping[str, str]
    modules: Sequence[Parcel]
    plugins: Sequence[str]
    accountant: Any
    library: Any


class Accountant:
    """An actor: the run's one budget."""

    def __init__(self, variables: Mapping[str, str], folder: RunFolder, limits: Limits) -> None:
        os.environ.update(variables)
        self._budget = Budget(limits, folder.usage(), partial(folder.write, "usage.json"))
        self._calling = Counter[str]()

    def add(self, usage: Usage | None) -> Usage:
        if usage:
            self._budget.add(usage)
        return self._budget.spent

    def pause(self, seconds: float) -> None:
        self._budget.pause(seconds)

    def take(self, ticket: str) -> float:
        """Returns the seconds to wait before asking again, or 0 if the attempt may call its model."""
        if (paused := self._budget.paused_until - time.monotonic()) > 0:
            return paused
        if self._calling.total() >= (self._budget.limits.concurrency or sys.maxsize):
            return _SLOT_POLL_SECONDS
        self._calling[ticket] += 1
        return 0

    def give_back(self, ticket: str, count: int = 1) -> None:
        self._calling -= Counter({ticket: count})


class _SharedBudget(Budget):
    def __init__(self, job: Job, ticket: str) -> None:
        super().__init__(job.limits)
        self._accountant, self._ticket = job.accountant, ticket

    def add(self, usage: Usage) -> None:
        self.spent = ray.get(self._accountant.add.remote(usage))

    def pause(self, seconds: float) -> None:
        ray.get(self._accountant.pause.remote(seconds))

    def check(self) -> None:
        if self.limits.max_cost is not None:
            self.spent = ray.get(self._accountant.add.remote(None))
        super().check()

    @contextmanager
    def slot(self, stop: threading.Event) -> Iterator[None]:
        while seconds := ray.get(self._accountant.take.remote(self._ticket)):
            if stop.wait(seconds):
                raise Stopped
        try:
            self.check()
            yield
        finally:
            ray.get(self._accountant.give_back.remote(self._ticket))


class Library:
    """An actor: the driver's images. Each is packed when a node first asks for it, and removed with the actor."""

    def __init__(self, variables: Mapping[str, str], providers: Mapping[str, Portable]) -> None:
        os.environ.update(variables)
        self._providers, self._packed, self._packing = providers, dict[str, Path](), threading.Lock()

    def chunk(self, image: str, offset: int) -> bytes:
        with self._packing:
            if image not in self._packed:
                scratch = cache_folder() / "packed" / (name := leases.new_name())
                leases.hold(name, partial(shutil.rmtree, scratch, ignore_errors=True))
                self._packed[image] = self._providers[image].packed_image(scratch)
        with self._packed[image].open("rb") as file:
            file.seek(offset)
            return file.read(_CHUNK_BYTES)

    def packages(self, image: str) -> dict[str, str]:
        return self._providers[image].packages()

    def close(self) -> None:
        for folder in (cache_folder() / "packed").glob(f"deskgym-*-{os.getpid()}-*"):
            shutil.rmtree(folder)


def _fetch(library: Any, provider: Portable, image: str) -> None:
    with FileLock(cache_folder() / "fetch.lock"):
        if provider.has_image(image):
            return
        print(f"{socket.gethostname()} is fetching the image {image}.", file=sys.stderr, flush=True)
        with tempfile.TemporaryDirectory(dir=cache_folder(), prefix="fetch-") as scratch:
            with (archive := Path(scratch, "image")).open("wb") as file:
                while data := ray.get(library.chunk.remote(image, file.tell())):
                    file.write(data)
            provider.take_image(archive, image, ray.get(library.packages.remote(image)))


class _Outbox(RunFolder):
    """An attempt's files, which go back to the driver with its result."""

    def __init__(self, path: Path, files: dict[str, bytes]) -> None:
        super().__init__(path)
        self.files = files

    def exists(self, name: str) -> bool:
        return name in self.files

    def write(self, name: str, content: bytes | BaseModel | Path, *, durable: bool = False) -> None:
        self.files[name] = encoded(content)


class _Worker:
    """Ray gives each run processes of its own, and keeps them between attempts."""

    def __init__(self, job: Job) -> None:
        if (ours := version("deskgym")) != job.version:
            raise HostError(f"It has deskgym {ours}, and the driver {job.version}.")
        for name, value in job.variables.items():
            os.environ.setdefault(name, value)
        sys.path += [str(parcel.opened()) for parcel in job.modules]
        for name in job.plugins:
            registry.import_users(f"plug-in {name!r}", name)
        self.job, self.provider = job, load_provider(job.settings.provider)
        if isinstance(self.provider, MachineProvider):
            self.provider.on_node = True
        self._checked: set[str] = set()
        self._selected = cache(lambda file, assets: select([str(file)], assets, refused=[]))

    def task(self, reference: Any) -> Task:
        """Unpickled only now that the user's modules can be imported."""
        if isinstance(sent := ray.get(reference), Task):
            return sent
        assets = sent.assets.opened().parent if sent.assets else None
        for task in self._selected(sent.folder.opened() / sent.file, assets):
            if task.digest == sent.digest and sent.id.startswith(task.id):
                return replace(task, id=sent.id, domain=sent.domain)
        raise HostError(f"The task {sent.id} does not load there as it does here: keep its files in its own folder.")

    def ready(self, provider: Provider, image: str) -> None:
        if image not in self._checked:
            if isinstance(provider, Portable) and not provider.has_image(image):
                _fetch(self.job.library, provider, image)
            if (ours := provider.prepare()) != image:
                raise HostError(f"It has the image {ours}, and the run has {image}.")
            self._checked.add(image)


@cache
def _worker(job: Any) -> _Worker:
    return _Worker(ray.get(job))


def play(
    references: list[Any],
    images: Sequence[str],
    seed: int,
    record: bool,
    failures: list[Failure],
    ticket: str,
) -> tuple[Result | DeskgymError, dict[str, bytes]]:
    """`references` to the job and the task are in a list, which Ray leaves alone.

    `images` are the run's and the task's.
    """
    files: dict[str, bytes] = {}
    try:
        worker = _worker(references[0])
        loaded = worker.task(references[1])
        try:
            worker.ready(provider_for(loaded, worker.provider), images[-1])
        except Unavailable:  # The attempt then skips the task, with that reason.
            worker.ready(worker.provider, images[0])
        folder = RunFolder(out) if isinstance(out := worker.job.out, Url) else _Outbox(out, files)
        spec, budget = EpisodeSpec(loaded, seed, worker.job.settings, record), _SharedBudget(worker.job, ticket)
        return attempt(worker.provider, folder, budget, spec, failures, threading.Event()), files
    except DeskgymError as error:
        if isinstance(error, HostError):
            error.args = (f"On the node {socket.gethostname()}: {error}",)
        return error, files
