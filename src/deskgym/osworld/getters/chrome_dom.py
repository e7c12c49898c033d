"""Values from the live page in the active tab."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from deskgym.core.errors import GuestError
from deskgym.osworld.chrome.browser import WEB, PageFailed, attached, browsing, idle
from deskgym.osworld.chrome.devtools import reach
from deskgym.osworld.context import Context
from deskgym.osworld.files import BadTask
from deskgym.osworld.getters.chrome_address import PREFIX, active_url_from_accessTree
from deskgym.osworld.parts import Object, getter

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

LABEL_MS = 30_000
_OTHER = "is_other_exist"
_TEXTS = "all => all.map(each => each.textContent)"
_OWN_TEXTS = """all => [...all[0].childNodes]
    .filter(node => node.nodeType == Node.TEXT_NODE).map(node => node.textContent.trim()).filter(Boolean)"""
_HEADINGS = "all => all.map(each => each.querySelector('h3')).filter(Boolean).map(each => each.textContent)"
_SPANS = "all => all.map(each => each.querySelector('span')).filter(Boolean).map(each => each.innerText)"
_VALUES = "all => all.map(each => each.value)"
Names = dict[str, str]
ByIndex = dict[str, Names]
Listed = dict[str, list[str]]


def _texts(page: "Page", selector: str, script: str = _TEXTS) -> list[str]:
    try:
        with browsing("read the page"):
            found = page.eval_on_selector_all(selector, script)
    except PageFailed:
        return []
    return [text.strip() if isinstance(text, str) else "" for text in found] if isinstance(found, list) else []


def _nth(texts: list[str], index: str = "0") -> str:
    try:
        return texts[int(index)]
    except IndexError:
        return ""
    except ValueError as error:
        raise BadTask(f"The index {index!r} is not a number.") from error


def _by_class(page: "Page", keys: Object) -> Object:
    found: Object = {}
    for key, script in (("", _TEXTS), ("_child", _OWN_TEXTS), ("_only_child", _HEADINGS)):
        for css_class, names in keys[f"class_multiObject{key}"].items():
            if not isinstance(names, dict):
                raise BadTask(f"For the category `class`, {css_class!r} must map indices to names.")
            texts = _texts(page, f".{css_class}", script)
            found |= {name: _nth(texts, index) for index, name in names.items()}
    for css_class, wanted in keys["class_multiObject_search_exist"].items():
        texts = _texts(page, f".{css_class}")
        found |= {text: text in texts for text in wanted if text != _OTHER}
        if _OTHER in wanted:
            found[_OTHER] = found.get(_OTHER) is True or any(text not in wanted for text in texts)
    return found | {name: _nth(_texts(page, f".{each}")) for each, name in keys["class_singleObject"].items()}


def _by_xpath(page: "Page", keys: Object) -> Object:
    paths = keys["xpathObject"].items()
    return {name: _nth(_texts(page, f"xpath={path}") or _texts(page, path)) for path, name in paths}


def _by_input(page: "Page", keys: Object) -> Object:
    return {name: _nth(_texts(page, f"xpath={path}", _VALUES)) for path, name in keys["inputObject"].items()}


def _label(page: "Page", text: str) -> str:
    try:
        with browsing("read the page"):
            return (page.locator(f"text={text}").first.text_content(timeout=LABEL_MS) or "").strip()
    except PageFailed:
        return ""


def _by_label(page: "Page", keys: Object) -> Object:
    return {name: _label(page, text) for text, name in keys["labelObject"].items()}


def _by_class_and_url(page: "Page", keys: Object) -> Object:
    found: Object = {}
    for key, selector, script in (("", ".{}", _TEXTS), ("_li", ".{} li.catAllProducts", _SPANS)):
        for css_class, strings in keys[f"class_multiObject{key}"].items():
            wanted = [each.lower() for each in strings]
            texts = [text.lower() for text in _texts(page, selector.format(css_class), script)]
            found |= {each: True for each in wanted if each in texts}
            other = any(all(text not in each for each in wanted) for text in texts)
            found[_OTHER] = found.get(_OTHER, False) or other
    needles = [(each, each) for each in keys["url_include_expected"]]
    for needle, name in (*needles, *keys["url_include_expected_multichoice"].items()):
        found.setdefault(name.lower(), needle.lower() in page.url.lower())
    return found


_CATEGORIES: dict[str, Callable[["Page", Object], Object]] = {
    "class": _by_class,
    "xpath": _by_xpath,
    "input": _by_input,
    "label": _by_label,
    "class&url": _by_class_and_url,
}


def _page_at(browser: "Browser", url: str) -> "Page | None":
    """As in OSWorld, a page that never goes idle is passed over."""
    wanted = unquote(url).rstrip("/")
    pages = (page for context in reversed(browser.contexts) for page in context.pages)
    return next((page for page in pages if unquote(page.url).rstrip("/") == wanted and idle(page)), None)


@getter("chrome", extra=WEB)
def active_tab_html_parse(
    context: Context,
    *,
    category: str,
    goto_prefix: str = PREFIX,
    class_multiObject: dict[str, Names | list[str]] | None = None,
    class_multiObject_child: ByIndex | None = None,
    class_multiObject_only_child: ByIndex | None = None,
    class_multiObject_search_exist: Listed | None = None,
    class_multiObject_li: Listed | None = None,
    class_singleObject: Names | None = None,
    xpathObject: Names | None = None,
    inputObject: Names | None = None,
    labelObject: Names | None = None,
    url_include_expected: list[str] | None = None,
    url_include_expected_multichoice: Names | None = None,
    **_: object,
) -> Object | None:
    keys: dict[str, Any] = {name: value or {} for name, value in locals().items()}
    if (url := active_url_from_accessTree(context, goto_prefix=goto_prefix)) is None:
        return None

    def read(browser: "Browser") -> Object:
        page = _page_at(browser, url)
        return _CATEGORIES[category](page, keys) if page and category in _CATEGORIES else {}

    try:
        return attached(reach(context), read)
    except GuestError:
        return None
