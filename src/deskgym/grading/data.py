"""Readers for data from a desktop, within limits: JSON with comments, TOML, YAML and SQLite."""

import json
import re
import sqlite3
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from deskgym.core.errors import BadResult, HarnessError
from deskgym.grading.confinement import confined
from deskgym.grading.parsing import parsing

MAX_TOML_CHARACTERS, MAX_TOML_LINE = 1 << 16, 1000
MAX_YAML_CHARACTERS = 2 << 20
MAX_YAML_EXPANDED = 8 << 20
MAX_SQL_STEPS = 50_000_000
MAX_SQL_VALUE_BYTES = 16 << 20

_CAUTION = "PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY; PRAGMA query_only = ON;"
_STRING = r'("(?:\\.|[^"\\])*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[\]}}])", re.DOTALL)


def without_comments(text: str) -> str:
    """Plain JSON from what VS Code reads, which may have comments and trailing commas."""
    for pattern in (_COMMENT, _LAST_COMMA):
        text = pattern.sub(lambda match: match[1] or " ", text)
    return text


def json_with_comments(text: str) -> Any:
    """Call it under `parsing`."""
    return json.loads(without_comments(text.removeprefix("\ufeff")))


def toml_value(text: str) -> dict[str, Any]:
    """The limits are low because the parser's memory grows with the square of a dotted key's length."""
    if len(text) > MAX_TOML_CHARACTERS or max(map(len, text.split("\n"))) > MAX_TOML_LINE:
        raise BadResult(f"The file has more than {MAX_TOML_CHARACTERS} characters, or {MAX_TOML_LINE} in a line.")
    with parsing("TOML file"):
        return tomllib.loads(text)


@confined("YAML document")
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
        database.executescript(_CAUTION)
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


@confined("SQLite database")
def first_row(content: bytes, sql: str) -> Any:
    """A query's first row, or None."""
    with _database(content) as database:
        try:
            return database.execute(sql).fetchone()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                raise BadResult(f"The query takes more than {MAX_SQL_STEPS} steps on this database.") from error
            raise


@confined("SQLite database")
def _rows_of_file(path: Path, queries: Sequence[str]) -> list[list[Any]]:
    with closing(sqlite3.connect(path)) as database:
        database.executescript(_CAUTION)
        return [database.execute(sql).fetchall() for sql in queries]


def rows_with_log(content: bytes, log: bytes, queries: Sequence[str]) -> list[list[Any]]:
    """The rows of each query on a database that is in use, and so has its last changes in a write-ahead log."""
    try:
        with tempfile.TemporaryDirectory(prefix="deskgym-") as folder:
            Path(folder, "database").write_bytes(content)
            Path(folder, "database-wal").write_bytes(log)
            return _rows_of_file(Path(folder, "database"), queries)
    except OSError as error:
        raise HarnessError(f"The host cannot copy a database: {error}") from error
