"""A whole response, cut into the events in which the vendors stream it."""

import base64
import json
import struct
import zlib


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _block(block):
    """How a block of Claude's starts, and the pieces that follow."""
    if block["type"] == "tool_use":
        pieces = [{"type": "input_json_delta", "partial_json": half} for half in _halves(json.dumps(block["input"]))]
        return block | {"input": {}}, pieces
    kind = block["type"]
    pieces = [{"type": f"{kind}_delta", kind: half} for half in _halves(block[kind])]
    if kind == "thinking":
        signature = {"type": "signature_delta", "signature": block["signature"]}
        return block | {"thinking": "", "signature": ""}, [*pieces, signature]
    return block | {"text": ""}, pieces


def message(whole):
    usage = whole["usage"]
    empty = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": whole | empty}
    for index, block in enumerate(whole["content"]):
        start, pieces = _block(block)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": piece} for piece in pieces)
        yield {"type": "content_block_stop", "index": index}
    delta = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": usage["output_tokens"]}}
    yield {"type": "message_stop"}


def chat(whole, request):
    (choice,) = whole["choices"]
    said = choice["message"]
    deltas = [{"role": "assistant", "content": ""}]
    for name in ("reasoning", "reasoning_content", "content", "refusal"):
        deltas += [{name: half} for half in _halves(said.get(name) or "") if half]
    for index, call in enumerate(said.get("tool_calls", ())):
        first, second = _halves(call["function"]["arguments"])
        deltas.append({"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": first}}]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": second}}]})
    chunk = {"id": whole["id"], "object": "chat.completion.chunk"}
    yield from (chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas)
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    if request.get("stream_options", {}).get("include_usage"):
        yield chunk | {"choices": [], "usage": whole["usage"]}


def as_sse(events):
    names = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
    return "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True)).encode()


def _aws_frame(headers, payload):
    head = b"".join(
        struct.pack(">B", len(name)) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in headers.items()
    )
    data = json.dumps(payload).encode()
    prelude = struct.pack(">II", 16 + len(head) + len(data), len(head))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + data
    return frame + struct.pack(">I", zlib.crc32(frame))


def as_aws(events):
    """Bedrock's binary frames."""
    frames = []
    for event in events:
        if error := event.get("error"):
            headers = {":message-type": "exception", ":exception-type": error["type"]}
            frames.append(_aws_frame(headers, {"message": error["message"]}))
        else:
            payload = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
            frames.append(_aws_frame({":message-type": "event", ":event-type": "chunk"}, payload))
    return b"".join(frames)
