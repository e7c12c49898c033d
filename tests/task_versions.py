"""Ties each built-in task's version to the code that generates and scores it. Run it to record today's."""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path

import deskgym
from deskgym import load_tasks

RECORD = Path(__file__).with_suffix(".json")
# Every task is made and scored with these, whether or not it imports them.
ALWAYS = tuple(
    f"deskgym.{name}"
    for name in (
        *("core.checkpoints", "core.grade", "core.story", "core.task", "desktop.setup", "grading.engine", "suite"),
        *("env.director", "env.progress", "env.questions", "env.user"),
    )
)
SCORING = ("deskgym.suite.", "deskgym.authoring.", "deskgym.services.", "deskgym.grading.", *ALWAYS)
UNSCORED = ("solution", "near_misses", "alternatives", "tags")


def _source(name):
    """None if the name is not a module's."""
    path = Path(deskgym.__file__).parent.parent / name.replace(".", "/")
    return next((each for each in (path.with_suffix(".py"), path / "__init__.py") if each.is_file()), None)


@cache
def _module(name):
    """Its code without layout, comments, docstrings and proof; and the modules that it scores with."""
    tree, imported = ast.parse(_source(name).read_text()), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            node.keywords = [keyword for keyword in node.keywords if keyword.arg not in UNSCORED]
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value = ast.Constant(None)
        elif isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    words = [
        (type(node).__name__, *(getattr(node, key, "") for key in ("id", "attr", "arg"))) for node in ast.walk(tree)
    ]
    constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    return ascii((words, constants)), {each for each in imported if each.startswith(SCORING) and _source(each)}


@cache
def _data(folder):
    """A hash of the files beside a module that are no Python, such as a site's pages."""
    folders = [folder, *(each for each in folder.iterdir() if each.is_dir() and not (each / "__init__.py").exists())]
    files = [file for each in folders for file in each.iterdir() if file.is_file()]
    data = (file.read_bytes() for file in sorted(files) if file.suffix not in (".py", ".pyc"))
    return hashlib.sha256(b"".join(data)).hexdigest()


def fingerprint(task):
    found, pending = set(), {task.build.__module__, *ALWAYS}
    while pending:
        found |= pending
        pending = {each for name in pending for each in _module(name)[1]} - found
    parts = (part for name in sorted(found) for part in (_module(name)[0], _data(_source(name).parent)))
    digest = hashlib.sha256("".join(parts).encode()).hexdigest()
    return f"version {task.version}, code {digest[:12]}"


if __name__ == "__main__":
    RECORD.write_text(json.dumps({task.id: fingerprint(task) for task in load_tasks("core", "long")}, indent=1) + "\n")
