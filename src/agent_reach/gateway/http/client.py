"""The pooled HTTP client: a bounded reply, and credentials that stay with their host."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from agent_reach.gateway.http.credentials import Authorization
from agent_reach.gateway.tool import ToolError, unusable
from agent_reach.threads import detached

if TYPE_CHECKING:
    import httpx2

_MAX_REDIRECTS = 5
_SEE_OTHER = 303


@dataclass(frozen=True)
class Response:
    status: int
    content_type: str
    text: str
    retry_after: str | None


class HttpClient:
    def __init__(self, max_reply_bytes: int) -> None:
        self._max_reply_bytes = max_reply_bytes
        self._client: httpx2.AsyncClient | None = None
        self._opening = asyncio.Lock()

    async def request(
        self, method: str, url: str, *, body: Any, headers: dict[str, str], authorization: Authorization, writes: bool
    ) -> Response:
        """Raises `ToolError`. The caller sets the deadline."""
        client = await self._opened()
        import httpx2

        request = client.build_request(method, url, json=body, headers=headers | authorization.headers)
        host = request.url.netloc.decode()
        try:
            return await self._follow(client, request, authorization, writes)
        except httpx2.ConnectError as error:
            raise ToolError(f"cannot connect to {host}: {error}", **_unreached(error.request is request)) from None
        except httpx2.RequestError as error:
            message = f"the exchange with {host} broke off ({error!r})"
            raise ToolError(message, status="unknown_outcome", fault="passing") from None

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    async def _opened(self) -> httpx2.AsyncClient:
        async with self._opening:
            self._client = self._client or await detached(_new_client)
            return self._client

    async def _follow(
        self, client: httpx2.AsyncClient, request: httpx2.Request, authorization: Authorization, writes: bool
    ) -> Response:
        """The library's own following keeps API keys across hosts, and reads each hop's body without a limit."""
        for _ in range(_MAX_REDIRECTS + 1):
            response = await client.send(request, stream=True)
            try:
                if (onward := response.next_request) is None:
                    return await self._read(response, writes)
            finally:
                await response.aclose()
            if writes and onward.method != request.method and response.status_code != _SEE_OTHER:
                raise ToolError(
                    f"HTTP {response.status_code} would turn the {request.method} into a GET; "
                    "set `endpoint` to the address that it redirects to"
                )
            if onward.url.origin != request.url.origin:
                _strip(onward, authorization)
            request = onward
        raise ToolError(f"more than {_MAX_REDIRECTS} redirects; check `endpoint`")

    async def _read(self, response: httpx2.Response, writes: bool) -> Response:
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > self._max_reply_bytes:
                fault = f"is over {self._max_reply_bytes} bytes; ask for less, or raise limits.http_reply_bytes"
                raise unusable(fault, written=writes and response.is_success)
        text = body.decode(response.encoding or "utf-8", errors="replace")
        headers = response.headers
        return Response(response.status_code, headers.get("content-type", ""), text, headers.get("retry-after"))


def _unreached(at_first_hop: bool) -> dict[str, str]:
    """A server that redirects may have made the write first."""
    return {"fault": "unsent"} if at_first_hop else {"fault": "passing", "status": "unknown_outcome"}


def _new_client() -> httpx2.AsyncClient:
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx2

    # Tools and users share the client, so it must remember no cookie.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return httpx2.AsyncClient(timeout=None, cookies=no_cookies, headers={"Accept": "application/json"})


def _strip(request: httpx2.Request, authorization: Authorization) -> None:
    for name in authorization.headers:
        request.headers.pop(name, None)
    for name in authorization.query.keys() & request.url.params.keys():
        request.url = request.url.copy_remove_param(name)
