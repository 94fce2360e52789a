"""A mail made from a tool's templates, for the recipients that it allows."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from agent_reach.contracts.values import digest
from agent_reach.gateway.messages.markup import one_line
from agent_reach.gateway.messages.template import Template
from agent_reach.gateway.tool import ToolError

ANYONE = "*"
MAX_RECIPIENTS = 50
MAX_BYTES = 5_000_000

_DOMAIN = r"@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,8}"
# No `%`, `!` or quotes, by which an address at an allowed domain could name another.
_ADDRESS = re.compile(rf"[A-Za-z0-9_][A-Za-z0-9_.+'-]{{0,63}}{_DOMAIN}")
_NAMED = re.compile(r'"?(.*?)"?\s*<(.*)>')
_PLAIN_SUBJECT_CHARS = 68


@dataclass(frozen=True)
class Mail:
    sender: str
    recipients: list[str]
    content: bytes


@dataclass(frozen=True)
class Letter:
    sender: tuple[str, str]
    recipients: Mapping[str, list[Template]]
    """For `to`, `cc` and `bcc`."""
    allowed: frozenset[str]
    subject: Template
    body: Template
    html: bool
    reply_to: tuple[str, str] | None = None

    def mail(self, arguments: Mapping[str, Any], key: str, now: datetime) -> Mail:
        from email.header import Header
        from email.mime.text import MIMEText
        from email.policy import compat32
        from email.utils import format_datetime, formataddr

        listed = {name: self._addresses(templates, arguments) for name, templates in self.recipients.items()}
        recipients = list(dict.fromkeys(address for addresses in listed.values() for address in addresses))
        if not 0 < len(recipients) <= MAX_RECIPIENTS:
            raise _refused(f"it has {len(recipients)} recipients; give from 1 to {MAX_RECIPIENTS}")
        subject, body = one_line(self.subject.text(arguments)), self.body.text(arguments)
        if len(subject.encode()) + len(body.encode()) > MAX_BYTES:
            raise _refused(f"it is over {MAX_BYTES} bytes; shorten it")
        # The older API, since `EmailMessage` decodes an argument's `=?utf-8?q?…?=`, line breaks and all.
        message = MIMEText(re.sub(r"\r\n?|\n", "\r\n", body), "html" if self.html else "plain", "utf-8")
        plain = subject.isascii() and "=?" not in subject and len(subject) <= _PLAIN_SUBJECT_CHARS
        headers = {
            "From": formataddr(self.sender),
            "To": ", ".join(listed["to"]),
            "Cc": ", ".join(listed["cc"]),
            "Reply-To": formataddr(self.reply_to) if self.reply_to else "",
            "Subject": subject if plain else Header(subject, "utf-8", header_name="Subject").encode(),
            "Date": format_datetime(now),
            "Message-ID": f"<{digest(key)[:32]}@{self.sender[1].partition('@')[2]}>",
            "Auto-Submitted": "auto-generated",
        }
        for name, text in headers.items():
            if text:
                message[name] = text
        return Mail(self.sender[1], recipients, message.as_bytes(policy=compat32.clone(linesep="\r\n")))

    def _addresses(self, templates: list[Template], arguments: Mapping[str, Any]) -> list[str]:
        addresses = []
        for template in templates:
            value = template.value(arguments)
            for address in value if isinstance(value, list) else [] if value in (None, "") else [value]:
                if not (isinstance(address, str) and _ADDRESS.fullmatch(address)):
                    raise _refused(f"{address!r} is not one plain address, such as ada@example.com")
                names = {ANYONE, address.lower(), address[address.index("@") :].lower()}
                if template.parameters and not names & self.allowed:
                    raise _refused(f"{address} is not among this tool's `allow_to`")
                addresses.append(address)
        return addresses


def mailbox(text: str) -> tuple[str, str]:
    """The name and address of `Shop <shop@example.com>`, or of a bare address. Raises `ValueError`."""
    name, address = named.groups() if (named := _NAMED.fullmatch(text.strip())) else ("", text.strip())
    return one_line(name), checked(address)


def checked(address: str) -> str:
    if not _ADDRESS.fullmatch(address):
        raise ValueError(f"{address!r} is not an address; write one such as ada@example.com, and several as a list")
    return address


def allowance(entry: str) -> str:
    """Raises `ValueError`."""
    if entry != ANYONE and not _ADDRESS.fullmatch(entry) and not re.fullmatch(_DOMAIN, entry):
        raise ValueError(f'write {entry!r} as an address, as a domain such as "@example.com", or as "{ANYONE}"')
    return entry.lower()


def _refused(cause: str) -> ToolError:
    return ToolError(f"nothing was sent: {cause}", fault="request")
