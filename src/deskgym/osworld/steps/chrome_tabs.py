"""Opening and closing Chrome's tabs."""

from deskgym.osworld.chrome.devtools import started
from deskgym.osworld.chrome.places import online
from deskgym.osworld.context import Context
from deskgym.osworld.parts import step


@step(web=lambda parameters: any(map(online, parameters["urls_to_open"])))
def chrome_open_tabs(context: Context, *, urls_to_open: list[str]) -> None:
    """Afterwards these are the only tabs, and the last is active. A page that fails to load keeps its tab."""
    tools = started(context)
    if urls_to_open:
        earlier = tools.tabs()
        opened = [tools.open(url) for url in urls_to_open]
        tools.close(earlier)
        tools.await_loads(opened)


@step()
def chrome_close_tabs(context: Context, *, urls_to_close: list[str]) -> None:
    """Every tab whose address contains one of these. It loads first, or Chrome could not reopen it."""
    tools = started(context)
    doomed = [tab for tab in tools.tabs() if any(url.rstrip("/") in tab.url for url in urls_to_close)]
    tools.await_loads(doomed)
    tools.close(doomed)
