"""The steps and getters for live Chrome, on a real browser with pages of our own."""

import asyncio
import json
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import parse_qsl

import helpers
import pypdfium2
import pytest
from getter_cases import Handler, Such, do, each, finds, get, misses, new_context, serving
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import serve

from deskgym.core.errors import HarnessError, Unavailable
from deskgym.desktop.waiting import wait_for
from deskgym.osworld.chrome import relay
from deskgym.osworld.chrome.devtools import DevTools
from deskgym.osworld.getters import sites
from deskgym.osworld.machine import Machine
from deskgym.osworld.steps import google

SITE, DOWN = "http://localhost:8000", "http://localhost:8001/"
SHOP = f"{SITE}/shop?q=Nike&s=4"
HTTP = {"goto_prefix": "http://"}
PAGES = {
    "/shop": """<title>Shop</title><script>document.cookie = "cart=book"</script>
        <p class=a> one <b hidden>x</b> two </p><p class=a>Nike</p>
        <div class=card></div><div class=card><h3> Head </h3><h3>No</h3></div>
        <ul class=crumbs><li class=catAllProducts><li class=catAllProducts><span> Toys </span></ul>
        <input id=i><script>i.value = " typed "</script><a id=more href=/more>More things</a>""",
    "/more": "<title>More</title><h1 data-n=7> Seven </h1>",
    "/parks": """<input id=hero-search-input><button class=nav-search-button onclick="hit.hidden =
        this.previousSibling.value != 'Diamond'">Go</button>
        <a id=hit hidden class=search-result-highlight--success href=/camp target=_blank>Diamond</a>""",
    "/camp": """<button class=next-available hidden></button><p class=day>Mon</p><p class=day id=d>Tue</p>
        <button class=go-next onclick="setTimeout(() => d.textContent = ' Sat ', 100)">Next</button>""",
    "/results": "<p class=search-result><p class=search-result>",
    "/signin": """<form action=/password><input type=email name=e><input type=password aria-hidden=true>
        <button>Next</button></form>""",
}


