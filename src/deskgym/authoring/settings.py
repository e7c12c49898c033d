"""Settings: GNOME's, from the user's dconf file, and VS Code's, from JSON with comments."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any, TypeVar

from deskgym.core.desktop import Desktop
from deskgym.core.errors import BadResult, HarnessError
from deskgym.core.grade import Change, Check, Evidence, Probe, Verdict
from deskgym.desktop import setup
from deskgym.grading import readers
from deskgym.grading.data import without_comments
from deskgym.grading.parsing import at_most
from deskgym.grading.verdicts import same_items
from deskgym.services import boxes

__all__ = ["CODE_USER", "Gnome", "jsonc"]

CODE_USER = ".config/Code/User"
"""VS Code's folder for the user's settings.json, keybindings.json and snippets, below the home folder."""

MAX_BYTES = 1 << 20

_DATABASE = ".config/dconf/user"
_DECODER = """
import json, subprocess, sys
from gi.repository import Gio, GLib

watched, values = tuple(sys.argv[1:]), {}
for line in subprocess.check_output(["dconf", "dump", "/"], text=True).split("\\n"):
    if line.startswith("["):
        folder = line[1:-1]
    elif line:
        key, text = line.split("=", 1)
        if (path := f"/{folder}/{key}").startswith(watched):
            values[path] = GLib.Variant.parse(None, text).unpack()
schemas = Gio.SettingsSchemaSource.get_default()
for name in schemas.list_schemas(True)[0]:
    schema = schemas.lookup(name, True)
    for key in schema.list_keys():
        if (path := schema.get_path() + key).startswith(watched):
            values[path] = Gio.Settings.new(name).get_value(key).unpack()
notices = schemas.lookup("org.gnome.desktop.notifications.application", True)
for path in [each for each in values if "/notifications/application/" in each]:  # The shell adds entries by itself.
    key = path.rpartition("/")[2]
    usual = notices.has_key(key) and values[path] == notices.get_key(key).get_default_value().unpack()
    if usual or key == "application-id":
        del values[path]
print(json.dumps(values))
"""

Json = TypeVar("Json", dict[str, Any], list[Any])


def jsonc(data: bytes, empty: Json) -> Json:
    """JSON that may have comments and trailing commas. `empty`, `{}` or `[]`, is its kind and a blank file's value."""
    content = without_comments(readers.text(at_most(MAX_BYTES, data)))
    value = readers.json_value(content.encode()) if content.strip() else empty
    if not isinstance(value, type(empty)):
        raise BadResult(f"The file does not hold a JSON {'object' if isinstance(empty, dict) else 'array'}.")
    return value


class Gnome:
    """GNOME's settings by dconf path, such as `/org/gnome/shell/favorite-apps`, with defaults filled in.

    It reads those whose paths begin with one of `watched`. `start` has values to set up, as `dconf write` takes them.
    """

    def __init__(self, watched: Sequence[str], start: Mapping[str, str] | None = None) -> None:
        self._watched, self._start = watched, start or {}
        self.probe = Probe("gnome-settings", self._collect)
        """The values at the start and now. The user's file is decoded in a box."""

    def write(self, desktop: Desktop) -> None:
        """The set-up step. It is needed even without `start`, since it notes what `untouched` compares with."""
        for path, value in self._start.items():
            setup.run("dconf", "write", path, value)(desktop)
        self._before = desktop.read_file(_DATABASE)

    def _collect(self, desktop: Desktop) -> bytes:
        database, sides = at_most(MAX_BYTES, desktop.read_file(_DATABASE)), {}
        with boxes.our_fault("Decoding the settings"), closing(boxes.start(desktop)) as box:
            for side, data, fault in (("start", self._before, HarnessError), ("now", database, BadResult)):
                box.write_file(_DATABASE, data)
                ended = box.run(["timeout", "60", "python3", "-I", "-c", _DECODER, *self._watched])
                if ended.returncode:
                    raise fault(f"The settings cannot be read: {ended.stderr[-200:].decode(errors='replace')}")
                sides[side] = json.loads(ended.stdout)
        return json.dumps(sides, indent=1, sort_keys=True).encode()

    def values(self, evidence: Evidence) -> dict[str, Any]:
        """The watched settings at the end. A tuple is a list."""
        return dict(json.loads(evidence[self.probe])["now"])

    def has(self, name: str, wanted: Mapping[str, object]) -> Check:
        """These settings have these values."""

        def judge(evidence: Evidence) -> Verdict:
            found = {path: value for path, value in self.values(evidence).items() if path in wanted}
            return same_items("The settings", found, wanted)

        return Check(name, [self.probe], judge)

    def untouched(self, but: Iterable[str]) -> Check:
        """The check "other settings": every watched one is as it was, unless its path begins with one of `but`."""
        free = tuple(but)

        def judge(evidence: Evidence) -> Verdict:
            sides = json.loads(evidence[self.probe])
            start, now = ({k: v for k, v in sides[it].items() if not k.startswith(free)} for it in ("start", "now"))
            return same_items("The other settings", now, start)

        return Check("other settings", [self.probe], judge)

    def edited(self, values: Mapping[str, object]) -> dict[Probe, Change]:
        """The changes of a near miss or an alternative: these settings end with these values."""

        def change(data: bytes) -> str:
            sides = json.loads(data)
            return json.dumps(sides | {"now": sides["now"] | dict(values)}, indent=1, sort_keys=True)

        return {self.probe: change}
