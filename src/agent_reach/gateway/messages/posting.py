"""A message posted to a URL, which is itself a secret."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import parse_qsl, quote, urlsplit

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.http.client import HttpClient, Response
from agent_reach.gateway.http.credentials import Authorization
from agent_reach.gateway.http.endpoint import Endpoint, in_the_clear
from agent_reach.gateway.http.reading import Reading, body_of
from agent_reach.gateway.redaction import redacted
from agent_reach.gateway.tool import PATIENCE, Call, Connector, ToolError

_KEY_CHARS = 8


@dataclass(frozen=True)
class Post:
    body: bytes
    query: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    signature: str = ""


class Service(ABC):
    """What one kind of receiver expects, and how it answers."""

    reading: Reading | None = None
    """`None` where the HTTP status says all."""

    @abstractmethod
    def post(self, call: Call, secret: str, now: float) -> Post: ...


@dataclass(frozen=True, repr=False)
class PostingConnector(Connector):
    client: HttpClient
    endpoint: Endpoint
    service: Service
    secret: str
    headers: Mapping[str, str]

    def secrets(self) -> Iterable[str]:
        query = self.endpoint.query
        parts = [*self.endpoint.path.split("/"), *(value for _, value in parse_qsl(query))]
        parts += [pair.partition("=")[2] for pair in query.split("&")]
        parts += [word for text in self.headers.values() for word in text.split()]
        return self.secret, *(part for part in parts if len(part) >= _KEY_CHARS)

    async def warnings(self, *, writes: bool) -> list[str]:
        if in_the_clear(origin := self.endpoint.origin):
            return [f"its messages and the key in its URL go to {urlsplit(origin).netloc} unencrypted; use https"]
        return []

    async def send(self, call: Call) -> Reply:
        post = self.service.post(call, self.secret, time.time())
        try:
            response = await self.client.request(
                "POST",
                self.endpoint.url({}, post.query),
                body=post.body,
                headers={"Content-Type": "application/json", **post.headers, **self.headers},
                authorization=Authorization(),
                writes=True,
                connect_by=time.monotonic() + call.timeout_s * PATIENCE,
                redirects=False,
            )
            self._check(response)
        except ToolError as error:
            reply = error.reply
            if reply.happened and self.service.reading:  # only the body, which is lost, could have said so
                reply = Reply.unknown("the reply is too long to be read, so whether the message went is not known")
            elif reply.happened:
                return Reply.ok({"sent": True})
            return redacted(reply, [post.signature, quote(post.signature, safe="")])
        return Reply.ok({"sent": True})

    def _check(self, response: Response) -> None:
        status, reading = response.status, self.service.reading
        if HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
            raise ToolError(
                f"{self.endpoint.origin} answered HTTP {status}, and a message follows no redirect; correct `url`",
                status="unknown_outcome" if status in (HTTPStatus.FOUND, HTTPStatus.SEE_OTHER) else "failed",
            )
        if reading or status >= HTTPStatus.BAD_REQUEST:
            (reading or Reading()).check(response, body_of(response), self.endpoint.origin, writes=True)
