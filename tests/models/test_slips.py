"""Replies that break their format. Where the meaning is clear they are carried out, and otherwise nothing is."""

import json

import pytest
from families import FAMILIES, Family, qwen_json, qwen_xml
from test_any_reply import Scripted
from vendors import Say

from deskgym.agents.planner import forms
from deskgym.env.parsing import parse

CLICK = "click(40, 90)"
ARGUMENTS = '{"action": "left_click", "coordinate": [40, 90]}'
CALL = f'{{"name": "computer_use", "arguments": {ARGUMENTS}}}'
TAGS = qwen_xml(action="left_click", coordinate=[40, 90])
BOX = "start_box='(40,90)'"


def tagged(call):
    return f"Action: Go on.\n<tool_call>\n{call}\n</tool_call>"


QWEN = [
    (f"<tool_call>\n{CALL}\n\U0001f4d0", CLICK),
    (f"<tool_call>\n{CALL}\n addCriterion", CLICK),
    (f"\u2697\n{CALL}\n</tool_call>", CLICK),
    (f"<tool_call>\n{CALL}\n<tool_call>", CLICK),
    (f"<tool_call>\n{CALL}\n\U0001f4d0\n<tool_call>\n{CALL}", f"{CLICK}; {CLICK}"),
    (f"```json\n{CALL}\n```", CLICK),
    (CALL, CLICK),
    (tagged(CALL[:-1]), CLICK),
    (tagged(CALL + "}"), CLICK),
    (tagged(f"{{{CALL}}}"), CLICK),
    (tagged(f"[{CALL}]"), CLICK),
    (tagged(CALL.replace("]", "")), CLICK),
    (tagged(CALL.replace("]", "],")), CLICK),
    (tagged(CALL.replace('"', "'")), CLICK),
    (tagged(CALL.replace(",", "\uff0c").replace(":", "\uff1a")), CLICK),
    (tagged(CALL.replace("[40, 90]", "(40, 90)")), CLICK),
    (tagged(CALL.replace("arguments", "parameters")), CLICK),
    (tagged(ARGUMENTS), CLICK),
    (tagged(json.dumps({"name": "computer_use", "arguments": ARGUMENTS})), CLICK),
    (tagged('{"name": "left_click", "arguments": {"coordinate": [40, 90]}}'), CLICK),
    (f"I could say {qwen_json(action='wait', time=9)[12:-13]}.\n{tagged(CALL)}", CLICK),
    *(
        (qwen_json(action="click", **place), CLICK)
        for place in (
            {"coordinate": "[40, 90]"},
            {"coordinate": [[40, 90]]},
            {"coordinate": [30, 80, 50, 100]},
            {"point_2d": ["40", "90"]},
            {"x": 40, "y": 90},
            {"x": [40, 90]},
        )
    ),
    (qwen_json(action="key", keys="ctrl+s"), "hotkey('ctrl', 's')"),
    (qwen_json(action="key", keys=["ctrl+s"]), "hotkey('ctrl', 's')"),
    (qwen_json(action="key", keys="['ctrl', 's']"), "hotkey('ctrl', 's')"),
    (qwen_json(action="key", text="Enter"), "press('enter')"),
    (qwen_json(action="scroll", direction="down"), "scroll(-5)"),
    (qwen_json(action="wait"), "wait(1)"),
    (qwen_json(action="drag", coordinate=[1, 2], coordinate2=[40, 90]), "drag((1, 2), (40, 90))"),
    (qwen_json(action="terminate", status="Failed"), "FAIL"),
    (qwen_json(action="type", text=2024), "type('2024')"),
    (qwen_json(action="type", text=f"</tool_call> {CALL}"), f"type('</tool_call> {CALL}')"),
    (tagged('{"action": "type", "text": "C:\\Users\nnext"}'), r"type('C:\\Users\nnext')"),
    (TAGS.replace("</parameter>", ""), CLICK),
    (TAGS.replace("<tool_call>", ""), CLICK),
    (TAGS.replace("<function=computer_use>", ""), CLICK),
    (TAGS.removesuffix("</function>\n</tool_call>"), CLICK),
    (TAGS.replace("=action>", ' name="action">').replace("=coordinate>", ' name="coordinate">'), CLICK),
    (f"{TAGS}\n{TAGS}", f"{CLICK}; {CLICK}"),
    ("I would click the button.", None),
    ('<tool_call>\n{"action": "type", "text": "rm -r /tmp/a', None),
    ('<tool_call>\n{"action": "left_click", "coordinate": [40, 9', None),
    (tagged('{"action": "type", "text": "say "yes" now"}'), None),
    (tagged("Click it.") + tagged(CALL), None),
    (qwen_json(action="left_click", coordinate=[40, 90, 7]), None),
    (qwen_json(action="terminate", status="maybe"), None),
]
UITARS = [
    ("先打开菜单。\n\nAction\uff1aclick(start_box='<bbox>40 90 40 90</bbox>')", CLICK),
    (f"打开菜单。Action\uff1aclick({BOX})", CLICK),
    ("Action: click\uff08start_box=\u2018\uff0840\uff0c90\uff09\u2019\uff09", CLICK),
    (f"**Action:** `click({BOX})`", CLICK),
    (f"action:\n```python\nclick({BOX})\n```", CLICK),
    (f"Thought: Go on.\nclick({BOX})", CLICK),
    (f"Action: click({BOX})\nThat opens it 2 times.", CLICK),
    (f"Action: click({BOX})<|im_end|>", CLICK),
    (f"Action: left_click({BOX})", CLICK),
    ("Action: click(point='<point>40 90</point>", CLICK),
    ("Action: click(point='<point>40 90</point>)", CLICK),
    ("Action: click(start_box=(40, 90))", CLICK),
    ("Action: click(40, 90)", CLICK),
    ("Action: click(start_box='[[30, 80, 50, 100]]')", CLICK),
    (f"Action: click({BOX})\nAction: type(content='a')", f"{CLICK}; type('a')"),
    (f"Action: click({BOX}); type(content='a')", f"{CLICK}; type('a')"),
    ("Action: type(content='a') hotkey(key='enter')", "type('a'); press('enter')"),
    ("Action: hotkey(key='ctrl+s')", "hotkey('ctrl', 's')"),
    ("Action: hotkey(key='Ctrl + S')", "hotkey('ctrl', 's')"),
    ("Action: hotkey(keys=['ctrl', 's'])", "hotkey('ctrl', 's')"),
    ("Action: hotkey('ctrl', ',')", "hotkey('ctrl', ',')"),
    ("Action: type(content=\u201c你好\uff0c世界\u201d)", "type('你好\uff0c世界')"),
    ("Action: type('a')\nThen I wait.", "type('a')"),
    ("Action: type(content='a(1); wait()')", "type('a(1); wait()')"),
    (f"Action: scroll(direction=down, {BOX})", "scroll(-5, 40, 90)"),
    ("Action: scroll(start_box='', direction='up')", "scroll(5)"),
    ("Action: wait", "wait(5)"),
    ("Action: finished", "done()"),
    ("Action: click(start_box='=')", None),
    ("Action: click(start_box='(40)')", None),
    ("Action: type(content='rm -r /tmp/a", None),
    (f"Action: type(content='a', {BOX})", None),
    ("Thought: I have not finished.", None),
]
SCRIPT = "pyautogui.press('a')"
PROMPT = [
    ("pyautogui", f"Next:\n```python\n{SCRIPT}", SCRIPT),
    ("pyautogui", f"```python\n{SCRIPT}\n```\nThen:\n```python\n{SCRIPT}", [SCRIPT, SCRIPT]),
    ("pyautogui", SCRIPT, SCRIPT),
    ("pyautogui", f"Perhaps {SCRIPT}", None),
    ("elements", CLICK, CLICK),
    ("computer_13", "```json\n{'action_type': 'CLICK', 'x': 40, 'y': 90,}\n```", CLICK),
    ("computer_13", '```json\n{{"action_type": "CLICK", "parameters": {{"x": 40, "y": 90}}}}\n```', CLICK),
]


