"""Makes `desktop_env` deskgym's, whatever a script puts on its path. Python imports this module as it starts."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec

_HERE = os.path.dirname(__file__)


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        installed = os.path.dirname(os.path.dirname(_HERE))
        return PathFinder.find_spec(name, [installed]) if name == "desktop_env" else None


sys.meta_path.insert(0, _Finder())

# This module hides the system's or the user's own, if there is one.
_hidden = PathFinder.find_spec(__name__, [folder for folder in sys.path if folder != _HERE])
if _hidden and _hidden.loader:
    _hidden.loader.exec_module(module_from_spec(_hidden))
