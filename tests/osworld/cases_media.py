"""Cases for the metrics of pictures, sound and video, and of GIMP's and VLC's settings."""

import io
import struct
from dataclasses import replace
from functools import cache
from pathlib import Path

import av
import numpy as np
from cases_documents import cases
from metric_cases import Case, Doc
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps


def scene(seed, size=(48, 48)):
    return Image.fromarray(np.random.default_rng(seed).integers(40, 200, (8, 8, 3), np.uint8)).resize(size)


def png(image, name="a.png", **options):
    image.save(buffer := io.BytesIO(), "PNG", **options)
    return Doc(name, buffer.getvalue())


def plain(colour, size=(48, 48), mode="RGB"):
    return png(Image.new(mode, size, colour))


def boxes(*found, background="white", size=(100, 100)):
    image = Image.new("RGB", size, background)
    for colour, box in found:
        image.paste(colour, box)
    return png(image)


def terminal(text):
    image = Image.new("RGB", (300, 300), "#300a24")
    ImageDraw.Draw(image).text((10, 10), text, "white", ImageFont.load_default(18))
    return image


def window_dump(image):
    header = struct.pack(">25I", 100, 7, 2, 32, *image.size, *[0] * 19)
    return Doc("a.png", header + image.tobytes("raw", "BGRX"))


def tune(*notes, name="a.wav", rate=22050, layout="mono", seconds=0.3):
    @cache
    def build():
        time = np.arange(int(rate * seconds)) / rate
        samples = np.concatenate([np.sin(2 * np.pi * note * time) * np.exp(-4 * time) / 2 for note in notes])
        samples += np.random.default_rng(0).normal(0, 0.01, len(samples)) * any(notes)
        planes = np.array([samples, samples / 3][: 1 + (layout == "stereo")], np.float32)
        frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
        frame.rate, frame.pts = rate, 0
        with av.open(buffer := io.BytesIO(), "w", name[2:]) as file:
            stream = file.add_stream(
                {"a.wav": "pcm_s16le", "a.mp3": "mp3", "a.flac": "flac"}[name], rate, layout=layout
            )
            file.mux([*stream.encode(frame), *stream.encode()])
        return buffer.getvalue()

    return Doc(name, build)


def film(*seeds, size=(48, 48)):
    @cache
    def build():
        with av.open(buffer := io.BytesIO(), "w", "mp4") as file:
            stream = file.add_stream("mpeg4", 25, width=size[0], height=size[1])
            for seed in seeds:
                file.mux(stream.encode(av.VideoFrame.from_image(scene(seed, size))))
            file.mux(stream.encode())
        return buffer.getvalue()

    return Doc("a.mp4", build)


def status(state="playing", category="meta", **infos):
    found = "".join(f"<info name='{name}'>{value}</info>" for name, value in infos.items())
    information = f"<information><category name='{category}'>{found}</category></information>"
    return Doc("status.xml", f"<root><state>{state}</state>{information}</root>")


def rc(*lines):
    return Doc("rc", "".join(f"{line}\n" for line in lines))


def vlc_setting(name, default):
    key = name.replace("-", "_")
    return cases(
        f"check_{key}",
        ("set", 1, rc(f"#{name}={default}", f"{name}= 7\r"), {f"expected_{key}": 7}),
        ("a later comment", 0, rc(f"{name}=7", f"#{name}={default}"), {f"expected_{key}": 7}),
        ("default", 1, rc("[qt]"), {f"expected_{key}": default}),
        ("missing", 0, None, {f"expected_{key}": default}),
    )


SCENE, BROKEN = scene(1), Doc("a.png", b"")
SAME, OTHER, LARGE, NEGATIVE = png(SCENE), png(scene(2)), png(scene(1, (96, 60))), png(ImageOps.invert(SCENE))
BLURRED, INDEXED = png(SCENE.filter(ImageFilter.GaussianBlur(2))), png(SCENE.quantize())
DARK, VIVID = png(ImageEnhance.Brightness(SCENE).enhance(0.6)), png(ImageEnhance.Color(SCENE).enhance(1.1))
FRAMED, CLEAR = png(SCENE.convert("RGBA").crop((-5, -9, 60, 60))), plain(0, mode="RGBA")
WITH_OBJECT, MIDDLE, SPECK = boxes(("black", (0, 0, 9, 30))), (45, 45, 55, 55), ("red", (0, 0, 1, 1))
THEME, PAIR = {"key": "theme", "value": '"Light"'}, {"key": ["a", "b"], "value": "c"}
SONG, FILM = tune(440, 660, 550), film(*range(8))
FILE, URL = {"type": "file_name", "file_name": "a.mp4"}, {"type": "url", "url": "https://a.test/b/c.m3u8"}
BLACKISH, FOLDER = {"type": "blackish"}, {"recording_file_path": "/a"}
KEY, SCREEN, LS = {"expected_global_key_play_pause": 1}, {"width": 4, "height": 3}, {"type": "text", "text": "ls"}

