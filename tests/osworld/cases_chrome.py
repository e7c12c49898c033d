"""Cases for the metrics of the browser and of HTML files."""

from cases_apps import LATIN, files, pair, text, want
from cases_documents import cases
from metric_cases import Case


def address(url):
    return {"type": "url", "url": url}


def equivalent(about, wanted, right, wrong):
    return pair("is_expected_active_tab", about, right, wrong, address(wanted))


def tabs(*urls):
    return [{"url": url} for url in urls]


def folder(name, *children):
    links = [{"type": "url", "name": it, "url": it} if isinstance(it, str) else it for it in children]
    return {"type": "folder", "name": name, "children": links}


def bar(*children):
    return {"bookmark_bar": folder("", *children), "other": folder("", "z", folder("z"))}


def liked(*urls):
    return folder("Liked Authors", *urls)


def cookies(about, right, wrong):
    return pair("is_cookie_deleted", about, *([[0, host] for host in it] for it in (right, wrong)), DOMAINS)


def size(points):
    return {"default_font_size": points}


def shortcut(about, key, right, wrong, peer=True):
    sides = ({"a": "", "b": f"[Desktop Entry]\n{it}"} for it in (right, wrong))
    return pair("is_shortcut_on_desktop", about, *sides, {"type": key, key: "Big Game"}, peer=peer)


URL, URLS = address("https://a.com/x?p#f"), {"type": "url", "urls": ["a.com", "b.com"]}
DOMAINS, KEYWORDS = {"type": "domains", "domains": [".a.com"]}, {"type": "keywords", "keywords": ["a", "b"]}
FOLDERS = {"type": "bookmark_bar_folders_names", "names": ["a", "b"]}
SITES = {"type": "bookmark_bar_websites_urls", "urls": ["http://a.com"]}
AUTHORS = {"type": "liked_authors_websites_urls", "names": ["other"], "urls": ["a", ["b", "c"]]}
OTHER, QUERY, NAMES = {"type": "other"}, {"expect": {"pattern": "q=a$"}}, {"type": "names", "names": ["a", "b"]}
ZOOM, STYLE = ["Zoom Chrome Extension", "Zoom for Google Chrome"], "p {background-image: url('a')}"

