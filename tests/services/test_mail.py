"""The mail service, used from inside a desktop by Python's own clients."""

import textwrap
from contextlib import closing
from dataclasses import replace
from email import message_from_bytes, policy
from email.message import EmailMessage
from types import SimpleNamespace

import pytest
from helpers import shell

import deskgym
from deskgym import Evidence
from deskgym.authoring.mail import Mail
from deskgym.core.errors import BadResult, HarnessError
from deskgym.services import boxes
from deskgym.services.hosting import Hosting
from deskgym.services.mail import MailServer
from deskgym.services.mail_messages import READ, STARRED, Attachment, Message, decoded, encoded

SECRET = "marzipan-7741"
FILE = Attachment("plan.pdf", bytes(range(256)))
NOTE = Message(
    id="<1@a.example>", sender="Ann <ann@a.example>", to=("sam@northgate.example",), subject="Grüße", text=f"{SECRET}\n"
)
PLAN = Message(
    id="<2@a.example>",
    sender="ann@a.example",
    to=(),
    subject="Plan",
    text="See\n",
    attachments=(FILE,),
    flags=frozenset({READ, "$label1"}),
)
CLIENTS = f"""
import imaplib, smtplib, ssl
HOST, ME, trusted = "mail.northgate.example", "sam@northgate.example", ssl.create_default_context()
def imap(password={MailServer.password!r}):
    client = imaplib.IMAP4_SSL(HOST, ssl_context=trusted)
    client.login("sam", password)
    return client
def smtp(password={MailServer.password!r}):
    client = smtplib.SMTP(HOST, 587)
    client.starttls(context=trusted)
    client.ehlo()
    password and client.login("sam", password)
    return client
def refused(action):
    try:
        action()
    except (smtplib.SMTPException, imaplib.IMAP4.error) as error:
        print(type(error).__name__)
"""


@pytest.fixture(scope="module")
def world(kept_desktop):
    server, hosting = MailServer({"INBOX": [NOTE], "Projects": [], "Projects/Café": [PLAN]}), Hosting()

    def client(script):
        result = kept_desktop.run(["python3"], stdin=(CLIENTS + textwrap.dedent(script)).encode())
        assert not result.returncode, result.stderr.decode()
        return result.stdout.decode().split()

    def state():
        return server.read(Evidence({server.probe.key: server.probe.collect(kept_desktop)}, "done"))

    with hosting.stack:
        hosting.start([server], kept_desktop)
        yield SimpleNamespace(server=server, hosting=hosting, client=client, state=state)


@pytest.mark.fault("answer-in-reach")
def test_the_seeded_mail_is_on_the_server_and_not_on_the_desktop(world, kept_desktop):
    folders = world.state().folders
    empty = ("Archives", "Drafts", "Sent", "Trash", "Projects")
    assert folders == {"INBOX": [NOTE], "Projects/Café": [PLAN]} | {name: [] for name in empty}
    assert shell(kept_desktop, f"grep -rlsF {SECRET} /home /tmp /var/mail /var/spool /run /etc", root=True) == ""
    assert not [each for each in kept_desktop.processes() if "dovecot" in each.name]


def test_the_probe_sees_what_clients_do(world):
    world.server.deliver(Message(id="<3@a.example>", sender="ann@a.example", to=(), subject="Late", text="News"))
    assert SECRET in world.client(r"""
        box = imap()
        assert box.select() == ("OK", [b"2"])
        print(box.fetch("1", "BODY[TEXT]")[1][0][1].decode())
        box.store("1", "+FLAGS", r"\Flagged"), box.create("Done"), box.copy("1", "Done")
        box.store("1", "+FLAGS", r"\Deleted")
        smtp().sendmail(ME, ["Bo@b.example", ME], "To: bo@b.example\r\nSubject: Hi\r\n\r\nYes\r\n> No\r\n")
    """)
    state = world.state()
    assert [(folder, copy.flags) for folder, copy in state.copies(NOTE)] == [("Done", {READ, STARRED})]
    assert [each.subject for each in state.folders["INBOX"]] == ["Late", "Hi"]
    [sent] = state.sent
    assert sent.recipients == ("bo@b.example", "sam@northgate.example")
    assert (sent.message.to, sent.message.own_words) == (("bo@b.example",), "Yes")


