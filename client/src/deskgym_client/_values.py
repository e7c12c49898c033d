"""From JSON to values with the attributes that deskgym's have."""

from base64 import b64decode
from types import SimpleNamespace
from typing import Any, NamedTuple


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    @property
    def centre(self) -> tuple[int, int]:
        return self.x + self.width // 2, self.y + self.height // 2


class Frame(NamedTuple):
    seconds: float
    screenshot: bytes


class SystemEvent(NamedTuple):
    kind: str
    action: str
    subject: str


def _element(raw: dict[str, Any]) -> SimpleNamespace:
    return SimpleNamespace(**raw | {"states": frozenset(raw["states"]), "box": raw["box"] and Box(*raw["box"])})


_READERS: dict[str, Any] = {
    "screenshot": b64decode,
    "elements": lambda raw: tuple(map(_element, raw)),
    "frames": lambda raw: tuple(Frame(seconds, b64decode(picture)) for seconds, picture in raw),
    "system_events": lambda raw: tuple(SystemEvent(*each) for each in raw),
}


def observation(raw: dict[str, Any]) -> dict[str, Any]:
    return {key: _READERS[key](value) if key in _READERS else value for key, value in raw.items()}


def _record(raw: Any) -> Any:
    if isinstance(raw, dict):
        return SimpleNamespace(**{key: it if key == "extra_scores" else _record(it) for key, it in raw.items()})
    return tuple(map(_record, raw)) if isinstance(raw, list) else raw


def grade(raw: dict[str, Any]) -> Any:
    return _record(raw | {"checks": [check | {"passed": check["score"] == 1} for check in raw["checks"]]})
