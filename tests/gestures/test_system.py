"""Files and the terminal. Neither has dialogs to open and save, and the terminal has no undo."""

import pytest
from gesturing import HOME, click, double_click, drag, keys, named, right_click, write

from deskgym.desktop import setup


class TestFiles:
    SETUP = ()

    @pytest.fixture(autouse=True)
    def folder(self, agent):
        self.path = f"{HOME}/Documents/{agent.name}"
        setup.write_files({f"{self.path}/note.txt": "alpha", f"{self.path}/done/old.txt": ""})(agent.desktop)
        setup.start("nautilus", "--new-window", self.path, window=agent.name, element="note.txt")(agent.desktop)

    def holds(self, agent, *files):
        agent.expect(lambda: agent.listing(self.path), sorted(["done", "done/old.txt", *files]))

    def test_drag_a_file_onto_a_folder_and_undo(self, agent):
        agent.do(drag("note.txt", "done"))
        self.holds(agent, "done/note.txt")
        agent.do(keys("ctrl+z"))
        self.holds(agent, "note.txt")

    def test_double_click(self, agent):
        agent.do(double_click("done"))
        agent.do(double_click("old.txt"))
        agent.window("old.txt")

    def test_right_click(self, agent):
        agent.do(right_click("note.txt"))
        agent.do(click("Move to Trash"))
        self.holds(agent)

    def test_a_new_tab_goes_to_a_typed_path_and_a_folder_of_the_image_is_renamed(self, agent):
        agent.do(keys("ctrl+t"), keys("ctrl+l"), write(HOME), keys("enter"))
        agent.window("Home")
        agent.sees(agent.name, "label")
        for old, new in (("Public", "Shared"), ("Shared", "Public")):
            agent.do(click(old), keys("f2"), write(new), keys("enter"))
            agent.expect(lambda: {"Public", "Shared"} & {entry.path for entry in agent.desktop.list_files(HOME)}, {new})

    def test_copy_and_paste(self, agent):
        agent.do(click("note.txt"), keys("ctrl+c"), double_click("done"), keys("ctrl+v"))
        self.holds(agent, "note.txt", "done/note.txt")
        assert agent.paste_in_editor() == f"{self.path}/note.txt"


class TestTerminal:
    SETUP = ()

    @pytest.fixture(autouse=True)
    def terminal(self, agent):
        setup.start("gnome-terminal", window="user@")(agent.desktop)

    def shows(self, agent, word):
        """Returns a point in the word, which is then all of the first line."""
        agent.do(write(f"clear; echo {word}\n"))
        box = agent.sees(named(None, "terminal")).box
        return box.x + 20, box.y + 10

    def test_drag_a_file_from_files(self, agent):
        agent.desktop.write_file(f"/tmp/{agent.name}/note.txt", b"alpha")
        agent.do(keys("super+right"), write("cp "))
        place = agent.sees(named(None, "terminal")).box
        setup.start("nautilus", f"/tmp/{agent.name}", window=agent.name, element="note.txt")(agent.desktop)
        agent.do(drag("note.txt", (place.x + place.width - 50, place.centre[1])))
        agent.switch_to("user@")
        agent.do(write(f" {agent.name}\n"))
        agent.expect(lambda: agent.text(agent.name), "alpha")

    def test_double_and_right_click_copy_a_word(self, agent):
        word = self.shows(agent, "alphabet")
        agent.do(double_click(word), right_click(word))
        agent.do(click("Copy", "menu-item"))
        assert agent.paste_in_editor() == "alphabet"

    @pytest.mark.parametrize("shortcut", ["ctrl+shift+t", "ctrl+shift+n"])
    def test_a_new_tab_or_window_has_a_shell_of_its_own(self, agent, shortcut):
        agent.do(write("mark=old\n"), keys(shortcut), write(f"echo ${{mark:-new}} > {agent.name}; exit\n"))
        agent.expect(lambda: agent.text(agent.name), "new\n")

    def test_paste(self, agent):
        agent.copy_in_editor("delta")
        agent.do(write("echo "), keys("ctrl+shift+v"), write(f" > {agent.name}\n"))
        agent.expect(lambda: agent.text(agent.name), "delta\n")
