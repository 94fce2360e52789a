"""The way to a remote A2A agent: its card, and a client that signs requests and bounds replies."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cache
from http import HTTPStatus
from pathlib import Path
from time import monotonic
from typing import Any, cast

import httpx2
from a2a.client import Client, ClientConfig, ClientFactory
from a2a.client.card_resolver import parse_agent_card
from a2a.types import AgentCard
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from google.protobuf.json_format import ParseError

from agent_reach.contracts.settings import Limits
from agent_reach.errors import ConfigError
from agent_reach.gateway.http.authorizers import Authorizer, Fixed
from agent_reach.gateway.http.credentials import Authorization
from agent_reach.gateway.http.logs import unlogged
from agent_reach.gateway.tool import ToolError
from agent_reach.threads import detached

_BINDINGS = ["JSONRPC", "HTTP+JSON"]
_CONNECT_S = 10
_CARD_S = 30


@dataclass(frozen=True)
class Link:
    url: str
    authorizer: Authorizer = field(repr=False)
    ca: Path | None = None
    endpoint: str | None = None
    """In place of the address that the card gives."""
    most_bytes: int = Limits().http_reply_bytes

    def __post_init__(self) -> None:
        for url in filter(None, (self.url or " ", self.endpoint)):
            if not _origin(url):
                raise ConfigError("the URL must start with http:// or https://, and hold no password")

    @property
    def origin(self) -> str:
        return _origin(self.url) or ""

    async def card(self) -> AgentCard:
        """With only the interfaces that can be used. Raises `ConfigError`."""
        url = httpx2.URL(self.url)
        if not url.path.endswith(".json"):
            url = url.copy_with(path=url.path.rstrip("/") + AGENT_CARD_WELL_KNOWN_PATH)
        try:
            async with asyncio.timeout(_CARD_S), await self._http({}) as http:
                if not (response := await http.get(url)).is_success:
                    raise ValueError(f"HTTP {response.status_code}; check the URL and the token")
                card = parse_agent_card(response.json())
        except (httpx2.HTTPError, ToolError, OSError, ValueError, ParseError, RecursionError) as error:
            cause = str(error) or type(error).__name__
            raise ConfigError(f"the A2A card at {self.origin}{url.path} cannot be read: {cause}") from None
        usable = [one for one in card.supported_interfaces if one.protocol_binding in _BINDINGS]
        if not usable:
            raise ConfigError(f"the A2A agent at {self.origin} offers neither JSON-RPC nor HTTP+JSON")
        usable = [
            one for one in usable if (one.url, one.protocol_binding) == (usable[0].url, usable[0].protocol_binding)
        ]
        for interface in usable:
            interface.url = self.endpoint or interface.url
        if not (named := _origin(usable[0].url)) or (
            named != self.origin and not self.endpoint and self.authorizer != Fixed()
        ):
            raise ConfigError(
                f"the card at {self.origin} sends calls to {named or 'no usable address'}, which is not trusted with "
                "the token; if that is right, name it as `endpoint`"
            )
        del card.supported_interfaces[:]
        card.supported_interfaces.extend(usable)
        return card

    @asynccontextmanager
    async def client(self, card: AgentCard, headers: Mapping[str, str]) -> AsyncIterator[Client]:
        """One for each call: a kept connection that closes under a message would leave its outcome unknown."""
        async with await self._http(headers) as http:
            config = ClientConfig(streaming=False, httpx_client=http, supported_protocol_bindings=_BINDINGS)
            yield ClientFactory(config).create(card)

    async def _http(self, headers: Mapping[str, str]) -> httpx2.AsyncClient:
        return _Signing(self, await detached(lambda: _trust(self.ca)), headers)


class _Signing(httpx2.AsyncClient):
    """It follows no redirect, so the credential goes nowhere else."""

    def __init__(self, link: Link, trust: ssl.SSLContext, headers: Mapping[str, str]) -> None:
        timeout = httpx2.Timeout(None, connect=_CONNECT_S)
        super().__init__(verify=trust, timeout=timeout, headers={"Accept-Encoding": "identity", **headers})
        self._link = link

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        authorizer, by = self._link.authorizer, monotonic() + _CARD_S
        response = await self._signed(request, authorization := await authorizer.authorize(None, by))
        refused = response.status_code == HTTPStatus.UNAUTHORIZED  # so nothing was done
        if refused and (fresh := await authorizer.renew(authorization, None, by)):
            return await self._signed(request, fresh)
        return response

    async def _signed(self, request: httpx2.Request, authorization: Authorization) -> httpx2.Response:
        request.headers.update(authorization.headers)
        if authorization.query:
            request.url = request.url.copy_merge_params(authorization.query)
        with unlogged():
            response, body = await super().send(request, stream=True), bytearray()
        try:
            if response.headers.get("content-encoding", "identity") != "identity":
                raise httpx2.DecodingError("the reply is compressed, though that was declined", request=request)
            async for chunk in cast(httpx2.AsyncByteStream, response.stream):
                body += chunk
                if len(body) > self._link.most_bytes:
                    raise httpx2.ReadError(f"the reply is over {self._link.most_bytes:,} bytes", request=request)
        finally:
            await response.aclose()
        return httpx2.Response(response.status_code, headers=response.headers, content=bytes(body), request=request)


@cache
def _trust(ca: Path | None) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca) if ca else httpx2.create_ssl_context()


def _origin(text: str) -> str | None:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        return None
    is_usable = url.scheme in ("http", "https") and url.host and not url.userinfo
    return f"{url.scheme}://{url.netloc.decode()}" if is_usable else None
