"""The address that Chrome's address bar shows, and parts of it."""

from itertools import pairwise
from typing import Any
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

from lxml import etree

from deskgym.core.errors import BadResult
from deskgym.grading.readers import parsing
from deskgym.osworld.assets import Assets
from deskgym.osworld.context import Context
from deskgym.osworld.files import BadTask
from deskgym.osworld.getters.system import accessibility_tree
from deskgym.osworld.parts import Object, getter

PREFIX = "https://"
_BARS = "//application[@name='Google Chrome' or @name='Chromium']//entry[@name='Address and search bar']"
_DISCOUNT = "{}_PERCENT_ off & more".format


@getter("chrome")
def active_url_from_accessTree(context: Context, *, goto_prefix: str = PREFIX, **_: object) -> str | None:
    """As in OSWorld, the last bar must have text and the first is read."""
    if not (tree := accessibility_tree(context)):
        return None
    with parsing("accessibility tree"):
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        bars = etree.fromstring(tree.encode(), parser).xpath(_BARS)
    return f"{goto_prefix}{bars[0].text}" if bars and bars[-1].text else None


def _split(url: str) -> SplitResult:
    try:
        return urlsplit(url)
    except ValueError as error:
        raise BadResult(f"The address bar holds {url!r:.200}, which is not an address.") from error


def _check_renamed(_: Assets, config: Object) -> None:
    keys = set(config["parse_keys"])
    for old, new in (config.get("replace") or {}).items():
        if old not in keys:
            raise BadTask(f"`replace` renames {old!r}, which is not in `parse_keys`.")
        keys = keys - {old} | {new}


@getter("chrome", prepare=_check_renamed)
def active_tab_url_parse(
    context: Context,
    *,
    parse_keys: list[str],
    goto_prefix: str = PREFIX,
    replace: dict[str, str] | None = None,
    split_list: object = False,
    **_: object,
) -> Object | None:
    _check_renamed(context.assets, {"parse_keys": parse_keys, "replace": replace})
    if (url := active_url_from_accessTree(context, goto_prefix=goto_prefix)) is None:
        return None
    query = parse_qs(_split(url).query)
    found = {key: query.get(key, [""])[0] for key in parse_keys}
    for old, new in (replace or {}).items():
        found[new] = found.pop(old)
    return {key: value.split(",") if split_list else value for key, value in found.items()}


@getter("chrome")
def url_dashPart(
    context: Context,
    *,
    partIndex: int | str,
    returnType: str,
    goto_prefix: str = PREFIX,
    needDeleteId: object = False,
    key: str | None = None,
    **_: object,
) -> str | dict[str, str] | None:
    if returnType == "json" and key is None:
        raise BadTask("url_dashPart needs a `key` for the returnType `json`.")
    if (url := active_url_from_accessTree(context, goto_prefix=goto_prefix)) is None:
        return None
    parts = url.split("/")
    try:
        index = int(partIndex)
    except ValueError:
        return None
    if index < -len(parts):
        raise BadResult(f"The address {url!r:.200} has no part {index}.")
    if index >= len(parts):
        return None
    part = parts[index].partition("?")[0] if needDeleteId else parts[index]
    return part if returnType == "string" else {str(key): part} if returnType == "json" else None


def _facets(path: str) -> dict[str, str | None]:
    for names, values in pairwise(path.split("/")):
        if "," in names and "," in values:
            pairs = zip(names.split(","), values.split(","), strict=False)
            return {name.strip(): value.strip() or None for name, value in pairs}
    return {}


@getter("chrome", name="macys_product_url_parse")
@getter("chrome")
def url_path_parse(context: Context, *, parse_keys: list[str], goto_prefix: str = PREFIX, **_: object) -> Object | None:
    """The filters of a clothes shop, which it writes as `/name,name/value,value`."""
    if (url := active_url_from_accessTree(context, goto_prefix=goto_prefix)) is None:
        return None
    path = unquote(_split(url).path)
    facets = _facets(path)
    found: dict[str, Any] = {
        "mens_clothing": "mens-clothing" in path or None,
        "shirts": "shirts" in path or facets.get("Product_department") in ("Shirts", "Shirt") or None,
        "short_sleeve": "short-sleeve" in path or facets.get("Sleeve_length") == "Short Sleeve" or None,
    }
    for key in parse_keys:
        if key == "Price_discount_range":
            ranges = {part.strip() for part in (facets.get(key) or "").split("|")}
            half = _DISCOUNT(50) in ranges and ranges.isdisjoint((_DISCOUNT(30), _DISCOUNT(20)))
            found[key] = _DISCOUNT(50) if half else f"not_{_DISCOUNT(50)}"
        elif key in facets or key == "Men_regular_size_t":
            found.setdefault(key, facets.get(key))
    return found
