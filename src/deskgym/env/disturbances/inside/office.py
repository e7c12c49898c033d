"""Prints the name of LibreOffice's current document if it is as it was loaded. With `lock`, makes it read-only."""

import sys

import uno

local = uno.getComponentContext()
resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
office = resolver.resolve("uno:pipe,name=deskgym;urp;StarOffice.ComponentContext")
document = office.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", office).CurrentComponent
if hasattr(document, "isReadonly") and document.hasLocation() and not (document.isModified() or document.isReadonly()):
    print(document.Title)
    if "lock" in sys.argv:
        dispatcher = office.ServiceManager.createInstance("com.sun.star.frame.DispatchHelper")
        dispatcher.executeDispatch(document.CurrentController.Frame, ".uno:EditDoc", "", 0, ())
