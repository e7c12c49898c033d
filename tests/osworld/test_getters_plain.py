"""The getters that need no desktop, those that parse an address, and other systems' paths."""

import copy
import json
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from xml.sax.saxutils import escape

import pytest
import test_getters_chrome
import test_getters_desktop
import test_getters_google
from getter_cases import Holds, Such, each, finds, get, misses, new_context

from deskgym.core.errors import BadResult, DesktopLost, SessionWrecked, Unavailable
from deskgym.osworld.chrome.places import online
from deskgym.osworld.files import BadTask, Reference
from deskgym.osworld.machine import Machine
from deskgym.osworld.parts import GETTERS

URL, WWW = "active_url_from_accessTree", {"goto_prefix": "https://www."}
HALF = "50_PERCENT_ off & more"
SHOP = "a.com/shop/mens-clothing/Men_regular_size_t,Price_discount_range,Sleeve_length,Product_department/"
FILTERS = {"parse_keys": ["shirts", "Men_regular_size_t", "Price_discount_range", "Sleeve_length", "absent"]}
NO_FILTERS = dict.fromkeys(["mens_clothing", "shirts", "short_sleeve"])


class Bars(Machine):
    """A desktop of which only the address bars are known."""

    def __init__(self, texts, application="Google Chrome"):
        bars = "".join(f'<frame><entry name="Address and search bar">{escape(text)}</entry></frame>' for text in texts)
        self.tree = f'<desktop-frame><application name="{application}">{bars}</application></desktop-frame>'

    def accessibility_tree(self, **_):
        return self.tree


class Failing:
    """A desktop that refuses every request."""

    def __init__(self, error):
        self.error = error

    def __getattr__(self, name):
        raise self.error("It is broken.")


def blames_the_task(rules):
    with pytest.raises(BadTask, match="absent"):
        rules["absent"]
    return rules == {}


def dated(when, **expected):
    return {"relativeTime": when, "timezone": "UTC", "expected": expected}


