"""LibreOffice's settings, in `registrymodifications.xcu`."""

from collections.abc import Callable
from fnmatch import fnmatchcase

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading import readers
from deskgym.grading.verdicts import equal
from deskgym.osworld.files import File, load
from deskgym.osworld.parts import Object, metric

OOR = "{http://openoffice.org/2001/registry}"


def _values(file: File, path: Callable[[str], bool], *names: str) -> list[str]:
    """The values of the first of the settings that has any."""
    items = [item for item in load(file, readers.xml).iterfind(".//item") if path(item.get(f"{OOR}path", ""))]
    for name in names:
        props = [prop for item in items for prop in item.iterfind(".//prop") if prop.get(f"{OOR}name") == name]
        if values := [value.text or "" for prop in props for value in prop.iterfind("value")]:
            return values
    raise BadResult(f"The setting {' or '.join(names)} is not in the file.")


@metric("libreoffice")
def check_libre_locale(result: File, rules: Object) -> Verdict:
    patterns = rules["locale_set"]
    locale = _values(result, lambda path: path.endswith("L10N"), "ooSetupSystemLocale", "ooLocale")[0]
    passed = bool(locale) and any(fnmatchcase(locale, pattern) for pattern in patterns)
    return Verdict(passed, f"The locale is {locale!r:.80}, and must match one of {patterns}.")


@metric("slides")
def check_presenter_console_disable(result: File) -> Verdict:
    values = _values(result, "/org.openoffice.Office.Impress/Misc/Start".__eq__, "EnablePresenterScreen")
    return equal("The setting for the presenter console", values[0].lower(), "false")


@metric("slides")
def check_auto_saving_time(result: File, rules: Object) -> Verdict:
    wanted = rules["minutes"]
    text = _values(result, "/org.openoffice.Office.Common/Save/Document".__eq__, "AutoSaveTimeIntervall")[-1]
    with readers.parsing("settings file"):
        minutes = int(text)
    return equal("The time between saves, in minutes,", minutes, wanted)
