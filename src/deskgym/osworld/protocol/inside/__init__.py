"""Code that is sent to a guest as text and runs there, never here.

A module stands alone, and keeps to Python 3.8 and to the libraries that OSWorld's own server needs.
"""

from functools import cache
from importlib.resources import files


@cache
def source(module: str) -> str:
    return files(__name__).joinpath(f"{module}.py").read_text(encoding="utf-8")
