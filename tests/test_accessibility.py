"""The accessibility tree of real applications."""

from itertools import count
from types import SimpleNamespace

import openpyxl
import pytest
from helpers import do, shell

from deskgym import Selector
from deskgym.core.errors import ActionError
from deskgym.desktop import setup
from deskgym.desktop.elements import find
from deskgym.guest.recent_tree import RecentTree
from deskgym.suite._material import saved


def cells(desktop):
    return {each.name: each for each in desktop.elements() if each.role == "table-cell"}


@pytest.fixture(scope="module")
def calc(kept_desktop):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in range(1, 3001):
        sheet.append([f"row {row}", row / 4, "hidden", f"=B{row}*2"])
    sheet["B3"].number_format = "0.0%"
    sheet.freeze_panes = "B2"
    sheet.row_dimensions[4].hidden = sheet.column_dimensions["C"].hidden = True
    sheet.row_dimensions[5].height, sheet.column_dimensions["A"].width = 50, 30
    mirrored = book.create_sheet()
    mirrored.sheet_view.rightToLeft, mirrored.freeze_panes, mirrored.column_dimensions["B"].width = True, "B2", 30
    kept_desktop.write_file("it's a sheet.xlsx", saved(book.save))
    setup.start("libreoffice", "it's a sheet.xlsx", window="sheet.xlsx")(kept_desktop)
    return kept_desktop


def test_visible_cells_have_their_displayed_text_and_value(calc):
    found = cells(calc)
    assert [(found[at].text, found[at].value) for at in ("A2", "B3", "D6", "E7")] == [
        ("row 2", None),
        ("75.0%", 0.75),
        ("3", 3),
        ("", None),
    ]
    assert not {"A4", "C2", "A100"} & set(found)


def test_a_click_on_a_cell_selects_that_cell_wherever_the_view_is(calc):
    for turns, address in [((), "D6"), ((), "T30"), (("press('pagedown', count=20)",), "B1"), ((), "A1")]:
        do(calc, *turns, f"click({address!r})")
        assert [at for at, cell in cells(calc).items() if "focused" in cell.states] == [address]
    found = cells(calc)
    assert "A2" not in found
    assert max(int(cell.text.split()[1]) for cell in found.values() if cell.text.startswith("row")) > 600
    do(calc, "press('down')")


def test_a_tree_is_reused_only_while_nothing_has_happened(monkeypatch):
    now = SimpleNamespace(picture=0, cpu=0, time=0.0)
    monkeypatch.setattr("deskgym.guest.recent_tree.time", SimpleNamespace(monotonic=lambda: now.time))
    screen, programs = SimpleNamespace(checksum=lambda: now.picture), SimpleNamespace(cpu=lambda: {"7": now.cpu})
    tree = RecentTree(count().__next__, screen, programs)
    assert (tree.elements(), tree.elements()) == (0, 0)
    for read, (name, value) in enumerate([("picture", 1), ("cpu", 10**7), ("time", 2.5)], start=1):
        setattr(now, name, value)
        assert (tree.elements(), tree.elements()) == (read, read)
    tree.forget()
    assert tree.elements() == 4


def test_the_tree_follows_edits(calc):
    do(calc, "click('B2')", "type('21\\n')")
    assert cells(calc)["D2"].text == "42"


@pytest.mark.fault("slows-over-time")
def test_reading_the_tree_does_not_make_calc_grow_while_it_scrolls(calc):
    def mib():
        return int(shell(calc, "grep RssAnon /proc/$(pgrep soffice.bin)/status").split()[1]) / 1024

    calc.elements()
    before = mib()
    for clicks in (-1, 1) * 6:
        do(calc, f"scroll({clicks}, (900, 600))")
        calc.elements()
    assert mib() - before < 2


def test_cells_are_placed_in_a_sheet_from_right_to_left(calc):
    do(calc, "hotkey('ctrl', 'pagedown')")
    for address in ("A1", "C1", "A9", "M12"):
        do(calc, f"click({address!r})")
        assert [at for at, cell in cells(calc).items() if "focused" in cell.states] == [address]
    do(calc, "hotkey('ctrl', 'pageup')")


def test_what_lies_under_a_menu_or_another_window_cannot_be_clicked(calc):
    do(calc, "click('Edit')")
    assert cells(calc)["A3"].covered
    do(calc, "press('esc')")
    setup.start("nautilus", window="Home", element="Videos")(calc)
    with pytest.raises(ActionError, match="No visible element"):
        find(Selector(name="L15"), calc.elements())
    do(calc, "click('Videos', role='label', index=1)", "wait(window='Videos')", "hotkey('ctrl', 'w')")
    assert not cells(calc)["L15"].covered


def test_a_hung_application_costs_only_its_own_part(calc):
    shell(calc, "pkill -STOP soffice.bin")
    tree = calc.elements()
    shell(calc, "pkill -CONT soffice.bin")
    assert [each.name for each in tree if "incomplete" in each.states] == ["soffice"]
    assert find(Selector(name="Activities"), tree)
    assert "A1" in cells(calc)


def test_a_pop_up_menu_of_files_is_where_the_tree_says(desktop):
    desktop.write_file("old.txt", b"")
    setup.start("nautilus", window="Home", element="old.txt")(desktop)
    do(desktop, "right_click('old.txt')", "wait('Move to Trash')", "click('Move to Trash')")
    do(desktop, "wait('old.txt', gone=True, seconds=10)")
    assert shell(desktop, "ls ~/.local/share/Trash/files").split() == ["old.txt"]


def test_a_closed_menu_of_gimp_covers_nothing(desktop):
    setup.start("gimp", window="GNU Image Manipulation Program", element="Edit")(desktop)
    do(desktop, "click('Edit')", "click('Preferences')", "wait(window='Preferences')", "click('Theme')")
    with pytest.raises(ActionError, match="No visible element"):
        find(Selector(name="Paste Into Selection"), desktop.elements())
    assert find(Selector(name="Reload Current Theme"), desktop.elements())
