"""`mm_agents`, as OSWorld's programs use it."""

import io
from xml.etree import ElementTree

import pytest
from families import png
from mm_agents import agent as module
from mm_agents import prompts
from mm_agents.accessibility_tree_wrap.heuristic_retrieve import draw_bounding_boxes, filter_nodes, find_leaf_nodes
from mm_agents.agent import PromptAgent
from PIL import Image
from vendors import Fault

import deskgym

SPACES = " ".join(
    f'xmlns:{prefix}="https://accessibility.SYSTEM.example.org/ns/{name}"'
    for prefix, name in (("st", "state"), ("cp", "component"), ("val", "value"), ("class", "class"))
)
SHOWN = 'st:visible="true" st:showing="true" st:enabled="true"'
TREE = f"""<desktop-frame {SPACES.replace("SYSTEM", "ubuntu")}
><frame name="W" {SHOWN} cp:screencoord="(0, 0)" cp:size="(99, 99)"
><push-button name="Save" {SHOWN} cp:screencoord="(10, 20)" cp:size="(31, 21)"
/><text name="" {SHOWN} cp:screencoord="(100, 20)" cp:size="(40, 20)">a "b"\tc\nd</text
><icon name="" image="true" {SHOWN} cp:screencoord="(5, 45)" cp:size="(20, 20)"
/><label name="Hidden" st:visible="true" st:enabled="true" cp:screencoord="(1, 1)" cp:size="(9, 9)"
/><label name="Disabled" st:visible="true" st:showing="true" cp:screencoord="(1, 1)" cp:size="(9, 9)"
/><label name="Outside" {SHOWN} cp:screencoord="(-1, 1)" cp:size="(9, 9)"
/><label name="Flat" {SHOWN} cp:screencoord="(1, 1)" cp:size="(0, 9)"
/><label name="Code" {SHOWN} cp:screencoord="(1, len('a'))" cp:size="(9, 9)"
/></frame></desktop-frame>"""
WINDOWS = f"""<desktop {SPACES.replace("SYSTEM", "windows")}><textbox name="Box" st:visible="true" st:enabled="true"
class:class="pywinauto.EditWrapper" val:value="7" cp:screencoord="(1, 2)" cp:size="(30, 40)"/></desktop>"""


def screenshot():
    """Its left half has a pattern, and its right half is flat."""
    image = Image.new("RGB", (160, 80), "white")
    image.paste(Image.linear_gradient("L").resize((80, 80)))
    image.save(output := io.BytesIO(), "PNG")
    return output.getvalue()


def test_the_table():
    assert module.linearize_accessibility_tree(TREE).split("\n") == [
        "tag\tname\ttext\tclass\tdescription\tposition (top-left x&y)\tsize (w&h)",
        'push-button\tSave\t""\t\t\t(10, 20)\t(31, 21)',
        'text\t\t"a ""b""\\tc\\nd"\t\t\t(100, 20)\t(40, 20)',
    ]
    row = module.linearize_accessibility_tree(WINDOWS, "windows").split("\n")[1]
    assert row == "textbox\tBox\t7\tpywinauto.EditWrapper\t\t(1, 2)\t(30, 40)"
    assert len(find_leaf_nodes(TREE)) == 8
    with pytest.raises(ValueError, match="platform"):
        filter_nodes(ElementTree.fromstring(TREE), "macos")


def test_the_marks():
    marks, nodes, marked, table = module.tag_screenshot(screenshot(), TREE)
    assert (marks, [node.tag for node in nodes]) == ([[10, 20, 31, 21], [5, 45, 20, 20]], ["push-button", "icon"])
    assert table == 'index\ttag\tname\ttext\n1\tpush-button\tSave\t""\n2\ticon\t\t""'
    assert Image.open(io.BytesIO(marked)).getpixel((30, 20)) == (255, 0, 0)
    halved = draw_bounding_boxes(nodes, screenshot(), 0.5)
    assert (halved[0][0], Image.open(io.BytesIO(halved[3])).size) == (marks[0], (80, 40))
    assert module.tag_screenshot(screenshot(), WINDOWS, "windows")[0] == [[1, 2, 30, 40]]


def test_trimming():
    assert module.trim_accessibility_tree("one two three", 3) == "one two three"
    assert module.trim_accessibility_tree("one two three", 2) == "one two[...]\n"


