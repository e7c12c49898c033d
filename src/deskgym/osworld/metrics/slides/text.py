"""The text of a pair of shapes, tables or slides. Each function yields the differences that it finds."""

from collections.abc import Iterator
from typing import Any

from pptx.enum.text import PP_ALIGN

from deskgym.osworld.metrics.slides.deck import A, text_shapes
from deskgym.osworld.metrics.slides.options import Options

Pair = tuple[Any, Any]


def unlike(what: str, actual: object, expected: object) -> Iterator[str]:
    if actual != expected:
        yield f"{what} is {actual!r:.100}, not {expected!r:.100}"


def _paragraphs(frames: Pair) -> Iterator[Pair]:
    return zip(frames[0].paragraphs, frames[1].paragraphs, strict=True)


def _paragraph_count(frames: Pair) -> Iterator[str]:
    return unlike("the number of paragraphs", *(len(frame.paragraphs) for frame in frames))


def _alignment(paragraphs: Pair) -> Iterator[str]:
    return unlike("the alignment", *((it.alignment or PP_ALIGN.LEFT).name for it in paragraphs))


def _runs(paragraphs: Pair) -> Pair:
    actual, expected = paragraphs
    return (actual.runs, expected.runs) if actual.text.strip() or expected.text.strip() else ((), ())


def run_pairs(frames: Pair) -> list[Pair]:
    return [pair for paragraphs in _paragraphs(frames) for pair in zip(*_runs(paragraphs), strict=False)]


def _run(runs: Pair, options: Options, in_table: bool) -> Iterator[str]:
    """In a table, fewer things are compared, and of the options only that for colour counts."""
    fonts, of = [run.font for run in runs], f"of {runs[0].text!r:.40}"
    if options.examine_font_name and not in_table:
        yield from unlike(f"the font {of}", *(font.name for font in fonts))
    if options.examine_font_size and not in_table:
        yield from unlike(f"the size {of}", *(font.size and font.size.pt for font in fonts))
    if options.examine_font_bold or in_table:
        yield from unlike(f"bold {of}", *(bool(font.bold) for font in fonts))
    if options.examine_font_italic or in_table:
        yield from unlike(f"italic {of}", *(bool(font.italic) for font in fonts))
    colours = [run._r.xpath("string(a:rPr/a:solidFill/a:srgbClr/@val)").upper() for run in runs]
    if options.examine_color_rgb and all(colours):
        yield from unlike(f"the colour {of}", *colours)
    if options.examine_font_underline or in_table:
        lines = [font.underline for font in fonts]
        yield from unlike(f"the underline {of}", *([it is True for it in lines] if None in lines else lines))
    if options.examine_strike_through and not in_table:
        yield from unlike(f"the strike {of}", *(font._rPr.get("strike", "noStrike") for font in fonts))


def _formats(paragraphs: Pair, options: Options, in_table: bool) -> Iterator[str]:
    runs = _runs(paragraphs)
    if options.examine_run_count:
        yield from unlike(f"the number of runs in {paragraphs[0].text!r:.40}", *map(len, runs))
    for pair in zip(*runs, strict=False):
        yield from _run(pair, options, in_table)


def cell_frames(tables: Pair) -> Iterator[Pair]:
    actual, expected = tables
    for row in range(len(actual.rows)):
        for column in range(len(actual.columns)):
            yield actual.cell(row, column).text_frame, expected.cell(row, column).text_frame


def in_tables(tables: Pair, options: Options) -> Iterator[str]:
    yield from unlike("the count of rows and columns", *((len(it.rows), len(it.columns)) for it in tables))
    for frames in cell_frames(tables):
        yield from _paragraph_count(frames)
        for paragraphs in _paragraphs(frames):
            yield from _formats(paragraphs, options, in_table=True)


def _outline(frames: Pair, options: Options) -> Iterator[str]:
    if options.examine_text:
        yield from unlike("the text", *(frame.text.strip() for frame in frames))
    yield from _paragraph_count(frames)
    for paragraphs in _paragraphs(frames) if options.examine_alignment else ():
        yield from _alignment(paragraphs)


def in_shapes(frames: Pair, options: Options) -> Iterator[str]:
    yield from _outline(frames, options)
    for paragraphs in _paragraphs(frames):
        if options.examine_text:
            yield from unlike("a paragraph", *(it.text for it in paragraphs))
        if options.examine_indent and max(levels := [it.level for it in paragraphs]) > 1:
            yield from unlike(f"the level of {paragraphs[0].text!r:.40}", *levels)
        yield from _formats(paragraphs, options, in_table=False)


def in_groups(slides: Pair, options: Options) -> Iterator[str]:
    shapes = [list(text_shapes(slide.shapes)) for slide in slides]
    yield from unlike("the number of text shapes", *map(len, shapes))
    for actual, expected in zip(*shapes, strict=True) if options.examine_alignment else ():
        yield from _outline((actual.text_frame, expected.text_frame), options)


def _bulleted(slide: Any) -> Iterator[tuple[str, ...]]:
    for paragraph in slide.element.iter(f"{A}p"):
        if (text := "".join(piece.text for piece in paragraph.iter(f"{A}t"))).strip():
            bullet = paragraph.find(f"{A}pPr/{A}buChar")
            yield (text,) if bullet is None else (text, bullet.get("char"), bullet.getparent().get("lvl", "0"))


def in_bullets(slides: Pair) -> Iterator[str]:
    """As in OSWorld, one empty piece of text turns this off."""
    if all(piece.text for slide in slides for piece in slide.element.iter(f"{A}t")):
        actual, expected = (list(_bulleted(slide)) for slide in slides)
        yield from unlike("the number of paragraphs with text", len(actual), len(expected))
        for pair in zip(actual, expected, strict=True):
            yield from unlike("a paragraph with its bullet and level", *pair)