CASES = [
    finds("rule", [{"a": 1}], rules=[{"a": 1}]),
    misses("rule", Such(blames_the_task), rules={}),
    finds("time_diff_range", "60", diff_range_in_minutes="60"),
    misses("time_diff_range", None),
    finds("cloud_file", Such(lambda path: isinstance(path, Reference) and Holds(b"a") == path), path="x:", dest="a"),
    finds("cloud_file", [Holds(b"a"), Holds(b"b")], path=["x:", "y:"], dest=["a", "b"], multi=True, gives=[0, 1]),
    misses("cloud_file", Unavailable, path=["x:", "y:"], dest=["a", "absent"], multi=True),
    finds("cache_file", Holds(b"a,b,City\n1,2,Rome\n"), path="out"),
    misses("cache_file", BadResult, path="absent"),
    misses("cache_file", BadTask, path="../assets/task/a"),
    finds("conference_city_in_order", ["Rome"], csv_path="out"),
    misses("conference_city_in_order", BadResult, csv_path="absent"),
    misses("conference_city_in_order", BadTask, csv_path="/etc/passwd"),
    finds("rule_relativeTime",
          dated({"from": "5th next month"}, time=["Wed Mar March march 2025 3 03 5 05 {Year}"], other="{Year}"),
          rules=dated({"from": "5th next month"}, other="{Year}", time=[
              "{DoW} {Month} {MonthFull} {month} {Year} {MonthD} {Month0D} {DayD} {Day0D} {Year}"])),
    misses("rule_relativeTime", BadTask, rules=dated({"from": "next Friday"}, time="")),
    misses("rule_relativeTime", BadTask, rules=dated({"from": "tomorrow"})),
    misses("rule_relativeTime", BadTask, rules=dated({"from": "tomorrow", "to": "tomorrow"}, **{"from": [], "to": ""})),
    finds(URL, "https://www.a.com/x", Bars(["a.com/x", "b.com"]), **WWW),
    finds(URL, "https://a.com", Bars(["a.com"], "Chromium")),
    misses(URL, None, Bars(["a.com"], "Firefox")),
    misses(URL, None, Bars(["a.com", ""])),
    misses(URL, "https://None", Bars(["", "a.com"])),
    finds("active_tab_url_parse", {"time": ["a b", "é"], "blank": [""], "late": [""]},
          Bars(["a.com/?d=a+b,%C3%A9&d=2&blank=#late=1"]), parse_keys=["d", "blank", "late"], replace={"d": "time"},
          split_list=True),
    misses("active_tab_url_parse", None, Bars([]), parse_keys=["d"]),
    misses("active_tab_url_parse", BadResult, Bars(["[oops"]), parse_keys=["d"]),
    misses("active_tab_url_parse", BadTask, Bars([]), parse_keys=["d"], replace={"e": "f"}),
    finds("url_dashPart", {"k": "may"}, Bars(["a.com/may/1"]), partIndex="-2", returnType="json", key="k"),
    finds("url_dashPart", "1", Bars(["a.com/1?id=2"]), partIndex=3, returnType="string", needDeleteId=True),
    misses("url_dashPart", None, Bars(["a.com"]), partIndex=3, returnType="string"),
    misses("url_dashPart", None, Bars(["a.com"]), partIndex="x", returnType="string"),
    misses("url_dashPart", None, Bars(["a.com"]), partIndex=0, returnType="list"),
    misses("url_dashPart", BadResult, Bars(["a.com"]), partIndex=-4, returnType="string"),
    finds("url_path_parse", dict.fromkeys(NO_FILTERS, True) | {
        "Men_regular_size_t": "L", "Price_discount_range": HALF, "Sleeve_length": "Short Sleeve"},
          Bars([f"{SHOP}L,x%7C{HALF},Short%20Sleeve,Shirt?id=1"]), **FILTERS),
    misses("url_path_parse", NO_FILTERS | {
        "mens_clothing": True, "Men_regular_size_t": None, "Price_discount_range": f"not_{HALF}"},
           Bars([f"{SHOP},{HALF}|20_PERCENT_ off & more"]), **FILTERS),
    finds("macys_product_url_parse", NO_FILTERS | {"shirts": True}, Bars(["a.com/shirts"]), parse_keys=[]),
    misses("macys_product_url_parse", None, Bars([]), parse_keys=[]),
    misses("accessibility_tree", None),
    misses("vm_screen_size", None),
    misses("open_tabs_info", []),
]  # fmt: skip


@pytest.fixture
def context(tmp_path):
    context = new_context(Machine(Failing(SessionWrecked)), tmp_path)
    context.started = datetime(2025, 2, 10, 12, tzinfo=UTC)
    context.save("out", b"a,b,City\n1,2,Rome\n")
    (tmp_path / "assets/task").mkdir(parents=True)
    for name in "ab":
        (tmp_path / "assets/task" / name).write_text(name)
    return context


@each(CASES)
def test_getter(case, context):
    context.machine = case.given or context.machine
    case.check(context)


def test_every_getter_has_a_case_that_finds_and_one_that_misses():
    cases = CASES + test_getters_desktop.ALL + test_getters_chrome.CASES + test_getters_google.CASES
    built_in = {
        name for name, part in GETTERS.items() if part.function.__module__.startswith("deskgym.osworld.getters")
    }
    assert len(built_in) >= 59
    assert built_in == {case.getter for case in cases if case.finds}
    assert built_in == {case.getter for case in cases if not case.finds}


@each([case for case in test_getters_desktop.ALL + test_getters_chrome.CASES if case.finds])
def test_a_lost_desktop_is_never_a_value(case, context):
    context.machine = Machine(Failing(DesktopLost))
    with pytest.raises(DesktopLost):
        get(context, case.getter, **case.keys)


RANGES = [
    ("next Monday", "next Friday"),
    ("this Saturday", "this Sunday"),
    ("next Friday", "next Sunday"),
    ("next Saturday", "next Sunday"),
    ("next week Friday", "next week Sunday"),
    ("next week Saturday", "next Sunday"),
    ("tomorrow", "next Friday"),
]


