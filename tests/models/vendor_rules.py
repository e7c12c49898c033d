"""The vendors' documented rules for a request. Each function raises `Rejected`, or returns the request's pictures.

They are written from the documentation, and share no code with deskgym.
"""

import base64
import hashlib
import io
import json
import math
import re

from PIL import Image

SKIPPED = "Not executed: an earlier computer action in this turn failed."
TOOLSET = "computer_toolset_20260801"
BETAS = {
    "computer_20251124": "computer-use-2025-11-24",
    "computer_20250124": "computer-use-2025-01-24",
    "computer_20241022": "computer-use-2024-10-22",
}
# The tool's versions, the high-resolution tier, and the kinds of thinking.
CLAUDES = {
    "claude-sonnet-5-5": ([TOOLSET], True, ["adaptive", "between_tools"]),
    "claude-haiku-5-5": ([TOOLSET], True, ["adaptive", "disabled"]),
    "claude-opus-5-5": ([TOOLSET], True, ["adaptive"]),
    "claude-opus-5-6": ([TOOLSET], True, ["adaptive"]),
    "claude-opus-4-8": ([TOOLSET, "computer_20251124"], True, ["adaptive", "disabled"]),
    "claude-sonnet-4-6": (["computer_20251124"], False, ["adaptive", "enabled", "disabled"]),
    "claude-opus-4-5": (["computer_20251124"], False, ["enabled", "disabled"]),
    "claude-sonnet-4-5": (["computer_20250124"], False, ["enabled", "disabled"]),
    "claude-opus-4-1": (["computer_20250124"], False, ["enabled", "disabled"]),
    "claude-3-5-sonnet": (["computer_20241022"], False, []),
}
MOST_OUTPUT = {"3-5-sonnet": 8192, "opus-4-1": 32_000, "-4-5": 64_000, "claude": 128_000}


class Rejected(Exception):
    pass


def need(condition, rule):
    if not condition:
        raise Rejected(rule)


def picture(data, media_type):
    image = Image.open(io.BytesIO(base64.b64decode(data, altchars=b"-_" if set(data) & set("-_") else None)))
    need(Image.MIME[image.format] == media_type, "the media type is not the image's")
    return image


def from_url(url):
    match = re.match(r"data:(image/\w+);base64,", url)
    need(match, "an image must be a data URL")
    return picture(url[match.end() :], match[1])


def signature(*things):
    """Moving a mark for the cache changes nothing."""
    text = json.dumps(things, sort_keys=True)
    text = re.sub(r'"cache_control": \{"type": "ephemeral"\}, ', "", text)
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def thinking_signature(body, messages):
    return signature(body.get("tools"), body.get("system"), messages)


def _claude_tool(body, versions, betas, lacks_toolset):
    (tool,) = body["tools"]
    versions = ["computer_20251124"] if lacks_toolset and TOOLSET in versions else versions
    need(tool["type"] in versions, f"this model has no tool {tool['type']}")
    if tool["type"] == TOOLSET:
        need(set(tool) <= {"type", "cache_control", "configs"}, "the toolset takes only its type")
        return None
    need(BETAS[tool["type"]] in betas, "the tool needs its beta")
    need(tool["name"] == "computer", "the tool must be named computer")
    need("enable_zoom" not in tool or tool["type"] == "computer_20251124", "this version has no zoom")
    return tool["display_width_px"], tool["display_height_px"]


def _claude_results(uses, message):
    results = [block for block in message["content"] if block["type"] == "tool_result"]
    need(results == message["content"][: len(results)], "results come first")
    need([each["tool_use_id"] for each in results] == [each["id"] for each in uses], "one result for each tool_use")
    failed = False
    for use, result in zip(uses, results, strict=True):
        need(result.get("toolset_name") == use.get("toolset_name"), "toolset_name must be echoed")
        kinds = {block["type"] for block in result["content"]}
        need(kinds <= ({"text"} if result.get("is_error") else {"text", "image"}), "an error's content is text")
        need(not failed or (result["is_error"] and result["content"][0]["text"] == SKIPPED), "later calls are skipped")
        failed = failed or result.get("is_error")
        need(
            failed or use["input"].get("action", use["name"]) not in ("screenshot", "zoom") or "image" in kinds, "image"
        )


def anthropic(body, model, betas, cloud, version):
    versions, large, kinds = next(facts for name, facts in CLAUDES.items() if name in model)
    thinking, messages = body.get("thinking", {}), body["messages"]
    need(not thinking or thinking["type"] in kinds, "this model has no such thinking")
    need(1024 <= thinking.get("budget_tokens", 1024) < max(body["max_tokens"], 1025), "the budget is out of bounds")
    need("output_config" not in body or "adaptive" in kinds, "this model has no effort")
    need(large or body.get("output_config", {}).get("effort") != "xhigh", "this model has no effort xhigh")
    need(body["max_tokens"] <= next(most for name, most in MOST_OUTPUT.items() if name in model), "too many tokens")
    sampled = body.keys() & {"temperature", "top_p"}
    need(not sampled or "2023" in version, "this version of the API has no sampling")
    need(
        not sampled or (not large and len(sampled) == 1 and thinking.get("type", "disabled") == "disabled"), "sampling"
    )
    need(json.dumps(body).count('"cache_control"') <= 4, "at most four marks for the cache")
    lacks_toolset = cloud == "bedrock" and "5-6" not in model
    declared = _claude_tool(body, versions, betas, lacks_toolset) if "tools" in body else None
    need(messages[0]["role"] == "user", "the first message is the user's")
    pictures, uses = [], []
    for place, message in enumerate(messages):
        need(message["role"] in ("user", "assistant") and message["content"], "a message needs a role and content")
        _claude_results(uses, message)
        uses = [block for block in message["content"] if block["type"] == "tool_use"]
        if uses and thinking.get("type") in ("adaptive", "enabled"):
            need(message["content"][0]["type"] == "thinking", "thinking blocks must be sent back")
        for block in (inner for outer in message["content"] for inner in outer.get("content", [outer])):
            need(block["type"] != "text" or block["text"].strip(), "a text block must not be empty")
            if block["type"] == "thinking":
                need(
                    block["signature"] == thinking_signature(body, messages[:place]), "what preceded a thought changed"
                )
            if block["type"] == "image":
                need(len(block["source"]["data"]) <= (5e6 if cloud else 1e7), "the image has too many bytes")
                pictures.append(picture(block["source"]["data"], block["source"]["media_type"]))
    need(not uses and len(pictures) <= 100, "calls must be answered, and images are at most 100")
    edge, patches = (2576, 4784) if large else (1568, 1568)
    for width, height in (each.size for each in pictures):  # The real service may shrink it without a word.
        need(
            max(width, height) <= edge and math.ceil(width / 28) * math.ceil(height / 28) <= patches, "oversized image"
        )
    need(declared is None or declared == pictures[0].size, "the declared size is not the screenshot's")
    return pictures


