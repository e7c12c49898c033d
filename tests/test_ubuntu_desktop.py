"""What people expect of Ubuntu's desktop: its programs, and applications that behave as they do there."""

import hashlib
import io
import time

import openpyxl
import pptx
import pytest
from helpers import do, shell
from PIL import Image
from pptx.util import Cm

from deskgym.core.desktop import DesktopSpec
from deskgym.desktop.waiting import find_window, wait_for

COMMANDS = """
7z baobab cal column convert cpio dc dig ed envsubst ftp gnome-calculator gnome-characters gnome-font-viewer
gnome-system-monitor gpg gs hexdump host identify ifconfig info ip lodraw lomath lsb_release lsof man nc notify-send
patch pdfimages pdftoppm pdftotext pdfunite ping rsync scp ss ssh ssh-keygen strace telnet time tracepath tree uuidgen
wget xdotool xxd zenity zstd
"""
RED = (200, 0, 0)
VIDEO = "ffmpeg -v error -y -f lavfi -i color=0xc80000:s=320x180:d=120:r=10 -pix_fmt yuv420p"

ON_THE_PAGE = """
import os, uno
from com.sun.star.awt import Point, Size
local = uno.getComponentContext()
resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
office = resolver.resolve("uno:pipe,name=test;urp;StarOffice.ServiceManager")
document = office.createInstance("com.sun.star.frame.Desktop").CurrentComponent
page = document.DrawPages[0] if hasattr(document, "DrawPages") else document.DrawPage
"""
ADD_SHAPES = """
for number in range(3):
    page.add(shape := document.createInstance("com.sun.star.drawing.RectangleShape"))
    shape.Name, shape.Position, shape.Size = f"Box {number}", Point(3000 * number + 3000, 3000), Size(2000, 1000)
"""


def titled(desktop, title):
    return wait_for(lambda: find_window(desktop, title), title, 60)


def screen(desktop):
    return Image.open(io.BytesIO(desktop.screenshot(cursor=False))).convert("RGB")


def is_red(desktop, *points):
    picture = screen(desktop)
    return all(
        abs(found - wanted) < 12 for at in points for found, wanted in zip(picture.getpixel(at), RED, strict=True)
    )


