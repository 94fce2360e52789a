"""The HTTP client under the SDK: it signs requests, bounds replies, and notes what went wrong."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from http import HTTPStatus
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from time import monotonic
from typing import Any, cast

import httpx2

from agent_reach.contracts.envelope import Reply
from agent_reach.gateway.http.authorizers import Authorizer
from agent_reach.gateway.http.client import IDLE_S, trusting
from agent_reach.gateway.http.credentials import Authorization
from agent_reach.gateway.http.logs import unlogged
from agent_reach.gateway.mcp.transport import EXCHANGE, Exchange, oversized
from agent_reach.gateway.tool import ToolError
from agent_reach.policy.faults import of_status

_FAREWELL_S = 2
_REMEDIES = {401: "; check `auth`", 403: "; check `auth`", 404: "; check `url`"}


class NotingClient(httpx2.AsyncClient):
    """The SDK follows a redirect only within the server's origin, so no credential leaves it."""

    def __init__(self, authorizer: Authorizer, ca: Path | None, most_bytes: int, secrets: deque[str]) -> None:
        no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))  # users share the client
        super().__init__(
            verify=trusting(ca) if ca else True,
            timeout=None,
            cookies=no_cookies,
            headers={"Accept-Encoding": "identity"},
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=IDLE_S),
        )
        self._authorizer, self._most_bytes, self._secrets = authorizer, most_bytes, secrets

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        exchange = EXCHANGE.get() if request.method == "POST" else Exchange()
        exchange.fault = None
        by = exchange.by if exchange.by > monotonic() else monotonic() + _FAREWELL_S  # a late call is still cancelled
        try:
            async with asyncio.timeout(_FAREWELL_S if request.method == "DELETE" else None):
                response = await self._authorized(request, by, options)
        except ToolError as error:
            exchange.fault = error.reply
            raise httpx2.RequestError("no token", request=request) from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            message = f"cannot connect: {str(error) or 'it did not answer in time'}"
            exchange.fault = Reply(status="failed", message=message, fault="unsent")
            raise
        status = response.status_code
        if status >= HTTPStatus.BAD_REQUEST:
            message = f"the server answered HTTP {status}{_REMEDIES.get(status, '')}"
            exchange.fault = of_status(status, message, response.headers.get("retry-after"))
        if response.headers.get("content-encoding", "identity") != "identity":  # its size could not be bounded
            await response.aclose()
            exchange.fault = exchange.fault or Reply.unknown("the reply is compressed, though that was declined")
            raise httpx2.DecodingError("compressed", request=request)
        if request.method == "POST":
            response.stream = _Bounded(cast(httpx2.AsyncByteStream, response.stream), self._most_bytes, exchange)
        return response

    async def _authorized(self, request: httpx2.Request, by: float, options: dict[str, Any]) -> httpx2.Response:
        """A 401 means that nothing was done, so even a write is sent again."""
        authorization = await self._authorizer.authorize(None, by)
        response = await self._signed(request, authorization, by, options)
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            await response.aclose()
            if fresh := await self._authorizer.renew(authorization, None, by):
                return await self._signed(request, fresh, by, options)
            return httpx2.Response(HTTPStatus.UNAUTHORIZED, request=request)
        return response

    async def _signed(
        self, request: httpx2.Request, authorization: Authorization, by: float, options: dict[str, Any]
    ) -> httpx2.Response:
        self._secrets.extend(set(authorization.secrets).difference(self._secrets))
        request.headers.update(authorization.headers)
        if authorization.query:
            request.url = request.url.copy_merge_params(authorization.query)
        request.extensions["timeout"] = httpx2.Timeout(None, connect=max(by - monotonic(), 0)).as_dict()
        with unlogged():
            return await super().send(request, **options)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, most_bytes: int, exchange: Exchange) -> None:
        self._stream, self._most_bytes, self._exchange = stream, most_bytes, exchange

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > self._most_bytes:
                self._exchange.fault = oversized(self._most_bytes)
                raise httpx2.ReadError("too large")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
