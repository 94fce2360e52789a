"""`context["reach"]`, across the wire."""

from collections.abc import Mapping
from typing import Any, NoReturn

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.frames import History, Invoke, Remember, Request, Traced
from agent_reach.contracts.plan import new_id
from agent_reach.contracts.values import as_json
from agent_reach.errors import CallError
from agent_reach.node.line import Line


class NodeReach:
    """It stays with the connection that brought its call: on another, its nested writes would be counted anew."""

    def __init__(self, line: Line, message_id: str) -> None:
        self._line, self._message_id = line, message_id
        self._ended = False

    async def call(self, skill: str, payload: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The output of another skill. Raises `CallError` if it gives none."""
        return await self._ask(Invoke(**self._ids(), skill=skill, payload=as_json(dict(payload or {}))), skill)

    async def remember(self, slots: Mapping[str, Any]) -> None:
        await self._ask(Remember(**self._ids(), slots=as_json(dict(slots))), "remember")

    async def history(self) -> list[dict[str, Any]]:
        return list((await self._ask(History(**self._ids()), "history"))["turns"])

    def trace(self, kind: Any, data: Mapping[str, Any]) -> None:
        self._line.tell(Traced(message_id=self._message_id, kind=kind, data=as_json(dict(data))))

    @property
    def model(self) -> NoReturn:
        _refuse("model")

    def skills(self, *, own: bool = False) -> NoReturn:
        _refuse("skills")

    async def attach(self, name: str, content: bytes, media_type: str) -> NoReturn:
        _refuse("attach")

    def end(self) -> None:
        self._ended = True

    def _ids(self) -> dict[str, Any]:
        return {"message_id": self._message_id, "request_id": new_id()}

    async def _ask(self, request: Request, what: str) -> dict[str, Any]:
        if self._ended:
            raise CallError("the call that this handler was serving has ended", Reply.failed("it came too late"))
        reply = await self._line.ask(request)
        if reply.status != "ok":
            raise CallError(f"{what}: {reply.message or reply.status}", reply)
        return reply.output


def _refuse(name: str) -> NoReturn:
    message = f"reach.{name} does not work on a remote node; put this agent in the server's project"
    raise CallError(message, Reply.failed(message))
