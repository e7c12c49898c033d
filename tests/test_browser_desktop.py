"""Chromium, VS Code and GNOME Shell behave as on an ordinary desktop, and the tree says what they show."""

import pytest
from helpers import do, shell

from deskgym import Selector
from deskgym.desktop import setup
from deskgym.desktop.elements import ancestors, find, matching, visible
from deskgym.desktop.waiting import wait_for

PAGE = """<title>Start</title>
<input type=file aria-label=Upload onchange="document.title = 'Got ' + this.files[0].name">
<button onclick="document.title = 'Answer ' + confirm('Sure?')">Ask</button>"""
PROGRAM = "def double(x):\n    return x * 2  # <twice>\n"
NOTIFY = (
    "gdbus call --session --dest org.gnome.Shell --object-path /org/freedesktop/Notifications "
    "--method org.freedesktop.Notifications.Notify test 0 '' Hello World [] \"{'sender-pid': <uint32 1>}\" 0"
)


def close_windows(desktop):
    for window in desktop.windows():
        desktop.close_window(window)
    wait_for(lambda: not desktop.windows(), "the windows to close")


def wait_for_file(desktop, path, text):
    wait_for(lambda: text in shell(desktop, f"cat {path}"), f"{text!r} in {path}")


class TestChromium:
    @pytest.fixture(scope="class")
    @classmethod
    def browser(cls, kept_desktop):
        kept_desktop.write_file("start.html", PAGE.encode())
        do(kept_desktop, "click('Google Chrome')", "wait(window='New Tab')")
        yield kept_desktop
        close_windows(kept_desktop)

    @pytest.fixture
    def page(self, browser):
        do(browser, "hotkey('ctrl', 'l')", r"type('file:///home/user/start.html\n')", "wait('Ask')")
        return browser

    def test_typing_goes_to_the_address_bar_of_every_new_tab(self, browser):
        openings = [
            [],
            ["hotkey('ctrl', 't')"],
            ["click('New Tab', role='push-button')"],
            ["hotkey('ctrl', 'n')"],
            ["hotkey('ctrl', 'shift', 'n')"],
        ]
        for number, opening in enumerate(openings):
            do(browser, *opening, "wait(window='New ')", rf"type('data:text/html,<title>Page {number}</title>\n')")
            do(browser, f"wait(window='Page {number} - ')")
        do(browser, "hotkey('ctrl', 'w')", "wait(window='Page 4', gone=True)")
        do(browser, "hotkey('ctrl', 'w')", "wait(window='Page 3', gone=True)")

    def test_the_search_engine_can_be_changed_and_new_tabs_still_take_typing(self, browser):
        do(browser, "hotkey('ctrl', 't')", r"type('chrome://settings/searchEngines\n')", "wait('Google (Default)')")
        do(browser, "click('More actions for Microsoft Bing')", "wait('Make default')", "click('Make default')")
        do(browser, "wait('Microsoft Bing (Default)')", "hotkey('ctrl', 't')", "wait('Web Store')")
        do(browser, r"type('data:text/html,<title>After Bing</title>\n')", "wait(window='After Bing - ')")

    def test_the_save_dialog_is_in_the_tree_and_takes_enter(self, page):
        saving = "hotkey('ctrl', 's')", "wait('Name', role='text')", "hotkey('ctrl', 'a')"
        do(page, *saving, r"type('/home/user/Documents/kept.html\n')", "wait(window='Save File', gone=True)")
        wait_for_file(page, "~/Documents/kept.html", "Upload")
        page.write_file("Documents/old.html", b"old")
        do(page, *saving, r"type('/home/user/Documents/old.html\n')")
        do(page, "wait('Replace')", "click('Replace')", "wait(window='Save File', gone=True)")
        wait_for_file(page, "~/Documents/old.html", "Upload")
        do(page, *saving, "type('/home/user/Documents/old.htm')", "click('Save', role='push-button')")
        wait_for_file(page, "~/Documents/old.htm", "Upload")

    def test_the_open_dialog_takes_a_typed_path_and_a_double_click(self, page):
        page.write_file("Music/typed.txt", b"")
        page.write_file("Videos/clicked.txt", b"")
        do(page, "click('Upload: No file chosen')", "wait(window='Open File')")
        do(page, r"type('/home/user/Music/typed.txt\n')", "wait(window='Got typed.txt')")
        do(page, "click('Upload: typed.txt')", "wait('Videos')", "click('Videos')", "wait('clicked.txt')")
        do(page, "double_click('clicked.txt')", "wait(window='Got clicked.txt')")

    def test_a_prompt_takes_a_click_at_once(self, page):
        do(page, "click('Ask')", "wait('OK')")
        ok = find(Selector(name="OK"), page.elements()).box.centre
        do(page, "press('esc')", "wait(window='Answer false')")
        ask = find(Selector(name="Ask"), page.elements()).box.centre
        do(page, f"click({tuple(ask)})", f"click({tuple(ok)})", "wait(window='Answer true')")
        assert not [element.name for element in page.elements() if "unsupported command-line flag" in element.name]


