"""Makes docx files in Northgate's house style from a small markup.

A string is a paragraph, and a list of rows is a table with a header. A paragraph may start with `NEW_PAGE`, and then
with `% ` (title), `# `, `## `, `- ` (bullet), `1. ` (numbered; 1 starts a list), `^ ` (centred), `> ` (right-aligned),
or `!! ` and `! ` (text that only looks like a heading). Inside it are `**bold**`, `//italic//` and what `mark` makes.
"""

import io
import re
import zipfile
from collections.abc import Sequence
from random import Random
from typing import Literal
from xml.sax.saxutils import escape

from deskgym.suite._world import paragraph

Block = str | Sequence[Sequence[object]]
NEW_PAGE, LANDSCAPE_ENDS, PORTRAIT_ENDS = "\f", "\x0e", "\x0f"
"""The last two are blocks, each of which ends a section."""

_OFFICE = "http://schemas.openxmlformats.org"
_RELATED = f"{_OFFICE}/officeDocument/2006/relationships"
_SPACES = f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main" xmlns:r="{_RELATED}"'
_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"
_TABS = '<w:tabs><w:tab w:val="center" w:pos="4680"/><w:tab w:val="right" w:pos="9360"/></w:tabs>'
_NAVY = '<w:b/><w:color w:val="1F3864"/>'
_STYLES = {
    "Title": ('<w:spacing w:after="280"/>', f'{_NAVY}<w:sz w:val="48"/>'),
    "heading 1": ('<w:keepNext/><w:spacing w:before="320"/><w:outlineLvl w:val="0"/>', f'{_NAVY}<w:sz w:val="32"/>'),
    "heading 2": ('<w:keepNext/><w:spacing w:before="200"/><w:outlineLvl w:val="1"/>', f'{_NAVY}<w:sz w:val="26"/>'),
    "header": (_TABS, '<w:sz w:val="18"/>'),
    "footer": (_TABS, '<w:sz w:val="18"/>'),
    "footnote text": ("", '<w:sz w:val="18"/>'),
    "Table Contents": ('<w:spacing w:before="40" w:after="40"/>', ""),
}
_PREFIXES = {
    "%": ('<w:pStyle w:val="Title"/>', ""),
    "#": ('<w:pStyle w:val="heading1"/>', ""),
    "##": ('<w:pStyle w:val="heading2"/>', ""),
    "^": ('<w:jc w:val="center"/>', ""),
    ">": ('<w:jc w:val="right"/>', ""),
    "!!": ("", '<w:b/><w:sz w:val="34"/>'),
    "!": ("", '<w:b/><w:sz w:val="27"/>'),
}
_WHEN = 'w:date="2025-03-04T10:15:00Z"'


def mark(kind: Literal["footnote", "comment", "ins", "del", "field"], text: str, author: str = "") -> str:
    """A note, a comment, a tracked change or a field, to be put into a paragraph."""
    return f"\x02{kind}|{author}|{text}\x03"


def prose(rng: Random, count: int, sentences: int = 4) -> list[str]:
    """Paragraphs of office filler."""
    return [paragraph(rng, sentences) for _ in range(count)]


def _run(text: str, look: str = "", tag: str = "t") -> str:
    content = "<w:tab/>".join(f'<w:{tag} xml:space="preserve">{escape(it)}</w:{tag}>' for it in text.split("\t"))
    return f"<w:r><w:rPr>{look}</w:rPr>{content}</w:r>" if text else ""


def _styles() -> str:
    defaults = (
        '<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Carlito" w:hAnsi="Carlito"/><w:sz w:val="22"/>'
        '<w:lang w:val="en-US"/></w:rPr></w:rPrDefault><w:pPrDefault/></w:docDefaults>'
        '<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/>'
        '<w:pPr><w:spacing w:after="140"/></w:pPr></w:style>'
    )
    return defaults + "".join(
        f'<w:style w:type="paragraph" w:styleId="{name.replace(" ", "")}"><w:name w:val="{name}"/>'
        f'<w:basedOn w:val="Normal"/><w:qFormat/><w:pPr>{layout}</w:pPr><w:rPr>{look}</w:rPr></w:style>'
        for name, (layout, look) in _STYLES.items()
    )


def _numbering(lists: int) -> str:
    """The first list has bullets."""
    kinds = [("bullet", "•")] + [("decimal", "%1.")] * (lists - 1)
    return "".join(
        f'<w:abstractNum w:abstractNumId="{n}"><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="{kind}"/>'
        f'<w:lvlText w:val="{label}"/><w:pPr><w:ind w:left="720" w:hanging="360"/></w:pPr></w:lvl></w:abstractNum>'
        for n, (kind, label) in enumerate(kinds, 1)
    ) + "".join(f'<w:num w:numId="{n}"><w:abstractNumId w:val="{n}"/></w:num>' for n in range(1, lists + 1))