CASES = [
    *pair("is_expected_url_pattern_match", "all", "xb/a", "b/A", want(["a$", "b"])),
    *pair("is_expected_url_pattern_match", "not decoded", {"url": "a b"}, {"url": "a%20b"}, want(["a b"])),
    *pair("is_expected_url_pattern_match", "no patterns", "a", "", want([])),
    *cases("is_expected_url_pattern_match", ("a list", 0, ["a"], want([])), ("no url", 0, {"a": "a"}, want([]))),
    *pair("is_expected_search_query", "pattern", {"url": "?q=a"}, {"url": "?q=ab"}, QUERY),
    *cases("is_expected_search_query", ("a string", 0, "?q=a", QUERY), ("empty", 0, {}, QUERY)),
    *equivalent("suffix and www", "https://www.a.com", {"url": "https://a.com.sg/"}, {"url": "https://b.com"}),
    *equivalent("scheme", "a.com", "HTTP://A.com", "https://a.com"),
    *equivalent("user and port", "https://a.com:81/", "https://u@a.org", "https://u.a.org"),
    *equivalent("path", "https://a.com/x", "https://a.com/x?#", "https://a.com/x/"),
    *equivalent("query", "https://a.com/?q#f", "https://a.com?q#f", "https://a.com/?Q#f"),
    *equivalent("fragment", "https://a.com/x;p#f", "https://a.de/x;p#f", "https://a.com/x;p"),
    *equivalent("a private suffix", "https://a.github.io", "https://a.github.com", "https://a.com"),
    *equivalent("www twice", "https://www.www.a.com", "https://www.www.a.org", "https://www.a.com"),
    *equivalent("an IP address", "192.0.2.1", "192.0.2.1:80", "192.0.2.2"),
    *equivalent("an unknown suffix", "a.unlisted", "A.unlisted/", "a.com"),
    *equivalent("the browser's pages", "chrome://settings", "chrome://settings/", "chrome://settings/a"),
    *equivalent("missing", "a.com", "a.com", None),
    *cases(
        "is_expected_active_tab",
        ("malformed", 0, "http://[a", address("a.com")),
        ("type", 0, "a.com", {"type": "other", "url": "a.com"}),
    ),
    *pair("is_expected_active_tab_approximate", "query", {"url": "HTTPS://a.com/x?q#f"}, "https://a.com/x?p", URL),
    *pair("is_expected_active_tab_approximate", "host", "https://a.com/x#f", "https://A.com/x?p#f", URL),
    *cases("is_expected_active_tab_approximate", ("missing", 0, None, URL), ("type", 0, URL["url"], URL | OTHER)),
    *pair("is_expected_tabs", "any order", tabs("www.b.org", "a.com"), tabs("a.com", "a.com"), URLS),
    *cases(
        "is_expected_tabs",
        ("one more", 0, tabs("a.com", "b.com", "about:blank"), URLS),
        ("not one to one", 1, tabs("a.com", "c.com"), {"type": "url", "urls": ["a.com", "a.org"]}),
        ("empty", 0, [], {"type": "url", "urls": []}),
        ("type", 0, tabs("a.com", "b.com"), URLS | OTHER),
    ),
    *pair(
        "is_expected_bookmarks", "folders", bar(folder("b"), "c", folder("a")), bar(folder("a", folder("b"))), FOLDERS
    ),
    *pair("is_expected_bookmarks", "sites", bar("http://a.com", folder("a", "b")), bar("http://a.com/"), SITES),
    *pair("is_expected_bookmarks", "authors", bar(liked("c", "a", folder("d"))), bar(liked("a", "b", "c")), AUTHORS),
    *pair("is_expected_bookmarks", "the first", bar(liked("a", "b"), liked()), bar(liked(), liked("a", "b")), AUTHORS),
    *cases(
        "is_expected_bookmarks",
        ("names is ignored", 0, bar(folder("other", "a", "b")), AUTHORS),
        ("empty", 0, {}, SITES | {"urls": []}),
        ("type", None, bar(), OTHER),
    ),
    *pair("is_expected_installed_extensions", "exact", ["c", "b", "a"], ["a", "B"], want(["a", "b"])),
    *pair("is_expected_installed_extensions", "the getter's stand-in", ["Google"], "Google", want(["Google"])),
    # Release 1.0.2 tells the two apart.
    *pair("is_expected_installed_extensions", "Zoom", ZOOM[:1], ["Zoom"], want(ZOOM[1:]), peer=False),
    *pair("is_expected_installed_extensions", "Zoom reversed", ZOOM[1:], None, want(ZOOM[:1]), peer=False),
    *pair("is_added_to_steam_cart", "all", {"content": "ba"}, {"content": "b"}, {"items": ["a", "b"]}),
    Case("is_added_to_steam_cart", "missing", 0, (None, {"items": []})),
    *cookies("www", [".www.a.com", ".aws.a.com"], ["b.com", "www.a.com"]),
    *cookies("suffix", [], [".a.co.uk"]),
    *cases("is_cookie_deleted", ("missing", 0, None, DOMAINS), ("type", None, [], OTHER)),
    *pair("check_history_deleted", "addresses", [["A", "a"]], [["c", ""], ["cb", ""]], KEYWORDS),
    *pair("check_history_deleted", "no rows", [], None, KEYWORDS),
    Case("check_history_deleted", "type", None, ([], OTHER)),
    *pair("check_enabled_experiments", "order", ["a@1@2", "b"], ["b", "a"], NAMES),
    *cases("check_enabled_experiments", ("missing", 0, None, NAMES), ("type", None, [], OTHER)),
    *pair("check_font_size", "value", size(17), size(18), {"type": "value", "value": 17}),
    *pair("check_font_size", "min", size(17), size(16), {"type": "range", "min": 16, "max": 20}),
    *pair("check_font_size", "max", size(19), size(20), {"type": "range", "min": 16, "max": 20}),
    *cases("check_font_size", ("unset", 0, {}, {"type": "value", "value": 17}), ("type", None, size(1), OTHER)),
    *shortcut("name", "name", "GenericName=Big Game\n", "Exec=Big Game\n"),
    *shortcut("exec", "exec", "Exec=Big Game\n", "Exec=big game\n"),
    # Release 1.0.2 takes only the exact form.
    *shortcut("a longer name", "name", "Name=a big game", " Name=a big game", peer=False),
    *shortcut("a shorter name", "name", "Name=GAME\n", "Name=games\n", peer=False),
    *shortcut("a shorter command", "exec", "Exec=\n", "Exec=game\n", peer=False),
    *cases("is_shortcut_on_desktop", ("no files", 0, {}, {"type": "name", "name": ""}), ("type", None, {}, OTHER)),
    *files("compare_htmls", "tags", "<P>a", "<b>a</b>", text("<html><body><p>a</p></body></html>"), unknown=1),
    *files("compare_htmls", "blanks", "<p>a</p>", "<p>a </p>"),
    *files(
        "compare_htmls", "attributes", '<p class="a  b" id=c>', '<p class="b a" id=c>', text('<p id=c class="a b">')
    ),
    *files("compare_htmls", "sdnum", "<p>a</p>", "<p sdnum=1>a</p>"),
    *files("compare_htmls", "ignore_sdnum", "<p sdnum=1>a", "<p sdval=1>a", text("<p sdnum=2>a"), ignore_sdnum=True),
    *files("compare_htmls", "comments", "<p><!--a--></p>", "<p><!--b--></p>"),
    *files("compare_htmls", "doctype", "<!DOCTYPE html><p>a", "<p>a"),
    *cases(
        "compare_htmls",
        ("empty", 1, text(""), text("<p>a</p>"), {}, 0),
        ("cut short", 1, text("<p>a</p>"), text("<p>a</p><img>"), {}, 0),
        ("goes on", 1, text("<p>a</p><img>"), text("<p>a</p>"), {}, 0),
        ("a last line feed", 1, text("<p>a</p>\n"), text("<p>a</p>")),
        ("undecodable", 0, text(LATIN), text("")),
        ("missing", 0, None, text("")),
    ),
    *files("check_html_background_image", "style", f"<style>{STYLE}</style>", f"<p>{STYLE}</p>", {"value": "a"}),
    *cases(
        "check_html_background_image",
        ("other quotes", 0, text('<style>background-image: url("a")</style>'), {"value": "a"}),
        ("missing", 0, None, {"value": "a"}),
    ),
]
