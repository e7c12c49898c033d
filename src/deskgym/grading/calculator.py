"""Evaluates spreadsheet formulas with IronCalc.

A formula from a desktop can ask for any amount of memory or time, so it runs in a process that has limits on both.
"""

import json
import resource
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any

from deskgym.core.errors import BadResult, HarnessError

MAX_CPU_SECONDS = 20
MAX_MEMORY_BYTES = 512 << 20
Answer = tuple[str, Any]
"""The kind of a result (`value`, `error` or one of `KINDS`), and its value."""
KINDS = {"#ERROR!": "syntax", "#SPILL!": "array", "#NAME?": "unknown", "#N/IMPL": "unknown", "#N/IMPL!": "unknown"}


class Calculator(ExitStack):
    """Its process starts on first use, and ends with the `with` block."""

    _process: "subprocess.Popen[str] | None" = None

    def _start(self) -> "subprocess.Popen[str]":
        pipe = subprocess.PIPE
        command = [sys.executable, "-P", __file__]
        process = self.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True))
        self.callback(process.kill)
        assert process.stdout and process.stderr
        if not process.stdout.readline():
            raise HarnessError(f"The formula engine did not start: {process.stderr.read()[-300:]}")
        return process

    def evaluate(self, formulas: Sequence[str], columns: Sequence[Sequence[object]] = ()) -> list[Answer]:
        """The formulas can refer to `columns`, which are those of the sheet `Data`."""
        process = self._process = self._process or self._start()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):  # The missing answer tells of it.
            print(json.dumps([formulas, columns]), file=process.stdin, flush=True)
        if not (line := process.stdout.readline()).endswith("\n"):
            with suppress(BrokenPipeError):
                process.stdin.close()
            raise BadResult(f"The formula {formulas[0]!r:.80} cannot be evaluated within the limits.")
        return [(kind, value) for kind, value in json.loads(line)]


def _answers(formulas: list[str], columns: list[list[Any]]) -> list[Answer]:
    import ironcalc

    model = ironcalc.create("book", "en", "UTC", "en")
    model.add_sheet("Data")
    for column, values in enumerate(columns, 1):
        for row, value in enumerate(values, 1):
            if isinstance(value, str):
                model.update_cell_with_text(1, row, column, value)
            elif isinstance(value, float):
                model.update_cell_with_number(1, row, column, value)
    # Every other row, so that an array shows by spilling or by having no room to.
    rows = range(1, 2 * len(formulas), 2)
    for row, formula in zip(rows, formulas, strict=True):
        model.set_user_input(0, row, 1, f"={formula}")
    model.evaluate()

    def answer(row: int) -> Answer:
        value = model.get_cell_value(0, row, 1)
        if model.get_cell_type(0, row, 1) == ironcalc.CellType.ErrorValue:
            return KINDS.get(str(value), "error"), value
        if not model.is_empty_cell(0, row + 1, 1) or not model.is_empty_cell(0, row, 2):
            return "array", None
        return "value", value[:32_767] if isinstance(value, str) else value

    return [answer(row) for row in rows]


def _serve() -> None:
    _answers(["1"], [])
    for limit, most in (
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_CPU, MAX_CPU_SECONDS),
        (resource.RLIMIT_AS, MAX_MEMORY_BYTES),
    ):
        hard = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)
    print("ready", flush=True)
    for line in sys.stdin:
        print(json.dumps(_answers(*json.loads(line))), flush=True)


if __name__ == "__main__":
    _serve()
