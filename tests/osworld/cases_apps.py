import io
import sqlite3
import zipfile
from datetime import datetime, timedelta

import docx
from metric_cases import Case, Doc
from PIL import Image


def pair(metric, right, wrong, *expected, peer=True, **options):
    return [
        Case(metric, about, score, (it, *expected), options, peer=peer)
        for about, score, it in (("right", 1, right), ("wrong", 0, wrong))
    ]


def files(metric, right, wrong, *expected, name="a.txt", **options):
    return pair(metric, Doc(name, right), Doc(name, wrong), *(expected or [Doc(f"gold-{name}", right)]), **options)


def saved(save):
    save(out := io.BytesIO())
    return out.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return out.getvalue()


def pdf(words):
    def make():
        import pymupdf

        (document := pymupdf.open()).new_page().insert_text((50, 50), words)
        return document.tobytes()

    return make


def word(words):
    (document := docx.Document()).add_paragraph(words)
    return saved(document.save)


def database(value):
    (it := sqlite3.connect(":memory:")).execute(f"create table t as select {value} as v")
    return it.serialize()


def mp3(title):
    return bytes(500) + b"TAG" + title.ljust(125, b"\0")


def timed(hours):
    return lambda: f"h\n1,{datetime.now() + timedelta(hours=hours):%H:%M},2\n"


def bar(url):
    return {"bookmark_bar": {"children": [{"type": "url", "url": url}]}}


