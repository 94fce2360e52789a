"""`tool_type: message`."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from agent_reach.contracts.schema import Schema, fields_of
from agent_reach.contracts.skill import Skill
from agent_reach.gateway.http.client import trusting
from agent_reach.gateway.http.credentials import Credential, revealed
from agent_reach.gateway.http.endpoint import Endpoint
from agent_reach.gateway.http.reading import Reading
from agent_reach.gateway.messages.bots import BOTS
from agent_reach.gateway.messages.mail import Letter, allowance, checked, mailbox
from agent_reach.gateway.messages.markup import MAILED, POSTED, Escape, Format
from agent_reach.gateway.messages.posting import PostingConnector, Service
from agent_reach.gateway.messages.smtp import PORTS, Security, SmtpConnector
from agent_reach.gateway.messages.template import Document, Template
from agent_reach.gateway.messages.webhook import Webhook, signing_key
from agent_reach.gateway.tool import Connector, declare
from agent_reach.project.auth import client_for
from agent_reach.project.findings import Place
from agent_reach.project.tool_types.base import Site, ToolFile
from agent_reach.project.web_api import check_header

Texts = Annotated[
    list[Annotated[str, Field(coerce_numbers_to_str=True)]],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
]
_Connected = tuple[Connector, list[str]]

_KEYS = {
    "smtp": {"host", "port", "security", "sender", "reply_to", "to", "cc", "bcc", "allow_to"},
    "webhook": {"url", "headers", "response"},
    **{name: {"url", "mention"} for name in BOTS},
}


class MessageToolFile(ToolFile):
    channel: Literal["smtp", "webhook", "dingtalk", "feishu", "wecom"]
    subject: str = ""
    body: str | dict[str, Any]
    format: Format | None = None
    credential: str | None = None
    ca: str | None = None

    url: str = ""
    headers: dict[str, Annotated[str, Field(coerce_numbers_to_str=True)]] = {}
    response: Reading | None = None
    mention: Texts = []

    host: str = ""
    port: int | None = Field(default=None, ge=1, le=65535)
    security: Security | None = None
    sender: str = Field(default="", alias="from")
    reply_to: str = ""
    to: Texts = []
    cc: Texts = []
    bcc: Texts = []
    allow_to: Texts = []

    def connect(self, site: Site) -> tuple[Connector, Skill] | None:
        place = site.place
        self._check_keys(place)
        credential = None
        if self.credential and not (
            credential := site.resources.credentials.find(self.credential, place, "credential")
        ):
            return None
        if not (connected := (self._mailing if self.channel == "smtp" else self._posting)(site, credential)):
            return None
        connector, parameters = connected
        inputs = declare(self.input_schema, dict.fromkeys(parameters), required=True)
        outputs: Schema = {"sent": {"type": "boolean"}}
        if self.channel == "smtp":
            outputs["recipients"] = {"type": "array", "items": {"type": "string"}}
        for name in fields_of(self.output_schema).keys() - outputs.keys():
            place.fault("output_schema", f"a message gives no {name!r}; remove it")
        schema = {"type": "object", "properties": outputs | fields_of(self.output_schema)}
        return connector, self.skill(input_schema=inputs, output_schema=schema, effect="write")

    def _check_keys(self, place: Place) -> None:
        for key in sorted(self.model_fields_set & set().union(*_KEYS.values()) - _KEYS[self.channel]):
            place.fault("from" if key == "sender" else key, f"the channel {self.channel} has none; remove it")
        if self.effect == "read":
            place.fault("effect", "sending a message is a write; remove `effect`")
        if self.idempotent and self.channel != "webhook":
            place.fault("idempotent", f"{self.channel} would deliver a repeated message twice; remove it")
        if isinstance(self.body, dict) and self.channel != "webhook":
            raise ValueError('only a webhook\'s `body` may be a mapping; write a text, in quotes if it starts with "{"')

    def _escape(self, escapes: dict[Format, Escape], formats: Iterable[Format]) -> Escape:
        if (chosen := self.format or "text") not in formats:
            raise ValueError(f"the channel {self.channel} has no `format: {chosen}`; use {' or '.join(formats)}")
        return escapes[chosen]

    def _posting(self, site: Site, credential: Credential | None) -> _Connected | None:
        place = site.place
        secret = revealed(credential.token or credential.key) if credential else ""
        with place.checking("credential"):
            if credential and self.channel == "wecom":
                raise ValueError("a WeCom bot has no signature, only the key in its `url`; remove it")
            if credential and not secret:
                raise ValueError(f"{self.credential!r} must be the signing secret, as a text or under `key`")
            signing_key(secret)
        for name, text in self.headers.items():
            check_header(name, text, place)
        client = site.resources.http
        with place.checking("ca"):
            client = client_for(self.ca, site.resources)
        made = self._webhook(place) if self.channel == "webhook" else self._bot(place)
        with place.checking("url"):
            if "{" in self.url:
                raise ValueError("no argument may choose where a message goes; write the whole URL, or use ${VAR}")
            if not self.url.strip().startswith(("http://", "https://")):
                raise ValueError("give the whole webhook address, from https://, best as ${VAR}")
            endpoint = Endpoint.parse(self.url)
            return made and (PostingConnector(client, endpoint, made[0], secret, self.headers), made[1])
        return None

    def _webhook(self, place: Place) -> tuple[Service, list[str]] | None:
        body = self.body
        if isinstance(body, str):
            body = {"subject": self.subject, "text": body} if self.subject else {"text": body}
        elif self.subject:
            place.fault("subject", "a mapping in `body` is sent as it is; put the subject in that")
        elif not self.format:
            place.fault("format", "is required with a mapping: `data` for a program, `text` or `markdown` for a chat")
        with place.checking("body"):
            document = Document(body, POSTED[self.format or "text"])
            return Webhook(document, self.response), document.parameters
        return None

    def _bot(self, place: Place) -> tuple[Service, list[str]]:
        kind = BOTS[self.channel]
        escape = self._escape(POSTED, kind.formats)
        subject, body = _template(self.subject, escape, place, "subject"), _template(self.body, escape, place, "body")
        mentions = tuple(name.removeprefix("@") for name in self.mention)
        bot = kind(body, subject, self.format == "markdown", mentions)
        with place.checking("mention"):
            if not all(re.fullmatch(r"[\w+.@-]+", name) for name in mentions):
                raise ValueError("list fixed user IDs, phone numbers or `all`; no argument may choose them")
            bot.check_mentions()
        return bot, [*subject.parameters, *body.parameters]

    def _mailing(self, site: Site, credential: Credential | None) -> _Connected | None:
        place = site.place
        required = {"host": self.host, "from": self.sender, "to": self.to, "subject": self.subject}
        for key in (missing := [key for key, value in required.items() if not value]):
            place.fault(key, "is required for mail; add it")
        if missing:
            return None
        if not re.fullmatch(r"[\w.-]+|[0-9a-fA-F:]*:[0-9a-fA-F]*:[0-9a-fA-F:]*", self.host):
            place.fault("host", "write the server's name alone, such as smtp.example.com, and its port as `port`")
        security = self.security or ("tls" if self.port == PORTS["tls"] else "starttls")
        login, trusted = None, None
        with place.checking("credential"):
            login = _login(credential, security) if credential else None
        with place.checking("ca"):
            trusted = trusting(site.root / self.ca) if self.ca else None
        letter = self._letter(place)
        templates = [*(each for listed in letter.recipients.values() for each in listed), letter.subject, letter.body]
        connector = SmtpConnector(self.host, self.port or PORTS[security], security, trusted, login, letter)
        return connector, [name for template in templates for name in template.parameters]

    def _letter(self, place: Place) -> Letter:
        sender, reply_to, allowed = ("", ""), None, frozenset[str]()
        with place.checking("from"):
            sender = mailbox(self.sender)
        with place.checking("reply_to"):
            reply_to = mailbox(self.reply_to) if self.reply_to else None
        with place.checking("allow_to"):
            allowed = frozenset(map(allowance, self.allow_to))
        recipients: dict[str, list[Template]] = {"to": [], "cc": [], "bcc": []}
        for key, templates in recipients.items():
            for source in getattr(self, key):
                with place.checking(key):
                    templates.append(Template(source))
                    if not templates[-1].parameters:
                        checked(source)
                    elif not self.allow_to:
                        raise ValueError("an argument chooses a recipient; list who may be chosen in `allow_to`")
        subject = _template(self.subject, str, place, "subject")
        body = _template(self.body, self._escape(MAILED, MAILED), place, "body")
        return Letter(sender, recipients, allowed, subject, body, self.format == "html", reply_to)


def _template(source: object, escape: Escape, place: Place, key: str) -> Template:
    with place.checking(key):
        return Template(str(source), escape)
    return Template("")


def _login(credential: Credential, security: Security) -> tuple[str, str]:
    if not (credential.username and credential.password):
        raise ValueError("a login needs a `username` and a `password` in the credential; add them")
    if security == "none":
        raise ValueError("the password would travel unencrypted; use `security: starttls` or `tls`")
    return credential.username, credential.password.get_secret_value()
