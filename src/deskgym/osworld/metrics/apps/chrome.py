"""Metrics on the browser's tabs, bookmarks and settings."""

import re
from functools import cache
from itertools import product
from typing import Any
from urllib.parse import urlparse

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading.verdicts import equal
from deskgym.osworld.metrics.apps.common import faultless, found, kind, lacking, present
from deskgym.osworld.parts import Object, metric

_ZOOM = {"Zoom Chrome Extension": "Zoom for Google Chrome"}


@cache
def _splitter() -> Any:
    """With the bundled list of suffixes, so that nothing is fetched."""
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None)


def normal_url(url: str | None) -> str | None:
    """Without user, port, `www` and public suffix."""
    if url is None:
        return None
    parts = urlparse(url if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*://", url) else f"http://{url}")
    host = _splitter()(parts.netloc.lower())
    name = host.domain if host.subdomain in ("", "www") else f"{host.subdomain}.{host.domain}"
    return parts._replace(netloc=name, path="" if parts.path == "/" else parts.path).geturl()


def _url(tab: Any) -> str:
    url = tab.get("url") if isinstance(tab, dict) else tab
    if not url or not isinstance(url, str):
        raise BadResult("The browser gave no address.")
    return url


def _of_urls(rules: Object) -> Object:
    if rules["type"] != "url":
        raise BadResult(f"The rule's type is {rules['type']!r}, not url, which OSWorld scores 0.")
    return rules


@metric("chrome")
def is_expected_url_pattern_match(result: Any, rules: Object) -> Verdict:
    url = _url(result)
    return faultless("The address", [f"does not match {it!r}" for it in rules["expected"] if not found(it, url)], url)


@metric("chrome")
def is_expected_search_query(result: Object | None, rules: Object) -> Verdict:
    if not isinstance(result, dict):
        return Verdict(0, "The browser gave no tab.")
    return is_expected_url_pattern_match(result, {"expected": [rules["expect"]["pattern"]]})


@metric("chrome")
def is_expected_active_tab(result: Any, rules: Object) -> Verdict:
    return equal("The normalised address", normal_url(_url(result)), normal_url(_of_urls(rules)["url"]))


@metric("chrome")
def is_expected_active_tab_approximate(result: Any, rules: Object) -> Verdict:
    actual, wanted = (urlparse(url)._replace(query="").geturl() for url in (_url(result), _of_urls(rules)["url"]))
    return equal("The address without its query", actual, wanted)


@metric("chrome")
def is_expected_tabs(result: list[Object] | None, rules: Object) -> Verdict:
    tabs, urls = [normal_url(tab["url"]) for tab in present(result or None, "tabs")], _of_urls(rules)["urls"]
    faults = [f"lacks {url}" for url in urls if normal_url(url) not in tabs]
    faults += [f"has {len(tabs)} tabs, not {len(urls)}"] if len(tabs) != len(urls) else []
    return faultless("The browser", faults, str(tabs))


def _children(folder: Object, type: str, key: str) -> set[str]:
    return {child[key] for child in folder["children"] if child["type"] == type}


@metric("chrome")
def is_expected_bookmarks(result: Object | None, rules: Object) -> Verdict:
    asked = kind(rules, "bookmark_bar_folders_names", "bookmark_bar_websites_urls", "liked_authors_websites_urls")
    bar = present(result or None, "bookmarks")["bookmark_bar"]
    if asked == "bookmark_bar_folders_names":
        return equal("The set of folders", _children(bar, "folder", "name"), set(rules["names"]))
    if asked == "bookmark_bar_websites_urls":
        return equal("The set of bookmarks", _children(bar, "url", "url"), set(rules["urls"]))
    folders = [it for it in bar["children"] if it["type"] == "folder" and it["name"] == "Liked Authors"]
    urls = _children(present(next(iter(folders), None), "folder Liked Authors"), "url", "url")
    choices = product(*([it] if isinstance(it, str) else it for it in rules["urls"]))
    right = any(set(choice) == urls for choice in choices)
    return faultless("Liked Authors", [] if right else [f"holds {urls!r:.300}, not {rules['urls']!r:.300}"])


@metric("chrome")
def is_expected_installed_extensions(result: Any, rules: Object) -> Verdict:
    names = [_ZOOM.get(name, name) for name in present(result or None, "extensions")]
    return faultless("The list of extensions", lacking((_ZOOM.get(it, it) for it in rules["expected"]), names))


@metric("chrome")
def is_added_to_steam_cart(result: Object | None, rules: Object) -> Verdict:
    return faultless("The page", lacking(rules["items"], present(result, "page")["content"]))


@metric("chrome")
def is_cookie_deleted(result: Any, rules: Object) -> Verdict:
    kind(rules, "domains")
    hosts = {normal_url(row[1]) for row in present(result, "cookies")}
    return faultless("The browser", [f"has cookies of {it}" for it in rules["domains"] if normal_url(it) in hosts])


@metric("chrome")
def check_history_deleted(result: Any, rules: Object) -> Verdict:
    kind(rules, "keywords")
    urls = [row[0] for row in present(result, "history")]
    return faultless("The history", [f"holds {it!r}" for it in rules["keywords"] if any(it in url for url in urls)])


@metric("chrome")
def check_enabled_experiments(result: Any, rules: Object) -> Verdict:
    kind(rules, "names")
    return equal("The list of experiments", [it.partition("@")[0] for it in present(result)], rules["names"])


@metric("chrome")
def check_font_size(result: Object | None, rules: Object) -> Verdict:
    asked, size = kind(rules, "value", "range"), present(present(result).get("default_font_size"), "font size")
    if asked == "value":
        return equal("The font size", size, rules["value"])
    low, high = rules["min"], rules["max"]
    return Verdict(low < size < high, f"The font size is {size}, and must be above {low} and below {high}.")


@metric("chrome")
def is_shortcut_on_desktop(result: dict[str, str] | None, rules: Object) -> Verdict:
    key = kind(rules, "name", "exec")
    prefix, wanted, fold = f"{key.title()}=", rules[key], str.lower if key == "name" else str
    for name, content in present(result, "shortcuts").items():
        values = [fold(line.removeprefix(prefix)) for line in content.split("\n") if line.startswith(prefix)]
        if f"{prefix}{wanted}\n" in content or any(it in fold(wanted) or fold(wanted) in it for it in values):
            return Verdict(1, f"{name} is the shortcut.")
    return Verdict(0, f"No shortcut has {prefix}{wanted}.")
