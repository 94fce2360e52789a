"""The SDK's server, for clients that keep a session and for those that do not."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from cachetools import LRUCache
from mcp import types
from mcp.server import NotificationOptions, Server
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.models import InitializationOptions
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.server.session import ServerSession
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent_reach.contracts.values import digest
from agent_reach.server.conversation import offered
from agent_reach.server.door import Door
from agent_reach.server.gate import principal_of
from agent_reach.server.mcp.approvals import ANSWER_S
from agent_reach.server.mcp.calls import Call, Context, request_of
from agent_reach.server.mcp.tools import INSTRUCTIONS, OWN_TOOLS, by_name, tool_for
from agent_reach.server.operations import Operations

_NAME = "agent-reach"
_GLANCE_S = 1
_SESSION = "mcp-session-id"
_SESSIONS_EACH = 32


class _Server(Server[Any]):
    def create_initialization_options(
        self, notification_options: NotificationOptions | None = None, *others: Any, **more: Any
    ) -> InitializationOptions:
        return super().create_initialization_options(NotificationOptions(tools_changed=True), *others, **more)


class Host:
    def __init__(self, door: Door, key: bytes) -> None:
        self._door, self._bus, limits = door, InMemorySubscriptionBus(), door.settings.limits
        self._sessions: LRUCache[str, ServerSession] = LRUCache(limits.connections)
        self._held: LRUCache[str, dict[Any, AuthenticatedUser]] = LRUCache(limits.connections)
        server = _Server(
            _NAME,
            version=version("agent-reach-runtime"),
            instructions=INSTRUCTIONS,
            get_tool_input_schema=lambda _name: None,
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_subscriptions_listen=ListenHandler(self._bus, max_subscriptions=limits.connections),
        )
        sealing = RequestStateSecurity(
            keys=[key], ttl=ANSWER_S, bind_principal=lambda context: self._ops(context).user.id
        )
        server.middleware.append(RequestStateBoundary(sealing, default_audience=_NAME))
        self._manager = StreamableHTTPSessionManager(
            server, max_request_body_size=limits.body_bytes, max_sessions=limits.connections
        )

    async def serve(self, ready: Callable[[ASGIApp], None]) -> None:
        """Until it is cancelled."""
        async with self._manager.run():
            ready(self._handle)
            await self._announce_changes()

    async def _handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The SDK keeps a session for the `user` who opened it."""
        principal = principal_of(HTTPConnection(scope))
        owner = AccessToken(token="", client_id=principal.token.token_id, subject=principal.user.id, scopes=[])
        scope, opened = {**scope, "user": AuthenticatedUser(owner)}, list[str]()
        held = self._held.setdefault(principal.user.id, {})
        if (known := Headers(scope=scope).get(_SESSION)) in held:
            held[known] = held.pop(known)  # the last to be ended

        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start" and known is None:
                opened.extend(Headers(raw=message["headers"]).getlist(_SESSION))
            await send(message)

        await self._manager.handle_request(scope, receive, noting)
        held |= dict.fromkeys(opened, scope["user"])
        while len(held) > _SESSIONS_EACH:  # many clients never end theirs, and the SDK's limit is for everyone together
            oldest = next(iter(held))
            ending = {"method": "DELETE", "headers": [(_SESSION.encode(), oldest.encode())], "user": held.pop(oldest)}
            await self._manager.handle_request(scope | ending, _nothing, _unheard)

    async def _list(self, context: Context, _params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        if session_id := request_of(context).headers.get(_SESSION):
            self._sessions[session_id] = context.session
        offers = by_name(offered(self._ops(context)))
        return types.ListToolsResult(tools=[*OWN_TOOLS, *(tool_for(name, offer) for name, offer in offers.items())])

    async def _call(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        return await Call(self._ops(context), context, params).made()

    def _ops(self, context: Context) -> Operations:
        return Operations(self._door, principal_of(request_of(context)))

    async def _announce_changes(self) -> None:
        current = self._door.runtime.services.registry
        registry, listed = current(), self._listed()
        while True:
            await asyncio.sleep(_GLANCE_S)
            if registry is current():
                continue
            registry, before, listed = current(), listed, self._listed()
            if listed != before:  # a refresh of known values changes no tool
                await self._bus.publish(ToolsListChanged())
                await asyncio.gather(*map(_tell, list(self._sessions.values())))

    def _listed(self) -> str:
        offers = self._door.runtime.registry.every_offer
        return digest([(one.agent_id, one.skill.roles, tool_for(one.name, one)) for one in offers])


async def _nothing() -> Message:
    return {"type": "http.request", "body": b""}


async def _unheard(_message: Message) -> None:
    pass


async def _tell(session: ServerSession) -> None:
    with suppress(Exception):  # it has ended, or has stopped reading
        await asyncio.wait_for(session.send_tool_list_changed(), _GLANCE_S)
