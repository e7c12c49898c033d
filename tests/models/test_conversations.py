"""History, replies that cannot be used, and the settings of `prompt`."""

import json
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
from families import FAMILIES, Blank, Family, Player
from vendors import Fault, Say

from deskgym.agents import checked
from deskgym.agents.own import EndEpisode
from deskgym.agents.settings import AgentSettings
from deskgym.agents.templating import export
from deskgym.agents.tokens import trim_rows
from deskgym.core.errors import UsageError
from deskgym.core.observation import Box, Element
from deskgym.desktop.elements import table
from deskgym.env.parsing import parse
from deskgym.models.journal import Journal

MAIN = ["claude", "openai", "gemini", "uitars", "qwen", "prompt"]
PROMPT = Family("prompt", "local", "pyautogui")
TREE = tuple(
    Element(n, None, "push-button", f"Button {n}", "", None, frozenset({"enabled"}), Box(100 + n, 200, 40, 20))
    for n in range(600)
)


def tiny(name, **options):
    return Player(FAMILIES[name], Blank((64, 48)), options=options)


@pytest.mark.parametrize("name", MAIN)
def test_history_stays_valid_and_bounded_over_500_steps(vendors, name):
    family, sizes, starts = FAMILIES[name], [], []
    vendors.keep = False

    def brain(request):
        assert "Do the chore." in request.text
        sizes.append((len(request.pictures), len(request.text)))
        starts.append(request.body.get("input") or request.body.get("contents") or request.body["messages"])
        reply = family.say(("click", 5, 5), ("keys", "ctrl", "s"))
        return replace(reply, text=f"Turn {len(sizes)}. {'So it goes. ' * 10 * bool(reply.calls)}{reply.text}")

    vendors.brain, player = brain, tiny(name)
    for _ in range(500):
        assert len(player.turn()) in (1, 2)
    assert vendors.count == 500
    assert max(pictures for pictures, _ in sizes) <= 20 and max(length for _, length in sizes) < 75_000
    if name in MAIN[:3]:
        assert "Turn 400." in vendors.last.text
        firsts = [re.sub(r', "cache_control": \{.*?\}', "", json.dumps(each[0])) for each in starts]
        assert len(set(firsts)) <= 50  # In all other turns, the request begins as the last did, and is cached.


def test_claudes_cache_is_marked_on_the_system_prompt_and_the_last_turns(vendors):
    vendors.brain, player = FAMILIES["claude"].say(("click", 5, 5)), tiny("claude")
    for _ in range(5):
        player.turn()
    body = vendors.last.body
    assert "cache_control" in body["system"][-1]
    assert [place for place, each in enumerate(body["messages"]) if "cache_control" in each["content"][-1]] == [4, 6, 8]


def unusable(name):
    native = {"claude": [("fly", {})], "openai": [{"type": "fly"}], "gemini": [("fly", {})]}
    return Say("I shall fly.", native.get(name, []))


@pytest.mark.parametrize("name", MAIN)
def test_an_unparsable_reply_goes_back_with_the_reason_a_bounded_number_of_times(vendors, name):
    good = FAMILIES[name].say(("click", 5, 5))
    cut = replace(
        good, stop={"claude": "max_tokens", "openai": "max_output_tokens", "gemini": "MAX_TOKENS"}.get(name, "length")
    )
    vendors.script, vendors.brain = [unusable(name), cut, good], unusable(name)
    with (journal := Journal()).opened():
        (player := tiny(name)).turn()
        assert journal.usage.unparsable == 2
        assert re.search("There is no (action|function) 'fly'|It has no", vendors.requests[1].text)
        assert "It was cut off" in vendors.requests[2].text
        with pytest.raises(EndEpisode) as end:
            player.turn()
    assert (end.value.ending, vendors.count, journal.usage.unparsable) == ("unparsable", 6, 5)


@pytest.mark.parametrize(
    ("name", "stop"),
    [("claude", "refusal"), ("openai", "content_filter"), ("gemini", "SAFETY"), ("prompt", "content_filter")],
)
def test_a_refusal_is_an_ending_of_its_own(vendors, name, stop):
    vendors.script = [Say("[INFEASIBLE] I will not.", stop=stop)]
    with pytest.raises(EndEpisode) as end:
        tiny(name).turn()
    assert end.value.ending == "refused"


