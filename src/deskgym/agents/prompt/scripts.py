"""PyAutoGUI source, rewritten from a model's coordinates and marks to the screen's pixels."""

import ast
import re
from collections.abc import Mapping, Sequence

from deskgym.agents.frames import Frame
from deskgym.core.actions import Point
from deskgym.core.errors import ActionError
from deskgym.core.observation import Element

_ABSOLUTE = "click leftClick rightClick middleClick doubleClick tripleClick moveTo dragTo mouseDown mouseUp"
_RELATIVE = ("move", "moveRel", "drag", "dragRel")
# Where x stands among a function's arguments. Then comes y.
_PLACES = dict.fromkeys([*_ABSOLUTE.split(), *_RELATIVE], 0) | dict.fromkeys(("scroll", "hscroll", "vscroll"), 1)
_AXES = {"x": 0, "y": 1, "xOffset": 0, "yOffset": 1}
_TAG = re.compile(r"tag_(\d{1,9})")


def _tags(node: ast.AST) -> set[int]:
    return {int(tag[1]) for it in ast.walk(node) if isinstance(it, ast.Name) and (tag := _TAG.fullmatch(it.id))}


def _scaled(node: ast.expr, factors: Sequence[float], centres: Mapping[str, Point]) -> ast.expr:
    """`factors` has one for a number, or two if the value may be a point. A plain value stays plain."""
    match node:
        case ast.Name(id=name) if name in centres:
            return ast.Tuple([ast.Constant(each) for each in centres[name]])
        case ast.Tuple(elts=[first, second]) | ast.List(elts=[first, second]):
            return ast.Tuple([_scaled(first, factors[:1], {}), _scaled(second, factors[-1:], {})])
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant() as inner):
            return ast.UnaryOp(ast.USub(), _scaled(inner, factors, {}))
        case ast.Constant(value=int() | float() as value):
            return ast.Constant(round(value * factors[0]))
        case ast.Constant():
            return node
        case ast.Starred(value=inner):
            return ast.Starred(_scaled(inner, factors, centres))
    source, x, y = ast.unparse(node), factors[0], factors[-1]
    either = f"(lambda v: (round(v[0] * {x}), round(v[1] * {y})) if isinstance(v, (tuple, list)) else round(v * {x}))"
    return ast.parse(f"{either}({source})", mode="eval").body


class _Scaling(ast.NodeTransformer):
    def __init__(self, frame: Frame, centres: Mapping[str, Point]) -> None:
        self._factors, self._centres = frame.factors, centres

    def visit_Call(self, call: ast.Call) -> ast.Call:
        self.generic_visit(call)
        match call.func:
            case ast.Attribute(value=ast.Name(id=owner), attr=name) if name in _PLACES and owner != "shutil":
                first = _PLACES[name]
            case ast.Name(id=name) if name in _PLACES:
                first = _PLACES[name]
            case _:
                return call
        for axis, argument in enumerate(call.args[first : first + 2]):
            call.args[first + axis] = _scaled(argument, self._factors[axis:], self._centres)
            if isinstance(argument, ast.Starred):
                break
        for keyword in call.keywords:
            if keyword.arg in _AXES:
                keyword.value = _scaled(keyword.value, self._factors[_AXES[keyword.arg] :], self._centres)
        return call


def for_screen(source: str, module: ast.Module, frame: Frame, tree: Sequence[Element]) -> str:
    """`tag_7` is the centre of element 7. It is given in the model's units, and scaled like any other point."""
    centres = {element.id: element.box.centre for element in tree if element.box}
    marks = ""
    for tag in sorted(_tags(module)):
        if tag not in centres:
            raise ActionError(f"There is no element {tag} on the screen.")
        x, y = (pixel / factor for pixel, factor in zip(centres[tag], frame.factors, strict=True))
        marks += f"tag_{tag} = ({x:g}, {y:g})\n"
    scaling = _Scaling(frame, {f"tag_{tag}": centre for tag, centre in centres.items()})
    return marks + (source if frame.units == frame.screen else ast.unparse(scaling.visit(module)))
