"""The pooled HTTP client: a bounded reply, and credentials that stay with their host."""

from __future__ import annotations

import asyncio
import ssl
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from agent_reach.gateway.http.credentials import Authorization
from agent_reach.gateway.http.logs import unlogged
from agent_reach.gateway.tool import ToolError, unusable
from agent_reach.threads import detached

if TYPE_CHECKING:
    import httpx2

_MAX_REDIRECTS = 5
_ERROR_BYTES = 65_536
IDLE_S = 4
"""Many servers close an idle connection after 5 s, and a write sent at that moment would be left in doubt."""
_FOR_ANY_HOST = {
    *("host", "accept", "accept-encoding", "accept-language", "connection", "user-agent"),
    *("content-type", "content-length", "idempotency-key"),
}


@dataclass(frozen=True)
class Response:
    status: int
    content_type: str
    text: str
    retry_after: str | None
    url: str = ""
    next_link: str | None = None
    size: int = 0


class HttpClient:
    def __init__(self, max_reply_bytes: int, ca: Path | None = None) -> None:
        """With a `ca`, its certificates are the only ones trusted. Raises `ValueError` if it holds none."""
        self.max_reply_bytes = max_reply_bytes
        self._trusted = trusting(ca) if ca else None
        self._client: httpx2.AsyncClient | None = None
        self._opening = asyncio.Lock()

    async def request(
        self,
        method: str,
        url: str,
        *,
        body: bytes | None,
        headers: dict[str, str],
        authorization: Authorization,
        writes: bool,
        connect_by: float | None = None,
        redirects: bool = True,
    ) -> Response:
        """Raises `ToolError`. The caller sets the deadline.

        With no connection at the monotonic time `connect_by`, it gives up while it can still say that nothing was sent.
        """
        client = self._client or await self._opened()
        import httpx2

        try:
            request = client.build_request(
                method,
                url,
                content=body,
                headers=headers | authorization.headers,
                timeout=httpx2.Timeout(None, connect=None if connect_by is None else max(connect_by - monotonic(), 0)),
            )
        except (httpx2.InvalidURL, UnicodeError) as error:
            raise ToolError(f"the request cannot be written: {error}", fault="request") from None
        host = request.url.netloc.decode()
        try:
            with unlogged():
                return await self._follow(client, request, authorization, writes, redirects)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise _unreached(error, at_first_hop=error.request is request) from None
        except httpx2.RequestError as error:
            message = f"the exchange with {host} broke off ({error!r})"
            raise ToolError(message, status="unknown_outcome", fault="passing") from None

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    async def _opened(self) -> httpx2.AsyncClient:
        async with self._opening:
            self._client = self._client or await detached(lambda: _new_client(self._trusted))
            return self._client

    async def _follow(
        self, client: httpx2.AsyncClient, request: httpx2.Request, given: Authorization, writes: bool, redirects: bool
    ) -> Response:
        """The library's own following keeps API keys across hosts, and reads each hop's body without a limit."""
        method = request.method
        for _ in range(_MAX_REDIRECTS + 1):
            response = await client.send(request, stream=True)
            try:
                onward = response.next_request if redirects else None
                if onward is None and (response.is_success or not writes or request.method == method):
                    return await self._read(response, writes)
            finally:
                await response.aclose()
            status = response.status_code
            if onward is None:  # this status is the GET's, and says nothing of the write before it
                raise ToolError(f"the write led to a page that answered HTTP {status}", status="unknown_outcome")
            if onward.method != request.method and status != HTTPStatus.SEE_OTHER:
                raise ToolError(
                    f"HTTP {status} would turn the {request.method} into a GET; "
                    "set `endpoint` to the address that it redirects to",
                    status="unknown_outcome" if status == HTTPStatus.FOUND else "failed",  # a form's answer to a write
                )
            if onward.url.scheme not in ("https", request.url.scheme):
                message = f"HTTP {status} leads from {request.url.scheme} to {onward.url.scheme}, and is not followed"
                raise ToolError(message, status="failed" if onward.method == method else "unknown_outcome")
            if onward.url.origin != request.url.origin:
                _strip(onward, given)
            request = onward
        message = f"more than {_MAX_REDIRECTS} redirects; check `endpoint`"
        raise ToolError(message, status="failed" if request.method == method else "unknown_outcome")

    async def _read(self, response: httpx2.Response, writes: bool) -> Response:
        """An error's status is what counts, so its body is dropped when it is long."""
        body = await _up_to(response, self.max_reply_bytes if response.is_success else _ERROR_BYTES)
        if body is None and response.is_success:
            fault = f"is over {self.max_reply_bytes} bytes; ask for less, or raise limits.http_reply_bytes"
            raise unusable(fault, written=writes)
        return Response(
            status=response.status_code,
            content_type=response.headers.get("content-type", ""),
            text=(body or b"").decode(response.encoding or "utf-8", errors="replace"),
            retry_after=response.headers.get("retry-after"),
            url=str(response.url),
            next_link=next((link["url"] for rel, link in response.links.items() if _is_next(rel)), None),
            size=len(body or b""),
        )


async def _up_to(response: httpx2.Response, most_bytes: int) -> bytearray | None:
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > most_bytes:
            return None
    return body


def _is_next(relations: str | None) -> bool:
    return "next" in (relations or "").lower().split()


def _unreached(error: httpx2.RequestError, *, at_first_hop: bool) -> ToolError:
    message = f"cannot connect to {error.request.url.netloc.decode()}: {str(error) or 'it did not answer in time'}"
    if not at_first_hop:  # a server that redirects may have made the write first
        return ToolError(message, fault="passing", status="unknown_outcome")
    if "certificate" in str(error).lower():
        return ToolError(f"{message}; if a private CA signed it, name the CA's file as `ca`")
    return ToolError(message, fault="unsent")


def trusting(ca: Path) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca)
    except ssl.SSLError:
        raise ValueError(f"{ca} holds no certificate; save the CA's certificate in it, as PEM") from None
    except OSError as error:
        raise ValueError(f"{ca} cannot be read ({error.strerror}); give the path of the CA's certificate") from None


def _new_client(trusted: ssl.SSLContext | None) -> httpx2.AsyncClient:
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx2

    return httpx2.AsyncClient(
        verify=trusted or True,
        headers={"Accept": "application/json"},
        # Tools and users share the client, so it must remember no cookie.
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        # The policy limits each tool's calls. A limit here would let one slow host starve the others.
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=100, keepalive_expiry=IDLE_S),
    )


def _strip(request: httpx2.Request, authorization: Authorization) -> None:
    for name in request.headers.keys() - _FOR_ANY_HOST:
        del request.headers[name]
    for name, value in request.url.params.multi_items():
        if name in authorization.query or value in authorization.secrets:
            request.url = request.url.copy_remove_param(name)
