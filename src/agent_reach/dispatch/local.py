"""A Python handler in this process, in the one agent shape."""

from copy import deepcopy
from functools import partial
from typing import Any

from agent_reach.contracts.agent import Handler
from agent_reach.contracts.envelope import Envelope, Reply
from agent_reach.contracts.scope import Scope
from agent_reach.contracts.values import as_json
from agent_reach.dispatch.reach import Reach
from agent_reach.errors import CallError, ModelError, StoreError
from agent_reach.policy.faults import of_exception
from agent_reach.threads import Caller, HungError


class LocalAgent:
    def __init__(self, handler: Handler) -> None:
        self.handler = handler
        self._caller = Caller(handler)

    async def __call__(self, envelope: Envelope, scope: Scope, timeout_s: float) -> Reply:
        try:
            view = await scope.conversation.view(envelope.target_agent_id)
        except StoreError as error:
            return Reply.refused(f"its context cannot be read: {error}")
        reach = Reach(envelope, scope, view["slots"], timeout_s)
        try:
            return await self.run(envelope, view, reach)
        finally:
            reach.end()

    async def run(self, envelope: Envelope, view: dict[str, Any], reach: object) -> Reply:
        """A remote node runs its handler through this too, with a `reach` that crosses the wire."""
        context = {
            "context_id": envelope.context_id,
            "trace_id": envelope.trace_id,
            "traceparent": envelope.traceparent,
            "skill": envelope.skill,
            "user": envelope.user,
            "idempotency_key": envelope.idempotency_key,
            "reach": reach,
            "language": envelope.language,
            "results": [deepcopy(dict(one)) for one in envelope.results],
            "memo": deepcopy(envelope.memo),
            **view,
        }
        # The payload shares objects with earlier outputs, which other steps are still to read.
        call = partial(self.handler, context, deepcopy(envelope.payload))
        try:
            returned = await self._caller.run(call)
        except HungError as error:
            return Reply.failed(str(error))
        except CallError as error:
            return _passed_on(error)
        except ModelError as error:  # it has had its retries, and is no fault of this agent's
            return Reply.refused(str(error))
        except (Exception, SystemExit) as error:
            return of_exception(error)
        return _as_reply(returned)


def _passed_on(error: CallError) -> Reply:
    """A nested call's fault is not this agent's, and has had its retries."""
    reply: Reply = error.reply
    if reply.status in ("failed", "unknown_outcome"):
        return Reply.refused(str(error))
    return Reply(status=reply.status, message=reply.message, choices=reply.choices)


def _unusable(message: str) -> Reply:
    """The handler ran to its end, so if it writes, it has written."""
    return Reply(status="failed", message=message, happened=True)


def _as_reply(returned: Any) -> Reply:
    try:
        if isinstance(returned, Reply):
            return Reply.model_validate(as_json(dict(returned)))
        output = as_json(returned)
    except ValueError as error:
        return _unusable(f"the handler's output is not JSON: {error}")
    if not isinstance(output, dict):
        return _unusable(f"the handler returned {type(returned).__name__}; it must return a dict")
    claimed = output.get("context_id")
    return Reply(status="ok", output=output, context_id=None if claimed is None else str(claimed))
