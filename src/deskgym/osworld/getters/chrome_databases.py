"""Chrome's history and cookies."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from deskgym.core.errors import BadResult
from deskgym.osworld.chrome.places import user_file
from deskgym.osworld.context import Context
from deskgym.osworld.getters.files import copy
from deskgym.osworld.parts import getter

MAX_ROWS = 1_000_000
Rows = list[tuple[Any, ...]]


def _rows(context: Context, file: str, dest: str, table: str, columns: str) -> Rows | None:
    if (path := copy(context, user_file(context.machine, "Default", file), dest)) is None:
        return None
    try:
        with closing(sqlite3.connect(f"{Path(path).absolute().as_uri()}?immutable=1", uri=True)) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            # A view, a virtual table or a generated column would be the agent's code, running on the host.
            stored = "SELECT 1 FROM sqlite_master WHERE name = ? AND type = 'table' AND rootpage > 0"
            computed = "SELECT 1 FROM pragma_table_xinfo(?) WHERE hidden"
            if not database.execute(stored, (table,)).fetchall() or database.execute(computed, (table,)).fetchall():
                return None
            rows = database.execute(f"SELECT {columns} FROM {table}").fetchmany(MAX_ROWS + 1)
    except sqlite3.DatabaseError:
        return None
    if len(rows) > MAX_ROWS:
        raise BadResult(f"Chrome's {file} has more than {MAX_ROWS} rows.")
    return rows


@getter("chrome")
def history(context: Context, *, dest: str, **_: object) -> Rows | None:
    return _rows(context, "History", dest, "urls", "url, title, last_visit_time")


@getter("chrome")
def cookie_data(context: Context, *, dest: str, **_: object) -> Rows | None:
    return _rows(context, "Cookies", dest, "cookies", "*")
