"""Archives, PDF files and data that are too large, or that lead outside their folder."""

import errno
import io
import sqlite3
import struct
import tarfile
import zipfile
from pathlib import Path

import pytest
from cases_archives import TWO, pdf, tarred, zipped
from cases_media import scene

from deskgym.core.errors import BadResult, HarnessError, Unavailable
from deskgym.grading import archives, data, pdfs
from deskgym.osworld import parts
from deskgym.osworld.evaluation import verdict
from deskgym.osworld.files import BadTask, Reference, grading_in
from deskgym.osworld.metrics.apps.archives import compare_archive
from deskgym.osworld.metrics.pictures.shapes import check_file_exists


def packed(content, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        archive.writestr("a", content)
    return out.getvalue()


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        (zipped(TWO | {"c": ""}), "more than 2 members"),
        (tarred(TWO | {"c": ""}), "more than 2 members"),
        (zipped({"a": bytes(11_000), "b": bytes(11_000)}), "unpacks to more"),
        *((tarred({"a": bytes(22_000)}, f"a.tar.{it}", it), "unpacks to more") for it in ("gz", "bz2", "xz")),
        (zipped({"d/" * 40 + "a": ""}), "too deep"),
        (zipped({"a": "", "a/b": ""}), "cannot be used"),
        (zipped({"a" * 300: ""}), "cannot be used"),
    ],
)
def test_an_archive_past_a_limit_scores_zero(file, reason, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 20_000)
    found = verdict(compare_archive, [file.write(tmp_path), Reference(zipped(TWO, "gold.zip").write(tmp_path))], {})
    assert found.score == 0 and reason in found.reason


def test_a_zip_member_is_not_unpacked_past_its_stated_size():
    with pytest.raises(zipfile.BadZipFile):
        archives.zip_members(packed(bytes(123_456)).replace(struct.pack("<I", 123_456), struct.pack("<I", 5)))
    with pytest.raises(BadResult, match="other than deflate"):
        archives.zip_members(packed(b"a", zipfile.ZIP_BZIP2))


def test_a_full_disk_is_not_the_agents_fault(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    file = zipped(TWO).write(tmp_path)
    monkeypatch.setattr(Path, "write_bytes", refuse)
    with pytest.raises(HarnessError, match="No space"):
        verdict(compare_archive, [file, file], {})


def test_an_archives_comparison_is_checked_before_a_desktop_starts(monkeypatch):
    prepare = parts.METRICS["compare_archive"].prepare
    monkeypatch.setattr(parts, "find_spec", lambda _: None)
    prepare(None, {"file_type": "text"})
    with pytest.raises(Unavailable, match=r"deskgym\[pdf\]"):
        prepare(None, {"file_type": "pdf"})
    with pytest.raises(BadTask, match="file_type"):
        prepare(None, {"file_type": "other"})


@pytest.mark.parametrize("reader", [pdfs.mupdf_text, pdfs.pypdf_text, pdfs.pdfplumber_text])
def test_the_pages_of_a_pdf_are_limited(reader, monkeypatch):
    monkeypatch.setattr(pdfs, "MAX_PAGES", 1)
    assert reader(pdf("a").content()).strip() == "a"
    with pytest.raises(BadResult, match="more than 1 pages"):
        reader.__wrapped__(pdf("a", "b").content())


@pytest.mark.parametrize(("limit", "pixels"), [("MAX_PIXELS", 2000), ("MAX_PIXELS_IN_ALL", 4000)])
def test_the_pictures_of_a_pdf_are_limited(limit, pixels, monkeypatch):
    monkeypatch.setattr(pdfs, limit, pixels)
    with pytest.raises(BadResult, match="pixels"):
        pdfs.pictures.__wrapped__(pdf(scene(1), scene(2)).content(), id)


def test_a_task_cannot_look_for_files_outside_its_folder(tmp_path):
    (folder := tmp_path / "task").mkdir()
    for place in tmp_path, folder:
        (place / "a").touch()
    (folder / "link").symlink_to(tmp_path)
    with grading_in(folder):
        assert check_file_exists(str(folder), "a").score == check_file_exists(".", "a").score == 1
        for directory in str(tmp_path), "..", "link":
            with pytest.raises(BadTask, match="outside"):
                check_file_exists(directory, "a")
    assert check_file_exists(str(tmp_path), "a").score == 1


@pytest.mark.parametrize(
    ("name", "kind", "reason"),
    [("../x", tarfile.REGTYPE, "outside"), ("a/" * 40 + "x", tarfile.REGTYPE, "deep"), ("x", tarfile.SYMTYPE, "link")],
)
def test_a_tar_member_is_refused(name, kind, reason, tmp_path):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as archive:
        (member := tarfile.TarInfo(name)).type = kind
        archive.addfile(member)
    with pytest.raises(BadResult, match=reason):
        archives.unpack(archives.tar_members(out.getvalue()), tmp_path / "out")
    assert not (tmp_path / "x").exists()


def test_yaml_aliases_count_at_their_full_size():
    text = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))
    with pytest.raises(BadResult, match="aliases"):
        data.yaml_value(text)


def test_long_yaml_is_refused():
    with pytest.raises(BadResult, match="characters"):
        data.yaml_value(" " * (data.MAX_YAML_CHARACTERS + 1))


def test_an_endless_view_is_stopped(monkeypatch):
    monkeypatch.setattr(data, "MAX_SQL_STEPS", 100_000)
    database = sqlite3.connect(":memory:")
    database.execute("create view t as with recursive c(x) as (select 1 union all select x from c) select x from c")
    with pytest.raises(BadResult, match="steps"):
        data.first_row.__wrapped__(database.serialize(), "select count(*) from t")
