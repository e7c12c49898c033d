"""GIMP's settings files."""

from deskgym.core.grade import Verdict
from deskgym.grading.verdicts import equal
from deskgym.osworld.files import File
from deskgym.osworld.metrics.apps.common import text
from deskgym.osworld.parts import Object, metric


@metric("gimp")
def check_config_status(result: File, rules: Object) -> Verdict:
    """A line starts with the key and ends with the value."""
    key, wanted = [rules["key"]] if isinstance(rules["key"], str) else rules["key"], rules["value"]
    found = None
    for number, line in enumerate(text(result).split("\n"), 1):
        if not line or line.startswith("#"):
            continue
        words = line.strip().lstrip("(").rstrip(")").split()
        if len(words) < len(key) and words == key[: len(words)]:
            return Verdict(0, f"OSWorld cannot read past line {number}, {line!r:.80}.")
        if words[: len(key)] == key and (found := words[-1]) == wanted:
            break
    return equal(f"GIMP's {' '.join(key)}", found, wanted)
