"""Each smoke grader, on its task's own start files: a right result made without the application, and near misses."""

import io
import json
import re
from types import SimpleNamespace

import docx
import openpyxl
import pptx
import pytest
from PIL import Image, ImageOps

from deskgym import Evidence
from deskgym.core.selection import select
from deskgym.grading import probes
from deskgym.grading.engine import judge
from deskgym.suite._material import saved


class Case:
    """A task's scenario, with its start files by name."""

    def __init__(self, task, seed):
        self.scenario, self.paths = select([task])[0].scenario(seed), {}
        if len(self.scenario.setup) > 1:  # The last step starts the application.
            self.scenario.setup[0](SimpleNamespace(write_file=self.paths.__setitem__))

    def file(self, name):
        return next(io.BytesIO(data) for path, data in self.paths.items() if path.endswith(f"/{name}"))

    def told(self, pattern):
        return re.search(pattern, self.scenario.instruction)[1]

    def score(self, results):
        """`results` has what the probes find, by the last part of each one's path."""
        keys = [probe.key for check in self.scenario.checks for probe in check.probes]
        items = {key: b"" if key.startswith("close:") else results[key.rpartition("/")[2]] for key in keys}
        return judge(self.scenario, Evidence(items, "done")).score


@pytest.fixture(params=range(3))
def case(request):
    return lambda task: Case(task, request.param)


def edited(file, cells):
    book = openpyxl.load_workbook(file)
    for address, value in cells.items():
        book.active[address] = value
    return saved(book.save)


def test_calc(case):
    task = case("calc/line-totals")
    rows = list(openpyxl.load_workbook(task.file("orders.xlsx")).active.values)
    right = {"D1": "Total"} | {f"D{n}": count * price for n, (_, count, price) in enumerate(rows[1:], 2)}
    changes = [{}, {"D1": "Sum"}, {f"D{len(rows)}": None}, {"D2": right["D2"] + 0.01}, {"A3": "x"}, {"E9": 1}]
    scores = [task.score({"orders.xlsx": edited(task.file("orders.xlsx"), right | each)}) for each in changes]
    assert scores == [1, 0, 0, 0, 0, 0]


def test_multi(case):
    task = case("multi/tracking-number")
    note = task.file("dispatch-note.txt").read().decode()
    rows = enumerate(openpyxl.load_workbook(task.file("shipments.xlsx")).active.values, 1)
    empty = {f"B{n}": firm in note for n, (firm, code) in rows if code is None}
    right, number = max(empty, key=empty.get), note.split()[-1]
    changes = [{right: number}, {right: number[:-1]}, {min(empty, key=empty.get): number}, dict.fromkeys(empty, number)]
    scores = [task.score({"shipments.xlsx": edited(task.file("shipments.xlsx"), each)}) for each in changes]
    assert scores == [1, 0, 0, 0]


def test_writer(case):
    task = case("writer/rename-client")
    old, new = task.told("(.*) is now"), task.told(r"called (.*?)\.")

    def score(name, start=0, more=""):
        document = docx.Document(task.file("agreement.docx"))
        for paragraph in document.paragraphs[start:]:
            paragraph.text = paragraph.text.replace(old, name)
        document.paragraphs[-1].text += more
        return task.score({"agreement.docx": saved(document.save)})

    assert [score(new), score(new.lower()), score(new, start=1), score(new, more=" Agreed.")] == [1, 0, 0, 0]


def test_impress(case):
    task = case("impress/drop-slide")
    titles = [slide.shapes.title.text for slide in pptx.Presentation(task.file("suppliers.pptx")).slides]
    right = titles.index(task.told(r"from (.*?)\."))

    def score(*dropped):
        deck = pptx.Presentation(task.file("suppliers.pptx"))
        for index in dropped:
            del deck.slides.element[index]
        return task.score({"suppliers.pptx": saved(deck.save)})

    assert [score(right), score(right - 1), score(right, 0)] == [1, 0, 0]