class _Writer:
    def __init__(self) -> None:
        self.parts: dict[str, str] = {}
        self.lists, self._marks = 1, 1

    def _mark(self, kind: str, author: str, text: str, look: str) -> str:
        self._marks += 1
        key = f'w:id="{self._marks}"'
        signed = f'{key} w:author="{author}" {_WHEN}'
        if kind == "field":
            return f'<w:fldSimple w:instr="{text}">{_run("1", look)}</w:fldSimple>'
        if kind in ("ins", "del"):
            return f"<w:{kind} {signed}>{_run(text, look, 't' if kind == 'ins' else 'delText')}</w:{kind}>"
        raised = '<w:rPr><w:vertAlign w:val="superscript"/></w:rPr>'
        if kind == "footnote":
            sign = f'<w:pPr><w:pStyle w:val="footnotetext"/></w:pPr><w:r>{raised}<w:footnoteRef/></w:r>'
            note = f"<w:footnote {key}><w:p>{sign}{_run(f' {text}')}</w:p></w:footnote>"
        else:
            note = f"<w:comment {signed}><w:p>{_run(text)}</w:p></w:comment>"
        self.parts[f"{kind}s"] = self.parts.get(f"{kind}s", "") + note
        return f"<w:r>{raised}<w:{kind}Reference {key}/></w:r>"

    def paragraph(self, text: str, layout: str = "", look: str = "") -> str:
        runs = ""
        for piece in re.split(r"(\x02.*?\x03|\*\*.*?\*\*|//.*?//)", text):
            if piece.startswith("\x02"):
                kind, author, content = piece[1:-1].split("|", 2)
                runs += self._mark(kind, author, content, look)
            elif emphasis := {"**": "<w:b/>", "//": "<w:i/>"}.get(piece[:2]):
                runs += _run(piece[2:-2], emphasis + look)
            else:
                runs += _run(piece, look)
        return f"<w:p><w:pPr>{layout}</w:pPr>{runs}</w:p>"

    def _table(self, rows: Sequence[Sequence[object]]) -> str:
        width, style = 9360 // len(rows[0]), '<w:pStyle w:val="TableContents"/>'
        sides = ("top", "left", "bottom", "right", "insideH", "insideV")
        borders = "".join(f'<w:{side} w:val="single" w:sz="4" w:color="A6A6A6"/>' for side in sides)
        found = f'<w:tblPr><w:tblW w:w="9360" w:type="dxa"/><w:tblBorders>{borders}</w:tblBorders></w:tblPr>'
        found += "<w:tblGrid>" + f'<w:gridCol w:w="{width}"/>' * len(rows[0]) + "</w:tblGrid>"
        for number, row in enumerate(rows):
            fill, look = ("", "") if number else ('<w:shd w:val="clear" w:fill="DEE6F2"/>', "<w:b/>")
            cell = f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{fill}</w:tcPr>'
            found += f"<w:tr>{''.join(f'{cell}{self.paragraph(str(it), style, look)}</w:tc>' for it in row)}</w:tr>"
        return f"<w:tbl>{found}</w:tbl>"

    def section(self, *, landscape: bool = False) -> str:
        running = "".join(
            f'<w:{kind}Reference w:type="default" r:id="{kind}"/>'
            for kind in ("header", "footer")
            if kind in self.parts
        )
        size = 'w:w="15840" w:h="12240" w:orient="landscape"' if landscape else 'w:w="12240" w:h="15840"'
        margins = 'w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" w:header="720" w:footer="720"'
        return f"<w:sectPr>{running}<w:pgSz {size}/><w:pgMar {margins}/></w:sectPr>"

    def block(self, block: Block) -> str:
        if not isinstance(block, str):
            return self._table(block)
        if block in (LANDSCAPE_ENDS, PORTRAIT_ENDS):
            return self.paragraph("", self.section(landscape=block == LANDSCAPE_ENDS))
        text, page = block.removeprefix(NEW_PAGE), "<w:pageBreakBefore/>" * block.startswith(NEW_PAGE)
        prefix, _, rest = text.partition(" ")
        if re.fullmatch(r"-|\d+\.", prefix):
            self.lists += prefix == "1."
            item = f'<w:numPr><w:ilvl w:val="0"/><w:numId w:val="{1 if prefix == "-" else self.lists}"/></w:numPr>'
            return self.paragraph(rest, page + item)
        if prefix in _PREFIXES:
            return self.paragraph(rest, _PREFIXES[prefix][0] + page, _PREFIXES[prefix][1])
        return self.paragraph(text, page)


def _relationships(targets: dict[str, str]) -> str:
    each = (f'<Relationship Id="{kind}" Type="{_RELATED}/{kind}" Target="{to}.xml"/>' for kind, to in targets.items())
    return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{"".join(each)}</Relationships>'


def paper(blocks: Sequence[Block], *, header: str = "", footer: str = "") -> bytes:
    """A docx file on US Letter. The same arguments give the same bytes."""
    writer = _Writer()
    for kind, text in (("header", header), ("footer", footer)):
        if text:
            writer.parts[kind] = writer.paragraph(text, f'<w:pStyle w:val="{kind}"/>')
    body = "".join(map(writer.block, blocks)) + writer.section()
    mode = 'w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"'
    parts = writer.parts | {"styles": _styles(), "numbering": _numbering(writer.lists)}
    parts["settings"] = f"<w:compat><w:compatSetting {mode}/></w:compat>"
    if "footnotes" in parts:  # Readers count on the two separators coming first.
        kinds = enumerate(("separator", "continuationSeparator"))
        rules = (
            f'<w:footnote w:type="{it}" w:id="{n}"><w:p><w:r><w:{it}/></w:r></w:p></w:footnote>' for n, it in kinds
        )
        parts["footnotes"] = "".join(rules) + parts["footnotes"]
    members = {"word/_rels/document.xml.rels": _relationships({kind: kind for kind in parts})}
    members["_rels/.rels"] = _relationships({"officeDocument": "word/document"})
    types = '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    for kind, content in (parts | {"document": f"<w:body>{body}</w:body>"}).items():
        root = {"header": "hdr", "footer": "ftr"}.get(kind, kind)
        members[f"word/{kind}.xml"] = f"<w:{root} {_SPACES}>{content}</w:{root}>"
        name = "document.main" if kind == "document" else kind
        types += f'<Override PartName="/word/{kind}.xml" ContentType="{_TYPE}.{name}+xml"/>'
    members["[Content_Types].xml"] = f'<Types xmlns="{_OFFICE}/package/2006/content-types">{types}</Types>'
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), f'<?xml version="1.0" encoding="UTF-8"?>{content}')
    return output.getvalue()
