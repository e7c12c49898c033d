"""Browsing, stepping, comparing and grading, in a real browser."""

import json
from pathlib import Path

import errand
import pytest
from browsing import browser, page  # noqa: F401
from helpers import cli, report
from made_runs import MARKUP, result, write_episode, write_run
from playwright.sync_api import expect

from deskgym.runs.records import Index
from deskgym.viewer.server import Viewer

# ruff: noqa: F811 - the fixtures
EPISODE = "/episode?run=agent&task=calc/a&seed=0"


@pytest.fixture
def viewer(tmp_path):
    results = [result("calc/a", 0, instruction=MARKUP), result("calc/b", 1), result("gimp/c", 0, ending="gave-up")]
    folder = write_run(tmp_path / "agent", [*results, result("gimp/d", None)], steps=True, unplayed=[("gimp/e", 0)])
    story = {"checkpoints": {"reached": ["saved"]}, "events": [{"name": "crash", "detail": MARKUP}]}
    write_episode(folder, results[0], **story)
    write_run(tmp_path / "solution", [result("calc/a", 1)], steps=True, agent="solution")
    with Viewer(tmp_path) as started:
        yield started


def tasks(page):
    return page.locator(".episodes td:first-child")


def test_a_browser_needs_the_token_once_and_tells_no_other_port(page, viewer, tmp_path):
    plain = viewer.address(EPISODE).partition("#")[0]
    page.goto(plain)
    expect(page.get_by_role("alert")).to_contain_text("needs the token")
    for address in (viewer._launcher(EPISODE).as_uri(), plain):
        page.goto(address)
        expect(page.locator(".instruction")).to_have_text(MARKUP)
        assert viewer.site.token not in page.url
    with Viewer(tmp_path) as other, page.expect_request(lambda request: f":{other.port}/" in request.url) as sent:
        page.goto(other.address().partition("#")[0])
        expect(page.get_by_role("alert")).to_contain_text("needs the token")
    assert "cookie" not in sent.value.all_headers()


