import asyncio
import email
import email.policy
import re
import ssl

import pytest
import trustme
from aiosmtpd.smtp import SMTP, AuthResult
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_reach.errors import ConfigError

PASSWORD = "mail-s3cret"
PIECES = ['"', "../", "\n", "\r\n", "\r", "\r\n.\r\n", "{{7*7}}", "=", "好", "a", " ", "\u2028", "<b>"]
PIECES += ["\nBcc: eve@example.org\n", "=?utf-8?q?x=0ABcc:_eve@example.org?=", "long " * 20]

pytestmark = pytest.mark.filterwarnings("ignore:.*(login_data|Requiring AUTH)")


class Mailbox:
    def __init__(self):
        self.mails, self.answer, self.greets = [], "250 OK", True

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if not self.greets:
            await asyncio.Event().wait()
        if refusal := {"gone": "550 no such user", "full": "452 try later"}.get(address.partition("@")[0]):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail.recipients, mail.encrypted = envelope.rcpt_tos, bool(server.transport.get_extra_info("ssl_object"))
        mail.signed_in = bool(session.authenticated)
        self.mails.append(mail)
        if self.answer is None:
            server.transport.abort()
        return self.answer or "250 OK"


def authenticate(server, session, envelope, mechanism, given):
    refusal = f"535 {given.password.decode()} is wrong"
    right = (given.login, given.password) == (b"shop", PASSWORD.encode())
    return AuthResult(success=right, handled=False, message=None if right else refusal)


@pytest.fixture
def box():
    return Mailbox()


@pytest.fixture
async def mailer(make_tool, box, tmp_path):
    authority, context, servers = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), []
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    async def make(offers="none", password=PASSWORD, **fields):
        options = {"tls_context": context if offers == "starttls" else None, "auth_require_tls": offers != "tls"}
        server = await asyncio.get_running_loop().create_server(
            lambda: SMTP(box, hostname="mail.test", authenticator=authenticate, **options),
            host="127.0.0.1",
            port=0,
            ssl=context if offers == "tls" else None,
        )
        servers.append(server)
        own = {"host": "127.0.0.1", "port": server.sockets[0].getsockname()[1], "security": offers}
        own |= {"from": "商店 <shop@example.com>", "to": "ops@example.com"}
        own |= {"subject": "Re {{ note }}", "body": "[{{ note }}]"}
        own |= {} if offers == "none" else {"credential": "mail", "ca": "ca.pem"}
        credentials = {"mail": {"username": "shop", "password": password}}
        return await make_tool({"credentials": credentials}, tool_type="message", channel="smtp", **own | fields)

    yield make
    for server in servers:
        server.close()


@pytest.mark.parametrize("security", ["starttls", "tls"])
async def test_a_mail_arrives_encrypted_and_signed_in(mailer, box, security):
    tool = await mailer(security, cc="boss@example.com", bcc=["audit@example.com"], reply_to="help@example.com")
    reply = await tool(note="退款")
    [mail] = box.mails
    assert reply.output["recipients"] == mail.recipients == ["ops@example.com", "boss@example.com", "audit@example.com"]
    assert (mail.encrypted, mail.signed_in) == (True, True)
    assert (mail["From"], mail["Subject"], mail.get_content()) == ("商店 <shop@example.com>", "Re 退款", "[退款]")
    assert (mail["Reply-To"], "audit" in str(mail)) == ("help@example.com", False)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"offers": "starttls", "password": "not-the-password"}, "refused the login: 535 [secret] is wrong"),
        ({"offers": "starttls", "ca": None}, "name the CA's file"),
        ({"offers": "tls", "ca": None}, "name the CA's file"),
        ({"offers": "none", "security": "starttls", "credential": "mail"}, "STARTTLS extension not supported"),
    ],
)
async def test_nothing_is_sent_without_the_security_that_was_asked_for(mailer, box, options, words):
    reply = await (await mailer(**options))(note="x")
    assert (reply.status, box.mails) == ("failed", [])
    assert words in reply.message


async def test_an_argument_chooses_only_among_the_allowed_recipients(mailer, box):
    tool = await mailer(to="{{ who }}", allow_to=["@example.com", "Ada@example.org"])
    for who in (
        *("eve@example.org", "eve@notexample.com", "eve@example.com.example.org", "eve%example.org@example.com"),
        *("a@example.com, eve@example.org", "a@example.com\nBcc: eve@example.org", "a@example.com\n", "", 5),
        *(["a@example.com", "eve@example.org"], [f"u{n}@example.com" for n in range(51)]),
    ):
        assert (await tool(note="x", who=who)).fault == "request"
    assert not box.mails
    await tool(note="x", who=["bo@EXAMPLE.com", "ada@example.org"])
    assert box.mails[0].recipients == ["bo@EXAMPLE.com", "ada@example.org"]


@pytest.mark.parametrize(("name", "fault"), [("gone", "request"), ("full", "passing")])
async def test_one_refused_recipient_stops_the_mail_for_all(mailer, box, name, fault):
    reply = await (await mailer(cc=f"{name}@example.com"))(note="x")
    assert (reply.status, reply.fault, box.mails) == ("failed", fault, [])


@pytest.mark.parametrize(("answer", "status"), [("554 spam", "failed"), (None, "unknown_outcome")])
async def test_a_mail_that_was_handed_over_is_never_resent(mailer, box, answer, status):
    box.answer = answer
    assert ((await (await mailer())(note="x")).status, len(box.mails)) == (status, 1)


async def test_a_server_that_stalls_before_the_mail_is_known_to_have_none(mailer, box):
    box.greets = False
    reply = await (await mailer(timeout_ms=3000))(note="x")
    assert (reply.status, reply.fault) == ("failed", "unsent")


async def test_an_argument_stays_text_in_the_subject_and_the_body(mailer, box):
    tool, notes = await mailer(), []
    texts = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
    settings(max_examples=30)(given(texts)(lambda note: notes.append(note)))()
    for note in [*notes, *PIECES]:
        assert (await tool(note=note)).status == "ok"
        mail = box.mails[-1]
        assert (mail.keys(), mail.recipients) == (box.mails[0].keys(), ["ops@example.com"])
        assert mail["Subject"].split() == f"Re {note}".split()
        assert mail.get_content() == re.sub("\r\n?|\n", "\r\n", f"[{note}]")


async def test_an_argument_is_no_markup_in_an_html_mail(mailer, box):
    await (await mailer(format="html", body="<p>{{ note | safe }}</p>"))(note="<a href='x'>&")
    assert box.mails[0].get_content_type() == "text/html"
    assert box.mails[0].get_content() == "<p>&lt;a href=&#x27;x&#x27;&gt;&amp;</p>"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"to": "{{ who }}"}, "to: an argument chooses a recipient"),
        ({"to": "a@example.com, b@example.com"}, "several as a list"),
        ({"allow_to": "example.com"}, "allow_to: write"),
        ({"credential": "mail"}, "unencrypted"),
        ({"from": None}, "from: is required"),
        ({"host": "127.0.0.1:25"}, "host: write the server's name alone"),
        ({"ca": "absent.pem"}, "absent.pem cannot be read"),
    ],
)
async def test_a_faulty_file_is_explained(mailer, fields, words):
    with pytest.raises(ConfigError, match=words):
        await mailer(**fields)
