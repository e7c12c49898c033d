"""Chrome's settings, as its profile's JSON files hold them. "true", "false" and "Google" are OSWorld's strings."""

import json
from collections.abc import Callable
from typing import Any

from deskgym.core.errors import GuestError
from deskgym.grading import readers
from deskgym.osworld.chrome.places import user_file
from deskgym.osworld.context import Context
from deskgym.osworld.files import limited
from deskgym.osworld.parts import getter

_PREFERENCES, _STATE = ("Default", "Preferences"), ("Local State",)
_FONTS = {"default_fixed_font_size": 13, "default_font_size": 16}
_SCHEMES = {"1": "light", "light": "light", "2": "dark", "dark": "dark"}
_PROFILES = """
for home in "$HOME" /home/user /home/ubuntu; do
    data="$home/.config/google-chrome"
    for file in "$data/Default/Preferences" "$data/Guest Profile/Preferences" "$data/Profile "*/Preferences; do
        if [ -f "$file" ]; then set -- "$@" "$file"; fi
    done
done
if [ $# -gt 0 ]; then ls -t -- "$@"; fi
"""
# Chrome writes a setting up to 10 s after it changed. Bookmarks take 2.5 s, and are lost if it is killed sooner.
_setting = getter("chrome", late=10.5)


def _pick(data: bytes | None, pick: Callable[[Any], Any], on_failure: Any) -> Any:
    """A missing file, invalid JSON and an unexpected structure are all one failure."""
    try:
        return pick(json.loads(limited(data or b"")))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return on_failure


def _read(context: Context, pick: Callable[[Any], Any], on_failure: Any, file: tuple[str, ...] = _PREFERENCES) -> Any:
    return _pick(context.machine.read_file(user_file(context.machine, *file)), pick, on_failure)


def _at(value: Any, dotted: str, default: Any = None) -> Any:
    *parents, last = dotted.split(".")
    for key in parents:
        value = value.get(key, {})
    return value.get(last, default)


def _word(truth: object) -> str:
    return "true" if truth else "false"


@getter("chrome", late=3)
def bookmarks(context: Context, **_: object) -> Any:
    data = context.machine.read_file(user_file(context.machine, "Default", "Bookmarks"))
    if not data:
        return []
    with readers.parsing("bookmarks file"):
        return json.loads(limited(data)).get("roots", {})


@_setting
def find_unpacked_extension_path(context: Context, **_: object) -> Any:
    return _read(context, lambda p: [each["path"] for each in _at(p, "extensions.settings", {}).values()], "Google")


@_setting
def find_installed_extension_name(context: Context, **_: object) -> Any:
    def names(preferences: Any) -> list[Any]:
        return [each["manifest"]["name"] for each in _at(preferences, "extensions.settings", {}).values()]

    return _read(context, names, "Google")


@_setting
def enable_do_not_track(context: Context, **_: object) -> Any:
    return _read(context, lambda p: _word(p.get("enable_do_not_track")), "false")


@_setting
def profile_name(context: Context, **_: object) -> Any:
    return _read(context, lambda p: _at(p, "profile.name"), None)


@_setting
def new_startup_page(context: Context, **_: object) -> Any:
    return _read(context, lambda p: _word("session" not in p or _at(p, "session.restore_on_startup") == 5), "Google")


@_setting
def enable_safe_browsing(context: Context, **_: object) -> Any:
    return _read(context, lambda p: _word(_at(p, "safebrowsing.enhanced") or _at(p, "safebrowsing.enabled")), "false")


@_setting
def enable_enhanced_safety_browsing(context: Context, **_: object) -> Any:
    return _read(context, lambda p: _word(_at(p, "safebrowsing.enhanced")), "Google")


@_setting
def data_delete_automacally(context: Context, **_: object) -> Any:
    """Any default site permission counts. Newer browsers keep notes of their own there from the first start."""

    def changed(preferences: Any) -> str:
        values = preferences["profile"].get("default_content_setting_values")
        only_notes = isinstance(values, dict) and values and all(key.startswith("has_migrated") for key in values)
        return _word(values is not None and not only_notes)

    return _read(context, changed, "Google")


@_setting
def chrome_font_size(context: Context, **_: object) -> Any:
    return _read(context, lambda p: _at(p, "webkit.webprefs", _FONTS | {"minimum_font_size": 13}), dict(_FONTS))


@_setting
def default_search_engine(context: Context, **_: object) -> Any:
    key = "default_search_provider_data.template_url_data.short_name"
    return _read(context, lambda p: _at(p, key, "Google"), "Google")


@_setting
def enabled_experiments(context: Context, **_: object) -> Any:
    return _read(context, lambda state: _at(state, "browser.enabled_labs_experiments", []), [], _STATE)


@_setting
def chrome_language(context: Context, **_: object) -> Any:
    return _read(context, lambda state: _at(state, "intl.app_locale", "en-US"), "en-US", _STATE)


def _mode(preferences: Any) -> str | None:
    if _at(preferences, "extensions.theme.system_theme") in (0, "0"):
        return "light"
    scheme = _at(preferences, "browser.theme.color_scheme2", _at(preferences, "browser.theme.color_scheme"))
    return _SCHEMES.get(str(scheme).strip().lower())


@_setting
def chrome_color_scheme(context: Context, **_: object) -> str:
    """Of the newest profile that is light or dark."""
    machine = context.machine
    try:
        files = [user_file(machine, *_PREFERENCES)]
        if files[0].startswith("~/.config/"):
            files = list(dict.fromkeys(machine.execute(_PROFILES, shell=True).stdout.splitlines()))[:100] or files
    except GuestError:
        return "system"
    return next(filter(None, (_pick(machine.read_file(file), _mode, None) for file in files)), "system")
