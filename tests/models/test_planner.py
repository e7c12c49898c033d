"""The planner, with a scripted model that knows only what its prompts tell it."""

import io
import json
import re

import pytest
from families import Blank, Family, Player
from helpers import cli, report
from PIL import Image, ImageDraw, ImageFont
from vendors import Fault

from deskgym.agents.planner.memory import Memory
from deskgym.agents.planner.skills import Library
from deskgym.core.errors import UsageError
from deskgym.core.observation import Box, Element
from deskgym.env.parsing import parse

PLANNER = Family("planner", "local", "")
OPEN = {"goal": "Open Save As", "expect": "The save dialog is open", "shows": "Save As"}
NAME = {"goal": "Name the file", "expect": "Its name is final.txt", "shows": "final.txt"}
SAVE = {"goal": "Confirm the name", "expect": "The dialog has closed", "gone": "Save As"}
REPLACE = {"goal": "Agree to replace it", "expect": "No dialog is left", "gone": "Save As"}
MOVES = {
    OPEN["goal"]: ["hotkey('ctrl', 'shift', 's')", "wait(window='Save As')"],
    NAME["goal"]: ["hotkey('ctrl', 'a')", "type('final.txt')"],
    SAVE["goal"]: ["click('the blue button at the top right')"],
    REPLACE["goal"]: ["click('Replace')"],
}


def purpose(request):
    return {"plan": "plan", "operate": "act", "check": "check", "find": "ground"}[
        re.search(r"You (\w+)", request.text)[1]
    ]


class Saver:
    """It plans for the usual case and does each sub-goal to the letter. It confirms by Enter, or by a click."""

    def __init__(self, misses):
        self.misses, self.moves = misses, MOVES | ({} if misses else {SAVE["goal"]: ["press('enter')"]})

    def __call__(self, request):
        return json.dumps(getattr(self, purpose(request))(request.text))

    def plan(self, text):
        if re.search("A message is open.*already exists", text):
            return {"subgoals": [REPLACE]}
        if "A save dialog is open" in text:
            return {"subgoals": [SAVE]}
        return {"subgoals": [] if "final.txt (~/Documents) - gedit" in text else [OPEN, NAME, SAVE]}

    def act(self, text):
        return {"actions": self.moves[re.search("Your sub-goal now: (.*)", text)[1]], "status": "last"}

    def ground(self, text):
        number, x, y = re.findall(r"^(\d+)\tpush-button\tSave\t.*\t(\d+)\t(\d+)\t\d+\t\d+$", text, re.MULTILINE)[-1]
        self.misses -= 1
        return {"point": [int(x) - 150, int(y) + 300]} if self.misses >= 0 else {"element": int(number)}


def steps(out):
    return [json.loads(path.read_bytes()) for path in sorted(out.glob("episodes/*/*/*/step-????.json"))]


@pytest.mark.sampled(1)
@pytest.mark.parametrize(("task", "misses"), [("TAKEN", 0), ("PLAIN", 1)], ids=["unexpected dialog", "failed click"])
def test_it_recovers_by_replanning_and_fails_without(provider, vendors, tmp_path, task, misses):
    file = tmp_path / "task.py"
    file.write_text(f"from saving_task import {task} as TASK")
    for replan in ("on", "off"):
        vendors.brain = Saver(misses)
        options = ["--set", f"replan={replan}", "--screen", "1280x800", "--retries", 0, "--strict-settle"]
        result = cli("run", file, *PLANNER.flags(), *options, "--out", tmp_path / replan)
        assert result.returncode == 0, result.stdout + result.stderr
    episodes = [report(tmp_path / replan)["episodes"][0] for replan in ("on", "off")]
    assert [(each["score"], each["ending"]) for each in episodes] == [(1, "done"), (0, "done")]
    (problem,) = [note for step in steps(tmp_path / "on") for note in step["notes"].get("problem", ())]
    assert "'Confirm the name' did not have its effect" in problem
    last = steps(tmp_path / "off")[-1]["notes"]["scene"]
    assert ("A save dialog is open" if misses else "Do you want to replace it?") in str(last)
    assert "option replan (True and False)" in cli("report", tmp_path / "on", tmp_path / "off").stdout

    skills = tmp_path / "skills.json"
    assert "are new" in cli("skills", tmp_path / "on", tmp_path / "off", "--out", skills).stdout
    learnt = {skill.goal: list(skill.steps) for skill in Library.read(skills).skills}
    assert learnt == {goal["goal"]: MOVES[goal["goal"]] for goal in (OPEN, NAME, SAVE if misses else REPLACE)}


