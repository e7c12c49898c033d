"""What VLC is playing, and how."""

from urllib.parse import urlparse

from deskgym.core.grade import Verdict
from deskgym.grading import readers
from deskgym.grading.verdicts import equal
from deskgym.osworld.files import File, load
from deskgym.osworld.parts import Object, metric

_SHOWN: dict[str, dict[str, tuple[str, ...]]] = {
    "file_name": {"meta": ("filename", "title", "uri", "location", "name")},
    "url": {"meta": ("url", "URI", "location", "title", "filename"), "Stream 0": ("Codec", "Type", "Language")},
}


def _is_stream(shown: str, url: str) -> bool:
    wanted = urlparse(url)
    if url in shown or shown == wanted.path.rpartition("/")[2]:
        return True
    return "://" in shown and (actual := urlparse(shown)).netloc == wanted.netloc and wanted.path in actual.path


@metric("vlc")
def is_vlc_playing(result: File, rules: Object) -> Verdict:
    status = load(result, readers.xml, "XML file")
    if (state := status.findtext("state")) != "playing":
        return equal("VLC's state", state, "playing")
    if (kind := rules["type"]) not in _SHOWN:
        return Verdict(0, f"The rule's type is {kind!r}, not 'file_name' or 'url'.")
    wanted = rules[kind]
    values = (
        status.findtext(f"information/category[@name='{category}']/info[@name='{name}']")
        for category, names in _SHOWN[kind].items()
        for name in names
    )
    if not (shown := next(filter(None, values), None)):
        return Verdict(0, "VLC does not say what it is playing.")
    right = _is_stream(shown, wanted) if kind == "url" else shown.endswith(wanted)
    return Verdict(right, f"VLC is playing {shown!r:.200}{'' if right else f', not {wanted!r}'}.")


@metric("vlc")
def is_vlc_fullscreen(result: Object | None, expected: Object | None) -> Verdict:
    if result is None or expected is None:
        return Verdict(0, "VLC has no window.")
    (width, height), other = ((size["width"], size["height"]) for size in (result, expected))
    reason = f"The window and the screen measure {width} by {height}, and {other[0]} by {other[1]}."
    return Verdict((width, height) == other, reason)
