"""The steps that a person needs for OSWorld's tasks, as OSWorld-Human (WukLab) has counted them."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, PositiveInt, RootModel, ValidationError

from deskgym.core.errors import UsageError
from deskgym.core.validation import explain

MAX_FILE_BYTES = 16 << 20
Form = TypeVar("Form", bound=BaseModel)


class Counts(BaseModel):
    """`grouped` counts the actions that need no new observation between them as one."""

    single: PositiveInt
    grouped: PositiveInt


class _Truth(BaseModel):
    single: list[Any] = Field(alias="single-action")
    grouped: list[Any] = Field(alias="grouped-action")


class _TaskFile(BaseModel):
    truth: _Truth | None = Field(default=None, alias="human-ground-truth")


def _read(path: Path, form: type[Form]) -> Form:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB.")
        return form.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError) as error:
        raise UsageError(f"Cannot read the human steps in {path}: {error}.") from None
    except ValidationError as error:
        raise UsageError(f"{path} does not hold human steps: {explain(error)}.") from None


def read_human_steps(path: Path | None) -> dict[str, Counts]:
    """By task id, from a checkout of OSWorld-Human or a file of `"domain/id": {"single": 5, "grouped": 3}`."""
    if path is None:
        return {}
    if path.is_dir():
        truths = {file.stem: _read(file, _TaskFile).truth for file in sorted(path.glob("[!.]*/[!.]*.json"))}
        counted = {name: it for name, it in truths.items() if it and it.single and it.grouped}
        found = {name: Counts(single=len(it.single), grouped=len(it.grouped)) for name, it in counted.items()}
    else:
        found = {key.rpartition("/")[2]: it for key, it in _read(path, RootModel[dict[str, Counts]]).root.items()}
    if not found:
        raise UsageError(f"{path} holds no human steps: give a checkout of OSWorld-Human, or a file of counts.")
    return found
