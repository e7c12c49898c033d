"""A server on the loopback that stands in for the paid services, at their wire formats."""

import json
import re
import socket
import threading
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import vendor_rules as rules
import vendor_streams as streams

KEY = "sk-test-0123456789-secret"
USAGE = {"fresh": 600, "cached": 400, "output": 50}


@dataclass
class Say:
    """A reply. `calls` are in the vendor's own words: a name and arguments, or for Responses an action."""

    text: str = ""
    calls: list = field(default_factory=list)
    stop: str | None = None
    more: dict = field(default_factory=dict)
    choice: dict = field(default_factory=dict)


@dataclass
class Fault:
    """A status, with the vendor's own kind of body; or `cut`, `garbage` or `overflow`.

    `in-stream` is an error event after a part of a reply, and `unfinished` a stream that ends there without a word.
    """

    kind: int | str
    headers: dict = field(default_factory=dict)
    message: str = "Something went wrong."
    fields: dict = field(default_factory=dict)


@dataclass
class Request:
    wire: str
    path: str
    model: str
    body: dict
    pictures: list

    @property
    def text(self):
        """Every string in it, but for the pictures."""

        def strings(value):
            if isinstance(value, dict | list):
                for inner in value.values() if isinstance(value, dict) else value:
                    yield from strings(inner)
            elif isinstance(value, str) and not re.match("data:image|iVBOR|/9j/", value):
                yield value

        return "\n".join(strings(self.body))


def _anthropic(request, say, number):
    body, blocks = request.body, []
    if body.get("thinking", {}).get("type") in ("adaptive", "enabled"):
        signed = rules.thinking_signature(body, body["messages"])
        blocks.append({"type": "thinking", "thinking": "Let me think.", "signature": signed})
    blocks += [{"type": "text", "text": say.text}] * bool(say.text)
    for place, (name, arguments) in enumerate(say.calls):
        block = {"type": "tool_use", "id": f"toolu_{number}_{place}"}
        if body["tools"][0]["type"] == rules.TOOLSET:
            blocks.append(block | {"toolset_name": "computer", "name": name, "input": arguments})
        else:
            blocks.append(block | {"name": "computer", "input": {"action": name, **arguments}})
    usage = {
        "input_tokens": USAGE["fresh"],
        "cache_read_input_tokens": USAGE["cached"],
        "output_tokens": USAGE["output"],
    }
    stop = say.stop or ("tool_use" if say.calls else "end_turn")
    return {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": blocks} | {
        "model": request.model,
        "stop_reason": stop,
        "usage": usage,
    }


def _openai_usage(input_name, output_name):
    total = USAGE["fresh"] + USAGE["cached"]
    return {
        input_name: total,
        f"{input_name}_details": {"cached_tokens": USAGE["cached"]},
        output_name: USAGE["output"],
    }


def _responses(request, say, number):
    thought = {
        "type": "reasoning",
        "id": f"rs_{number}",
        "summary": [{"type": "summary_text", "text": "Let me think."}],
    }
    items = [thought | {"encrypted_content": rules.signature(thought["id"])}]
    if say.text:
        phase = "commentary" if say.calls or say.stop == "commentary" else "final_answer"
        content = [{"type": "output_text", "text": say.text, "annotations": []}]
        items.append(
            {"type": "message", "id": f"msg_{number}", "role": "assistant", "phase": phase, "content": content}
        )
    preview = request.model == "computer-use-preview"
    batches = (
        [{"action": each, "pending_safety_checks": []} for each in say.calls] if preview else [{"actions": say.calls}]
    )
    for place, batch in enumerate(batches if say.calls else ()):
        call = {"type": "computer_call", "id": f"cu_{number}_{place}", "call_id": f"call_{number}_{place}"}
        items.append(call | {"status": "completed"} | batch | say.more)
    cut = (
        {"status": "incomplete", "incomplete_details": {"reason": say.stop}}
        if say.stop not in (None, "commentary")
        else {}
    )
    usage = _openai_usage("input_tokens", "output_tokens")
    return {"id": f"resp_{number}", "status": "completed", "error": None, "output": items, "usage": usage} | cut


