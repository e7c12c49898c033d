"""Prints the name of LibreOffice's current document if it is as it was loaded. With `lock`, makes it read-only."""

import sys

import uno

from deskgym.guest.cells_helper import connect

office = connect()
document = office.createInstance("com.sun.star.frame.Desktop").CurrentComponent
if hasattr(document, "isReadonly") and document.hasLocation() and not (document.isModified() or document.isReadonly()):
    print(document.Title)
    if "lock" in sys.argv:
        command = uno.createUnoStruct("com.sun.star.util.URL", Complete=".uno:EditDoc")
        _, command = office.createInstance("com.sun.star.util.URLTransformer").parseStrict(command)
        # Queued for the main loop. Run on the connection's thread, it sometimes hangs LibreOffice.
        queued = uno.createUnoStruct("com.sun.star.beans.PropertyValue", Name="SynchronMode", Value=False)
        document.CurrentController.Frame.queryDispatch(command, "", 0).dispatch(command, (queued,))