class TestCode:
    @pytest.fixture(scope="class")
    @classmethod
    def code(cls, kept_desktop):
        kept_desktop.write_file("project/double.py", PROGRAM.encode())
        kept_desktop.write_file("other/notes.txt", b"some notes")
        setup.start("code", "/home/user/project", window="project", element="double.py")(kept_desktop)
        do(kept_desktop, "click('double.py', role='tree-item')", "wait('def double(x):')")
        yield kept_desktop
        close_windows(kept_desktop)

    def test_the_editors_lines_are_in_the_tree_in_their_order(self, code):
        do(code, "click('def double(x):')", r"type('\nx += 1')", "hotkey('ctrl', 's')", "wait('x += 1')")
        tree = code.elements()
        lines = [element.name for element in tree if element.role == "paragraph"]
        assert lines == ["def double(x):", "    x += 1", "    return x * 2  # <twice>"]
        assert not matching(Selector(name="Screen Reader Optimized"), tree)

    def test_the_terminals_lines_are_in_the_tree(self, code):
        do(code, "hotkey('ctrl', '`')")
        wait_for(lambda: any(element.name.endswith("project$") for element in code.elements()), "the prompt")
        do(code, r"type('echo answer $((6 * 7))\n')", "wait('answer 42')", "click('def double(x):')")

    def test_its_menus_are_in_the_tree_and_its_file_dialogs_take_a_typed_path(self, code):
        do(code, "hotkey('ctrl', 'o')", "wait('Folder path - Open File')")
        do(code, r"type('/home/user/other/notes.txt\n')", "wait('some notes')")
        do(code, "click('File')", "wait('Save As...')", "click('Save As...')", "wait('Folder path - Save As')")
        do(code, r"type('/home/user/Documents/copy.txt\n')", "wait(window='copy.txt')")
        wait_for_file(code, "~/Documents/copy.txt", "some notes")
        do(code, "click('File')", "wait('Open Folder...')", "click('Open Folder...')")
        do(code, "wait('Folder path - Open Folder')", r"type('/home/user/other\n')", "wait(window='other - Visual')")


class TestShell:
    @pytest.fixture(scope="class")
    @classmethod
    def grid(cls, kept_desktop):
        """A window that is full of buttons."""
        style = "body {margin: 0} button {width: 10vw; height: 5vh; float: left}"
        kept_desktop.write_file(
            "grid.html", f"<title>Grid</title><style>{style}</style>".encode() + b"<button>x</button>" * 200
        )
        setup.start("google-chrome", "--app=file:///home/user/grid.html", window="Grid", element="x")(kept_desktop)
        shell(kept_desktop, "wmctrl -r Grid -b add,maximized_vert,maximized_horz")
        kept_desktop.settle()
        return kept_desktop

    @staticmethod
    def covered(desktop):
        """The centres of the buttons that are covered."""
        return [button.box.centre for button in desktop.elements() if button.name == "x" and button.covered]

    @pytest.mark.parametrize(
        ("opening", "item"),
        [
            ("click('System')", "Settings"),
            ("click((995, 15))", "Do Not Disturb"),
            ("right_click('Thunderbird')", "Unpin"),
        ],
    )
    def test_a_menu_covers_what_is_under_it_and_no_more(self, grid, opening, item):
        assert not self.covered(grid)
        do(grid, opening, "wait(role='popup-menu')")
        tree, covered = grid.elements(), self.covered(grid)
        do(grid, "press('esc')", "wait(role='popup-menu', gone=True)")
        menu = find(Selector(role="popup-menu"), tree)
        assert any(menu in ancestors(found, tree) for found in tree if found.name == item and visible(found))
        left, top, width, height = menu.box
        assert covered
        assert all(left <= x < left + width and top <= y < top + height for x, y in covered)

    @pytest.mark.parametrize(
        ("opening", "shown"),
        [
            ("click('Activities')", "Overview"),
            ("click('Show Applications')", "Overview"),
            ("hotkey('alt', 'f2')", "Run a Command"),
        ],
    )
    def test_the_overview_and_dialogs_cover_every_window(self, grid, opening, shown):
        do(grid, opening, f"wait({shown!r})", "wait('x', gone=True)")
        assert bool(matching(Selector(name="Activities"), grid.elements())) == (shown != "Run a Command")
        do(grid, "press('esc')", "press('esc')", "wait('x')")

    def test_a_notification_covers_what_is_under_it(self, grid):
        shell(grid, NOTIFY)
        do(grid, "wait(role='notification')")
        assert 0 < len(self.covered(grid)) < 30
