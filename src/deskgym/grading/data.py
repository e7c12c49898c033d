"""Readers for data from a desktop, within limits: JSON with comments, YAML and SQLite. Call them under `parsing`."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from typing import Any

from deskgym.core.errors import BadResult

MAX_YAML_CHARACTERS = 2 << 20
MAX_YAML_EXPANDED = 8 << 20
MAX_SQL_STEPS = 50_000_000
MAX_SQL_VALUE_BYTES = 16 << 20

_STRING = r'("(?:\\.|[^"\\])*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])", re.DOTALL)


def json_with_comments(text: str) -> Any:
    """JSON as VS Code reads it: with comments, trailing commas and a byte order mark."""
    text = text.removeprefix("\ufeff")
    for pattern in (_COMMENT, _LAST_COMMA):
        text = pattern.sub(lambda match: match[1] or " ", text)
    return json.loads(text)


def yaml_value(text: str) -> Any:
    """One document of plain data, or None. Its size is measured with every alias written out."""
    import yaml

    if len(text) > MAX_YAML_CHARACTERS:
        raise BadResult(f"The document has more than {MAX_YAML_CHARACTERS} characters.")
    loader = yaml.SafeLoader(text)  # The C loader would crash on deep nesting.
    if (root := loader.get_single_node()) is None:
        return None
    sizes: dict[int, int] = {}

    def size(node: Any) -> int:
        if isinstance(node, yaml.ScalarNode):
            return 1 + len(node.value)
        if id(node) not in sizes:
            sizes[id(node)] = MAX_YAML_EXPANDED  # It stays so for a node that holds itself.
            sizes[id(node)] = 1 + sum(map(size, node if isinstance(node, tuple) else node.value))
        return sizes[id(node)]

    if size(root) > MAX_YAML_EXPANDED:
        raise BadResult(f"The document's aliases expand to more than {MAX_YAML_EXPANDED} characters.")
    return loader.construct_document(root)


@contextmanager
def _database(content: bytes) -> Iterator[sqlite3.Connection]:
    """A read-only copy in memory, which can reach no file."""
    with closing(sqlite3.connect(":memory:")) as database:
        if content:
            # Bytes 18 and 19 ask for a write-ahead log, which a database in memory cannot have.
            database.deserialize(content[:18] + b"\1\1" + content[20:])
        database.executescript("PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY; PRAGMA query_only = ON;")
        database.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK
        )
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_SQL_VALUE_BYTES)
        steps = count(step=10_000)
        database.set_progress_handler(lambda: next(steps) > MAX_SQL_STEPS, 10_000)
        yield database


def query_fault(sql: str) -> str:
    """Why no database could answer the query, or empty."""
    with _database(b"") as database:
        try:
            database.execute(sql)
        except sqlite3.Error as error:
            return "" if str(error).startswith("no such table") else str(error)
    return ""


def first_row(content: bytes, sql: str) -> Any:
    """A query's first row, or None."""
    with _database(content) as database:
        try:
            return database.execute(sql).fetchone()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                raise BadResult(f"The query takes more than {MAX_SQL_STEPS} steps on this database.") from error
            raise
