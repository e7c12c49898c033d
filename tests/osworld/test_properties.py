"""Any task file, index file or reply is read or clearly refused, and what does not matter changes nothing."""

import ast
import json
from contextlib import suppress
from copy import deepcopy
from types import SimpleNamespace

import pytest
from api_tasks import note_task, output, rule, shell
from hypothesis import example, given, settings
from hypothesis import strategies as st

from deskgym import UsageError, load_tasks
from deskgym.core.errors import ActionError
from deskgym.env.parsing import parse
from deskgym.osworld import schema
from deskgym.osworld.agents.prompt_agent import PromptAgent
from deskgym.osworld.files import BadTask
from deskgym.osworld.scripts import plan

EVALUATOR = {
    "func": ["exact_match", "compare_archive"],
    "conj": "or",
    "postconfig": [{"type": "sleep", "parameters": {"seconds": 1}}],
    "result": [output("true"), {"type": "vm_file", "path": ["a"], "dest": ["a"], "multi": True, "gives": [0]}],
    "expected": [rule("a"), {"type": "cache_file", "path": "b"}],
    "options": [{}, {"file_type": "text", "file_path": "inner"}],
}
TABS = {"type": "chrome_open_tabs", "parameters": {"urls_to_open": ["https://example.com"]}}
TASK = note_task(config=[shell("true", stdout="b"), TABS], evaluator=EVALUATOR, related_apps=["chrome"], proxy=False)
INDEX = {"os": ["a", "b"], "vlc": ["c"]}

TEXTS = st.text(max_size=8) | st.sampled_from(["\ud800", "\0", "../a", "é" * 200, "http://[", "infeasible", "context"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=4,
)
LAYOUTS = st.fixed_dictionaries(
    {"indent": st.sampled_from([None, 2, "\t"]), "ensure_ascii": st.booleans(), "sort_keys": st.booleans()}
)
SAVES = st.tuples(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
quickly = settings(max_examples=60)


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


@st.composite
def damaged(draw, valid):
    """The bytes of a file in which one value is replaced or removed, or any bytes at all."""
    whole = [deepcopy(valid)]
    everywhere = list(places(whole))
    holder, key = everywhere[draw(st.integers(0, len(everywhere) - 1))]
    holder[key] = draw(VALUES)
    if holder is not whole and not draw(st.integers(0, 4)):
        del holder[key]
    return json.dumps(whole[0]).encode() if draw(st.integers(0, 9)) else draw(st.binary())


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """It lies beside the tasks of `INDEX`."""
    folder = tmp_path_factory.mktemp("properties")
    for domain, names in INDEX.items():
        (folder / "examples" / domain).mkdir(parents=True)
        for name in names:
            (folder / "examples" / domain / f"{name}.json").write_text(json.dumps(note_task(name)))
    return folder / "file.json"


def saved(file, value, layout, save):
    file.write_text(json.dumps(value, **layout), encoding=save[0], newline=save[1])
    return load_tasks(file)


def jobs(index):
    folders = dict.fromkeys(("test_config_base_dir", "result_dir"), index.parent)
    names = dict.fromkeys(("model", "action_space", "observation_type", "os_type"), "examples")
    return plan.jobs(SimpleNamespace(test_all_meta_path=index, domain="all", **folders, **names))


@given(damaged(TASK))
def test_any_task_file_gives_a_task_or_a_refusal(file, content):
    file.write_bytes(content)
    try:
        tasks = load_tasks(file)
    except UsageError as refusal:
        assert str(file.parent) in str(refusal)
        return
    for task in tasks:
        with suppress(BadTask):
            assert task.scenario(0).instruction.encode()


@quickly
@given(LAYOUTS, SAVES, st.text(min_size=1).filter(str.strip))
def test_how_a_task_file_is_saved_does_not_change_the_task(file, layout, save, instruction):
    (plain,) = saved(file, task := TASK | {"instruction": instruction}, {}, ("utf-8", "\n"))
    (other,) = saved(file, task, layout, save)
    assert (other.digest, other.needs, other.scenario(0).instruction) == (plain.digest, plain.needs, instruction)


@quickly
@given(st.dictionaries(st.text(max_size=5).map("x-{}".format), VALUES, max_size=2))
def test_unknown_keys_do_not_change_the_task(more):
    extended = TASK | more | {"evaluator": EVALUATOR | more, "config": [step | more for step in TASK["config"]]}
    assert schema.parse(extended, "task") == schema.parse(TASK, "task")


@settings(max_examples=100)
@given(damaged(INDEX))
@example(json.dumps({"os": ["é" * 200]}).encode())
def test_any_index_gives_its_tasks_or_a_refusal(file, content):
    file.write_bytes(content)
    for read in (lambda: [task.id for task in load_tasks(file)], lambda: [job.folder.name for job in jobs(file)[0]]):
        try:
            assert set(read()) <= set("abc")
        except UsageError as refusal:
            assert str(file.parent) in str(refusal)


@quickly
@given(LAYOUTS, SAVES, st.lists(st.sampled_from(INDEX["os"])))
def test_repeats_empty_domains_and_layout_do_not_change_an_index(file, layout, save, repeats):
    index = INDEX | {"os": INDEX["os"] + repeats, "gimp": []}
    assert (
        [task.id for task in saved(file, index, layout, save)] == [job.folder.name for job in jobs(file)[0]] == [*"abc"]
    )


AGENTS = [
    PromptAgent(action_space=space, observation_type=observation)
    for space, observation in (("pyautogui", "screenshot"), ("pyautogui", "som"), ("computer_13", "screenshot"))
]
PIECES = ["```", "```python\n", "```json\n", "\n", "\r", ";", "DONE", "a('é')", '{"action_type": "CLICK"}', "[", "]"]
PROSE = st.text(st.characters(exclude_characters="`", exclude_categories=["Cs"]))


@given(st.sampled_from(AGENTS), st.lists(st.sampled_from(PIECES) | TEXTS).map("".join))
@example(AGENTS[2], "[" * 5000)
@example(AGENTS[2], f"```json\n{'[' * 5000}\n```")
def test_any_reply_gives_actions_or_a_reason_for_the_model(agent, reply):
    try:
        assert all(parse(action) for action in agent._read(reply, [[1, 2, 3, 4]]))
    except ActionError as reason:
        assert str(reason)


@quickly
@given(st.lists(PROSE, min_size=1, max_size=4), st.sampled_from(["; ", ";", "\n", "\r\n"]), PROSE, PROSE)
def test_prose_and_separators_do_not_change_a_replys_code(texts, separator, before, after):
    calls = [f"pyautogui.write({text!r})" for text in texts]
    (code,) = AGENTS[0].parse_actions(f"{before}```python\n{separator.join(calls)}\n```{after}")
    assert [(each.lineno, each.value.args[0].value) for each in ast.parse(code).body] == list(enumerate(texts, 1))


@quickly
@given(PROSE, LAYOUTS, st.sampled_from(["json", ""]), PROSE)
def test_prose_and_layout_do_not_change_a_replys_json(text, layout, language, prose):
    action = {"action_type": "TYPING", "parameters": {"text": text}}
    assert AGENTS[2].parse_actions(f"{prose}```{language}\n{json.dumps(action, **layout)}\n```{prose}") == [action]
