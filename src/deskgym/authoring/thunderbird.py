"""What Thunderbird keeps in its profile and not on the server: the address book, filters and preferences."""

import json
import re
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from email.utils import parseaddr
from typing import Any

from pydantic import TypeAdapter

from deskgym.authoring._mail_account import PROFILE, Preferences
from deskgym.core.desktop import Desktop
from deskgym.core.grade import Change, Evidence, Probe
from deskgym.desktop.waiting import find_window
from deskgym.grading.data import rows_with_log
from deskgym.grading.parsing import at_most
from deskgym.grading.probes import after_closing, file
from deskgym.grading.readers import parsing, text
from deskgym.services.mail import MailServer
from deskgym.services.mail_messages import Message

__all__ = ["CLOSED", "PREFERENCES", "AddressBook", "Book", "Contact", "Filter", "Filters", "preferences"]


def _close(desktop: Desktop) -> bytes:
    # The list of filters asks before it closes if it takes a run to be under way. Closing the question means yes.
    for title in ("Filter Rules", "Message Filters", "Running Filters"):
        if window := find_window(desktop, title):
            desktop.close_window(window)
            desktop.settle()
    return after_closing("thunderbird", "thunderbird").collect(desktop)


CLOSED = Probe("close:thunderbird", _close, intrusive=True)
"""List it before the probes of filters and preferences, which are written only when their editor closes."""
PREFERENCES = file(f"{PROFILE}/prefs.js")
"""The probe that `preferences` reads."""

MAX_BYTES = 8 << 20
_QUERIES = (
    "SELECT card, name, value FROM properties",
    "SELECT name, card FROM lists LEFT JOIN list_cards ON list = uid",
)
_SCHEMA = """
CREATE TABLE properties (card TEXT, name TEXT, value TEXT);
CREATE TABLE lists (uid TEXT PRIMARY KEY, name TEXT, nickName TEXT, description TEXT);
CREATE TABLE list_cards (list TEXT, card TEXT, PRIMARY KEY(list, card));
PRAGMA user_version = 4;
"""
_TESTS: dict[str, Callable[[str, str], bool]] = {
    "contains": str.__contains__,
    "is": str.__eq__,
    "begins with": str.startswith,
    "ends with": str.endswith,
}
_OPPOSITES = {"doesn't contain": "contains", "isn't": "is"}


def _lines(data: bytes) -> list[str]:
    return text(at_most(MAX_BYTES, data)).split("\n")


def preferences(evidence: Evidence) -> Preferences:
    """Those that differ from the default."""
    lines = _lines(evidence[PREFERENCES])
    with parsing("preferences file"):
        pairs = (json.loads(f"[{line[10:-2]}]", strict=False) for line in lines if line.startswith("user_pref("))
        return {name: value for name, value in pairs if isinstance(value, str | int)}


@dataclass(frozen=True, order=True)
class Contact:
    """A card's name and its first address."""

    name: str
    address: str


@dataclass
class Book:
    """The contacts, and each mailing list's name with its members' addresses. Addresses are in lower case."""

    contacts: list[Contact]
    lists: dict[str, list[str]]


_BOOK = TypeAdapter(Book)


class AddressBook:
    """The Personal Address Book. The members of `lists` are addresses of `contacts`."""

    def __init__(self, contacts: Sequence[Contact], lists: Mapping[str, Sequence[str]]) -> None:
        self._contacts, self._lists = contacts, lists
        self.probe = Probe("address-book", self._collect)

    def write(self, desktop: Desktop) -> None:
        """The set-up step, before Thunderbird starts."""
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
            database.executescript(_SCHEMA)
            uids = {contact.address: f"contact-{number}" for number, contact in enumerate(self._contacts)}
            for contact in self._contacts:
                (given, _, family), uid = contact.name.partition(" "), uids[contact.address]
                card = f"N:{family};{given};;;\r\nFN:{contact.name}\r\nEMAIL;PREF=1:{contact.address}\r\nUID:{uid}"
                values = {"DisplayName": contact.name, "FirstName": given, "LastName": family}
                values["PrimaryEmail"] = contact.address
                values["_vCard"] = f"BEGIN:VCARD\r\nVERSION:4.0\r\n{card}\r\nEND:VCARD\r\n"
                database.executemany("INSERT INTO properties VALUES (?, ?, ?)", [(uid, *it) for it in values.items()])
            for number, (name, members) in enumerate(self._lists.items()):
                database.execute("INSERT INTO lists VALUES (?, ?, '', '')", (uid := f"list-{number}", name))
                database.executemany("INSERT INTO list_cards VALUES (?, ?)", [(uid, uids[it]) for it in members])
            desktop.write_file(f"{PROFILE}/abook.sqlite", database.serialize())

    def _collect(self, desktop: Desktop) -> bytes:
        present = {entry.path for entry in desktop.list_files(PROFILE)}
        content, log = (
            at_most(MAX_BYTES, desktop.read_file(f"{PROFILE}/{name}")) if name in present else b""
            for name in ("abook.sqlite", "abook.sqlite-wal")
        )
        with parsing("address book"):
            return _BOOK.dump_json(_book(*rows_with_log(content, log, _QUERIES)), indent=1)

    def read(self, evidence: Evidence) -> Book:
        """The book when the episode ended."""
        return _BOOK.validate_json(evidence[self.probe])

    def edited(self, edit: Callable[[Book], object]) -> dict[Probe, Change]:
        """The changes of a near miss or an alternative: `edit` alters the book in place."""

        def change(data: bytes) -> bytes:
            edit(book := _BOOK.validate_json(data))
            return _BOOK.dump_json(book, indent=1)

        return {self.probe: change}