@pytest.mark.parametrize(
    ("name", "stop"),
    [
        *(("claude", stop) for stop in ("pause_turn", "schema_enforcement_failed", "tool_use")),
        ("openai", "commentary"),
        ("gemini", "MALFORMED_FUNCTION_CALL"),
    ],
)
def test_a_reply_without_a_call_is_not_always_the_end(vendors, name, stop):
    vendors.script = [Say("One moment.", stop=stop), FAMILIES[name].say(("keys", "ctrl", "s"))]
    assert tiny(name).turn() == parse("hotkey('ctrl', 's')")


@pytest.mark.parametrize("name", MAIN[:3])
@pytest.mark.parametrize("text", ["", "\n\n"])
def test_an_empty_reply_is_never_taken_for_done(vendors, name, text):
    vendors.script, vendors.brain = [Say(text), FAMILIES[name].say(("keys", "ctrl", "s"))], Say(text)
    player = tiny(name)
    assert player.turn() == parse("hotkey('ctrl', 's')")
    assert "neither an action nor an answer" in vendors.last.text
    with pytest.raises(EndEpisode) as end:
        player.turn()
    assert end.value.ending == "unparsable"


def test_a_blank_text_beside_claudes_call_is_not_sent_back(vendors):
    vendors.script, player = [Say("\n\n", [("screenshot", {})]), "Done."], tiny("claude")
    assert [player.turn()[0].type for _ in range(2)] == ["wait", "done"]


@pytest.mark.parametrize(("model", "tool"), [("5-5", "computer_20251124"), ("5-6", "computer_toolset_20260801")])
def test_bedrock_has_the_toolset_from_claude_5_6_on(vendors, model, tool):
    vendors.script = ["Done."]
    Player(Family("claude", f"bedrock:us.anthropic.claude-opus-{model}-v1:0", ""), Blank((64, 48))).turn()
    assert vendors.last.body["tools"][0]["type"] == tool


def test_openais_tool_is_stored_and_does_without_summaries_for_an_unverified_organisation(vendors):
    unverified = Fault(400, message="Your organization must be verified to generate reasoning summaries.")
    click = FAMILIES["openai"].say(("click", 5, 5))
    vendors.brain, player = (
        lambda request: unverified if "summary" in request.body["reasoning"] else click,
        tiny("openai"),
    )
    assert [player.turn() for _ in range(3)] == [parse("click(5, 5)")] * 3
    assert (vendors.count, len(vendors.last.pictures), vendors.last.body["store"]) == (4, 3, True)


@pytest.mark.parametrize(
    ("observation", "history", "pictures", "tables"),
    [("screenshot", 0, 1, 0), ("a11y_tree", 3, 0, 4), ("screenshot_a11y_tree", 2, 3, 3), ("som", 2, 3, 1)],
)
def test_what_prompt_sends(vendors, observation, history, pictures, tables):
    vendors.brain = "```\npyautogui.press('a')\n```"
    options = {"history": history, "tree_tokens": 300, "scale": 0.5}
    player = Player(PROMPT, instruction="Type {{ 7 * 7 }}.", observation=observation, options=options)
    absent = {"screenshot": None} if observation == "a11y_tree" else {}
    for _ in range(5):
        player.turn(error="No such key.", elements=None if observation == "screenshot" else TREE, **absent)
    text = vendors.last.text
    assert [each.size for each in vendors.last.pictures] == [(960, 540)] * pictures
    assert text.count("\t100\t200\t40\t20" if absent else "Button 0\t\t\t\t50\t100\t20\t10") == tables
    assert "Button 30" not in text and "Type {{ 7 * 7 }}." in text and "failed: No such key." in text


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        ("pyautogui.click(10, 20, 2); pyautogui.write('a; 10, 20')", [(20, 40, 2), ("a; 10, 20",)]),
        ("for n in (1, 2):\n    pyautogui.moveTo(x=n * 10, y=5.5)", [(20, 11), (40, 11)]),
        ("p = (3, 4)\npyautogui.click(p); pyautogui.dragTo(*p, 0.5)", [((6, 8),), (6, 8, 0.5)]),
        ("pyautogui.scroll(-3, 10, 20); pyautogui.moveRel(-5, 0)", [(-3, 20, 40), (-10, 0)]),
        ("pyautogui.click(tag_1)", [((121, 210),)]),
    ],
)
def test_a_script_is_scaled_to_the_screen(vendors, code, calls):
    vendors.script, made = [f"Next:\n```python\n{code}\nDONE\n```"], []
    script, done = Player(PROMPT, observation="som", options={"scale": 0.5}).turn(elements=TREE)
    names = ["click", "write", "moveTo", "dragTo", "scroll", "moveRel"]
    library = SimpleNamespace(**dict.fromkeys(names, lambda *given, **named: made.append((*given, *named.values()))))
    exec(script.source, {"pyautogui": library})  # The test's own code.
    assert (made, done.type) == (calls, "done")


