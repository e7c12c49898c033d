"""Pages that the grader loads for itself in the desktop's Chrome."""

from typing import TYPE_CHECKING

from deskgym.core.errors import GuestError
from deskgym.osworld.chrome import browser as chrome
from deskgym.osworld.chrome.browser import WEB, PageFailed, PageTimeout, again, attached, browsing, clean_tab, idle
from deskgym.osworld.chrome.devtools import DevTools, reach
from deskgym.osworld.chrome.places import online
from deskgym.osworld.context import Context
from deskgym.osworld.getters.chrome_address import PREFIX, active_url_from_accessTree
from deskgym.osworld.parts import getter

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

Info = dict[str, str]


def _info(page: "Page", loaded: bool) -> Info:
    return {"title": page.title() if loaded else "Load timeout", "url": page.url, "content": page.content()}


@getter("chrome", extra=WEB, web=lambda config: config.get("goto_prefix", PREFIX).startswith(PREFIX))
def active_tab_info(context: Context, *, goto_prefix: str = PREFIX, **_: object) -> Info | None:
    """A second visit, without cookies. The address is the agent's, so its failure is not the harness's."""
    if (url := active_url_from_accessTree(context, goto_prefix=goto_prefix)) is None:
        return None

    def visit(browser: "Browser") -> Info:
        with clean_tab(browser, f"read {url}") as page:
            try:
                with browsing(f"load {url}"):
                    page.goto(url, timeout=chrome.LOAD_MS)
            except PageTimeout:
                return _info(page, False)
            return _info(page, True)

    try:
        return attached(DevTools(context.desktop), lambda browser: again(2, lambda: visit(browser)))
    except (GuestError, PageFailed):
        return {"title": "", "url": url, "content": ""}


@getter("chrome", extra=WEB, web=lambda config: online(config["url"]))
def page_info(context: Context, *, url: str, **_: object) -> Info | None:
    """With the user's cookies. A page inside the desktop may be the agent's work, so only it may fail to load."""

    def visit(browser: "Browser") -> Info:
        with browsing(f"load {url}"), browser.contexts[0].new_page() as page:
            page.goto(url, timeout=chrome.LOAD_MS)
            return _info(page, idle(page))

    try:
        return attached(reach(context), lambda browser: again(2, lambda: visit(browser)))
    except GuestError:
        return None
    except PageFailed:
        if online(url):
            raise
        return {"title": "Connection failed", "url": url, "content": ""}


def load(page: "Page", url: str) -> None:
    """For a page that gives the right answer, which an error page must not pass for."""
    answer = page.goto(url, timeout=chrome.LOAD_MS)
    if answer and answer.status >= 400:
        raise PageFailed(f"{url} answered with status {answer.status}.")


@getter("chrome", extra=WEB, web=lambda config: online(config["path"]))
def pdf_from_url(context: Context, *, path: str, dest: str, **_: object) -> str | None:
    def printed(browser: "Browser") -> bytes:
        with clean_tab(browser, f"print {path}") as page:
            load(page, path)
            page.wait_for_load_state("networkidle", timeout=chrome.LOAD_MS)
            page.wait_for_function("document.fonts.status == 'loaded'")
            return page.pdf()

    return context.save(dest, attached(reach(context), lambda browser: again(3, lambda: printed(browser))))
