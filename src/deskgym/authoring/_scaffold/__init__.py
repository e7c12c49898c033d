"""The tasks that `deskgym new` writes."""

import json
import re
from importlib.resources import files
from pathlib import Path

import yaml

from deskgym.core.errors import UsageError

_TEMPLATES = {".py": "task.py.txt", ".yaml": "task.yaml", ".yml": "task.yaml", ".json": "task.yaml"}


def _slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.lower()).strip("-") or "task"


def scaffold(path: Path) -> Path:
    """Returns the file. Nothing is overwritten."""
    path = path.expanduser()
    if path.is_dir() or not path.suffix:
        name = _slug(path.resolve().name)
        path /= f"{name.replace('-', '_')}.py"
    if (suffix := path.suffix.lower()) not in _TEMPLATES:
        raise UsageError(f"A task file ends in .py, .json, .yaml or .yml, not in {path.suffix}.")
    folder = _slug(path.resolve().parent.name)
    text = (files(__name__) / _TEMPLATES[suffix]).read_text("utf-8")
    text = text.replace("DOMAIN/NAME", f"{folder}/{_slug(path.stem)}").replace("DOMAIN", folder)
    if suffix == ".json":
        text = json.dumps(yaml.safe_load(text), indent=2) + "\n"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    return path
