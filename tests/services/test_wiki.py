import json
import re
import secrets
from datetime import datetime

import pytest

from deskgym.authoring.wiki import Revision, Wiki, read_page
from deskgym.core.errors import HarnessError
from deskgym.core.grade import Evidence
from deskgym.services import relay
from deskgym.services.hosting import Hosting

WORD = f"quince{secrets.token_hex(4)}"
HISTORY = [
    Revision("====== Parking ======\nUse the north yard.", datetime(2025, 2, 3), "Greta Novak", "first version"),
    Revision(f"====== Parking ======\nThe gate's word is {WORD}.", datetime(2025, 4, 1), "Hiro Ueda", "new gate"),
]
OPEN = Wiki({"start": "See [[office:parking]].", "office:parking": HISTORY}, media={"office:map.pdf": b"%PDF-1.4"})
CLOSED = Wiki({"start": "Only for staff."}, login=("sam", "tulip-42"), host="staff.northgate.example")


@pytest.fixture(scope="module")
def hosting(kept_desktop):
    hosting = Hosting()
    hosting.start([OPEN, CLOSED], kept_desktop)
    yield hosting
    hosting.close()


@pytest.fixture
def curl(hosting):
    def fetch(url, *options):
        result = hosting.desktop.run(["curl", "-sSLgm", "20", "-b", "/tmp/jar", "-c", "/tmp/jar", *options, url])
        assert result.returncode == 0, result.stderr
        return result.stdout.decode(errors="replace")

    return fetch


def evidence(hosting, wiki):
    return Evidence({wiki.probe.key: wiki.probe.collect(hosting.desktop)}, "done")


def test_pages_have_a_history_and_can_be_searched(hosting, curl):
    page = OPEN.url_of("office:parking")
    assert WORD in curl(page)
    assert re.search("new gate.*Hiro Ueda.*first version.*Greta Novak", curl(f"{page}&do=revisions"), re.S)
    assert "north yard" in curl(f"{page}&rev=1738540800")
    assert (
        "id=office:parking" in curl(f"{OPEN.url}/doku.php?do=search&id=other&q={WORD}").partition("fulltextresult")[2]
    )
    assert "new gate" in curl(f"{OPEN.url}/doku.php?do=recent")
    assert curl(f"{OPEN.url}/lib/exe/fetch.php?media=office:map.pdf") == "%PDF-1.4"
    assert ".dokuwiki" in curl(f"{OPEN.url}/lib/exe/css.php?t=dokuwiki")
    assert OPEN.untouched().judge(evidence(hosting, OPEN)).score == 1
    hosting.check()


def test_the_probe_reads_a_saved_page(hosting, curl):
    page = OPEN.url_of("office:café")
    curl(page, "--data-urlencode", "wikitext=" + "Grüße" * 10_000, "-d", "do[save]=1")
    found = evidence(hosting, OPEN)
    assert OPEN.page(found, "office:cafe") == "Grüße" * 10_000
    assert OPEN.media(found) == {"office:map.pdf": b"%PDF-1.4"}
    assert [OPEN.untouched(*results).judge(found).score for results in ([], ["office:cafe"])] == [0, 1]
    assert "start" not in json.loads(OPEN.edited({"start": None})[OPEN.probe](found[OPEN.probe]))["pages"]


def test_a_login_guards_the_pages(curl):
    for password, shown in (("wrong", False), ("tulip-42", True)):
        assert ("Only for staff" in curl(CLOSED.url_of("start"), "-d", f"do=login&u=sam&p={password}")) == shown


def test_the_pages_are_not_on_the_desktop(hosting):
    places = ["/home", "/tmp", "/run", "/var/lib/dokuwiki", "/etc/dokuwiki"]
    assert hosting.desktop.run(["grep", "-rlsD", "skip", WORD, *places], root=True).stdout == b""
    assert not any("php" in process.name for process in hosting.desktop.processes())


@pytest.mark.parametrize(
    "path, options",
    [
        ("/install.php", []),
        ("/bin/dwpage.php", []),
        ("/lib/images/none.png", []),
        ("/doku.php?id[]=x&rev=soon&do[a][b]=c", []),
        ("/doku.php?do=search&q=%22(%ff%00*", []),
        ("/doku.php?do=diff&rev2[0][]=1", []),
        ("/lib/exe/ajax.php?call=mediadetails&image[]=x", []),
        ("/doku.php?id=" + "a" * 5_000, []),
        ("/doku.php", ["-X", "PUT"]),
        ("/doku.php", ["-H", "Content-Type: multipart/form-data", "-d", "x"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_no_fault(hosting, curl, path, options):
    assert int(curl(OPEN.url + path, *options, "-o", "/dev/null", "-w", "%{http_code}")) < 500
    hosting.check()


@pytest.mark.fault("crash-earns-retry")
def test_a_wiki_that_hangs_is_started_again_with_its_pages(hosting, curl, monkeypatch):
    def hang():
        OPEN._box.run(["sh", "-c", "kill -STOP $0", str(OPEN._relay._process)])
        monkeypatch.setattr(relay, "_SECONDS", 1)

    def restart(restart=OPEN._relay._restart):
        monkeypatch.setattr(relay, "_SECONDS", 60)
        restart()

    monkeypatch.setattr(OPEN._relay, "_restart", restart)
    hang()
    assert "Gateway Timeout" in curl(OPEN.url_of("office:parking"))
    assert WORD in curl(OPEN.url_of("office:parking"))
    hang()
    assert WORD in OPEN.page(evidence(hosting, OPEN), "office:parking")
    hosting.check()


def test_a_lost_box_is_the_harness_s_fault(hosting, curl):
    CLOSED._box.close()
    curl(CLOSED.url)
    with pytest.raises(HarnessError, match="example failed"):
        hosting.check()
    with pytest.raises(HarnessError):
        evidence(hosting, CLOSED)


def test_markup_is_read_as_it_shows():
    markup = (
        "== Top ==\n\n  * **See** [[Fire Drill|this]] [[..:start]] [[.:a#b]] [[it:]]\n  - One\n^ A ^ B |\n - no item"
    )
    lines = read_page(markup, "office:index")
    assert [line.kind for line in lines] == ["heading", "bullet", "numbered", "row", "text"]
    assert lines[1].links == ("office:fire_drill", "start", "office:a", "it:start")
    assert (lines[0].text, lines[3].cells) == ("Top", ("A", "B"))
