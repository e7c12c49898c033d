"""`DesktopEnv` under OSWorld's import names, on real desktops."""

import pickle
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from api_tasks import WEB, WRITE, note_task, output, rule, shell
from desktop_env.actions import ACTION_SPACE, KEYBOARD_KEYS
from desktop_env.controllers.python import PythonController
from desktop_env.controllers.setup import SetupController
from desktop_env.desktop_env import DesktopEnv
from desktop_env.evaluators import getters, metrics
from desktop_env.providers.aws.proxy_pool import ProxyInfo, ProxyPool
from desktop_env.providers.base import Provider

from deskgym.core.errors import ActionError, DesktopLost, HarnessError, Unavailable, UsageError
from deskgym.core.grade import Verdict
from deskgym.osworld.parts import METRICS, Part
from deskgym.osworld.proxy_relay import Relay


@pytest.fixture(scope="module")
def env(provider, tmp_path_factory):
    with DesktopEnv(cache_dir=str(tmp_path_factory.mktemp("cache")), require_terminal=True) as started:
        yield started


def load(env, **evaluator):
    """Another evaluator on the same desktop, as a subclass's `reset` would load it."""
    env.action_history.clear()
    env._set_task_info(note_task(evaluator=evaluator))


def test_an_episode_and_a_fresh_desktop_after_it(env):
    port = env.server_port
    env.controller.run_bash_script("touch left")
    obs = env.reset(note_task(config=[shell("echo {SCREEN_WIDTH_HALF} > half")]))
    assert list(obs) == ["screenshot", "accessibility_tree", "terminal", "instruction"]
    assert obs["screenshot"].startswith(b"\x89PNG") and obs["accessibility_tree"].startswith("<desktop-frame")
    assert (obs["terminal"], obs["instruction"]) == (None, "Write the note.")
    assert (env.controller.get_file("left"), env.controller.get_file("half")) == (None, b"960\n")
    assert httpx.get(f"http://{env.vm_ip}:{port}/platform").text == "Linux"
    env.require_a11y_tree = False
    assert env.evaluate() == 0
    assert env.last_eval_details["failure_reason"] == "metric_0_failed"
    assert env.step({"action_type": "code", "command": WRITE})[1:] == (0, False, {})
    assert env.step("DONE")[1:] == (0, True, {"done": True})
    assert env.evaluate() == 1
    assert env.step({"action_type": "FAIL"})[1:] == (0, True, {"fail": True})
    assert (env.evaluate(), env.last_eval_details["failure_reason"]) == (0, "agent_sent_FAIL")


def test_actions(env):
    position = "print(*pyautogui.position())"
    env.step({"action_type": "MOVE_TO", "parameters": {"x": 5000, "y": 300.2}})
    assert env.controller.execute_python_command(position)["output"] == "1919 300\n"
    began = time.monotonic()
    env.step("for x in (700, 800): pyautogui.moveTo(x, 500)", pause=1)
    assert time.monotonic() - began >= 1
    assert env.controller.execute_python_command(position)["output"] == "800 500\n"
    assert env.step("1 / 0")[1:] == (0, False, {}) and "ZeroDivisionError" in env.last_error
    assert not env.step("done")[2]
    with pytest.raises(ActionError, match="needs the parameter 'y'"):
        env.step({"action_type": "CLICK", "x": 1})
    assert env.action_history[-1] == {"action_type": "CLICK", "x": 1}


def test_the_vnc_port_has_the_live_view_behind_the_printed_token(env, capsys):
    with httpx.Client(base_url=f"http://{env.vm_ip}:{env.vnc_port}", follow_redirects=True, trust_env=False) as client:
        assert client.get("/vnc.html").status_code == 403
        client.headers["Authorization"] = f"Bearer {capsys.readouterr().err.partition('#token=')[2].split()[0]}"
        assert f'data-id="{env.link._broadcast.id}"' in client.get("/vnc.html").text


