"""Cases for the metrics of PDF files, archives and e-books."""

import io
import tarfile
from functools import cache

from cases_apps import LATIN, files, text
from cases_documents import archive, cases, word
from cases_media import FILM, SONG, film, png, scene, tune
from made_office import book, slides
from metric_cases import Case, Doc


def pdf(*pages, name="a.pdf"):
    """A page is its text, or a picture."""

    @cache
    def build():
        import pymupdf

        with pymupdf.open() as document:
            for page in pages:
                if isinstance(page, str):
                    document.new_page().insert_text((50, 50), page)
                else:
                    document.new_page().insert_image((0, 0, 99, 99), stream=png(page).content)
            return document.tobytes()

    return Doc(name, build)


def _bytes(content):
    content = content.content if isinstance(content, Doc) else content
    content = content() if callable(content) else content
    return content.encode() if isinstance(content, str) else content


def zipped(members, name="a.zip"):
    return Doc(name, lambda: archive({key: _bytes(it) for key, it in members.items()}))


def tarred(members, name="a.tar", compression=""):
    def build():
        with tarfile.open(fileobj=(out := io.BytesIO()), mode=f"w:{compression}") as tar:
            for key, content in members.items():
                (member := tarfile.TarInfo(key)).size = len(data := _bytes(content))
                tar.addfile(member, io.BytesIO(data))
        return out.getvalue()

    return Doc(name, build)


def of_type(kind, name, right, wrong, score=0, **options):
    result, other, options = zipped({name: right}), zipped({name: wrong}), {"file_type": kind, **options}
    return cases(
        "compare_archive", (kind, 1, result, result, options), (f"other {kind}", score, other, result, options)
    )


def epub(members):
    return zipped(members, "a.epub")


A, BROKEN, TWO = pdf("a"), Doc("a.pdf", "not a document"), {"a": "a", "b": "b"}
PICTURES, WORDS = pdf(scene(1), scene(2), name="gold.pdf"), "abcdefghijklmnopqrstu"
BOOK = {"a.html": "<p>a</p>", "content.opf": "a\n<dc:identifier>1\n", "toc.ncx": "b\n<navPoint 1>\n"}
SAME_DATA = [{"type": "sheet_data", "sheet_idx0": 0, "sheet_idx1": "EI0"}]

