"""One request to an OAuth 2 token endpoint, by Authlib, over our own client."""

from __future__ import annotations

import math
from dataclasses import dataclass
from http import HTTPStatus
from time import monotonic
from typing import Any
from urllib.parse import quote_plus

import httpx2
from authlib.integrations.base_client import OAuthError
from authlib.integrations.httpx_client import AsyncOAuth2Client

from agent_reach.gateway.http.client import HttpClient
from agent_reach.gateway.http.credentials import Authorization, Credential, fits_a_header, revealed
from agent_reach.gateway.http.logs import unlogged
from agent_reach.gateway.http.tokens import RefusedError, Token
from agent_reach.gateway.redaction import redacted
from agent_reach.gateway.tool import ToolError
from agent_reach.policy.faults import of_status

_MOST_LEEWAY_S = 30


@dataclass
class _Through(httpx2.AsyncBaseTransport):
    """Gives Authlib the pool, the CA and the cap on size. A redirect would take the client's secret with it."""

    client: HttpClient
    basic: str = ""

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        self.basic = request.headers.get("authorization", "").removeprefix("Basic ")
        headers = {name: request.headers[name] for name in ("content-type", "authorization") if name in request.headers}
        try:
            response = await self.client.request(
                "POST",
                str(request.url),
                body=await request.aread(),
                headers=headers,
                authorization=Authorization(),
                writes=False,
                redirects=False,
            )
        except ToolError as error:
            raise ToolError(f"no token: {error}", fault=error.reply.fault and "unsent") from None
        if response.status == HTTPStatus.TOO_MANY_REQUESTS or response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            wait_s = of_status(response.status, "", response.retry_after).retry_after_s
            raise ToolError(
                f"no token: its server answered HTTP {response.status}", fault="unsent", retry_after_s=wait_s
            )
        return httpx2.Response(response.status, text=response.text)


async def request_token(client: HttpClient, credential: Credential, grant_type: str, fields: dict[str, str]) -> Token:
    """Raises `ToolError`, which is a `RefusedError` when the server has said why."""
    secret, transport, asked = revealed(credential.client_secret), _Through(client), monotonic()
    method = (
        {"basic": "client_secret_basic", "body": "client_secret_post"}[credential.client_auth] if secret else "none"
    )
    form: dict[str, Any] = {"audience": credential.audience, "resource": credential.resource, **fields}
    try:
        with unlogged():
            async with AsyncOAuth2Client(credential.client_id, secret, method, transport=transport) as oauth:
                given = await oauth.fetch_token(credential.token_url, grant_type=grant_type, **form)
        return _token(given, asked)
    except OAuthError as error:
        refusal = RefusedError(str(error.error), str(error.description or ""))
        sent = [secret, transport.basic, *(value for name, value in fields.items() if name.endswith("_token"))]
        refusal.reply = redacted(refusal.reply, [*sent, *map(quote_plus, sent)])
        raise refusal from None
    except httpx2.HTTPStatusError as error:
        status = error.response.status_code
        raise ToolError(f"no token: its server answered HTTP {status}; check the credential's `token_url`") from None
    except (KeyError, TypeError, ValueError, OverflowError):
        raise ToolError(
            "no token: its server's reply holds no bearer token; check the credential's `token_url`"
        ) from None


def _token(given: dict[str, Any], asked: float) -> Token:
    access, kind = given["access_token"], str(given.get("token_type") or "bearer")
    if not (isinstance(access, str) and access and fits_a_header(access) and kind.lower() == "bearer"):
        raise ValueError
    life_s = float(given.get("expires_in") or math.inf)
    return Token(access, asked + life_s - min(life_s / 10, _MOST_LEEWAY_S), str(given.get("refresh_token") or ""))