def element(number, role, name, parent=0, states="", text=""):
    box = Box(10 * number, 20, 8, 8) if parent is not None else Box(0, 0, 600, 400)
    return Element(number, parent, role, name, text, None, frozenset(["enabled", *states.split()]), box)


def window(title="orders.xlsx - Calc", *more):
    buttons = [element(n, "push-button", name) for n, name in enumerate(["Bold", "Cut", "Undo", "Redo"], 1)]
    return (element(0, "frame", title, None, "active"), *buttons, *more)


def answering(vendors, **answers):
    """Each kind of question has its one answer. Returns the list in which the questions' kinds are noted."""
    goal = {"goal": "Make it bold", "expect": "It is bold"}
    usual = {
        "plan": {"subgoals": [goal]},
        "act": {"actions": ["click('Bold')"], "status": "more"},
        "check": {"met": True},
    }
    asked = []

    def brain(request):
        asked.append(purpose(request))
        answer = (usual | answers)[asked[-1]]
        return answer if isinstance(answer, str) else f"Well {{then}}:\n```json\n{json.dumps(answer)}\n```"

    vendors.brain = brain
    return asked


def planner(desktop=None, observation="screenshot_a11y_tree", **options):
    return Player(PLANNER, desktop or Blank((1280, 720)), observation=observation, options=options)


def test_it_replans_when_the_screen_does_not_change_or_an_action_fails(vendors):
    asked, player = answering(vendors), planner()
    assert player.turn(elements=window(), carry_out=0) == parse("click(14, 24)")
    player.turn(elements=window("Another title"), carry_out=0)
    assert asked == ["plan", "act", "act"]
    player.turn(elements=window("Another title"), carry_out=0)
    assert "gone wrong: The last actions did not change the screen" in vendors.requests[-2].text
    player.turn(elements=window(), error="It broke.")
    assert "gone wrong: The last action failed: It broke." in vendors.requests[-2].text


def test_it_replans_when_it_goes_round_in_circles(vendors):
    asked, player = answering(vendors), planner()
    for turn in range(6):
        player.turn(elements=window(f"State {turn % 2}"), carry_out=0)
    assert asked == ["plan", *["act"] * 5, "plan", "act"]
    assert "three times" in vendors.requests[-2].text


def test_an_effect_without_a_text_is_judged_by_the_model(vendors):
    act = {"actions": ["click('Bold')"], "status": "last"}
    asked, player = answering(vendors, act=act, check={"met": False, "why": "It is thin."}), planner()
    player.turn(elements=window()), player.turn(elements=window())
    assert asked == ["plan", "act", "check", "plan", "act"]
    assert "It is thin." in vendors.requests[-2].text


def test_it_can_give_up_and_a_turn_has_a_bounded_number_of_calls(vendors):
    answering(vendors, plan={"subgoals": [], "infeasible": "No printer."})
    assert planner().turn(elements=window()) == parse("fail('No printer.')")
    asked = answering(vendors, act={"actions": ["click('the printer')"], "status": "more"}, ground={"missing": "None."})
    assert planner().turn(elements=window()) == parse("wait(0)")
    assert asked == ["plan", "act", "ground"] * 4


