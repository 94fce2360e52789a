"""The two pages of the code flow."""

import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import urlsplit

from pydantic import SecretStr
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from agent_reach.contracts.oidc import OidcSettings
from agent_reach.server.api.sessions import set_cookie
from agent_reach.server.door import Door
from agent_reach.server.oidc.attempt import Attempt
from agent_reach.server.oidc.claims import user_of
from agent_reach.server.oidc.provider import Provider
from agent_reach.server.refusals import RefusalError

_COOKIE = "reach_sign_in"
_ATTEMPT_S = 600
_MOST_AT_ONCE = 32
_PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}
_log = logging.getLogger("agent_reach.sign_in")


class Flow:
    def __init__(self, door: Door, settings: OidcSettings) -> None:
        self._door, self._settings, self._provider = door, settings, Provider(settings)
        self._under_way = 0

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await self._provider.client.close()

    async def login(self, request: Request) -> Response:
        base, attempt = self._base(request), Attempt.begin(request.query_params.get("next", ""))
        with self._turn():
            page = await self._provider.sign_in_page(attempt, f"{base}/auth/callback")
        return _redirect(page, base, attempt.cookie)

    async def callback(self, request: Request) -> Response:
        base, answer = self._base(request), request.query_params
        if not (attempt := Attempt.resume(request.cookies.get(_COOKIE, ""), answer.get("state", ""))):
            raise RefusalError(403, f"This sign-in is too old, or began elsewhere. Start again at {base}/console/.")
        with self._turn():
            claims, access_token = await self._provider.redeem(answer, attempt, f"{base}/auth/callback")
            user = user_of(claims, self._settings).model_copy(update={"token": SecretStr(access_token)})
            if await self._is_reserved(user.id):
                raise RefusalError(403, f"The id {user.id} is reserved here. Set `server.oidc.id_prefix`.")
            session = await self._door.access.open_session(user)
        _log.info("%s signed in, with the roles %s", user.id, ", ".join(user.roles))
        response = _redirect(f"{base}/console/{attempt.route}", base, "")
        set_cookie(response, request, self._door, *session)
        return response

    async def _is_reserved(self, user_id: str) -> bool:
        """The id of the built-in admin, of an agent, or of a program's token."""
        is_agent = any(node.agent_id == user_id for node in self._door.center.agents)
        return is_agent or await self._door.access.is_reserved(user_id)

    def _base(self, request: Request) -> str:
        self._door.require_started()
        return self._door.base_url(request) or ""

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """These routes take no token, so the gate's limits do not hold for them."""
        if self._under_way >= _MOST_AT_ONCE:
            raise RefusalError(503, f"{_MOST_AT_ONCE} sign-ins are waiting for the provider. Try again.")
        self._under_way += 1
        try:
            yield
        except RefusalError as error:
            _log.warning("A sign-in failed: %s", error)
            raise
        finally:
            self._under_way -= 1


def _redirect(url: str, base: str, cookie: str) -> Response:
    """The cookie is `lax`, since the way back from the provider starts on another site."""
    response, ours = RedirectResponse(url, 303, _PRIVATE), urlsplit(base)
    lifetime_s, path, secure = _ATTEMPT_S if cookie else 0, f"{ours.path}/auth", ours.scheme == "https"
    response.set_cookie(_COOKIE, cookie, lifetime_s, path=path, secure=secure, httponly=True, samesite="lax")
    return response
