"""Every adapter, through its SDK, on a real desktop. The stand-in model aims by the picture that it gets."""

import json
import re

import pytest
from families import FAMILIES, Player
from helpers import cli, do, report
from test_input import RECORDER
from vendors import KEY, Fault

from deskgym.core.desktop import DesktopSpec
from deskgym.core.selection import select
from deskgym.desktop import setup
from deskgym.grading import ocr

TASK = "system/archive-report"
MONTH = re.search(r"report for (\w+)", select([TASK])[0].scenario(0).instruction)[1].lower()


def archiving(family):
    """The script of a model that does the task, in two batches."""

    def move(request):
        assert MONTH in request.text.lower()
        picture = request.pictures[-1]
        places = {text.strip(): box.centre for text, box in ocr.located(picture)}
        report, folder = (
            next(at for text, at in places.items() if re.search(name, text))
            for name in (f"^sales-{MONTH[:3]}", "^Archive")
        )
        report, folder = (family.aim(request, (x / picture.width, y / picture.height)) for x, y in (report, folder))
        return family.say(("click", *report), ("keys", "ctrl", "x"), ("double", *folder))

    return [move, family.say(("keys", "ctrl", "v")), family.end()]


@pytest.mark.sampled(1)
@pytest.mark.parametrize("name", ["claude", "bedrock", "vertex", "openai", "gemini", "uitars", "qwen", "prompt"])
def test_a_smoke_task_is_done_in_spite_of_the_services_faults(provider, vendors, tmp_path, name):
    family = FAMILIES[name]
    first, second, last = archiving(family)
    busy, broken = Fault(429, {"Retry-After": "0"}), Fault(500, {"Retry-After": "0"})
    vendors.script = [busy, first, broken, Fault("cut"), second]
    vendors.brain = lambda request: Fault("overflow") if len(request.pictures) > 2 else last
    result = cli("run", TASK, *family.flags(), "--retries", 0, "--out", tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    (episode,) = report(tmp_path)["episodes"]
    assert (episode["score"], episode["steps"], episode["ending"]) == (1, 3, "done"), episode
    usage = episode["usage"]
    assert [usage[key] for key in ("calls", "retries", "input_tokens", "cache_read_tokens", "output_tokens")] == [
        *(3, 3, 3000, 1200, 150)
    ]
    assert len(vendors.requests[-1].pictures) < len(vendors.requests[-2].pictures)
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


@pytest.fixture(scope="module", params=[(1280, 720), (1920, 1080), (2560, 1600)], ids=str)
def recorder(provider, request):
    """A desktop filled by a window that writes down its events."""
    width, height = request.param
    source = RECORDER.replace('root.geometry("900x700")', 'root.attributes("-fullscreen", True)')
    with provider.start(DesktopSpec(width=width, height=height)) as desktop:
        setup.start("python3", "-c", source, window="recorder")(desktop)
        yield desktop


@pytest.mark.parametrize("name", FAMILIES)
def test_a_point_lands_within_one_unit_and_the_wheel_turns_as_asked(vendors, recorder, name):
    family, targets = FAMILIES[name], [(0.137, 0.093), (0.9871, 0.9713), (0.503, 0.611), (0.25, 0.75)]
    kinds = ["click", "click", "down", "up"]
    vendors.script = [
        lambda it: family.say(*((kind, *family.aim(it, at)) for kind, at in zip(kinds, targets, strict=True)))
    ]
    recorder.write_file("events", b"")
    do(recorder, *Player(family, recorder).turn())
    events = [json.loads(line) for line in recorder.read_file("events").splitlines()]
    presses = [(button, x, y) for kind, button, _, x, y, _ in events if kind == "ButtonPress"]
    assert [button for button, _, _ in presses] == [1, 1, *[5] * 5, *[4] * 5]
    for (_, *landed), target in zip([*presses[:3], presses[-1]], targets, strict=True):
        for pixel, fraction, side, units in zip(landed, target, recorder.size, family.units(vendors.last), strict=True):
            assert abs(pixel - fraction * side) <= side / units + 0.5  # The half is a pixel's own width.
