"""Chromium, and VS Code, which is a web page too."""

import pytest
from gesturing import HOME, NAMES, click, double_click, drag, keys, named, right_click, write

from deskgym.desktop import setup

FOLDER = f"{HOME}/project"
# The title tells what has happened. The bin is far from the card, and cancels only `dragover`.
PAGE = """<!doctype html><title>NAME</title>
<style>div { display: inline-block; width: 150px; height: 150px; margin: 60px; border: solid }</style>
<div id=card draggable=true role=button>Card</div><div id=bin role=button style="margin-left: 900px">Bin</div>
<p><input id=field aria-label=Field> <input id=upload type=file aria-label=Upload> <a href="#linked">Link</a>
<script>
const tell = text => document.title = `NAME ${text}.`;
if (location.hash) tell(location.hash);
card.ondragstart = event => event.dataTransfer.setData("text", "card");
card.ondblclick = () => tell("double click");
bin.ondragover = event => event.preventDefault();
bin.ondrop = event => { event.preventDefault(); tell("dropped " + event.dataTransfer.getData("text")) };
field.oninput = () => tell("field " + field.value);
upload.onchange = async () => tell("uploaded " + await upload.files[0].text());
</script>"""


class TestChromium:
    SETUP = (setup.start("google-chrome", "about:blank", window="Chrom"),)

    @pytest.fixture(autouse=True)
    def page(self, agent):
        self.address = f"file:///tmp/{agent.name}.html"
        agent.desktop.write_file(f"/tmp/{agent.name}.html", PAGE.replace("NAME", agent.name).encode())
        setup.start("google-chrome", "--new-window", self.address, window=agent.name, element="Bin")(agent.desktop)

    def test_drag_and_drop(self, agent):
        agent.do(drag(named("Card", "push-button"), named("Bin", "push-button")))
        agent.window("dropped card.")

    def test_drop_in_a_window_that_has_grown_since_the_last_drag(self, agent):
        card = named("Card", "push-button")
        for action in (keys("super+down"), drag(card, named("Link", "link")), keys("super+up")):
            agent.do(action)
        agent.do(drag(card, named("Bin", "push-button")))
        agent.window("dropped card.")

    def test_double_and_right_click(self, agent):
        agent.do(double_click("Card", "push-button"))
        agent.window("double click.")
        agent.do(right_click("Link", "link"))
        agent.do(click("Open link in new window"))
        agent.window("#linked.")

    @pytest.mark.parametrize("shortcut", ["ctrl+t", "ctrl+n"])
    def test_a_new_tab_or_window_takes_an_address(self, agent, shortcut):
        agent.do(keys(shortcut), write(f"{self.address}#new"), keys("enter"))
        agent.window(f"{agent.name} #new.")

    def test_save_and_open_by_typed_path(self, agent):
        agent.do(keys("ctrl+s"), keys("ctrl+a"), write(f"{HOME}/Public/{agent.name}.html"), keys("enter"))
        agent.expect(lambda: "Card" in agent.text(f"Public/{agent.name}.html"), True)
        agent.desktop.write_file(f"Music/{agent.name}.txt", b"by path")
        agent.do(click("Upload: No file chosen"), write(f"{HOME}/Music/{agent.name}.txt"), keys("enter"))
        agent.window("uploaded by path.")

    def test_save_and_open_by_mouse(self, agent):
        agent.desktop.write_file(f"Music/{agent.name}.txt", b"by mouse")
        agent.do(click("Upload: No file chosen"))
        agent.open_by_mouse("Music", f"{agent.name}.txt")
        agent.window("uploaded by mouse.")
        agent.do(right_click((900, 800)))
        agent.do(click("Save as… Ctrl+S"))
        agent.save_by_mouse("Documents", f"{agent.name}.html")
        agent.expect(lambda: "Card" in agent.text(f"Documents/{agent.name}.html"), True)

    def test_copy_and_paste_and_undo(self, agent):
        agent.copy_in_editor("delta")
        agent.do(click("Field"), write("x"), keys("ctrl+v"))
        agent.window("field xdelta.")
        agent.do(keys("ctrl+z"), keys("ctrl+a"), keys("ctrl+c"))
        assert agent.paste_in_editor() == "x"


class TestCode:
    SETUP = (
        setup.write_files({f"{FOLDER}/{name}.txt": "alpha beta" for name in NAMES}),
        setup.write_files({f"{FOLDER}/README.md": "", f"{FOLDER}/done/old.txt": ""}),
        setup.start("code", FOLDER, window="project", element="README.md"),
    )

    @pytest.fixture(autouse=True)
    def file(self, agent):
        self.file = f"{agent.name}.txt"
        self.path, self.item = f"{FOLDER}/{self.file}", named(self.file, "tree-item")

    def edit(self, agent):
        agent.do(double_click(self.item))
        agent.window(self.file)

    def test_drag_a_file_onto_a_folder(self, agent):
        agent.do(drag(self.item, named("done", "tree-item")))
        agent.do(click("Move", "push-button"))
        agent.expect(lambda: [path for path in agent.listing(FOLDER) if self.file in path], [f"done/{self.file}"])

    def test_right_click(self, agent):
        agent.do(right_click(self.item))
        agent.do(click("Rename..."), write(f"new-{agent.name}"), keys("enter"))
        agent.expect(lambda: agent.text(f"{FOLDER}/new-{self.file}"), "alpha beta")

    def test_a_new_tab_and_save_and_open_by_typed_path(self, agent):
        path = f"{HOME}/Public/{self.file}"
        agent.do(keys("ctrl+n"), write("gamma"), keys("ctrl+s"), keys("ctrl+a"), write(path), keys("enter"))
        agent.expect(lambda: agent.text(path), "gamma")
        agent.desktop.write_file(other := f"{HOME}/Music/other-{self.file}", b"")
        agent.do(keys("ctrl+o"), keys("ctrl+a"), write(other), keys("enter"))
        agent.window(f"other-{self.file}")

    def test_save_and_open_by_mouse(self, agent):
        self.edit(agent)
        agent.clicks(named("File", "menu-item"), "Save As...")
        agent.clicks(named("done", "list-item"), "OK")
        agent.expect(lambda: agent.text(f"{FOLDER}/done/{self.file}"), "alpha beta")
        agent.desktop.write_file(f"{FOLDER}/done/a-{self.file}", b"")
        agent.clicks(named("File", "menu-item"), "Open File...", named(f"a-{self.file}", "list-item"))
        agent.window(f"a-{self.file}")

    def test_double_click_and_copy_and_paste_and_undo(self, agent):
        self.edit(agent)
        agent.copy_in_editor("delta")
        agent.do(keys("end"), keys("ctrl+v"), keys("home"), keys("delete"), keys("ctrl+z"), keys("ctrl+s"))
        agent.expect(lambda: agent.text(self.path), "alpha betadelta")
        agent.do(keys("ctrl+a"), keys("ctrl+c"))
        assert agent.paste_in_editor() == "alpha betadelta"
