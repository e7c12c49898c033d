"""Where the episodes are in OSWorld's result trees.

OSWorld writes `MODEL/DOMAIN/TASK/`. Forks that repeat tasks write `MODEL/DOMAIN/TASK/ROLLOUT/`. A model's name may
hold a slash, so the depth of a folder does not tell the two apart.
"""

import os
import re
from pathlib import Path
from typing import get_args

from deskgym.core.observation import ObservationType
from deskgym.osworld.loader import DOMAINS, UUID

RESULT, OUTCOME, TRAJECTORY = "result.txt", "outcome.json", "traj.jsonl"
_EPISODE_FILES = (RESULT, OUTCOME, TRAJECTORY)
_FLAGS = "args.json"
_ROLLOUT = re.compile(
    r"(?:(?:rollout|run|trial|seed|rep|repeat|attempt|try|round|episode|sample|traj|r)[_-]?)?([0-9]{1,9})",
    re.IGNORECASE,
)


def _folders(parent: Path) -> list[Path]:
    found = parent.iterdir() if parent.is_dir() else ()
    return sorted(each for each in found if each.is_dir() and each.name != "onboard" and not each.name.startswith("."))


def _is_episode(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in _EPISODE_FILES)


def _is_rollout(episode: Path) -> bool:
    """Tell whether an episode's folder is a rollout of a task, and not the task itself. The surest sign counts."""
    parent = Path(os.path.abspath(episode)).parent
    if UUID.fullmatch(parent.name) and not UUID.fullmatch(episode.name):
        return True
    if os.path.isfile(parent.parent / _FLAGS) or DOMAINS.fullmatch(parent.name):
        return False
    if DOMAINS.fullmatch(parent.parent.name):
        return True
    is_below_a_model = parent.parent.parent.name in get_args(ObservationType)
    return bool(_ROLLOUT.fullmatch(episode.name)) and not is_below_a_model


def model_folder(episode: Path) -> Path:
    """Return the folder of the model that played an episode."""
    return episode.parents[2 if _is_rollout(episode) else 1]


def is_model_folder(folder: Path) -> bool:
    """Tell whether a folder has tasks two levels down, or rollouts three levels down."""
    files = (file for depth in ("*/*", "*/*/*") for name in _EPISODE_FILES for file in folder.glob(f"{depth}/{name}"))
    return any(_is_rollout(file.parent) == (file.parents[2] != folder) for file in files)


def rollouts(task: Path) -> dict[int, Path]:
    """Map seeds to a task's rollouts. The seeds are the folders' own numbers, if they all have different ones."""
    # Beside a task's own results, a rollout needs both results and a number: other folders are copies or logs.
    suffices = all if _is_episode(task) else any
    found = [
        folder
        for folder in _folders(task)
        if suffices([_is_episode(folder), _ROLLOUT.fullmatch(folder.name)]) and _is_rollout(folder)
    ]
    numbered = {int(match[1]): folder for folder in found if (match := _ROLLOUT.fullmatch(folder.name))}
    return dict(sorted(numbered.items()) if len(numbered) == len(found) else enumerate(found))


def _episodes(task: Path) -> dict[int, Path]:
    if repeated := rollouts(task):
        return repeated
    is_domain = not _is_episode(task) and any(task.glob(f"*/{RESULT}"))  # That of a model named `this/that`.
    return {} if is_domain else {0: task}


def episode_folders(model: Path) -> dict[str, dict[str, dict[int, Path]]]:
    """The folders of one model's episodes, by domain, task and seed."""
    tree: dict[str, dict[str, dict[int, Path]]] = {}
    for domain in _folders(model):
        for task in _folders(domain):
            if episodes := _episodes(task):
                tree.setdefault(domain.name, {})[task.name] = episodes
    return tree
