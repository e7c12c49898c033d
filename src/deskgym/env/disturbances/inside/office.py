"""Prints the name of LibreOffice's current document if it is as it was loaded. With `lock`, makes it read-only."""

import sys

from deskgym.guest.cells_helper import connect

office = connect()
document = office.createInstance("com.sun.star.frame.Desktop").CurrentComponent
if hasattr(document, "isReadonly") and document.hasLocation() and not (document.isModified() or document.isReadonly()):
    print(document.Title)
    if "lock" in sys.argv:
        dispatcher = office.createInstance("com.sun.star.frame.DispatchHelper")
        dispatcher.executeDispatch(document.CurrentController.Frame, ".uno:EditDoc", "", 0, ())
