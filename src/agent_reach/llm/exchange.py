"""One HTTP request to a model's server, read as JSON events whether or not it is streamed."""

from __future__ import annotations

import asyncio
import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from agent_reach.errors import ModelError
from agent_reach.policy.model_faults import Server, complaint
from agent_reach.threads import detached

if TYPE_CHECKING:
    import ssl

    import httpx2

Json = dict[str, Any]

DONE: Json = {"type": "message_stop"}
"""Stands for the end of a stream in either protocol."""

_MOST_CHARS = 32_000_000
_CONNECT_S = 10
_IDLE_S = 4
_DRAIN_S = 0.2
_OLLAMA_WINDOW = 4096


class RefusedError(Exception):
    """Not yet a `ModelError`, since the request may be put in another form."""

    def __init__(self, status: int, said: str, retry_after: str | None = None) -> None:
        self.status, self.said, self.retry_after = status, said, retry_after


class Exchange:
    def __init__(self, server: Server, headers: Mapping[str, str]) -> None:
        self.server = server
        self._headers = {"Content-Type": "application/json", **headers}
        self._client: httpx2.AsyncClient | None = None
        self._opening = asyncio.Lock()

    async def events(self, body: Json) -> AsyncGenerator[Json, None]:
        """Raises `RefusedError` or `ModelError`. Closing the generator closes the connection."""
        client = self._client or await self._opened()
        import httpx2

        content = json.dumps(body, ensure_ascii=False, separators=(",", ":"), default=str).encode(errors="replace")
        try:
            async with client.stream("POST", self.server.url, content=content) as response:
                if not response.is_success:
                    said = complaint(await self._whole(response))
                    raise RefusedError(response.status_code, said, response.headers.get("retry-after"))
                if "text/event-stream" not in response.headers.get("content-type", ""):
                    yield self._event(await self._whole(response))
                    yield DONE
                    return
                size, stream = 0, aiter(httpx2.EventSource(response))
                async for sent in stream:
                    self._within_limit(size := size + len(sent.data))
                    if data := sent.data.strip():
                        yield (event := DONE if data == "[DONE]" else self._event(data.encode()))
                        if event.get("type") == DONE["type"]:
                            break
                # A connection is used again only if it was read to its end, which some servers never send.
                with suppress(TimeoutError, httpx2.RequestError):
                    async with asyncio.timeout(_DRAIN_S):
                        await anext(stream, None)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise self.server.unreached(error) from None
        except httpx2.RequestError as error:
            raise self.server.broke_off(str(error) or type(error).__name__) from None
        except (httpx2.InvalidURL, UnicodeError):
            raise self.server.astray("is not a usable address") from None

    async def ollama_window(self) -> int:
        """That of the model as it is loaded, which only Ollama's own API tells."""
        client = self._client or await self._opened()
        import httpx2

        parts, names = urlsplit(self.server.url), (self.server.model, f"{self.server.model}:latest")
        url = parts._replace(path=parts.path.removesuffix("/v1/chat/completions") + "/api/ps").geturl()
        with suppress(httpx2.HTTPError, ValueError, LookupError, TypeError):
            for model in (await client.get(url, timeout=_CONNECT_S)).json()["models"]:
                if model["name"] in names:
                    return int(model["context_length"]) or _OLLAMA_WINDOW
        return _OLLAMA_WINDOW

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    async def _opened(self) -> httpx2.AsyncClient:
        async with self._opening:
            self._client = self._client or await detached(self._new_client)
            return self._client

    def _new_client(self) -> httpx2.AsyncClient:
        import httpx2

        try:
            return httpx2.AsyncClient(
                headers=self._headers,
                verify=_trusted(),
                timeout=httpx2.Timeout(None, connect=_CONNECT_S),
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=100, keepalive_expiry=_IDLE_S),
            )
        except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:
            remedy = "check the proxy variables and SSL_CERT_FILE"
            raise ModelError(f"no HTTP client can be made ({type(error).__name__}); {remedy}") from None

    async def _whole(self, response: httpx2.Response) -> bytes:
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            self._within_limit(len(body))
        return bytes(body)

    def _within_limit(self, size: int) -> None:
        if size > _MOST_CHARS:
            raise self.server.astray(f"sent over {_MOST_CHARS // 1_000_000} MB")

    def _event(self, data: bytes) -> Json:
        try:
            event = json.loads(data.decode(errors="replace"), strict=False)
        except (ValueError, RecursionError):
            event = None
        if not isinstance(event, dict):
            raise self.server.unreadable(data)
        if error := event.get("error"):
            code = str(error.get("code")) if isinstance(error, dict) else ""
            if len(code) == 3 and code.isdecimal():
                raise RefusedError(int(code), complaint(data))
            if "endpoint" in (said := complaint(data)):  # LM Studio answers a wrong path with HTTP 200
                raise RefusedError(404, said)
            raise self.server.broke_off(said)
        return event


@cache
def _trusted() -> ssl.SSLContext:
    """Reading the CAs is slow, so all models share them."""
    import httpx2

    return httpx2.create_ssl_context()