def responses(body):
    (tool,) = body["tools"]
    preview = body["model"] == "computer-use-preview"
    if preview:
        need(tool["type"] == "computer_use_preview" and tool["environment"] == "linux", "the preview's tool")
        need(body.get("truncation") == "auto", "the preview needs truncation")
    else:
        need(tool == {"type": "computer"}, "the tool takes only its type")
    need(body["store"] or "reasoning.encrypted_content" in body["include"], "reasoning would be lost")
    pictures, waiting, reasoned = [], {}, False
    for item in body["input"]:
        kind = item.get("type", "message")
        if kind == "reasoning":
            need(item["encrypted_content"] == signature(item["id"]), "the reasoning was altered")
            reasoned = True
        elif kind == "computer_call":
            need(reasoned, "a call needs the reasoning item before it")
            waiting[item["call_id"]] = item.get("pending_safety_checks") or []
        elif kind == "computer_call_output":
            need(item["call_id"] in waiting, "an output needs its call")
            need(waiting.pop(item["call_id"]) == item.get("acknowledged_safety_checks", []), "unacknowledged check")
            need(item["output"]["type"] == "computer_screenshot", "an output is a screenshot")
            need(preview or item["output"]["detail"] == "original", "the picture would be shrunk")
            pictures.append(from_url(item["output"]["image_url"]))
            reasoned = False
        elif item["role"] == "assistant":
            need("phase" in item, "a message keeps its phase")
        else:
            need(not waiting, "no output was found for a call")
            pictures += [from_url(part["image_url"]) for part in item["content"] if part["type"] == "input_image"]
    need(not waiting, "no output was found for a call")
    need(not preview or (tool["display_width"], tool["display_height"]) == pictures[0].size, "the declared size")
    return pictures


def chat(body):
    if re.match("gpt-5", body["model"]):
        need(not body.keys() & {"max_tokens", "top_p"} and body.get("temperature", 1) == 1, "unsupported parameter")
    roles = [message["role"] for message in body["messages"] if message["role"] != "system"]
    need(roles == ["user", "assistant"] * (len(roles) // 2) + ["user"], "roles must alternate")
    pictures = []
    for message in body["messages"]:
        need(message["content"], "a message needs content")
        for part in message["content"] if isinstance(message["content"], list) else ():
            if part["type"] == "image_url":
                need(message["role"] == "user" and set(part["image_url"]) == {"url"}, "an image is the user's, plain")
                pictures.append(from_url(part["image_url"]["url"]))
    return pictures


def _field(value, camel):
    """As in any of Google's JSON, either spelling is taken."""
    return value.get(camel, value.get(re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", camel)))


def gemini(body, model):
    for tool in body.get("tools", ()):
        wanted = "ENVIRONMENT_BROWSER" if "2.5" in model else "ENVIRONMENT_DESKTOP"
        need(tool["computerUse"]["environment"] == wanted, "this model has no such environment")
    thinking = body.get("generationConfig", {}).get("thinkingConfig", {})
    need(not ("2.5" in model and _field(thinking, "thinkingLevel")), "this model has no thinking level")
    pictures, calls = [], []
    need(body["contents"][0]["role"] == body["contents"][-1]["role"] == "user", "the user speaks first and last")
    for content in body["contents"]:
        answers = [part["functionResponse"] for part in content["parts"] if "functionResponse" in part]
        need([(it["id"], it["name"]) for it in answers] == [(it["id"], it["name"]) for it in calls], "answer each call")
        for call, answer in zip(calls, answers, strict=True):
            need("url" in answer["response"] and answer["parts"], "a response has a url and a screenshot")
            asked = "safety_decision" in call["args"]
            need(asked == (answer["response"].get("safety_acknowledgement") in (True, "true")), "unacknowledged")
        calling = [part for part in content["parts"] if "functionCall" in part]
        calls = [part["functionCall"] for part in calling]
        for first in calling[:1]:
            sent = first.get("thoughtSignature", "").translate(str.maketrans("-_", "+/"))
            need(sent == signature(calls[0]["id"]), "the thought signature is missing")
        for part in (*content["parts"], *(part for answer in answers for part in answer["parts"])):
            if blob := _field(part, "inlineData"):
                pictures.append(picture(blob["data"], _field(blob, "mimeType")))
    return pictures
