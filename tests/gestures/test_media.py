"""GIMP and VLC."""

import io
import wave

import pytest
from gesturing import HOME, click, double_click, drag, keys, named, right_click, write
from PIL import Image

from deskgym.authoring.pictures import encoded
from deskgym.desktop import setup


class TestGimp:
    SETUP = (setup.start("gimp", window="GNU Image Manipulation Program", element="Layer"),)
    CENTRE = (988, 594)
    """Of the canvas, which is not in the tree."""

    @pytest.fixture(autouse=True)
    def picture(self, agent):
        self.file = f"{agent.name}.png"
        agent.desktop.write_file(path := f"{HOME}/Pictures/{self.file}", encoded(Image.new("RGB", (400, 300), "red")))
        setup.start("gimp", path, window=agent.name)(agent.desktop)

    def test_drag_a_selection_and_right_click_and_undo(self, agent):
        x, y = self.CENTRE
        agent.do(keys("r"), drag((x - 100, y - 50), (x + 60, y + 40)))
        agent.do(right_click((x, y + 250)), keys("i"), keys("c"))  # Image, Crop to Selection. It is not in the tree.
        agent.window("160x90")
        agent.do(keys("ctrl+z"))
        agent.window("400x300")

    def test_drag_a_layer_that_a_double_click_has_renamed(self, agent):
        agent.do(keys("ctrl+shift+d"))
        agent.do(double_click(f"{self.file} copy", "table-cell"), keys("ctrl+a"), write("upper\n"))
        lower = agent.sees(self.file, "table-cell").box
        agent.do(drag(named("upper", "table-cell"), (lower.centre[0], lower.y + lower.height - 3)))
        agent.expect(lambda: agent.sees("upper", "table-cell").box.y > agent.sees(self.file, "table-cell").box.y, True)

    def test_drag_a_file_from_files_and_undo_by_key(self, agent):
        agent.desktop.write_file(f"/tmp/{agent.name}-files/layer.png", encoded(Image.new("RGB", (40, 30))))
        setup.start("nautilus", f"/tmp/{agent.name}-files", window=f"{agent.name}-files")(agent.desktop)
        agent.do(drag(named("layer.png", "table-cell"), (self.CENTRE[0], 1000)))
        agent.window("2 layers")
        agent.do(keys("ctrl+z"))
        agent.window("1 layer)")

    def test_save_and_open_by_typed_path(self, agent):
        agent.do(keys("ctrl+s"), keys("ctrl+a"), write(f"{HOME}/Public/{agent.name}.xcf"), keys("enter"))
        agent.expect(lambda: agent.desktop.read_file(f"Public/{agent.name}.xcf")[:8], b"gimp xcf")
        agent.desktop.write_file(other := f"{HOME}/Music/other-{self.file}", encoded(Image.new("RGB", (40, 30))))
        agent.do(keys("ctrl+o"), write(other), keys("enter"))
        agent.window(f"other-{agent.name}")

    def test_save_and_open_by_mouse(self, agent):
        agent.clicks(named("File", "menu"), "Save As...")
        agent.clicks(named("Documents", "table-cell", 0), named("Save", "push-button"))
        agent.expect(lambda: agent.desktop.read_file(f"Documents/{agent.name}.xcf")[:8], b"gimp xcf")
        agent.desktop.write_file(f"Pictures/other-{self.file}", encoded(Image.new("RGB", (40, 30))))
        agent.clicks(named("File", "menu"), "Open...", named("Pictures", "table-cell", 0))
        agent.do(double_click(f"other-{self.file}", "table-cell"))
        agent.window(f"other-{agent.name}")

    def test_paste_from_the_viewer_into_a_new_tab(self, agent):
        agent.desktop.write_file(other := f"/tmp/other-{self.file}", encoded(Image.new("RGB", (123, 45))))
        setup.start("eog", other, window=f"other-{self.file}")(agent.desktop)
        agent.do(keys("ctrl+c"))
        agent.switch_to("GIMP")
        agent.do(keys("ctrl+shift+v"))
        agent.window("123x45")


def silence():
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"\x80" * 8000 * 120)
    return file.getvalue()


class TestVlc:
    """It has one window, and no undo."""

    SETUP = (setup.write_files({f"Music/{name}.wav": silence() for name in ("first", "second", "third")}),)

    @pytest.fixture(autouse=True)
    def player(self, agent):
        tracks = (f"{HOME}/Music/{name}.wav" for name in ("first", "second"))
        setup.start("vlc", "--no-playlist-autostart", *tracks, window="VLC media player")(agent.desktop)
        if not agent.shows(named("first.wav")):  # It remembers whether the playlist was open.
            agent.do(keys("ctrl+l"))

    def saved(self, agent, path):
        lines = agent.text(path).splitlines()
        return [line.rpartition("/")[2] for line in lines if not line.startswith("#")]

    def lists(self, agent, *names):
        """Saves the playlist by a typed path."""
        agent.do(keys("ctrl+y"), write(path := f"{HOME}/Public/{agent.name}.m3u"), keys("enter"))
        agent.expect(lambda: self.saved(agent, path), [f"{name}.wav" for name in names])

    def test_drag_a_track(self, agent):
        last = agent.sees("second.wav").box
        agent.do(drag("first.wav", (last.centre[0], last.y + last.height + 30)))
        self.lists(agent, "second", "first")

    def test_double_and_right_click(self, agent):
        x, y = agent.sees("first.wav").box.centre
        agent.do(right_click((x, y)), click((x + 70, y + 244)))  # Remove Selected. This menu is not in the tree.
        self.lists(agent, "second")
        agent.do(double_click("second.wav"))
        agent.window("second.wav - VLC")

    def test_open_by_typed_path(self, agent):
        agent.do(keys("ctrl+o"), write(f"{HOME}/Music/third.wav"), keys("enter"))
        agent.window("third.wav - VLC")

    def test_save_and_open_by_mouse(self, agent):
        agent.clicks("Media", "Save Playlist to File...")
        agent.do(click("user"))
        agent.do(double_click("Documents"))
        agent.do(click("File name", "text"), keys("ctrl+a"), write(f"{agent.name}.m3u"), click("Save", "push-button"))
        agent.expect(lambda: self.saved(agent, f"Documents/{agent.name}.m3u"), ["first.wav", "second.wav"])
        agent.clicks("Media", "Open File...", "user")
        agent.do(double_click("Music"))
        agent.do(double_click("third.wav"))
        agent.window("third.wav - VLC")

    def test_paste_a_path(self, agent):
        agent.copy_in_editor(f"{HOME}/Music/third.wav")
        agent.do(keys("ctrl+o"), keys("ctrl+v"), keys("enter"))
        agent.window("third.wav - VLC")
