"""Giving Chrome a browsing history."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel

from deskgym.osworld.chrome.places import user_file
from deskgym.osworld.context import Context
from deskgym.osworld.parts import step

_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)
_LINK_WITHOUT_REDIRECT = 0x30000000
# Version 70 of Chrome's format. Chrome adds the other tables, and a later one migrates these.
_SCHEMA = """
CREATE TABLE meta (key LONGVARCHAR NOT NULL UNIQUE PRIMARY KEY, value LONGVARCHAR);
INSERT INTO meta VALUES ('version', '70'), ('last_compatible_version', '16');
CREATE TABLE urls (
    id INTEGER PRIMARY KEY AUTOINCREMENT, url LONGVARCHAR, title LONGVARCHAR, visit_count INTEGER DEFAULT 0 NOT NULL,
    typed_count INTEGER DEFAULT 0 NOT NULL, last_visit_time INTEGER NOT NULL, hidden INTEGER DEFAULT 0 NOT NULL
);
CREATE TABLE visits (
    id INTEGER PRIMARY KEY AUTOINCREMENT, url INTEGER NOT NULL, visit_time INTEGER NOT NULL, from_visit INTEGER,
    external_referrer_url TEXT, transition INTEGER DEFAULT 0 NOT NULL, segment_id INTEGER,
    visit_duration INTEGER DEFAULT 0 NOT NULL, incremented_omnibox_typed_score BOOLEAN DEFAULT FALSE NOT NULL,
    opener_visit INTEGER, originator_cache_guid TEXT, originator_visit_id INTEGER, originator_from_visit INTEGER,
    originator_opener_visit INTEGER, is_known_to_sync BOOLEAN DEFAULT FALSE NOT NULL,
    consider_for_ntp_most_visited BOOLEAN DEFAULT FALSE NOT NULL, visited_link_id INTEGER DEFAULT 0 NOT NULL,
    app_id TEXT
);
"""


class Visit(BaseModel):
    url: str
    title: str
    visit_time_from_now_in_seconds: float


@step()
def update_browse_history(context: Context, *, history: list[Visit], **_: object) -> None:
    """Replace the history of a Chrome that is not running."""
    now = datetime.now(UTC) - _EPOCH
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(_SCHEMA)
        for visit in map(Visit.model_validate, history):
            when = (now - timedelta(seconds=visit.visit_time_from_now_in_seconds)) // timedelta(microseconds=1)
            row = database.execute(
                "INSERT INTO urls (url, title, visit_count, last_visit_time) VALUES (?, ?, 1, ?)",
                (visit.url, visit.title, when),
            ).lastrowid
            database.execute(
                "INSERT INTO visits (url, visit_time, transition, from_visit, segment_id) VALUES (?, ?, ?, 0, 0)",
                (row, when, _LINK_WITHOUT_REDIRECT),
            )
        database.commit()
        data = database.serialize()
    path = user_file(context.machine, "Default", "History")
    for log in (f"{path}-journal", f"{path}-wal"):  # The old file's would be played onto the new one.
        if context.machine.read_file(log):
            context.machine.write_file(log, b"")
    context.machine.write_file(path, data)