def read(family, reply, monkeypatch):
    """The actions, on a screen where pixels and thousandths are the same."""
    (player := Scripted(family, monkeypatch)).start((1000, 1000))
    return player.answered(reply)


@pytest.mark.parametrize(("text", "meant"), QWEN)
def test_qwen(vendors, monkeypatch, text, meant):
    assert read(FAMILIES["qwen"], Say(text), monkeypatch) == (meant and parse(meant))


@pytest.mark.parametrize(("text", "meant"), UITARS)
def test_uitars(vendors, monkeypatch, text, meant):
    assert read(FAMILIES["uitars-1.0"], Say(text), monkeypatch) == (meant and parse(meant))


@pytest.mark.parametrize(("space", "text", "meant"), PROMPT)
def test_prompt(vendors, monkeypatch, space, text, meant):
    family = Family("prompt", "local", space, options={"actions": space})
    assert read(family, Say(text), monkeypatch) == (meant and parse(meant))


def test_an_action_that_the_server_filed_under_reasoning(vendors, monkeypatch):
    assert read(FAMILIES["qwen"], Say(more={"reasoning": tagged(CALL)}), monkeypatch) == parse(CLICK)


def test_claudes_point_as_text(vendors, monkeypatch):
    assert read(FAMILIES["claude"], Say("", [("left_click", {"coordinate": "[40, 90]"})]), monkeypatch) == parse(CLICK)


def test_the_planners_forms():
    plan = forms.read("Here: {'subgoals': [{'goal': 'Save', expect: 'It is saved',},],}", forms.Plan)
    assert [(subgoal.goal, subgoal.expect) for subgoal in plan.subgoals] == [("Save", "It is saved")]