def test_a_task_like_osworlds_quickstart_is_played_without_the_network(env, caplog):
    click = {"type": "execute", "parameters": {"command": ["python", "-c", "import pyautogui; pyautogui.click(9, 99)"]}}
    evaluator = {
        "func": "check_include_exclude",
        "result": {"type": "vm_command_line", "command": "which spotify"},
        "expected": {"type": "rule", "rules": {"include": ["spotify"], "exclude": ["not found"]}},
    }
    task = note_task(instruction="Please install Spotify.", config=[click], evaluator=evaluator)
    assert not env.network and env.reset(task)["instruction"] == "Please install Spotify."
    assert "may need the internet" in caplog.text
    env.step("pyautogui.rightClick()")
    assert (env.last_error, env.evaluate()) == ("", 0)


@pytest.mark.parametrize("by_address", [False, True])
def test_the_python_controller(env, by_address):
    controller = PythonController(env.vm_ip, env.server_port) if by_address else env.controller
    assert controller.http_server == f"http://127.0.0.1:{env.server_port}"
    reply = controller.run_python_script("print(6 * 7); raise SystemExit(3)")
    assert (reply["status"], reply["output"], reply["return_code"]) == ("error", "42\n", 3)
    reply = controller.run_bash_script("mkdir -p tree; touch tree/leaf; pwd >&2", working_dir="/tmp")
    assert reply == {"status": "success", "output": "/tmp\n", "error": "", "returncode": 0}
    assert controller.run_bash_script("true", working_dir="/nowhere")["returncode"] == -1
    assert controller.get_vm_directory_tree("/tmp/tree")["children"] == [{"type": "file", "name": "leaf"}]
    assert controller.get_vm_directory_tree("/nowhere") is None
    assert controller.get_vm_screen_size() == {"width": 1920, "height": 1080}
    assert (controller.get_vm_platform(), controller.get_vm_desktop_path()) == ("Linux", "/home/user/Desktop")


def test_a_controller_and_a_getter_that_have_only_an_address(env, tmp_path):
    class Mine(SetupController):
        def _greet_setup(self, word):
            super()._execute_setup(f"printf {word} | tee greeting", "said.txt", shell=True)

    steps = [{"type": "greet", "parameters": {"word": "hi"}}]
    assert Mine(env.vm_ip, env.server_port, cache_dir=str(tmp_path)).setup(steps) is True
    duck = SimpleNamespace(vm_ip=env.vm_ip, server_port=env.server_port, cache_dir=str(tmp_path))
    assert getters.get_vm_file(duck, {"path": "~/greeting", "dest": "got.txt"}) == str(tmp_path / "got.txt")
    assert (tmp_path / "got.txt").read_text() == (tmp_path / "said.txt").read_text() == "hi"


def test_an_existing_cache_is_used_by_address_and_left_as_it_is(env, tmp_path):
    def contents():
        return {file.name: (file.read_text(), file.stat().st_mtime_ns) for file in tmp_path.iterdir()}

    for name in ("gold.txt", "gone.txt", "said.txt"):
        (tmp_path / name).write_text("old")
    before = contents()
    duck = SimpleNamespace(vm_ip=env.vm_ip, server_port=env.server_port, cache_dir=str(tmp_path))
    assert Path(getters.get_cache_file(duck, {"path": "said.txt"})).read_text() == "old"
    SetupController(env.vm_ip, env.server_port, cache_dir=str(tmp_path)).setup(
        [shell("printf new | tee new", stdout="said.txt")]
    )
    assert Path(getters.get_cache_file(duck, {"path": "said.txt"})).read_text() == "new"
    both = {"path": ["new", "nowhere"], "dest": ["gold.txt", "gone.txt"], "multi": True}
    result = Path(getters.get_vm_file(duck, both))
    assert result.read_text() == "new" and not result.with_name("gone.txt").exists()
    assert Path(getters.get_cloud_file(duck, {"path": "unused", "dest": "gold.txt"})).read_text() == "old"
    assert contents() == before


