"""Finds the calls in a reply of UI-TARS. They look like Python, but are often not valid as that."""

import re
import unicodedata

from deskgym.core.errors import ActionError

CLICKS = {
    "click": "left_click",
    "left_single": "left_click",
    "left_click": "left_click",
    "left_double": "double_click",
    "double_click": "double_click",
    "right_single": "right_click",
    "right_click": "right_click",
}
_WITH_TEXT = "type|finished|call_user"
_NAMES = "|".join([*CLICKS, _WITH_TEXT, "hover|drag|select|scroll|hotkey|press|key_?down|key_?up|release|wait"])
_KEYWORDS = "start_box|end_box|start_point|end_point|point|direction|hotkey|press|keys?"
# A model that thinks in Chinese also writes full-width colons and brackets, and curly quotes.
_OPEN, _CLOSE = r"[(\uff08]", r"[)\uff09]"
_LABEL = r"(?i:Action)[* ]*[:\uff1a][\s*`]*(?:python\s+)?"
_CALL = rf"(?=\w+ ?{_OPEN}|(?:wait|finished)[\s`.]*\Z)"
_STARTS = (rf"(?m)^[ *#]*{_LABEL}{_CALL}", rf"(?<![A-Za-z_]){_LABEL}{_CALL}", rf"(?m)^[ `]*(?=(?:{_NAMES}){_OPEN})")
_NEXT_CALL = rf"(?=\n(?:{_LABEL})?(?:{_NAMES}){_OPEN})|(?<=\))(?=[;, ]*(?:{_NAMES})\((?:{_KEYWORDS}|content)=)"
_QUOTES = {"'": "'", '"': '"', "\u2018": "\u2019", "\u201c": "\u201d"}
_TEXT_START = re.compile(rf"\s*(?:(?:content|text)\s*[=:]\s*)?([{''.join(_QUOTES)}])")
_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}


def _quoted(arguments: str) -> str | None:
    """Return the text up to the last quote that can end the call, since the model leaves apostrophes unescaped."""
    if not (start := _TEXT_START.match(arguments)):
        return None
    end = rf"{_QUOTES[start[1]]}(?:\s*{_CLOSE}[ `*.;\u3002]*(?:\n|\Z)|\s*\Z)"
    text = re.match(rf"(.*){end}", arguments[start.end() :], re.DOTALL)
    return text[1] if text else None


def content(arguments: str) -> str:
    """Return the text of a call such as `type(content='...')`, or an empty one if the call has no arguments."""
    if re.match(rf"\s*({_CLOSE}|\Z)", arguments):
        return ""
    if (text := _quoted(arguments)) is None or re.search(r"['\"], *(start_box|point) *= *['\"]", text):
        raise ActionError("Write the text as content='...', with no other argument.")
    return re.sub(r"\\([nt\\'\"])", lambda escape: _ESCAPES[escape[1]], text)


def keywords(arguments: str) -> dict[str, str]:
    """Return each argument's value as it is written. What comes before the first name is under the empty name."""
    plain = unicodedata.normalize("NFKC", arguments).translate(str.maketrans("\u2018\u2019\u201c\u201d", "''\"\""))
    call = re.split(r"(?<=\))[ `.]*(?:\n|#|//)", plain)[0]  # A remark may follow it.
    unnamed, *parts = re.split(rf"\b({_KEYWORDS})\s*[=:]", call)
    return {"": unnamed} | dict(zip(parts[::2], parts[1::2], strict=True))


def words(value: str) -> list[str]:
    """Return the words of a value such as `'ctrl s')` or `['ctrl', 's']`. Its closing quote may be missing."""
    texts = [text for _, text in re.findall(r"(['\"])(.+?)\1", value)] or [value.strip("'\"[]), ")]
    joined = [re.sub(r"(?i)\b(page|arrow) |(?<=\w) (?=\+ \w)|(?<=\w \+) (?=\w)", r"\1", text) for text in texts]
    return [word for text in joined for word in re.sub(r"(?<=\w),(?= ?\w)", " ", text).split() or [text]]


def find_calls(text: str) -> list[tuple[str, str]]:
    """Return each call's name, and what follows its opening bracket.

    The calls follow the label `Action:`, or begin a line if there is no label. A further call begins a line, or
    follows straight after the last. A line in a text that is still open is no call.
    """
    if not (start := next(filter(None, (re.search(pattern, text) for pattern in _STARTS)), None)):
        return []
    calls: list[tuple[str, str]] = []
    for part in re.split(_NEXT_CALL, text[start.end() :].rstrip("` \n")):
        name, arguments = calls[-1] if calls else ("", "")
        if re.fullmatch(_WITH_TEXT, name) and _TEXT_START.match(arguments) and _quoted(f"{arguments}\n.") is None:
            calls[-1] = name, arguments + part
        else:
            name, *rest = re.split(_OPEN, re.sub(rf"\A[\s;,]*(?:{_LABEL})?", "", part), maxsplit=1)
            calls.append((name.strip(" .").lower(), "".join(rest)))
    return calls
