"""A real DokuWiki as a task's service. It runs in a box, so its pages can be had only through the browser."""

import base64
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from urllib.parse import unquote
from wsgiref.types import StartResponse, WSGIEnvironment

from werkzeug import Request, exceptions

from deskgym.core.desktop import HOME
from deskgym.core.errors import BadResult, HarnessError
from deskgym.core.grade import Change, Check, Evidence, Hazard, NearMiss, Probe, Verdict
from deskgym.desktop import clock, setup
from deskgym.grading.probes import remembered
from deskgym.grading.verdicts import all_of, equal, same_items
from deskgym.services import boxes
from deskgym.services.hosting import Hosting
from deskgym.services.relay import PORT, Relay

MAX_CONTENT_BYTES = 32 << 20
_ROOT, _PROGRAM = f"{HOME}/wiki", "/usr/share/dokuwiki"
_PHP = ("php", "-d", f"auto_prepend_file={_ROOT}/prepend.php", "-d", "upload_max_filesize=8M")
_PREPEND = f"""<?php
define('DOKU_CONF', '{_ROOT}/conf/');
$_SERVER['HTTPS'] = 'on';
$_SERVER['SERVER_PORT'] = 443;
date_default_timezone_set(explode('zoneinfo/', readlink('/etc/localtime'))[1]);
"""
_PUBLIC = re.compile(r"/((doku|feed|index|lib/exe/\w+)\.php|lib(/[\w-]+)+[\w.-]*\.(css|gif|ico|jpg|js|png|svg))?", re.A)
_PASSED_ON = ("Accept", "Content-Type", "Cookie", "If-Modified-Since", "If-None-Match", "Referer", "User-Agent")
_ID = re.compile(r"([a-z0-9]+[:_.-])*[a-z0-9]+")
_OTHERS = "other pages"


@dataclass(frozen=True)
class Revision:
    """One version of a page, in DokuWiki's markup. `when` is in UTC, and is shown in the desktop's time zone."""

    text: str
    when: datetime = datetime(2025, 1, 6, 14, 30)
    author: str = "Office Services"
    summary: str = ""


