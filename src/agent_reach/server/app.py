"""The server as an ASGI app."""

import asyncio
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from pkgutil import resolve_name
from time import monotonic
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi_offline import FastAPIOffline
from pydantic import ValidationError
from starlette.types import Receive, Scope, Send

from agent_reach import extras
from agent_reach.center.api import ReachCenter
from agent_reach.contracts.model import problems
from agent_reach.contracts.server import ServerSettings
from agent_reach.errors import ConfigError, ReachError
from agent_reach.server.api import agents, contexts, documents, health, inbox, runs, sessions
from agent_reach.server.door import Door, Part
from agent_reach.server.gate import Gate
from agent_reach.server.refusals import Problem, RefusalError, response_to

_PARTS = (
    *("telemetry", "nodes", "peers", "broker", "checks", "uploads", "notices"),
    *("oidc", "openai", "mcp", "a2a", "discovery", "console"),
)
"""The modules here that have `part(door)`."""
_OPTIONAL = ("mcp", "a2a")
"""The parts that need the extra of their name, and are served at the path of their name."""
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    key: {"model": Problem, "description": "`detail` says what is wrong."} for key in (422, "4XX", 503)
}


class ReachServer:
    """Serve it with any ASGI server, or mount it. A mounted app gets no lifespan, so the host must enter this one's."""

    def __init__(self, center: ReachCenter, settings: ServerSettings | Mapping[str, Any] | None = None) -> None:
        try:
            checked = center.server_settings if settings is None else ServerSettings.model_validate(settings)
        except ValidationError as error:
            raise ConfigError("; ".join(problems(error))) from None
        self.door = Door(center, checked)
        self.api = _api(self.door, self.lifespan)
        self._parts = [_part(name, self.door) for name in _PARTS]
        for part in self._parts:
            if isinstance(part.routes, APIRouter):
                self.api.include_router(part.routes)
            else:
                self.api.router.routes.extend(part.routes)
        self._gate = Gate(self.api, self.door)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._gate(scope, receive, send)

    @asynccontextmanager
    async def lifespan(self, _app: object = None) -> AsyncIterator[None]:
        """Starts the center, unless it is started already; only then does it close it too."""
        door = self.door
        async with AsyncExitStack() as stack:
            if not (is_lent := door.center.is_started):
                await stack.enter_async_context(door.center)
            if not door.settings.oidc and (secret := await door.access.first_token()):
                print(
                    f"No token was configured, so this admin token was made. It is shown once:\n{secret}",
                    file=sys.stderr,
                )
            for part in self._parts:
                if part.lifespan:
                    await stack.enter_async_context(part.lifespan())
            if door.runtime.registry.offers:
                await door.center.match("warm up")
            door.state = "serving"
            try:
                yield
            finally:
                await self.drain()
                door.state = "stopped"
                if is_lent and door.center.is_started:
                    door.runtime.runner.is_draining = False

    async def drain(self) -> None:
        """Take no new run, and give those under way `drain_s`. A stored one that is cut off goes on later."""
        if self.door.state == "serving":
            self.door.state, gives_up = "draining", monotonic() + self.door.settings.drain_s
            if self.door.center.is_started:
                self.door.runtime.runner.is_draining = True
            while (self.door.load or self.door.relayed) and monotonic() < gives_up:  # noqa: ASYNC110
                await asyncio.sleep(0.05)


def _api(door: Door, lifespan: Any) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="Agent-Reach",
        version=version("agent-reach-runtime"),
        redoc_url=None,
        lifespan=lifespan,
        responses=_PROBLEMS,
        redirect_slashes=False,
        # Its own spans and logs are not masked, and would go to whatever provider the host has.
        telemetry=dict.fromkeys(("tracing", "metrics", "logs", "operation_spans", "auto_configure"), False),
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers={ReachError: _refused, RequestValidationError: _invalid},
    )
    app.state.door = door
    for module in (runs, inbox, contexts, agents, documents, sessions, health):
        app.include_router(module.router)
    described = app.openapi

    def with_security() -> dict[str, Any]:
        document = described()
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return document | {"security": [{"token": []}]}

    app.openapi = with_security  # type: ignore[method-assign]
    return app


async def _refused(_request: Request, error: ReachError) -> Response:
    return response_to(error)


async def _invalid(_request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own reply repeats the input, which may be large or personal."""
    faults = [
        f"{'.'.join(map(str, one['loc']))[:100]}: {one['msg'].removeprefix('Value error, ')}" for one in error.errors()
    ]
    return response_to(RefusalError(422, "; ".join(faults[:5])))


def _part(name: str, door: Door) -> Part:
    if name not in _OPTIONAL or not (lack := extras.lacking(name)):
        part: Part = resolve_name(f"{__package__}.{name}:part")(door)
        return part

    async def refuse() -> None:
        raise RefusalError(404, f"This server has no {name.upper()} door: {lack}, and start it again.")

    routes = APIRouter()
    routes.add_api_route(f"/{name}", refuse, methods=["GET", "POST"], include_in_schema=False)
    return Part(routes=routes)
