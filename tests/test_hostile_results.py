"""What an agent may leave where a grader reads. Each gives a 0 with its reason, and spares the host."""

import io
import os
import resource
import signal
import sqlite3
import tarfile
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache

import pytest
from helpers import shell
from PIL import Image

from deskgym import BadResult, Check, HarnessError, Scenario, Verdict
from deskgym.authoring import documents, files, pdfs, sheets, slides
from deskgym.authoring.pictures import encoded
from deskgym.grading import archives, confinement, data, decks, engine, probes, readers
from deskgym.services import boxes, calendar_entries, mail_messages
from deskgym.services.pdf_files import assembled
from deskgym.suite.impress._decks import house_deck

LAUGHS = b'<!DOCTYPE a [<!ENTITY e0 "ha">%s]><a>&e9;</a>' % b"".join(
    b'<!ENTITY e%d "%s">' % (n + 1, b"&e%d;" % n * 10) for n in range(9)
)
OFFICE_READERS = [sheets.read, readers.sheets, documents.read_document, slides.read, readers.package]


def zipped(content, name="content.xml"):
    with zipfile.ZipFile(output := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, content)
    return output.getvalue()


@cache
def zip_bomb():
    return zipped(bytes(readers.MAX_UNPACKED_BYTES + 1))


@pytest.mark.parametrize("reader", [*OFFICE_READERS, archives.zip_members])
def test_a_zip_bomb_is_not_unpacked(reader):
    with pytest.raises(BadResult, match="unpacks to more than 128 MiB"):
        reader(zip_bomb())
    with pytest.raises(BadResult, match="more than 10000 parts"):
        reader(b"PK\1\2" * 100_001)


@pytest.mark.parametrize(
    ("part", "reason"),
    [
        (LAUGHS, "declares XML entities"),
        (LAUGHS.replace(b"<a>&e9;</a>", b"<svg>&e9;</svg>"), "declares XML entities"),
        (LAUGHS.decode().encode("utf-16"), "declares XML entities"),
        (b'<!DOCTYPE a [<!ATTLIST b c CDATA "copied to each">]><a><b/><b/></a>', "default attributes"),
        (b'<a xmlns="%s"/>' % (b"n" * 1000), "namespace"),
        (b"<a>" * 5000, "nested"),
        (b"<a>" + b"<?b?>" * 10_000_001, "elements and attributes"),
        (b"<a " + b"b=" * 10_000_001, "elements and attributes"),
    ],
    ids=["entities", "as a drawing", "in UTF-16", "defaults", "namespace", "depth", "instructions", "attributes"],
)
def test_an_xml_bomb_is_refused_alone_and_in_any_office_file(part, reason):
    package = zipped(part)
    for reader, content in ((readers.xml, part), *((each, package) for each in OFFICE_READERS)):
        with pytest.raises(BadResult, match=reason):
            reader(content)


def workbook_with(edit):
    """`edit` gives each part's new name and content."""
    with (
        zipfile.ZipFile(io.BytesIO(sheets.xlsx({"A": [[1]]}))) as book,
        zipfile.ZipFile(output := io.BytesIO(), "w") as edited,
    ):
        for name in book.namelist():
            edited.writestr(*edit(name, book.read(name)))
    return output.getvalue()


def test_a_sheet_cannot_hide_its_entities_under_the_name_of_a_drawing():
    def disguise(name, content):
        content = LAUGHS if name.endswith("sheet1.xml") else content.replace(b"sheet1.xml", b"sheet1.svg")
        return name.replace("sheet1.xml", "sheet1.svg"), content

    with pytest.raises(BadResult, match="declares XML entities"):
        sheets.read(workbook_with(disguise))


def test_a_damaged_style_prints_nothing(capsys):
    with pytest.raises(BadResult, match="not a readable spreadsheet"):
        sheets.read(
            workbook_with(lambda name, content: (name, content.replace(b'"Normal" xfId="0"', b'"Normal" xfId="9"')))
        )
    assert capsys.readouterr().out == ""


def test_a_tar_archive_cannot_hand_thousands_of_headers_to_each_member():
    headers = {f"key{number}": "" for number in range(1000)}
    with tarfile.open(fileobj=(output := io.BytesIO()), mode="w", pax_headers=headers) as archive:
        archive.addfile(tarfile.TarInfo("a"))
    with pytest.raises(BadResult, match="more than 100 headers"):
        archives.tar_members(output.getvalue())


def test_a_picture_bomb_is_not_decoded():
    with pytest.raises(BadResult, match="more than 64000000 pixels"):
        readers.picture(encoded(Image.new("1", (8001, 8001))))
    jpeg = encoded(Image.new("RGB", (1000, 1000)), "JPEG", progressive=True)
    assert readers.picture(jpeg).size == (1000, 1000)
    with pytest.raises(BadResult, match="too many scans"):
        readers.picture(jpeg[:-2] + jpeg[jpeg.rindex(b"\xff\xda") : -2] * 4000 + jpeg[-2:])