def test_gimp(case):
    task = case("gimp/shrink-picture")
    poster, width = Image.open(task.file("poster.png")), int(task.told(r"(\d+) pixels"))
    small = poster.resize((width, width * 3 // 4), Image.Resampling.NEAREST)

    def score(copy, form="PNG", original=None):
        data = saved(lambda file: copy.save(file, form))
        return task.score({"poster-small.png": data, "poster.png": original or task.file("poster.png").read()})

    assert score(small) == 1
    wrong = [poster.crop((0, 0, *small.size)), poster.resize((width, 900)), ImageOps.mirror(small), small.convert("L")]
    assert [*map(score, wrong), score(small, "JPEG"), score(small, original=b"overwritten")] == [0] * 6


def test_chromium(case):
    task = case("chromium/bookmark-supplier")
    name, town = task.told('"(.*)"'), task.told(r"supplier in (\w+)")
    url = next(f"file://{path}" for path, page in task.paths.items() if f"Warehouse in {town}".encode() in page)
    index = re.sub(r"\d+\.html", "index.html", url)

    def score(*marks):
        children = [{"type": "url", "name": name, "url": url} for name, url in marks]
        return task.score({"Bookmarks": json.dumps({"roots": {"other": {"type": "", "children": children}}}).encode()})

    assert score((name, url)) == 1
    assert [score((town, url)), score((name, index)), score((name, url), ("Directory", index))] == [0, 0, 0]


def test_thunderbird(case):
    task = case("thunderbird/file-invoice")
    mails = re.split(rb"(?m)^(?=From - )", task.file("Inbox").read())[1:]
    theirs = [mail for mail in mails if task.told("from (.*) out").encode() in mail]
    note, invoice = sorted(theirs, key=lambda mail: b"Subject: Invoice" in mail)

    def score(removed, filed):
        inbox = (mail.replace(b"Status: 0001", b"Status: 0009") if mail in removed else mail for mail in mails)
        return task.score({"Inbox": b"".join(inbox), "Invoices": b"".join(filed)})

    assert score([invoice], [invoice]) == 1
    assert [score([], [invoice]), score([invoice], []), score([note], [note]), score(theirs, theirs)] == [0] * 4


def test_vlc(case):
    task = case("vlc/snapshot-prefix")
    right = "snapshot-prefix={}\nsnapshot-sequential=1\n".format(task.told('"(.*)"'))
    files = [right, f"#{right}", right.replace("-\n", "\n"), right.replace("=1", "=0")]
    assert [task.score({"vlcrc": each.encode()}) for each in files] == [1, 0, 0, 0]


def test_vscode(case):
    task = case("vscode/raise-timeout")
    start, name, seconds = task.file("services.toml").read().decode(), task.told(r"(\w+) service "), task.told(r"(\d+)")

    def score(section, value):
        text = re.sub(rf"(?s)(\[{section}\].*?timeout_seconds = )\d+", rf"\g<1>{value}", start)
        return task.score({"services.toml": text.encode()})

    assert score(name, f"{seconds}  # raised") == 1
    assert [score(name, f'"{seconds}"'), score(name, f"{seconds}s"), score(r"\w+", seconds)] == [0, 0, 0]


def test_system(case):
    task = case("system/archive-report")
    start = {path.partition("Reports/")[2]: probes.digest(data) for path, data in task.paths.items()}
    month = task.told(r"for (\w+)").lower()
    sales, returns = f"sales-{month}.csv", f"returns-{month}.csv"

    def score(removed, added):
        files = {name: digest for name, digest in start.items() if name != removed} | {"Archive": "folder"}
        return task.score({"Reports": json.dumps(files | added).encode()})

    moved = {f"Archive/{sales}": start[sales]}
    assert score(sales, moved) == 1
    wrong = [(None, moved), (sales, {}), (returns, {f"Archive/{returns}": start[returns]})]
    assert [score(*each) for each in (*wrong, (sales, dict.fromkeys(moved, probes.digest(""))))] == [0] * 4
