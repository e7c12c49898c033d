"""Which PyAutoGUI scripts count as using only the mouse and keyboard.

A script may compute whatever it likes, with variables, loops and functions of its own. It must not be able to reach
files, processes or the network. Python reaches those through imports, built-in functions and attributes, so each of
the three has a list of what is allowed. Attributes are known by their names alone, whatever object they belong to.
"""

import ast
import builtins
import math
from string import Formatter

_MODULES = {"pyautogui", "pyperclip", "time", "math", "random", "string", "datetime"}
_SETTINGS = {"PAUSE", "FAILSAFE", "MINIMUM_DURATION", "MINIMUM_SLEEP"}
_MODULE_MEMBERS = """
click leftClick rightClick middleClick doubleClick tripleClick mouseDown mouseUp move moveTo moveRel drag dragTo dragRel
scroll hscroll vscroll write typewrite press hotkey shortcut keyDown keyUp hold size position onScreen Point x y width
height linear easeInQuad easeOutQuad easeInOutQuad LEFT MIDDLE RIGHT FailSafeException copy paste
sleep time monotonic perf_counter strftime random randint randrange uniform choice
ascii_letters ascii_lowercase ascii_uppercase digits
date datetime timedelta now today strptime isoformat weekday year month day hour minute days
"""
_METHODS = {name for kind in (str, list, dict, set, math) for name in dir(kind) if not name.startswith("_")}
_ATTRIBUTES = {*_SETTINGS, *_MODULE_MEMBERS.split(), *_METHODS} - {"format", "format_map"}
_FUNCTIONS = """
abs all any bin bool bytes chr dict dir divmod enumerate exit filter float format hash hex id input int isinstance iter
len list map max min next ord pow print quit range repr reversed round set slice sorted str sum tuple zip
"""
_EXCEPTIONS = {name for name, kind in vars(builtins).items() if isinstance(kind, type) and issubclass(kind, Exception)}
# The module `site` adds `help` and `license` to a desktop's Python, whether or not this process has them.
_FORBIDDEN_NAMES = {*dir(builtins), "help", "license"} - {*_FUNCTIONS.split(), *_EXCEPTIONS, "_"}
_STATEMENTS = (
    ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.For, ast.While, ast.If, ast.Break, ast.Continue, ast.Pass,
    ast.FunctionDef, ast.Return, ast.Global, ast.Nonlocal, ast.Try, ast.Raise, ast.Assert, ast.With,
)  # fmt: skip


def _has_plain_fields(template: str) -> bool:
    """A field of `str.format` such as `{0.name}` would read any attribute."""
    fields = [(name or "", spec or "") for _, name, spec, _ in Formatter().parse(template)]
    return not any({".", "["} & set(name) or "{" in spec for name, spec in fields)


def _is_allowed(node: ast.AST) -> bool:
    match node:
        case ast.Import(names=names):
            return all(name.name in _MODULES for name in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            return not level and module in _MODULES and all(name.name in _ATTRIBUTES for name in names)
        case ast.Name(id=name):
            return name == "__name__" or not (name in _FORBIDDEN_NAMES or name.startswith("__"))
        case ast.Attribute(value=ast.Constant(value=str(template)), attr="format"):
            return _has_plain_fields(template)
        case ast.Attribute(attr=name, ctx=context):
            return name in (_ATTRIBUTES if isinstance(context, ast.Load) else _SETTINGS)
    return isinstance(node, _STATEMENTS) or not isinstance(node, ast.stmt)


def forbidden_part(source: str) -> str:
    """Return the first piece of a script that goes beyond mouse and keyboard, or nothing if there is none."""
    try:
        forbidden = (node for node in ast.walk(ast.parse(source)) if not _is_allowed(node))
        return next((ast.unparse(node).partition("\n")[0][:100] for node in forbidden), "")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return "code that cannot be parsed"