A, URL, RULE = {"expected": "a"}, {"type": "url", "url": "https://a.com/x"}, {"method": "eq", "ref": "a"}
FILTER, MAIL = 'name="f"\ncondition="AND (subject,is,%s)"\n', "From - Mon\nSubject: %s\n\nHello\n"
SUITE, BINDINGS = "import game\ndef test(): return game.right", {"expected": {"key": "a"}}
CASES = [
    *pair("exact_match", "a", "a\n", A),
    *pair("compare_answer", "a", "", A),
    *pair("fuzzy_match", "a", "b", A),
    *pair("is_in_list", ["a"], None, A),
    *pair("match_in_list", "a", "b", {"expected": ["a"]}),
    *pair("literal_match", ["A", 1], ["b", 1], ["a", "1"], type="list", ignore_case=True),
    *pair("check_include_exclude", "a", "ab", {"include": ["a"], "exclude": ["b"]}),
    *pair("is_extension_installed", "b", "ab", {"type": "not_contain", **A}),
    *pair("check_direct_json_object", "{'k': 'ab'}", {"k": "b"}, {"expected": {"k": "a"}, "expect_in_result": True}),
    Case(
        "check_direct_json_object",
        "order",
        0,
        ({"k": [1, 2]}, {"expected": {"k": [2, 1]}, "ignore_list_order": True}),
        corrected=1,
    ),
    *files("compare_text_file", " A  b", "ab", Doc("g", "a b"), ignore_blanks=True, ignore_case=True),
    *files("diff_text_file", "a\nb", "c"),
    *files("compare_python_pure_text", "#!x\n\n\ta ", "a", Doc("g", "    a")),
    *files("check_python_file_by_gold_file", "a=1 # x", "a=2", Doc("g", "a = 1"), peer=False),  # Unwritten there.
    *files("compare_result_files", "125.07", "24", Doc("g", "25.0")),
    *files("compare_terminal_and_txt", "a", "a\n", "a"),
    *files("file_contains", "ab", "b", {"expected": ["a"]}),
    *files("check_list", "a\n", "a\nb", {"expect": ["a\n"], "unexpect": ["^b"]}),
    *files("check_line_number", "x 23:59:60\n", "24:00:00", {"expected": "1"}),
    *files("compare_time_in_speedtest_results", timed(0), timed(12), 5),
    *files("fuzzy_place_math", lambda: word("a a a"), lambda: word("a a"), {"expected": ["a"]}, name="a.docx"),
    *files("check_json_settings", '{"key": "a"}', "{}", BINDINGS),
    *files("check_json_keybindings", '// x\n[{"key": "a"}]', "[]", BINDINGS),
    *files("compare_config", "ab", "b", A, peer=False),  # 1.0.2 asks for the exact text.
    Case("check_json_settings", "comment", 0, (Doc("s", '{"key": "a", // x\n}'), BINDINGS), corrected=1),
    Case("check_json_keybindings", "comment", 0, (Doc("s", '//\n//\n[{"key": "a"}]'), BINDINGS), corrected=1),
    Case("compare_config", "comment", 0, (Doc("s", '{/* x */"a": 1}'), {"expected": '{"a": 1}'}), corrected=1),
    *files("check_thunderbird_prefs", 'user_pref("k", "a");', "", {"expect": {"k": RULE}}),
    *files("check_thunderbird_filter", FILTER % "a", FILTER % "b", {"expect": [{"condition": ["AND (subject,is,a)"]}]}),
    *files("check_thunderbird_folder", MAIL % "a", ""),
    Case("check_thunderbird_folder", "other mail", 1, (Doc("a", MAIL % "b"), Doc("g", MAIL % "a")), corrected=0),
    *pair("check_gnome_favorite_apps", "['a']\n", "@as []", {"expected": ["a"]}),
    *pair("check_moved_jpgs", {"children": [{"name": "a"}]}, {"children": []}, {"expected": ["a"]}),
    *pair("is_utc_0", "\n\n\n(UTC, +0000)\n", "\n\n\n(CET, +0100)\n"),
    *pair("check_text_enlarged", "1.25\n", "1.0"),
    *pair("is_in_vm_clickboard", A, {"expected": ["a", "c"]}, "ab"),
    *pair(
        "check_accessibility_tree",
        "<r><b>a</b></r>",
        "<r><b/></r>",
        [{"selectors": ["r>b"], "text": "a", "exact": True}],
    ),
    *files("check_json", "k: [a]", "k: &x [*x]", {"expect": [{"key": ["k", 0], **RULE}]}, is_yaml=True),
    *files("is_included_all_json_objects", '{"a": 1}', '{"a": 2}', Doc("g", '{"a": 1, "b": 2}')),
    *files("check_csv", "k\na\n", "k\n a\n", {"expect": [{"k": "a"}]}),
    *files("run_sqlite3", database(1), database("null"), {"sql": "select v from t"}),
    Case("run_sqlite3", "attach", None, (Doc("a", database(1)), {"sql": "attach ':memory:' as m"})),
    *files("check_mp3_meta", mp3(b"a"), mp3(b"b"), {"title": RULE}, name="a.mp3"),
    *pair("is_expected_url_pattern_match", {"url": "a"}, "b", {"expected": ["^a"]}),
    *pair("is_expected_search_query", {"url": "a"}, "a", {"expect": {"pattern": "a"}}),
    *pair("is_expected_active_tab", {"url": "https://www.A.co.uk:81/x"}, {"url": "https://a.com/x/"}, URL),
    *pair("is_expected_active_tab_approximate", {"url": "https://a.com/x?q"}, {"url": "https://a.org/x"}, URL),
    *pair("is_expected_tabs", [URL], [URL, URL], {"type": "url", "urls": [URL["url"]]}),
    *pair("is_expected_bookmarks", bar("a"), bar("b"), {"type": "bookmark_bar_websites_urls", "urls": ["a"]}),
    *pair("is_expected_installed_extensions", ["a", "b"], ["b"], {"expected": ["a"]}),
    *pair("is_added_to_steam_cart", {"content": "ab"}, {"content": "b"}, {"items": ["a"]}),
    *pair("is_cookie_deleted", [[0, ".www.a.com"]], [[0, "www.a.com"]], {"type": "domains", "domains": [".a.com"]}),
    *pair("check_history_deleted", [["b"]], [["ab"]], {"type": "keywords", "keywords": ["a"]}),
    *pair("check_enabled_experiments", ["a@1"], [], {"type": "names", "names": ["a"]}),
    *pair(
        "check_font_size", {"default_font_size": 17}, {"default_font_size": 16}, {"type": "range", "min": 16, "max": 20}
    ),
    *pair("is_shortcut_on_desktop", {"f": "Name=a\n"}, {"f": "Name=b\n"}, {"type": "name", "name": "a"}),
    *files("compare_htmls", '<p sdnum="1">a</p>', "<p>b</p>", Doc("g", "<p>a</p>"), ignore_sdnum=True),
    Case("compare_htmls", "empty", 1, (Doc("a", ""), Doc("g", "<p>a</p>")), corrected=0),
    *files("check_html_background_image", "<style>background-image: url('a')</style>", "<p>", {"value": "a"}),
    *files("compare_pdfs", pdf("a"), pdf("b"), name="a.pdf"),
    *files(
        "compare_pdf_images", saved(lambda out: Image.radial_gradient("L").save(out, "PDF")), pdf("a"), name="a.pdf"
    ),
    *files("is_gold_text_included_in_pdf", pdf("a"), pdf("b"), Doc("g", '{"k": "a"}'), name="a.pdf"),
    *files("compare_archive", zipped("d/a", "a"), zipped("d/a", "b"), name="a.zip", file_path="d"),
    *files("compare_zip_files", zipped("a", "a"), zipped("a", "b"), name="a.zip"),
    *files("compare_epub", zipped("a.html", "<p>a</p>"), zipped("a.html", "<p>b</p>"), name="a.epub"),
    *(
        # OSWorld would score the second on the first one's module, which stays loaded.
        Case(
            "check_python_file_by_test_suite",
            code,
            score,
            (None, Doc("suite.py", SUITE, (Doc("game.py", code),))),
            peer=bool(score),
        )
        for code, score in (("right = 7", 1), ("right = False", 0))
    ),
]