def test_bad_input_is_refused_and_is_no_fault(world):
    assert world.client(r"""
        refused(lambda: imap("wrong"))
        refused(lambda: smtp("wrong"))
        refused(lambda: smtp(None).sendmail(ME, [ME], "Subject: Anonymous\r\n\r\n"))
        refused(lambda: smtplib.SMTP(HOST, 587).sendmail(ME, [ME], "Subject: In the clear\r\n\r\n"))
        refused(lambda: smtp().sendmail(ME, [ME], ("x" * 98 + "\r\n") * 60_000))
        print(smtp().docmd("NONSENSE")[0], imap().append("INBOX", None, None, b"x" * (11 << 20))[0])
        smtp().sendmail(ME, [ME], b"Date: never\r\nContent-Type: text/plain; charset=odd\r\n\r\n\xff\x00\r\n")
    """) == ["error", "SMTPAuthenticationError", *["SMTPSenderRefused"] * 3, "500", "NO"]
    with pytest.raises(BadResult, match="not a readable mail message"):
        world.state()
    world.hosting.check()


@pytest.mark.fault("crash-earns-retry")
def test_a_full_mailbox_still_gets_the_tasks_own_mail(provider):
    large = replace(NOTE, text=("x" * 70 + "\n") * 50_000)
    server = MailServer({"INBOX": [large] * 3})
    with closing(boxes.start()) as desktop, closing(Hosting()) as hosting:
        hosting.start([server], desktop)
        assert not server._imap.save(encoded(PLAN))
        server.deliver(PLAN)
        assert len(server._imap.messages()) == 4


def test_a_dead_server_is_a_harness_error(world):
    world.server._imap.box.close()
    with pytest.raises(HarnessError):
        world.state()
    assert world.client('refused(lambda: smtp().sendmail(ME, [ME], "Subject: Lost"))') == ["SMTPDataError"]
    with pytest.raises(HarnessError, match="could not deliver"):
        world.hosting.check()


def test_an_archived_message_stays_on_the_server(provider):
    mail = Mail({"INBOX": [NOTE]})
    scenario = deskgym.Scenario(instruction="Archive.", setup=[mail.open], checks=[mail.untouched()], services=[mail])
    with deskgym.make(
        deskgym.Task(id="test/archive", domain="test", build=lambda _: scenario), provider=provider
    ) as env:
        env.reset(seed=0)
        for turn in ("wait('Grüße', role='section')", "click('Grüße', role='section')", "press('a')"):
            assert not env.step(turn)[0]["error"]
        assert [folder.split("/")[0] for folder, _ in mail.read(env.evidence()).copies(NOTE)] == ["Archives"]


def test_own_words_leave_out_what_html_quotes():
    body = "<p>It is <b>42</b>.</p><div>On 4/2/25 09:14, Ann wrote:<br></div><blockquote>Is it<br>41?</blockquote>"
    assert decoded(f"Content-Type: text/html\r\n\r\n{body}".encode()).own_words == "It is 42."


def test_a_message_forwarded_as_a_file_brings_its_own_attachments():
    mime = EmailMessage()
    mime.set_content("See this.")
    mime.add_attachment(message_from_bytes(encoded(PLAN), policy=policy.default), filename="Plan.eml")
    found = decoded(mime.as_bytes())
    assert (found.enclosed, found.attachments, found.own_words) == ((PLAN.id,), (FILE,), "See this.")


def test_the_stub_of_a_detached_file_is_no_attachment():
    stub = encoded(PLAN).replace(b"Content-Disposition:", b"X-Mozilla-Altered: Detached\r\nContent-Disposition:")
    assert decoded(stub).attachments == ()
