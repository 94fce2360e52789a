"""Who the caller is, and a browser's session."""

from fastapi import APIRouter, Request, Response

from agent_reach.contracts.model import Model
from agent_reach.contracts.token import ADMIN, APPROVER
from agent_reach.server.access import Principal
from agent_reach.server.api.shapes import Caller, Ops, TheDoor
from agent_reach.server.door import Door
from agent_reach.server.gate import COOKIE
from agent_reach.server.refusals import RefusalError

router = APIRouter(prefix="/v1", tags=["access"])


class Me(Model):
    id: str
    roles: list[str]
    is_approver: bool
    is_admin: bool
    has_checks: bool
    """Whether this server offers compliance checks."""


@router.get("/me")
async def me(caller: Caller, door: TheDoor) -> Me:
    return _me(caller, door)


@router.post("/session")
async def sign_in(ops: Ops, request: Request, response: Response) -> Me:
    """Trades a token for a cookie that a page's scripts cannot read."""
    principal = ops.principal
    if principal.token.parent_id or principal.user.id != principal.token.user.id:
        raise RefusalError(403, "A session is opened with a token of one's own.")
    set_cookie(response, request, ops.door, *await ops.door.access.open_session(principal.user, principal.token))
    return _me(principal, ops.door)


@router.delete("/session", status_code=204)
async def sign_out(caller: Caller, door: TheDoor, request: Request, response: Response) -> None:
    await door.access.close_session(caller)
    set_cookie(response, request, door, "", 0)


def set_cookie(response: Response, request: Request, door: Door, secret: str, lifetime_s: float) -> None:
    secure = (door.base_url(request) or "").startswith("https:")
    path = request.scope.get("root_path") or "/"
    response.set_cookie(COOKIE, secret, int(lifetime_s), path=path, secure=secure, httponly=True, samesite="strict")


def _me(principal: Principal, door: Door) -> Me:
    user = principal.user
    return Me(
        id=user.id,
        roles=user.roles,
        is_approver=principal.has(APPROVER),
        is_admin=principal.has(ADMIN),
        has_checks=door.checks is not None,
    )
