"""Joins the chunks of a streamed chat completion into the response that the server would have sent whole."""

from collections.abc import Iterable

from deskgym.models.failures import Failed
from deskgym.models.messages import Json

_TEXT_FIELDS = ("content", "reasoning", "reasoning_content", "refusal")


def _append(whole: Json, delta: Json, fields: Iterable[str]) -> None:
    for name in fields:
        if piece := delta.get(name):
            whole[name] = whole.get(name, "") + piece


def joined(chunks: Iterable[Json]) -> Json:
    """Raises `Failed` if the stream ends before the reply does."""
    response: Json = {}
    message: Json = {"role": "assistant"}
    functions: dict[int, Json] = {}
    stop = None
    for chunk in chunks:
        if chunk.get("object") == "error":
            raise Failed.in_body(chunk)
        response |= {name: value for name, value in chunk.items() if value is not None}
        for choice in chunk.get("choices") or ():
            stop, delta = choice.get("finish_reason") or stop, choice.get("delta") or {}
            _append(message, delta, _TEXT_FIELDS)
            for call in delta.get("tool_calls") or ():
                function = functions.setdefault(call.get("index", len(functions)), {})
                _append(function, call.get("function") or {}, ("name", "arguments"))
    if not stop and "usage" not in response:
        raise Failed(500, "the stream ended before the reply did")
    if functions:
        message["tool_calls"] = [{"type": "function", "function": function} for function in functions.values()]
    choice = {"index": 0, "message": message, "finish_reason": stop}
    return response | {"object": "chat.completion", "choices": [choice]}