@pytest.mark.parametrize(
    ("reply", "actions"),
    [
        (" WAIT\n", ["WAIT"]),
        ("No block.", []),
        ("```python\na('é'); b('c; d');\nDONE\n``` and ```FAIL```", ["a('é')\nb('c; d')", "DONE", "FAIL"]),
        ("```\nfor n in m: a(); b()\n```", ["for n in m: a(); b()"]),
        ("```import os\nos.sync()```", ["import os\nos.sync()"]),
        ("```DONE\n```", ["DONE"]),
    ],
)
def test_code_is_read_without_being_damaged(reply, actions):
    assert module.parse_code_from_string(reply) == actions


def test_marks_and_dictionaries_are_read():
    assert module.parse_code_from_som_string("```\na(tag_1)\nDONE```", [[10, 20, 31, 21]]) == [
        "tag_1=(25, 30)\na(tag_1)",
        "DONE",
    ]
    assert module.parse_actions_from_string('```\n1\n``` ```json\n{"a": 2}\n```') == [{"a": 2}]
    assert [module.parse_actions_from_string(text) for text in ("DONE", "```DONE```", '{"a": 2}')] == [
        ["DONE"],
        ["DONE"],
        [{"a": 2}],
    ]
    assert isinstance(module.parse_actions_from_string("```json\n{\n```"), str)
    with pytest.raises(ValueError, match="Expecting"):
        module.parse_actions_from_string("Hello.")


def test_a_subclass_with_its_own_model_needs_no_key():
    class Mine(PromptAgent):
        def call_llm(self, payload):
            payloads.append(payload)
            return replies.pop(0)

    payloads, replies = [], ['```json\n{"action_type": "CLICK"}\n```', "Hm.", "```json\n{\n```", "", "DONE"]
    agent, obs = Mine(max_trajectory_length=1), {"screenshot": png((8, 8)), "accessibility_tree": TREE}
    assert [agent.predict("Go.", obs)[1] for _ in range(3)] == [[{"action_type": "CLICK"}], [], ["DONE"]]
    assert len(agent.observations) == len(agent.actions) == len(agent.thoughts) == 3
    system, before, said, now = payloads[-1]["messages"]
    assert system["content"][0]["text"].startswith(agent.system_message) and system["content"][0]["text"].endswith(
        "Go."
    )
    assert (said["content"][0]["text"], before) == ("No valid action", now)
    assert now["content"][1]["image_url"] == {
        "url": f"data:image/png;base64,{module.encode_image(png((8, 8)))}",
        "detail": "high",
    }
    agent.reset()
    assert not agent.thoughts


@pytest.mark.parametrize("settings", [{"observation_type": "som"}, {"observation_type": "x"}, {"action_space": "x"}])
def test_what_it_cannot_do_is_a_value_error(settings):
    with pytest.raises(ValueError, match="Invalid"):
        PromptAgent(**settings)


@pytest.mark.parametrize(
    "model",
    ["gpt-4o", "gpt-5.5", "azure-gpt-4o", "claude-sonnet-4-5", "claude-opus-5-5", "gemini-3.5-flash", "qwen-vl-max"],
)
def test_each_service_takes_its_request(vendors, monkeypatch, model):
    monkeypatch.setenv(
        "AZURE_OPENAI_ENDPOINT", f"{vendors.url}/openai/deployments/ours/chat/completions?api-version=2024-10-21"
    )
    monkeypatch.setenv("GENAI_API_KEY", vendors.key)
    monkeypatch.delenv("GEMINI_API_KEY")
    vendors.script = ["```WAIT```", *[Fault("overflow")] * 2, "```DONE```", Fault(401)]
    agent = PromptAgent(model=model, action_space="pyautogui", observation_type="screenshot")
    assert [agent.predict("Go.", {"screenshot": png((8, 8))})[1] for _ in range(2)] == [["WAIT"], ["DONE"]]
    assert ("deployments/ours" in vendors.last.path) == model.startswith("azure")
    with pytest.raises(deskgym.UsageError, match="refused"):
        agent.predict("Go.", {"screenshot": png((8, 8))})


@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "claude-sonnet-4-6"])
def test_an_effort_replaces_the_default_temperature(vendors, model):
    vendors.script = ["```DONE```"]
    agent = PromptAgent(
        model=model, action_space="pyautogui", observation_type="screenshot", effort="low", max_tokens=4000
    )
    assert agent.predict("Go.", {"screenshot": png((8, 8))})[1] == ["DONE"]
    assert "thinking" in vendors.last.body and "temperature" not in vendors.last.body


def test_the_prompts_take_the_password():
    assert '"hunter2"' in prompts.SYS_PROMPT_IN_SOM_OUT_TAG.format(CLIENT_PASSWORD="hunter2")
