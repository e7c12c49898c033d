"""Sets up a mail server's account in Thunderbird, in place of the image's own."""

import json
from collections.abc import Mapping
from email.utils import parseaddr

from deskgym.core.desktop import HOME, Desktop
from deskgym.desktop import setup
from deskgym.services.mail import MailServer

PROFILE = f"{HOME}/.thunderbird/default"
Preferences = Mapping[str, str | int | bool]

# Thunderbird reads only passwords that are encrypted with the profile's key, so its own library stores this one.
_SAVE_PASSWORD = """
import base64, ctypes, json, sys, uuid
profile, host, login, password = sys.argv[1:]
for name in ("nssutil3", "nss3"):
    nss = ctypes.CDLL(f"/usr/lib/thunderbird/lib{name}.so")
class Item(ctypes.Structure):
    _fields_ = [("type", ctypes.c_uint), ("data", ctypes.c_void_p), ("size", ctypes.c_uint)]
def encrypted(text):
    data, result = ctypes.create_string_buffer(text.encode()), Item()
    plain = Item(0, ctypes.addressof(data), len(data.value))
    key, aes = ctypes.byref(Item()), ctypes.c_ulong(0x1082)
    if nss.PK11SDR_EncryptWithMechanism(None, key, aes, ctypes.byref(plain), ctypes.byref(result), None):
        sys.exit("Cannot encrypt the password.")
    return base64.b64encode(ctypes.string_at(result.data, result.size)).decode()
if nss.NSS_InitReadWrite(f"sql:{profile}".encode()):
    sys.exit("Cannot open the profile's keys.")
logins = [
    dict(id=number, hostname=origin, httpRealm=origin, formSubmitURL=None, usernameField="", passwordField="",
         encryptedUsername=encrypted(login), encryptedPassword=encrypted(password), guid="{%s}" % uuid.uuid4(),
         encType=1, timeCreated=1, timeLastUsed=1, timePasswordChanged=1, timesUsed=1)
    for number, origin in enumerate([f"imap://{host}", f"smtp://{host}"], start=1)
]
nss.NSS_Shutdown()
with open(f"{profile}/logins.json", "w") as file:
    json.dump(dict(nextId=3, logins=logins, version=3), file)
"""
_HABITS: Preferences = {
    "mail.biff.play_sound": False,
    "mail.biff.show_alert": False,
    "mail.threadpane.listview": 1,
    "mailnews.default_view_flags": 0,
    "mailnews.default_sort_order": 2,
    "mailnews.database.global.indexer.enabled": False,  # Its index would put the mail on the desktop's disk.
}


def _account(server: MailServer, root: str) -> Preferences:
    groups: dict[str, Preferences] = {
        "mail.server.server1": {
            "type": "imap",
            "hostname": server.host,
            "port": 993,
            "socketType": 3,
            "userName": server.login,
            "name": server.address,
            "directory": f"{PROFILE}/ImapMail/{server.host}",
            "directory-rel": f"[ProfD]ImapMail/{server.host}",
            "check_new_mail": True,
            "login_at_startup": True,
            "offline_download": False,
            "autosync_offline_stores": False,
            "using_subscription": False,
            "spamLevel": 0,
        },
        "mail.smtpserver.smtp1": {"hostname": server.host, "port": 587, "try_ssl": 2, "username": server.login},
        "mail.identity.id1": {
            "fullName": parseaddr(server.owner)[0],
            "useremail": server.address,
            "smtpServer": "smtp1",
            "reply_on_top": 1,
            "archive_folder": f"{root}/Archives",
            "draft_folder": f"{root}/Drafts",
            "fcc_folder": f"{root}/Sent",
        },
        "mail": {"smtpservers": "smtp1", "smtp.defaultserver": "smtp1"},
    }
    return {f"{group}.{name}": value for group, values in groups.items() for name, value in values.items()}


def configure(desktop: Desktop, server: MailServer, preferences: Preferences) -> None:
    """Thunderbird's next start shows the inbox."""
    root = f"imap://{server.login}@{server.host}"
    values = {**_HABITS, **_account(server, root), **preferences}
    lines = "".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in values.items())
    session = json.loads(desktop.read_file(f"{PROFILE}/session.json"))
    session["windows"][0]["tabs"]["tabs"][0]["state"]["folderURI"] = f"{root}/INBOX"
    layout = json.loads(desktop.read_file(f"{PROFILE}/xulstore.json"))
    layout["chrome://messenger/content/messenger.xhtml"]["messagepaneboxwrapper"]["width"] = "660"  # Room for subjects.
    files = {
        f"{PROFILE}/xulstore.json": json.dumps(layout).encode(),
        f"{PROFILE}/prefs.js": desktop.read_file(f"{PROFILE}/prefs.js") + lines.encode(),
        f"{PROFILE}/session.json": json.dumps(session).encode(),
        f"{PROFILE}/ImapMail/{server.host}/INBOX.msf": b"",
    }
    setup.write_files(files)(desktop)
    setup.run("python3", "-c", _SAVE_PASSWORD, PROFILE, server.host, server.login, server.password)(desktop)
