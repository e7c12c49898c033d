"""Cases for the metrics of plain values, text and data files, VS Code, Thunderbird and the system."""

import sqlite3
from datetime import datetime, timedelta

from cases_documents import cases, table, word
from metric_cases import Case, Doc


def pair(metric, about, right, wrong, *expected, peer=True, **options):
    """A result that passes and one that fails."""
    return [
        Case(metric, f"{about}, {side}", score, (it, *expected), options, peer=peer)
        for side, score, it in (("right", 1, right), ("wrong", 0, wrong))
    ]


def files(metric, about, right, wrong, *expected, name="a.txt", **options):
    """As `pair`, from the files' contents. Unless `expected` is given, the right file is the reference."""
    sides = (None if it is None else Doc(name, it) for it in (right, wrong))
    return pair(metric, about, *sides, *(expected or [Doc(f"gold-{name}", right)]), **options)


def text(content):
    return Doc("a.txt", content)


def want(value, **keys):
    return {"expected": value, **keys}


def rule(method, ref, *key):
    return {"method": method, "ref": ref} | ({"key": list(key)} if key else {})


def value_rule(method, ref, right, wrong):
    return files("check_json", method, f"[{right}]", f"[{wrong}]", {"expect": [rule(method, ref, 0)]})


def database(value):
    (it := sqlite3.connect(":memory:")).execute(f"create table t as select {value} as v")
    return it.serialize()


def id3v1(title):
    return bytes(500) + b"TAG" + title.ljust(125, b"\0")


def id3v2(version, encoding="utf-8", **frames):
    code = {"latin-1": b"\0", "utf-16": b"\1", "utf-8": b"\3"}[encoding]
    size, flags = (3, b"") if version == 2 else (4, b"\0\0")
    contents = {name.encode(): code + value.encode(encoding) for name, value in frames.items()}
    body = b"".join(name + len(it).to_bytes(size) + flags + it for name, it in contents.items())
    return b"ID3" + bytes([version, 0, 0]) + len(body).to_bytes(4) + body + bytes(500)


def tags(about, right, wrong, **wanted):
    rules = {name: rule("eq", value) for name, value in wanted.items()}
    return files("check_mp3_meta", about, right, wrong, rules, name="a.mp3")


def timed(hours, end=",2"):
    return lambda: f"h\n1,2020-01-01 {datetime.now() + timedelta(hours=hours):%H:%M}{end}\n"


def tree(content, system="ubuntu", space="attributes"):
    return f'<r xmlns:n="https://accessibility.{system}.example.org/ns/{space}">{content}</r>'


def prefix(system, name, space):
    right, wrong = (tree('<b n:k="v"/>', it, space) for it in (system, "other"))
    items = [{"xpath": f"//b[@{name}:k='v']"}]
    return pair("check_accessibility_tree", f"{system} {name}", right, wrong, items, osname=system)


def prefs(*settings):
    return "".join(f'user_pref("{name}", {value});\n' for name, value in settings)


def filters(*lines, name="f"):
    return f'name="{name}"\n' + "".join('{}="{}"\n'.format(*line.split("=", 1)) for line in lines)


def terms(about, condition, *found):
    rules = {"expect": [{"condition": list(found)}]}
    return Case("check_thunderbird_filter", about, 1, (text(filters(f"condition={condition}")), rules))


def mail(subject, status="0001", keys="", day="Mon"):
    headers = f"X-Mozilla-Status: {status}\nX-Mozilla-Keys: {keys}\nMIME-Version: 1.0\nSubject: {subject}"
    return f"From - {day} Jan 01 2024\n{headers}\n\nFrom here on\n\n"


def mailbox(about, corrected, content, **options):
    sides = text(content), text(mail("a") + mail("b"))
    return Case("check_thunderbird_folder", about, 1, sides, options, corrected)


def children(*names):
    return {"children": [{"name": name} for name in names]}


