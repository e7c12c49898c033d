"""The live view and manual play, on real desktops and in a real browser."""

import json
import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import av
from api_tasks import WRITE, note_task
from browsing import browser, page  # noqa: F401
from commands import client_of, command, report
from helpers import DESKGYM, TASK, TASK_FILE, cli, environment
from playwright.sync_api import expect

from deskgym import BaseAgent, Click
from deskgym.desktop.waiting import wait_for
from deskgym.env.parsing import parse
from deskgym.live.broadcast import running
from deskgym.viewer.server import Viewer

# ruff: noqa: F811 - the fixtures
SCREEN = ("--screen", "1280x720")
PAINTED = """() => document.querySelector('canvas').getContext('2d').getImageData(900, 690, 1, 1).data[2] > 0"""


class Patient(BaseAgent):
    """It waits until there is a file `go`."""

    def step(self, observation):
        return "DONE" if Path("go").exists() else "wait(0.3)"


@contextmanager
def started(*arguments, cwd, **variables):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    variables = environment(DISPLAY="", WAYLAND_DISPLAY="", BROWSER="") | variables
    with subprocess.Popen([DESKGYM, *map(str, arguments)], cwd=cwd, env=variables, **pipes) as process:
        try:
            yield process, until(process, "The viewer is at").split()[-1]
        finally:
            process.kill()


def until(process, text):
    return next(line for line in process.stdout if text in line)


def on_page(page, x, y):
    box = page.locator("canvas").bounding_box()
    return box["x"] + x * box["width"] / 1280, box["y"] + y * box["height"] / 720


def connected(page, state):
    expect(page.get_by_role("status").first).to_have_text(state)
    wait_for(lambda: page.evaluate(PAINTED), "the first picture", 60)


def test_a_run_is_watched_and_taken_over(page, provider, tmp_path):
    run = ("run", TASK_FILE, "--agent", "test_live:Patient", "--out", "run", "--max-steps", 900, "--record", *SCREEN)
    variables = {"BROWSER": "sh -c 'echo \"$0\" > opened' %s"}
    variables["PYTHONPATH"] = (
        f"{environment()['PYTHONPATH']}:{Path(__file__).parent}:{Path(__file__).parents[1] / 'osworld'}"
    )
    with started(*run, "--headless", "False", cwd=tmp_path, **variables) as (process, address):
        # The browser is given a private file, because all users can read its command line.
        opened = wait_for(lambda: "".join(file.read_text() for file in tmp_path.glob("opened")), "the browser", 60)
        launcher = Path(opened.strip().removeprefix("file://"))
        assert launcher.stat().st_mode & 0o777 == 0o600 and address in launcher.read_text()
        page.goto(address)
        connected(page, "View only")
        page.evaluate("localStorage.clear()")
        page.get_by_role("button", name="Take over").click()
        expect(page.get_by_role("status")).to_contain_text("needs the token")

        # The server drops a watcher's input, whatever its client does, and a stranger is not let in at all.
        (listing,) = (each for each in running() if each.process == process.pid)
        with listing.connect(control=False) as watcher:
            watcher.sendall(b"RFB 003.008\n\1\1" + b"\5\1\0\5\0\5" + b"\5\0\0\5\0\5" + b"\xff")
            assert watcher.makefile("rb").read().startswith(b"RFB")
        with socket.create_connection(("127.0.0.1", listing.port)) as stranger:
            stranger.sendall(b"0" * 64 + b"c")
            assert stranger.recv(1) == b""

        # Another viewer finds the desktop by its run, and shows the steps as they come.
        with Viewer(tmp_path) as other, Viewer(tmp_path / "elsewhere") as unrelated:
            with client_of(unrelated) as client:
                assert "No desktop is running" in client.get("/live").text
            page.goto(other.address("/episode?run=run&task=test/note&seed=0"))
            expect(page.locator("#heading .badge")).to_have_text("running")
            expect(page.locator(".strip li").nth(page.locator(".strip li").count() + 1)).to_be_attached()
            steps = tmp_path / "run/episodes/test.note/seed-0/attempt-1"
            assert not any(json.loads(each.read_text())["taken_over"] for each in steps.glob("step-*.json"))
            page.get_by_role("link", name="Watch live").click()
            page.get_by_role("button", name="Take over").click()
            connected(page, "You have mouse and keyboard")
            (tmp_path / "go").touch()  # The agent would end the episode now, if it were not held.
            word = re.search(r"word\d+", TASK.scenario(0).instruction)[0]
            pixel = "() => document.querySelector('canvas').getContext('2d').getImageData(300, 300, 1, 1).data[0]"
            plain = page.evaluate(pixel)
            page.keyboard.press("Control+Alt+t")
            wait_for(lambda: page.evaluate(pixel) != plain, "the terminal", 60)
            page.keyboard.type(f"printf {word} > note.txt; exit\n")
            wait_for(lambda: page.evaluate(pixel) == plain, "the terminal to close", 60)
            page.get_by_role("button", name="Hand back").click()
            expect(page.get_by_text("That desktop has ended.")).to_be_visible()
        assert "a person took over mouse or keyboard: 1" in process.stdout.read() and process.wait() == 0
    (episode,) = report(tmp_path / "run")["episodes"]
    assert (episode["score"], episode["taken_over"]) == (1, True) and listing not in running()
    with av.open(steps / "recording.mp4") as video:
        assert len({frame.to_ndarray().tobytes() for frame in video.decode(video=0)}) > 1


