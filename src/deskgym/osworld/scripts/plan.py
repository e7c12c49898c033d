"""Which tasks a run has, and where their results go."""

import argparse
import logging
from dataclasses import dataclass
from pathlib import Path

from deskgym.core.errors import UsageError, nearest
from deskgym.osworld import needs, result_layout
from deskgym.osworld.api import tasks
from deskgym.osworld.api.setup_controller import SetupController
from deskgym.osworld.files import is_name
from deskgym.osworld.index import task_files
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
    instruction: str
    folder: Path
    web: str | None
    """Why the task needs the internet, or seems to."""


def model_folder(args: argparse.Namespace) -> Path:
    model = args.model or args.agent.replace(":", ".")
    if not all(map(is_name, model.strip("/").split("/"))):
        raise UsageError(f"--model {model!r} cannot name a folder inside --result_dir.")
    return Path(args.result_dir, args.action_space, args.observation_type, model.strip("/"))


def listed_files(args: argparse.Namespace) -> dict[tuple[str, str], Path]:
    """Map the domain and name of each chosen task to its file."""
    index = read_json(Path(args.test_all_meta_path))
    if not isinstance(index, dict) or not all(
        is_name(domain) and isinstance(ids, list) and all(map(is_name, ids)) for domain, ids in index.items()
    ):
        raise UsageError(f'{args.test_all_meta_path} is not an index of the form {{"domain": ["id", ...]}}.')
    if args.domain != "all" and args.domain not in index:
        raise UsageError(f"{args.test_all_meta_path} has no domain {args.domain!r}.{nearest(args.domain, index)}")
    base = Path(args.test_config_base_dir or Path(args.test_all_meta_path).parent)
    if not base.is_dir():
        raise UsageError(f"There is no folder {base}. --test_config_base_dir names the one that holds examples/.")
    files = task_files(index, base, "examples_windows" if args.os_type.lower() == "windows" else "examples")
    return {(domain, name): file for (domain, name), file in files.items() if args.domain in ("all", domain)}


def _require_same_task(folder: Path, file: Path) -> None:
    """Raise `UsageError` if a finished task has changed since. Results that OSWorld wrote do not tell."""
    if (played := results.read(folder).task_hash) and file.is_file() and played != task_hash(read_json(file)):
        raise UsageError(
            f"{file}, or deskgym's grading of it, has changed since the result in {folder}: "
            "delete that folder to play the task again, or choose another --result_dir."
        )


def jobs(args: argparse.Namespace) -> tuple[list[Job], list[UsageError]]:
    """The unfinished tasks, and why some files were refused."""
    found, refusals, own_step = [], [], SetupController("").is_custom
    for (domain, name), path in listed_files(args).items():
        if ((folder := model_folder(args) / domain / name) / result_layout.RESULT).exists():
            _require_same_task(folder, path)
            continue
        if result_layout.rollouts(folder):  # Playing the task would empty its folder.
            raise UsageError(f"{folder} holds rollouts that another harness wrote: choose another --result_dir.")
        try:
            file = tasks.checked(example := read_json(path), str(path), own_step)
            found.append(Job(f"{domain}/{name}", example, file.instruction, folder, needs.web(file)))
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
