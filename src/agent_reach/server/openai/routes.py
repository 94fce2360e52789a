"""`/v1/models` and `/v1/chat/completions`."""

import asyncio
import time
from functools import partial

from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from agent_reach.center.intake import checked
from agent_reach.contracts.result import Result
from agent_reach.contracts.token import FRONT_END, USER
from agent_reach.contracts.values import digest
from agent_reach.errors import ReachError, RequestError
from agent_reach.server.door import Door
from agent_reach.server.gate import principal_of
from agent_reach.server.openai.attempts import Attempts
from agent_reach.server.openai.chores import chore_answer
from agent_reach.server.openai.streaming import streamed
from agent_reach.server.openai.turn import Turn
from agent_reach.server.openai.wire import MODEL, Answer, ChatRequest, Completion
from agent_reach.server.operations import Operations
from agent_reach.server.refusals import RefusalError, response_to


class Completions:
    def __init__(self, door: Door) -> None:
        self._door, self._attempts = door, Attempts()
        self._model = {"id": MODEL, "object": "model", "created": int(time.time()), "owned_by": MODEL}

    async def models(self, request: Request) -> Response:
        try:
            principal_of(request).require(USER)
            if (name := request.path_params.get("model")) not in (None, MODEL):
                raise RefusalError(404, f"There is no model {name[:64]!r}. Use {MODEL}.")
        except ReachError as error:
            return response_to(error, as_openai=True)
        return JSONResponse(self._model if name else {"object": "list", "data": [self._model]})

    async def create(self, request: Request) -> Response:
        try:
            principal_of(request).require(USER)
            return await self._create(request, _parsed(await request.body()))
        except RequestError as error:
            return response_to(RefusalError(400, str(error)), as_openai=True)
        except ReachError as error:
            return response_to(error, as_openai=True)

    async def _create(self, request: Request, body: ChatRequest) -> Response:
        ops = await self._operations(request, body.user)
        turn = Turn(ops, body.dialogue, self._door.base_url(request) or "")
        work = Answer(chore) if (chore := chore_answer(body)) else self._begun(request, body, turn)
        if body.stream:
            # A refusal comes at once, and is better as a status than inside a stream.
            if not isinstance(work, Answer) and (await asyncio.wait([work], timeout=1))[0]:
                work.result()
            return streamed(turn, work, with_usage=bool(body.stream_options and body.stream_options.include_usage))
        answer = work if isinstance(work, Answer) else await turn.answer(await asyncio.shield(work))
        return JSONResponse(Completion().whole(answer, await turn.usage(answer)))

    def _begun(self, request: Request, body: ChatRequest, turn: Turn) -> "asyncio.Task[Result]":
        checked(turn.dialogue[-1].text, self._door.center.settings.limits)
        key, count = request.headers.get("idempotency-key") or None, request.headers.get("x-stainless-retry-count", "")
        retries = None if key else int(count) if count.isdecimal() and len(count) < 6 else 0
        identity = digest(turn.ops.user.id, turn.ops.principal.digest, key, body.messages)
        return self._attempts.join(identity, retries, partial(turn.begin, key, streamed=bool(body.stream)))

    async def _operations(self, request: Request, user: str | None) -> Operations:
        """Many clients fill in `user` for their own records, so from any other token it is ignored."""
        principal = principal_of(request)
        if user and FRONT_END in principal.user.roles:
            principal = (await self._door.access.named(principal, user)).with_own_token(principal.user.token)
        return Operations(self._door, principal)


def _parsed(body: bytes) -> ChatRequest:
    try:
        request = ChatRequest.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, one['loc'])) or 'body'}: {one['msg']}" for one in error.errors()[:3])
        raise RequestError("; ".join(faults)) from None
    if not request.dialogue or request.dialogue[-1].role != "user":
        raise RequestError("messages: the last one must be the user's.")
    if request.dialogue[-1].has_attachment:
        raise RequestError("messages: only text can be read. Send the request without its image, audio or file.")
    return request
