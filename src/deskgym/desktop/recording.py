"""A video of the screen, made on the host from screenshots, where the agent cannot reach it."""

import io
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from fractions import Fraction

from PIL import Image

from deskgym.core.errors import HarnessError, SessionWrecked
from deskgym.core.optional import needing

_MOVING_SECONDS, _STILL_SECONDS = 0.2, 0.5
_TICK = Fraction(1, 1000)


def require() -> None:
    """Refuses if the extra is missing. Call it before a desktop starts."""
    with needing("Filming the screen", "'deskgym[media]'"):
        import av  # noqa: F401


class Recorder:
    """Records from its making until `end`. A frame is encoded only when the picture has changed."""

    def __init__(self, screenshot: Callable[[], bytes]) -> None:
        require()
        self._screenshot = screenshot
        self._first, self._began = screenshot(), time.monotonic()
        self._ending = threading.Event()
        self._video: Future[bytes] = Future()
        threading.Thread(target=self._record, name="deskgym-recorder", daemon=True).start()

    def end(self) -> bytes:
        import av

        self._ending.set()
        try:
            return self._video.result()
        except av.FFmpegError as error:
            raise HarnessError(f"The screen could not be filmed: {error}") from error

    def _record(self) -> None:
        try:
            self._video.set_result(self._encode())
        except BaseException as error:  # noqa: BLE001 - raised again by `end`
            self._video.set_exception(error)

    def _pictures(self) -> Iterator[tuple[bytes, float]]:
        """Each new picture with its time, and the last one again at the end."""
        shown, pause, ended = self._first, _MOVING_SECONDS, False
        yield shown, 0
        while not ended:
            ended = self._ending.wait(pause)
            try:
                picture = self._screenshot()
            except SessionWrecked:  # The episode is still graded, and its video ends here.
                picture, ended = shown, True
            pause = _STILL_SECONDS if picture == shown else _MOVING_SECONDS
            if ended or picture != shown:
                yield (shown := picture), time.monotonic() - self._began

    def _encode(self) -> bytes:
        import av

        with tempfile.TemporaryFile() as file:
            with av.open(file, "w", format="mp4") as container:
                stream = container.add_stream("h264", rate=5, options={"preset": "ultrafast", "tune": "zerolatency"})
                width, height = Image.open(io.BytesIO(self._first), formats=["PNG"]).size
                stream.width, stream.height, stream.pix_fmt = width // 2 * 2, height // 2 * 2, "yuv420p"
                stream.codec_context.time_base = stream.time_base = _TICK
                stream.codec_context.thread_count = 1
                decoder, tick = av.CodecContext.create("png", "r"), -1
                for picture, seconds in self._pictures():
                    (frame,) = decoder.decode(av.Packet(picture))
                    tick = max(tick + 1, round(seconds / _TICK))
                    frame.pts, frame.time_base = tick, _TICK
                    frame.pict_type = av.video.frame.PictureType.NONE  # Or every frame would be a key frame.
                    container.mux(stream.encode(frame))
                container.mux(stream.encode())
            file.seek(0)
            return file.read()
