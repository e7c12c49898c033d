"""More to observe and do, mouse and keyboard only, and dense rewards."""

import json
from types import SimpleNamespace

import errand
import pytest
from helpers import TASK_FILE, cli, report

import deskgym
from deskgym.agents.frames import Frame
from deskgym.agents.prompt.replies import read_actions
from deskgym.core.errors import ActionError
from deskgym.env import input_scripts
from deskgym.env.extras import Extras
from deskgym.env.parsing import parse
from deskgym.env.spelling import spelled

INPUT_ONLY = Extras(input_only=True)


@pytest.mark.parametrize(
    "turn",
    [
        "click('File')",
        "import pyautogui, time\npyautogui.click(x=1, y=-2.5)\ntime.sleep(1)\npyautogui.hotkey(*['ctrl', 's'])",
        "pyautogui.FAILSAFE = False; x, y = 3, 4; pyautogui.moveTo(x, y)",
        "for row in range(5):\n    pyautogui.click(100, 200 + 17 * row)\n    pyautogui.write(f'{row:02}\\t', 0.1)",
        "import pyperclip\ntext = 'Grüße'.upper()\npyperclip.copy(text)\npyautogui.hotkey('ctrl', 'v')",
        "import pyautogui as gui\nfrom time import sleep\nwidth, _ = gui.size()\ngui.click(width // 2, 9)\nsleep(1)",
        "def fill(*row):\n    pyautogui.write('\\t'.join(map(str, row)))\nfor id, n in {'a': 1}.items(): fill(id, n)",
        "with pyautogui.hold('shift'):\n    pyautogui.press(['down'] * 3)",
        "import math\nat = pyautogui.position()\npyautogui.dragTo(at.x + math.cos(1), at.y, 1, pyautogui.easeInQuad)",
        "try:\n    pyautogui.write('=SUM(A{0}:B{0})'.format(2))\nexcept Exception as error:\n    print(error)",
        "if __name__ == '__main__':\n    pyautogui.PAUSE = 0.5",
    ],
)
def test_plain_input_is_input(turn):
    assert INPUT_ONLY.permit(parse(turn)) is None


@pytest.mark.parametrize(
    "turn",
    [
        "import os",
        "import time, subprocess as pyautogui",
        "from pyautogui import os",
        "from pyautogui import *",
        "shell('ls')",
        "uno('1')",
        "pyautogui.run('c')",
        "pyautogui.os.system('ls')",
        "pyautogui.write(open('a').read())",
        "pyautogui.write(f'{pyautogui.sys}')",
        "pyautogui.write('{0.sys}'.format(pyautogui))",
        "pyautogui.write(str.format('{0.sys}', pyautogui))",
        "pyautogui.screenshot('Pictures/a.png')",
        "pyautogui.moveTo(1, 2, tween=exec)",
        "pyautogui.click = 1",
        "x = pyautogui; x.os.remove('a')",
        "if False: open = 1\nopen('a', 'w')",
        "x = getattr(pyautogui, 'os')",
        "x = (lambda: 1).__globals__",
        "x = (n for n in []).gi_frame",
        "x = __builtins__['open']",
        "x = __import__('os')",
        "match pyautogui:\n    case dict(os=x): pass",
        "class A: pass",
        {"command": "print("},
        ["click(1, 2)", "eval('1')"],
    ],
)
def test_anything_else_is_refused(turn):
    with pytest.raises(ActionError, match="allowed"):
        INPUT_ONLY.permit(parse(turn))


def test_a_models_plain_call_stays_plain_when_it_is_scaled():
    tree = [deskgym.Element(0, None, "link", "A", "", None, frozenset(), deskgym.core.observation.Box(10, 20, 20, 20))]
    reply = "```\npyautogui.click(tag_0)\npyautogui.click((500, 500))\npyautogui.moveRel(-10, 0)\n```"
    actions = read_actions(reply, "pyautogui", Frame((2000, 500), (2000, 500), (1000, 1000)), tree)
    INPUT_ONLY.permit(actions)
    assert actions[0].source.endswith("click((20, 30))\npyautogui.click((1000, 250))\npyautogui.moveRel(-20, 0)")


def test_variables_stay_input_when_they_are_scaled():
    reply = "```\nx, y = 400, 500\nfor n in range(2):\n    pyautogui.click(x + n, y)\n```"
    (action,) = read_actions(reply, "pyautogui", Frame((2000, 500), (2000, 500), (1000, 1000)), None)
    INPUT_ONLY.permit([action])
    clicks = []
    exec(action.source, {"pyautogui": SimpleNamespace(click=lambda *point: clicks.append(point))})
    assert clicks == [(800, 250), (802, 250)]


def test_no_other_module_can_be_reached_from_those_that_scripts_may_import(kept_desktop):
    kept_desktop.run_pyautogui(f"""
import importlib, inspect
found = [importlib.import_module(name) for name in {input_scripts._MODULES!r}]
for _ in range(3):
    found += [getattr(owner, name) for owner in found for name in {input_scripts._ATTRIBUTES!r} if hasattr(owner, name)]
open("reached", "w").write(" ".join({{each.__name__ for each in found if inspect.ismodule(each)}}))
""")
    assert set(kept_desktop.read_file("reached").decode().split()) == input_scripts._MODULES


