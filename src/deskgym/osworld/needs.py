"""What a task needs from outside, found out before a desktop starts."""

import json
import re
from collections.abc import Iterator

from deskgym.core.sources import module_of
from deskgym.osworld.assets import Assets
from deskgym.osworld.parts import GETTERS, METRICS, STEPS, Object, Part
from deskgym.osworld.schema import TaskFile

_LOCAL_PAGE = re.compile(r"file://|//localhost|//127\.|\.html?\b")
_FETCHES = re.compile(r"\b(download|clone|stream)", re.IGNORECASE)
_ON_THE_WEB = re.compile(r"https?://(?!localhost|127\.)", re.IGNORECASE)
_INSTALLS = re.compile(r"\binstall(ing)?\b", re.IGNORECASE)
_OF_ROOT = re.compile(r"\b(sudo|root password|system.wide|as root)\b|\{CLIENT_PASSWORD\}", re.IGNORECASE)
_AT_HAND = re.compile(r"/home/|~/|\blocal\b|\blocated\b|\.(deb|vsix|whl)\b", re.IGNORECASE)


def _uses(file: TaskFile) -> Iterator[tuple[Part, Object]]:
    uses = [(STEPS.get(step.type), step.parameters) for _, step in file.steps()]
    uses += [(GETTERS.get(getter.type), getter.keys) for _, getter in file.getters()]
    uses += [(METRICS.get(entry.func), entry.options) for entry in file.evaluator.entries]
    return ((part, given) for part, given in uses if part)


def known_web(file: TaskFile) -> str | None:
    """Why the task certainly needs the internet: its file says so, or a step or a getter loads a live page."""
    if file.network is not None:
        return "its file says so" if file.network else None
    if live := next((part for part, given in _uses(file) if part.web and part.web(given)), None):
        return f"{live.name} loads a live page"
    return None


def guessed_web(file: TaskFile) -> str | None:
    """Why solving the task seems to take the internet. This is a guess from its wording and its applications."""
    if file.network is not None or not file.evaluator.entries:
        return None
    override = '; if it does not, add "network": false to its file'
    if (verb := _FETCHES.search(file.instruction)) and _ON_THE_WEB.search(file.instruction, verb.end()):
        return f"its instruction fetches something from the web{override}"
    if _INSTALLS.search(file.instruction):
        return None if _AT_HAND.search(file.instruction) else f"its instruction installs something{override}"
    applications = [str(name).lower() for name in file.related_apps] if isinstance(file.related_apps, list) else []
    pages = json.dumps([step.parameters for step in file.config if step.type != "download"])
    if "chrome" in applications and len(applications) > 1 and not _LOCAL_PAGE.search(pages):
        return f"it uses the browser beside other applications{override}"
    return None


def web(file: TaskFile) -> str | None:
    """Why the task needs the internet, or seems to."""
    return known_web(file) or guessed_web(file)


def modules(file: TaskFile) -> set[str]:
    """Name the modules of the steps, getters and metrics that the task uses. Some may be a user's plug-ins."""
    return {module_of(part.function) for part, _ in _uses(file)}


def root(file: TaskFile) -> bool:
    """Whether its steps call sudo, or solving it seems to take root."""
    given = json.dumps([given for _, given in _uses(file)], default=str)
    return bool(re.search(r"\bsudo\b|timedatectl", given) or _OF_ROOT.search(file.instruction))


def prepare(file: TaskFile, assets: Assets) -> None:
    """Fetch every asset, references included, and check accounts and extras. Raises `Unavailable`."""
    uses = list(_uses(file))
    for part, _ in uses:
        if part.extra:
            part.extra.require(part.name)
    for part, given in uses:
        if part.prepare:
            part.prepare(assets, given)
