"""Google Drive's API v2, with the account of a PyDrive settings file."""

import json
import mimetypes
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx
import yaml

from deskgym.core.errors import BadResult, HarnessError, Unavailable
from deskgym.osworld.files import BadTask
from deskgym.osworld.parts import Object

API = "https://www.googleapis.com"
TOKENS = "https://oauth2.googleapis.com/token"
SETTINGS = "evaluation_examples/settings/googledrive/settings.yml"
FOLDER = "application/vnd.google-apps.folder"
MAX_BYTES = 256 << 20
PAUSES: tuple[float, ...] = (1, 4)
_FILES = "/drive/v2/files"
_FIX = "Sign in once with PyDrive, with save_credentials and get_refresh_token on in {}."


class ServiceFailed(HarnessError):
    """Google did not do as asked. `status` is 0 if it did not answer."""

    status = 0


def _once(client: httpx.Client, method: str, url: str, options: Object) -> tuple[int, bytes]:
    try:
        with client.stream(method, url, **options) as answer:
            body = bytearray()
            for chunk in answer.iter_bytes():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise BadResult(f"The file at Google has more than {MAX_BYTES >> 20} MiB.")
            return answer.status_code, bytes(body)
    except httpx.RequestError as error:
        return 0, repr(error).encode()


def send(client: httpx.Client, method: str, url: str, **options: Any) -> bytes:
    """The answer's body. A passing failure is tried again."""
    status, body = _once(client, method, url, options)
    for pause in PAUSES:
        if status in (0, 429) or status >= 500 or (status == 403 and b"ratelimit" in body.lower()):
            time.sleep(pause)
            status, body = _once(client, method, url, options)
    if 200 <= status < 300:
        return body
    failure = ServiceFailed(f"{method} {url} failed with status {status}: {body.decode(errors='replace'):.300}")
    failure.status = status
    raise failure


def _object(body: bytes) -> Object:
    try:
        return dict(json.loads(body))
    except (ValueError, TypeError) as error:
        raise ServiceFailed(f"Google's answer is not a JSON object: {body!r:.100}") from error


def _literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def named(title: str, *, folder: bool) -> str:
    """The query for one name of a path."""
    return f"title = {_literal(title)} and trashed = false" + (f" and mimeType = '{FOLDER}'" if folder else "")


class Drive:
    def __init__(self, client: httpx.Client) -> None:
        self._client = client

    def search(self, query: str) -> Iterator[Object]:
        parameters = {"q": query, "maxResults": "1000", "fields": "nextPageToken,items(id,mimeType)"}
        while True:
            try:
                page = _object(send(self._client, "GET", API + _FILES, params=parameters))
            except ServiceFailed as error:
                if error.status == 400:
                    raise BadTask(f"Google Drive refuses the query {query!r}.") from error
                raise
            yield from page.get("items", ())
            if not page.get("nextPageToken"):
                return
            parameters["pageToken"] = page["nextPageToken"]

    def child(self, parent: str, query: str) -> Object | None:
        return next(self.search(f"({query}) and {_literal(parent)} in parents"), None)

    def download(self, queries: Sequence[str]) -> bytes | None:
        """Follow one query for each level from the root. Folders and Google's own documents have no bytes."""
        item: Object = {"id": "root", "mimeType": FOLDER}
        for query in queries:
            if (found := self.child(item["id"], query)) is None:
                return None
            item = found
        if item["mimeType"].startswith("application/vnd.google-apps."):
            return None
        return send(self._client, "GET", f"{API}{_FILES}/{quote(item['id'])}", params={"alt": "media"})

    def delete(self, query: str, *, trash: bool) -> None:
        for item in sorted(self.search(query), key=lambda item: item["mimeType"] == FOLDER):
            url = f"{API}{_FILES}/{quote(item['id'])}"
            try:
                send(self._client, *(("POST", f"{url}/trash") if trash else ("DELETE", url)))
            except ServiceFailed as error:
                if error.status != 404:  # It went with its folder.
                    raise

    def make_folders(self, titles: Sequence[str]) -> str:
        """The id of the innermost."""
        parent = "root"
        for title in titles:
            new = {"title": title, "mimeType": FOLDER, "parents": [{"id": parent}]}
            found = self.child(parent, named(title, folder=True))
            parent = (found or _object(send(self._client, "POST", API + _FILES, json=new)))["id"]
        return parent

    def upload(self, path: Sequence[str], data: bytes) -> None:
        new = json.dumps({"title": path[-1], "parents": [{"id": self.make_folders(path[:-1])}]})
        kind, boundary = mimetypes.guess_type(path[-1])[0] or "application/octet-stream", secrets.token_hex()
        head = f"--{boundary}\r\nContent-Type: application/json\r\n\r\n{new}\r\n--{boundary}\r\nContent-Type: {kind}"
        send(
            self._client,
            "POST",
            f"{API}/upload{_FILES}",
            params={"uploadType": "multipart"},
            headers={"Content-Type": f"multipart/related; boundary={boundary}"},
            content=f"{head}\r\n\r\n".encode() + data + f"\r\n--{boundary}--".encode(),
        )


def _credentials(settings_file: str) -> Object:
    """PyDrive looks for the saved credentials from the working directory. Beside the settings will do too."""
    file = settings = Path(settings_file)
    try:
        saved = Path(yaml.safe_load(settings.read_bytes())["save_credentials_file"])
        file = next((each for each in (saved, settings.parent / saved) if each.is_file()), saved)
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError, KeyError, yaml.YAMLError) as error:
        # A parser's own message would quote the secrets.
        problem = error.strerror if isinstance(error, OSError) else "it is not as PyDrive needs it"
        raise Unavailable(f"Google Drive needs {file}: {problem}. {_FIX.format(settings)}") from None


@contextmanager
def signed_in(settings_file: str) -> Iterator[Drive]:
    """With a fresh token, which is not written back: episodes in parallel share the file."""
    saved = _credentials(settings_file)
    with httpx.Client(timeout=60, follow_redirects=True) as client:
        token = saved.get("access_token")
        if saved.get("refresh_token"):
            form = {key: saved.get(key) for key in ("client_id", "client_secret", "refresh_token")}
            answer = send(client, "POST", saved.get("token_uri") or TOKENS, data=form | {"grant_type": "refresh_token"})
            token = _object(answer).get("access_token")
        client.headers["Authorization"] = f"Bearer {token}"
        yield Drive(client)


def check_account(settings_file: str) -> None:
    try:
        with signed_in(settings_file) as drive:
            drive.child("root", "trashed = false")
    except ServiceFailed as error:
        fix = _FIX.format(settings_file) if 400 <= error.status < 404 else "Check this machine's network."
        raise Unavailable(f"Google Drive cannot be used. {error} {fix}") from error
