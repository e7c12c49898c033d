"""OSWorld's accessibility XML as a model is shown it: filtered, as a table, or as marks on the screenshot."""

import io
import re
from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from PIL import Image, ImageDraw, ImageFont

from deskgym.osworld.protocol.tree import namespace

_ENDINGS = "item button heading label scrollbar searchbox textbox link tabelement textfield textarea menu"
_TAGS = """
alert canvas check-box combo-box entry icon image paragraph scroll-bar section slider static table-cell terminal text
netuiribbontab start trayclockwclass traydummysearchcontrol uiimage uiproperty uiribboncommandbar
"""
_WANTED = re.compile(f"document.*|.*({'|'.join(_ENDINGS.split())})|{'|'.join(_TAGS.split())}")
_HEADER = "tag\tname\ttext\tclass\tdescription\tposition (top-left x&y)\tsize (w&h)"
_ESCAPES = str.maketrans({"\t": r"\t", "\n": r"\n", "\r": r"\r"})


def _get(node: Element, platform: str, group: str, name: str) -> str:
    if platform not in ("ubuntu", "windows"):
        raise ValueError(f"The platform is 'ubuntu' or 'windows', not {platform!r}.")
    return node.get(f"{{{namespace(platform, group)}}}{name}", "")


def _box(node: Element, platform: str) -> list[int] | None:
    """The guest's text is read as numbers, never evaluated."""
    text = _get(node, platform, "component", "screencoord") + _get(node, platform, "component", "size")
    match = re.fullmatch(r"\(\s*(-?\d{1,10}),\s*(-?\d{1,10})\s*\)" * 2, text)
    return list(map(int, match.groups())) if match else None


def judge_node(node: Element, platform: str = "ubuntu", check_image: bool = False) -> bool:
    def has(state: str) -> bool:
        return _get(node, platform, "state", state) == "true"

    return bool(
        has("visible")
        and (has("showing") or platform == "windows")
        and _WANTED.fullmatch(node.tag)
        and any(map(has, ("enabled", "editable", "expandable", "checkable")))
        and (node.get("name") or node.text or (check_image and node.get("image") == "true"))
        and (box := _box(node, platform))
        and min(box[:2]) >= 0
        and min(box[2:]) > 0
    )


def filter_nodes(root: Element, platform: str = "ubuntu", check_image: bool = False) -> list[Element]:
    return [node for node in root.iter() if judge_node(node, platform, check_image)]


def find_leaf_nodes(xlm_file_str: str | None) -> list[Element]:
    return [node for node in ElementTree.fromstring(xlm_file_str).iter() if not len(node)] if xlm_file_str else []


def _cells(node: Element, platform: str) -> list[str]:
    """Tag, name and text."""
    text = node.text or ""
    if not text and _get(node, "windows", "class", "class").endswith("EditWrapper"):
        text = _get(node, platform, "value", "value")
    quoted = '"{}"'.format(text.replace('"', '""')) if '"' in text or not text else text
    return [node.tag, node.get("name", ""), quoted]


def _table(header: str, rows: Iterable[list[str]]) -> str:
    return "\n".join([header, *("\t".join(cell.translate(_ESCAPES) for cell in row) for row in rows)])


def linearize_accessibility_tree(accessibility_tree: str, platform: str = "ubuntu") -> str:
    def row(node: Element) -> list[str]:
        place = (_get(node, platform, "component", name) for name in ("screencoord", "size"))
        return [*_cells(node, platform), _get(node, "windows", "class", "class"), "", *place]

    return _table(_HEADER, map(row, filter_nodes(ElementTree.fromstring(accessibility_tree), platform)))


def draw_bounding_boxes(
    nodes: Iterable[Element], image_file_content: bytes, down_sampling_ratio: float = 1.0, platform: str = "ubuntu"
) -> tuple[list[list[int]], list[Element], str, bytes]:
    """The marks in the original's pixels, their nodes, their table and the PNG. A node of one flat colour gets none."""
    image = Image.open(io.BytesIO(image_file_content), formats=["PNG", "JPEG"]).convert("RGB")
    image = image.resize((int(image.width * down_sampling_ratio), int(image.height * down_sampling_ratio)))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(15)
    marks, marked = [], []
    for node in nodes:
        if not (box := _box(node, platform)):
            continue
        x, y, width, height = (int(value * down_sampling_ratio) for value in box)
        right, bottom = min(x + width, image.width), min(y + height, image.height)
        if x >= right or y >= bottom or image.crop((max(x, 0), max(y, 0), right, bottom)).getcolors(1):
            continue
        marks.append(box)
        marked.append(node)
        draw.rectangle((x, y, right, bottom), outline="red")
        draw.rectangle(draw.textbbox((x, bottom), str(len(marks)), font, anchor="lb"), fill="black")
        draw.text((x, bottom), str(len(marks)), "white", font, anchor="lb")
    image.save(output := io.BytesIO(), "PNG", compress_level=1)
    rows = ([str(number), *_cells(node, platform)] for number, node in enumerate(marked, 1))
    return marks, marked, _table("index\ttag\tname\ttext", rows), output.getvalue()


def tag_screenshot(
    screenshot: bytes, accessibility_tree: str, platform: str = "ubuntu"
) -> tuple[list[list[int]], list[Element], bytes, str]:
    """As `draw_bounding_boxes`, but with the PNG before the table."""
    nodes = filter_nodes(ElementTree.fromstring(accessibility_tree), platform, check_image=True)
    marks, marked, table, png = draw_bounding_boxes(nodes, screenshot, platform=platform)
    return marks, marked, png, table
