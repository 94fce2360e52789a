"""Stands before every route, HTTP or WebSocket: it finds the caller, and holds them to the limits."""

import asyncio
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent_reach.contracts.token import ADMIN, APPROVER, USER
from agent_reach.errors import ReachError
from agent_reach.policy.allowances import Paces
from agent_reach.server import bodies
from agent_reach.server.access import Principal
from agent_reach.server.door import Door
from agent_reach.server.refusals import RefusalError, response_to

COOKIE = "reach_session"
PUBLIC = re.compile(r"/(healthz|readyz|console(/.*)?|auth/(options|login|callback))?")
"""The health checks, the console's static files, and the way to sign in."""
_DOCUMENT = re.compile(r"PUT /v1/documents/.+")
_FOR_CHECKS = {USER: re.compile(r"POST /v1/checks"), APPROVER: re.compile(r"PUT /v1/regulations/.+")}
"""The uploads of compliance checks, by the role that each takes."""
_FULL_UPLOADS = 4
"""An upload is held in memory, and any user may make one."""
_OPENAI = ("/v1/chat/", "/v1/models")
_RECHECK_S = 2
_BURST_S = 6


def principal_of(connection: HTTPConnection) -> Principal:
    principal: Principal = connection.scope["reach.principal"]
    return principal


class Gate:
    def __init__(self, app: ASGIApp, door: Door) -> None:
        self._app, self._door, self._limits = app, door, door.settings.limits
        self._open: Counter[str] = Counter()
        self._uploading: Counter[str] = Counter()
        self._connections = 0
        self._paces = Paces("token")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        path, connection, passed = _path_of(scope), HTTPConnection(scope), False
        if scope["type"] == "http" and scope["method"] in ("GET", "HEAD") and PUBLIC.fullmatch(path):
            return await self._app(scope, receive, send)
        try:
            principal = scope["reach.principal"] = await self._principal(connection)
            with self._counted(account := _account(principal)), ExitStack() as held:
                await self._pace(account)
                if scope["type"] == "http":
                    asked = f"{scope['method']} {path}"
                    is_upload = _DOCUMENT.fullmatch(asked) is not None and principal.has(ADMIN)
                    if role := next((role for role, route in _FOR_CHECKS.items() if route.fullmatch(asked)), None):
                        principal.require(role)
                        self._door.require_checks()
                        held.enter_context(self._weighed(account, connection.headers.get("content-length", "")))
                        is_upload = True
                    body = await bodies.checked(receive, connection.headers, self._limits, is_upload=is_upload)
                    receive = self._while_held(body, receive, principal)
                passed = True
                return await self._app(scope, receive, send)
        except ReachError as error:
            if passed:
                raise
            return await response_to(error, as_openai=path.startswith(_OPENAI))(scope, receive, send)

    async def _principal(self, connection: HTTPConnection) -> Principal:
        self._door.require_started()
        headers, access = connection.headers, self._door.access
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            secret = connection.cookies.get(COOKIE, "")
            if secret and not self._is_our_page(connection):
                raise RefusalError(403, "A browser's session works only from the console's own pages.")
        principal = await access.principal(secret.strip())
        if (name := headers.get("x-reach-user")) is not None:
            principal = await access.named(principal, unquote(name))
        return principal.with_own_token(SecretStr(own) if (own := headers.get("x-reach-user-token")) else None)

    def _while_held(self, body: bytes, receive: Receive, principal: Principal) -> Receive:
        """Gives the body again. Once the token is revoked, it tells a stream that its listener has gone."""
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def again() -> Message:
            if unread:
                return unread.pop()
            next_one = asyncio.ensure_future(receive())
            try:
                while not (await asyncio.wait([next_one], timeout=_RECHECK_S))[0]:
                    if not await self._door.access.holds(principal):
                        return {"type": "http.disconnect"}
                return next_one.result()
            finally:
                next_one.cancel()

        return again

    def _is_our_page(self, connection: HTTPConnection) -> bool:
        """SameSite lets a cookie go with requests from another port or subdomain."""
        if site := connection.headers.get("sec-fetch-site"):
            return site in ("same-origin", "none")
        origin, ours = (
            connection.headers.get("origin"),
            (connection.headers.get("host"), self._door.settings.public_url),
        )
        return origin is None or origin.partition("://")[2] in (ours[0], urlsplit(ours[1] or "//-").netloc)

    async def _pace(self, key: str) -> None:
        """Each request moves the token's clock on by its share of a minute, and that clock may run a little ahead."""
        most = self._limits.requests_per_minute
        ahead_s = max(_BURST_S - 60 / most, 0) + 1e-6
        link = self._door.runtime.policy.link
        if (early_s := await self._paces.reserve(key, 60 / most, ahead_s, link) - ahead_s) > 0:
            raise RefusalError(429, f"This token has made more than {most} requests a minute.", math.ceil(early_s))

    @contextmanager
    def _counted(self, key: str) -> Iterator[None]:
        limits = self._limits
        if self._connections >= limits.connections:
            raise RefusalError(503, f"The server has its limit of {limits.connections} connections. Try again.")
        if self._open[key] >= limits.connections_per_token:
            raise RefusalError(429, f"This token has its limit of {limits.connections_per_token} open connections.")
        self._open[key] += 1
        self._connections += 1
        try:
            yield
        finally:
            self._connections -= 1
            self._open[key] -= 1
            if not self._open[key]:
                del self._open[key]

    @contextmanager
    def _weighed(self, key: str, length: str) -> Iterator[None]:
        most = self._limits.upload_bytes
        weight = Counter({key: min(int(length), most) if length.isdecimal() and len(length) < 16 else most})
        if self._uploading[key] + weight[key] > _FULL_UPLOADS * most:
            raise RefusalError(429, f"This token has its limit of {_FULL_UPLOADS * most:,} bytes of uploads under way.")
        self._uploading += weight
        try:
            yield
        finally:
            self._uploading -= weight


def _account(principal: Principal) -> str:
    """Sessions count with the token that opened them, or a caller could open one for each request."""
    token = principal.token
    return f"oidc/{token.user.id}" if token.parent_id == "oidc" else token.parent_id or token.token_id


def _path_of(scope: Scope) -> str:
    """As the routes see it, wherever the server is mounted."""
    path, root = str(scope["path"]), scope.get("root_path", "")
    return path[len(root) :] or "/" if path == root or path.startswith(f"{root}/") else path
