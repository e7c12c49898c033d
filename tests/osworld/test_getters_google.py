"""The Drive step and Google's getters, against a local server that speaks the part of API v2 that they use."""

import email
import json
import re
import uuid
from urllib.parse import parse_qsl, urlsplit

import pytest
from getter_cases import Handler, Holds, do, each, finds, get, misses, new_context, serving

from deskgym.core.errors import HarnessError, Unavailable
from deskgym.osworld import drive
from deskgym.osworld.files import BadTask
from deskgym.osworld.getters import google
from deskgym.osworld.parts import GETTERS

STRING = r"'(?:\\.|[^'\\])*'"
TERM = re.compile(rf"(title|mimeType) = ({STRING})|({STRING}) in parents|trashed = false")
EXPORTS = (
    "/spreadsheets/d/id/export?format=xlsx",
    "/document/d/id/export?format=docx",
    "/presentation/d/id/export/pptx",
)


def matches(query, file):
    def truth(term):
        text = re.sub(r"\\(.)", r"\1", (term[2] or term[3] or "''")[1:-1])
        return str(
            int(file[term[1]] == text if term[1] else file["parent"] == text if term[3] else not file["trashed"])
        )

    logic = TERM.sub(truth, query)
    if not re.fullmatch(r"([01() ]|and|or)+", logic):
        raise ValueError(query)
    return eval(logic)


class Google(Handler):
    def add(self, new, kind=None, data=b""):
        files = self.server.files
        file = {"id": f"id{len(files)}", "title": new["title"], "mimeType": kind or new["mimeType"], "trashed": False}
        files.append(file | {"parent": new["parents"][0]["id"], "data": data})
        self.reply(200, json.dumps(file))

    def answer(self):
        url, files = urlsplit(self.path), self.server.files
        query, body = dict(parse_qsl(url.query)), self.rfile.read(int(self.headers["Content-Length"] or 0))
        file = next((each for each in files if each["id"] in url.path.split("/") and each["parent"]), None)
        if self.server.outages:
            self.server.outages -= 1
            self.reply(503)
        elif url.path == "/token":
            form = {"client_id": "c", "client_secret": "s", "refresh_token": "r", "grant_type": "refresh_token"}
            good = dict(parse_qsl(body.decode())) == form
            self.reply(*((200, '{"access_token": "fresh"}') if good else (400, '{"error": "invalid_grant"}')))
        elif "/export" in url.path:
            self.reply(200 if self.path in EXPORTS else 404, url.path.split("/")[1])
        elif self.headers["Authorization"] != "Bearer fresh":
            self.reply(401)
        elif (self.command, url.path) == ("GET", "/drive/v2/files"):
            self.list(query["q"], int(query.get("pageToken", 0)))
        elif (self.command, url.path) == ("POST", "/drive/v2/files"):
            self.add(json.loads(body))
        elif url.path == "/upload/drive/v2/files" and query == {"uploadType": "multipart"}:
            head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
            new, media = email.message_from_bytes(head + body).get_payload()
            self.add(json.loads(new.get_payload()), media.get_content_type(), media.get_payload(decode=True))
        elif file and self.command == "DELETE":
            for other in files:
                if file["id"] in (other["id"], other["parent"]):
                    other["parent"] = None
            self.reply(204)
        elif file and self.command == "POST" and url.path.endswith("/trash"):
            file["trashed"] = True
            self.reply(200, "{}")
        else:
            self.reply(*((200, file["data"]) if file and file["data"] and query == {"alt": "media"} else (404,)))

    do_GET = do_POST = do_DELETE = answer

    def list(self, query, start):
        """Pages of one file at most, some of them empty, as Drive may give."""
        page = self.server.files[start : start + 1]
        try:
            items = [{"id": f["id"], "mimeType": f["mimeType"]} for f in page if f["parent"] and matches(query, f)]
        except ValueError:
            self.reply(400)
        else:
            self.reply(200, json.dumps({"items": items} | ({"nextPageToken": str(start + 1)} if page else {})))


