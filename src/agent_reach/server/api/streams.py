"""A run as server-sent events: `run`, then `trace` and `text` as they come, then `result`."""

import json
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from sse_starlette import EventSourceResponse

from agent_reach.contracts.event import Event
from agent_reach.contracts.run import Run
from agent_reach.errors import ReachError
from agent_reach.server.operations import Operations

STREAM: dict[str, Any] = {"content": {"text/event-stream": {}}}
_SEND_TIMEOUT_S = 30


def streamed(ops: Operations, run: Run, after: int, *, is_submitter: bool = False) -> EventSourceResponse:
    return EventSourceResponse(_messages(ops, run, after, is_submitter=is_submitter), send_timeout=_SEND_TIMEOUT_S)


async def _messages(ops: Operations, run: Run, after: int, *, is_submitter: bool) -> AsyncIterator[dict[str, str]]:
    yield {"event": "run", "data": run.result.model_dump_json(include={"run_id", "trace_id", "context_id"})}
    try:
        async with aclosing(ops.follow(run, after)) as items:
            async for item in items:
                if isinstance(item, Event):
                    yield {"event": "trace", "id": str(item.seq), "data": item.model_dump_json()}
                else:
                    yield {"event": "text", "data": json.dumps(item, ensure_ascii=False)}
        result = (await ops.door.runtime.runs.get(run.run_id)).run.result
        result = ops.door.runtime.runner.with_unkept(result) if is_submitter else result
        yield {"event": "result", "data": result.model_dump_json()}
    except ReachError as error:
        yield {"event": "problem", "data": json.dumps({"detail": str(error)}, ensure_ascii=False)}
