"""The desktop that the benchmarks use: Calc, with data in every visible row."""

import io
from random import Random

import openpyxl

from deskgym.core.grade import Check, Verdict
from deskgym.core.task import Scenario, SetupStep, Task
from deskgym.desktop import setup


def open_spreadsheet(rng: Random) -> list[SetupStep]:
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in range(1, 201):
        book.worksheets[0].append([f"Item {row}", *(rng.randrange(10**5) / 100 for _ in range(11))])
    book.save(file)
    return [
        setup.write_files({"bench.xlsx": file.getvalue()}),
        setup.start("libreoffice", "bench.xlsx", window="bench.xlsx"),
    ]


def _build(rng: Random) -> Scenario:
    ungraded = Check("none", [], lambda _: Verdict(0, "The benchmark's desktop has no goal."))
    return Scenario(instruction="Look at the spreadsheet.", setup=open_spreadsheet(rng), checks=[ungraded])


TASK = Task(id="bench/spreadsheet", domain="bench", build=_build, max_steps=10**6)
