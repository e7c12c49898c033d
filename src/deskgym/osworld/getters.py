"""Getters: where a metric's inputs come from. Files reach metrics as bytes, never as paths on the host."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from deskgym.core.errors import Unavailable
from deskgym.core.grade import Evidence, Probe
from deskgym.grading import probes, readers
from deskgym.osworld.assets import Assets
from deskgym.osworld.commands import argv
from deskgym.osworld.schema import Object


@dataclass(frozen=True)
class Source:
    """The probes that a getter needs, and how it reads its value from their evidence."""

    probes: tuple[Probe, ...]
    read: Callable[[Evidence], Any]


def _constant(value: object) -> Source:
    return Source((), lambda _: value)


def _file(path: str) -> Source:
    probe = probes.file(path)
    return Source((probe,), lambda evidence: evidence[probe])


def _single(getter: Object, key: str) -> str:
    if getter.get("multi"):
        raise Unavailable(f"The getter {getter['type']!r} does not support `multi` yet.")
    return str(getter[key])


def _command_line(getter: Object, assets: Assets) -> Source:
    words = argv(getter["command"], getter.get("shell"))
    probe = Probe(f"command:{json.dumps(words)}", lambda desktop: desktop.run(words).stdout, intrusive=True)
    return Source((probe,), lambda evidence: readers.text(evidence[probe]))


GETTERS: dict[str, Callable[[Object, Assets], Source]] = {
    "cloud_file": lambda getter, assets: _constant(assets.named(_single(getter, "dest"))),
    "gimp_config_file": lambda getter, _: _file(f"~/.config/GIMP/2.10/{getter['file_name']}"),
    "rule": lambda getter, _: _constant(getter["rules"]),
    "vlc_config": lambda *_: _file("~/.config/vlc/vlcrc"),
    "vm_command_line": _command_line,
    "vm_file": lambda getter, _: _file(_single(getter, "path")),
}