class Site(Handler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        cookies, form = self.headers["Cookie"] or "", dict(parse_qsl(query))
        if path == "/cart":
            self.reply(200, f"<title>Cart</title>{cookies}")
        elif path == "/drive/mine":
            self.reply(*((200, "<title>Drive</title>") if "user=" in cookies else (302,)), Location="/signin")
        elif path == "/password":
            self.reply(200, f"<form action=/enter><input hidden name=e value={form['e']}><input type=password name=p>"
                            "<button>Next</button></form>")  # fmt: skip
        elif path == "/enter" and form == {"e": "a@example.com", "p": 'it\'s "secret"'}:
            self.reply(302, Location="/drive/mine", Set_Cookie="user=a")
        else:
            self.reply(200 if path in PAGES else 404, PAGES.get(path, "Not here"))


def page(title, url, content):
    return Such(lambda info: (info["title"], info["url"]) == (title, url) and content in info["content"])


def pdf_text(path):
    return pypdfium2.PdfDocument(Path(path).read_bytes())[0].get_textpage().get_text_range()


PARSE, PARKS = "active_tab_html_parse", "gotoRecreationPage_and_get_html_content"
DAY = {"selector": "class", "class": "day", "order": "1"}
INFOS = [
    {"action": "click_and_attribute", "selector": ["#more", "h1"], "attribute": "data-n"},
    {"selector": "#more"},
    {"action": "click_and_inner_text", "selector": ["#more", "h1"]},
    {"action": "attribute", "selector": "#more", "attribute": "absent"},
]
# Each starts with the shop as the only tab. `given` points the getters' fixed addresses at our pages, or picks a theme.
CASES = [
    finds("open_tabs_info", [{"title": "Shop", "url": SHOP}]),
    finds("active_url_from_accessTree", SHOP, **HTTP),
    finds(PARSE, {"first": "one x two", "last": "Nike", "none": "", "own": "two", "head": "Head", "Nike": True,
                  "nike": False, "is_other_exist": True, "absent": ""},
          category="class", class_multiObject={"a": {"1": "last", "2": "none", "0": "absent"}},
          class_multiObject_child={"a": {"1": "own"}}, class_multiObject_only_child={"card": {"0": "head"}},
          class_multiObject_search_exist={"a": ["Nike", "nike", "is_other_exist"], "b": ["is_other_exist"]},
          class_singleObject={"a": "first", "no [such": "absent"}, **HTTP),
    finds(PARSE, {"a": "Head", "b": "More things", "c": ""}, category="xpath",
          xpathObject={"//h3": "a", "#more": "b", "//h4": "c"}, **HTTP),
    finds(PARSE, {"a": "typed", "b": ""}, category="input", inputObject={"//input": "a", "//h3": "b"}, **HTTP),
    finds(PARSE, {"a": "More things"}, category="label", labelObject={"more TH": "a"}, **HTTP),
    finds(PARSE, {"nike": True, "toys": True, "is_other_exist": False, "kids": False, "cheap": True, "late": False},
          category="class&url", class_multiObject={"a": ["NIKE", "one x two three"]},
          class_multiObject_li={"crumbs": ["Toys"]}, url_include_expected=["Toys", "Kids"],
          url_include_expected_multichoice={"S=4": "Cheap", "zzz": "Late", "shop": "Late"}, **HTTP),
    misses(PARSE, {}, category="class", class_singleObject={"a": "first"}, goto_prefix="http://www."),
    finds("active_tab_info", page("Shop", SHOP, "More things"), **HTTP),
    misses("active_tab_info", {"title": "", "url": f"{DOWN}{SHOP[7:]}", "content": ""}, goto_prefix=DOWN),
    finds("page_info", page("Cart", f"{SITE}/cart", "cart=book"), url=f"{SITE}/cart"),
    misses("page_info", {"title": "Connection failed", "url": DOWN, "content": ""}, url=DOWN),
    finds("pdf_from_url", Such(lambda path: pdf_text(path) == "Seven"), path=f"{SITE}/more", dest="a.pdf"),
    misses("pdf_from_url", HarnessError, path=f"{SITE}/gone", dest="a.pdf"),
    finds("number_of_search_results", 2, {"SEARCH": f"{SITE}/results"}),
    misses("number_of_search_results", HarnessError, {"SEARCH": DOWN}),
    finds(PARKS, {"expected": {"day": "Sat"}}, {"RECREATION": (DOWN, f"{SITE}/parks")}, **DAY),
    misses(PARKS, HarnessError, {"RECREATION": (DOWN,)}, **DAY),
    finds("info_from_website", ["7", "More things", "Seven", None], url=SHOP, infos=INFOS, backups=["old"]),
    misses("info_from_website", ["old"], url=f"{SITE}/gone", infos=INFOS, backups=["old"]),
    misses("info_from_website", HarnessError, url=DOWN, infos=INFOS),
    finds("chrome_appearance_mode_ui", "light", "0"),
    misses("chrome_appearance_mode_ui", "dark", "1"),
]  # fmt: skip
THEME = """chrome.settingsPrivate.setPref("extensions.theme.system_theme", %s).then(() => true)"""
VISITS = [
    {"url": "https://example.com/a", "title": "It's 강남", "visit_time_from_now_in_seconds": 3600},
    {"url": "https://example.org/", "title": "Second", "visit_time_from_now_in_seconds": 60},
]


@pytest.fixture(scope="module")
def context(kept_desktop, tmp_path_factory):
    context = new_context(Machine(kept_desktop), tmp_path_factory.mktemp("chrome"))
    with serving(Site) as server:
        kept_desktop.listen(8000, server.connect)
        do(context, "update_browse_history", history=VISITS)
        do(context, "chrome_open_tabs", urls_to_open=[SHOP])
        yield context


def urls(context):
    return [tab["url"] for tab in get(context, "open_tabs_info")]


def ask(context, url, script):
    tools = DevTools(context.desktop)
    tools.await_loads([tab := tools.open(url)])
    value = wait_for(lambda: tools.evaluate(tab, script), f"an answer from {url}", 30)
    tools.close([tab])
    return value


@each(CASES)
def test_getter(case, context, monkeypatch):
    if urls(context) != [SHOP]:
        do(context, "chrome_open_tabs", urls_to_open=[SHOP])
    if isinstance(case.given, dict):
        for name, value in case.given.items():
            monkeypatch.setattr(sites, name, value)
    elif case.given:
        ask(context, "chrome://settings/appearance", THEME % case.given)
    case.check(context)


def test_chrome_shows_the_history_that_it_was_given(context):
    script = """(() => {
        const text = node => [...node.childNodes, ...node.shadowRoot?.childNodes ?? []].map(text).join("")
            + (node.nodeType == Node.TEXT_NODE ? node.data : "");
        return text(document.body).includes("Second") && text(document.body);
    })()"""
    assert "It's 강남" in ask(context, "chrome://history", script)
    url, title, when = get(context, "history", dest="history")[0]
    assert (url, title) == (VISITS[0]["url"], VISITS[0]["title"])
    assert datetime(1601, 1, 1, 1, tzinfo=UTC) + timedelta(microseconds=when) > context.started
    assert datetime(1601, 1, 1, 1, tzinfo=UTC) + timedelta(microseconds=when) < datetime.now(UTC)


def test_tabs_open_in_order_and_a_closed_one_can_be_reopened(context):
    odd = f"{SITE}/results?a=%26&b=$(id);c#d"
    do(context, "chrome_open_tabs", urls_to_open=[f"{SITE}/more", DOWN, odd])
    assert sorted(urls(context)) == [f"{SITE}/more", odd, DOWN]
    assert urls(context)[0] == odd
    assert len(context.desktop.windows()) == 1
    helpers.do(context.desktop, "pyautogui.hotkey('ctrl', '1')")
    wait_for(lambda: urls(context)[0] == f"{SITE}/more", "the first tab")
    do(context, "chrome_close_tabs", urls_to_close=[f"{SITE}/more/", "absent"])
    assert sorted(urls(context)) == [odd, DOWN]
    helpers.do(context.desktop, "pyautogui.hotkey('ctrl', 'shift', 't')")
    wait_for(lambda: f"{SITE}/more" in urls(context), "the tab to return")


def test_login(context, monkeypatch, tmp_path):
    monkeypatch.setattr(google, "MY_DRIVE", f"{SITE}/drive/mine")
    settings = tmp_path / "settings.json"
    parameters = {"platform": "googledrive", "settings_file": str(settings)}
    with pytest.raises(Unavailable, match=r"settings\.json"):
        do(context, "login", **parameters)
    settings.write_text(json.dumps({"email": "a@example.com", "password": "mistaken"}))
    with monkeypatch.context() as brief, pytest.raises(HarnessError, match="Check the password") as refused:
        brief.setattr(google, "SIGN_IN_MS", 2000)
        do(context, "login", **parameters)
    assert "mistaken" not in str(refused.value)
    settings.write_text(json.dumps({"email": "a@example.com", "password": 'it\'s "secret"'}))
    do(context, "login", **parameters)
    assert get(context, "open_tabs_info")[0] == {"title": "Drive", "url": f"{SITE}/drive/mine"}


def test_a_closed_chrome_is_started_again_with_the_proxy_even_from_an_event_loop(context, monkeypatch):
    tools = DevTools(context.desktop)
    tools.close(tools.tabs())
    wait_for(lambda: context.machine.execute(["pgrep", "-f", "debugging-port"]).returncode, "Chrome to end")
    monkeypatch.setattr(context, "proxy", True)

    async def visit():
        return get(context, "page_info", url=f"{SITE}/more")

    assert asyncio.run(visit())["title"] == "More"
    assert "--proxy-server=http://127.0.0.1:18888" in context.machine.execute(["pgrep", "-af", "debugging-port"]).stdout


def test_the_relay_keeps_downloads_and_strangers_out(monkeypatch):
    def pretend(connection):
        for text in connection:
            connection.send(json.dumps({"method": "Browser.downloadWillBegin", "params": {"guid": "../a"}}))
            connection.send(json.dumps({"echo": json.loads(text)["params"]}))

    with serve(pretend, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        own = f"ws://127.0.0.1:{server.socket.getsockname()[1]}"
        with connect(own, proxy=None) as chrome, relay.relay(chrome) as address:
            with connect(address[:-1], proxy=None) as stranger, pytest.raises(ConnectionClosed):
                stranger.recv(60)
            with connect(address, proxy=None) as client:
                client.send(json.dumps({"method": "Browser.setDownloadBehavior", "params": {"downloadPath": "/host"}}))
                assert json.loads(client.recv(60)) == {"echo": {"behavior": "default"}}
        monkeypatch.setattr(relay, "LIFETIME_SECONDS", 0.1)
        with (
            connect(own, proxy=None) as chrome,
            relay.relay(chrome) as address,
            connect(address, proxy=None) as client,
            pytest.raises(ConnectionClosed),
        ):
            client.recv(60)
