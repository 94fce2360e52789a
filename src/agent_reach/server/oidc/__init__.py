"""Signing in to the console through an OpenID Connect provider."""

from fastapi import APIRouter

from agent_reach.contracts.model import Model
from agent_reach.server.door import Door, Part


class Options(Model):
    oidc: bool


def part(door: Door) -> Part:
    router = APIRouter(prefix="/auth", tags=["access"])

    @router.get("/options", openapi_extra={"security": []})
    async def options() -> Options:
        """The ways to sign in, besides a token."""
        return Options(oidc=door.settings.oidc is not None)

    if door.settings.oidc is None:
        return Part(router)
    from agent_reach.server.oidc.flow import Flow

    flow = Flow(door, door.settings.oidc)
    router.add_api_route("/login", flow.login, include_in_schema=False)
    router.add_api_route("/callback", flow.callback, include_in_schema=False)
    return Part(router, flow.lifespan)
