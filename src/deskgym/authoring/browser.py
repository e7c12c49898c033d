"""Chromium's profile as plain values: seeding it, reading it at the end, and editing that evidence."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from deskgym.authoring import _browser_files as formats
from deskgym.authoring._browser_files import BAR, OTHER, Bookmark, Cookie, Visit
from deskgym.authoring._browser_settings import changed_settings
from deskgym.core.desktop import Desktop
from deskgym.core.grade import Change, Check, Evidence, Probe, Verdict
from deskgym.core.task import SetupStep
from deskgym.desktop import clock, setup
from deskgym.grading.probes import after_closing, file
from deskgym.grading.readers import parsing

__all__ = [
    "BAR", "BOOKMARKS", "COOKIES", "HISTORY", "OTHER", "PREFERENCES", "TABS", "Bookmark", "Cookie", "Visit",
    "changed_settings", "chromium", "permissions", "permitting",
]  # fmt: skip

T = TypeVar("T")
_PROFILE = "~/.config/google-chrome/Default"
_CLOSED = after_closing("Google-chrome", "--class=Google-chrome")
_EXCEPTIONS = "profile.content_settings.exceptions."
_SETTINGS = {"1": "allow", "2": "block", "3": "ask", "4": "session"}


def chromium(*urls: str, window: str) -> SetupStep:
    """The set-up step that opens a tab for each address. `window` is part of the first one's title."""
    return setup.start("google-chrome", *urls, window=window)


@dataclass(frozen=True)
class Store(Generic[T]):
    """One part of the profile. Its probes close the browser, which only then writes everything down."""

    _name: str
    _probe: Probe
    _decode: Callable[[bytes], T]
    _encode: Callable[[T, bytes, datetime], bytes]

    @property
    def probes(self) -> list[Probe]:
        """What a check that calls `read` must list."""
        return [_CLOSED, self._probe]

    def write(self, value: T) -> SetupStep:
        """The set-up step, before the browser starts. It replaces what was there; preferences are merged."""
        if self is TABS:
            raise ValueError("tabs are opened with chromium(), not written")

        def step(desktop: Desktop) -> None:
            path = f"{_PROFILE}/{self._name}"
            present = any(entry.path == self._name for entry in desktop.list_files(_PROFILE))
            old = desktop.read_file(path) if present else b""
            desktop.write_file(path, self._encode(value, old, clock.now(desktop)))

        return step

    def read(self, evidence: Evidence) -> T:
        """The value when the episode ended."""
        with parsing(f"{self._name} file of Chromium"):
            return self._decode(evidence[self._probe])

    def check(self, name: str, judge: Callable[[T], Verdict]) -> Check:
        """A check of the value."""
        return Check(name, self.probes, lambda evidence: judge(self.read(evidence)))

    def edited(self, edit: Callable[[T], T]) -> dict[Probe, Change]:
        """The changes of a near miss or an alternative: `edit` returns the new value."""
        return {self._probe: lambda data: self._encode(edit(self._decode(data)), data, datetime.now(UTC))}


def _store(name: str, decode: Callable[[bytes], T], encode: Callable[[T, bytes, datetime], bytes]) -> Store[T]:
    return Store(name, file(f"{_PROFILE}/{name}"), decode, encode)


def _undated(encode: Callable[[T, bytes], bytes]) -> Callable[[T, bytes, datetime], bytes]:
    return lambda value, old, _: encode(value, old)


def _tabs(desktop: Desktop) -> bytes:
    names = [entry.path for entry in desktop.list_files(f"{_PROFILE}/Sessions") if entry.path.startswith("Session_")]
    with parsing("session file of Chromium"):
        newest = max(names)
    data = desktop.read_file(f"{_PROFILE}/Sessions/{newest}")
    with parsing("session file of Chromium"):
        return json.dumps(formats.tabs(data)).encode()


BOOKMARKS = _store("Bookmarks", formats.bookmarks, _undated(formats.with_bookmarks))
"""Bookmarks and folders, in the order shown. A profile that never had one has no such file, which fails the check."""
COOKIES = _store("Cookies", formats.cookies, formats.with_cookies)
"""The cookies that outlast the browser."""
HISTORY = _store("History", formats.history, formats.with_history)
"""The visits, the latest first."""
PREFERENCES = _store("Preferences", formats.preferences, _undated(formats.with_preferences))
"""Each value by its dotted path, such as `session.startup_urls`. Those left at their defaults are absent."""
TABS: Store[list[str]] = Store("Sessions", Probe("tabs", _tabs), json.loads, lambda urls, *_: json.dumps(urls).encode())
"""The addresses of the tabs in the window that closed last, from left to right."""


def permissions(preferences: Mapping[str, Any], kinds: Sequence[str]) -> dict[tuple[str, str], str]:
    """`allow`, `block`, `ask`, `session` or `custom`, by kind and site: `("popups", "https://a.example:443")`."""
    with parsing("list of site permissions"):
        return {
            (kind, site.removesuffix(",*")): _SETTINGS.get(str(rule["setting"]), "custom")
            for kind in kinds
            for site, rule in preferences.get(_EXCEPTIONS + kind, {}).items()
            if rule.get("setting")
        }


def permitting(rules: Mapping[tuple[str, str], str], kinds: Sequence[str]) -> dict[str, Any]:
    """The preferences for which `permissions` gives `rules`."""
    codes = {word: int(code) for code, word in _SETTINGS.items()}
    return {
        _EXCEPTIONS + kind: {f"{site},*": {"setting": codes[word]} for (of, site), word in rules.items() if of == kind}
        for kind in kinds
    }