@pytest.mark.parametrize(
    ("actions", "reply", "told"),
    [
        ("pyautogui", "```python\npyautogui.click(1,\n```", "not valid Python"),
        ("pyautogui", "```python\npyautogui.click(tag_4)\n```", "no element 4"),
        ("pyautogui", "I would use pyautogui.click(1, 2).", "no fenced block"),
        ("computer_13", '```json\n{"action_type": "CLIK"}\n```', "nearest match is 'CLICK'"),
        ("computer_13", '```json\n{"action_type": "CLICK", "command": "import os"}\n```', "Only the listed"),
        ("elements", "```\npyautogui.click(1, 2)\n```", "Only the listed"),
        ("elements", "```\nclick('File')\n```", "not shown elements"),
    ],
)
def test_prompt_keeps_to_its_action_space(vendors, actions, reply, told):
    vendors.script = [reply, "**DONE**"]
    assert Player(PROMPT, options={"actions": actions}).turn() == parse("DONE")
    assert told in vendors.last.body["messages"][-1]["content"]


def with_prompts(folder):
    return checked(AgentSettings(agent="prompt", model="local", options={"prompts": str(folder)}))


def test_a_users_prompts_replace_ours_however_they_were_saved(vendors, tmp_path):
    export(tmp_path)
    before = with_prompts(tmp_path).sources
    assert before == checked(AgentSettings(agent="prompt", model="local")).sources
    (tmp_path / "prompt_task.jinja").write_bytes("\ufeffAufgabe für dich:\r\n{{ instruction }}\r\n".encode())
    assert not export(tmp_path)
    vendors.script = ["```DONE```"]
    Player(PROMPT, options={"prompts": str(tmp_path)}).turn()
    assert "\n\nAufgabe für dich:\nDo the chore." in vendors.last.text
    assert with_prompts(tmp_path).sources != before


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("prompt_tsak.jinja", b"", "nearest match is 'prompt_task.jinja'"),
        ("prompt_task.txt", b"", "no .jinja file"),
        ("prompt_task.jinja", b"\n{% if %}", "prompt_task.jinja, line 2"),
        ("prompt_task.jinja", b"f\xfcr", "cannot be read as UTF-8"),
        ("prompt_task.jinja", b"{{ task }}", "'task' is undefined. It is given: instruction"),
        ("prompt_task.jinja", b"{{ instruction + 1 }}", "prompt_task.jinja: can only concatenate"),
        ("prompt_task.jinja", b"{% include 'prompt_task.jinja' %}", "prompt_task.jinja: maximum recursion"),
        pytest.param("prompt_task.jinja", b"{{ %s1 }}" % (b"-" * 4000), "cannot be compiled", id="deep"),
    ],
)
def test_a_fault_in_a_prompt_is_named(vendors, tmp_path, name, content, told):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=told):
        Player(PROMPT, options={"prompts": str(tmp_path)})


def test_a_sheets_cells_do_not_push_a_dialog_out_of_the_table():
    cells = [replace(each, role="table-cell", text="7" * (each.id == 400)) for each in TREE[:500]]
    rows = trim_rows(table([*cells, replace(TREE[500], text="word " * 4000), TREE[501]]), 1000).split("\n")
    assert [row.split("\t")[0] for row in rows[:2] + rows[-4:]] == ["id", "0", "400", "500", "501", "[...]"]