def test_a_task_is_played_with_the_mouse_and_replayed(page, provider, tmp_path):
    with started("play", "system/archive-report", "--out", "mine", *SCREEN, cwd=tmp_path) as (process, address):

        def place(role, name):
            """The prompt works beside the browser."""
            print(f"wait({name!r}, role={role!r})\ntree", file=process.stdin)
            x, y, width, height = map(int, until(process, f"| {role} | {name} |").split(" | ")[-4:])
            return on_page(page, x + width / 2, y + height / 2)

        def gesture(method, point, **options):
            turns = page.locator(".turns li", has_text="click(")
            before = turns.count()
            method(*point, **options)
            expect(turns).to_have_count(before + 1)

        page.goto(address)
        connected(page, "You have mouse and keyboard")
        month = re.search(r"report for (\w+)", page.locator(".instruction").inner_text())[1]
        page.get_by_role("button", name="Grade now").click()
        expect(page.locator("#progress")).to_contain_text("Score 0")
        gesture(page.mouse.click, place("table-cell", f"sales-{month.lower()}.csv"), button="right")
        gesture(page.mouse.click, place("menu-item", "Cut"))
        gesture(page.mouse.dblclick, place("table-cell", "Archive"))
        gesture(page.mouse.click, on_page(page, 800, 500), button="right")
        gesture(page.mouse.click, place("menu-item", "Paste"))
        page.get_by_label("An action").fill("click('Nowhere')")
        page.keyboard.press("Enter")
        expect(page.locator("output.bad")).to_contain_text("No visible element")
        page.get_by_role("button", name="Done", exact=True).click()
        expect(page.get_by_role("heading", name="Score 1")).to_be_visible()
        page.get_by_role("link", name="Open the episode").click()
        page.wait_for_load_state()
        page.keyboard.press("ArrowRight")
        expect(page.locator(".screen .click")).to_have_count(1)
        again = until(process, "turns again").partition(": deskgym ")[2].split()
        solution = json.loads((tmp_path / until(process, "solution").split()[-1]).read_text())
        until(process, "stays open")
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    clicks = [action for action in parse(solution) if isinstance(action, Click)]
    assert [(it.button[0], it.count) for it in clicks] == [("r", 1), ("l", 1), ("l", 2), ("r", 1), ("l", 1)]
    assert "1 of 1 episodes passed" in cli(*again, cwd=tmp_path).stdout


def test_manual_examine_takes_a_prompt_and_saves_a_state(provider, tmp_path):
    (tmp_path / "examples/os").mkdir(parents=True)
    (tmp_path / "examples/os/note.json").write_text(json.dumps(note_task()))
    (tmp_path / "all.json").write_text('{"os": ["other", "note"]}')
    flags = ["osworld", "manual-examine", "--domain", "os", "--test_all_meta_path", "all.json", "--result_dir", "out"]
    assert "nearest match is 'note'" in cli(*flags, "--example_id", "nope", cwd=tmp_path).stderr
    with started(*flags, "--example_id", "note", "--max_steps", 5, cwd=tmp_path) as (process, _):
        process.stdin.write(f"\ufeffgrade\r\n\n{WRITE}\nsave ../up\nsave With note\ngrade\n")
        process.stdin.close()
        said = process.stdout.read()
        assert process.wait() == 0
    assert re.findall("Score: (.)", said) == ["0", "1", "1"] and "A state needs a name" in said
    (draft,) = tmp_path.glob("out/*/tasks/With-note.yaml")
    own = {"instruction": "Nothing.", "eval": {"type": "file_content", "path": "note.txt", "matches": "hello"}}
    (own_task := draft.with_name("own.json")).write_text(json.dumps(own | {"initial_state": "With-note.tar.gz"}))
    assert "1 of 1 episodes passed" in command("run", own_task, "--agent", "noop", "--out", tmp_path / "run", *SCREEN)
    assert "tasks/with-note" in command("tasks", draft)