def test_a_program_adds_its_own_parts(env, monkeypatch):
    def write(self, word):
        self._execute_setup(["sh", "-c", f"printf {word} > own"])

    monkeypatch.setattr(SetupController, "_write_setup", write, raising=False)
    monkeypatch.setattr(getters, "get_own", lambda env, config: env.controller.get_file(config["name"]), raising=False)
    monkeypatch.setattr(metrics, "exact_match", lambda result, *, most: len(result) / most, raising=False)
    monkeypatch.setitem(METRICS._all(), "odd", Part("odd", lambda result: Verdict(len(result) % 2, "Counted.")))
    own, postconfig = {"type": "own", "name": "own"}, [{"type": "write", "parameters": {"word": "abc"}}]
    load(env, func=["exact_match", "odd"], result=[own, own], options=[{"most": 6}, None], postconfig=postconfig)
    assert env.evaluate() == 0.75


def test_numbers_may_be_typed_as_text(env):
    second = {"type": "vm_file", "path": ["absent", "own"], "dest": ["a", "b"], "multi": True, "gives": ["1"]}
    postconfig = [shell("printf abc > own"), {"type": "sleep", "parameters": {"seconds": "0"}}]
    load(env, func="file_contains", result=second, expected=rule(["abc"]), postconfig=postconfig)
    assert env.evaluate() == 1


def test_lists_stop_early_and_say_so(env):
    results = [output("printf a"), output("touch reached")]
    load(env, func=["exact_match"] * 2, result=results, expected=[rule("b"), rule("")])
    assert env.evaluate() == 0
    first, second = env.last_eval_details["metric_details"]
    assert env.last_eval_details["failure_reason"] == "metric_0_failed_early_exit"
    assert (first["actual_value"], first["caused_early_exit"], second["score"]) == ("a", True, "skipped")
    assert env.controller.get_file("reached") is None
    env.metric_conj = "or"
    assert env.evaluate() == 1
    load(env, func="infeasible")
    assert env.evaluate() == 0
    env.action_history.append("FAIL")
    assert env.evaluate() == 1


def test_the_cache_is_only_read_and_a_self_comparison_is_corrected(env):
    (reference := Path(env.cache_dir_base, "note", "same.txt")).parent.mkdir()
    reference.write_text("right")
    ours, theirs = {"type": "vm_file", "path": "answer"}, {"type": "cloud_file", "path": "unused"}
    sides = {"result": ours | {"dest": "same.txt"}, "expected": theirs | {"dest": "same.txt"}}
    missing = {"type": "launch", "parameters": {"command": ["no-such-program"]}}
    load(env, func="compare_text_file", postconfig=[missing, shell("printf wrong > answer")], **sides)
    assert (env.evaluate(), env.last_eval_details["corrected_score"]) == (1, 0)
    assert reference.read_text() == "right"
    before = Path(env.cache_dir)
    load(env, func="infeasible")
    assert not before.exists() and not list(Path(env.cache_dir).iterdir())
    with pytest.raises(HarnessError, match=r"Step 1 \(launch\)"):
        env.setup_controller.setup([missing])


def test_a_proxy_that_was_out_of_order_is_an_error_and_no_score(env):
    load(env, **note_task()["evaluator"])
    env.setup_controller.context.relay = relay = Relay(ProxyPool(), ProxyInfo("proxy.example", 1))
    for _ in range(3):
        relay._failed("it is down")
    with pytest.raises(HarnessError, match="during the episode: it is down"):
        env.evaluate()
    assert env.last_eval_details is None
    env.setup_controller.context.relay = None


class Served(Provider):
    """A provider with OSWorld's interface, whose machine is already up."""

    def get_ip_address(self, path_to_vm):
        return path_to_vm

    start_emulator = save_state = revert_to_snapshot = stop_emulator = lambda *_: None


