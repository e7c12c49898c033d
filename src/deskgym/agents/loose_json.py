"""Reads JSON as models write it. Only slips that leave no doubt about a value are mended."""

import json
import re
from typing import Any

_TOKEN = re.compile(
    r"""\s*("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|-?\d[\d.eE+-]*|[A-Za-z_]\w*|[][{}(),:\uff0c\uff1a])""", re.DOTALL
)
_SAME = {"(": "[", ")": "]", "\uff0c": ",", "\uff1a": ":", "True": "true", "False": "false", "None": "null"}
_CLOSERS = {"{": "}", "[": "]"}
_END = re.compile(r"\s*\Z|[ \t]*\n|\s*(</?tool_call>|```)")
_ESCAPE_OR_QUOTE = re.compile(r'\\(["\\/bfnrt]|u[0-9a-fA-F]{4}|\')?|"')


def _string(token: str) -> str:
    """Return a quoted text in JSON's form. A backslash that starts no escape stands for itself."""
    mended = {"\\": "\\\\", "\\'": "'", '"': '\\"'}
    return '"' + _ESCAPE_OR_QUOTE.sub(lambda found: mended.get(found[0], found[0]), token[1:-1]) + '"'


def read_at(text: str, start: int = 0) -> tuple[Any, int]:
    """Return the object or list that begins at `start`, and the place where it ends. Raises `ValueError`.

    It takes Python's quotes, words and tuples, keys without quotes, full-width commas and colons, a comma before a
    closing bracket, a doubled outer brace, and closing brackets that are missing. It never closes an open text.
    """
    tokens: list[str] = []
    unclosed: list[str] = []
    while (unclosed or not tokens) and (match := _TOKEN.match(text, start)):
        token = _SAME.get(match[1], match[1])
        if unclosed == ["}"] and tokens[-1] not in "{,:" and token not in "},:" and _END.match(text, start):
            break  # Only the last brace is missing, and other text follows.
        start = match.end()
        if token == "{" and tokens[-1:] == ["{"]:
            continue
        if token in _CLOSERS:
            unclosed.append(_CLOSERS[token])
        elif token in "]}" and token in unclosed:
            if tokens[-1] == ",":
                tokens.pop()
            while (closer := unclosed.pop()) != token:
                tokens.append(closer)
        elif token == ":" and tokens and tokens[-1].isidentifier():
            tokens[-1] = f'"{tokens[-1]}"'
        tokens.append(_string(token) if token[0] in "\"'" else token)
    if "]" not in unclosed and _END.match(text, start):
        tokens += unclosed
    return json.loads(" ".join(tokens), strict=False), start


def read(text: str) -> Any:
    """Return the object or list that is the whole text, apart from closing braces too many. Raises `ValueError`."""
    value, end = read_at(text)
    if rest := text[end:].strip("} \t\r\n"):
        raise ValueError(f"{rest[:20]!r} follows its end")
    return value
