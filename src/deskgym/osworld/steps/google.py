"""Preparing a Google account: the files of its Drive, and signing in to it."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from deskgym.core.errors import Unavailable
from deskgym.osworld import drive
from deskgym.osworld.assets import Assets
from deskgym.osworld.chrome import browser as chrome
from deskgym.osworld.chrome.devtools import started
from deskgym.osworld.context import Context
from deskgym.osworld.files import BadTask
from deskgym.osworld.getters.files import base_name
from deskgym.osworld.parts import Object, step

if TYPE_CHECKING:
    from playwright.sync_api import Browser

MY_DRIVE = "https://drive.google.com/drive/my-drive"
SIGN_IN_MS = 30_000


class Arguments(BaseModel):
    query: str = ""
    trash: object = False
    path: str | list[str] = []
    url: str = ""

    @property
    def names(self) -> list[str]:
        return [self.path] if isinstance(self.path, str) else self.path

    def asset(self, assets: Assets) -> Path:
        return assets.start_file(self.url, base_name(self.names[-1]))


def _operations(operation: list[str], args: list[Arguments]) -> list[tuple[str, Arguments]]:
    if len(operation) != len(args):
        raise BadTask("`operation` and `args` must be equally long.")
    pairs = list(zip(operation, map(Arguments.model_validate, args), strict=True))
    for name, given in pairs:
        if name == "delete" and not given.query.strip():
            raise BadTask("A `delete` without a query would erase the whole Drive.")
        if name != "delete" and not given.names:
            raise BadTask(f"`{name}` needs a path.")
        if name == "upload" and not given.url:
            raise BadTask("`upload` needs a url.")
    return pairs


def _prepare(assets: Assets, parameters: Object) -> None:
    operations = _operations(parameters["operation"], parameters["args"])
    drive.check_account(parameters.get("settings_file", drive.SETTINGS))
    for name, given in operations:
        if name == "upload":
            given.asset(assets)


@step(prepare=_prepare)
def googledrive(
    context: Context,
    *,
    operation: list[Literal["delete", "mkdirs", "upload"]],
    args: list[Arguments],
    settings_file: str = drive.SETTINGS,
    **_: object,
) -> None:
    operations = _operations(list(operation), args)
    with drive.signed_in(settings_file) as account:
        for name, given in operations:
            if name == "delete":
                account.delete(given.query, trash=bool(given.trash))
            elif name == "mkdirs":
                account.make_folders(given.names)
            else:
                account.upload(given.names, given.asset(context.assets).read_bytes())


def _account(settings_file: str) -> tuple[str, str]:
    try:
        settings = json.loads(Path(settings_file).read_bytes())
        email, password = settings["email"], settings["password"]
    except (OSError, ValueError, TypeError, KeyError):
        email = password = None
    if not (email and password and isinstance(email, str) and isinstance(password, str)):
        raise Unavailable(f'Signing in to Google needs {settings_file}, a JSON object with "email" and "password".')
    return email, password


def _sign_in(browser: "Browser", email: str, password: str) -> None:
    def in_drive(url: str) -> bool:
        return url.startswith(f"{MY_DRIVE.rpartition('/')[0]}/")

    page = browser.contexts[0].new_page()
    try:
        with chrome.browsing("sign in to Google"):
            page.goto(MY_DRIVE, timeout=chrome.LOAD_MS)
            if in_drive(page.url):
                return
            # The page that asks for the address also has a password field, for password managers.
            for selector, text in (("[type=email], #identifierId", email), ("[type=password]", password)):
                field = page.locator(f"input:is({selector}):not([aria-hidden=true]):visible").first
                field.fill(text, timeout=SIGN_IN_MS)
                field.press("Enter", timeout=SIGN_IN_MS)
            page.wait_for_url(in_drive, timeout=SIGN_IN_MS)
    except chrome.PageFailed as error:
        hint = "Check the password, and that the account asks for nothing more."
        raise chrome.PageFailed(f"{error} It stopped at {page.url.partition('?')[0]}. {hint}") from None


@step(extra=chrome.WEB, web=lambda _: True, prepare=lambda _, parameters: _account(parameters["settings_file"]))
def login(context: Context, *, platform: Literal["googledrive"], settings_file: str, **_: object) -> None:
    """Leaves Drive open in a new tab."""
    email, password = _account(settings_file)
    chrome.attached(started(context), lambda browser: _sign_in(browser, email, password))
