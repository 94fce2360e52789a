"""A route that speaks another protocol. It is no part of the OpenAPI document."""

from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send


def face(path: str, app: ASGIApp, *methods: str) -> Route:
    return Route(path, _Raw(app), methods=list(methods), include_in_schema=False)


class _Raw:
    """Starlette would take a function for one that is given a request."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)
