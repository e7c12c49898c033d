"""A prompt to install updates, which stays above other windows until it is answered."""

import sys

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk  # noqa: E402

title, count = sys.argv[1:]
GLib.set_prgname("update-manager")
dialog = Gtk.MessageDialog(title=title, text="Updated software is available for this computer.")
dialog.format_secondary_text(f"{count} packages can be upgraded. Do you want to install them now?")
dialog.add_buttons("Remind Me Later", Gtk.ResponseType.CANCEL, "Install Now", Gtk.ResponseType.OK)
dialog.set_position(Gtk.WindowPosition.CENTER)
dialog.set_keep_above(True)
dialog.set_focus_on_map(False)
if dialog.run() == Gtk.ResponseType.OK:
    dialog.set_property("text", "The updates could not be downloaded.")
    dialog.format_secondary_text("The update server does not answer. Try again later.")
    dialog.set_response_sensitive(Gtk.ResponseType.OK, False)
    dialog.run()
