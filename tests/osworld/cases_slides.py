"""The metrics for slides and for LibreOffice's settings."""

from dataclasses import replace

from made_office import box, fill_frame, paragraph, picture, run, slides, solid, table
from metric_cases import Case, Doc
from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_THEME_COLOR

SLIDE, MASTER = "ppt/slides/slide1.xml", "ppt/slideMasters/slideMaster1.xml"
BULLET = '<a:buChar char="-"/>'
PLAIN, EMPTY = slides(box()), slides()
BROKEN = Doc("deck.pptx", b"PK broken")


def decks(about, score, actual, expected, corrected=None, **options):
    files = (it if it is None or isinstance(it, Doc) else slides(it) for it in (actual, expected))
    return Case("compare_pptx_files", about, score, tuple(files), options, corrected)


def later(case):
    """One of the ways in which the specification says that 1.0.2 differs."""
    return replace(case, peer=False)


def switch(option, actual, expected=PLAIN, **others):
    """A difference that only this option sees."""
    actual = slides(actual)
    return [
        decks(option, 0, actual, expected, **others),
        decks(f"{option} off", 1, actual, expected, **others, **{option: False}),
    ]


def text(*parts, **keys):
    return box(paragraph(run(*parts)), **keys)


def coloured(*colour):
    return text("a", "", solid(*colour))


def titled(inside):
    return slides(lambda slide: fill_frame(slide.shapes.title.text_frame, paragraph(run("a", "", inside))), layout=5)


def backdrop(colour, master=False):
    def change(slide):
        fill = (slide.slide_layout.slide_master if master else slide).background.fill
        fill.solid()
        if isinstance(colour, str):
            fill.fore_color.rgb = RGBColor.from_string(colour)
        else:
            fill.fore_color.theme_color = colour

    return change


def note(words):
    return lambda slide: setattr(slide.notes_slide.notes_text_frame, "text", words)


def moved(option, about, score, actual, expected, count=1):
    files = (slides(it, count=count) for it in (actual, expected))
    return decks(f"{option}: {about}", score, *files, examine_shape=False, **{option: True})


def placed(words, top):
    return text(words, at=(1000, top, 1000, 1000))


def stretched(about, score, *at, colour="red"):
    return Case(
        "check_image_stretch_and_center", about, score, (slides(picture(*at, colour=colour)), slides(picture()))
    )


def distance(about, score, file, **rules):
    return Case("evaluate_presentation_fill_to_rgb_distance", about, score, (file, {"rgb": [0, 0, 255], **rules}))


def transition(about, score, kind, index=0):
    file = slides(edits=[(SLIDE, "</p:sld>", f"<p:transition><p:{kind}/></p:transition></p:sld>")])
    return Case("check_transition", about, score, (file, {"slide_idx": index, "transition_type": "dissolve"}))


def numbers(score, wanted, *colours):
    runs = "".join(run("a", "", solid(colour)) for colour in colours)
    file = slides(edits=[(MASTER, "</a:p>", f"{runs}</a:p>")])
    return later(Case("check_page_number_colors", f"{colours} for {wanted}", score, (file, {"color": wanted})))


def numbered(about, score, colour, words="1"):
    own = paragraph(run("&lt;number&gt;"), "", f"<a:defRPr>{solid(colour)}</a:defRPr>")
    file = slides(
        text(words), lambda slide: fill_frame(slide.slide_layout.slide_master.placeholders[4].text_frame, own)
    )
    return Case("check_slide_numbers_color", about, score, (file,))


def struck(about, score, attributes, shapes=(0,)):
    rules = {"slide_index_s": [0], "shape_index_s": list(shapes), "paragraph_index_s": [0]}
    return Case("check_strikethrough", about, score, (slides(text("a", attributes)), rules))