def test_built_in_tasks_refuse_code_until_it_is_allowed_and_the_model_is_told(provider, vendors, tmp_path):
    code = "```\nopen('note', 'w')\n```"
    pasted = "```\nimport pyperclip\npyperclip.copy('é')\nassert pyperclip.paste() == 'é'\n```"
    for name, flags in (("default", ()), ("shell", ("--allow", "shell")), ("code", ("--allow", "code"))):
        vendors.script += [code, pasted, "```DONE```"]
        cli("run", "system/archive-report", "--model", "gpt-4o", "--out", tmp_path / name, *flags)
        errors = [json.loads(step.read_text())["error"] for step in sorted(tmp_path.glob(f"{name}/**/step-????.json"))]
        refusal = "Scripts may use only mouse, keyboard and clipboard, so this is not allowed: open"
        assert errors == ["", "" if name == "code" else refusal, "", ""]
        assert ("cannot open files" in vendors.last.text) == (name != "code")


@pytest.mark.parametrize("turn", ["shell('ls')", "uno('1')", "dbus('a.b', '/', 'a.b.C', 'x', '1', bus='system')"])
def test_system_actions_survive_being_stored(turn):
    (action,) = parse(turn)
    assert (spelled(action), parse(action.model_dump(mode="json"))) == (turn, [action])
    with pytest.raises(ActionError, match="not allowed"):
        Extras().permit([action])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"allow": "shel"}, "nearest match is 'shell'"),
        ({"observe": ["video"]}, "frames, events"),
        ({"allow": ["uno"], "input_only": True}, "rules out uno"),
        ({"reward": "dense"}, "Unknown reward"),
    ],
)
def test_wrong_extras_are_named(options, said):
    with pytest.raises(deskgym.UsageError, match=said):
        deskgym.make(TASK_FILE, **options)


def test_calc_through_uno_the_shell_and_dbus_with_all_that_is_seen(provider):
    options = {"allow": "shell, dbus,UNO", "observe": ["frames", "events"], "reward": "checkpoints"}
    with deskgym.make("calc/line-totals", provider=provider, **options) as env:
        assert env.reset(seed=1)[0] in env.observation_space
        seen = env.step("shell('echo out; echo err >&2; cat; touch new; sleep 100 & exit 3')")[0]
        assert (seen["output"], seen["error"]) == ("out\nerr\n", "The shell action ended with status 3.")
        assert seen["system_events"] == (("file", "created", "/home/user/new"),)
        assert len(env.step("shell('yes | head -c 1000000')")[0]["output"]) < 21_000
        bus = "'org.freedesktop.DBus', '/', 'org.freedesktop.DBus"
        assert env.step(f"dbus({bus}.NameHasOwner', 'org.gnome.Shell')")[0]["output"] == "(true,)\n"
        assert "UnknownMethod" in env.step(f"dbus({bus}.Nothing')")[0]["error"]
        assert "ZeroDivisionError" in env.step("uno('1 / 0')")[0]["error"]

        write = "document.Sheets[0]['D1'].String = 'Total'; document.store(); print(document.Title)"
        seen, reward, *_ = env.step(deskgym.Uno(source=write))
        assert (seen["output"], reward) == ("orders.xlsx\n", 0.5)
        assert ("file", "changed", "/home/user/Documents/orders.xlsx") in seen["system_events"]

        passing = "gedit --standalone & until wmctrl -l | grep -q gedit; do sleep 0.1; done; sleep 1; kill $!"
        seen = env.step([deskgym.Shell(command=passing), "wait(window='gedit', gone=True)"])[0]
        assert {action for _, action, title in seen["system_events"] if "gedit" in title} >= {"opened", "closed"}
        assert len({frame.screenshot for frame in seen["frames"]}) >= 2
        assert seen in env.observation_space
        assert env.step("DONE")[1:3] == (-0.5, True)


def test_undoing_and_redoing_earns_nothing_and_rewards_add_up_to_the_score(provider):
    with deskgym.make(errand.TASK, provider=provider, reward="checkpoints", observe="events") as env:
        env.reset(seed=0)
        rewards = [env.step(errand.writing(colour))[1] for colour in ("teal", "red", "teal", "teal", "red", "teal")]
        assert rewards == [0.75, -0.75, 0.75, 0, -0.75, 0.75]
        assert ("request", "GET 200", errand.ROOM) in env.step(
            f"import urllib.request as web; web.urlopen({errand.ROOM!r})"
        )[0]["system_events"]
        _, last, _, _, info = env.step("DONE")
        assert sum(rewards) + last == info["score"] == 0.375


def test_a_run_records_its_extras_and_the_model_is_told_of_them(provider, vendors, tmp_path):
    vendors.script += ["```\nshell('echo $((6 * 7)) | tee a.txt')\n```", "```DONE```"]
    command = "run", TASK_FILE, "--model", "gpt-4o", "--out", tmp_path
    assert cli(*command, "--allow", "shell", "--observe", "events,frames").returncode == 0
    assert "runs a line in bash" in vendors.last.text
    assert "printed:\n42" in vendors.last.text
    assert "file created /home/user/a.txt" in vendors.last.text
    settings = json.loads((tmp_path / "manifest.json").read_text())["settings"]
    assert (settings["allow"], settings["observe"], settings["input_only"]) == (["shell"], ["frames", "events"], False)
    assert report(tmp_path)["episodes"][0]["steps"] == 2
    assert "differs in observe" in cli(*command, "--input-only").stderr
