"""A built-in task's episode without a desktop: its start files in a dictionary, and its real probes and checks."""

from contextlib import suppress

from pydantic import TypeAdapter

from deskgym import Evidence, GuestError
from deskgym.authoring.mail import Mail, Mailbox
from deskgym.authoring.web import Articles, Site
from deskgym.core.desktop import HOME, Completed, FileInfo
from deskgym.grading import engine


class NeedsDesktop(BaseException):
    """Not an `Exception`, so that no reader takes it for a damaged file."""


class RanInside(BaseException):
    """A probe has run a program in the agent's desktop."""


class _Launched(Exception):
    pass


def _key(path):
    return path.removeprefix(HOME).removeprefix("~").strip("/")


class Disk:
    """`files` are by path below the home folder, with None for an empty folder."""

    def __init__(self, scenario):
        self.scenario, self.files, self._set_up = scenario, {}, False
        self.whole = all(isinstance(service, Site | Articles | Mail) for service in scenario.services)
        """Whether all of the start is here, but for the open applications."""
        for step in scenario.setup:
            try:
                with suppress(_Launched):
                    step(self)
            except (NeedsDesktop, GuestError):
                self.whole &= getattr(step, "__func__", None) is Mail.open
        self._set_up = True

    def read_file(self, path):
        if (content := self.files.get(_key(path))) is None:
            raise GuestError(f"Cannot read {path}.")
        return content

    def write_file(self, path, data, mode=0o644):
        self.files[_key(path)] = data

    def list_files(self, path, recursive=False):
        prefix, found = f"{_key(path)}/".lstrip("/"), {}
        for name in (name.removeprefix(prefix) for name in self.files if name.startswith(prefix)):
            parts, content = name.split("/"), self.files[prefix + name]
            for depth in range(1, len(parts) + 1 if recursive else 2):
                is_file = depth == len(parts) and content is not None
                found["/".join(parts[:depth])] = ("file", len(content)) if is_file else ("folder", 0)
        if prefix and not found and _key(path) not in self.files:
            raise GuestError(f"Cannot list {path}.")
        return [FileInfo(name, *found[name]) for name in sorted(found)]

    def run(self, argv, **_):
        if self._set_up:
            raise RanInside(argv)
        if argv[0] == "mkdir":
            self.files |= dict.fromkeys(map(_key, argv[2:]))
        elif argv[0] != "gsettings":
            raise NeedsDesktop
        return Completed(0, b"", b"")

    def launch(self, argv):
        raise RanInside(argv) if self._set_up else _Launched

    def windows(self):
        return []

    def start_box(self, spec):
        raise NeedsDesktop

    def processes(self):
        return []

    def settle(self, **_):
        return True

    def evidence(self, ending="done", answer=""):
        mails = (service for service in self.scenario.services if isinstance(service, Mail))
        items = {mail.probe.key: TypeAdapter(Mailbox).dump_json(Mailbox(mail.folders, [])) for mail in mails}
        for probe in self.scenario.probes:
            if probe.key not in items:
                items[probe.key] = engine.take(probe.collect, self)
        return Evidence(items, ending, answer)

    def grade(self, *arguments):
        return engine.judge(self.scenario, self.evidence(*arguments))