CASES = [
    *cases(
        "compare_pdfs",
        ("blanks at the ends", 1, pdf(" a", ""), A),
        ("pages", 0.5, pdf("a", "b"), A),
        ("other", 0, pdf("b"), A),
        ("lists", 0.5, [A], [A, pdf("b", name="b.pdf")]),
        ("a longer list", 1, [A, pdf("b", name="b.pdf")], [A]),
        ("one is corrupt", 0.5, [BROKEN, pdf("b", name="b.pdf")], [A, pdf("b", name="b.pdf")]),
        ("one is missing", 0.5, [None, A], [A, A]),
        ("text is not a PDF", 0, Doc("a.pdf", "a"), A),
        ("missing", 0, None, A),
        ("missing, and no text is expected", 1, None, PICTURES),
        ("corrupt, and no text is expected", 0, BROKEN, PICTURES),
        ("a picture, and no text is expected", 1, png(scene(1), "a.pdf"), PICTURES),
        ("no references", None, [A], []),
        ("corrupt reference", None, A, BROKEN),
    ),
    *cases(
        "compare_pdf_images",
        ("larger", 1, pdf("a", scene(1, (96, 96)), scene(2)), PICTURES, {"unknown": 1}),
        ("other modes", 1, pdf(scene(1).convert("L"), scene(2).convert("RGBA")), PICTURES),
        ("one differs", 0.5, pdf(scene(1), scene(3)), PICTURES),
        ("order", 0, pdf(scene(2), scene(1)), PICTURES),
        ("fewer", 0, pdf(scene(1)), PICTURES),
        ("none in either", 1, A, pdf("b", name="b.pdf")),
        ("the same name", 1, pdf("a", name="gold.pdf"), PICTURES, {}, 0),
        ("the same name, corrupt", 1, Doc("gold.pdf", ""), PICTURES, {}, 0),
        ("corrupt", 0, BROKEN, pdf("b", name="b.pdf")),
        ("missing", 0, None, A),
    ),
    *cases(
        "is_gold_text_included_in_pdf",
        ("across pages", 1, pdf("a", "b c"), text('{"k": "ab", "j": "c"}')),
        ("one is absent", 0, A, text('{"k": "a", "j": "c"}')),
        ("corrupt", 0, BROKEN, text("{}")),
        ("missing", 0, None, text("{}")),
        ("the reference is a list", None, A, text('["a"]')),
    ),
    *cases(
        "compare_archive",
        ("the mean", 0.5, zipped({"b": "b", "a": "A"}), zipped(TWO)),
        ("options are passed on", 1, zipped({"b": "b", "a": "A"}), zipped(TWO), {"ignore_case": True}),
        ("a hidden file", 0, zipped(TWO | {".c": ""}), zipped(TWO)),
        ("a folder", 0, zipped(TWO | {"c/": ""}), zipped(TWO)),
        ("one is undecodable", 0, zipped(TWO | {"a": LATIN}), zipped(TWO)),
        ("file_path", 1, zipped({"d/a": "a", "b": ""}), zipped({"d/a": "a"}), {"file_path": "d"}),
        ("no such file_path", 0, zipped({"a": "a"}), zipped({"d/a": "a"}), {"file_path": "d"}),
        ("a member outside is left out", 1, zipped(TWO | {"../c": ""}), zipped(TWO)),
        ("tar", 1, tarred({"./a": "a", "b": "b"}), zipped(TWO)),
        ("tar.gz", 1, tarred(TWO, "a.tar.gz", "gz"), tarred(TWO, "a.tgz", "gz")),
        ("tar.bz2", 1, tarred(TWO, "a.tar.bz2", "bz2"), tarred(TWO, "a.tar.xz", "xz")),
        ("the name decides", 0, tarred(TWO, "a.zip"), zipped(TWO)),
        ("an unknown ending", 0, zipped(TWO, "a.rar"), zipped(TWO)),
        ("one PDF is corrupt", 0.5, *(zipped({"a.pdf": it, "b.pdf": A}) for it in (BROKEN, A)), {"file_type": "pdf"}),
        ("missing", 0, None, zipped(TWO)),
        ("both empty", None, zipped({}), zipped({})),
        ("file_type", None, zipped(TWO), zipped(TWO), {"file_type": "other"}),
        ("an unknown option", None, None, zipped(TWO), {"file_type": "video", "unknown": 1}),
        ("file_path outside", None, zipped(TWO), zipped(TWO), {"file_path": ".."}),
    ),
    *of_type("text", "a", "a", "b"),
    *of_type("pdf", "a.pdf", A, pdf("b")),
    *of_type("docx", "a.docx", word("a"), word("b")),
    *of_type("ppt", "a.pptx", slides(), Doc("a.pptx", "")),
    *of_type("image", "a.png", png(scene(1)), png(scene(2)), reference_base_result=0.5),
    *of_type("csv", "a.csv", "a,b", "a,c"),
    *of_type("table", "a.xlsx", book([["a"], [1]]), book([["a"], [2]]), rules=SAME_DATA),
    *of_type("audio", "a.wav", SONG, tune(200, 3000), 0.3878),
    *of_type("video", "a.mp4", FILM, film(1)),
    *files("compare_zip_files", "bytes", archive({"a": "a\n"}), archive({"a": "a\r\n"}), name="a.zip", unknown=1),
    *cases(
        "compare_zip_files",
        ("any order", 1, zipped({"b": "b", "a": "a"}), zipped(TWO)),
        ("a folder's entry", 0, zipped({"d/": "", "d/a": ""}), zipped({"d/a": ""})),
        ("a PDF, nearly", 1, zipped({"a.PDF": pdf(WORDS[:-1] + "z")}), zipped({"a.PDF": pdf(WORDS)})),
        ("a PDF, less so", 0, zipped({"a.pdf": pdf(WORDS[:-2] + "yz")}), zipped({"a.pdf": pdf(WORDS)})),
        ("a corrupt PDF", 0, zipped({"a.pdf": BROKEN}), zipped({"a.pdf": A})),
        ("corrupt", 0, BROKEN, zipped({})),
        ("missing", 0, None, zipped({})),
    ),
    *cases(
        "compare_epub",
        ("varying lines", 1, epub({name: it.replace("1", "2") for name, it in BOOK.items()}), epub(BOOK)),
        ("line ends in HTML", 1, epub(BOOK | {"a.html": "<P>\r\na\n</P>", "b.xhtml": "", "d/toc.ncx": ""}), epub(BOOK)),
        ("one part differs", 0.6667, epub(BOOK | {"toc.ncx": "c"}), epub(BOOK)),
        ("lines of HTML", 0.75, *(epub({"a.html": f"<div><p>a</p><p>{it}</p></div>"}) for it in "bé")),
        ("by position", 1, epub({"z.html": "<p>a</p>"}), epub(BOOK)),
        ("more parts", 0.75, epub(BOOK | {"z.html": "<p>a</p>"}), epub(BOOK)),
        ("no parts", 0, epub({"a.xhtml": "<p>a</p>"}), epub(BOOK)),
        ("an empty chapter", 0, epub(BOOK | {"z.html": ""}), epub(BOOK)),
        ("a chapter in a folder", 0, epub({"d/a.html": "<p>a</p>"}), epub(BOOK)),
        ("corrupt", 0, Doc("a.epub", ""), epub(BOOK)),
        ("missing", 0, None, epub(BOOK)),
    ),
    Case("compare_epub", "corrupt reference", None, (None, Doc("a.epub", ""))),
]
