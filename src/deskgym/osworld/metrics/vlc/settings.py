"""VLC's settings file."""

from collections.abc import Callable

from deskgym.core.grade import Verdict
from deskgym.grading.verdicts import equal
from deskgym.osworld.files import File, limited, load
from deskgym.osworld.metrics.apps.common import kind
from deskgym.osworld.parts import Object, metric

_DEFAULTS = {
    "one-instance-when-started-from-file": "1",
    "play-and-exit": "0",
    "qt-bgcone": "1",
    "qt-max-volume": "125",
    "qt-minimal-view": "0",
}
_SLIDER_COLOURS = "153;210;153;20;210;20;255;199;15;245;39;29"


def _values(file: File, marker: str, *, comments: bool = True) -> list[str]:
    """Of the lines that mention `marker`. VLC writes its defaults as comments."""
    lines = load(file, lambda data: limited(data).decode(), "UTF-8 text").split("\n")
    return [line.rpartition("=")[2].strip() for line in lines if marker in line and (comments or line[0] != "#")]


def _wanted(rules: Object, name: str) -> object:
    value = rules[f"expected_{name.replace('-', '_')}"]
    return str(value) if isinstance(value, int) else value


def _check(name: str, default: str) -> Callable[[File, Object], Verdict]:
    def check(result: File, rules: Object) -> Verdict:
        wanted = _wanted(rules, name)
        return equal(f"VLC's {name}", [default, *_values(result, f"{name}=")][-1], wanted)

    return check


for _name, _default in _DEFAULTS.items():
    metric("vlc", name=f"check_{_name.replace('-', '_')}")(_check(_name, _default))


@metric("vlc")
def check_global_key_play_pause(result: File, rules: Object) -> Verdict:
    wanted, key = _wanted(rules, "global-key-play-pause"), ["", *_values(result, "global-key-play-pause=")][-1]
    return equal("Having a global key for play and pause", "1" if key else "0", wanted)


@metric("vlc")
def check_qt_slider_colours(result: File, rules: Object) -> Verdict:
    asked = kind(rules, "match", "blackish")
    colours = [_SLIDER_COLOURS, *_values(result, "qt-slider-colours")][-1]
    if asked == "match":
        return equal("VLC's qt-slider-colours", colours, _wanted(rules, "qt-slider-colours"))
    try:
        numbers = [int(number) for number in colours.split(";")]
    except ValueError:
        return Verdict(0, f"The slider's colours, {colours!r:.100}, are not all numbers.")
    dark = all(number < 100 for number in numbers[: len(numbers) // 3 * 3])
    return Verdict(dark, f"The slider's colours, {colours:.100}, are {'all' if dark else 'not all'} below 100.")


@metric("vlc")
def is_vlc_recordings_folder(result: File, rules: Object) -> Verdict:
    wanted, folders = rules["recording_file_path"], _values(result, "input-record-path", comments=False)
    return equal("VLC's folder for recordings", folders[0], wanted) if folders else Verdict(0, "No folder is set.")
