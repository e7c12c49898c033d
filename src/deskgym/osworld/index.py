"""Finds the task files that an index lists.

OSWorld keeps them in `examples/DOMAIN/ID.json`. Derived benchmarks rename `examples/`, have several such folders,
rename a domain's folder or give each task a folder of its own. Their indexes do not say so.
"""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from deskgym.core.errors import UsageError

Index = Mapping[str, Sequence[str]]
"""The names of task files, without `.json`, by domain."""
_MAX_DEPTH = 3


def _file(folder: Path, name: str) -> Path:
    """Return `NAME.json` in the folder, or `NAME/NAME.json` if only that exists."""
    plain, nested = folder / f"{name}.json", folder / name / f"{name}.json"
    return nested if not os.path.isfile(plain) and os.path.isfile(nested) else plain


def _folders(start: Path, depth: int) -> Iterator[tuple[Path, set[str]]]:
    """Yield `start` and the folders below it, each with the names of the tasks that it may hold."""
    _, folders, files = next(os.walk(start), (None, [], []))
    nested = {name for name in folders if os.path.isfile(start / name / f"{name}.json")}
    yield start, nested | {name.removesuffix(".json") for name in files if name.endswith(".json")}
    for name in sorted(folders) if depth else ():
        if not name.startswith("."):
            yield from _folders(start / name, depth - 1)


def _candidates(index: Index, base: Path) -> dict[str, dict[Path, int]]:
    """For each domain, map the folders that may be its own to how many of its tasks they hold."""
    folders = dict(_folders(base, _MAX_DEPTH))
    if not any("examples" in folder.name for folder in folders):  # The index has a folder of its own, such as splits/.
        for beside in sorted(base.parent.glob("*examples*")):
            folders |= _folders(beside, _MAX_DEPTH - 1)
    found: dict[str, dict[Path, int]] = {domain: {} for domain in index}
    for domain, listed in index.items():
        names = set(listed)
        for folder, held in folders.items():
            count = len(names & held)
            # Names recur in other domains. A renamed folder holds most of them, and none beside it has the right name.
            is_renamed = count > len(names) / 2 and folder.parent / domain not in folders
            if count and (folder.name == domain or is_renamed):
                found[domain][folder] = count
    return found


def _domain_folders(index: Index, base: Path, usual: Path) -> dict[str, Path]:
    """Choose a folder for each domain that has one. Translations share ids, so the domains are kept together."""
    candidates, held_below = _candidates(index, base), Counter[Path]()
    for domain, counts in candidates.items():
        held_below.update({folder.parent: count for folder, count in counts.items() if folder.name == domain})
    chosen = {}
    for domain, counts in candidates.items():
        ranks = {
            folder: (folder.name == domain, held_below[folder.parent], count, folder.parent == usual)
            for folder, count in counts.items()
        }
        best = [folder for folder, rank in ranks.items() if rank == max(ranks.values())]
        if len(best) > 1:
            raise UsageError(
                f"The index's tasks of {domain!r} are both in {best[0]} and in {best[1]}. "
                "Select one of these folders, or move the index into the one above it."
            )
        if best:
            chosen[domain] = best[0]
    return chosen


def task_files(index: Index, base: Path, usual: str = "examples") -> dict[tuple[str, str], Path]:
    """Map each domain and name to its file below `base`. A file that is nowhere gets the path where it should be."""
    listed = [(domain, name) for domain, names in index.items() for name in names]
    files = {(domain, name): _file(base / usual / domain, name) for domain, name in listed}
    if all(map(os.path.isfile, files.values())):
        return files
    base = Path(os.path.abspath(base))
    if not (folders := _domain_folders(index, base, base / usual)):
        first = next(iter(files.values()))
        raise UsageError(f"None of the index's tasks is in {base} or the folders below it. The first would be {first}.")
    return files | {(domain, name): _file(folders[domain], name) for domain, name in listed if domain in folders}
