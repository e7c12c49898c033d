"""Hashes of the code that a task or an agent consists of. They do not depend on where that code lies."""

import hashlib
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType

_LIBRARY = Path(__file__).parent.parent
_SHAPING = ("authoring", "core", "desktop", "env", "grading", "guest", "services")
"""The packages that make, set up, play and grade every task. Agents, reports and providers are not among them."""
_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from +([\w.]+) +)?import\b *(\([^)]*\)|[^\n;]*)", re.MULTILINE)


def combined(*parts: str | bytes) -> str:
    """Return one hash of all the parts, in their order."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part.encode(errors="replace") if isinstance(part, str) else part).digest())
    return whole.hexdigest()


@cache
def library_hash(*more_packages: str) -> str:
    """Return a hash of deskgym's own files that shape a task's content and its grade, templates included."""
    files = [file for package in (*_SHAPING, *more_packages) for file in (_LIBRARY / package).rglob("[!.]*")]
    sources = [file for file in files if file.is_file() and "__pycache__" not in file.parts]
    return combined(*sorted(combined(file.name, file.read_bytes().replace(b"\r\n", b"\n")) for file in sources))


@cache
def is_installed(file: str) -> bool:
    """Return whether a file belongs to Python itself, or to a package that was installed into it."""
    path = Path(file).resolve()
    in_python = path.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())
    return in_python or bool({"site-packages", "dist-packages"} & set(path.parts))


def is_library(module: str) -> bool:
    """Return whether a module is deskgym's own. The built-in tasks count as users of the library."""
    return module.partition(".")[0] == "deskgym" and not module.startswith("deskgym.suite")


def is_users(module: str) -> bool:
    """Return whether a loaded module is neither deskgym's library, nor Python's, nor of an installed package."""
    file = getattr(sys.modules.get(module), "__file__", None)
    return bool(file and not is_library(module) and not is_installed(file))


@cache
def _read(file: str, _stamp: tuple[int, int]) -> tuple[str, frozenset[str]]:
    """Return a file's hash, and the names that it may import. A relative name keeps its dots.

    Parsing would take seconds for a suite. A pattern finds some words too many, which name no module.
    """
    source, names = Path(file).read_bytes().replace(b"\r\n", b"\n"), set[str]()
    for base, listed in _IMPORT.findall(re.sub(r"#.*|\\\n", " ", source.decode(errors="replace"))):
        prefix = f"{base}." if base.strip(".") else base
        names |= {prefix + name for name in re.findall(r"\w+(?:\.\w+)*|\*", listed)}
    return combined(source), frozenset(names)


def _specs(name: str) -> Iterator[ModuleSpec]:
    """Yield the modules along a dotted name, as far as it names modules. None of them is run."""
    spec, parts = None, name.split(".")
    for length in range(1, len(parts) + 1):
        module = ".".join(parts[:length])
        if spec and spec.submodule_search_locations is None:
            return
        if loaded := sys.modules.get(module):
            spec = getattr(loaded, "__spec__", None)
        else:
            spec = PathFinder.find_spec(module, spec.submodule_search_locations) if spec else find_spec(module)
        if spec is None:
            return
        yield spec


def _imported_by(module: str, package: str, names: Iterable[str]) -> set[str]:
    """Return the full names of a module's imports. Those made with `import_module` show among its variables."""
    found = set()
    for name in names:
        if len(name) - len(name.lstrip(".")) <= (package.count(".") + 1 if package else 0):
            found.add(resolve_name(name, package))
    variables = list(getattr(sys.modules.get(module), "__dict__", {}).items())
    # A package also has each submodule that anyone has imported, which says nothing about the package itself.
    modules = (value.__name__ for _, value in variables if type(value) is ModuleType)
    return found | {name for name in modules if not name.startswith(f"{module}.")}


def code_hash(*modules: str) -> str:
    """Return a hash of these modules and of all that they import, directly or not.

    It leaves out deskgym's library, and installed packages other than the modules' own.
    """
    own = {module.partition(".")[0] for module in modules}
    waiting, seen, hashes = set(modules), set[str](), dict[str, str]()
    while waiting:
        seen.add(name := waiting.pop())
        if is_library(name):
            continue
        for spec in _specs(name):
            file = spec.origin or ""
            if file in hashes or is_library(spec.name) or not (spec.has_location and os.path.isfile(file)):
                continue
            if is_installed(file) and name.partition(".")[0] not in own:
                break
            status = os.stat(file)
            hashes[file], imports = _read(file, (status.st_mtime_ns, status.st_size))
            waiting |= _imported_by(spec.name, spec.parent or "", imports) - seen
    return combined(*sorted(hashes.values()))


def module_of(function: object) -> str:
    """Return the name of the module that defines a function, or the class of another callable."""
    while isinstance(function, partial):
        function = function.func
    return getattr(function, "__module__", None) or type(function).__module__
