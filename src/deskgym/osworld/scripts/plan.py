"""Which tasks a run has, and where their results go."""

import argparse
import logging
from dataclasses import dataclass
from pathlib import Path

from deskgym.core.errors import UsageError, nearest
from deskgym.osworld.api import tasks
from deskgym.osworld.api.setup_controller import SetupController
from deskgym.osworld.loader import read_json, task_hash
from deskgym.osworld.parts import Object
from deskgym.osworld.scripts import results

# A score depends on these flags, and the folder's name does not show them.
_SETTINGS = "agent protocol provider_name max_steps screen_width screen_height temperature top_p max_tokens effort set"
logger = logging.getLogger("desktopenv.experiment")


@dataclass(frozen=True)
class Job:
    name: str
    example: Object
    folder: Path


def _is_name(name: object) -> bool:
    return isinstance(name, str) and name not in ("", ".", "..") and not set(name) & set("/\\\0")


def model_folder(args: argparse.Namespace) -> Path:
    model = args.model or args.agent.replace(":", ".")
    if not all(map(_is_name, model.strip("/").split("/"))):
        raise UsageError(f"--model {model!r} cannot name a folder inside --result_dir.")
    return Path(args.result_dir, args.action_space, args.observation_type, model.strip("/"))


def read_index(args: argparse.Namespace) -> dict[str, list[str]]:
    index = read_json(Path(args.test_all_meta_path))
    if not isinstance(index, dict) or not all(
        _is_name(domain) and isinstance(ids, list) and all(map(_is_name, ids)) for domain, ids in index.items()
    ):
        raise UsageError(f'{args.test_all_meta_path} is not an index of the form {{"domain": ["id", ...]}}.')
    if args.domain != "all" and args.domain not in index:
        raise UsageError(f"{args.test_all_meta_path} has no domain {args.domain!r}.{nearest(args.domain, index)}")
    return {domain: list(dict.fromkeys(ids)) for domain, ids in index.items() if args.domain in ("all", domain)}


def _require_same_task(folder: Path, file: Path) -> None:
    """Raise `UsageError` if a finished task has changed since. Results that OSWorld wrote do not tell."""
    if (played := results.read(folder).task_hash) and file.is_file() and played != task_hash(read_json(file)):
        raise UsageError(
            f"{file}, or deskgym's grading of it, has changed since the result in {folder}: "
            "delete that folder to play the task again, or choose another --result_dir."
        )


def jobs(args: argparse.Namespace) -> tuple[list[Job], list[UsageError]]:
    """The unfinished tasks, and why some files were refused."""
    examples = Path(args.test_config_base_dir, "examples")
    if args.os_type.lower() == "windows" and (windows := examples.with_name("examples_windows")).is_dir():
        examples = windows
    index, own_step = read_index(args), SetupController("").is_custom
    if not examples.is_dir():
        raise UsageError(f"There is no folder {examples}. --test_config_base_dir names the one that holds examples/.")
    found, refusals = [], []
    for domain, names in index.items():
        for name in names:
            if ((folder := model_folder(args) / domain / name) / results.RESULT).exists():
                _require_same_task(folder, examples / domain / f"{name}.json")
                continue
            try:
                example = read_json(path := examples / domain / f"{name}.json")
                tasks.checked(example, str(path), own_step)
                found.append(Job(f"{domain}/{name}", example, folder))
            except UsageError as refusal:
                refusals.append(refusal)
    return found, refusals


def keep_flags(args: argparse.Namespace) -> None:
    """Write `args.json`, and say so if results in the folder were made with other settings."""
    path, flags = model_folder(args) / "args.json", vars(args) | {"client_password": "***" * bool(args.client_password)}
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and isinstance(before := read_json(path), dict):
        for name in _SETTINGS.split():
            if before.get(name, flags[name]) != flags[name]:
                logger.warning(
                    "--%s was %s for the results in %s, and is now %s.", name, before[name], path.parent, flags[name]
                )
    results.write_json(path, flags)