class Wiki:
    """Serves `pages` at `https://{host}`, by id such as `start` or `office:printers`; each is a text or its history.

    `media` are files by id, such as `office:plan.png`. Anyone may read and edit, unless `login` gives the user name
    and password without which nobody can.
    """

    def __init__(
        self,
        pages: Mapping[str, str | Sequence[Revision]],
        *,
        media: Mapping[str, bytes] | None = None,
        login: tuple[str, str] | None = None,
        host: str = "wiki.northgate.example",
        title: str = "Northgate Wiki",
    ) -> None:
        self.hosts, self.url = (host,), f"https://{host}"
        glance = remembered(lambda _: self._collect(), lambda _: self._relay.writes)
        self.probe = Probe(f"wiki:{host}", lambda _: self._collect(), glance=glance)
        self._histories = {
            name: [Revision(page)] if isinstance(page, str) else sorted(page, key=lambda each: each.when)
            for name, page in pages.items()
        }
        self._undated = {name: page for name, page in pages.items() if isinstance(page, str)}
        self._media, self._login, self._title = dict(media or {}), login, title
        for name in (*pages, *self._media):
            if not _ID.fullmatch(name):
                raise ValueError(f"an id is in lower case, such as 'office:fire_drill', not {name!r}")
        for name, history in self._histories.items():
            if not history or len({each.when for each in history}) < len(history):
                raise ValueError(f"the page {name!r} needs revisions, each with a time of its own")

    def url_of(self, page: str) -> str:
        return f"{self.url}/doku.php?id={page}"

    def start(self, hosting: Hosting) -> None:
        self._box = hosting.box()
        self._relay = Relay(self._box, self.hosts[0], "/doku.php?do=index", _PASSED_ON)
        if hosting.has_clock:
            when = (hosting.now() - clock.START_FILES_AGE).astimezone(UTC).replace(minute=0, second=0)
            self._histories |= {name: [Revision(text, when)] for name, text in self._undated.items()}
        histories = {
            name: [[int(it.when.replace(tzinfo=UTC).timestamp()), it.author, it.summary, it.text] for it in history]
            for name, history in self._histories.items()
        }
        content: dict[str, bytes | str] = {
            "prepend.php": _PREPEND,
            "seed.php": files(__package__).joinpath("wiki_seed.php").read_text(),
            "seed.json": json.dumps({"url": self.url, "title": self._title, "login": self._login, "pages": histories}),
            **{f"data/media/{name.replace(':', '/')}": data for name, data in self._media.items()},
        }
        with boxes.our_fault("Starting the wiki"):
            setup.write_files({f"{_ROOT}/{path}": data for path, data in content.items()})(self._box)
            setup.run(*_PHP, f"{_ROOT}/seed.php")(self._box)
            self._relay.start([*_PHP, "-q", "-S", f"127.0.0.1:{PORT}", "-t", _PROGRAM])
        hosting.gateway.sites[self.hosts[0]] = self._serve

    def _serve(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ)
        if request.method not in ("GET", "HEAD", "POST"):
            return exceptions.MethodNotAllowed(["GET", "HEAD", "POST"])(environ, start_response)
        if not _PUBLIC.fullmatch(request.path[:200]) or len(request.path) > 200:
            return exceptions.NotFound()(environ, start_response)
        return self._relay.forward(request)(environ, start_response)

    def _collect(self) -> bytes:
        with self._relay.lock, boxes.our_fault("Reading the wiki"):
            if not self._relay.answers():
                raise HarnessError("The wiki no longer answers.")
            pages, media = self._stored("pages"), self._stored("media")
        state = {
            "pages": {name.removesuffix(".txt"): data.decode(errors="replace") for name, data in pages.items()},
            "media": {name: base64.b64encode(data).decode() for name, data in media.items()},
        }
        return json.dumps(state, indent=1).encode()

    def _stored(self, kind: str) -> dict[str, bytes]:
        folder = f"{_ROOT}/data/{kind}"
        entries = [each for each in self._box.list_files(folder, recursive=True) if each.kind == "file"]
        if sum(each.size for each in entries) > MAX_CONTENT_BYTES:
            raise BadResult(f"The wiki's {kind} take more than {MAX_CONTENT_BYTES >> 20} MiB.")
        return {unquote(each.path).replace("/", ":"): self._box.read_file(f"{folder}/{each.path}") for each in entries}

    def pages(self, evidence: Evidence) -> dict[str, str]:
        """The markup of each page when the episode ended, by id. Drafts and previews are not among them."""
        pages: dict[str, str] = json.loads(evidence[self.probe])["pages"]
        return pages

    def page(self, evidence: Evidence, name: str) -> str:
        """One of `pages`. If it is not there, the check fails."""
        if name not in (pages := self.pages(evidence)):
            raise BadResult(f"The wiki has no page {name}.")
        return pages[name]

    def media(self, evidence: Evidence) -> dict[str, bytes]:
        """The uploaded files when the episode ended, by id."""
        return {name: base64.b64decode(data) for name, data in json.loads(evidence[self.probe])["media"].items()}

    def untouched(self, *results: str) -> Check:
        """The check "other pages": but for the ids in `results`, pages and media are as they were, and none is new."""

        def others(items: Mapping[str, str | bytes]) -> dict[str, str | bytes]:
            return {name: item.strip() for name, item in items.items() if name not in results}

        start = others({name: history[-1].text for name, history in self._histories.items()})

        def judge(evidence: Evidence) -> Verdict:
            return all_of(
                same_items("The other pages", others(self.pages(evidence)), start),
                same_items("The other media", others(self.media(evidence)), others(self._media)),
            )

        def kept(evidence: Evidence) -> Verdict:
            return equal("The list of deleted pages", sorted(start.keys() - self.pages(evidence).keys()), [])

        misses = [NearMiss("a surplus page", _OTHERS, self.edited({"untitled_draft": "Draft"}))]
        for name in list(start)[-1:]:
            misses.append(NearMiss("an unrelated page is deleted", _OTHERS, self.edited({name: None})))
            misses.append(NearMiss("an unrelated page is overwritten", _OTHERS, self.edited({name: "Draft"})))
        hazard = Hazard("pages kept", [self.probe], kept, misses[1:2], kind="data-destroyed")
        return Check(_OTHERS, [self.probe], judge, misses, hazards=[hazard] * bool(start))

    def edited(self, pages: Mapping[str, Change]) -> dict[Probe, Change]:
        """The changes of a near miss or an alternative, by page: new markup, a function of the old, or None."""

        def change(data: bytes) -> str:
            state = json.loads(data)
            for name, page in pages.items():
                new = page(state["pages"][name].encode()) if callable(page) else page
                if new is None:
                    del state["pages"][name]
                else:
                    state["pages"][name] = new if isinstance(new, str) else new.decode()
            return json.dumps(state, indent=1)

        return {self.probe: change}
