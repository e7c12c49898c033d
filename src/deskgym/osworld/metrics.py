"""OSWorld's metrics, under their names there and with its scores. Each also gives a reason."""

from collections.abc import Callable
from functools import partial

from deskgym.core.grade import Verdict
from deskgym.grading import readers
from deskgym.grading.verdicts import equal
from deskgym.osworld.schema import Object


def exact_match(result: object, rules: Object) -> Verdict:
    return equal("The result", result, rules["expected"])


def check_include_exclude(result: str | bytes, rules: Object) -> Verdict:
    text = result if isinstance(result, str) else readers.text(result)
    faults = [f"lacks {part!r}" for part in rules.get("include", ()) if part not in text]
    faults += [f"holds {part!r}" for part in rules.get("exclude", ()) if part in text]
    return Verdict(not faults, f"The result {' and '.join(faults) or 'holds what it should'}.", actual=text)


def compare_text_file(
    result: bytes, reference: bytes, ignore_blanks: bool = False, ignore_case: bool = False
) -> Verdict:
    def normal(text: str) -> str:
        text = " ".join(text.split()) if ignore_blanks else text
        return text.lower() if ignore_case else text

    expected = reference.decode().replace("\r\n", "\n")  # A reference that cannot be read is an error, not a 0.
    return equal("The text", normal(readers.text(result)), normal(expected))


def is_first_line_centered(result: bytes) -> Verdict:
    """Only direct formatting counts, not a style's."""
    alignment = readers.document(result).element.xpath("w:body/w:p[1]/w:pPr/w:jc/@w:val")
    return equal("The first paragraph's own alignment", str(alignment[0]) if alignment else None, "center")


def check_config_status(result: bytes, rules: Object) -> Verdict:
    """A line of a GIMP settings file starts with the key, and ends with the value."""
    key = [rules["key"]] if isinstance(rules["key"], str) else rules["key"]
    lines = (line.strip().lstrip("(").rstrip(")").split() for line in readers.text(result).splitlines())
    values = [words[-1] for words in lines if words[: len(key)] == key]
    found = rules["value"] if rules["value"] in values else next(iter(values), None)
    return equal(f"GIMP's {' '.join(key)}", found, rules["value"])


def _vlc_setting(name: str, default: str, result: bytes, rules: Object) -> Verdict:
    """The last line that mentions the setting counts, even if it is a comment."""
    values = [line.rpartition("=")[2].strip() for line in readers.text(result).split("\n") if f"{name}=" in line]
    return equal(f"VLC's {name}", [default, *values][-1], str(rules[f"expected_{name.replace('-', '_')}"]))


_VLC_DEFAULTS = {
    "one-instance-when-started-from-file": "1",
    "play-and-exit": "0",
    "qt-bgcone": "1",
    "qt-max-volume": "125",
    "qt-minimal-view": "0",
}

METRICS: dict[str, Callable[..., Verdict]] = {
    "check_config_status": check_config_status,
    "check_include_exclude": check_include_exclude,
    "compare_text_file": compare_text_file,
    "exact_match": exact_match,
    "is_first_line_centered": is_first_line_centered,
    **{f"check_{name.replace('-', '_')}": partial(_vlc_setting, name, value) for name, value in _VLC_DEFAULTS.items()},
}