def _contact(values: Mapping[str, str]) -> Contact:
    # A card that the dialog of a list has made keeps its address as its display name when it is given a name.
    shown, full = values.get("DisplayName", ""), f"{values.get('FirstName', '')} {values.get('LastName', '')}".strip()
    return Contact(shown if " " in shown else full or shown, values.get("PrimaryEmail", "").lower())


def _book(properties: Sequence[Any], members: Sequence[Any]) -> Book:
    cards: dict[str, dict[str, str]] = {}
    for card, name, value in properties:
        cards.setdefault(card, {})[name] = str(value).strip()
    contacts = {card: _contact(values) for card, values in cards.items()}
    lists: dict[str, list[str]] = {}
    for name, card in members:
        lists.setdefault(str(name).strip(), []).extend([contacts[card].address] if card in contacts else [])
    return Book(sorted(contacts.values()), lists)


@dataclass(frozen=True)
class Filter:
    """A message filter in the words of Thunderbird's file.

    A term is such as `("subject", "contains", "Invoice")`, and an action such as `("Mark read", "")`.
    """

    name: str
    terms: tuple[tuple[str, str, str], ...]
    actions: tuple[tuple[str, str], ...]
    match_all: bool = True
    enabled: bool = True
    on_arrival: bool = True

    def matches(self, message: Message) -> bool:
        """Knows the tests of text on the subject, the sender and the body. Any other term is false."""

        def true(field: str, test: str, value: str) -> bool:
            sender = [message.sender] if test == "contains" else list(parseaddr(message.sender))
            fields = {"subject": [message.subject], "from": sender, "body": [message.text]}
            compare = _TESTS.get(_OPPOSITES.get(test, test))
            if compare is None or field not in fields:
                return False
            return any(compare(each.casefold(), value.casefold()) for each in fields[field]) != (test in _OPPOSITES)

        return not self.terms or (all if self.match_all else any)(true(*term) for term in self.terms)


def _filter(name: str, lines: list[tuple[str, str]]) -> Filter:
    values, actions = dict(lines), list[tuple[str, str]]()
    for key, value in lines:
        if key == "action":
            actions.append((value, ""))
        elif key == "actionValue":
            actions[-1] = actions[-1][0], value
    condition = values["condition"][:2000]
    terms = re.findall(r'\(([^,()]+),([^,()]+),(?:"((?:\\"|[^"])*)"|([^)]*))\)', condition)
    return Filter(
        name,
        tuple((field, test, quoted or bare) for field, test, quoted, bare in terms),
        tuple(actions),
        match_all=not condition.startswith("OR"),
        enabled=values["enabled"] == "yes",
        on_arrival=bool(int(values["type"]) & 0x21),  # Before or after the test for spam.
    )


def _parsed(data: bytes) -> list[Filter]:
    groups: list[tuple[str, list[tuple[str, str]]]] = []
    with parsing("filter list"):
        for key, _, quoted in (line.partition("=") for line in _lines(data)):
            value = quoted[1:-1].replace('\\"', '"')
            if key == "name":
                groups.append((value, []))
            elif groups:
                groups[-1][1].append((key, value))
        return [_filter(*group) for group in groups]


def _written(filters: Sequence[Filter]) -> str:
    lines = [("version", "9"), ("logging", "no")]
    for each in filters:
        lines += [("name", each.name), ("enabled", "yes" if each.enabled else "no")]
        lines.append(("type", "17" if each.on_arrival else "16"))
        for action, value in each.actions:
            lines += [("action", action), *([("actionValue", value)] if value else [])]
        word = "AND" if each.match_all else "OR"
        lines.append(("condition", " ".join(f"{word} ({','.join(term)})" for term in each.terms) or "ALL"))
    return "".join(f"{key}={json.dumps(value, ensure_ascii=False)}\n" for key, value in lines)


class Filters:
    """The message filters of a server's account. A check's probes are `CLOSED` and `probe`."""

    def __init__(self, server: MailServer) -> None:
        self._root = f"imap://{server.login}@{server.host}"
        self._path = f"{PROFILE}/ImapMail/{server.host}/msgFilterRules.dat"
        self.probe = file(self._path)

    def move_to(self, folder: str) -> tuple[str, str]:
        """The action that moves a message to a folder of the account."""
        return "Move to folder", f"{self._root}/{folder}"

    def write(self, *filters: Filter) -> Callable[[Desktop], None]:
        """A set-up step, before Thunderbird starts."""
        return lambda desktop: desktop.write_file(self._path, _written(filters).encode())

    def read(self, evidence: Evidence) -> list[Filter]:
        """The filters when the episode ended, in order."""
        return _parsed(evidence[self.probe])

    def replaced(self, *filters: Filter) -> dict[Probe, Change]:
        """The changes of a near miss or an alternative: these are all the filters."""
        return {self.probe: _written(filters)}