CASES = [
    *cases(
        "compare_images",
        ("same", 1, SAME, SAME, {"unknown": 1}),
        ("larger", 0.9992, LARGE, SAME),
        ("the narrower is taller", 0.9994, png(scene(1, (20, 90))), SAME),
        ("negative", -0.7231, NEGATIVE, SAME),
        ("above the base", 0.8055, BLURRED, SAME, {"reference_base_result": 0.5}),
        ("below the base", 0, OTHER, SAME, {"reference_base_result": 0.5}),
        ("tiny", 0, plain("red", (6, 9)), SAME),
        ("empty", 0, BROKEN, SAME),
        ("empty reference", None, SAME, BROKEN),
    ),
    *cases(
        "compare_image_list",
        ("one", 1, SAME, SAME),
        ("the shorter list", 1, [SAME], [SAME, png(scene(2), "b.png")]),
        ("the second differs", 0, [SAME, png(SCENE, "b.png")], [SAME, png(scene(2), "b.png")]),
        ("one is missing", 0, [None], [SAME]),
        ("all are missing", 0, None, [SAME]),
        ("empty lists", 1, [], []),
        ("resized", 1, plain("red", (9, 9)), plain("red")),
        ("only alpha counts", 1, plain("red"), plain("blue", mode="RGBA")),
        ("a list and a file", None, SAME, [SAME]),
    ),
    *(
        case
        for metric in ("check_structure_sim", "check_file_exists_and_structure_sim")
        for case in cases(
            metric,
            ("alpha is dropped", 1, png(Image.merge("RGBA", (*SCENE.split(), Image.new("L", SCENE.size)))), SAME),
            ("other", 0, OTHER, SAME),
            ("size", 0, LARGE, SAME),
            ("tiny", 0, plain("red", (6, 6)), plain("red", (6, 6))),
            ("missing", 0, None, SAME),
        )
    ),
    *cases(
        "check_palette_and_structure_sim",
        ("indexed", 1, INDEXED, SAME),
        ("not indexed", 0, SAME, SAME),
        ("other", 0, INDEXED, OTHER),
    ),
    *cases("check_image_mirror", ("flipped", 1, png(ImageOps.mirror(SCENE)), SAME), ("unchanged", 0, SAME, SAME)),
    *cases(
        "check_structure_sim_resized",
        ("larger", 1, LARGE, SAME),
        ("cropped", 1, FRAMED, SAME),
        ("transparent", 0, CLEAR, SAME),
        ("other", 0, OTHER, SAME),
    ),
    *cases(
        "check_structure_sim_with_threshold",
        ("larger", 1, LARGE, SAME),
        ("other", 0, OTHER, SAME),
        ("lenient", 1, BLURRED, SAME, {"ssim_threshold": 0.5, "unknown": 1}),
        ("strict", 0, BLURRED, SAME, {"ssim_threshold": 0.99}),
        ("tiny", 1, plain("red"), plain("red", (4, 9))),
    ),
    *cases(
        "check_brightness_decrease_and_structure_sim",
        ("darker", 1, DARK, SAME),
        ("unchanged", 0, SAME, SAME),
        ("black", 0, plain("black"), SAME),
        ("other", 0, DARK, NEGATIVE),
        ("lenient", 1, SAME, plain("white", (9, 9)), {"threshold": 0.15}),
    ),
    *cases(
        "check_saturation_increase_and_structure_sim",
        ("vivid", 1, VIVID, SAME),
        ("duller", 0, SAME, VIVID),
        ("other", 0, plain("red"), SAME),
    ),
    *cases(
        "check_contrast_increase_and_structure_sim",
        ("higher", 1, png(ImageEnhance.Contrast(SCENE).enhance(1.3)), SAME),
        ("unchanged", 0, SAME, SAME),
        ("alpha counts", 1, png(SCENE.convert("RGBA")), SAME),
        ("other", 0, png(scene(2).convert("RGBA")), SAME),
    ),
    *cases("increase_saturation", ("the second", 1, SAME, VIVID), ("the first", 0, VIVID, SAME)),
    *cases("decrease_brightness", ("the second", 1, SAME, DARK), ("the first", 0, DARK, SAME)),
    *cases("check_sharper", ("sharper", 1, SAME, BLURRED), ("unchanged", 0, SAME, SAME)),
    *cases(
        "check_image_size",
        ("height", 1, LARGE, {"height": 60, "width": None}),
        ("width", 0, LARGE, {"height": 60, "width": 60}),
        ("margins count", 0, FRAMED, {"height": 48}),
        ("margins ignored", 1, FRAMED, {"height": 48, "width": 48, "ignore_transparent": True}),
        ("transparent", 1, CLEAR, {"height": 0, "ignore_transparent": True}),
        ("a transparent colour", 1, png(SCENE.crop((0, 0, 60, 60)), transparency=(0, 0, 0)), {"height": 48}),
    ),
    *cases("check_image_file_size", ("empty", 1, BROKEN, {"max_size": 1}), ("equal", 0, rc("ab"), {"max_size": 3})),
    *cases(
        "check_file_exists",
        ("there", 1, str(Path(__file__).parent), Path(__file__).name),
        ("absent", 0, str(Path(__file__).parent), "absent"),
        ("outside", None, str(Path(__file__).parent), "../conftest.py"),
    ),
    *cases(
        "check_green_background",
        ("green", 1, boxes(("red", (0, 0, 9, 30)), background="green"), WITH_OBJECT),
        ("a speck", 0, boxes(("cyan", (20, 0, 21, 1)), background="green"), WITH_OBJECT),
        ("larger", 1, boxes(("green", (0, 0, 100, 100)), size=(120, 110)), WITH_OBJECT),
        ("smaller", 0, plain("green"), WITH_OBJECT),
        ("indexed", 0, plain("green", (100, 100), "P"), WITH_OBJECT),
    ),
    # OSWorld raises on a right answer unless the picture is square.
    Case("check_green_background", "oblong", 1, (plain("green", (9, 5)), plain("white", (9, 5))), peer=False),
    *cases(
        "check_textbox_on_leftside",
        ("left", 1, boxes(("black", (4, 9, 30, 20)))),
        ("at the limit", 0, boxes(("black", (5, 9, 30, 20)))),
        ("blank", 0, boxes()),
    ),
    *cases(
        "check_triangle_position",
        ("centred", 1, boxes(SPECK, ("yellow", MIDDLE))),
        ("aside", 0, boxes(SPECK, ("yellow", (51, 45, 61, 55)))),
        ("two colours", 1, boxes(("yellow", (0, 0, 9, 9)))),
        ("stray colours", 0, boxes(SPECK, ("blue", (2, 2, 4, 4)), ("yellow", MIDDLE))),
        ("one colour", 0, boxes()),
    ),
    *cases(
        "compare_triangle_positions",
        ("even sides", 1, boxes(("yellow", MIDDLE)), boxes(("yellow", MIDDLE), size=(100, 101))),
        ("further out", 0, boxes(("yellow", (0, 0, 9, 9))), boxes(("yellow", MIDDLE))),
    ),
    # The comparison's EasyOCR has no model.
    Case("compare_image_text", "shown", 1, (png(terminal("user@host:~$ ls\nDesktop Music")), LS), peer=False),
    Case("compare_image_text", "dump", 1, (window_dump(terminal("some tools")), LS), peer=False),
    *cases(
        "compare_image_text",
        ("not shown", 0, png(terminal("user@host:~$ pwd")), LS),
        ("empty", 0, BROKEN, LS),
        ("type", 0, SAME, {"type": "other", "text": ""}),
    ),
    *cases(
        "check_config_status",
        ("set", 1, rc("# x", "", '(theme "Dark")', ' ((theme x "Light"))\r'), THEME),
        ("other", 0, rc('(theme "Dark")', '# (theme "Light")'), THEME),
        ("a blank line first", 0, rc(" ", '(theme "Light")'), THEME),
        ("a bracket later", 1, rc('(theme "Light")', ")"), THEME),
        ("pair", 1, rc("(x)", "(a b c)"), PAIR),
        ("half a pair first", 0, rc("(a", "(a b c)"), PAIR),
        ("missing", 0, None, THEME),
    ),
    *cases(
        "compare_audios",
        ("same", 1, SONG, SONG),
        ("other notes", 0.3878, tune(200, 3000), SONG),
        ("slower", 0.9659, tune(440, 660, 550, seconds=0.47), SONG),
        ("mp3", 0.9603, tune(440, 660, 550, name="a.mp3", rate=44100, layout="stereo"), SONG),
        ("flac", 0.9633, tune(440, 660, 550, name="a.flac", rate=48000), SONG),
        ("silence", 0.5395, tune(0), SONG),
        ("a click", 0.5151, tune(440, seconds=0.01), SONG),
        ("corrupt", 0, BROKEN, SONG),
        ("missing", 0, None, SONG),
        ("corrupt reference", None, BROKEN, BROKEN),
    ),
    *cases(
        "compare_videos",
        ("larger", 1, film(*range(8), size=(96, 64)), FILM),
        ("five differ", 1, film(0, 1, 2, *[9] * 5), FILM),
        ("six differ", 0, film(0, 1, *[9] * 6), FILM),
        ("threshold", 1, film(0, 1, *[9] * 6), FILM, {"threshold": 6}),
        ("shorter", 0, film(*range(7)), FILM),
        ("long enough", 1, film(*range(7)), FILM, {"max_frames_to_check": 7}),
        ("corrupt", 0, BROKEN, FILM),
        ("missing", 0, None, FILM),
    ),
    *cases(
        "is_vlc_playing",
        ("ending", 1, status(filename="", title="not-a.mp4"), FILE),
        ("the first name counts", 0, status(title="a.mp4", filename="b.mp4"), FILE),
        ("paused", 0, status("paused", filename="a.mp4"), FILE),
        ("nothing shown", 0, status(), FILE),
        ("url", 1, status(url="x https://a.test/b/c.m3u8?d"), URL),
        ("last segment", 1, status(category="Stream 0", Codec="c.m3u8"), URL),
        ("same host", 1, status(location="http://a.test/x/b/c.m3u8"), URL),
        ("other port", 0, status(location="https://a.test:81/b/c.m3u8"), URL),
        ("other host", 0, status(url="https://b.test/b/c.m3u8"), URL),
        ("type", 0, status(filename="a.mp4"), {"type": "other"}),
        ("corrupt", 0, BROKEN, FILE),
    ),
    *cases(
        "is_vlc_fullscreen",
        ("same", 1, SCREEN, SCREEN),
        ("lower", 0, SCREEN, SCREEN | {"height": 2}),
        ("no window", 0, SCREEN, None),
    ),
    *vlc_setting("qt-bgcone", "1"),
    *vlc_setting("qt-max-volume", "125"),
    *vlc_setting("qt-minimal-view", "0"),
    *vlc_setting("one-instance-when-started-from-file", "1"),
    *vlc_setting("play-and-exit", "0"),
    *cases(
        "check_global_key_play_pause",
        ("set", 1, rc("global-key-play-pause=Space"), KEY),
        ("empty", 0, rc("#global-key-play-pause="), KEY),
        ("default", 1, rc(), {"expected_global_key_play_pause": "0"}),
        ("true", 0, rc("global-key-play-pause=Space"), {"expected_global_key_play_pause": True}),
    ),
    *cases(
        "check_qt_slider_colours",
        ("dark", 1, rc("qt-slider-colours=0;99;5;255"), BLACKISH),
        ("light", 0, rc("qt-slider-colours=0;100;5"), BLACKISH),
        ("default", 0, rc(), BLACKISH),
        ("not numbers", 0, rc("qt-slider-colours=0;0;0;"), BLACKISH),
        ("match", 1, rc("qt-slider-colours=1;2"), {"type": "match", "expected_qt_slider_colours": "1;2"}),
        ("no match", 0, rc(), {"type": "match", "expected_qt_slider_colours": "1;2"}),
        ("type", None, rc(), {"type": "other"}),
    ),
    *cases(
        "is_vlc_recordings_folder",
        ("first", 1, rc("#input-record-path=", "input-record-path=/a", "input-record-path=/b"), FOLDER),
        ("slash", 0, rc("input-record-path=/a/"), FOLDER),
        ("comment", 0, rc("#input-record-path=/a"), FOLDER),
    ),
]
# Release 1.0.2 lacks these two.
CASES = [
    replace(case, peer=False) if case.metric in ("check_play_and_exit", "check_structure_sim_with_threshold") else case
    for case in CASES
]
