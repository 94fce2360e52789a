"""Arguments as HTTP requests, and their responses as a reply."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from http import HTTPStatus
from time import monotonic
from typing import Any, Literal
from urllib.parse import urlsplit

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.http.authorizers import Authorizer
from agent_reach.gateway.http.client import HttpClient
from agent_reach.gateway.http.credentials import Authorization
from agent_reach.gateway.http.endpoint import KEY_LIKE_CHARS, PARAMETER, Endpoint, as_text, in_the_clear
from agent_reach.gateway.http.layout import Layout
from agent_reach.gateway.http.paging import ElsewhereError, Page, Paging, gather
from agent_reach.gateway.http.reading import Reading, body_of
from agent_reach.gateway.redaction import redacted
from agent_reach.gateway.tool import PATIENCE, Call, Connector, ToolError

Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]


@dataclass(frozen=True)
class Service:
    """What the operations of one API share."""

    client: HttpClient
    authorizer: Authorizer
    headers: Mapping[str, str] = field(default_factory=dict)
    """Templates, with `{name}` for an argument."""
    reading: Reading = field(default_factory=Reading)


@dataclass(frozen=True)
class HttpConnector(Connector):
    service: Service
    method: Method
    endpoint: Endpoint
    layout: Layout
    paging: Paging | None = None

    @cached_property
    def templated(self) -> set[str]:
        return {*self.endpoint.parameters, *PARAMETER.findall(" ".join(self.service.headers.values()))}

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """Long fixed values, which are most likely keys."""
        return *self.endpoint.keys, *(text for text in self.service.headers.values() if len(text) >= KEY_LIKE_CHARS)

    def secrets(self) -> Iterable[str]:
        return self.keys

    def definition(self) -> object:
        return self.method, self.endpoint, self.layout, dict(self.service.headers), self.service.authorizer.as_user

    async def warnings(self, *, writes: bool) -> list[str]:
        authorizer = self.service.authorizer
        urls = [self.endpoint.origin, authorizer.token_url] if authorizer.fills else []
        hosts = dict.fromkeys(urlsplit(url).netloc for url in urls if url and in_the_clear(url))
        return [f"its credential goes to {host} unencrypted; use https" for host in hosts]

    async def send(self, call: Call) -> Reply:
        attempt = _Attempt(self, call, monotonic() + call.timeout_s * PATIENCE)
        try:
            reply = Reply.ok(await attempt.output())
        except ToolError as error:
            reply = error.reply
        if reply.happened and self.service.reading.success:  # only the body, which is lost, could have said so
            message = reply.message.replace("the write has happened, but its reply", "the reply")
            reply = Reply.unknown(message)
        return redacted(reply, attempt.secrets)


@dataclass
class _Attempt:
    tool: HttpConnector
    call: Call
    by: float
    secrets: set[str] = field(default_factory=set)
    renewals_left: int = 2
    last_url: str = ""

    async def output(self) -> dict[str, Any]:
        service, paging = self.tool.service, self.tool.paging
        if paging is None:
            return service.reading.output((await self._page(None)).body, writes=self.call.writes)
        if paging.argument in self.call.arguments:
            raise ToolError(f"`paging` sets {paging.argument!r}, so no argument may", fault="request")
        return await gather(paging, service.reading, self._page, self.by, service.client.max_reply_bytes)

    async def _page(self, position: Any) -> Page:
        """A 401 means that nothing was done, so even a write is sent again."""
        authorizer, reading, user = self.tool.service.authorizer, self.tool.service.reading, self.call.user
        authorization = await authorizer.authorize(user, self.by)
        page = await self._request(position, authorization)
        while reading.status_of(page.response, page.body) == HTTPStatus.UNAUTHORIZED and self.renewals_left:
            fresh = await authorizer.renew(authorization, user, self.by)
            self.renewals_left = self.renewals_left - 1 if fresh and fresh.is_second_hand else 0
            if fresh:
                page = await self._request(position, authorization := fresh)
        reading.check(page.response, page.body, self.tool.endpoint.origin, writes=self.call.writes)
        self.last_url = page.response.url
        return page

    async def _request(self, position: Any, authorization: Authorization) -> Page:
        tool, call, arguments = self.tool, self.call, self.call.arguments
        self.secrets.update(authorization.secrets)
        if position is not None and tool.paging and tool.paging.argument is None:
            if (url := tool.endpoint.linked(as_text(position), self.last_url, authorization.query)) is None:
                raise ElsewhereError
        else:
            if position is not None and tool.paging and tool.paging.argument:
                arguments = arguments | {tool.paging.argument: position}
            url = tool.endpoint.url(arguments, tool.layout.query_of(arguments, tool.templated) | authorization.query)
        headers = tool.layout.headers_of(arguments, tool.service.headers)
        if (body := tool.layout.body_of(arguments, tool.templated)) is not None:
            headers["Content-Type"] = tool.layout.media_type
        if call.writes and call.idempotency_key:
            headers["Idempotency-Key"] = call.idempotency_key
        if call.traceparent and "traceparent" not in map(str.lower, headers):
            headers["traceparent"] = call.traceparent
        response = await tool.service.client.request(
            tool.method,
            url,
            body=body,
            headers=headers,
            authorization=replace(authorization, secrets=(*authorization.secrets, *tool.keys)),
            writes=call.writes,
            connect_by=self.by if call.writes else None,
        )
        return Page(response, body_of(response))