@pytest.mark.parametrize(
    ("reader", "content", "reason"),
    [
        (files.text, b"a" * (17 << 20), "larger than 16 MiB"),
        (files.text, b"\r" * 500_001, "more than 500000 lines"),
        (files.json_value, b"[%s0]" % (b"[]," * (6 << 20)), "larger than 16 MiB"),
        (files.json_value, b"[" * 100_000, "not a readable JSON"),
        (files.json_value, b'{"a":[' * 51 + b"]}" * 51, "nested more than 100 deep"),
        (data.toml_value, "a." * 30_000 + "a = 1", "1000 in a line"),
    ],
    ids=["long text", "many lines", "wide JSON", "endless JSON", "deep JSON", "a long key"],
)
def test_text_past_a_limit_is_refused(reader, content, reason):
    with pytest.raises(BadResult, match=reason):
        reader(content)


def test_a_slide_of_thousands_of_shapes_is_refused(monkeypatch):
    monkeypatch.setattr(decks, "MAX_SHAPES", 1)
    with pytest.raises(BadResult, match="more than 1 shapes"):
        slides.read(house_deck("A title", "And more", []))


def test_a_pdf_that_unpacks_to_gigabytes_is_refused():
    packer = zlib.compressobj(9)
    first, further = (packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    stream = zlib.compress(first + further * 900).hex()
    page = "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 9 9] /Contents [4 0 R 4 0 R 4 0 R 4 0 R] >>"
    content = f"<< /Length {len(stream)} /Filter [/AHx /Fl /Fl] >>\nstream\n{stream}\nendstream"
    bomb = assembled(["<< /Type /Catalog /Pages 2 0 R >>", "<< /Type /Pages /Kids [3 0 R] /Count 1 >>", page, content])
    with pytest.raises(BadResult, match="within the limits"):
        pdfs.page_texts(bomb)


def test_pdfs_are_read_side_by_side():
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(pdfs.page_texts, [pdfs.text_pdf([word]) for word in "ab"])) == [["a"], ["b"]]


def test_a_database_whose_table_is_a_greedy_view_is_refused():
    endless = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x FROM c) SELECT hex(zeroblob(4e6)) || x AS a FROM c"
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIEW t AS {endless}")
        content = database.serialize()
    with pytest.raises(BadResult, match="within the limits"):
        data.first_row(content, "SELECT a FROM t ORDER BY a")
    with pytest.raises(BadResult, match="not a readable SQLite database"):
        data.rows_with_log(content[:200], b"no log", ["SELECT a FROM t"])


def test_mail_and_calendar_entries_that_cannot_be_read_are_refused():
    nested = b"".join(b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(2000))
    with pytest.raises(BadResult, match="not a readable mail message"):
        mail_messages.all_decoded([nested])
    attached = b"--b\nContent-Disposition: attachment; filename=a.pdf\n\n%PDF\n"
    with pytest.raises(BadResult, match="more than 100 attachments"):
        mail_messages.all_decoded([b"Content-Type: multipart/mixed; boundary=b\n\n" + attached * 101])
    with pytest.raises(BadResult, match="not a readable calendar entry"):
        calendar_entries.all_decoded([b"BEGIN:VCALENDAR\nBEGIN:VEVENT\nEND:VEVENT\nEND:VCALENDAR\n"])


@pytest.mark.parametrize(
    ("ending", "error"), [(signal.SIGSEGV, BadResult), (signal.SIGXCPU, BadResult), (signal.SIGKILL, HarnessError)]
)
def test_a_reader_that_crashes_or_runs_out_of_time_gives_0_and_one_that_is_killed_an_error(ending, error):
    with confinement.Worker() as worker:
        assert worker.call("file", resource.getrlimit, resource.RLIMIT_CPU)[0] == confinement.MAX_CPU_SECONDS
        with pytest.raises(error):
            worker.call("file", os.kill, worker.call("file", os.getpid), ending)


@pytest.fixture(scope="module")
def box(provider):
    """It has a desktop's files, and starts sooner."""
    with closing(boxes.start()) as started:
        yield started


@pytest.mark.parametrize(
    ("deed", "reason"),
    [
        ("mkfifo result", "not a regular file"),
        ("mkdir result", "directory"),
        ("ln -s /dev/zero result", "Cannot read"),
        ("ln -s result result", "symbolic links"),
        ("truncate -s 1T result", "larger than 256 MiB"),
    ],
)
def test_what_is_no_file_or_is_huge_scores_0(box, deed, reason):
    assert shell(box, f"rm -rf result; {deed}") == ""
    check = Check("result", [result := files.file("result")], lambda evidence: Verdict(1, f"{len(evidence[result])}"))
    scenario = Scenario(instruction="Do.", setup=[], checks=[check])
    (found,) = engine.judge(scenario, engine.collect(scenario, box, "done")).checks
    assert found.score == 0 and reason in found.reason


@pytest.mark.parametrize("deed", ["truncate -s 2G a", "seq 10001 | xargs touch"])
def test_a_huge_folder_is_not_read(box, deed):
    assert shell(box, f"rm -rf out; mkdir out; cd out; {deed}") == ""
    with pytest.raises(BadResult, match="more than 10000 entries or 1024 MiB"):
        probes.folder("out").collect(box)
