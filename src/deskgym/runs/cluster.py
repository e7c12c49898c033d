"""A run's attempts as Ray tasks.

Ray only places them. The driver numbers each attempt and alone writes an episode's result, so an attempt that a
lost node may still finish is never counted.
"""

import logging
import re
import socket
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from deskgym.core.desktop import Footprint, Provider
from deskgym.core.disks import Portable
from deskgym.core.errors import DeskgymError, HarnessError, HostError, Stopped, UsageError
from deskgym.core.optional import needing
from deskgym.core.task import Task
from deskgym.models.budget import Limits
from deskgym.providers import provider_for
from deskgym.providers.machines.base import number
from deskgym.runs import parcels, variables
from deskgym.runs.episode import Attempt, EpisodeSpec, lost
from deskgym.runs.folder import RunFolder, episode_path
from deskgym.runs.records import Failure, Result, Settings
from deskgym.runs.stores import Url

with needing("--ray", "'deskgym[ray]'"):
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    from deskgym.runs import node

_CONNECT_SECONDS, _LOOK_SECONDS = 10, 30
_LIBRARY_THREADS = 8


def _reachable(address: str) -> None:
    """Ray itself would try for minutes."""
    if not (found := re.fullmatch(r"\[?([\w.:-]+?)\]?:(\d{1,5})", address)):
        raise UsageError(
            f"--ray takes the head's HOST:PORT, or auto, not {address!r}. Run deskgym on a node of the cluster, "
            "such as with `ray job submit`."
        )
    try:
        socket.create_connection((found[1], int(found[2])), _CONNECT_SECONDS).close()
    except (OSError, OverflowError) as error:
        raise HostError(f"No Ray cluster answers at {address}: {error}.") from None


