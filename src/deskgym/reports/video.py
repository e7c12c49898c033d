"""A stored episode as MP4 or GIF, a frame for each step, with its actions drawn."""

import io
import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain

from PIL import Image, ImageDraw, ImageFont

from deskgym.core.errors import UsageError, nearest
from deskgym.core.optional import needing
from deskgym.core.terminal import printable
from deskgym.reports.film import Frame, Mark, frames, picture
from deskgym.reports.run import Run
from deskgym.runs.records import Key
from deskgym.runs.stored import StoredRun

WIDTHS = {"mp4": 1920, "gif": 960}
MAX_GIF_STEPS = 1000
"""All its frames are in memory at once."""
_MARK = "#e5174f"


def _draw(canvas: ImageDraw.ImageDraw, mark: Mark, scale: float, unit: int) -> None:
    (x0, y0), (x, y) = ((point[0] * scale, point[1] * scale) for point in (mark.start, mark.end))
    for colour, width in (("white", 3 * unit), (_MARK, 2 * unit)):
        if mark.start == mark.end:
            radius = unit * (10 if mark.kind == "click" else 5) + width / 2
            canvas.ellipse((x - radius, y - radius, x + radius, y + radius), outline=colour, width=width)
        else:
            barbs = (math.atan2(y0 - y, x0 - x) + side for side in (-0.5, 0.5))
            for end in ((x0, y0), *((x + 12 * unit * math.cos(it), y + 12 * unit * math.sin(it)) for it in barbs)):
                canvas.line((end, (x, y)), colour, width)


def _drawn(frame: Frame, screen: Image.Image | None, size: tuple[int, int]) -> Image.Image:
    unit = max(1, round(size[0] / 960))
    image = Image.new("RGB", (size[0], size[1] + 32 * unit), "#16181d")
    canvas, font = ImageDraw.Draw(image), ImageFont.load_default(16 * unit)
    if screen:
        image.paste(screen.resize(size))
        for mark in frame.marks:
            _draw(canvas, mark, size[0] / screen.width, unit)
    else:
        canvas.text((size[0] / 2, size[1] / 2), "No screenshot", "white", font, anchor="mm")
    caption = printable(f"{frame.number}: {frame.caption}" if frame.step else frame.caption)[:200]
    caption = caption.encode("ascii", "backslashreplace").decode()  # Pillow's own font has little else.
    canvas.text((10 * unit, size[1] + 16 * unit), caption, "white", font, anchor="lm")
    return image


def _screen(folder: StoredRun, place: str, frame: Frame) -> Image.Image | None:
    try:
        return picture(folder, f"{place}/{frame.seen.files.get('screenshot', '')}")
    except UsageError:  # Its frame says so.
        return None


def _mp4(images: Iterator[Image.Image], file: io.BytesIO) -> None:
    with needing("An MP4 file, unlike a GIF,", "'deskgym[media]'"):
        import av

    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("h264", rate=Fraction(1), options={"preset": "veryfast"})
        (stream.width, stream.height), stream.pix_fmt = (first := next(images)).size, "yuv420p"
        for image in chain([first], images):
            container.mux(stream.encode(av.VideoFrame.from_image(image)))  # type: ignore[no-untyped-call]
        container.mux(stream.encode())


def video(run: Run, key: Key, kind: str, attempt: int | None = None) -> bytes:
    """Each frame shows for a second."""
    if kind not in WIDTHS:
        raise UsageError(f"A video ends in .mp4 or .gif, not in .{kind}.")
    attempt = attempt or run.folder.attempts(key)
    place, film = run.folder.place(key, attempt), frames(run.folder.trail(key, attempt))
    if not (first := next(filter(None, (_screen(run.folder, place, frame) for frame in film)), None)):
        raise UsageError(f"{key[0]}, seed {key[1]}, has no screenshot to make a video of.")
    if kind == "gif" and len(film) > MAX_GIF_STEPS + 1:
        raise UsageError(f"A GIF holds at most {MAX_GIF_STEPS} steps: export this episode as MP4.")
    width = min(first.width, WIDTHS[kind])
    size = max(2, width // 2 * 2), max(2, first.height * width // first.width // 2 * 2)
    images, file = (_drawn(frame, _screen(run.folder, place, frame), size) for frame in film), io.BytesIO()
    if kind == "mp4":
        _mp4(images, file)
    else:
        next(images).save(file, "GIF", save_all=True, append_images=images, duration=1000, loop=0)
    return file.getvalue()


def chosen(runs: list[Run], task: str | None, seed: int | None) -> tuple[Run, Key]:
    """The one episode that the user means."""
    planned = [(run, key) for run in runs for key in run.manifest.episodes]
    if task is not None and task not in (names := {key[0] for _, key in planned}):
        raise UsageError(f"The run has no task {task!r}.{nearest(task, names)}")
    if len(found := [(run, key) for run, key in planned if task in (None, key[0]) and seed in (None, key[1])]) != 1:
        raise UsageError(f"That names {len(found)} episodes: name one, by its run's folder, --task and --seed.")
    return found[0]
