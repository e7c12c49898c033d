"""Cases for the metrics of docx, ODT and PDF files."""

import io
import zipfile

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from metric_cases import Case, Doc
from PIL import Image


def run(text, style="", inner=""):
    pieces = "<w:tab/>".join(f'<w:t xml:space="preserve">{piece}</w:t>' for piece in text.split("\t"))
    return f"<w:r><w:rPr>{style}</w:rPr>{pieces}{inner}</w:r>"


def p(*runs, style=""):
    return f"<w:p><w:pPr>{style}</w:pPr>{''.join(it if it.startswith('<') else run(it) for it in runs)}</w:p>"


def cell(*paragraphs, style=""):
    return f"<w:tc><w:tcPr>{style}</w:tcPr>{''.join(it if it.startswith('<') else p(it) for it in paragraphs)}</w:tc>"


def table(*rows, columns=2):
    cells = ("".join(it if it.startswith("<") else cell(it) for it in row) for row in rows)
    grid = f"<w:tblGrid>{'<w:gridCol/>' * columns}</w:tblGrid>"
    return f"<w:tbl><w:tblPr/>{grid}{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def archive(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as it:
        for name, content in members.items():
            it.writestr(name, content)
    return buffer.getvalue()


def word(*blocks, name="a.docx", edit=None):
    """A block is XML, or the text of a paragraph. Without `edit` the package has no styles, which is far quicker."""
    body = "".join(it if it.startswith("<") else p(it) for it in blocks)
    page = '<w:sectPr><w:pgSz w:w="12000"/><w:pgMar w:left="1000" w:right="1000"/></w:sectPr>'
    main = f"<w:document {nsdecls('w')}><w:body>{body}{page}</w:body></w:document>"
    schemas, kind = "http://schemas.openxmlformats.org", "application/vnd.openxmlformats-officedocument"

    def build():
        data = archive(
            {
                "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types"><Override '
                f'PartName="/word/document.xml" ContentType="{kind}.wordprocessingml.document.main+xml"/></Types>',
                "_rels/.rels": f'<Relationships xmlns="{schemas}/package/2006/relationships"><Relationship Id="r" '
                f'Type="{schemas}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
                "</Relationships>",
                "word/document.xml": main,
            }
        )
        if not edit:
            return data
        edit(document := docx.Document(io.BytesIO(data)))
        document.save(buffer := io.BytesIO())
        return buffer.getvalue()

    return Doc(name, build)


def illustrated(*pictures):
    def edit(document):
        for size, colour in pictures:
            Image.new("RGB", size, colour).save(buffer := io.BytesIO(), "PNG")
            document.add_picture(buffer)

    return word(edit=edit)


def footed(*sections):
    """Each section is the paragraphs of its footer, or None if it inherits one."""

    def edit(document):
        for number, paragraphs in enumerate(sections):
            section = document.add_section() if number else document.sections[0]
            if paragraphs:
                section.footer._element[:] = parse_xml(f"<w:ftr {nsdecls('w')}>{''.join(paragraphs)}</w:ftr>")

    return word(edit=edit)


def odt(body, colour="#ffff00", footer=""):
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("office", "style", "text"))
    spaces += f' xmlns:fo="{urn}:xsl-fo-compatible:1.0"'
    parts = {
        "content.xml": f"<office:document-content {spaces}><office:automatic-styles>"
        f'<style:style style:name="T1" style:family="text"><style:text-properties fo:background-color="{colour}"/>'
        f"</style:style></office:automatic-styles><office:body><office:text>{body}</office:text></office:body>"
        "</office:document-content>",
        "styles.xml": f"<office:document-styles {spaces}><office:master-styles>"
        f'<style:master-page style:name="S" style:page-layout-name="L"><style:footer>{footer}</style:footer>'
        "</style:master-page></office:master-styles></office:document-styles>",
    }
    entries = "".join(
        f'<manifest:file-entry manifest:full-path="{it}" manifest:media-type="text/xml"/>' for it in parts
    )
    manifest = f'<manifest:manifest xmlns:manifest="{urn}:manifest:1.0">{entries}</manifest:manifest>'
    kind = "application/vnd.oasis.opendocument.text"
    return Doc("a.odt", archive({"mimetype": kind, **parts, "META-INF/manifest.xml": manifest}))


def pdf(pages):
    def build():
        page = Image.new("1", (9, 9))
        page.save(buffer := io.BytesIO(), "PDF", save_all=True, append_images=[page] * (pages - 1))
        return buffer.getvalue()

    return Doc("a.pdf", build)