@pytest.mark.parametrize(
    ("today", "days"),
    [
        (13, "20-24 18-19 17-19 18-19 24-26 25-19 14-17"),
        (17, "20-24 18-19 24-26 18-19 24-26 25-19 18-24"),
        (18, "20-24 18-19 24-26 25-26 24-26 25-19 19-24"),
        (19, "20-24 18-19 24-26 25-26 24-26 25-26 20-24"),
    ],
)
def test_ranges_of_days(context, today, days):
    context.started = datetime(2025, 1, today, tzinfo=UTC)
    for (start, end), wanted in zip(RANGES, days.split(), strict=True):
        rules = dated({"from": start, "to": end}, **{"from": "{DayD}", "to": "{DayD}"})
        assert "-".join(get(context, "rule_relativeTime", rules=rules)["expected"].values()) == wanted


@pytest.mark.parametrize(
    ("now", "zone", "phrase", "day"),
    [
        ("2025-01-15T12", "UTC", "first monday four months later", "2025-05-05"),
        ("2025-01-15T12", "UTC", "first monday eight months later", "2025-09-01"),
        ("2025-12-31T12", "UTC", "first monday four months later", "2026-04-06"),
        ("2025-04-10T12", "UTC", "first monday eight months later", "2025-12-01"),
        ("2025-12-31T12", "UTC", "10th next month", "2026-01-10"),
        ("2025-01-15T02", "America/New_York", "tomorrow", "2025-01-15"),
        ("2025-01-15T02", "No/Where", "tomorrow", "2025-01-16"),
        ("2025-01-15T02", "", "tomorrow", "2025-01-16"),
    ],
)
def test_single_days_leave_the_task_as_it_was(context, now, zone, phrase, day):
    context.started = datetime.fromisoformat(f"{now}Z")
    rules = dated({"from": phrase}, time="{Year}-{Month0D}-{Day0D}") | {"timezone": zone}
    before = copy.deepcopy(rules)
    assert get(context, "rule_relativeTime", rules=rules)["expected"]["time"] == day
    assert rules == before


def test_split_phrases_fill_their_own_keys(context):
    keys = {f"{end}{part}": template for end in ("pu", "do") for part, template in
            (("Day", "{DayD}"), ("Month", "{MonthD}"), ("Year", "{Year}"))}  # fmt: skip
    rules = dated({"from": "next Monday split", "to": "next Friday split"}, **keys)
    assert " ".join(get(context, "rule_relativeTime", rules=rules)["expected"].values()) == "17 2 2025 21 2 2025"


@pytest.mark.parametrize(
    ("platform", "processor", "chrome", "vlc"),
    [
        ("Windows", "AMD64", r"%LOCALAPPDATA%\Google\Chrome\User Data\Local State", r"~\AppData\Roaming\vlc\vlcrc"),
        ("Darwin", "arm64", "~/Library/Application Support/Google/Chrome/Local State",
         "~/Library/Preferences/org.videolan.vlc/vlcrc"),
        ("Linux", "aarch64", "~/snap/chromium/common/chromium/Local State", "~/.config/vlc/vlcrc"),
    ],
)  # fmt: skip
def test_other_systems_paths(context, platform, processor, chrome, vlc):
    files = {chrome: json.dumps({"intl": {"app_locale": "de"}}).encode(), vlc: b"a=1"}
    context.machine = SimpleNamespace(
        platform=platform, processor=lambda: processor, read_file=files.get, is_folder=lambda _: True
    )
    assert get(context, "chrome_language") == "de"
    assert Path(get(context, "vlc_config", dest="rc")).read_bytes() == b"a=1"
    if platform != "Linux":
        with pytest.raises(BadTask, match="only on Linux"):
            get(context, "default_video_player")


def test_only_addresses_outside_the_desktop_need_the_internet():
    local = ["file:///a", "chrome://flags", "about:blank", "http://localhost:1/", "http://a.localhost", "http://[::1]/"]
    assert not any(map(online, [*local, "http://127.0.0.2"]))
    assert all(map(online, ["https://example.com", "http://localhost.example.com", "http://192.0.2.1"]))
