"""A mail handed to an SMTP server: for all of its recipients, or for none."""

from __future__ import annotations

import asyncio
import base64
import ssl
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Literal
from uuid import uuid4

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.http.endpoint import is_loopback
from agent_reach.gateway.messages.mail import ANYONE, Letter, Mail
from agent_reach.gateway.tool import PATIENCE, Call, Connector, ToolError
from agent_reach.threads import detached

if TYPE_CHECKING:
    from aiosmtplib import SMTP, SMTPResponseException

Security = Literal["starttls", "tls", "none"]
PORTS: dict[Security, int] = {"starttls": 587, "tls": 465, "none": 25}

_PASSING = range(400, 500)


@dataclass(frozen=True, repr=False)
class SmtpConnector(Connector):
    host: str
    port: int
    security: Security
    trusted: ssl.SSLContext | None
    login: tuple[str, str] | None
    letter: Letter

    def secrets(self) -> Iterable[str]:
        if not self.login:
            return ()
        name, password = self.login
        return password, *(base64.b64encode(text.encode()).decode() for text in (password, f"\0{name}\0{password}"))

    async def warnings(self, *, writes: bool) -> list[str]:
        found = []
        if self.security == "none" and not is_loopback(self.host):
            found.append(f"its mail goes to {self.host} unencrypted; use `security: starttls`")
        if ANYONE in self.letter.allowed:
            found.append("it may write to any address; list the addresses or domains in `allow_to` if you can")
        return found

    async def send(self, call: Call) -> Reply:
        by = asyncio.get_running_loop().time() + call.timeout_s * PATIENCE
        mail = self.letter.mail(call.arguments, call.idempotency_key or uuid4().hex, datetime.now(UTC))
        client = await detached(self._client)
        try:
            await self._offer(client, mail, by)
            await self._hand_over(client, mail)
        finally:
            client.close()
        return Reply.ok({"sent": True, "recipients": mail.recipients})

    def _client(self) -> SMTP:
        from aiosmtplib import SMTP

        return SMTP(
            hostname=self.host,
            port=self.port,
            use_tls=self.security == "tls",
            start_tls=self.security == "starttls",
            tls_context=None if self.security == "none" else self.trusted or _system_trust(),
            timeout=None,
        )

    async def _offer(self, client: SMTP, mail: Mail, by: float) -> None:
        """Whatever fails here, no mail has gone."""
        from aiosmtplib import SMTPException, SMTPResponseException

        server, what = f"{self.host}:{self.port}", "the connection"
        try:
            async with asyncio.timeout_at(by):
                await client.connect()
                if self.login:
                    what = "the login"
                    await client.login(*self.login)
                what = f"the sender {mail.sender}"
                await client.mail(mail.sender)
                for address in mail.recipients:
                    what = f"the recipient {address}"
                    await client.rcpt(address)
        except SMTPResponseException as error:
            raise self._refusal(what, error) from None
        except OSError as error:
            message = f"cannot connect to {server}: {str(error) or 'it did not answer in time'}"
            if "certificate" in message.lower():
                raise ToolError(f"{message}; if a private CA signed it, name the CA's file as `ca`") from None
            raise ToolError(f"{message}; check `host`, `port` and `security`", fault="unsent") from None
        except SMTPException as error:
            raise ToolError(f"nothing was sent to {server}: {error} Check `security` and `credential`.") from None

    async def _hand_over(self, client: SMTP, mail: Mail) -> None:
        from aiosmtplib import SMTPDataError, SMTPException

        try:
            await client.data(mail.content)
        except (SMTPException, OSError) as error:
            if isinstance(error, SMTPDataError) and error.code >= _PASSING.start:
                raise self._refusal("the mail", error) from None
            message = f"the exchange with {self.host} broke off before it had answered for the mail ({error})"
            raise ToolError(message, status="unknown_outcome", fault="passing") from None
        with suppress(OSError):  # the mail is taken, so no answer is worth a wait
            if client.protocol:
                client.protocol.write(b"QUIT\r\n")

    def _refusal(self, what: str, error: SMTPResponseException) -> ToolError:
        message = f"nothing was sent, as {self.host} refused {what}: {error.code} {error.message}"
        return ToolError(message, fault="passing" if error.code in _PASSING else "request")


@cache
def _system_trust() -> ssl.SSLContext:
    return ssl.create_default_context()