def _chat(request, say, number):
    message = {"role": "assistant", "content": say.text or None, "reasoning_content": "Let me think."} | say.more
    if say.calls:
        functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in say.calls]
        message["tool_calls"] = [{"id": f"call_{number}", "type": "function", "function": each} for each in functions]
    choice = {"index": 0, "message": message, "finish_reason": say.stop or "stop"} | say.choice
    reply = {"id": f"chat_{number}", "choices": [choice], "usage": _openai_usage("prompt_tokens", "completion_tokens")}
    return reply | ({"prompt_token_ids": [1, 2]} if request.body.get("return_token_ids") else {})


def _gemini(request, say, number):
    parts = [{"text": "Let me think.", "thought": True}] + [{"text": say.text}] * bool(say.text)
    for place, (name, arguments) in enumerate(say.calls):
        call = {"id": f"call_{number}_{place}", "name": name, "args": {"intent": "Go on."} | arguments}
        parts.append({"functionCall": call} | ({} if place else {"thoughtSignature": rules.signature(call["id"])}))
    usage = {"promptTokenCount": USAGE["fresh"] + USAGE["cached"], "cachedContentTokenCount": USAGE["cached"]}
    usage |= {"candidatesTokenCount": 30, "thoughtsTokenCount": USAGE["output"] - 30}
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": say.stop or "STOP"}
    return {"candidates": [candidate], "usageMetadata": usage}


_REPLIES = {"anthropic": _anthropic, "responses": _responses, "chat": _chat, "gemini": _gemini}
_OVERFLOWS = {
    "anthropic": "prompt is too long: 210000 tokens > 200000 maximum",
    "responses": "Your input exceeds the context window of this model.",
    "chat": "This model's maximum context length is 16384 tokens. However, you requested 122946 tokens.",
    "gemini": "The input token count (134123) exceeds the maximum number of tokens allowed (131072).",
}


