"""Makes a run folder whole before it is resumed. A damaged file costs at most the episode that it belongs to."""

import logging
from pathlib import Path

from deskgym.core.errors import UsageError
from deskgym.models.usage import Usage
from deskgym.runs.folder import RunFolder, episode_path
from deskgym.runs.records import Failure, Index, Key, Result
from deskgym.runs.stored import DAMAGED, is_sound

_log = logging.getLogger("deskgym.runs")


def _indexed(folder: RunFolder) -> list[Result] | None:
    """Return the index's copies of results, or None if it is damaged."""
    try:
        index = folder.read("index.json", Index) if folder.exists("index.json") else Index()
    except UsageError as damage:
        _log.warning("%s It is made again from the results.", damage)
        return None
    return [result for result in index.results if is_sound(result)]


def _read(folder: RunFolder, key: Key) -> Result:
    result = folder.read(name := f"{episode_path(*key)}/result.json", Result)
    if not is_sound(result) or (result.task, result.seed) != key:
        raise UsageError(f"{folder.path / name} is damaged: it holds values that this episode cannot have.")
    return result


def _as_error(folder: RunFolder, key: Key, domain: str, damage: UsageError) -> Result:
    """Mark the episode's last attempt as failed, and return a result with which it is played again."""
    path, attempt = episode_path(*key), 0
    while folder.exists(f"{path}/attempt-{attempt + 1}"):
        attempt += 1
    if attempt and not folder.exists(name := f"{path}/attempt-{attempt}/failure.json"):
        folder.write(name, Failure(attempt=attempt, phase=DAMAGED, cause=str(damage)))
    return Result(task=key[0], domain=domain, seed=key[1], status="error", phase=DAMAGED, reason=str(damage))


def _repair_usage(folder: RunFolder, results: list[Result]) -> None:
    try:
        folder.usage()
    except UsageError as damage:
        _log.warning("%s It is added up again from the results, without the attempts that were interrupted.", damage)
        failed = (failure for result in results for failure in result.failures if failure.attempt != result.attempt)
        used = [*(result.usage for result in results), *(failure.usage for failure in failed)]
        folder.write("usage.json", sum(filter(None, used), Usage()))


def repair(folder: RunFolder) -> dict[Key, Result]:
    """Return the results, after replacing each damaged one by its copy in the index, or else by an error."""
    manifest, indexed = folder.manifest(), _indexed(folder)
    copies, results = {(copy.task, copy.seed): copy for copy in indexed or ()}, {}
    for key in filter(folder.completeness(copies), manifest.episodes):
        try:
            trusted = key in copies and not isinstance(folder.path, Path)  # In a store, each file costs a request.
            results[key] = copies[key] if trusted else _read(folder, key)
        except UsageError as damage:
            _log.warning("%s %s", damage, "The index has a copy." if key in copies else "The episode is played again.")
            results[key] = copies.get(key) or _as_error(folder, key, manifest.tasks[key[0]].domain, damage)
            folder.write(f"{episode_path(*key)}/result.json", results[key], durable=True)
    folder.write("index.json", Index.of(results.values()))
    _repair_usage(folder, list(results.values()))
    return results
