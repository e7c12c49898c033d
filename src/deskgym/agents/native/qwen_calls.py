"""Finds the calls in a reply of Qwen's, written as JSON or as tags.

The models often drop a tag or write a stray sign in its place, so a call is found by its own beginning.
"""

import re

from deskgym.agents import loose_json
from deskgym.core.errors import ActionError
from deskgym.models.messages import Json

FUNCTION = "computer_use"
_OTHER_NAMES = {
    "coordinate": ("coordinates", "point", "point_2d", "coordinate_2d", "bbox_2d", "position"),
    "keys": ("key",),
    "time": ("duration", "seconds"),
}
_PARAMETERS = "action|coordinate2?|start_coordinate|keys?|text|pixels|direction|time|duration|status"
_FIRST_KEY = r"""\s*["']?(name|action|arguments|coordinate|text|keys)["']?\s*[:\uff1a]"""
_START = re.compile(rf"<function=|<parameter[= ]|\{{(?={_FIRST_KEY})")
_NEXT_CALL = re.compile(r"(?<=[>\n])<(tool_call>|function=)|\Z")
_UNREAD_CALL = re.compile(r"<tool_call>[^<\w]*\w[^<]*</tool_call>")


def _from_json(call: Json) -> tuple[str, Json]:
    arguments = next((call[name] for name in ("arguments", "parameters") if name in call), call)
    return call.get("name", FUNCTION), dict(loose_json.read(arguments) if isinstance(arguments, str) else arguments)


def _from_tags(call: str) -> tuple[str, Json]:
    """A value ends at its closing tag. If that is missing, it ends at the next parameter or at the end of the call."""
    arguments = {}
    if "<parameter=" not in call:
        call = re.sub(r'<parameter name="(\w+)">', r"<parameter=\1>", call)
    for part in re.split(rf"(?<=</parameter>)|(?=<parameter=(?:{_PARAMETERS})>)", call):
        if match := re.search(r"<parameter=(\w+)>\n?(.*)", part, re.DOTALL):
            name, value = match.groups()
            if value.endswith("</parameter>"):
                value = value.removesuffix("</parameter>")
            else:
                value = re.split("</function>|</tool_call>", value)[0]
            arguments[name] = value.removesuffix("\n") if name == "text" else value.strip()
    function = re.match(r"<function=(\w+)", call)
    return function[1] if function else FUNCTION, arguments


def _usual(function: str, arguments: Json) -> Json:
    """Return the arguments under the names that the prompt gives them."""
    if function != FUNCTION:
        arguments.setdefault("action", function)
    for usual, others in _OTHER_NAMES.items():
        for name in arguments.keys() & others:
            arguments.setdefault(usual, arguments[name])
    if type(arguments.get("text")) is int:
        arguments["text"] = str(arguments["text"])
    if "x" in arguments:
        arguments.setdefault("coordinate", [arguments["x"], arguments["y"]] if "y" in arguments else arguments["x"])
    if isinstance(keys := arguments.get("keys"), str) and keys.startswith("[") and len(keys) > 1:
        arguments["keys"] = [quoted or plain for _, quoted, plain in re.findall(r"(['\"])(.+?)\1|(\w+)", keys)]
    return arguments


def find_calls(text: str) -> list[Json]:
    """Return the arguments of each call. What stands before the first `<tool_call>` is thought, and is not searched."""
    first_tag = re.search("</?tool_call>", text)
    place = first_tag.start() if first_tag and first_tag[0] == "<tool_call>" else 0
    if not _START.search(text, place):  # The only opening tag may stand in place of the closing one.
        place = 0
    calls, between = [], []
    while start := _START.search(text, place):
        between.append(text[place : start.start()])
        if start[0] == "{":
            call, place = loose_json.read_at(text, start.start())
            calls.append(_usual(*_from_json(call)))
        else:
            place = next(_NEXT_CALL.finditer(text, start.end())).start()
            calls.append(_usual(*_from_tags(text[start.start() : place])))
    if any(map(_UNREAD_CALL.search, [*between, text[place:]])):
        raise ActionError(f"A <tool_call> holds no call of {FUNCTION}.")
    return calls
