"""OAuth 2: client credentials, a refresh token, and the exchange of a user's token."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Literal

from agent_reach.contracts.user import User
from agent_reach.contracts.values import digest
from agent_reach.gateway.http.authorizers import Authorizer, sign_in, token_of
from agent_reach.gateway.http.client import HttpClient
from agent_reach.gateway.http.credentials import Authorization, Credential, bearer, revealed
from agent_reach.gateway.http.tokens import Chain, Fetch, RefusedError, Token, Tokens
from agent_reach.gateway.tool import ToolError
from agent_reach.redis.link import Link, calling
from agent_reach.threads import detached

Grant = Literal["client_credentials", "refresh_token", "token_exchange"]

_EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange"
_ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token"
_BAD_SUBJECT = ("invalid_request", "invalid_grant", "invalid_token")
"""RFC 8693 has the first for a subject token that is not valid, and servers also use the others."""


class Client:
    """One credential at its token server, shared by all the tools that name it."""

    def __init__(self, http: HttpClient, credential: Credential, timeout_s: float) -> None:
        self.credential, self.tokens = credential, Tokens()
        self._http, self._timeout_s = http, timeout_s
        self._chain = Chain(revealed(credential.refresh_token))
        self._link: Link | None = None
        self._rotating = asyncio.Lock()
        self._protocol: ModuleType | None = None

    async def own(self, scope: str, old: Token | None) -> Token:
        return await self._request("client_credentials", scope=scope)

    async def refreshed(self, scope: str, old: Token | None) -> Token:
        """One scope at a time: a server that rotates refresh tokens takes a second use of one for theft."""
        async with self._rotating:
            token = await self._request("refresh_token", refresh_token=self._chain.token, scope=scope)
            self._chain.follow(token.refresh)
            return token

    async def exchanged(self, subject: str, scope: str, old: Token | None) -> Token:
        if old and old.refresh:
            try:
                token = await self._request("refresh_token", refresh_token=old.refresh, scope=scope)
                return Token(token.access, token.good_until, token.refresh or old.refresh)
            except RefusedError:
                pass  # the user's own token may still be good
        try:
            return await self._request(_EXCHANGE, subject_token=subject, subject_token_type=_ACCESS_TOKEN, scope=scope)
        except RefusedError as error:
            if error.code in _BAD_SUBJECT:
                raise sign_in(error.reply.message) from None
            # One user's lack of rights must not open the breaker for everyone.
            raise ToolError(error.reply.message, fault=None if "client" in error.code else "request") from None

    async def shared(self, grant: Grant, scope: str, subject: str | None, fetch: Fetch, old: Token | None) -> Token:
        """One fetch for all the servers, where they have Redis."""
        self._link = link = calling.get() or self._link  # an MCP session also needs tokens between calls
        if link is None or link.is_closed:
            return await fetch(old)
        from agent_reach.gateway.http.shared_tokens import SharedTokens
        from agent_reach.redis.vault import Vault

        given = self.credential
        public = given.token_url, given.client_id, given.audience, given.resource, grant
        vault = Vault(link, [*public, revealed(given.client_secret), revealed(given.refresh_token), subject])
        chain = self._chain if grant == "refresh_token" else None
        return await SharedTokens(link, vault, self._timeout_s, chain).fetched(scope, fetch, old)

    async def close(self) -> None:
        await self.tokens.close()

    async def _request(self, grant_type: str, **fields: str) -> Token:
        self._protocol = self._protocol or await detached(lambda: import_module(f"{__package__}.token_server"))
        try:
            async with asyncio.timeout(self._timeout_s):
                token: Token = await self._protocol.request_token(self._http, self.credential, grant_type, fields)
        except TimeoutError:
            raise ToolError("no token: its server did not answer in time", fault="unsent") from None
        return token


@dataclass(frozen=True)
class OAuth(Authorizer):
    client: Client
    grant: Grant
    scope: str

    async def authorize(self, user: User | None, by: float) -> Authorization:
        return await self._bearer(user, by, None)

    async def renew(self, refused: Authorization, user: User | None, by: float) -> Authorization:
        return await self._bearer(user, by, refused.secrets[0])

    @property
    def as_user(self) -> bool:
        return self.grant == "token_exchange"

    @property
    def token_url(self) -> str | None:
        return self.client.credential.token_url

    async def _bearer(self, user: User | None, by: float, refused: str | None) -> Authorization:
        fetch = partial(self.client.refreshed if self.grant == "refresh_token" else self.client.own, self.scope)
        holder = subject = None
        if self.as_user:
            subject = token_of(user)
            # By token as well as by id, so that a token which is no longer valid does not ride on an earlier one.
            holder, fetch = digest(user and user.id, subject), partial(self.client.exchanged, subject, self.scope)
        fetch = partial(self.client.shared, self.grant, self.scope, subject, fetch)
        token = await self.client.tokens.get((self.grant, self.scope, holder), fetch, by, refused)
        return replace(bearer(token.access), is_second_hand=token.is_second_hand)
