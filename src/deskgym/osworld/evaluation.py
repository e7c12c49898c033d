"""From the getters' values to OSWorld's score, and to the corrected one."""

import errno
import math
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any, SupportsFloat

from deskgym.core.errors import BadResult, DeskgymError, HarnessError
from deskgym.core.grade import Verdict
from deskgym.osworld.context import Folder
from deskgym.osworld.faults import both
from deskgym.osworld.files import BadTask, Reference, grading_in
from deskgym.osworld.parts import Object
from deskgym.osworld.schema import Entry

Metric = Callable[..., Any]
_OF_THE_HOST = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO, errno.EROFS)
_TAKE_LISTS = ("compare_image_list", "compare_pdfs")


class _MissingKey(BadTask, KeyError):
    __str__ = BadTask.__str__


class Rules(dict[str, Any]):
    """A dictionary from the task file. A key that it lacks is the task's fault, not the agent's."""

    def __missing__(self, key: str) -> Any:
        raise _MissingKey(f"The task's rules lack the key {key!r}.")


def as_rules(value: Any) -> Any:
    """A deep copy of a part of the task file, to be handed to a metric."""
    if isinstance(value, dict):
        return Rules({key: as_rules(item) for key, item in value.items()})
    return [as_rules(item) for item in value] if isinstance(value, list) else value


def _call(metric: Metric, values: Sequence[Any], options: Object) -> Verdict:
    answer = metric(*values, **as_rules(options))
    if isinstance(answer, Verdict):
        return answer
    if not isinstance(answer, SupportsFloat) or math.isnan(answer):
        raise BadTask(f"The metric returned {answer!r:.100}, which is not a score.")
    return Verdict(float(answer), f"The metric returned {answer}.")


def _blame_reference(metric: Metric, values: Sequence[Any], options: Object) -> None:
    """A metric that fails with the reference on both sides did not fail because of the agent."""
    references = [value for value in values if isinstance(value, Reference)]
    if len(references) == 1 and all(isinstance(value, str | None) for value in values):
        name = Path(references[0]).name
        if all(value is None or Path(value).suffix == Path(name).suffix for value in values):
            try:
                _call(metric, references * len(values), options)
            except Exception as error:
                raise BadTask(f"The reference {name} cannot be used: {type(error).__name__}: {error}") from error


def verdict(metric: Metric, values: Sequence[Any], options: Object) -> Verdict:
    """A metric that raises on the agent's wrong result gives 0. A fault of the task or the harness is raised."""
    try:
        return _call(metric, values, options)
    except BadResult as bad:
        return Verdict(0, str(bad))
    except DeskgymError:
        raise
    except Exception as error:
        if isinstance(error, ImportError | NameError | MemoryError) or getattr(error, "errno", 0) in _OF_THE_HOST:
            raise HarnessError(f"The metric cannot run: {type(error).__name__}: {error}") from error
        _blame_reference(metric, values, options)
        return Verdict(0, f"The metric could not handle the result: {type(error).__name__}: {error}")


def _every_file(entry: Entry, folder: Folder) -> list[Any] | None:
    """The values with all their files, where both sides fetch several alike and the task gives only the first."""
    sides = [getter.keys for getter in entry.getters if getter.type in ("vm_file", "cloud_file")]
    if (
        entry.func not in _TAKE_LISTS
        or len(sides) != 2
        or any("gives" in keys or not keys.get("multi") for keys in sides)
    ):
        return None
    return [
        [
            Reference(folder.folder / name) if getter.type == "cloud_file" else str(folder.folder / name)
            for name in getter.keys["dest"]
        ]
        for getter in entry.getters
    ]


def _own_references(value: Any, folder: Folder, apart: Path) -> Any:
    """The value with each reference as it was before a file from the desktop took its name."""
    if isinstance(value, list):
        return [_own_references(item, folder, apart) for item in value]
    if not isinstance(value, Reference) or not folder.fetched & set(folder.references):
        return value
    for name, asset in folder.references.items():
        (apart / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(asset, apart / name)
    return Reference(apart / Path(value).relative_to(folder.folder))


def judge(entry: Entry, metric: Metric, values: Sequence[Any], folder: Folder) -> Verdict:
    """One entry's verdict. Its corrected score also mends the faults that lie in the task's getters."""
    taken = {str(folder.folder / name) for name in folder.fetched & set(folder.references)}

    def as_fetched(value: Any) -> Any:
        if isinstance(value, list):
            return [as_fetched(item) for item in value]
        return str(value) if isinstance(value, Reference) and value in taken else value

    with tempfile.TemporaryDirectory(prefix="deskgym-") as apart, grading_in(folder.folder):
        kept = as_fetched(list(values))
        mended = _own_references(_every_file(entry, folder) or list(values), folder, Path(apart))
        if mended == kept:
            found = verdict(metric, kept, entry.options)
        else:
            found = both(lambda corrected: verdict(metric, mended if corrected else kept, entry.options))
    extra = {name: _bounded(score) for name, score in found.extra_scores.items()}
    texts: Object = {name: _escaped(getattr(found, name)) for name in ("reason", "expected", "actual")}
    return replace(found, score=_bounded(found.score), extra_scores=extra, **texts)


def _escaped(text: str | None) -> str | None:
    """An agent's JSON file can hold half a character, and a reason may quote it."""
    return text and text.encode(errors="backslashreplace").decode()


def _bounded(score: float) -> float:
    return min(1, max(0, float(score)))


def combine(scores: Sequence[float], conj: str) -> float:
    """Under `and`, 0 if any score is 0 and otherwise the mean. Under anything else, the best."""
    if conj == "and":
        return fmean(scores) if all(scores) else 0
    return max(scores)
