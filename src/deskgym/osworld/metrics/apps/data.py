"""Metrics on files of data: JSON, YAML, CSV, SQLite and ID3 tags."""

import csv
import io
import math
from typing import Any

from deskgym.core.errors import BadResult
from deskgym.core.grade import Verdict
from deskgym.grading import data
from deskgym.grading.packages import check_cells
from deskgym.osworld.files import BadTask, File, load, reading
from deskgym.osworld.metrics.apps.common import decode, faultless, json_object, match_records, strict_json
from deskgym.osworld.metrics.rules import holds
from deskgym.osworld.parts import Object, metric


def _reach(document: Any, key: list[Any], required: bool) -> Any:
    for step in key:
        try:
            document = document[step]
        except (LookupError, TypeError) as error:
            if required or isinstance(error, IndexError):
                raise BadResult(f"The document has nothing at {key}.") from error
            return None
    return document


@metric("general")
def check_json(result: File, rules: Object, *, is_yaml: bool = False) -> Verdict:
    document = load(result, lambda it: data.yaml_value(decode(it)), "YAML document") if is_yaml else strict_json(result)
    if is_yaml and document is None:
        return Verdict(0, "The document is empty.")
    faults = []
    for wanted, side in ((True, "expect"), (False, "unexpect")):
        for rule in rules.get(side, ()):
            if bool(holds(rule, value := _reach(document, rule["key"], wanted))) != wanted:
                faults.append(f"has {value!r:.200}, which {'fails' if wanted else 'meets the unwanted'} {rule}")
    return faultless("The document", faults)


@metric("general")
def is_included_all_json_objects(expected: File, result: File) -> Verdict:
    """The reference comes first."""
    wanted, actual = json_object(expected), strict_json(result)
    wrong = [key for key, value in wanted.items() if key not in actual or actual[key] != value]
    return faultless("The document", [f"lacks {key}: {wanted[key]!r:.200}" for key in wrong])


def _records(content: bytes) -> list[Object]:
    """A short row is filled up to the header's length, so a small file can stand for very many cells."""
    records = []
    for record in csv.DictReader(io.StringIO(decode(content))):
        records.append(record)
        check_cells(len(records) * len(record))
    return records


@metric("general")
def check_csv(result: File, rules: Object) -> Verdict:
    return match_records("The table", load(result, _records, "CSV file"), rules)


@metric("general")
def run_sqlite3(result: File, rules: Object) -> Verdict:
    """The query's value is the score, whatever its size."""
    if fault := data.query_fault(sql := rules["sql"]):
        raise BadTask(f"The query {sql!r:.200} cannot be used: {fault}")
    with reading(result, "SQLite database") as content:
        if (row := data.first_row(content, sql)) is None:
            raise BadResult("The query gives no row.")
        value = float(row[0] or 0)
    return Verdict(0 if math.isnan(value) else value, f"The query gives {row[0]!r:.200}.")


@metric("others")
def check_mp3_meta(result: File, rules: Object) -> Verdict:
    from deskgym.grading.id3 import tags

    found = load(result, tags, "MP3 file")
    values = {name: ",".join(found.get(name.lower(), ())) for name in rules}
    wrong = [name for name, rule in rules.items() if not holds(rule, values[name])]
    return faultless("The file", [f"has the {name} {values[name]!r:.200}, which fails {rules[name]}" for name in wrong])
