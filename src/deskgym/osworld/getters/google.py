"""Files in Google Drive and shared Google documents, which the host downloads afresh each time."""

from urllib.parse import quote

import httpx

from deskgym.osworld import drive
from deskgym.osworld.assets import Assets
from deskgym.osworld.context import Context
from deskgym.osworld.files import BadTask, plain_name
from deskgym.osworld.parts import Object, getter

DOCS = "https://docs.google.com"


def _queries(path: list[str]) -> list[str]:
    return [drive.named(name, folder=level < len(path)) for level, name in enumerate(path, 1)]


def _wanted(config: Object) -> list[tuple[list[str], str]]:
    """The queries and the name of each file."""
    key = next((key for key in ("query", "path", "query_list", "path_list") if config.get(key) is not None), None)
    if key is None:
        raise BadTask("googledrive_file needs one of `query`, `path`, `query_list` and `path_list`.")
    many, dest = key.endswith("_list"), config["dest"]
    if many != isinstance(dest, list) or (many and len(dest) != len(config[key])):
        raise BadTask(f"`dest` must be {'a list as long as' if many else 'one name with'} `{key}`.")
    pairs = zip(config[key], dest, strict=True) if many else [(config[key], dest)]
    return [(_queries(levels) if key.startswith("path") else levels, plain_name(name)) for levels, name in pairs]


def _check(_: Assets, config: Object) -> None:
    _wanted(config)
    drive.check_account(config.get("settings_file", drive.SETTINGS))


@getter("chrome", web=lambda _: True, prepare=_check)
def googledrive_file(
    context: Context,
    *,
    dest: str | list[str],
    settings_file: str = drive.SETTINGS,
    query: list[str] | None = None,
    path: list[str] | None = None,
    query_list: list[list[str]] | None = None,
    path_list: list[list[str]] | None = None,
    **_: object,
) -> str | list[str | None] | None:
    wanted = _wanted({"query": query, "path": path, "query_list": query_list, "path_list": path_list, "dest": dest})
    with drive.signed_in(settings_file) as account:
        files = [context.save(name, account.download(queries)) for queries, name in wanted]
    return files if isinstance(dest, list) else files[0]


def _export(context: Context, kind: str, document: str, form: str, dest: str) -> str | None:
    with httpx.Client(timeout=60, follow_redirects=True) as client:
        return context.save(dest, drive.send(client, "GET", f"{DOCS}/{kind}/d/{quote(document, safe='')}/export{form}"))


@getter("file", web=lambda _: True)
def google_sheet(context: Context, *, sheet_id: str, dest: str, **_: object) -> str | None:
    return _export(context, "spreadsheets", sheet_id, "?format=xlsx", dest)


@getter("file", web=lambda _: True)
def google_doc(context: Context, *, doc_id: str, dest: str, **_: object) -> str | None:
    return _export(context, "document", doc_id, "?format=docx", dest)


@getter("file", web=lambda _: True)
def google_slide(context: Context, *, slide_id: str, dest: str, **_: object) -> str | None:
    return _export(context, "presentation", slide_id, "/pptx", dest)
