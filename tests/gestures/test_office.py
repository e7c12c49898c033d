"""Calc, Writer and Impress. Each test has a document of its own, and is judged by the saved file."""

import io

import docx
import openpyxl
import pptx
import pytest
from gesturing import HOME, click, double_click, drag, keys, named, right_click, write

from deskgym.desktop import setup

SAVE = keys("ctrl+s")
WORDS = ["alpha", "beta", "gamma"]
CELLS = {"A1": "alpha", "A2": "beta", "A3": "gamma"}


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


class Office:
    """What the three have in common. A new document holds `WORDS`."""

    @pytest.fixture(autouse=True)
    def document(self, agent):
        self.file = agent.name + self.SUFFIX
        agent.desktop.write_file(path := f"{HOME}/Documents/{self.file}", self.made())
        setup.start("libreoffice", path, window=self.file)(agent.desktop)

    def holds(self, agent, wanted, path=None):
        agent.expect(lambda: self.read(io.BytesIO(agent.desktop.read_file(path or f"Documents/{self.file}"))), wanted)

    def test_a_new_window(self, agent):
        agent.do(keys("ctrl+n"))
        assert self.APPLICATION in agent.window("Untitled").title

    def test_save_and_open_by_typed_path(self, agent):
        copy = f"{HOME}/Downloads/copy-{self.file}"
        agent.do(keys("ctrl+shift+s"), keys("ctrl+a"), write(copy), keys("enter"))
        self.holds(agent, self.START, copy)
        agent.window(f"copy-{self.file}")
        agent.desktop.write_file(other := f"{HOME}/Public/other-{self.file}", self.made())
        agent.do(keys("ctrl+o"), write(other), keys("enter"))
        agent.window(f"other-{self.file}")

    def test_save_and_open_by_mouse(self, agent):
        agent.clicks(named("File", "menu"), "Save As...")
        agent.save_by_mouse("Downloads", f"copy-{self.file}")
        self.holds(agent, self.START, f"Downloads/copy-{self.file}")
        agent.desktop.write_file(f"Music/other-{self.file}", self.made())
        agent.clicks(named("File", "menu"), "Open...")
        agent.open_by_mouse("Music", f"other-{self.file}")
        agent.window(f"other-{self.file}")


class TestCalc(Office):
    APPLICATION, SUFFIX = "Calc", ".xlsx"
    SETUP = (setup.start("libreoffice", window="LibreOffice"),)
    START = CELLS

    def made(self):
        book = openpyxl.Workbook()
        for word in WORDS:
            book.active.append([word])
        return saved(book)

    def read(self, file):
        return {
            cell.coordinate: cell.value for row in openpyxl.load_workbook(file).active for cell in row if cell.value
        }

    def test_drag_over_cells_and_then_drag_them_away(self, agent):
        agent.do(drag("A2", "A3"), drag("A2", "D8"), SAVE)
        self.holds(agent, {"A1": "alpha", "D8": "beta", "D9": "gamma"})

    def test_double_and_right_click_and_undo(self, agent):
        agent.do(double_click("A1"), keys("end"), write("bet\n"))
        agent.do(right_click("A2"))
        agent.do(click("Cut", "menu-item"))
        agent.do(click("A3"), keys("delete"), keys("ctrl+z"), SAVE)
        self.holds(agent, {"A1": "alphabet", "A3": "gamma"})

    def test_copy_and_paste(self, agent):
        agent.copy_in_editor("delta")
        agent.do(click("B1"), keys("ctrl+v"), SAVE, click("A2"), keys("ctrl+c"))
        self.holds(agent, self.START | {"B1": "delta"})
        assert agent.paste_in_editor() == "beta"


def first_word(element):
    return element.box.x + 15, element.box.centre[1]


class TestWriter(Office):
    APPLICATION, SUFFIX, START = "Writer", ".docx", WORDS
    SETUP = (setup.start("libreoffice", window="LibreOffice"),)

    def made(self):
        document = docx.Document()
        for word in WORDS:
            document.add_paragraph(word)
        return saved(document)

    def read(self, file):
        return [paragraph.text for paragraph in docx.Document(file).paragraphs]

    def test_double_click_a_word_and_drag_it(self, agent):
        word, end = first_word(agent.sees("alpha", "paragraph")), agent.sees("gamma", "paragraph").box
        agent.do(double_click(word))
        agent.do(drag(word, (end.centre[0], end.y + 10)), SAVE)
        self.holds(agent, ["", "beta", "gammaalpha"])

    def test_right_click_and_undo(self, agent):
        word = first_word(agent.sees("beta", "paragraph"))
        agent.do(double_click(word), right_click(word))
        agent.do(click("Cut", "menu-item"))
        agent.do(write("wrong"), keys("ctrl+z"), SAVE)
        self.holds(agent, ["alpha", "", "gamma"])

    def test_copy_and_paste(self, agent):
        agent.copy_in_editor("delta")
        agent.do(keys("ctrl+end"), keys("enter"), keys("ctrl+v"), SAVE)
        self.holds(agent, [*WORDS, "delta"])
        agent.do(double_click(first_word(agent.sees("beta", "paragraph"))), keys("ctrl+c"))
        assert agent.paste_in_editor() == "beta"


class TestImpress(Office):
    APPLICATION, SUFFIX, START = "Impress", ".pptx", WORDS
    SETUP = (setup.start("libreoffice", window="LibreOffice"),)

    def made(self):
        deck = pptx.Presentation()
        for word in WORDS:
            deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = word
        return saved(deck)

    def read(self, file):
        return [slide.shapes.title.text for slide in pptx.Presentation(file).slides]

    def test_drag_a_slide_in_the_pane(self, agent):
        first, last = (agent.sees(title, "panel").box for title in ("alpha", "gamma"))
        agent.do(drag(first.centre, (last.centre[0], last.y + last.height - 5)), SAVE)
        self.holds(agent, ["beta", "gamma", "alpha"])

    def test_right_click_and_undo(self, agent):
        agent.do(right_click("beta", "panel"))
        agent.do(click("Duplicate Slide", "menu-item"))
        agent.do(click("alpha", "panel"), keys("delete"), keys("ctrl+z"), SAVE)
        self.holds(agent, ["alpha", "beta", "beta", "gamma"])

    def test_double_click_a_word_and_copy_and_paste(self, agent):
        title = agent.sees("Title 1", "panel").box.centre
        agent.do(click(title))
        agent.do(double_click(title), keys("ctrl+c"))
        assert agent.paste_in_editor() == "alpha"
        agent.copy_in_editor("delta")
        agent.do(keys("ctrl+v"), keys("esc"), SAVE)
        self.holds(agent, ["delta", "beta", "gamma"])
