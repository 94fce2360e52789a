"""One `tools/call`."""

import asyncio
from base64 import b64encode
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.requests import Request

from agent_reach.center.intake import checked
from agent_reach.contracts.agent import Offer
from agent_reach.contracts.result import Result, Status
from agent_reach.contracts.run import Run
from agent_reach.contracts.schema import Checker, Schema
from agent_reach.errors import ReachError, RequestError
from agent_reach.server.conversation import (
    is_pending,
    may_approve,
    obey,
    offered,
    own_run,
    page_of,
    phrase,
    whereabouts,
    with_result,
)
from agent_reach.server.mcp.approvals import ANSWER_S, can_ask, decision_in, form_for
from agent_reach.server.mcp.tools import ASK, IN_WORDS, OF_A_RUN, RESULT, by_name
from agent_reach.server.operations import Operations

Context = ServerRequestContext[Any, Any]

_FORM = "approval"
_PROGRESS_S = 5
_ERRORS = (Status.FAILED, Status.NO_ROUTE, Status.UNKNOWN_OUTCOME)
_QUESTIONS = (Status.NEEDS_INPUT, Status.AMBIGUOUS)
_TOLD = {"status", "run_id", "context_id", "outputs", "candidates"}


def request_of(context: Context) -> Request:
    assert isinstance(context.request, Request)
    return context.request


@dataclass(frozen=True)
class Call:
    ops: Operations
    context: Context
    params: types.CallToolRequestParams

    async def made(self) -> types.CallToolResult | types.InputRequiredResult:
        try:
            return await self._made()
        except ReachError as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)

    async def _made(self) -> types.CallToolResult | types.InputRequiredResult:
        if state := self.params.request_state:  # the SDK has checked that we sealed it, for this user and this call
            run_id, _, seen = state.partition(" ")
            run = await own_run(self.ops, run_id)
            if not (decision := decision_in((self.params.input_responses or {}).get(_FORM), seen)):
                return await self._told(run)
            run = await self._ended(obey(self.ops, run, decision))
        else:
            run = await self._ended(self._begin())
        asks = self.params.name != RESULT and can_ask(self.context.session.client_capabilities)
        while asks and may_approve(self.ops, run):
            if self.context.protocol_version not in HANDSHAKE_PROTOCOL_VERSIONS:
                return _input_required(run)
            decision = decision_in(await self._elicited(run), run.result.proposal)
            run = await own_run(self.ops, run.run_id)
            if not decision or not await self.ops.door.access.holds(self.ops.principal):
                break
            run = await self._ended(obey(self.ops, run, decision))
        return await self._told(run)

    async def _begin(self) -> Result:
        if self.params.name == RESULT:
            given = self._arguments(OF_A_RUN)
            run = await own_run(self.ops, given["run_id"])
            return (await self.ops.awaited(run.run_id, given.get("wait_s", 0))).result
        if self.params.name == ASK:
            given = self._arguments(IN_WORDS)
            return await self.ops.ask(given["request"], given.get("context_id"))
        if not (offer := by_name(offered(self.ops)).get(self.params.name)):
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {self.params.name[:64]!r}. List the tools again.")
        return await self._run(offer)

    async def _run(self, offer: Offer) -> Result:
        step = {"step_id": 1, "skill": offer.name, "agent_id": offer.agent_id}
        if offer.skill.input_schema is not None:
            return await self.ops.run({"goal": offer.name, "steps": [step | {"params": self.params.arguments or {}}]})
        given = self._arguments(IN_WORDS)
        goal = checked(given["request"], self.ops.door.center.settings.limits)
        return await self.ops.run({"goal": goal, "steps": [step]}, given.get("context_id"))

    def _arguments(self, schema: Schema) -> dict[str, Any]:
        if fault := next(Checker(schema).faults(given := self.params.arguments or {}), None):
            raise RequestError(f"{self.params.name}: {fault}.")
        return given

    async def _ended(self, work: Coroutine[Any, Any, Result]) -> Run:
        """Progress keeps a client that asked for it from timing out."""

        async def report() -> None:
            for beat in count(1):
                await asyncio.sleep(_PROGRESS_S)
                await self.context.session.report_progress(beat)

        reporting = asyncio.create_task(report())
        try:
            return await with_result(self.ops, await work)
        finally:
            reporting.cancel()

    async def _elicited(self, run: Run) -> types.ElicitResult | None:
        with suppress(MCPError, TimeoutError, ValueError):
            async with asyncio.timeout(ANSWER_S):
                session, request_id = self.context.session, self.context.request_id
                return await session.elicit_form(run.result.final_answer, form_for(run), request_id)
        return None

    async def _told(self, run: Run) -> types.CallToolResult:
        result, base_url = run.result, self.ops.door.base_url(request_of(self.context)) or ""
        lines = [result.final_answer, *whereabouts(run, base_url)]
        if is_pending(run):
            lines.append(phrase(run.language, "how_to_fetch", tool=f"{RESULT}(run_id={run.run_id})"))
        elif result.status in _QUESTIONS:
            lines.append(phrase(run.language, "how_to_answer", tool=ASK, context_id=result.context_id))
        content: list[types.ContentBlock] = [types.TextContent(text="\n\n".join(lines))]
        for file in result.files:
            if file.media_type in ("image/png", "image/jpeg"):
                data = b64encode(await self.ops.door.center.file(file.file_id)).decode()
                content.append(types.ImageContent(data=data, mime_type=file.media_type))
            else:
                url = f"{base_url}/v1/files/{file.file_id}"
                content.append(types.ResourceLink(name=file.name, uri=url, mime_type=file.media_type))
        told = result.model_dump(mode="json", include=_TOLD) | {
            "answer": result.final_answer,
            "link": page_of(run, base_url),
        }
        return types.CallToolResult(content=content, structured_content=told, is_error=result.status in _ERRORS)


def _input_required(run: Run) -> types.InputRequiredResult:
    form = types.ElicitRequestFormParams(message=run.result.final_answer, requested_schema=form_for(run))
    return types.InputRequiredResult(
        input_requests={_FORM: types.ElicitRequest(params=form)}, request_state=f"{run.run_id} {run.result.proposal}"
    )
