"""Finds the task files that an index lists.

OSWorld keeps them in `examples/DOMAIN/ID.json`. Derived benchmarks rename `examples/`, have several such folders, or
rename a domain's folder, and their indexes do not say so.
"""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from deskgym.core.errors import UsageError

Index = Mapping[str, Sequence[str]]
"""The names of task files, without `.json`, by domain."""
_MAX_DEPTH = 3


def _folders(start: Path, depth: int) -> Iterator[tuple[Path, set[str]]]:
    """Yield `start` and the folders below it, each with the names of its JSON files."""
    _, folders, files = next(os.walk(start), (None, [], []))
    yield start, {name.removesuffix(".json") for name in files if name.endswith(".json")}
    for name in sorted(folders) if depth else ():
        if not name.startswith("."):
            yield from _folders(start / name, depth - 1)


def _candidates(index: Index, base: Path) -> dict[str, Counter[Path]]:
    """For each domain, count how many of its files each folder holds."""
    folders = dict(_folders(base, _MAX_DEPTH))
    if not any("examples" in folder.name for folder in folders):  # The index has a folder of its own, such as splits/.
        for beside in sorted(base.parent.glob("*examples*")):
            folders |= _folders(beside, _MAX_DEPTH - 1)
    found: dict[str, Counter[Path]] = {}
    for domain, listed in index.items():
        names, found[domain] = set(listed), Counter()
        for folder, files in folders.items():
            count = len(names & files)
            # A few ids recur in other domains, so a folder of another name must hold most of them.
            if count > (0 if folder.name == domain else len(names) / 2):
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
                "Select one of these folders, or move the index into the folder above it."
            )
        if best:
            chosen[domain] = best[0]
    return chosen


def task_files(index: Index, base: Path, usual: str = "examples") -> dict[tuple[str, str], Path]:
    """Map each domain and name to its file below `base`. A file that is nowhere gets the path where it should be."""
    listed = [(domain, name) for domain, names in index.items() for name in names]
    files = {(domain, name): base / usual / domain / f"{name}.json" for domain, name in listed}
    if all(map(os.path.isfile, files.values())):
        return files
    base = Path(os.path.abspath(base))
    folders = _domain_folders(index, base, base / usual)
    if not folders:
        first = next(iter(files.values()))
        raise UsageError(f"None of the index's tasks is in {base} or the folders below it. The first would be {first}.")
    return files | {(domain, name): folders[domain] / f"{name}.json" for domain, name in listed if domain in folders}