A, AS, IS_A, LATIN = want("a"), want(["a"]), rule("eq", "a"), b"a\xe9"
WITHIN, ORDER = {"expect_in_result": True}, {"ignore_list_order": True}
KEY, QUERY, EXACT = want({"key": "a"}), {"sql": "select v from t"}, {"containment_ok": False}
NESTED, HAS_K, NO_K = want('{"a": {"b": [1]}}'), {"expect": {"k": IS_A}}, {"unexpect": {"k": IS_A}}
MOVE, NOT_A = {"expect": [{"action": "Move", "enabled": "yes"}]}, {"unexpect": [rule("eq", "a", "k", 0)]}

VALUES = [
    *pair("exact_match", "nothing is trimmed", "a", "a\n", A),
    *pair("exact_match", "nothing is converted", True, "1", want(1)),
    *pair("exact_match", "lists are ordered", [1, 2], [2, 1], want([1, 2])),
    *pair("exact_match", "null", None, "", want(None)),
    Case("exact_match", "no expected value", None, ("a", {})),
    *pair("compare_answer", "equal", "a", "A", A, unknown=1),
    Case("compare_answer", "empty", 0, ("", want(""))),
    *cases("fuzzy_match", ("same", 1, "a", A), ("part", 0.5, "bca", A), ("missing", 0, None, A)),
    Case("fuzzy_match", "both empty", 1, ("", want(""))),
    *pair("is_in_list", "item", ["b", "a"], ["ab"], A),
    *pair("is_in_list", "substring", "ab", None, A),
    *pair("match_in_list", "item", "a", None, AS),
    *pair("match_in_list", "substring", "a", "ba", want("ab")),
    *pair("literal_match", "string forms", 1, 1.0, "1", unknown=1),
    *pair("literal_match", "null", None, "none", "None"),
    *pair("literal_match", "ignore_case", "A", "b", "a", ignore_case=True),
    *pair("literal_match", "list", ["a", 1], ["A", 1], ["a", "1"], type="list"),
    *pair("literal_match", "list and ignore_case", ["A", 1], [1, "a"], ["a", "1"], type="list", ignore_case=True),
    *pair("literal_match", "not a list", ["a"], "a", ["a"], type="list"),
    Case("literal_match", "type", None, ("a", "a"), {"type": "other"}),
    *pair("check_include_exclude", "include", "b a", "a B", {"include": ["a", "b"]}),
    *pair("check_include_exclude", "exclude", "", "cb", {"exclude": ["a", "b"]}),
    *pair("check_include_exclude", "no rule", "", None, {}),
    *pair("is_extension_installed", "contain", "ba", "", want("a", type="contain"), unknown=1),
    *pair("is_extension_installed", "not_contain", "", "ab", want("a", type="not_contain")),
    Case("is_extension_installed", "missing", 0, (None, want("a", type="not_contain"))),
    Case("is_extension_installed", "type", None, ("a", want("a", type="other"))),
    *pair("check_direct_json_object", "equal", {"k": 1.0, "x": 2}, {"k": "1"}, want({"k": 1})),
    *pair("check_direct_json_object", "a string", " {'k': 'a'}\n", '{"k": "a", "x": "it\'s"}', want({"k": "a"})),
    *pair("check_direct_json_object", "a missing key is null", {}, [], want({"k": None})),
    *pair("check_direct_json_object", "nothing expected", {}, None, want({})),
    *pair("check_direct_json_object", "one of, list", {"k": ["c", "b"]}, {"k": ["ab"]}, want({"k": [*"ab"]}, **WITHIN)),
    *pair("check_direct_json_object", "one of, string", {"k": "b"}, {"k": "ab"}, want({"k": [*"ab"]}, **WITHIN)),
    *pair("check_direct_json_object", "substring", {"k": "ab"}, {}, want({"k": "a"}, **WITHIN)),
    *pair("check_direct_json_object", "key or item", {"k": {"a": 1}}, {"k": ["ab"]}, want({"k": "a"}, **WITHIN)),
    *cases(
        "check_direct_json_object",
        ("a number within", 0, {"k": 1}, want({"k": 1}, **WITHIN)),
        ("one of, number", 0, {"k": 1}, want({"k": [1]}, **WITHIN)),
        ("nothing expected of a list", 1, [], want({})),
        ("a failed getter", 0, {"k": "__EVALUATION_FAILED__"}, want({"k": "__EVALUATION_FAILED__"})),
        ("no rule", 0, {}, None),
        ("no expected values", 0, {}, {}),
        ("empty output", 0, "", want({})),
        ("ignore_list_order", 0, {"k": [1, 2]}, want({"k": [2, 1]}, **ORDER), {}, 1),
        ("ignore_list_order, other items", 0, {"k": [1, 1, 2]}, want({"k": [2, 2, 1]}, **ORDER)),
        ("ignore_list_order inside", 0, {"k": [1, 2]}, want({"k": [1, 2], **ORDER}), {}, 1),
    ),
]
TEXTS = [
    *files("compare_text_file", "line ends", "a\r\nb\r", "a\nb", text("a\nb\n"), unknown=1),
    *files("compare_text_file", "byte order mark", "a", "\ufeffa"),
    *files("compare_text_file", "ignore_blanks", " a\u3000\n b", "A b", text("a b\n"), ignore_blanks=True),
    *files("compare_text_file", "ignore_case", "A", "a ", text("a"), ignore_case=True),
    *cases("compare_text_file", ("missing", 0, None, text("")), ("undecodable", 0, text(LATIN), text("a"))),
    Case("compare_text_file", "undecodable reference", None, (None, text(LATIN))),
    *files("diff_text_file", "terminators", "a\fb\r\n", "a \n b", text("a\nb")),
    *cases(
        "diff_text_file",
        ("part", 0.8, text("a\nb"), text("a\nb\nc")),
        ("the result comes first", 0.25, text("\n".join("tide")), text("\n".join("diet"))),
        ("common lines are junk", 0, text("b\n" + "a\n" * 200), text("a\n" * 200)),
        ("both empty", 1, text(""), text("")),
        ("missing", 0, None, text("")),
    ),
    *files("compare_python_pure_text", "layout", "\n \tif\ta: \n\n", "if  a:", text("    if  a:")),
    *files("compare_python_pure_text", "headers", " #!x\n# coding=a\n# -*- coding: a\nb", "#!\n" * 4 + "b", text("b")),
    *files("compare_python_pure_text", "a late header", "# coding: a\nb", "\n#!x\nb", text("b")),
    *files("compare_python_pure_text", "comments", "a\fb", "a\nb\n# c", text("a\nb")),
    Case("compare_python_pure_text", "missing", 0, (None, text(""))),
    *files("check_python_file_by_gold_file", "unwritten in OSWorld", "a=1 # x", "a=2", text("a = 1"), peer=False),
    *files("compare_result_files", "contained", "125.07", "The median is 25", text("25.0\n")),
    *files("compare_result_files", "near", "24.99995", "24.9998", text("25.0")),
    *files("compare_result_files", "words", " a\n", "a b", text("a")),
    *cases("compare_result_files", ("missing", 0, None, text("")), ("no reference", 0, text(""), None)),
    *files("compare_terminal_and_txt", "exact", "a", "a\n", "a"),
    Case("compare_terminal_and_txt", "no output", 0, (text(""), "")),
    *files("file_contains", "all", "b\na", "a", want(["a", "b"])),
    *files("file_contains", "a bare string", "ba", LATIN + b"b", want("ab")),
    *files("check_list", "expect", "b\na\n", "b\na", {"expect": ["a\n", "^b"]}),
    *files("check_list", "unexpect", "a\nb", "a\nc", {"unexpect": ["a\nb", "^c"]}),
    *files("check_list", "no output", "\n", None, {"unexpect": [".+"]}),
    Case("check_list", "a broken pattern", None, (text("a"), {"expect": ["("]})),
    *files("check_line_number", "bounds", "x123:59:600\n00:60:00", "24:00:00", want("1")),
    *files("check_line_number", "lines count", "00:00:00\n" * 2, "00:00:00 " * 2, want(2)),
    *cases("check_line_number", ("missing", 0, None, want(0)), ("not a number", None, text(""), A)),
    *files("compare_time_in_speedtest_results", "minutes", timed(0), timed(12), 719),
    *files("compare_time_in_speedtest_results", "a numeric string", timed(12), "h\n", "722"),
    *cases("compare_time_in_speedtest_results", ("strict", 0, text(timed(0)), 0), ("missing", 0, None, 5)),
    *cases(
        "fuzzy_place_math",
        ("one place three times", 1, word("a a", "a", table("bb")), want(["b", "a"])),
        ("part", 0.5556, word("a\tab c"), AS),
        ("four words", 0, word("a a a a"), AS),
        ("corrupt", 0, Doc("a.docx", "a a a"), AS),
        ("missing", 0, None, AS),
    ),
]
DATA = [
    *value_rule("eq", 1, "true", '"1"'),
    *value_rule("ne", 1, 2, 1.0),
    *value_rule("lt", 1, 0, 1),
    *value_rule("le", 1, 1, '"0"'),
    *value_rule("gt", 1, 2, 1),
    *value_rule("ge", 1, 1, 0),
    *value_rule("re", "1.b", '"x1 b"', '"1\\nb"'),
    *value_rule("re.S", "1.b|1$", '"1\\nb"', 1),
    *value_rule("re.I.M", "^a$", '"b\\nA"', '"bA"'),
    *value_rule("approx:0.5", 1, '"1.5"', 1.51),
    *value_rule("approx:9", 1, -8, '"a"'),
    *value_rule("range.te", [1, 2], 2, 1),
    *value_rule("range.et", [1, 2], 1, 2),
    *value_rule("str_list_eq", ["a", "b"], "\"'a,b'\"", '"b,a"'),
    *value_rule("str_set_eq", ["a", "b"], '"b,a,a"', '"a, b"'),
    *files("check_json", "steps", '{"k": ["a"]}', '{"j": ["a"]}', {"expect": [rule("eq", "a", "k", 0)]}),
    *files("check_json", "a missing key is not null", '{"k": null}', "{}", {"expect": [rule("eq", None, "k")]}),
    *files("check_json", "unexpect", '{"k": ["b"]}', '{"k": ["a"]}', NOT_A),
    *files("check_json", "unexpect, no key or no item", "{}", '{"k": []}', NOT_A),
    *files("check_json", "unexpect, no steps to take", '{"k": 1}', None, NOT_A),
    *files("check_json", "unexpect, a pattern on null", '{"k": "b"}', "{}", {"unexpect": [rule("re", "a", "k")]}),
    *files("check_json", "no rule", "null", "k: a", {}),
    *files("check_json", "YAML", "k: [yes]", "k: &x [*x]", {"expect": [rule("eq", True, "k", 0)]}, is_yaml=True),
    *files("check_json", "YAML, empty", "a", "# a", {}, is_yaml=True),
    *files("check_json", "YAML, two documents", "---\na", "a\n---\nb", {}, is_yaml=True),
    *files("check_json", "YAML, an object", "!!str a", "!!python/name:os.getcwd", {}, is_yaml=True),
    Case("check_json", "an unknown method", None, (text("[1]"), {"expect": [rule("other", 1, 0)]})),
    *files("is_included_all_json_objects", "value", '{"a": 1}', '{"a": 2}', text('{"a": 1, "b": 2}')),
    *files("is_included_all_json_objects", "key", "{}", '{"c": null}', text('{"a": 1}')),
    *files("is_included_all_json_objects", "corrupt", "{}", "{", text("{}")),
    *files("check_csv", "untrimmed", 'k,j\nb,1\n"a",1\n', "k\n a\n", {"expect": [{"k": "a"}]}),
    *files("check_csv", "one row", "k,j\na,1\n", "k,j\na,2\nb,1\n", {"expect": [{"k": "a", "j": "1"}]}),
    *files("check_csv", "unexpect", "", "k,j\na,1\n", {"unexpect": [{"k": "a"}]}),
    *cases("check_csv", ("missing", 0, None, {}), ("strings", 0, text("k\n1\n"), {"expect": [{"k": 1}]})),
    *files("run_sqlite3", "null", database(1), database("null"), QUERY),
    *files("run_sqlite3", "text", database("'1.0'"), database("''"), QUERY),
    *cases(
        "run_sqlite3",
        ("a fraction", 0.25, text(database(0.25)), QUERY),
        ("not clamped", 3, text(database(3)), QUERY),
        ("words", 0, text(database("'a'")), QUERY),
        ("no row", 0, text(database(1)), {"sql": "select 1 from t where v = 2"}),
        ("corrupt", 0, text("a" * 200), QUERY),
        ("missing", 0, None, QUERY),
        ("bad SQL", None, text(database(1)), {"sql": "selekt"}),
        ("attach", None, text(database(1)), {"sql": "attach ':memory:' as m"}),
    ),
    *tags("ID3v1", id3v1(b"a"), id3v1(b"b"), title="a"),
    *tags("ID3v2.2", id3v2(2, "latin-1", TT2="café"), id3v2(2, "latin-1", TP1="café"), title="café"),
    *tags("ID3v2.3", id3v2(3, "utf-16", TIT2="雨", TPE1="b"), id3v2(3, "utf-16", TIT2="雨"), title="雨", artist="b"),
    *tags("ID3v2.4, two values", id3v2(4, TPE1="a\0b"), id3v2(4, TPE1="b\0a"), artist="a,b"),
    *tags("untrimmed", id3v2(4, TIT2="a\0"), id3v2(4, TIT2="a "), title="a"),
    *tags("ID3v2 wins", id3v2(4, TIT2="a") + id3v1(b"b"), id3v2(4, TIT2="b") + id3v1(b"a"), title="a"),
    *tags("ID3v1 fills in", id3v2(4, TPE1="b") + id3v1(b"a"), id3v2(4, TPE1="a"), title="a"),
    *tags("an absent tag", id3v2(4, TIT2="a"), bytes(500), album=""),
    *tags("track", id3v2(4, TRCK="3/12"), id3v2(4, TRCK="3"), tracknumber="3/12"),
    *tags("date", id3v2(3, "latin-1", TYER="2020"), id3v2(4, TDRC="2020-01-02"), date="2020"),
    *tags("a genre's number", id3v2(4, TCON="(17)"), id3v2(4, TCON="Pop"), genre="Rock"),
    *tags("album", id3v2(4, TALB="a", TPE2="b"), None, album="a", albumartist="b"),
]
VS_CODE = [
    *files("check_json_settings", "a key", '{"a.b": 0, "c": 1}', '{"a": {"b": false}}', want({"a.b": False}), x=1),
    *files("check_json_settings", "nested", '{"a": {"b": 1}}', '{"a": {"b": 1, "c": 1}}', want({"a": {"b": 1}})),
    *files("check_json_settings", "null", '{"a": null}', "{}", want({"a": None})),
    *cases(
        "check_json_settings",
        ("a bare number", 0, text("1"), KEY),
        ("missing", 0, None, want({})),
        ("comment", 0, text('{"url": "//", "key": "a" // x\n}'), KEY, {}, 1),
        ("trailing comma", 0, text('{"key": "a",}'), KEY, {}, 1),
        ("byte order mark", 0, text('\ufeff{"key": "a"}'), KEY, {}, 1),
        ("commented out", 0, text('{/* "key": "a" */}'), KEY),
    ),
    *files("check_json_keybindings", "extra keys", '[{}, {"key": "a"}]', '[{"key": "a", "when": "b"}]', KEY, x=1),
    *files("check_json_keybindings", "the first line", '// x\n[{"key": "a"}]', '{"key": "a"}', KEY),
    *cases(
        "check_json_keybindings",
        ("missing", 0, None, KEY),
        ("comments", 0, text('//\n//\n[{"key": "a"}]'), KEY, {}, 1),
    ),
    # Release 1.0.2 asks for the exact text.
    *files("compare_config", "substring", "bab", "A", want(" a\n"), peer=False),
    *files("compare_config", "subset", '{"a": {"b": [1], "c": 2}}', '{"a": {"b": [1, 2]}}', NESTED, peer=False),
    *files("compare_config", "equal JSON", '{"a":{"b":[1]}}', '{"a":{"b":[1]},"c":2}', NESTED, peer=False, **EXACT),
    *files("compare_config", "equal text", "a", "a\n", A, unknown=1, **EXACT),
    *cases(
        "compare_config",
        ("JSON is not searched", 0, text('[{"a": {"b": [1]}}]'), NESTED),
        ("nothing expected", 0, text("a"), want("")),
        ("missing", 0, None, A),
        ("not a string", None, text("{}"), KEY),
        ("comment", 0, text('{/* x */"a": {"b": [1]}}'), NESTED, {}, 1),
    ),
]
THUNDERBIRD = [
    *files("check_thunderbird_prefs", "form", ' user_pref("k", "a"); \r\n', 'user_pref("k","a");', HAS_K),
    *files("check_thunderbird_prefs", "comment", prefs(("k", '"a"')), "// " + prefs(("k", '"a"')), HAS_K),
    *files("check_thunderbird_prefs", "the last", prefs(("k", 1), ("k", '"a"')), prefs(("k", '"a"'), ("k", 1)), HAS_K),
    *files("check_thunderbird_prefs", "unexpect", prefs(("k", "true")), prefs(("k", '"a"'), ("k", 1)), NO_K),
    *files("check_thunderbird_prefs", "unexpect, absent", "", None, NO_K),
    *files("check_thunderbird_prefs", "in both", prefs(("k", '"a"')), "", HAS_K | NO_K),
    *files("check_thunderbird_prefs", "not JSON", prefs(("j", '"\\u0041"')), prefs(("j", '"\\x41"')), {}),
    *files(
        "check_thunderbird_filter",
        "the last action",
        'version="9"\n' + filters("enabled=yes", "action=Copy", "action=Move", "condition=ALL"),
        filters("enabled=yes", "action=Move", "action=Copy", "condition=ALL"),
        MOVE,
    ),
    *files(
        "check_thunderbird_filter",
        "one filter",
        filters("condition=ALL") + filters("condition=ALL", "enabled=yes", "action=Move"),
        filters("enabled=yes", "condition=ALL") + filters("action=Move", "condition=ALL"),
        MOVE,
    ),
    *files(
        "check_thunderbird_filter",
        "unexpect, which needs a condition",
        filters("type=17", "actionValue=b"),
        filters("type=17", "actionValue=b", "condition=ALL"),
        {"unexpect": [{"type": "17", "actionValue": "b"}]},
    ),
    *files(
        "check_thunderbird_filter",
        "the last line feed",
        filters("condition=ALL", name='\\"\\\\'),
        filters("condition=ALL", name='\\"\\\\')[:-1],
        {"expect": [{"name": '"\\', "condition": ["ALL"]}]},
    ),
    *files("check_thunderbird_filter", "a field before any name", "", 'enabled="yes"\n', {}),
    Case("check_thunderbird_filter", "missing", 0, (None, {})),
    terms("two terms", "OR (to or cc,isn't,a) AND (b,is,c d)", "OR (to or cc,isn't,a)", "AND (b,is,c d)"),
    terms("quotes", r"AND (a,is,\"b)\") OR (c,is,\"d\")", 'AND (a,is,"b)") OR (c,is,"d")'),
    terms("an open quote", r"AND (a,is,\"b) c)", 'AND (a,is,"b)'),
    terms("no terms", "AND (a,is,) BALL"),
    *files("check_thunderbird_folder", "blank", mail("a"), " \n", unknown=1),
    *cases(
        "check_thunderbird_folder",
        ("both blank", 1, text("\n"), text("")),
        ("lists", 1, [text(mail("a"))], [text(mail("a")), Doc("b", "")]),
        ("the second is blank", 0, [text(mail("a")), Doc("b", "")], [text(mail("a")), Doc("b", mail("b"))]),
        ("one is missing", 0, [None], [text("")]),
        ("missing", 0, None, text("")),
        ("blank pieces", 1, text("FROM - FROM - a"), text("FROM - a"), {}, 0),
        ("blank pieces counted", 0, text("FROM - FROM - a"), text("FROM - a"), {"remove_duplicate": False}),
    ),
    mailbox("other mail", 0, mail("a") + mail("c")),
    mailbox("not mail", 0, "x"),
    mailbox("another order and day", 1, mail("b", day="Tue") + mail("a")),
    mailbox("deleted", 1, mail("a") + mail("b") + mail("c", "0009")),
    mailbox("remove_deleted", 0, mail("a") + mail("b") + mail("c", "0009"), remove_deleted=False),
    mailbox("twice", 1, mail("a") * 2 + mail("b")),
    mailbox("remove_duplicate", 0, mail("a") * 2 + mail("b"), remove_duplicate=False),
    mailbox("unread", 0, mail("a", "0000") + mail("b")),
    mailbox("ignore_status", 1, mail("a", "0000") + mail("b"), ignore_status=True),
    mailbox("tagged", 0, mail("a", keys="x") + mail("b")),
    mailbox("ignore_keys", 1, mail("a", keys="x") + mail("b"), ignore_keys=True),
]
SYSTEM = [
    *pair("check_gnome_favorite_apps", "any order", "['b', 'a']\n", "['a', 'b', 'a']", want(["a", "b"])),
    *pair("check_gnome_favorite_apps", "empty", "[]", "@as []", want([])),
    # OSWorld would evaluate it.
    Case("check_gnome_favorite_apps", "an expression", 0, ("[chr(97)]", AS), peer=False),
    *pair("check_moved_jpgs", "names", children("b", "a"), children("a", "c"), want(["a", "b"])),
    *pair("check_moved_jpgs", "no folder", children(), None, want([])),
    *pair("is_utc_0", "offset", "\n\n\n(UTC, +0000)\n", "\n\n\n(CET, +0100)\n+0000)"),
    *pair("is_utc_0", "untrimmed", "\n\n\n+0000)", "\n\n\n+0000) "),
    *cases("is_utc_0", ("short", 0, "+0000)"), ("missing", 0, None)),
    *pair("check_text_enlarged", "above 1", "1.25\n", "1.0"),
    *cases("check_text_enlarged", ("words", 0, "large"), ("missing", 0, None)),
    *pair("is_in_vm_clickboard", "a string", want("ab"), want("ba"), "abc"),
    *pair("is_in_vm_clickboard", "a list", want(["b", "a"]), want(["a", "d"]), "abc"),
    Case("is_in_vm_clickboard", "missing", 0, (A, None)),
    *pair("check_accessibility_tree", "selectors", tree("<b/>"), tree("<B/>"), [{"selectors": ["a", "r>b"]}]),
    *pair(
        "check_accessibility_tree", "a prefix", tree('<b n:k="v"/>'), tree('<b k="v"/>'), [{"selectors": ["[attr|k]"]}]
    ),
    *pair("check_accessibility_tree", "xpath wins", "<a/>", "<b/>", [{"xpath": "/a", "selectors": ["b"]}]),
    *pair("check_accessibility_tree", "all items", "<a><b/></a>", "<a/>", [{"xpath": "/a"}, {"xpath": "//b"}]),
    *pair("check_accessibility_tree", "no items", "<a/>", "<a>", []),
    *pair(
        "check_accessibility_tree",
        "exact text",
        tree("<b/><b>a<c>d</c>e</b>"),
        tree("<b>a </b><b><c/>a</b>"),
        [{"xpath": "//b", "text": "a", "exact": True}],
    ),
    *cases(
        "check_accessibility_tree",
        ("a product", 0.25, tree("<b>abc</b><b>d</b><b/>"), [{"xpath": "//b", "text": "a", "exact": False}] * 2),
        ("no text", 0, "<b/>", [{"xpath": "//b", "text": "", "exact": False}]),
        ("missing", 0, None, []),
        ("text without exact", None, "<b>a</b>", [{"xpath": "//b", "text": "a"}]),
        ("no selection", None, "<b/>", [{}]),
        ("a prefix of another system", None, "<b/>", [{"xpath": "//b[@role:k]"}]),
        ("osname", None, "<b/>", [], {"osname": "other"}),
    ),
    *prefix("ubuntu", "st", "state"),
    *prefix("ubuntu", "cp", "component"),
    *prefix("ubuntu", "doc", "document"),
    *prefix("ubuntu", "docattr", "document/attributes"),
    *prefix("windows", "class", "class"),
    *prefix("windows", "txt", "text"),
    *prefix("windows", "val", "value"),
    *prefix("macos", "role", "role"),
    *prefix("macos", "act", "action"),
]
CASES = VALUES + TEXTS + DATA + VS_CODE + THUNDERBIRD + SYSTEM