@pytest.mark.parametrize(
    ("module", "trace"),
    [
        ("pixels", "A screenshot is attached"),
        ("elements", "push-button\tBold"),
        ("scene", "The active window is"),
        ("plan", "Your sub-goal now"),
        ("grounding", "by which a colleague could find it"),
        ("memory", "File orders.xlsx: seen in"),
        ("skills", "Make the title bold: hotkey('ctrl', 'b')"),
    ],
)
def test_each_module_can_be_switched_off(vendors, tmp_path, module, trace):
    skills = [{"goal": "Make the title bold", "steps": ["hotkey('ctrl', 'b')"]}]
    skills += [{"goal": "Make it bold", "steps": ["the solution"], "task": "test/chore"}]
    (file := tmp_path / "skills.json").write_text("\ufeff" + json.dumps({"format": 1, "skills": skills}))
    answering(vendors, act={"actions": ["click((50, 60))"], "status": "more"})
    for options, present in (({}, True), ({module: "off"}, False)):
        vendors.requests.clear()
        assert planner(**{"skills": str(file)} | options).turn(elements=window()) == parse("click(50, 60)")
        sent = "".join(request.text for request in vendors.requests)
        assert (trace in sent, "the solution" in sent) == (present, False)
        assert bool(vendors.last.pictures) == (present or module != "pixels")


class Painted(Blank):
    def screenshot(self, cursor=True):
        image = Image.new("RGB", self.size, "white")
        ImageDraw.Draw(image).text((500, 300), "Launch", "black", ImageFont.load_default(28), anchor="mm")
        image.save(output := io.BytesIO(), "PNG")
        return output.getvalue()


def test_ocr_gives_elements_where_the_tree_has_none(vendors):
    asked = answering(vendors, act={"actions": ["click('Launch')"], "status": "more"}, ground={"point": [1, 1]})
    (click,) = planner(Painted((1280, 720))).turn(elements=window()[:1])
    assert click.target == pytest.approx((500, 300), abs=6) and "ground" not in asked
    assert planner(Painted((1280, 720))).turn(elements=window()) == parse("click(1, 1)")
    assert planner(Painted((1280, 720)), ocr="off").turn(elements=window()[:1]) == parse("click(1, 1)")


@pytest.mark.parametrize(
    ("grounder", "answer"),
    [
        ("UI-TARS-1.5-7B", "Action: click(start_box='(644,182)')"),
        ("Qwen3-VL-8B", '{"point_2d": [500, 250]}'),
        ("gemini-3.5-flash", '{"point": [500, 250]}'),
    ],
)
def test_another_model_grounds_in_its_own_units(vendors, grounder, answer):
    answering(vendors, act={"actions": ["click('the big one')"], "status": "more"}, ground=answer)
    assert planner(grounder=grounder).turn(elements=window()) == parse("click(640, 180)")
    assert [request.model for request in vendors.requests] == ["local", "local", grounder]


def test_what_was_noted_long_ago_comes_back_when_it_matters(vendors):
    memory = Memory()
    memory.see(window("orders.xlsx - Calc", element(5, "table-cell", "B2", states="selected", text="TRK123")))
    memory.did(parse("hotkey('ctrl', 'c')"))
    memory.learn(["The invoice number is 4711.", *(f"Row {n} is in order." for n in range(2000))])
    memory.see(window("Mail"))
    memory.did(parse("type('/tmp/report.pdf')"))
    recalled = memory.recall("Enter the invoice number from the orders.xlsx window, and attach report.pdf", 300)
    assert sum(map(len, recalled)) < 400
    assert {
        "The invoice number is 4711.",
        "Window 'orders.xlsx - Calc': gone",
        "File /tmp/report.pdf: typed in 'Mail'",
        "Clipboard: 'TRK123', copied in 'orders.xlsx - Calc'",
    } <= set(recalled)


def test_findings_reach_later_prompts_and_an_overflow_shrinks_them(vendors):
    findings = [f"Row {n} is bold. " * 10 for n in range(30)]
    answering(vendors, plan={"subgoals": [OPEN], "findings": findings})
    usual = vendors.brain
    vendors.brain = lambda request: Fault("overflow") if len(request.text) > 4000 else usual(request)
    planner(observation="a11y_tree").turn(elements=window(), screenshot=None)
    assert findings[-1] in vendors.last.text and findings[0] not in vendors.last.text


@pytest.mark.parametrize(
    ("content", "told"),
    [('{"format": 2}', "has format 2"), ('{"format": 1, "skills": [{"goal": "x"}]}', "skills.0.steps"), ("[", "JSON")],
)
def test_a_faulty_library_is_named(tmp_path, content, told):
    (tmp_path / "skills.json").write_text(content)
    with pytest.raises(UsageError, match=told):
        Library.read(tmp_path / "skills.json")
