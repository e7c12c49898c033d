"""Screenshots show what the applications have drawn."""

import io

from helpers import do
from PIL import Image

from deskgym.desktop import setup
from deskgym.desktop.waiting import wait_for

OWN_PIXELS = """
import sys
from PIL import Image
from Xlib import X, display
window = display.Display().create_resource_object("window", int(sys.argv[1]))
shape = window.get_geometry()
data = window.get_image(0, 0, shape.width, shape.height, X.ZPixmap, 0xFFFFFFFF).data
Image.frombytes("RGB", (shape.width, shape.height), data, "raw", "BGRX").save(sys.stdout.buffer, "PPM")
"""


def top_window_is_up_to_date(desktop):
    window = desktop.windows()[-1]
    drawn = Image.open(io.BytesIO(desktop.run(["python3", "-c", OWN_PIXELS, str(window.id)]).stdout))
    x, y, width, height = window.box
    screen = Image.open(io.BytesIO(desktop.screenshot(cursor=False)))
    return screen.crop((x, y + height - drawn.height, x + width, y + height)).tobytes() == drawn.tobytes()


def test_the_compositor_loses_no_repaint(desktop):
    """Qt paints a page twice in quick succession, and does not wait for the compositor in between."""
    setup.start("vlc", window="VLC")(desktop)
    do(desktop, "hotkey('ctrl', 'p')", "wait(window='Preferences')")
    for page in ["Video", "Audio", "Interface", "Input / Codecs"] * 4:
        do(desktop, f"click({page!r}, role='check-box')")
        wait_for(lambda: top_window_is_up_to_date(desktop), f"the screen to show {page}", 5)
