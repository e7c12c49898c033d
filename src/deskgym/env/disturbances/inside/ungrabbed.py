"""Prints whether pointer and keyboard are free: an open menu or a drag holds them."""

from Xlib import X, display

root = display.Display().screen().root
pointer = root.grab_pointer(False, 0, X.GrabModeAsync, X.GrabModeAsync, X.NONE, X.NONE, X.CurrentTime)
print(pointer == X.GrabSuccess and root.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime) == 0)
