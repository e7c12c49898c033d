"""Prompts are Jinja templates. A file of the same name in the user's folder replaces ours."""

import hashlib
from functools import cache
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from deskgym.core.errors import UsageError, nearest

OURS = Path(__file__).with_name("templates")
_MAX_BYTES = 1_000_000


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UsageError(f"The prompt {path} is larger than {_MAX_BYTES} bytes.")
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise UsageError(f"The prompt {path} cannot be read as UTF-8: {error}") from None


def _theirs(folder: Path, known: set[str]) -> dict[str, str]:
    if not (files := sorted(folder.glob("[!.]*.jinja"))):
        raise UsageError(f"There is no .jinja file in {folder}. `deskgym prompts {folder}` writes ours there to edit.")
    for file in files:
        if file.name not in known and not file.name.startswith("_"):  # Those are for `include`.
            raise UsageError(f"No agent reads the prompt {file}.{nearest(file.name, known)}")
    return {file.name: _read(file) for file in files}


class Templates:
    """Values are only ever inserted: text from a task or a desktop is not read as a template."""

    def __init__(self, folder: Path | None = None) -> None:
        sources = {file.name: _read(file) for file in OURS.glob("*.jinja")}
        theirs = _theirs(folder, set(sources)) if folder else {}
        sources |= theirs
        self.digest = hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:12]
        self._jinja = SandboxedEnvironment(
            loader=jinja2.DictLoader(sources), undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        for name in theirs:
            try:
                self._jinja.get_template(name)
            except jinja2.TemplateSyntaxError as error:
                raise UsageError(f"The prompt {name}, line {error.lineno}: {error.message}") from None
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:  # Python's own limits.
                raise UsageError(f"The prompt {name} cannot be compiled: {error}") from None

    def render(self, name: str, /, **values: object) -> str:
        try:
            return self._jinja.get_template(f"{name}.jinja").render(values).strip()
        except Exception as error:  # A template is the user's code.
            cause = str(error).rstrip(".")
            raise UsageError(f"The prompt {name}.jinja: {cause}. It is given: {', '.join(values)}.") from error


@cache
def our_templates() -> Templates:
    return Templates()


def export(folder: Path) -> list[Path]:
    """Copy our templates to a folder, leaving those that it has."""
    new = [folder / file.name for file in sorted(OURS.glob("*.jinja")) if not (folder / file.name).exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for target in new:
            target.write_bytes((OURS / target.name).read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot write to {folder}: {error.strerror}.") from None
    return new