def fonts(*names):
    item = '<item oor:path="/org.openoffice.Office.Writer/DefaultFont"><prop oor:name="Standard">{}</prop></item>'
    items = "".join(item.format(f"<value>{name}</value>") for name in names)
    return Doc("a.xcu", f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>')


def spaced(*lines, rule="auto"):
    return word(*(p("a", style=f'<w:spacing w:line="{line}" w:lineRule="{rule}"/>') for line in lines))


def tabbed(*stops, text="a b c\td"):
    tabs = "".join(f'<w:tab w:val="{kind}" w:pos="{position}"/>' for kind, position in stops)
    return word(p(text, style=f"<w:tabs>{tabs}</w:tabs>"), " ")


def coloured(*words):
    return word(table([cell(p(*(run(text, rgb and f'<w:color w:val="{rgb}"/>') for text, rgb in words)))], columns=1))


def styled(style, text="a", inner=""):
    return word(p(run(text, style, inner)))


def cases(metric, *rows):
    """A row is what it is about, the score, the two arguments, and perhaps options."""
    return [Case(metric, about, score, tuple(rest[:2]), *rest[2:]) for about, score, *rest in rows]


A, AB, BROKEN, EMPTY = word("a"), word("a", "b"), Doc("a.docx", "not a document"), word()
EACH = {"ignore_blanks": False}
SUB, STRIKE, BREAK = '<w:vertAlign w:val="subscript"/>', "<w:strike/>", '<w:br w:type="page"/>'
ARIAL, FONT = '<w:rFonts w:ascii="Arial"/>', {"font_name": "Arial"}
MARKED, PLAIN = '<text:p>a<text:span text:style-name="T1">b</text:span></text:p>', odt("<text:p>ab</text:p>")
GRID, RIGHT = word(table("ab", "cd")), tabbed(("right", 9000))
SPAN, DOWN, ON = '<w:gridSpan w:val="2"/>', '<w:vMerge w:val="restart"/>', "<w:vMerge/>"
RED = illustrated(((2, 3), "red"))
T1, T1_AGAIN, T2 = "9:00, T1, x, y", "9:30,T1,x,y", "9:10, T2, x, y"
TRAINS = [word(T1, T2, name="gold.docx"), word(T1, T2, T1_AGAIN, "note")]
CITED = word("x", "References", "abcdefghij")
OBJECT, YELLOW = styled("", inner="<w:object/>"), styled('<w:highlight w:val="yellow"/>')

CASES = [
    *cases(
        "compare_docx_files",
        ("blanks", 1, word(" a\u00a0", "", "b"), word("a b")),
        ("other text", 0, AB, word("a", "B")),
        ("case", 1, AB, word("a", "B"), {"ignore_case": True, "unknown": 1}),
        ("order", 1, AB, word("b", "a"), {"ignore_order": True}),
        ("sorted before lower-cased", 0, word("B", "a"), word("A", "b"), {"ignore_order": True, "ignore_case": True}),
        ("each paragraph", 1, AB, AB, EACH),
        ("each is untrimmed", 0, word("a ", "b"), AB, EACH),
        ("an empty line", 0, word("a", " ", "b"), AB, EACH),
        ("empty lines deleted", 1, word("a", " ", "b"), AB, EACH | {"delete_empty_lines": True}),
        ("content", 0.571, word("the", "cat"), word("the dog"), EACH | {"content_only": True}),
        ("fuzzy", 0.571, word("the cat"), word("the dog"), {"fuzzy_match": True}),
        ("fuzzy each", 0.5, AB, word("a", "c"), EACH | {"fuzzy_match": True}),
        ("fuzzy counts", 0, AB, A, EACH | {"fuzzy_match": True}),
        ("fuzzy nothing", 1, EMPTY, EMPTY, EACH | {"fuzzy_match": True}),
        ("tables are unseen", 1, word("a", table("ab")), A),
        ("links are seen", 1, word(p(f"<w:hyperlink>{run('a')}</w:hyperlink>", f"<w:ins>{run('b')}</w:ins>")), A),
        ("ending", 0, word("a", name="a.DOCX"), A),
        ("mixed kinds", 0, PLAIN, word("ab")),
        ("missing", 0, None, A),
        ("corrupt", 0, BROKEN, A),
        ("corrupt reference", None, None, BROKEN),
        ("odt", 1, odt(f"<text:h>title</text:h>{MARKED}"), PLAIN),
        ("odt differs", 0, odt("<text:p>a</text:p>"), PLAIN),
        ("odt drops", 1, odt("<text:p>a<text:s/><text:span>b<text:span>c</text:span></text:span></text:p>"), PLAIN),
        ("odt footer", 1, odt(MARKED, footer="<text:p>c</text:p>"), odt("<text:p>ab c</text:p>")),
    ),
    *cases(
        "compare_docx_files_and_ignore_new_lines",
        ("whole", 1, word("a b"), AB),
        ("other text", 0, A, AB),
        ("empty", 1, word("a", "", "b"), AB, EACH),
        ("blank", 0, word("a", " ", "b"), AB, EACH),
        ("odt", 0, PLAIN, PLAIN),
    ),
    *cases("compare_docx_lines", ("sets", 1, word("b ", "", "a", "a"), AB), ("fewer", 0, A, AB), ("more", 0, AB, A)),
    *cases("compare_init_lines", ("start", 1, A, AB), ("nothing", 1, EMPTY, AB), ("untrimmed", 0, word("a "), AB)),
    *cases(
        "compare_docx_tables",
        ("trimmed", 1, word("x", table([" a", "b"], "cd")), GRID),
        ("case", 0, word(table("ab", "cD")), GRID),
        ("rows", 0, word(table("ab")), GRID),
        ("no table", 0, A, GRID),
        ("none", 1, A, AB),
        ("merged across", 1, word(table([cell("a", style=SPAN)], "cd")), word(table("aa", "cd"))),
        (
            "merged down",
            1,
            word(table([cell("a", style=DOWN), "b"], [cell("x", style=ON), "d"])),
            word(table("ab", "ad")),
        ),
        ("out of step", 1, word(table("a", "bcd")), GRID),
        ("ragged", 0, word(table("ab", "c")), GRID),
        ("nested", 1, word(table([cell(table("xy"), "a"), "b"], "cd")), GRID),
    ),
    *cases(
        "compare_references",
        ("same", 1, word("References", " ", "abcdefghij"), CITED),
        ("near", 0.75, word("References", "abcdefghiX"), CITED, {"reference_base_result": 0.6, "content_only": True}),
        ("at the base", 0, word("References", "abcdeXXXXX"), CITED),
        ("count", 0, word("References"), CITED),
        ("no heading", 0, word("References ", "abcdefghij"), CITED),
        ("neither", 1, A, CITED, {"reference_indicator": "Sources"}),
        ("no entries", None, word("References"), word("References")),
    ),
    *cases(
        "compare_unique_train_records",
        ("the other duplicate", 1, word(T2, "", T1_AGAIN), TRAINS),
        ("repeated", 0, word(T1, T1_AGAIN), TRAINS),
        ("invented", 0, word(T1, "0, T2, x, y"), TRAINS),
        ("a line more", 0, word(T1, T2, "note"), TRAINS),
        ("one file", 0, TRAINS[0], TRAINS[0]),
    ),
    *cases(
        "check_no_duplicates",
        ("unique", 1, TRAINS[1], TRAINS[0]),
        ("repeated", 0, TRAINS[0], TRAINS[1]),
        ("unreadable original", 1, BROKEN, A),
        ("missing original", 0, None, A),
    ),
    *cases(
        "compare_font_names",
        ("set", 1, styled(ARIAL), FONT),
        ("an empty run", 0, word(p(run("a", ARIAL), run(""))), FONT),
        ("only tables", 1, GRID, FONT),
    ),
    *cases(
        "compare_subscript_contains",
        ("one of two", 1, word(p(run("a", SUB), "b")), word(p(run("a", SUB), run("b", SUB)))),
        ("split otherwise", 0, word(p("", run("a", SUB))), styled(SUB)),
    ),
    *cases(
        "evaluate_strike_through_last_paragraph",
        ("struck", 1, word("a", p(run("b", STRIKE))), AB),
        ("double", 0, styled("<w:dstrike/>"), A),
        ("no runs", 1, word("a", p()), A),
        ("other text", 0, styled(STRIKE), AB),
        ("no paragraphs", 0, EMPTY, EMPTY),
    ),
    *cases(
        "check_italic_font_size_14",
        ("14", 1, styled('<w:i/><w:sz w:val="28"/>'), A),
        ("14.5", 0, styled('<w:i/><w:sz w:val="29"/>'), A),
        ("unset", 0, styled("<w:i/>"), A),
        ("no italics", 1, A, A),
    ),
    *cases(
        "evaluate_colored_words_in_tables",
        ("near", 1, coloured(("Egg", "F80400"), ("", ""), ("cat", "0000FF")), EMPTY),
        ("swapped", 0, coloured(("egg", "0000FF")), EMPTY),
        ("past the threshold", 0, coloured(("egg", "E00000")), EMPTY, {"threshold": 6.69}),
        ("within the threshold", 1, coloured(("egg", "E00000")), EMPTY, {"threshold": 6.71}),
        ("no colour", 0, coloured(("egg", "")), EMPTY),
        ("automatic", 0, coloured(("egg", "auto")), EMPTY),
    ),
    *cases("evaluate_conversion", ("mixed", 1, word("HELLO world", "12")), ("in a table", 0, word(table("aB")))),
    *cases(
        "check_highlighted_words",
        ("removed", 1, PLAIN, PLAIN),
        ("yellow", 0, odt(MARKED), PLAIN),
        ("capitals", 1, odt(MARKED, "#FFFF00"), PLAIN),
        ("other text", 0, odt("<text:p>c</text:p>"), PLAIN),
        ("docx", None, A, A),
    ),
    *cases(
        "compare_highlighted_text",
        ("any colour", 1, styled('<w:highlight w:val="green"/>'), YELLOW),
        ("none", 0, styled('<w:highlight w:val="none"/>'), YELLOW),
    ),
    *cases(
        "compare_line_spacing",
        ("same", 1, spaced(480), spaced(480)),
        ("unset", 0, A, spaced(240)),
        ("a length", 0, spaced(480, rule="exact"), spaced(480)),
        ("at least", 1, spaced(480, rule="exact"), spaced(480, rule="atLeast")),
        ("an empty line", 0, word("a", ""), A),
    ),
    *cases("evaluate_spacing", ("right", 1, spaced(240, 480, 360, 1)), ("two", 0, spaced(240, 480))),
    *cases(
        "is_first_line_centered",
        ("empty but centred", 1, word(p(style='<w:jc w:val="center"/>'), "a")),
        ("start", 0, word(p("a", style='<w:jc w:val="start"/>'))),
        ("no paragraphs", 0, EMPTY),
    ),
    *cases(
        "evaluate_alignment",
        ("plain", 1, word("a b c d. e f")),
        ("three words", 0, word("x. a b c")),
        ("two spaces", 0, word("a  b c d")),
        ("the rest comes first", 0, word("a b c a")),
    ),
    *cases(
        "has_page_numbers_in_footers",
        ("inherited", 1, footed([p("(c) 2024")], None)),
        ("second section", 0, footed([p("1")], [p("x")])),
        ("second paragraph", 0, footed([p("x"), p("1")])),
        ("no footer", 0, A),
    ),
    *cases(
        "contains_page_break",
        ("any", 1, styled("", inner=BREAK), {}),
        ("two", 1, styled("", inner=BREAK * 2), {"page_break_count": 2}),
        ("too many", 0, styled("", inner=BREAK * 2), {"page_break_count": 1}),
        ("zero", 0, styled("", inner="<w:br/>"), {"page_break_count": 0}),
        ("in a text box", 1, styled("", inner=f"<w:pict>{p(run('', inner=BREAK))}</w:pict>"), {}),
    ),
    *cases(
        "check_tabstops",
        ("idle stops", 1, tabbed(("left", 0), ("clear", 5), ("right", 9000)), RIGHT),
        ("off", 0.9, tabbed(("right", 8000)), RIGHT, {"word_number_split_by_tabstop": 3}),
        ("far off", -0.5, tabbed(("right", 24000)), RIGHT),
        ("end", 0, tabbed(("end", 9000)), RIGHT),
        ("words", 0, RIGHT, RIGHT, {"word_number_split_by_tabstop": 3, "index": 1}),
        ("no words", 0, RIGHT, RIGHT, {"word_number_split_by_tabstop": 0}),
        ("no such piece", 0, RIGHT, RIGHT, {"word_number_split_by_tabstop": 1, "index": 2}),
        ("paragraphs", 0, AB, RIGHT),
        ("blank", None, EMPTY, EMPTY),
    ),
    *cases(
        "compare_docx_images",
        ("used twice", 1, illustrated(((2, 3), "red"), ((2, 3), "red")), RED),
        ("colour", 0, illustrated(((2, 3), "blue")), RED),
        ("lacking", 0, A, RED),
        ("none", 1, A, AB),
    ),
    Case("compare_docx_images", "size", 1, (illustrated(((3, 2), "red")), RED), corrected=0),
    *cases(
        "compare_contains_image",
        ("any picture", 1, illustrated(((1, 1), "blue")), RED),
        ("lacking", 0, A, RED),
        ("surplus", 0, RED, A),
        ("nothing", 1, EMPTY, RED),
    ),
    *cases("compare_insert_equation", ("object", 1, OBJECT, OBJECT), ("lacking", 0, A, OBJECT)),
    *cases(
        "find_default_font",
        ("last", 1, fonts("Serif", "Arial"), FONT),
        ("first", 0, fonts("Arial", "Serif"), FONT),
        ("unset", 0, fonts(), FONT),
        ("corrupt", 0, BROKEN, FONT),
    ),
    *(
        Case("check_pdf_pages", f"{pages} {relation} 2", score, (pdf(pages), {"relation": relation, "ref_value": 2}))
        for relation, scores in {"eq": "010", "ne": "101", "lt": "100", "le": "110", "gt": "001", "ge": "011"}.items()
        for pages, score in enumerate(map(int, scores), 1)
    ),
    *cases(
        "check_pdf_pages",
        ("corrupt", 0, BROKEN, {"relation": "ne", "ref_value": 1}),
        ("unknown relation", None, pdf(1), {"relation": "about", "ref_value": 1}),
    ),
]