def settings(path, *values):
    items = "".join(
        f'<item oor:path="/org.openoffice.{path}"><prop oor:name="{name}"><value>{value}</value></prop></item>'
        for name, value in values
    )
    return Doc("settings.xcu", f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>')


def console(score, *values):
    file = settings("Office.Impress/Misc/Start", *(("EnablePresenterScreen", value) for value in values))
    return Case("check_presenter_console_disable", str(values), score, (file,))


def saving(score, *values):
    file = settings("Office.Common/Save/Document", *(("AutoSaveTimeIntervall", value) for value in values))
    return Case("check_auto_saving_time", str(values), score, (file, {"minutes": 3}))


def locale(score, **values):
    file = settings("Setup/L10N", *values.items())
    return Case("check_libre_locale", str(values), score, (file, {"locale_set": ["ru-*", "de-DE"]}))


def resized(width):
    return slides(edits=[("ppt/presentation.xml", 'sldSz cx="9144000"', f'sldSz cx="{width}"')])


SMALL, TALL = (1000, 1000, 1000, 1000), (1000, 1000, 1000, 9000)
RED = slides(coloured("FF0000"))
NO_BULLETS = {"examine_bullets": False}
SHIFTED = "Elaborate on what you want to discuss."

CASES = [
    decks("same", 1, PLAIN, PLAIN, _note="ignored", enable_debug=False),
    decks("no result", 0, None, PLAIN),
    decks("no result and no count", 1, None, PLAIN, examine_number_of_slides=False),
    decks("corrupt result", 0, BROKEN, PLAIN),
    decks("corrupt reference", None, PLAIN, BROKEN),
    decks("more slides", 0, slides(count=2), EMPTY),
    decks("more slides and no count", 1, slides(count=2), EMPTY, examine_number_of_slides=False),
    decks("more shapes", 0, slides(box(), picture()), PLAIN),
    *switch("examine_shape", box(at=TALL)),
    *switch("examine_alignment", box(paragraph(attributes='algn="ctr"'))),
    *switch("examine_bullets", box(paragraph(inside=BULLET))),
    *switch("examine_font_size", text("a", 'sz="1800"')),
    *switch("examine_font_name", text("a", "", '<a:latin typeface="Arial"/>')),
    *switch("examine_font_bold", text("a", 'b="1"')),
    *switch("examine_font_italic", text("a", 'i="1"')),
    *switch("examine_font_underline", text("a", 'u="sng"')),
    *switch("examine_strike_through", text("a", 'strike="sngStrike"')),
    *switch("examine_color_rgb", coloured("0000FF"), RED),
    *switch("examine_background_color", backdrop("FFFFFF"), EMPTY),
    *switch("examine_note", note("Hello"), EMPTY),
    *switch("examine_text", text("b"), **NO_BULLETS),
    *switch("examine_indent", box(paragraph(attributes='lvl="2"')), **NO_BULLETS),
    *map(later, switch("examine_run_count", box(paragraph(run("a") + run("b"))), text("ab"))),
    decks("defaults spelled out", 1, text("a", 'b="0" i="0" u="none" strike="noStrike"'), PLAIN),
    decks("left spelled out", 1, box(paragraph(attributes='algn="l"')), PLAIN),
    decks("double underline and unset", 1, text("a", 'u="dbl"'), PLAIN),
    decks("double and single underline", 0, text("a", 'u="dbl"'), text("a", 'u="sng"')),
    decks("text off but bullets on", 0, text("b"), PLAIN, examine_text=False),
    decks("an empty run hides a bullet", 1, *(box(paragraph(run() + run(""), "", it)) for it in (BULLET, ""))),
    decks("levels of bullets", 0, *(box(paragraph(None, it, BULLET)) for it in ('lvl="1"', ""))),
    later(decks("levels 0 and 1", 1, box(paragraph(attributes='lvl="1"')), PLAIN)),
    later(decks("runs in blank paragraphs", 1, text(" ", 'b="1"'), text(" "))),
    decks("close", 1, placed("a", 1005), PLAIN),
    decks("tolerance", 1, placed("a", 1010), PLAIN, approximately_tolerance=0.01),
    decks("zero is close to nothing", 0, placed("a", 0), placed("a", 1), approximately_tolerance=2),
    decks(
        "no geometry",
        0,
        slides(box(), edits=[(SLIDE, '<a:off x="1000".*?</a:xfrm>', "</a:xfrm>")]),
        PLAIN,
        examine_shape=False,
    ),
    decks(
        "unknown kind",
        0,
        slides(box(), edits=[(SLIDE, ' txBox="1"', ""), (SLIDE, "<a:prstGeom.*</a:prstGeom>", "")]),
        PLAIN,
    ),
    decks("trimmed notes", 1, note(" a "), note("a")),
    decks("the master's background", 1, backdrop("0000FF", master=True), backdrop("0000FF")),
    decks("a theme background", 0, backdrop(MSO_THEME_COLOR.ACCENT_1), EMPTY, examine_background_color=False),
    decks("a theme background in the reference", None, EMPTY, backdrop(MSO_THEME_COLOR.ACCENT_1)),
    decks("text left uncoloured", 1, PLAIN, RED, corrected=0),
    decks("text coloured needlessly", 1, RED, PLAIN, corrected=0),
    decks("a theme colour for red", 1, coloured("accent1"), RED, corrected=0),
    decks("uncoloured, with colours off", 1, PLAIN, RED, examine_color_rgb=False),
    decks("black spelled out", 1, coloured("000000"), PLAIN),
    decks("a theme colour spelled out", 1, coloured("4F81BD"), coloured("accent1")),
    decks("a darkened colour spelled out", 1, coloured("376092"), coloured("accent1", '<a:lumMod val="75000"/>')),
    decks("an inherited colour spelled out", 1, titled(solid("000000")), titled("")),
    decks(
        "a colour from the master",
        1,
        slides(
            lambda slide: fill_frame(slide.shapes.title.text_frame, paragraph()),
            layout=5,
            edits=[(MASTER, '(<p:titleStyle>.*?)<a:schemeClr val="tx1"/>', r'\1<a:srgbClr val="FF0000"/>')],
        ),
        titled(solid("FF0000")),
    ),
    decks("a title left uncoloured", 1, titled(""), titled(solid("FF0000")), corrected=0),
    decks("a table left uncoloured", 1, table(), table(paragraph(run("a", "", solid("FF0000")))), corrected=0),
    later(decks("picture size", 1, picture(), picture(*TALL), corrected=0)),
    later(decks("picture position", 1, picture(), picture(9000, 1000, 1000, 1000))),
    decks("picture size with shapes off", 1, picture(), picture(*TALL), examine_shape=False),
    decks("picture content", 1, picture(colour="blue"), picture()),
    decks("a picture for a table", 1, picture(), table()),
    decks("a table for a picture", 0, table(), picture()),
    decks("rows of a table", 0, table(rows=2), table()),
    decks("text of a table alone", 1, table(paragraph(run("b"))), table()),
    decks("text of a table", 0, slides(box(), table(paragraph(run("b")))), slides(box(), table())),
    decks("bold in a table", 0, table(paragraph(run("a", 'b="1"'))), table(), examine_font_bold=False),
    decks("size in a table", 1, table(paragraph(run("a", 'sz="900"'))), table()),
    decks("bold in a group", 1, text("a", 'b="1"', grouped=True), box(grouped=True)),
    decks("text in a group", 0, text("b", grouped=True), box(grouped=True)),
    decks("text in a group, unaligned", 1, text("b", grouped=True), box(grouped=True), examine_alignment=False),
    *(
        case
        for score, far in ((1, 0), (0, 1))
        for case in (
            moved(
                "examine_title_bottom_position",
                f"{far} short",
                score,
                placed("Product Comparison", 3_600_000 - far),
                placed("Product Comparison", 9),
            ),
            moved(
                "examine_table_bottom_position", f"{far} short", score, table(at=(9, 3_600_000 - far, 9, 9)), table(), 3
            ),
            moved("examine_right_position", f"{far} short", score, picture(4_320_000 - far, 9, 9, 9), picture(), 2),
            moved(
                "examine_top_position",
                f"{far} short",
                score,
                picture(9, 1_980_000 + far, 9, 9),
                picture(9, 3_000_000, 9, 9),
                2,
            ),
        )
    ),
    moved("examine_title_bottom_position", "other text", 1, placed("a", 9), box()),
    moved("examine_title_bottom_position", "a picture", 0, picture(*TALL), picture()),
    moved("examine_table_bottom_position", "another slide", 0, table(at=(9, 3_600_000, 9, 9)), table()),
    moved("examine_right_position", "another slide", 1, picture(), picture()),
    moved("examine_image_size", "elsewhere", 1, picture(9, 9, 1000, 1000), picture()),
    moved("examine_image_size", "taller", 0, picture(*TALL), picture()),
    moved("examine_image_size", "text elsewhere", 0, placed("a", 9), box()),
    moved("examine_modify_height", "narrower", 1, picture(9, 9, 9, 1000), picture()),
    moved("examine_modify_height", "taller", 0, picture(*TALL), picture()),
    moved("examine_shape_for_shift_size", "that text", 1, placed(SHIFTED, 9), placed(SHIFTED, 99)),
    moved("examine_shape_for_shift_size", "other text", 0, placed("a", 9), box()),
    stretched("just within", 1, 228_600 + 457_200, 0, 9_144_000 - 457_200, 6_858_000),
    stretched("off centre", 0, 457_201, 0, 9_144_000, 6_858_000),
    stretched("small", 0, *SMALL),
    stretched("another picture", 0, 0, 0, 9_144_000, 6_858_000, colour="blue"),
    Case("check_slide_orientation_Portrait", "portrait", 1, (resized(6_000_000),)),
    Case("check_slide_orientation_Portrait", "square", 0, (resized(6_858_000),)),
    Case("check_slide_orientation_Portrait", "no file", 0, (None,)),
    distance("blue", 1, slides(backdrop("0000FF"))),
    distance("one slide of two", 0.5, slides(backdrop("0000FF"), count=2)),
    distance("black master", 0.423, slides(backdrop("000000", master=True))),
    distance("as it was", 0, slides(backdrop("FFFFFF")), original_rgb=[255, 255, 255]),
    distance("theme colour", 0, slides(backdrop(MSO_THEME_COLOR.ACCENT_1))),
    distance("no slides", 0, slides(count=0)),
    transition("dissolve", 1, "dissolve"),
    transition("fade", 0, "fade"),
    transition("no such slide", 0, "dissolve", 1),
    numbers(1, "red", "888888", "FF0000", "000000"),
    numbers(0, "red", "FF0000", "888888"),
    numbers(0, "red", "FF00FF"),
    numbers(1, "blue", "000033"),
    numbers(0, "green", "003200"),
    numbers(1, "black", "000000"),
    numbers(0, "black", "320000"),
    numbers(1, "pink", "888888"),
    numbers(0, "pink"),
    numbered("red", 1, "FF0000"),
    numbered("blue", 0, "0000FF"),
    numbered("no number", 0, "FF0000", "a"),
    struck("struck", 1, 'strike="sngStrike"'),
    struck("noStrike", 1, 'strike="noStrike"'),
    struck("plain", 0, ""),
    struck("no such shape", 0, 'strike="sngStrike"', (0, 1)),
    Case("check_left_panel", "there", 1, ('<desktop><a><document-frame name="Slides View"/></a></desktop>',)),
    Case("check_left_panel", "absent", 0, ('<desktop><panel name="Slides View"/></desktop>',)),
    Case("check_left_panel", "not XML", 0, ("<desktop",)),
    console(1, "False", "true"),
    console(0, "true"),
    console(0),
    saving(1, 10, 3),
    saving(0, 3, 10),
    saving(0, "3.0"),
    saving(0),
    locale(1, ooLocale="en-US", ooSetupSystemLocale="ru-RU"),
    locale(0, ooLocale="de-DE", ooSetupSystemLocale="RU-RU"),
    locale(1, ooLocale="de-DE"),
    locale(0, ooLocale="de-DE", ooSetupSystemLocale=""),
    locale(0),
]
