"""The console: static files, which talk to the HTTP API as any other client does."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from agent_reach.server.door import Door, Part

_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    *(f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors", "trusted-types")),
    "require-trusted-types-for 'script'",  # with no policy allowed, the browser refuses to parse any string as markup
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # the names carry no version, and modules of two versions must not meet
}
_TYPES = {".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}
"""Python asks the system for these, and Windows may call a script plain text."""


def part(_door: Door) -> Part:
    files = StaticFiles(directory=Path(__file__).with_name("static"))

    async def static(request: Request) -> Response:
        name = request.path_params["name"] or "index.html"
        response = await files.get_response(name, request.scope)
        response.headers.update(_HEADERS)
        if media_type := _TYPES.get(Path(name).suffix):
            response.headers["Content-Type"] = media_type
        return response

    return Part([Route("/", _to_console), Route("/console", _to_console), Route("/console/{name:path}", static)])


async def _to_console(_request: Request) -> Response:
    return RedirectResponse("console/")
