"""Every adapter offers the question, reads it, and brings the reply back for good."""

import json

import pytest
from families import FAMILIES, Player, qwen_json, qwen_xml
from vendors import Say

from deskgym import Ask

QUESTION, REPLY = "Which one's yours?", "The teal one."
ASKING = {
    "claude": (f"[ASK] {QUESTION}", "[ASK]"),
    "openai": (f"I need to know.\n**[ASK]**: {QUESTION}", "[ASK]"),
    "gemini": (f"[ASK] {QUESTION}", "[ASK]"),
    "uitars": (f"Thought: Hm.\nAction: call_user(content='{QUESTION}')", "call_user(content="),
    "qwen": (qwen_json(action="ask", text=QUESTION), '"ask"'),
    "qwen-3.5": (qwen_xml(action="ask", text=QUESTION), '"ask"'),
    "prompt": (f"```ASK: {QUESTION}```", "ASK:"),
    "prompt-claude": (f"```\nASK: {QUESTION}\n```", "ASK:"),
    "prompt-gemini": (f"```\nask({QUESTION!r})\n```", "ask("),
}


@pytest.mark.parametrize("name", ASKING)
def test_the_reply_outlasts_the_history(vendors, name):
    (said, offered), family = ASKING[name], FAMILIES[name]
    player = Player(family, options={"history": 2})
    vendors.script = [Say(said)]
    assert player.turn(carry_out=0) == [Ask(question=QUESTION)]
    assert offered in vendors.last.text
    vendors.brain = family.say(("click", 10, 10))
    for reply in (REPLY, *[""] * 6):
        player.turn(reply=reply)
        assert REPLY in vendors.last.text


def test_the_planner_asks_and_keeps_the_reply(vendors):
    family = FAMILIES["prompt"]
    player = Player(type(family)("planner", family.model, "elements"), options={"plan": False, "ocr": False})
    vendors.brain = json.dumps({"actions": [f"ask({QUESTION!r})"], "status": "more"})
    assert player.turn() == [Ask(question=QUESTION)]
    for reply in (REPLY, ""):
        player.turn(reply=reply)
        assert REPLY in vendors.last.text and "ask('question')" in vendors.last.text