@pytest.mark.parametrize("name", ["remote", f"{__name__}:Served"])
def test_a_machine_at_an_address(env, name):
    env.controller.run_bash_script("rm -f note.txt")
    with DesktopEnv(name, path_to_vm=f"127.0.0.1:{env.server_port}:1:2:3", require_a11y_tree=False) as far:
        far.reset(note_task())
        assert (far.server_port, far.vlc_port, far.evaluate()) == (env.server_port, 3, 0)
        far.step(WRITE)
        assert far.evaluate() == 1


def test_a_lost_desktop_is_an_error_and_no_score(env):
    load(env, **note_task()["evaluator"])
    env.controller.machine.desktop.close()
    for use in (env.evaluate, env.render, lambda: env.step("pass")):
        with pytest.raises(DesktopLost):
            use()


def test_the_desktop_takes_the_scripts_password(provider):
    config = [shell("echo {CLIENT_PASSWORD} | sudo -S id -u > note.txt")]
    with DesktopEnv(client_password="it's mine", require_a11y_tree=False) as env:
        env.reset(note_task(config=config))
        assert env.controller.get_file("note.txt") == b"0\n"


@pytest.mark.parametrize(
    ("task", "kind", "said"),
    [
        (WEB, Unavailable, "needs the internet"),
        (note_task(network=True), Unavailable, "its file says so"),
        (note_task(config=[{"type": "open", "parameters": {"path": "C:\\a.txt"}}]), Unavailable, "Windows"),
        (note_task(evaluator={"func": "exact_mach", "result": rule("")}), AttributeError, "evaluator.func"),
        (note_task(config=[{"type": "nap", "parameters": {}}]), AssertionError, "config.0.type"),
        (note_task("../up"), UsageError, "cannot be a path"),
    ],
)
def test_a_task_is_refused_before_a_desktop_starts(provider, task, kind, said):
    with pickle.loads(pickle.dumps(DesktopEnv(network=False))) as env:
        with pytest.raises(kind, match=said):
            env.reset(task)
        assert not env.link.started


@pytest.mark.parametrize(
    ("arguments", "kind", "said"),
    [
        ({"provider_name": "xen"}, NotImplementedError, "remote, sandbox"),
        ({"provider_name": "Sandbox"}, ValueError, "as 'sandbox'"),
        ({"provider_name": "sandbox", "path_to_vm": "a.vmx"}, UsageError, "takes no image such as a.vmx"),
        ({"os_type": "Windows"}, UsageError, "no Windows desktop"),
        ({"action_space": "mouse"}, AssertionError, "computer_13"),
    ],
)
def test_bad_arguments(arguments, kind, said):
    with pytest.raises(kind, match=said):
        DesktopEnv(**arguments)


def test_names_that_need_no_desktop(tmp_path):
    from desktop_env.evaluators.getters.misc import get_rule
    from desktop_env.evaluators.metrics.general import exact_match
    from desktop_env.evaluators.metrics.utils import compare_urls
    from desktop_env.providers.aws.manager import IMAGE_ID_MAP

    rules = get_rule(None, rule("a"))
    assert (exact_match("a", rules), metrics.exact_match("b", rules)) == (1, 0)
    with pytest.raises(TypeError):
        exact_match("a")
    assert metrics.get_unique_train_ids(None) == metrics.docs.get_unique_train_ids(None) == (set(), 0)
    assert [compare_urls("https://www.a.com", url) for url in ("https://a.org/", "http://a.com")] == [True, False]
    (file := tmp_path / "a.yaml").write_text("a: 1")
    rules = {"expect": [{"key": ["a"], "method": "eq", "ref": 1}]}
    assert [metrics.check_json(str(file), rules, is_yaml) for is_yaml in (True, False)] == [1, 0]
    assert set(metrics.__all__) == set(METRICS) and "compare_table" in dir(metrics.table)
    assert IMAGE_ID_MAP["us-east-1"][1920, 1080].startswith("ami-") and ProxyPool().get_next_proxy() is None
    assert (len(ACTION_SPACE), len(KEYBOARD_KEYS)) == (16, 193)