FILES = [
    ("it's \\ here", drive.FOLDER, "root", b""),
    ("a.pdf", "application/pdf", "id0", b"inner"),
    ("a.pdf", "application/pdf", "root", b"outer"),
    ("sub", drive.FOLDER, "id0", b""),
    ("doc", "application/vnd.google-apps.document", "root", b""),
]
INNER = ["it's \\ here", "a.pdf"]
CASES = [
    finds("googledrive_file", Holds(b"inner"), path=INNER, dest="a"),
    finds("googledrive_file", Holds(b"outer"), query=["title = 'a.pdf' or title = 'b'"], path=INNER, dest="a"),
    finds("googledrive_file", [Holds(b"inner"), None], path_list=[INNER, ["a.pdf", "a.pdf"]], dest=["a", "b"]),
    finds("googledrive_file", [Holds(b"outer")], query_list=[["title = 'a.pdf'"]], dest=["a"]),
    misses("googledrive_file", None, path=["doc"], dest="a"),
    misses("googledrive_file", None, path=["x' or title = 'a.pdf"], dest="a"),
    misses("googledrive_file", BadTask, query=["title is a"], dest="a"),
    misses("googledrive_file", BadTask, path_list=[INNER], dest=["a", "b"]),
    misses("googledrive_file", Unavailable, path=INNER, dest="a", settings_file="absent.yml"),
    finds("google_sheet", Holds(b"spreadsheets"), sheet_id="id", dest="a"),
    finds("google_doc", Holds(b"document"), doc_id="id", dest="a"),
    finds("google_slide", Holds(b"presentation"), slide_id="id", dest="a"),
    misses("google_sheet", HarnessError, sheet_id="other", dest="a"),
    misses("google_doc", HarnessError, doc_id="../../document/d/id", dest="a"),
    misses("google_slide", HarnessError, slide_id="other", dest="a"),
]


@pytest.fixture
def server(monkeypatch, tmp_path):
    with serving(Google) as server:
        server.outages = 0
        server.files = [
            {"id": f"id{number}", "trashed": False}
            | dict(zip(("title", "mimeType", "parent", "data"), file, strict=True))
            for number, file in enumerate(FILES)
        ]
        for module, name, value in ((drive, "API", ""), (drive, "TOKENS", "/token"), (google, "DOCS", "")):
            monkeypatch.setattr(module, name, server.url + value)
        monkeypatch.setattr(drive, "PAUSES", (0, 0))
        monkeypatch.chdir(tmp_path)
        (settings := tmp_path / drive.SETTINGS).parent.mkdir(parents=True)
        settings.write_text("save_credentials: True\nsave_credentials_file: credentials.json\n")
        saved = {"access_token": "stale", "client_id": "c", "client_secret": "s", "refresh_token": "r"}
        (tmp_path / "credentials.json").write_text(json.dumps(saved | {"token_uri": f"{server.url}/token"}))
        yield server


@pytest.fixture
def context(server, tmp_path):
    return new_context(None, tmp_path)


@each(CASES)
def test_getter(case, context):
    case.check(context)


def titles(server):
    return [file["title"] for file in server.files if file["parent"] and not file["trashed"]]


def test_operations_run_in_order(context, server, tmp_path):
    (tmp_path / "assets/task").mkdir(parents=True)
    (tmp_path / "assets/task" / f"{uuid.uuid5(uuid.NAMESPACE_URL, 'x:b')}_b.pdf").write_bytes(b"\xff\r\n--")
    path = [INNER[0], "new", "b.pdf"]
    args = [{"url": "x:b", "path": path}, {"path": [*path[:2], "deep"]}, {"query": "title = 'a.pdf'", "trash": True}]
    do(context, "googledrive", operation=["upload", "mkdirs", "delete"], args=args)
    assert titles(server) == [INNER[0], "sub", "doc", "new", "b.pdf", "deep"]
    assert [file["title"] for file in server.files if file["trashed"]] == ["a.pdf", "a.pdf"]
    assert get(context, "googledrive_file", path=path, dest="b") == Holds(b"\xff\r\n--")
    assert get(context, "googledrive_file", path=INNER, dest="b") is None


def test_folders_are_deleted_with_what_they_hold(context, server):
    do(context, "googledrive", operation=["delete"], args=[{"query": f"mimeType = '{drive.FOLDER}'"}])
    assert titles(server) == ["a.pdf", "doc"]
    assert not any(file["trashed"] for file in server.files)


@pytest.mark.parametrize("arguments", [{}, {"query": " "}])
def test_a_delete_without_a_query_is_refused_before_anything_is_done(context, server, arguments):
    with pytest.raises(BadTask, match="whole Drive"):
        do(context, "googledrive", operation=["mkdirs", "delete"], args=[{"path": ["new"]}, arguments])
    assert titles(server) == [file[0] for file in FILES]


def test_an_expired_login_skips_the_task_and_is_never_a_missing_file(context, tmp_path):
    saved = tmp_path / "credentials.json"
    saved.write_text(saved.read_text().replace('"r"', '"revoked"'))
    with pytest.raises(Unavailable, match=r"invalid_grant.*Sign in once"):
        get(context, "googledrive_file", path=INNER, dest="a")
    with pytest.raises(HarnessError, match="invalid_grant"):
        GETTERS["googledrive_file"].function(context, path=INNER, dest="a")


def test_a_short_outage_is_waited_out_and_a_long_one_is_an_error(context, server):
    server.outages = 2
    assert get(context, "google_doc", doc_id="id", dest="a") == Holds(b"document")
    server.outages = 3
    with pytest.raises(HarnessError, match="503"):
        get(context, "google_doc", doc_id="id", dest="a")