class Cluster:
    """`each` is what an attempt takes of its node. `sent` are the environment variables that the nodes get."""

    def __init__(self, address: str, each: Footprint, sent: Mapping[str, str]) -> None:
        if (address := address.strip()) != "auto":
            _reachable(address)
        try:
            ray.init(address=address, logging_level=logging.WARNING)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise HostError(f"Cannot join the Ray cluster at {address}: {error}") from None
        self._each, self._variables, self._library = each, sent, None
        self._had_room = self._looked = time.monotonic()
        self._parcels: dict[Path, node.Parcel] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Ray then ends the run's processes, and their desktops end with them."""
        try:
            if self._library:
                ray.wait([self._library.close.remote()], timeout=_CONNECT_SECONDS)
        finally:
            ray.shutdown()

    def _room(self) -> int:
        offers = (each["Resources"] for each in ray.nodes() if each["Alive"])
        cpus, memory = self._each.cpus, self._each.memory_mib << 20
        return sum(int(min(offer.get("CPU", 0) / cpus, offer.get("memory", 0) / memory)) for offer in offers)

    def _no_room(self) -> HostError:
        wanted = f"{self._each.cpus:g} processors and {self._each.memory_mib} MiB"
        return HostError(
            f"No node of the cluster has {wanted} for a desktop. If nodes start on demand, give --workers N."
        )

    def fitting(self) -> int:
        """On the nodes that are there now."""
        if not (room := self._room()):
            raise self._no_room()
        return room

    def _parcel(self, folder: Path, name: str, others: Sequence[Path] = ()) -> "node.Parcel":
        if folder not in self._parcels:
            digest, data = parcels.pack(folder, others)
            self._parcels[folder] = node.Parcel(digest, name, ray.put(data))
        return self._parcels[folder]

    def _sent(self, task: Task, assets: Path | None) -> "Task | node.FileTask":
        if not task.source:
            return task
        file, own = Path(task.source), assets and assets / task.id.partition("@")[0]
        folder = self._parcel(file.parent, "/".join(file.parent.parts[1:][-2:]) or "root", [assets] if assets else [])
        packed = self._parcel(own, own.name) if own and own.is_dir() else None
        return node.FileTask(task.id, task.domain, task.digest, folder, file.name, packed)

    def pack(self, tasks: Sequence[Task], settings: Settings, belongings: parcels.Belongings) -> None:
        """The tasks, and the user's modules that the settings name."""
        assets = belongings.assets and belongings.assets.absolute()
        self._tasks = {task.id: (task, ray.put(self._sent(task, assets))) for task in tasks}
        self._plugins = [name.removesuffix(".py") for name in belongings.plugins]
        named = [it.partition(":")[0] for it in (settings.agent, settings.provider.partition("@")[0]) if ":" in it]
        builders = (getattr(task.build, "__module__", "") for task in tasks if not task.source)
        roots = filter(None, map(parcels.import_root, {*named, *self._plugins, *builders}))
        self._modules = [self._parcel(root, "modules", [assets] if assets else []) for root in sorted(set(roots))]

    def player(self, folder: RunFolder, provider: Provider, limits: Limits | None) -> Attempt:
        manifest, limits = folder.manifest(), limits or Limits()
        self._images = {name: [manifest.image, *filter(None, [manifest.tasks[name].image])] for name in self._tasks}
        providers = {manifest.image: provider}
        providers |= {
            it[1]: provider_for(self._tasks[name][0], provider) for name, it in self._images.items() if it[1:]
        }
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        beside = partial(ray.remote, num_cpus=0, scheduling_strategy=here)
        path = folder.path if isinstance(folder.path, Url) else folder.path.absolute()
        ours = {**self._variables, **variables.for_own_machine(path)}
        self._accountant = beside()(node.Accountant).remote(ours, RunFolder(path), limits)
        if portable := {image: each for image, each in providers.items() if isinstance(each, Portable)}:
            library = beside(max_concurrency=_LIBRARY_THREADS)(node.Library)
            self._library = library.remote(variables.for_own_machine(), portable)
        shared = version("deskgym"), manifest.settings, limits, path, self._variables, self._modules, self._plugins
        self._job = ray.put(node.Job(*shared, self._accountant, self._library))
        needs = {"num_cpus": self._each.cpus, "memory": self._each.memory_mib << 20}
        self._play = ray.remote(max_retries=0, enable_task_events=False, scheduling_strategy="SPREAD", **needs)(
            node.play
        )
        return partial(self._attempt, folder)

    def _wait(self, running: "Future[Any]", stop: threading.Event) -> None:
        """Not `ray.wait`, which polls: thousands of threads doing so leave no time for anything else."""
        while not wait([running], _LOOK_SECONDS).done:
            if stop.is_set():
                raise Stopped
            if (now := time.monotonic()) - self._looked > _LOOK_SECONDS:
                self._looked = now
                self._had_room = now if self._room() else self._had_room
                if now - self._had_room > number("DESKGYM_BOOT_SECONDS", 600):
                    raise self._no_room()

    def _attempt(self, folder: RunFolder, spec: EpisodeSpec, failures: list[Failure], stop: threading.Event) -> Result:
        name, ticket = spec.task.id, f"{episode_path(spec.task.id, spec.seed)}/attempt-{len(failures) + 1}"
        task, images = self._tasks[name][1], self._images[name]
        running = self._play.remote([self._job, task], images, spec.seed, spec.record, failures, ticket)
        self._wait(future := running.future(), stop)
        try:
            outcome, files = future.result()
        except ray.exceptions.RayTaskError as error:
            kind = HostError if isinstance(error.cause, HostError | ImportError) else HarnessError
            raise kind(f"A node failed outside of the episode: {error}") from None
        except ray.exceptions.RayError as error:
            self._accountant.give_back.remote(ticket, sys.maxsize)
            return lost(
                folder, spec, failures, f"Its node or its process was lost: {' '.join(str(error).split())[:500]}"
            )
        for file, data in files.items():
            folder.write(file, data)
        if isinstance(outcome, DeskgymError):
            raise outcome
        assert isinstance(outcome, Result)
        return outcome
