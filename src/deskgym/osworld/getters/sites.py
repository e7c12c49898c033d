"""Right answers that are read from live sites, in the desktop's Chrome."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from deskgym.core.errors import GuestError
from deskgym.osworld.chrome import browser as chrome
from deskgym.osworld.chrome.browser import WEB, PageFailed, again, attached, browsing, clean_tab, idle
from deskgym.osworld.chrome.devtools import reach
from deskgym.osworld.chrome.places import online
from deskgym.osworld.context import Context
from deskgym.osworld.evaluation import as_rules
from deskgym.osworld.files import BadTask
from deskgym.osworld.getters.chrome_pages import load
from deskgym.osworld.parts import Object, getter

if TYPE_CHECKING:
    from playwright.sync_api import Browser, BrowserContext, Locator, Page

SEARCH = "https://google.com/search?q=query"
RECREATION = ("https://www.recreation.gov/", "http://www.recreation.gov/", "https://recreation.gov/")
SELECTOR_MS, SLOW_MS = 10_000, 30_000
_NEXT = (
    "button.next-available",
    "button[class*=next-available]",
    "button[class*=next]",
    ".next-available",
    "[data-testid*=next]",
)


def _item(page: "Page", url: str, item: Object) -> str | None:
    action, selector = item.get("action", "inner_text"), item["selector"]
    if action in ("inner_text", "attribute") and isinstance(selector, str):
        clicks, last = [], selector
    elif action in ("click_and_inner_text", "click_and_attribute") and isinstance(selector, list) and selector:
        *clicks, last = selector
    else:
        raise BadTask(f"info_from_website has no action {action!r} for the selector {selector!r}.")
    if page.url != url:
        load(page, url)
    for each in clicks:
        page.locator(each).first.click(timeout=SELECTOR_MS)
        page.wait_for_load_state()
    element = page.locator(last).first
    if action.endswith("inner_text"):
        return element.inner_text(timeout=SELECTOR_MS)
    return element.get_attribute(item["attribute"], timeout=SLOW_MS if action != "attribute" else SELECTOR_MS)


@getter("chrome", extra=WEB, web=lambda config: online(config["url"]))
def info_from_website(
    context: Context, *, url: str, infos: list[dict[str, Any]] | None = None, backups: Any = None, **_: object
) -> Any:
    """One value for each item of `infos`, or else the task's `backups`. The tab is left open."""

    def read(browser: "Browser") -> list[str | None]:
        with browsing(f"read {url}"):
            page = browser.contexts[0].new_page()
            load(page, url)
            return [_item(page, url, item) for item in as_rules(infos or [])]

    try:
        return attached(reach(context), read)
    except GuestError:
        return None
    except (PageFailed, BadTask):
        if backups is None:
            raise
        return as_rules(backups)


@getter("chrome", extra=WEB, web=lambda _: online(SEARCH))
def number_of_search_results(context: Context, **_: object) -> int:
    def count(browser: "Browser") -> int:
        with clean_tab(browser, f"read {SEARCH}") as page:
            load(page, SEARCH)
            idle(page)
            return page.locator(".search-result").count()

    try:
        return attached(reach(context), lambda browser: again(2, lambda: count(browser)))
    except GuestError:
        return 0


def _campsite(tabs: "BrowserContext") -> "Page":
    """Search for a campsite, and go to its next free dates."""
    addresses = iter(RECREATION)

    def enter() -> "Page":
        with browsing("load the site"):
            page = tabs.new_page()  # In the same tab, the last error page would interrupt the load.
            load(page, next(addresses))
            return page

    page = again(len(RECREATION), enter)
    page.fill("input#hero-search-input", "Diamond")
    page.click("button.nav-search-button")
    with page.expect_popup(timeout=chrome.LOAD_MS) as opened:
        page.click(".search-result-highlight--success", timeout=chrome.LOAD_MS)
    popup = opened.value
    idle(popup)
    with suppress(PageFailed), browsing("find the next free dates"):  # The dates on show may be free already.
        buttons = [popup.locator(f"{each} >> visible=true").first for each in _NEXT]
        popup.locator(f"{', '.join(_NEXT)} >> visible=true").first.wait_for(timeout=SLOW_MS)
        for button in [button for button in buttons if button.count()][:1]:
            _click_for_change(popup, button)
    return popup


def _click_for_change(page: "Page", button: "Locator") -> None:
    before = page.inner_text("body")
    button.click(timeout=SLOW_MS)
    page.wait_for_function("before => document.body.innerText != before", arg=before, timeout=SELECTOR_MS)


@getter("chrome", extra=WEB, web=lambda _: online(RECREATION[0]))
def gotoRecreationPage_and_get_html_content(
    context: Context, *, selector: str, order: int | str = 0, **rest: Any
) -> Object | None:
    css_class = as_rules(rest)["class"] if selector == "class" else None
    if not str(order).removeprefix("-").isdecimal():
        raise BadTask(f"The order {order!r} is not a number.")

    def read(browser: "Browser") -> Object:
        with clean_tab(browser, f"read {RECREATION[0]}") as page:
            elements = _campsite(page.context).locator(f".{css_class}")
            if css_class is None:
                return {}
            return {css_class: (elements.nth(int(order)).text_content(timeout=SLOW_MS) or "").strip()}

    try:
        return {"expected": attached(reach(context), lambda browser: again(3, lambda: read(browser)))}
    except GuestError:
        return None
