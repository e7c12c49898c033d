"""Archives, PDF files and data that are too large, or that lead outside their folder."""

import errno
import io
import sqlite3
import struct
import tarfile
import zipfile
from types import SimpleNamespace

import pytest
from cases_archives import TWO, pdf, tarred, zipped
from cases_media import scene
from getter_cases import new_context

from deskgym.core.errors import BadResult, HarnessError, Unavailable
from deskgym.grading import archives, data, pdfs
from deskgym.osworld import evidence, parts
from deskgym.osworld.evaluation import judge, verdict
from deskgym.osworld.files import BadTask, Reference, grading_in
from deskgym.osworld.metrics.apps.archives import compare_archive
from deskgym.osworld.metrics.pictures.shapes import check_file_exists
from deskgym.osworld.schema import Entry, Getter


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


@pytest.mark.parametrize("call", ["pathlib.Path.write_bytes", "tempfile.mkdtemp"])
def test_a_full_disk_is_not_the_agents_fault(tmp_path, monkeypatch, call):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    file = zipped(TWO).write(tmp_path)
    monkeypatch.setattr(call, refuse)
    with pytest.raises(HarnessError, match="No space"):
        verdict(compare_archive, [file, file], {})


def test_an_archives_comparison_is_checked_before_a_desktop_starts(monkeypatch):
    prepare = parts.METRICS["compare_archive"].prepare
    monkeypatch.setattr(parts, "find_spec", lambda _: None)
    prepare(None, {"file_type": "text"})
    with pytest.raises(Unavailable, match=r"deskgym\[pdf\]"):
        prepare(None, {"file_type": "pdf"})
    for options in {"file_type": "other"}, {"file_type": []}, {"file_path": 1}:
        with pytest.raises(BadTask, match=next(iter(options))):
            prepare(None, options)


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


@pytest.mark.parametrize(
    ("metric", "piece", "count", "reason"),
    [
        ("file_contains", " ", (16 << 20) + 1, "more than 16 MiB"),
        ("check_html_background_image", " ", (2 << 20) + 1, "more than 2 MiB"),
        ("check_html_background_image", "<b>", 50_001, "more than 50000 tags"),
        ("check_html_background_image", "<b><br>a", 1000, "more than 200 levels"),
        ("check_csv", ",".join(map(str, range(2000))) + "\na" * 2000, 1, "cells"),
        ("check_thunderbird_filter", f'name="a"\ncondition="{"a" * 1000}"\n', 51, "more than 50000 characters"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_text_past_a_limit_scores_zero(tmp_path, metric, piece, count, reason):
    (file := tmp_path / "a").write_text(piece * count)
    found = verdict(parts.METRICS[metric].function, [str(file), {"expected": [], "value": ""}], {})
    assert found.score == 0 and reason in found.reason


def collected(tmp_path, getter, content):
    """The getter's value after its way through the evidence, on a desktop whose every file has this content."""
    context = new_context(SimpleNamespace(platform="Darwin", read_file=lambda _: content.encode()), tmp_path)
    return context, evidence.replay(evidence.record(context, [Getter(type=getter)], []), context, 0, 1)


def test_deeply_nested_bookmarks_are_the_agents_fault(tmp_path):
    with pytest.raises(BadResult, match="nested more than 100"):
        collected(tmp_path, "bookmarks", '{"roots": ' * 400 + "1" + "}" * 400)


def test_a_verdict_that_quotes_half_a_character_can_be_stored(tmp_path):
    context, values = collected(tmp_path, "profile_name", r'{"profile": {"name": "\ud800"}}')
    entry = Entry(func="is_in_list", result=Getter(type="profile_name"), expected=None, options={})
    found = judge(entry, parts.METRICS[entry.func].function, [*values, {"expected": "a"}], context)
    assert (found.score, found.actual) == (0, r"\ud800")


@pytest.mark.parametrize("answer", [None, "1", [1], float("nan")])
def test_a_metric_that_gives_no_score_is_an_error(answer):
    with pytest.raises(BadTask, match="not a score"):
        verdict(lambda: answer, [], {})
