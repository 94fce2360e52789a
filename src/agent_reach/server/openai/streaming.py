"""A turn as chunks. What has been sent cannot be taken back."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing

from sse_starlette import EventSourceResponse, ServerSentEvent

from agent_reach.contracts.result import Result, Status
from agent_reach.errors import ReachError
from agent_reach.language.text import language_of
from agent_reach.server.conversation import phrase
from agent_reach.server.openai.turn import Turn
from agent_reach.server.openai.wire import Answer, Completion
from agent_reach.server.refusals import openai_error

KEEP_ALIVE_S = 5.0
_SEND_TIMEOUT_S = 30


def streamed(turn: Turn, work: "asyncio.Task[Result] | Answer", *, with_usage: bool) -> EventSourceResponse:
    """It is kept alive by empty chunks, since not every front end skips a comment."""
    completion = Completion()
    return EventSourceResponse(
        _chunks(turn, work, completion, with_usage=with_usage),
        sep="\n",
        ping=KEEP_ALIVE_S,
        ping_message_factory=lambda: ServerSentEvent(completion.delta(content=""), sep="\n"),
        send_timeout=_SEND_TIMEOUT_S,
    )


async def _chunks(
    turn: Turn, work: "asyncio.Task[Result] | Answer", completion: Completion, *, with_usage: bool
) -> AsyncIterator[str]:
    yield completion.delta(role="assistant", content="")
    said = ""
    try:
        if isinstance(work, Answer):
            answer = work
        else:
            async with aclosing(_spoken(turn, result := await asyncio.shield(work))) as pieces:
                async for piece in pieces:
                    said += piece
                    yield completion.delta(content=piece)
            answer = await turn.answer(result)
        yield completion.delta(content=_rest(answer.text, said))
        yield completion.stop(answer)
        if with_usage:
            yield completion.usage(await turn.usage(answer))
    except ReachError as error:
        yield json.dumps({"error": openai_error(error)})
    yield "[DONE]"


async def _spoken(turn: Turn, result: Result) -> AsyncGenerator[str]:
    """A model's first attempt at the answer, if it is heard from its start and no other step may speak over it."""
    if result.status is not Status.RUNNING or not result.plan or len(result.plan.steps) != 1 or turn.is_command:
        return
    starts = 0
    async with aclosing(turn.ops.follow(await turn.ops.record(result.run_id))) as items:
        async for item in items:
            if isinstance(item, dict):
                starts += bool(item.get("first"))
                if starts == 1:
                    yield item["text"]


def _rest(answer: str, said: str) -> str:
    if answer.startswith(said):
        return answer[len(said) :]
    return f"\n\n{phrase(language_of(said), 'corrected')}\n\n{answer}"
