"""What Chrome's debugging port tells without Playwright."""

from contextlib import suppress

from deskgym.core.errors import GuestError
from deskgym.desktop.waiting import wait_for
from deskgym.osworld.chrome.devtools import DevTools, reach
from deskgym.osworld.context import Context
from deskgym.osworld.getters.chrome_profile import chrome_color_scheme
from deskgym.osworld.parts import getter

_MODES = ("light", "dark", "system")
# Null until the page has drawn its controls.
_VOTES = """(() => {
    const ui = document.querySelector("settings-ui"), votes = [], all = [];
    const gather = root => root.querySelectorAll("*").forEach(element => {
        all.push(element);
        if (element.shadowRoot) gather(element.shadowRoot);
    });
    gather(document);
    if (!all.some(element => element.matches("settings-appearance-page") && element.checkVisibility())) return null;
    const pref = name => String(name.split(".").reduce((node, key) => node?.[key], ui.prefs)?.value).toLowerCase();
    const schemes = {1: "light", light: "light", 2: "dark", dark: "dark", 0: "system", system: "system",
                     default: "system", device: "system"};
    votes.push(schemes[pref("browser.theme.color_scheme")], schemes[pref("browser.theme.color_scheme2")]);
    votes.push({0: "light", false: "light", 1: "dark", true: "dark"}[pref("extensions.theme.system_theme")]);
    const chosen = all.filter(each => each.matches("[selected], [checked], [aria-checked=true], option:checked"));
    for (const element of chosen) {
        const text = element.textContent.toLowerCase();
        const word = ["light", "dark", "device", "system", "default"].find(word => text.includes(word));
        votes.push(schemes[word]);
    }
    return {votes: votes.filter(Boolean)};
})()"""


@getter("chrome")
def open_tabs_info(context: Context, **_: object) -> list[dict[str, str]]:
    try:
        return [{"title": tab.title, "url": tab.url} for tab in reach(context).tabs()]
    except GuestError:
        return []


@getter("chrome")
def chrome_appearance_mode_ui(context: Context, **_: object) -> str:
    """As the settings page shows it, which is left open. Any vote for light wins, then any for dark."""
    tools = DevTools(context.desktop)
    with suppress(GuestError):
        tab = tools.open("chrome://settings/appearance")
        wait_for(lambda: tools.evaluate(tab, _VOTES), "the settings page", 30)
        context.desktop.settle()
        answer = tools.evaluate(tab, _VOTES)
        votes = answer.get("votes") if isinstance(answer, dict) else None
        if isinstance(votes, list) and (mode := next((mode for mode in _MODES if mode in votes), None)):
            return mode
    return chrome_color_scheme(context)
