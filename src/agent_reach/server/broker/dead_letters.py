"""Puts each message that RabbitMQ has given up on into the inbox, as a run that waits to be dismissed."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from agent_reach.amqp.connection import Incoming, acknowledge, reject
from agent_reach.contracts.frames import Call
from agent_reach.contracts.plan import new_id
from agent_reach.contracts.result import Result, Status
from agent_reach.contracts.run import Run
from agent_reach.contracts.values import digest
from agent_reach.errors import StoreError
from agent_reach.events import Trace
from agent_reach.language.words import words
from agent_reach.masking import Masker
from agent_reach.server.door import Door
from agent_reach.store.runs import ResubmittedError
from agent_reach.wire import WireError
from agent_reach.wire.codec import server_frame

MOST_WAITING = 200
"""Further ones stay in RabbitMQ until some are dismissed, so that an overload cannot bury the approvals."""
_PAUSE_S = 5
_NAME_CHARS = 200


class DeadLetters:
    def __init__(self, door: Door) -> None:
        self._door = door

    async def take(self, message: Incoming) -> None:
        runtime = self._door.runtime
        with suppress(StoreError):
            if (await runtime.listing.inbox_sizes()).get("dead_letter", 0) < MOST_WAITING:
                run = _as_run(message, Masker(self._door.center.settings.masking))
                (trace := Trace.opening(run)).note_result(run)
                with suppress(ResubmittedError):
                    await runtime.runs.save(run, trace.drain(), None)
                return await acknowledge(message)
        await asyncio.sleep(_PAUSE_S)
        return await reject(message, requeue=True)


def _as_run(message: Incoming, mask: Masker) -> Run:
    """None of the payload is kept: the skill, whose schema says what in it is sensitive, may be gone."""
    try:
        frame = server_frame(message.body)
    except WireError:
        frame = None
    envelope = frame.envelope if isinstance(frame, Call) else None
    language = envelope.language if envelope else "en"
    said = words(language, "broker")

    def plain(value: Any) -> str:
        return str(mask("".join(filter(str.isprintable, str(value)[:_NAME_CHARS]))))

    reason, queue = (plain(message.headers.get(f"x-first-death-{name}", "?")) for name in ("reason", "queue"))
    answer = said[reason if reason in ("expired", "rejected") else "other"].format(queue=queue, reason=reason)
    if envelope:
        request = said["call"].format(skill=plain(envelope.skill), agent=plain(envelope.target_agent_id))
        answer += said["run"].format(run=plain(envelope.idempotency_key[:8]))
    else:
        request = said["unreadable"].format(size=len(message.body))
    result = Result(status=Status.FAILED, final_answer=answer, run_id=new_id(), trace_id=new_id(), context_id=new_id())
    key = digest("dead letter", envelope.message_id if envelope else sha256(message.body).hexdigest())
    now = datetime.now(UTC)
    return Run(request=request, language=language, created_at=now, result=result, key=key, waits_for="dead_letter")