def saved(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_the_everyday_programs_are_there_with_their_manuals(kept_desktop):
    assert (
        shell(
            kept_desktop, f"for name in {' '.join(COMMANDS.split())}; do type -P $name >/dev/null || echo $name; done"
        )
        == ""
    )
    assert "list directory contents" in shell(kept_desktop, "man ls")
    assert "rsync (1)" in shell(kept_desktop, "apropos file-copying")
    assert "1 received" in shell(kept_desktop, "ping -c 1 localhost")
    assert shell(kept_desktop, "grep -rl 'PRIVATE KEY' /etc/ssh /etc/ssl", root=True) == ""


def test_imagemagick_writes_and_reads_pdf_and_takes_over_no_file_type(kept_desktop):
    script = "cd /tmp; convert -size 30x20 xc:red a.pdf && convert a.pdf a.png && identify -format %wx%h a.png"
    assert shell(kept_desktop, script) == "30x20"
    assert "display" not in shell(kept_desktop, "gio mime image/tiff")


def test_text_opens_in_the_editor_and_pictures_in_the_viewer(kept_desktop):
    editor = ["sh", "py", "md", "toml", "yaml", "log", "c", "java", "tex"]
    expected = dict.fromkeys(editor, "gedit") | dict.fromkeys(["bmp", "svg", "tiff"], "eog")
    for extension, program in expected.items():
        kept_desktop.write_file(f"/tmp/sample.{extension}", b"text\n")
        kind = shell(kept_desktop, f"xdg-mime query filetype /tmp/sample.{extension}").strip()
        answers = shell(kept_desktop, f"xdg-mime query default {kind}; gio mime {kind} | head -n 1")
        assert answers.count(f"org.gnome.{program}.desktop") == 2, extension


def test_the_host_has_an_ordinary_name_that_resolves(kept_desktop):
    assert shell(kept_desktop, "hostname; cat /etc/hostname; hostname -i") == "desktop\ndesktop\n127.0.0.1\n"


def test_files_makes_thumbnails_and_sets_the_background(desktop):
    shell(desktop, f"cd Pictures; convert -size 640x360 'xc:rgb{RED}' a.png; convert a.png b.pdf; {VIDEO} c.mp4")
    desktop.launch(["nautilus", "Pictures"])
    titled(desktop, "Pictures")
    for name in ("a.png", "b.pdf", "c.mp4"):
        digest = hashlib.md5(f"file:///home/user/Pictures/{name}".encode()).hexdigest()
        script = f"ls .cache/thumbnails/*/{digest}.png"
        wait_for(lambda script=script: desktop.run(["sh", "-c", script]).returncode == 0, f"a thumbnail of {name}")
    do(desktop, "right_click('a.png')", "click('Set as Background…')")
    wait_for(lambda: is_red(desktop, (1900, 1060)), "the new background")


def test_files_attaches_a_file_to_a_new_mail(desktop):
    desktop.write_file("Documents/Ann's, final.txt", b"text")
    desktop.launch(["nautilus", "Documents"])
    titled(desktop, "Documents")
    do(desktop, 'wait("Ann\'s, final.txt")', 'right_click("Ann\'s, final.txt")', "click('Email…')")
    titled(desktop, "Write:")
    wait_for(lambda: any("1 Attachment" in element.name for element in desktop.elements()), "the attachment", 30)


def test_the_desktop_and_its_icons_have_context_menus(desktop):
    def holds(*names):
        wait_for(lambda: [file.path for file in desktop.list_files("Desktop")] == list(names), f"the files {names}", 30)

    def answer(title, name):
        titled(desktop, title)
        desktop.settle()
        do(desktop, f"type({name!r})", "press('enter')")
        holds(name)

    do(desktop, "right_click(900, 500)", "click('New Folder')")
    answer("New Folder", "Drafts")
    do(desktop, "wait('Drafts')", "right_click('Drafts')", "click('Rename…')")
    answer("Rename", "Letters")
    do(desktop, "wait('Letters')", "right_click('Letters')", "click('Move to Trash')")
    holds()
    assert shell(desktop, "ls .local/share/Trash/files") == "Letters\n"


def test_a_dialog_of_calc_without_a_parent_adds_no_icon_to_the_dock(desktop):
    def below_the_favourites():
        return screen(desktop).crop((0, 865, 70, 990)).tobytes()

    desktop.settle()
    empty = below_the_favourites()
    desktop.write_file("table.csv", b"a,b\n1,2\n")
    desktop.launch(["libreoffice", "table.csv"])
    titled(desktop, "Text Import")
    desktop.settle(strict=True)
    assert below_the_favourites() == empty
    do(desktop, "press('enter')")
    titled(desktop, "table.csv - LibreOffice Calc")
    desktop.settle(strict=True)
    assert below_the_favourites() == empty


def shapes_in(desktop, application, prefix):
    """The names in the tree with that prefix. The document must still be open after the tree has been read."""
    elements = desktop.elements()
    assert any(element.role.startswith("document-") for element in elements)
    assert find_window(desktop, f"LibreOffice {application}")
    return sorted(element.name for element in elements if element.name.startswith(prefix))


def test_a_chart_that_is_cancelled_or_deleted_leaves_the_tree(provider):
    def after(*turns):
        do(desktop, *turns)
        return shapes_in(desktop, "Calc", ("OLEShape", "Object "))

    def insert_chart():
        do(desktop, "click('Insert', role='menu')", "click('Chart', role='menu-item')")
        titled(desktop, "Chart Type")
        desktop.settle()
        assert len(shapes_in(desktop, "Calc", ("OLEShape", "Object "))) == 1

    with provider.start(DesktopSpec(session="light")) as desktop:
        desktop.launch(["libreoffice", "--calc"])
        titled(desktop, "LibreOffice Calc")
        desktop.settle()
        do(desktop, "type('1\\n2\\n')", "press('up')")
        insert_chart()
        assert after("press('esc')") == []
        insert_chart()
        assert len(after("click('Finish')", "press('esc')", "press('esc')")) == 1
        assert after("hotkey('ctrl', 'z')") == []
        assert len(after("hotkey('ctrl', 'y')")) == 1


@pytest.mark.parametrize("application", ["Calc", "Impress", "Writer"])
def test_shapes_that_a_script_removes_leave_the_tree(provider, application):
    def after(script):
        # The threads of Python's UNO bridge can crash the script's own interpreter while it shuts down.
        result = desktop.run(["python3", "-c", f"{ON_THE_PAGE}{script}\nos._exit(0)"])
        assert result.returncode == 0, result
        desktop.settle()
        return shapes_in(desktop, application, ("Box ", "Rectangle "))

    with provider.start(DesktopSpec(session="light")) as desktop:
        desktop.launch(["libreoffice", f"--{application.lower()}", "--accept=pipe,name=test;urp;"])
        titled(desktop, f"LibreOffice {application}")
        desktop.settle()
        do(desktop, "press('esc')")  # Impress may offer its templates.
        assert after("") == []
        assert after(ADD_SHAPES) == ["Box 0", "Box 1", "Box 2"]
        assert after("page.remove(page[page.Count - 2]); document.UndoManager.clear()") == ["Box 0", "Box 2"]
        assert after("for shape in list(page): page.remove(shape)\ndocument.UndoManager.clear()") == []


def test_a_workbook_loads_while_impress_draws_blurred_shadows(desktop):
    deck, workbook = pptx.Presentation(), openpyxl.Workbook()
    for _ in range(12):
        shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
        for row in range(3):
            shapes.add_shape(1, Cm(1), Cm(1 + 5 * row), Cm(20), Cm(4))  # The default style has a blurred shadow.
    for _ in range(16):
        sheet = workbook.create_sheet()
        for row in range(1, 1500):
            sheet.append([row, f"item {row}", f"=A{row}+1"])
    desktop.write_file("deck.pptx", saved(deck))
    desktop.write_file("book.xlsx", saved(workbook))
    desktop.launch(["libreoffice", "deck.pptx"])
    titled(desktop, "deck.pptx - LibreOffice Impress")
    desktop.launch(["libreoffice", "book.xlsx"])

    def loaded():
        shell(desktop, "wmctrl -r deck.pptx -b toggle,maximized_vert,maximized_horz")  # Impress draws the slide anew.
        return find_window(desktop, "book.xlsx - LibreOffice Calc")

    wait_for(loaded, "the workbook", 60)


def processor_seconds(desktop):
    """Of VLC and of GNOME Shell, which paints the screen again whenever VLC draws."""
    script = "for pid in $(pgrep -x 'vlc|gnome-shell'); do cut -d ' ' -f 14,15 /proc/$pid/stat; done"
    return sum(map(int, shell(desktop, script).split())) / 100


@pytest.mark.parametrize("session", ["gnome", "light"])
def test_a_paused_video_fills_the_window_and_takes_little_processor_time(provider, session):
    with provider.start(DesktopSpec(session=session)) as desktop:
        shell(desktop, f"{VIDEO} clip.mp4")
        desktop.launch(["vlc", "clip.mp4"])
        wait_for(lambda: is_red(desktop, (200, 200), (1750, 900)), "the video to fill the window", 60)
        do(desktop, "press('space')")
        assert desktop.settle(limit=20, strict=True)
        start, before = time.monotonic(), processor_seconds(desktop)
        assert desktop.settle(limit=20, strict=True)
        assert (processor_seconds(desktop) - before) / (time.monotonic() - start) < 0.2

        desktop.launch(["zenity", "--info", "--title=Cover"])
        desktop.close_window(titled(desktop, "Cover"))
        wait_for(lambda: len(desktop.windows()) == 1 and is_red(desktop, (995, 556)), "the frame to be drawn again")
        do(desktop, "hotkey('shift', 's')")
        still = wait_for(lambda: desktop.list_files("Pictures"), "the snapshot")[0]
        assert Image.open(io.BytesIO(desktop.read_file(f"Pictures/{still.path}"))).size == (320, 180)