def response(wire, body, say):
    """What the stand-in would answer, for a test that goes round HTTP."""
    return _REPLIES[wire](Request(wire, "", body["model"], body, []), say, 1)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def _send(self, status, content, headers=None, length=None):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": length or len(data),
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def _fail(self, status, message, headers=None, fields=None):
        error = {"code": status, "type": "error", "message": message} | (fields or {})
        self._send(status, {"type": "error", "error": error}, headers)

    def _reply(self, request, cloud, say, fault=None):
        whole = _REPLIES[request.wire](request, say, self.server.count)
        error = fault and {"type": "error", "error": {"message": fault.message} | fault.fields}
        if not (self.server.streams and (cloud == "bedrock" or request.body.get("stream"))):
            return self._send(200, error or whole)
        events = list(streams.message(whole) if request.wire == "anthropic" else streams.chat(whole, request.body))
        if fault:
            events[3:] = [error] if fault.kind == "in-stream" else []
        if cloud == "bedrock":
            return self._send(200, streams.as_aws(events), {"Content-Type": "application/vnd.amazon.eventstream"})
        return self._send(200, streams.as_sse(events), {"Content-Type": "text/event-stream"})

    def _route(self, body):
        """The wire format, the model, the cloud and the key that was given."""
        path, bearer = unquote(self.path), self.headers.get("authorization", "").removeprefix("Bearer ")
        if match := re.fullmatch(r"/model/(.+)/invoke-with-response-stream", path):
            rules.need(body["anthropic_version"] == "bedrock-2023-05-31" and "model" not in body, "Bedrock's form")
            signed = re.match(r"AWS4-HMAC-SHA256 Credential=([^/]+)/\d+/us-west-2/bedrock/", bearer)
            return "anthropic", match[1], "bedrock", signed[1] if signed else bearer
        if match := re.fullmatch(
            r"/v1/projects/lab/locations/global/publishers/anthropic/models/(.+):streamRawPredict", path
        ):
            rules.need(body["anthropic_version"] and "model" not in body, "Vertex's form")
            return "anthropic", match[1], "vertex", bearer
        if path.partition("?")[0] == "/v1/messages":
            rules.need(self.headers["anthropic-version"], "the version's header")
            return "anthropic", body["model"], None, bearer
        if match := re.fullmatch(r"/v1beta/models/(.+):generateContent", path):
            return "gemini", match[1], None, self.headers["x-goog-api-key"]
        if re.fullmatch(r"/openai/deployments/\w+/chat/completions\?api-version=[\w-]+", path):
            return "chat", body["model"], "azure", self.headers["api-key"]
        match = re.fullmatch(r"(?:/openai)?/v1/(responses|chat/completions)", path)
        rules.need(match, f"there is no route {path}")
        return match[1].partition("/")[0], body["model"], None, bearer

    def do_POST(self):
        size = int(self.headers["content-length"])
        body = json.loads(self.rfile.read(size))
        try:
            rules.need(size < 20e6, "the request is too large")
            self._answer(body)
        except Exception:  # noqa: BLE001 - the fixture fails the test with it
            self.server.rejected.append(traceback.format_exc())
            self._fail(400, self.server.rejected[-1])

    def _answer(self, body):
        wire, model, cloud, key = self._route(body)
        server = self.server
        if key != server.key:
            return self._fail(*((400, "API key not valid.") if wire == "gemini" else (401, f"Incorrect key: {key}")))
        if "nosuch" in model:
            return self._fail(404, f"The model {model} does not exist.")
        if wire == "anthropic":
            version = self.headers["anthropic-version"]
            betas = body.get("anthropic_beta", []) if cloud == "bedrock" else self.headers.get("anthropic-beta", "")
            pictures = rules.anthropic(body, model, betas, cloud, body.get("anthropic_version") or version)
        else:
            pictures = rules.gemini(body, model) if wire == "gemini" else getattr(rules, wire)(body)
        request = Request(wire, self.path, model, body, pictures)
        server.last, server.count = request, server.count + 1
        if server.keep:
            server.requests.append(request)
        reply = server.script.pop(0) if server.script else server.brain
        reply = reply(request) if callable(reply) else reply
        if not isinstance(reply, Fault):
            return self._reply(request, cloud, Say(reply) if isinstance(reply, str) else reply)
        if reply.kind in ("in-stream", "unfinished"):
            return self._reply(request, cloud, Say("A part of a reply."), reply)
        if reply.kind == "cut":
            self._send(200, b'{"id": "', length=1000)
            self.close_connection = True
            return self.connection.shutdown(socket.SHUT_RDWR)
        if reply.kind == "garbage":
            return self._send(200, reply.message.encode(errors="surrogateescape"))
        status, message = (400, _OVERFLOWS[wire]) if reply.kind == "overflow" else (reply.kind, reply.message)
        return self._fail(status, message, reply.headers, reply.fields)


class Vendors(ThreadingHTTPServer):
    """It answers from `script`, and when that is used up, with `brain`. An entry may be a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key, self.keep, self.streams = KEY, True, True
        self.script, self.requests, self.rejected = [], [], []
        self.last, self.count = None, 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def brain(self, request):
        raise AssertionError("The script is used up.")

    def variables(self):
        """They lead every SDK here, and keep the clouds' libraries from looking for credentials elsewhere."""
        keys = "OPENAI_API_KEY AZURE_OPENAI_API_KEY ANTHROPIC_API_KEY GEMINI_API_KEY DESKGYM_SERVER_KEY"
        keys += " AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY CLOUDSDK_AUTH_ACCESS_TOKEN"
        bases = (
            "OPENAI_BASE_URL AZURE_OPENAI_ENDPOINT ANTHROPIC_BASE_URL ANTHROPIC_BEDROCK_BASE_URL GOOGLE_GEMINI_BASE_URL"
        )
        return {
            **dict.fromkeys(keys.split(), KEY),
            **dict.fromkeys(bases.split(), self.url),
            "ANTHROPIC_VERTEX_BASE_URL": f"{self.url}/v1",
            "ANTHROPIC_VERTEX_PROJECT_ID": "lab",
            "AWS_REGION": "us-west-2",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_SHARED_CREDENTIALS_FILE": "/nonexistent",
            "AWS_CONFIG_FILE": "/nonexistent",
            "GOOGLE_APPLICATION_CREDENTIALS": "/nonexistent",
        }
