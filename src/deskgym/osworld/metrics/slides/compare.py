"""`compare_pptx_files`. Only the first difference is taken, so each step may assume that those before it found none."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import pptx
from pptx.enum.shapes import MSO_SHAPE_TYPE

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.osworld.faults import both
from deskgym.osworld.files import File, blaming
from deskgym.osworld.metrics.slides import geometry, text
from deskgym.osworld.metrics.slides.colours import Palette, clash
from deskgym.osworld.metrics.slides.deck import NOT_RGB, background, deck, has_text
from deskgym.osworld.metrics.slides.options import Options
from deskgym.osworld.metrics.slides.text import Pair, unlike
from deskgym.osworld.parts import metric


def _backdrop(file: File, slide: Any, number: int) -> tuple[str | None, str]:
    """The background and the notes. OSWorld reads both, and can fail on them, even if it does not compare them."""
    with blaming(file, "presentation"):
        if (colour := background(slide)) == NOT_RGB:
            raise BadResult(f"The background of slide {number} is not an RGB colour, which OSWorld cannot compare.")
        if (notes := slide.notes_slide.notes_text_frame) is None:
            raise BadResult(f"The notes of slide {number} have no place for text, which OSWorld cannot compare.")
        return colour and str(colour), notes.text.strip()


@dataclass(frozen=True)
class _Comparison:
    files: tuple[File, File]
    options: Options
    corrected: bool

    def _colours(self, slides: Pair, runs: list[Pair]) -> Iterator[str]:
        """OSWorld lets a run without an RGB colour of its own match any colour."""
        if self.corrected and self.options.examine_color_rgb and runs:
            ours, theirs = map(Palette, slides)
            for actual, expected in runs:
                shown = actual.text.strip() and actual.text == expected.text
                if shown and (fault := clash(ours.colours(actual._r), theirs.colours(expected._r))):
                    yield f"{actual.text!r:.40} {fault}"

    def _shapes(self, shapes: Pair, number: int, runs: list[Pair], table_runs: list[Pair]) -> Iterator[str]:
        actual, expected = shapes
        with blaming(self.files[0], "presentation"):
            is_table = actual.shape_type == MSO_SHAPE_TYPE.TABLE
        with blaming(self.files[1], "presentation"):
            kind = expected.shape_type if self.options.enable_debug or is_table else None
        yield from geometry.differences(actual, expected, number, self.options, self.corrected)
        if is_table:
            yield from unlike("its kind", MSO_SHAPE_TYPE.TABLE.name, kind and kind.name)
            tables = actual.table, expected.table
            yield from text.in_tables(tables, self.options)
            table_runs += [pair for frames in text.cell_frames(tables) for pair in text.run_pairs(frames)]
        elif has_text(actual) and has_text(expected):
            frames = actual.text_frame, expected.text_frame
            yield from text.in_shapes(frames, self.options)
            runs += text.run_pairs(frames)

    def _slides(self, slides: Pair, number: int) -> Iterator[str]:
        wanted, found = (_backdrop(self.files[side], slides[side], number) for side in (1, 0))
        if self.options.examine_background_color:
            yield from unlike("the background", found[0], wanted[0])
        if self.options.examine_note:
            yield from unlike("the note", found[1], wanted[1])
        yield from unlike("the number of shapes", *(len(slide.shapes) for slide in slides))
        runs: list[Pair] = []
        table_runs: list[Pair] = []
        for shapes in zip(slides[0].shapes, slides[1].shapes, strict=True):
            for fault in self._shapes(shapes, number, runs, table_runs):
                yield f"in {shapes[0].name!r:.40}, {fault}"
        if runs and self.options.examine_bullets:
            yield from text.in_bullets(slides)
        yield from text.in_groups(slides, self.options)
        yield from self._colours(slides, runs + table_runs)

    def differences(self, decks: Pair) -> Iterator[str]:
        if self.options.examine_number_of_slides:
            yield from unlike("The number of slides", *(len(it.slides) for it in decks))
        for number, slides in enumerate(zip(decks[0].slides, decks[1].slides, strict=False), 1):
            yield from (f"On slide {number}, {fault}" for fault in self._slides(slides, number))


@metric("slides")
def compare_pptx_files(result: File, expected: File, **options: Any) -> Verdict:
    known = Options(**{field.name: options[field.name] for field in fields(Options) if field.name in options})
    if result is None and known.examine_number_of_slides and len(deck(expected).slides):
        return Verdict(0, "There is no such file on the desktop.")
    # As in OSWorld, a file that the desktop did not have opens as a presentation without slides.
    reference, found = (pptx.Presentation() if file is None else deck(file) for file in (expected, result))

    def judge(corrected: bool) -> Verdict:
        fault = next(_Comparison((result, expected), known, corrected).differences((found, reference)), None)
        return Verdict(0, f"{fault}.") if fault else Verdict(1, "The slides are as expected.")

    return both(judge)
