"""The formats of Chromium's profile. Readers take an agent's bytes, under `parsing`; writers take trusted ones."""

import json
import sqlite3
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple

from deskgym.grading.data import first_row
from deskgym.grading.parsing import at_most
from deskgym.grading.readers import json_value

MAX_BYTES = 4 << 20
"""Of bookmarks, preferences or a session."""
BAR, OTHER = "Bookmarks bar", "Other bookmarks"
_ROOTS = {"bookmark_bar": BAR, "other": OTHER, "synced": "Mobile bookmarks"}
_HOUR = 3_600_000_000
_LINK_WITHOUT_REDIRECT = 0x30000000


class Bookmark(NamedTuple):
    """`folder` is a path such as `Bookmarks bar/Travel`. Without a `url`, it is a folder itself."""

    folder: str
    name: str
    url: str | None = None


class Cookie(NamedTuple):
    """`host` starts with a dot if subdomains get it too. Values are encrypted, and are not read."""

    host: str
    name: str


class Visit(NamedTuple):
    """`hours` counts back from the set-up when it is written, and from the latest visit when it is read."""

    url: str
    title: str
    hours: float = 0


def _microseconds(moment: datetime) -> int:
    """Since 1601. Chromium drops what has expired, so seeded times count from the desktop's present."""
    return int((moment.timestamp() + 11_644_473_600) * 1e6)


def bookmarks(data: bytes) -> list[Bookmark]:
    def below(node: dict[str, Any], folder: str) -> Iterator[Bookmark]:
        for child in node["children"]:
            name = str(child["name"])
            yield Bookmark(folder, name, str(child["url"]) if child["type"] == "url" else None)
            if child["type"] != "url":
                yield from below(child, f"{folder[:1000]}/{name[:1000]}")

    roots = json_value(at_most(MAX_BYTES, data))["roots"]
    return [mark for key, name in _ROOTS.items() if key in roots for mark in below(roots[key], name)]


def with_bookmarks(marks: Sequence[Bookmark], _: bytes) -> bytes:
    ids = map(str, count(1))
    folders: dict[str, dict[str, Any]] = {
        name: {"id": next(ids), "name": name, "type": "folder", "children": []} for name in _ROOTS.values()
    }

    def folder(path: str) -> dict[str, Any]:
        if path not in folders:
            parent, name = path.rsplit("/", 1)
            folders[path] = {"id": next(ids), "name": name, "type": "folder", "children": []}
            folder(parent)["children"].append(folders[path])
        return folders[path]

    for mark in marks:
        if mark.url is None:
            folder(f"{mark.folder}/{mark.name}")
        else:
            folder(mark.folder)["children"].append({"id": next(ids), "name": mark.name, "type": "url", "url": mark.url})
    return json.dumps({"roots": {key: folders[name] for key, name in _ROOTS.items()}, "version": 1}).encode()


def _rows(data: bytes, columns: str, source: str) -> Any:
    return json.loads(first_row(data, f"SELECT json_group_array(json_array({columns})) FROM {source}")[0])


def _refilled(data: bytes, tables: Mapping[str, Sequence[Mapping[str, object]]]) -> bytes:
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(data[:18] + b"\1\1" + data[20:])  # In memory there can be no write-ahead log.
        for table, rows in tables.items():
            database.execute(f"DELETE FROM {table}")
            required = {
                name: 0 if kind == "INTEGER" else b"" if kind == "BLOB" else ""
                for _, name, kind, not_null, default, _ in database.execute(f"PRAGMA table_info({table})")
                if not_null and default is None
            }
            for row in ({**required, **each} for each in rows):
                database.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
        database.commit()
        return database.serialize()


def cookies(data: bytes) -> list[Cookie]:
    return sorted({Cookie(str(host), str(name)) for host, name in _rows(data, "host_key, name", "cookies")})


def with_cookies(jar: Sequence[Cookie], data: bytes, present: datetime) -> bytes:
    now = _microseconds(present)
    shared = {"path": "/", "expires_utc": now + 4000 * _HOUR, "last_access_utc": now, "last_update_utc": now}
    shared |= dict.fromkeys(["is_secure", "has_expires", "is_persistent", "priority", "has_cross_site_ancestor"], 1)
    shared |= {"samesite": 1, "source_scheme": 2, "source_port": 443}
    rows = [
        {"host_key": it.host, "name": it.name, "value": f"{now * n % 16**12:x}", "creation_utc": now - n, **shared}
        for n, it in enumerate(jar, start=1)
    ]
    return _refilled(data, {"cookies": rows})


def history(data: bytes) -> list[Visit]:
    rows = _rows(data, "urls.url, title, visit_time", "visits JOIN urls ON urls.id = visits.url")
    rows.sort(key=lambda row: -row[2])
    return [Visit(str(url), str(title), (rows[0][2] - when) / _HOUR) for url, title, when in rows]


def with_history(visits: Sequence[Visit], data: bytes, present: datetime) -> bytes:
    now, rows = _microseconds(present), []
    urls: dict[str, dict[str, Any]] = {}
    for visit in sorted(visits, key=lambda visit: -visit.hours):
        when = now - int(visit.hours * _HOUR)
        page = urls.setdefault(visit.url, {"id": len(urls) + 1, "url": visit.url, "visit_count": 0})
        page.update(title=visit.title, visit_count=page["visit_count"] + 1, last_visit_time=when)
        rows.append({"url": page["id"], "visit_time": when, "transition": _LINK_WITHOUT_REDIRECT, "from_visit": 0})
    return _refilled(data, {"urls": list(urls.values()), "visits": rows})


def preferences(data: bytes) -> dict[str, Any]:
    """A mapping whose keys are not plain words, such as one by site, is a single value."""

    def leaves(node: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in node.items():
            if isinstance(value, dict) and value and all(name.isidentifier() for name in value):
                yield from leaves(value, f"{prefix[:1000]}{key[:1000]}.")
            else:
                yield prefix + key, value

    return dict(leaves(json_value(at_most(MAX_BYTES, data)), ""))


def with_preferences(values: Mapping[str, Any], data: bytes) -> bytes:
    """None takes a value away."""
    root = json.loads(data)
    for path, value in values.items():
        *parents, last = path.split(".")
        node = root
        for key in parents:
            node = node.setdefault(key, {})
        node[last] = value
        if value is None:
            del node[last]
    return json.dumps(root).encode()


def tabs(data: bytes) -> list[str]:
    """A session file is a log of commands, each a size, a kind and a payload that starts with two numbers."""
    if not at_most(MAX_BYTES, data).startswith(b"SNSS"):
        raise ValueError("it lacks the signature")
    window_of, place, selected, pages, closed, at = {}, {}, {}, {}, set(), 8
    while at + 3 <= len(data):
        size, kind = struct.unpack_from("<HB", data, at)
        payload, at = data[at + 3 : at + 2 + size], at + 2 + size
        first, second = struct.unpack_from("<ii", payload.ljust(8))
        if kind == 0:
            window_of[second] = first
        elif kind == 2:
            place[first] = second
        elif kind == 6:
            index, length = struct.unpack_from("<ii", payload, 8)
            pages[second, index] = payload[16 : 16 + length].decode()
        elif kind == 7:
            selected[first] = second
        elif kind in (16, 17):  # A tab or a window has closed.
            closed.add(first)
    shown = [tab for tab, window in window_of.items() if not {tab, window} & closed]
    shown.sort(key=lambda tab: (window_of[tab], place.get(tab, 0)))
    return [url for tab in shown if (url := pages.get((tab, selected.get(tab, 0))))]