def test_episodes_are_filtered_searched_and_follow_the_run(page, viewer, tmp_path):
    page.goto(viewer.address())
    page.get_by_role("link", name="agent", exact=True).click()
    expect(tasks(page)).to_have_count(5)
    page.get_by_label("Search").fill("TOTAL off")
    expect(tasks(page)).to_have_text(["calc/a", "gimp/c"])
    page.get_by_label("cause").select_option("gave-up")
    expect(tasks(page)).to_have_text(["gimp/c"])
    page.reload()
    expect(tasks(page)).to_have_text(["gimp/c"])
    page.goto(viewer.address("/run?run=agent&domain=gimp&state=passed"))
    expect(page.get_by_text("No episode matches.")).to_be_visible()
    (place := tmp_path / "agent/episodes/gimp.e/seed-0").mkdir(parents=True)
    (place / "result.json").write_text(result("gimp/e", 1).model_dump_json())
    expect(tasks(page)).to_have_text(["gimp/e"])
    expect(page.locator("#headlines")).to_contain_text("2 of 5 episodes passed")
    page.get_by_role("link", name="Runs").click()
    for name in ("agent", "solution"):
        page.get_by_label(name, exact=True).check()
    page.get_by_role("button", name="Report on").click()
    expect(page.get_by_text("differ in: agent")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON").click()
    assert len(json.loads(download.value.path().read_text())["runs"]) == 2


def test_an_episode_is_stepped_through_and_every_state_has_a_link(page, viewer):
    page.goto(viewer.address(EPISODE))
    screen, panel = page.locator(".screen"), page.locator("aside")
    expect(page.locator(".instruction")).to_have_text(MARKUP)
    expect(screen.locator(".click circle")).to_have_attribute("cx", "100")
    page.keyboard.press("ArrowRight")
    expect(screen.locator(".drag line")).to_have_attribute("x2", "300")
    assert "step-0001.png" in screen.locator("image").get_attribute("href")
    page.keyboard.press("ArrowRight")
    expect(screen.locator("kbd")).to_have_text(MARKUP)
    panel.get_by_role("link", name="Model").click()
    for _ in range(2):
        expect(panel.locator(".call pre")).to_have_text([f"Reply 3 {MARKUP}", f"Prompt 3 {MARKUP}"])
        page.goto(page.url)
    panel.get_by_role("link", name="Tree").click()
    panel.get_by_text("push-button").hover()
    expect(screen.locator(".pointed")).to_have_attribute("width", "33")
    panel.get_by_role("link", name="Step").click()
    page.locator(".timeline .reached").click()
    expect(panel.locator(".moment:visible")).to_have_text(["Checkpoint reached: saved", f"Event crash. {MARKUP}"])
    page.keyboard.press("End")
    expect(page.locator(".strip [aria-current]")).to_have_text("End")
    panel.get_by_role("link", name="Grade").click()
    expect(panel.locator(".pair pre")).to_have_text(["12", "13"])
    with page.expect_download() as download:
        panel.get_by_role("link", name="file:out/page.html").click()
    assert (download.value.suggested_filename, download.value.path().read_text()) == ("page.html", MARKUP)
    assert page.title() == "calc/a · deskgym" and not page.locator("img[src=x]").count()


def test_two_episodes_step_side_by_side(page, viewer):
    page.goto(viewer.address(EPISODE))
    page.get_by_role("link", name="Compare").click()
    page.get_by_role("link", name="solution").click()
    steps = page.locator("[data-part=panel] h2")
    expect(steps).to_contain_text(["Step 1 of 4", "Step 1 of 4"])
    page.wait_for_load_state()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Shift+ArrowRight")
    for _ in range(2):
        expect(steps).to_contain_text(["Step 2 of 4", "Step 3 of 4"])
        page.reload()


def test_an_override_needs_the_token_and_keeps_the_grade(page, viewer, tmp_path):
    before = (stored := tmp_path / "agent/episodes/calc.a/seed-0/result.json").read_bytes()
    page.goto(viewer.address(f"{EPISODE}&tab=review&step=2"))
    page.get_by_label("Note").fill(MARKUP)
    page.get_by_label("Override").fill("0.5")
    for token, place, said in (("wrong", "output", "needs the token"), (viewer.site.token, ".review p", MARKUP)):
        page.evaluate("token => localStorage.setItem('token', token)", token)
        page.get_by_role("button", name="Save").click()
        expect(page.locator(place)).to_contain_text(said)
    page.get_by_role("link", name="Grade").click()
    expect(page.locator("[data-tab=grade] h2").first).to_have_text("Score 0.5 by a person. The grader gave 0.")
    assert stored.read_bytes() == before


def test_damaged_and_half_written_episodes_show_as_such(page, viewer, tmp_path):
    folder = write_run(tmp_path / "agent", [sound := result("calc/a"), result("calc/b")], unplayed=[("calc/c", 0)])
    folder.write("index.json", Index.of([sound]))
    write_episode(folder, result("calc/c"), ["click(1, 1)"])
    for name in (
        "a/seed-0/attempt-1/step-0002.json",
        "a/seed-0/attempt-1/calls/0001.json",
        "a/seed-0/result.json",
        "b/seed-0/result.json",
    ):
        folder.write(f"episodes/calc.{name}", b'{"half')
    (tmp_path / "solution/manifest.json").write_text("{")
    page.goto(viewer.address())
    expect(page.get_by_role("row").filter(has_text="solution")).to_contain_text("manifest.json is damaged")
    page.get_by_role("link", name="agent", exact=True).click()
    expect(page.locator(".episodes .badge")).to_have_text(["failed", "damaged", "unfinished"])
    page.get_by_role("link", name="calc/c").click()
    expect(page.locator(".notice")).to_contain_text("it was interrupted")
    expect(page.locator(".strip li")).to_have_count(2)
    page.goto(viewer.address(EPISODE))
    expect(page.locator(".notice")).to_contain_text("result.json is damaged")
    expect(page.locator("aside")).to_contain_text("calls/0001.json is damaged")
    for said in ("step-0002.json is damaged", "Reply 3"):
        page.keyboard.press("ArrowRight")
        expect(page.locator("aside")).to_contain_text(said)


def test_the_queue_settles_a_pending_check_and_a_preference(page, provider, tmp_path):
    asked = {"type": "human", "question": "Is it kind?\nLook twice.", "files": ["note.txt"]}
    task = {"id": "test/kind", "instruction": "Be kind.", "eval": asked, "solution": [errand.writing("Hello")]}
    (tmp_path / "kind.json").write_text(json.dumps(task))
    played = cli("run", tmp_path / "kind.json", Path(errand.__file__), "--agent", "solution", "--out", tmp_path / "run")
    assert played.returncode == 0, played
    with Viewer(tmp_path / "run") as viewer:
        page.goto(viewer.address("/queue"))
        page.get_by_role("button", name="Save").click()
        expect(page.locator("output")).to_contain_text("That settles nothing")
        page.get_by_label("Yes").check()
        page.get_by_role("button", name="Save").click()
        expect(page.locator(".exhibits pre")).to_have_text("Teal")
        page.get_by_role("group", name="It is kind.").get_by_label("Yes").check()
        page.get_by_role("group", name="It is brief.").get_by_label("No").check()
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("No check or preference waits")).to_be_visible()
    kind, rated = report(tmp_path / "run")["episodes"]
    assert (kind["status"], kind["score"]) == ("scored", 1)
    assert rated["grade"]["preferences"][0]["rating"] == {
        "score": 0.5,
        "reason": "Not so: It is brief.",
        "judge": "person",
    }
