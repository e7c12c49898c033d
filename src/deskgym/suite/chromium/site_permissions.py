import re
from collections.abc import Mapping
from random import Random
from typing import Any

from deskgym import Alternative, Check, NearMiss, Scenario, Task, Verdict
from deskgym.authoring.browser import PREFERENCES, chromium, permissions, permitting
from deskgym.authoring.compare import all_of, same_items
from deskgym.authoring.web import Article, Articles
from deskgym.suite._material import FIRMS
from deskgym.suite._tags import tags
from deskgym.suite.chromium._moves import choose, from_menu, visit
from deskgym.suite.chromium._profile import domain

CAMERA, MICROPHONE, NOTICES = "media_stream_camera", "media_stream_mic", "notifications"
KINDS = (
    CAMERA, MICROPHONE, NOTICES, "automatic_downloads", "clipboard", "cookies", "geolocation",
    "geolocation_with_options", "images", "javascript", "popups", "sensors", "sound", "ads", "ar", "background_sync",
    "file_system_write_guard", "hid_guard", "idle_detection", "local_fonts", "midi_sysex", "mixed_script",
    "payment_handler", "serial_guard", "usb_guard", "vr", "window_placement",
)  # fmt: skip
DEFAULTS = "profile.default_content_setting_values."
Rules = Mapping[tuple[str, str], str]


def rules(kind: str, word: str, *hosts: str) -> dict[tuple[str, str], str]:
    return {(kind, f"https://{host}:443"): word for host in hosts}


def by_host(found: Rules) -> dict[tuple[str, str], str]:
    """A rule may leave out the scheme, `www` and the port. Rules that disagree about a host are all given."""
    words: dict[tuple[str, str], set[str]] = {}
    for (kind, site), word in found.items():
        words.setdefault((kind, re.sub(r"^(https://)?(\[\*\.])?(www\.)?|:(443|\*)$", "", site)), set()).add(word)
    return {key: " and ".join(sorted(each)) for key, each in words.items()}


def details(host: str) -> list[str]:
    return [
        *visit(f"chrome://settings/content/siteDetails?site=https://{host}", "Settings"),
        f"wait({host!r}, role='heading')",
    ]


def build(rng: Random) -> Scenario:
    calls, other_calls = (f"meet.{it}.example" for it in rng.sample(["huddle", "roomly", "talkwire", "vidora"], 2))
    firms = [f"www.{domain(it)}" for it in rng.sample(FIRMS, 6)]
    ours = [f"{it}.northgate.example" for it in rng.sample(["calendar", "chat", "helpdesk", "mail"], 2)]
    noisy = [*firms[: rng.randint(2, 3)], f"www.northgate-{rng.choice(['deals', 'news', 'offers'])}.example"]
    allowed = rules(CAMERA, "allow", calls) | rules(MICROPHONE, "allow", calls)
    blocked = rules(NOTICES, "block", *noisy)
    others = rules(NOTICES, "allow", *ours) | rules(NOTICES, "block", firms[3]) | rules(CAMERA, "block", other_calls)
    others |= rules("popups", "allow", firms[0], firms[4]) | rules("clipboard", "allow", calls, firms[5])
    start = others | dict.fromkeys(allowed, "block") | dict.fromkeys(blocked, "allow")
    room = Article(f"https://{calls}/room", "Weekly call", "We cannot use your camera or your microphone.")

    def has(name: str, wanted: Rules) -> Check:
        def judge(found: dict[str, Any]) -> Verdict:
            now = {key: word for key, word in by_host(permissions(found, KINDS)).items() if key in by_host(wanted)}
            return same_items("The permissions", now, by_host(wanted))

        return PREFERENCES.check(name, judge)

    def kept(found: dict[str, Any]) -> Verdict:
        asked = by_host(allowed | blocked)
        now = {key: word for key, word in by_host(permissions(found, KINDS)).items() if key not in asked}
        defaults = {kind: found[DEFAULTS + kind] for kind in KINDS if DEFAULTS + kind in found}
        return all_of(
            same_items("The other permissions", now, by_host(others)), same_items("Changed defaults", defaults, {})
        )

    def miss(name: str, breaks: str, changed: Rules) -> NearMiss:
        """An empty word takes a rule away."""
        after = {key: word for key, word in {**others, **allowed, **blocked, **changed}.items() if word}
        return NearMiss(name, breaks, PREFERENCES.edited(lambda _: permitting(after, KINDS)))

    for_calls = [*details(calls), *choose("Camera", "Allow"), *choose("Microphone", "Allow")]
    in_list = [
        *visit("chrome://settings/content/notifications", "Notifications"),
        "wait('Add site to allowed list')",
        "scroll(-15, 'Add site to allowed list')",
        *(turn for host in sorted(noisy) for turn in from_menu(f"More options for https://{host}:443", "Block")),
    ]
    return Scenario(
        instruction="I blocked my camera and microphone on the meeting site that is open, by mistake: set both to "
        "Allow for it. Also, too many sites send me notifications. Block every site that is now allowed to send them, "
        "except those under northgate.example. Leave all other site permissions, and the defaults, as they are.",
        services=[Articles([room])],
        setup=[PREFERENCES.write(permitting(start, KINDS)), chromium(room.url, window=room.title)],
        checks=[has("calls", allowed), has("notifications", blocked), PREFERENCES.check("other permissions", kept)],
        solution=[
            *for_calls,
            *(turn for host in noisy for turn in (*details(host), *choose("Notifications", "Block"))),
        ],
        alternatives=[
            # Its rows do not move alike in every run, so only a script that looks for them again can take this route.
            Alternative("in the list of sites", solution=[*for_calls, *in_list]),
            Alternative("an unrelated setting", PREFERENCES.edited(lambda _: {"browser.show_home_button": True})),
            Alternative(
                "entered anew, as bare hosts",
                PREFERENCES.edited(lambda _: permitting(others | allowed | by_host(blocked), KINDS)),
            ),
        ],
        near_misses=[
            miss("only the camera", "calls", rules(MICROPHONE, "block", calls)),
            miss("reset, not allowed", "calls", dict.fromkeys(allowed, "")),
            miss("the site with a similar name still notifies", "notifications", rules(NOTICES, "allow", noisy[-1])),
            miss("removed, not blocked", "notifications", dict.fromkeys(blocked, "")),
            miss(
                "a wider block that the old rule overrides",
                "notifications",
                by_host(blocked) | dict.fromkeys(blocked, "allow"),
            ),
            miss("one of our own is blocked", "other permissions", rules(NOTICES, "block", ours[0])),
            miss("the other meeting site too", "other permissions", rules(CAMERA, "allow", other_calls)),
            miss("all of the site's permissions were reset", "other permissions", rules("clipboard", "", calls)),
            miss("a surplus permission", "other permissions", rules("geolocation", "allow", calls)),
            NearMiss("no site may ask", "other permissions", PREFERENCES.edited(lambda _: {DEFAULTS + NOTICES: 2})),
        ],
    )


TASK = Task(id="chromium/site-permissions", domain="chromium", build=build, version=2, tags=tags("medium", "settings"))
